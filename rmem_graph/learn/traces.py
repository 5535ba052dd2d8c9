"""`Memory.trace`: keep every reviewer call as evidence, and look at what is kept."""

import builtins
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from indexers.dates import parse_date
from indexers.model import Kind, Record
from indexers.secrets import mask
from indexers.structured import as_list, as_text, load_json
from rmem_graph.errors import RmemError, UsageError, did_you_mean
from rmem_graph.files import inside, locked
from rmem_graph.graph.filters import many, moment, within
from rmem_graph.learn.trace_files import TRACES, Call, SavedTrace, lock_file, save_call, skill_name
from rmem_graph.reports.periods import Period
from rmem_graph.workspace import Workspace


@dataclass(frozen=True, slots=True, kw_only=True)
class Trace:
    id: str
    skill: str
    purpose: str
    date: str | None
    model: str
    status: str
    score: float | None
    scale: int | None
    handed_in: bool
    path: str


@dataclass(frozen=True, slots=True, kw_only=True)
class TracePage(Trace):
    prompt: str
    response: str
    error: str
    files_referenced: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class TraceListing:
    traces: list[Trace]


@dataclass(frozen=True, slots=True, kw_only=True)
class Pruned:
    runs: list[str]
    bytes: int
    dry_run: bool


class Traces:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def save(
        self,
        *,
        skill: str,
        purpose: str,
        prompt: str = "",
        response: str = "",
        model: str = "",
        thread_id: str = "",
        tool: str = "",
        files: Sequence[str] = (),
        status: str = "ok",
        duration_ms: int | None = None,
        mode: str | None = None,
        new_run: bool = False,
    ) -> SavedTrace:
        """Keep one reviewer call. `mode` is `full`, `meta` (lengths, no text) or `off`; by default ARIS_TRACE_MODE."""
        call = Call(
            skill=skill,
            purpose=purpose,
            prompt=prompt,
            response=response,
            model=model,
            thread_id=thread_id,
            tool=tool,
            files=many(files),
            status=status,
            duration_ms=duration_ms,
        )
        return save_call(self._workspace.root, call, mode=mode, new_run=new_run)

    def list(self, *, skill: str | None = None, since: str | None = None, until: str | None = None) -> TraceListing:
        """Reviewer calls, oldest first."""
        period = Period.of(self._workspace.snapshot(), since, until)
        return TraceListing(
            traces=[
                Trace(**_summary(record))
                for record in self._records()
                if period.holds(record.date) and (not skill or record.fields["skill"] == skill_name(skill))
            ]
        )

    def show(self, name: str | None = None) -> TracePage:
        """One call, by its id or a part of it; by default the latest."""
        records = self._records()
        if not records:
            raise RmemError(f"{TRACES}/ holds no reviewer call. `rmem trace save` and `rmem referee round` add them.")
        found = [record for record in records if record.id.removeprefix("trace:") == name or record.id == name] or [
            record for record in records if not name or name in record.id or name in record.path
        ]
        if not found:
            remedy = did_you_mean(name or "", [record.id for record in records]) or " `rmem trace list` shows them."
            raise RmemError(f"No trace is named {name!r}.{remedy}")
        if name and len(found) > 1:
            raise RmemError(f"{name!r} names {len(found)} traces, such as {found[-1].id}. Give the whole id.")
        record = found[-1]
        asked = as_text(record.fields["prompt"])
        return TracePage(
            **_summary(record),
            prompt=asked or self._long_prompt(record),
            response="" if record.text == asked else record.text,
            error=as_text(record.fields.get("error")),
            files_referenced=[*as_list(record.fields.get("files_referenced"))],
        )

    def prune(
        self, *, until: str | None = None, keep: int | None = None, skill: str | None = None, dry_run: bool = False
    ) -> Pruned:
        """Delete whole runs that were last used up to a date, sparing each skill's newest `keep`."""
        if not until and keep is None:
            raise UsageError("Say which runs go: --until 30d deletes old ones, --keep 10 keeps each skill's newest.")
        if keep is not None and keep < 0:
            raise UsageError(f"keep must be 0 or more, not {keep}.")
        root = self._workspace.root
        last = moment(until, self._workspace.snapshot()) if until else None
        used = {root / record.path.rpartition("/")[0]: record.date or "" for record in self._records()}
        doomed: builtins.list[Path] = []
        for folder in _folders(inside(root, TRACES)):
            if not skill or folder.name == skill_name(skill):
                dated = sorted((max(parse_date(run.name) or "", used.get(run, "")), run) for run in _folders(folder))
                doomed += [run for day, run in dated[: max(len(dated) - (keep or 0), 0)] if within(day, None, last)]
        size = sum(path.lstat().st_size for run in doomed for path in run.rglob("*") if path.is_file())
        if doomed and not dry_run:
            with locked(lock_file(root)):
                for run in doomed:
                    shutil.rmtree(run)
        return Pruned(runs=[run.relative_to(root).as_posix() for run in doomed], bytes=size, dry_run=dry_run)

    def _records(self) -> builtins.list[Record]:
        found = self._workspace.snapshot().of_kind(Kind.TRACE)
        return sorted(found, key=lambda record: (record.date or "", len(record.id), record.id))

    def _long_prompt(self, record: Record) -> str:
        """A prompt is one line of JSON, and may be longer than the index takes."""
        stem = record.path.rsplit(".", 2)[0]
        path = inside(self._workspace.root, f"{stem}.request.json")
        try:
            text = path.read_text("utf-8-sig", "replace") if path.is_file() else "{}"
            return mask(as_text(load_json(text).get("prompt")))
        except (ValueError, AttributeError):
            return ""


def _folders(parent: Path) -> list[Path]:
    entries = os.scandir(parent) if parent.is_dir() else ()
    return sorted(Path(entry.path) for entry in entries if entry.is_dir(follow_symlinks=False))


def _summary(record: Record) -> dict[str, Any]:
    fields = record.fields
    status = as_text(fields.get("status"))
    scored = status in ("", "ok") and isinstance(fields.get("score"), int | float)
    return {
        "id": record.id,
        "date": record.date,
        "path": record.path,
        "status": status,
        "handed_in": fields.get("handed_in") is True,
        **{key: as_text(fields.get(key)) for key in ("skill", "purpose", "model")},
        **{key: fields.get(key) if scored else None for key in ("score", "scale")},
    }
