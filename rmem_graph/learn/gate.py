"""The only code that changes a skill. It needs a passing review of the very diff, the same target, and a yes."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from rmem_graph.errors import RmemError
from rmem_graph.files import inside, write_atomically
from rmem_graph.learn.due import LAST_OPTIMIZE
from rmem_graph.learn.keeping import digest, private_folder, read_object, write_object
from rmem_graph.learn.patches import apply_diff, lines_of, with_lines
from rmem_graph.learn.proposals import Proposal, folder_of, load, load_all, one_at_a_time
from rmem_graph.learn.skills import SkillFile, require_skill
from rmem_graph.reports.ages import now

PASS_MARK = 7
BACKUPS = ".aris/meta/backups"
LOG = ".aris/meta/optimizations.jsonl"

REFUSALS = {
    "proposed": "has no review. Run `rmem meta review {id}` first.",
    "rejected": "was rejected by the reviewer. Revise it and propose the new diff; `rmem meta show {id}` says why.",
    "applied": "is already applied. `rmem meta revert {id}` undoes it.",
    "stale": "was made for another version of {target}. Propose it again, and have the new diff reviewed.",
    "altered": "was edited after it was made or reviewed, so no review covers it. Propose the diff you want.",
}


def refuse(proposal: Proposal, *states: str) -> None:
    if proposal.state in states:
        reason = REFUSALS[proposal.state].format(id=proposal.id, target=proposal.target)
        raise RmemError(f"Proposal {proposal.id} {reason}")


def mark_optimized(root: Path) -> None:
    write_atomically(inside(root, LAST_OPTIMIZE), f"{now()}\n".encode())


def apply(root: Path, name: str, confirm: Callable[[Proposal], bool]) -> Proposal:
    """The user may take minutes to answer, so everything is checked again afterwards."""
    proposal = _approved(root, name)
    if confirm(proposal) is not True:
        raise RmemError(f"Proposal {proposal.id} was not confirmed, so {proposal.target} is unchanged.")
    with one_at_a_time(root):
        proposal = _approved(root, proposal.id)
        skill = _target(root, proposal)
        before = skill.real.read_bytes()
        if digest(before) != proposal.base_sha256:
            raise RmemError(f"{proposal.target} has just changed. Propose the patch again.")
        when, log = now(), inside(root, LOG)
        after = with_lines(before, [*apply_diff(lines_of(before), proposal.diff), "", _provenance(proposal, when)])
        write_atomically(_backup(root, proposal), before)
        # Written first: a proposal counts as applied only once the target differs, so a crash leaves it true.
        record = folder_of(root, proposal.id) / "applied.json"
        write_object(record, {"applied_at": when, "sha256": digest(after)})
        try:
            write_atomically(skill.real, after)
        except OSError:
            record.unlink()
            raise
        _log(log, "apply", proposal, when)
        mark_optimized(root)
    return load(root, proposal.id)


def revert(root: Path, name: str, *, force: bool) -> tuple[Proposal, list[str]]:
    proposal = load(root, name)
    with one_at_a_time(root):
        proposal = load(root, proposal.id)
        if proposal.state != "applied":
            raise RmemError(f"Proposal {proposal.id} is {proposal.state}, not applied, so there is nothing to revert.")
        skill, backup, log = _target(root, proposal), _backup(root, proposal), inside(root, LOG)
        if not backup.is_file() or digest(original := backup.read_bytes()) != proposal.base_sha256:
            raise RmemError(f"{backup} is missing or was edited. Undo {proposal.path}/patch.diff by hand.")
        record = folder_of(root, proposal.id) / "applied.json"
        outcome, current, notices = read_object(record), skill.real.read_bytes(), []
        if digest(current) != outcome.get("sha256"):
            kept = backup.with_suffix(f".{digest(current)[:8]}.md")
            _refuse_to_lose_edits(root, proposal, force=force)
            write_atomically(kept, current)
            notices.append(f"The later edits are kept in {kept.relative_to(root).as_posix()}.")
        write_atomically(skill.real, original)
        write_object(record, outcome | {"reverted_at": (when := now())})
        _log(log, "revert", proposal, when)
    return load(root, proposal.id), notices


def _refuse_to_lose_edits(root: Path, proposal: Proposal, *, force: bool) -> None:
    """A patch that was applied later has this one's provenance line in its backup."""
    applied = [it for it in load_all(root)[0] if it.state == "applied" and it.target == proposal.target]
    mark = f"proposal {proposal.id} ".encode()
    if later := [it.id for it in applied if (kept := _backup(root, it)).is_file() and mark in kept.read_bytes()]:
        raise RmemError(f"{proposal.target} was patched again since. Revert {' and '.join(reversed(later))} first.")
    if not force:
        raise RmemError(
            f"{proposal.target} was edited after the patch, and reverting would undo that too."
            " --force reverts all the same, and keeps a copy of the file as it is now."
        )


def _approved(root: Path, name: str) -> Proposal:
    proposal = load(root, name)
    refuse(proposal, *REFUSALS)
    if not proposal.review or not proposal.review.passed:
        raise RmemError(f"Proposal {proposal.id} {REFUSALS['proposed'].format(id=proposal.id)}")
    return proposal


def _target(root: Path, proposal: Proposal) -> SkillFile:
    """Found afresh by the skill's name: a path in a proposal's file is never written to on trust."""
    skill = require_skill(root, proposal.skill)
    if skill.shown != proposal.target:
        raise RmemError(f"{proposal.skill} is now {skill.shown}, not {proposal.target}. Restore the link or the file.")
    if not skill.real.stat().st_mode & 0o222:
        raise RmemError(f"{skill.shown} is read-only. Make it writable and try again.")
    return skill


def _backup(root: Path, proposal: Proposal) -> Path:
    return inside(root, private_folder(root, BACKUPS) / f"{proposal.skill}-{proposal.id}.SKILL.md")


def _provenance(proposal: Proposal, when: str) -> str:
    """Numbers and ids only: a skill is often shared, and a signal's summary quotes the user's prompts."""
    review, signal = proposal.review, proposal.signal
    assert review
    return (
        f"<!-- rmem meta: proposal {proposal.id} applied {when[:10]}; {signal.kind} signal in {signal.affected} of"
        f" {signal.total}; reviewed {review.score:g}/{review.scale}{' (handed in)' * review.handed_in} -->"
    )


def _log(log: Path, action: str, proposal: Proposal, when: str) -> None:
    review = proposal.review
    entry = {
        "ts": when,
        "action": action,
        "proposal": proposal.id,
        "skill": proposal.skill,
        "target": proposal.target,
        "signal": proposal.signal.id,
        "reviewer_score": review and review.score,
        "handed_in": review and review.handed_in,
        "backup": f"{BACKUPS}/{proposal.skill}-{proposal.id}.SKILL.md",
    }
    before = log.read_bytes() if os.path.isfile(log) else b""
    gap = b"\n" * (before[-1:] not in (b"", b"\n"))
    write_atomically(log, before + gap + json.dumps(entry, ensure_ascii=False).encode("utf-8", "replace") + b"\n")
