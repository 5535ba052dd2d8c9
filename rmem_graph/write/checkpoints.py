"""A checkpoint: the project's state and git commit, under a name."""

import subprocess
from pathlib import Path

from indexers.dates import find_date
from indexers.model import Kind, Record
from indexers.structured import as_text
from rmem_graph.errors import RmemError, UsageError
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.reports.wording import counted
from rmem_graph.write.checklist import is_open
from rmem_graph.write.edit import Edit
from rmem_graph.write.entries import Entry, add_entries, short_time
from rmem_graph.write.text import labelled

_COUNTED = {Kind.EXPERIMENT: "experiment", Kind.DECISION: "decision", Kind.FINDING: "finding", Kind.IDEA: "idea"}
_LATEST_RUNS = 3
_GIT_SECONDS = 10


def add_checkpoint(edit: Edit, name: str, purpose: str, context: str, tag: str) -> None:
    path, snapshot = edit.in_memory("checkpoints.md"), edit.workspace.snapshot()
    if (found := find_date(name)) and found[1:] == (0, len(name)):
        raise UsageError(f"A checkpoint's name stands in for a date, so it cannot be the date {name}. Add a word.")
    known = edit.records_in(path, Kind.CHECKPOINT)
    if same := next((record for record in known if record.fields["name"].casefold() == name.casefold()), None):
        raise RmemError(f"The checkpoint {name!r} exists ({path}:{same.start_line}). Choose another name.")
    fields: dict[str, str | list[str]] = {
        "Purpose": purpose,
        "Tag": tag,
        "Git Commit": _commit(edit.files.root),
        "Project State": _state(snapshot),
        "Key Metrics": [_metrics(run) for run in _measured(snapshot)[:_LATEST_RUNS]],
        "Notable Context": context,
    }
    add_entries(edit, path, Kind.CHECKPOINT, [Entry(f"Checkpoint: {name} ({short_time(known)})", labelled(fields))])


def _state(snapshot: Snapshot) -> list[str]:
    status = next((record.fields for record in snapshot.of_kind(Kind.STATUS)), {})
    counts = {noun: len(snapshot.of_kind(kind)) for kind, noun in _COUNTED.items()}
    counts["open todo"] = sum(map(is_open, snapshot.of_kind(Kind.TODO)))
    facts = {
        "Stage": as_text(status.get("stage")),
        "Next": as_text(status.get("next")),
        "Last entry": next((record.title for record in snapshot.of_kind(Kind.DEVLOG)), ""),
        "Recorded": ", ".join(counted(number, noun) for noun, number in counts.items()),
    }
    return [f"{name}: {' '.join(text.split())}" for name, text in facts.items() if text]


def _measured(snapshot: Snapshot) -> list[Record]:
    return [run for run in snapshot.of_kind(Kind.EXPERIMENT) if as_text(run.fields.get("metrics"))]


def _metrics(run: Record) -> str:
    return " ".join(f"{run.id}: {as_text(run.fields['metrics'])}".split())


def _commit(root: Path) -> str:
    """Empty outside a repository, or without git."""
    if not (commit := _git(root, "rev-parse", "--verify", "HEAD")):
        return ""
    branch = _git(root, "branch", "--show-current")
    dirty = _git(root, "status", "--porcelain", "--untracked-files=no", "--", ".")
    return commit + f" on {branch}" * bool(branch) + ", with uncommitted changes" * bool(dirty)


def _git(root: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", str(root), *arguments]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GIT_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()
