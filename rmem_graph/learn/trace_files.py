"""The ARIS layout of a reviewer call: `.aris/traces/<skill>/<day>_runNN/NNN-<purpose>.*`."""

import os
import re
import time
from dataclasses import dataclass
from pathlib import Path

from rmem_graph.errors import UsageError
from rmem_graph.files import inside, locked, write_atomically
from rmem_graph.learn.keeping import digest, log_event, private_folder, read_object, write_object
from rmem_graph.reports.ages import now

TRACES = ".aris/traces"
MODES = ("full", "meta", "off")

_RUN = re.compile(r"(\d{4}-\d\d-\d\d)_run(\d{1,6})")
_CALL = re.compile(r"(\d{1,6})-")
_SKILL = re.compile(r"\w[\w.-]{0,63}")
_SAME_RUN_SECONDS = 3600


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    skill: str
    purpose: str
    prompt: str
    response: str = ""
    model: str = ""
    thread_id: str = ""
    tool: str = ""
    files: tuple[str, ...] = ()
    status: str = "ok"
    error: str = ""
    duration_ms: int | None = None
    handed_in: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class SavedTrace:
    """With tracing off, only `mode` is set."""

    mode: str
    id: str | None = None
    path: str | None = None
    run: str | None = None
    call_number: int | None = None
    notices: list[str]


def trace_mode(given: str | None = None) -> str:
    mode = (given or os.environ.get("ARIS_TRACE_MODE") or "full").strip().casefold()
    if mode not in MODES:
        raise UsageError(f"{'The mode' if given else 'ARIS_TRACE_MODE'} must be full, meta or off, not {mode!r}.")
    return mode


def skill_name(given: str) -> str:
    """`/plugin:name` as `name`. It becomes a folder's name, so it cannot be a path."""
    name = given.strip().removeprefix("/").rpartition(":")[2]
    if not _SKILL.fullmatch(name):
        raise UsageError(f"{given!r} is not a skill's name. Use letters, digits and hyphens, as in auto-review-loop.")
    return name


def save_call(root: Path, call: Call, *, mode: str | None = None, run: str = "", new_run: bool = False) -> SavedTrace:
    """Write a call into `run`, or else into the skill's run of the last hour, or else into a new one."""
    mode, skill = trace_mode(mode), skill_name(call.skill)
    if not (purpose := re.sub(r"[\W_]+", "-", call.purpose[:60]).strip("-")):
        raise UsageError("The purpose needs a word or two, such as round-1-review.")
    if mode == "off":
        return SavedTrace(mode=mode, notices=[])
    with locked(lock_file(root)):
        runs = inside(root, f"{TRACES}/{skill}")
        run = run if _RUN.fullmatch(run) else _choose_run(runs, new_run)
        folder = inside(root, runs / run)
        if not (folder / "run.meta.json").exists():
            executor = "claude-code" if os.environ.get("CLAUDECODE") else "rmem"
            about = {"skill": skill, "run_id": run, "started_at": now(), "executor": executor, "project_dir": str(root)}
            write_object(folder / "run.meta.json", about)
        number = 1 + max((int(match[1]) for name in os.listdir(folder) if (match := _CALL.match(name))), default=0)
        stem = f"{number:03d}-{purpose}"
        _write_call(folder, stem, number, call, whole=mode == "full")
    place = f"{TRACES}/{skill}/{run}/"
    event = {"skill": skill, "purpose": call.purpose, "thread_id": call.thread_id, "status": call.status}
    return SavedTrace(
        mode=mode,
        id=f"trace:{skill}/{run}/{number:03d}",
        path=f"{place}{stem}.{'response.md' if mode == 'full' else 'meta.json'}",
        run=run,
        call_number=number,
        notices=log_event(root, {"event": "review_trace", **event, "trace_path": place, "project_dir": str(root)}),
    )


def lock_file(root: Path) -> Path:
    return inside(root, private_folder(root, TRACES) / ".lock")


def _choose_run(runs: Path, new_run: bool) -> str:
    today = now()[:10]
    names = os.listdir(runs) if runs.is_dir() else []
    number, name = max(
        ((int(match[2]), name) for name in names if (match := _RUN.fullmatch(name)) and match[1] == today),
        default=(0, ""),
    )
    recent = name and time.time() - (runs / name).stat().st_mtime < _SAME_RUN_SECONDS
    return name if recent and not new_run else f"{today}_run{number + 1:02d}"


def _write_call(folder: Path, stem: str, number: int, call: Call, *, whole: bool) -> None:
    """The `.meta.json` goes last, so a call that has one is complete."""
    head = {"call_number": number, "purpose": call.purpose, "timestamp": now()}
    lengths = {"prompt_length": len(call.prompt), "response_length": len(call.response)}
    request = {"tool": call.tool, "model": call.model, "config": {}, "files_referenced": call.files}
    write_object(folder / f"{stem}.request.json", head | request | ({"prompt": call.prompt} if whole else lengths))
    if whole:
        write_atomically(folder / f"{stem}.response.md", call.response.encode("utf-8", "replace"))
    meta = {"thread_id": call.thread_id, "model": call.model, "duration_ms": call.duration_ms, "status": call.status}
    extra = {"error": call.error, "handed_in": call.handed_in, "prompt_sha256": digest(call.prompt)}
    write_object(folder / f"{stem}.meta.json", head | meta | lengths | {key: it for key, it in extra.items() if it})


def earlier_reply(root: Path, skill: str, prompt: str, since: str) -> tuple[str, str, bool] | None:
    """The id and text of a good reply to exactly this prompt since a time, and whether it was handed in."""
    for path in sorted(inside(root, f"{TRACES}/{skill}").glob("*/*.meta.json"), reverse=True):
        meta = read_object(path)
        response = inside(root, path.with_name(path.name.removesuffix("meta.json") + "response.md"))
        same = meta.get("prompt_sha256") == digest(prompt) and str(meta.get("timestamp")) >= since
        if same and meta.get("status") == "ok" and response.is_file():
            trace = f"trace:{skill}/{path.parent.name}/{path.name.partition('-')[0]}"
            return trace, response.read_text("utf-8", "replace"), bool(meta.get("handed_in"))
    return None
