"""Running work: the experiment queue's files and the task watchdog's. Either may be caught half-written.

Several files speak of one job, each giving a record with the job's id; `join_jobs` makes one of them.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from indexers.dates import parse_date
from indexers.markdown import title_of
from indexers.model import Kind, Parsed, Problem, Record, Source
from indexers.structured import as_text, load_json

# Only `queue_state.json` has a name of its own. The others are common, so their folder must say what they are.
_WATCHDOG_FILES = r"tasks\.json|alerts\.log|status/[^/]+\.json|status/summary\.txt"
_LAUNCH_FILES = r"manifest\.json|run_meta\.txt"
PATTERN = (
    r"queue_state\.json"
    rf"|(?:experiment_queue|\.aris_queue/runs)/(?:[^/]+/)?(?:{_LAUNCH_FILES})"
    rf"|[^/]*watchdog[^/]*/(?:{_WATCHDOG_FILES})"
)
# For a folder that the user has said holds job files.
FILE_NAMES = re.compile(rf"(?:^|/)(?:queue_state\.json|{_LAUNCH_FILES}|{_WATCHDOG_FILES})$")

_HEALTH = "OK|SLOW|STALLED|IDLE|DEAD|ERROR|COMPLETED"
_ALERT = re.compile(rf"\[([^\]]{{8,40}})\] +(.{{1,200}}?): +({_HEALTH})\b[\s—–:-]*(.*)")
_SUMMARY = re.compile(rf"([^:]{{1,200}}): +({_HEALTH})\b\s*(.*)")
_STRING_FIELD = re.compile(r'"(\w{1,40})"\s{0,4}:\s{0,4}"((?:[^"\\\n]|\\.){0,2000})"')
_JOB_LIST = re.compile(r'"jobs"\s*:\s*\[')
_BETWEEN = re.compile(r"[\s,]*")
_SHOWN = ("status", "message", "project", "phase", "type", "session", "gpu", "attempts", "cmd", "expected_output")
# Where two files are equally new, the first of these is believed.
_PARTS = ("state", "status", "alerts", "summary", "manifest", "tasks", "launch")


def index_jobs(source: Source) -> Parsed:
    path = PurePosixPath(source.path.casefold())
    in_status = path.parent.name == "status" and path.suffix == ".json"
    reader = _status if in_status else _READERS.get(path.name)
    return reader(source) if reader else Parsed()


def _job(source: Source, name: str, lines: tuple[int, int], part: str, /, **given: Any) -> Record:
    """`time` is kept as it was written, since an age needs its time zone."""
    fields = {"name": name, "part": part} | {key: value for key, value in given.items() if as_text(value)}
    return Record(
        id=f"job:{name}",
        kind=Kind.JOB,
        title=title_of(": ".join(filter(None, (name, fields.get("status"))))),
        text="\n".join([f"job: {name}", *(f"{key}: {as_text(fields[key])}" for key in _SHOWN if key in fields)]),
        path=source.path,
        start_line=lines[0],
        end_line=lines[1],
        date=parse_date(fields.get("time")),
        fields=fields,
    )


def _whole(source: Source) -> tuple[Any, list[Problem]]:
    try:
        return load_json(source.text), []
    except ValueError as error:
        message = "not valid JSON, perhaps caught half-written; what was complete was read. Copy or check it again"
        return None, [Problem(source.path, min(getattr(error, "lineno", 1), len(source.lines)), message)]


def _objects(text: str, starts: Iterable[int]) -> Iterator[tuple[tuple[int, int], dict[str, Any]]]:
    """The complete objects, and their lines, in the JSON arrays whose first items are at `starts`."""
    decoder, line, counted = json.JSONDecoder(), 1, 0
    for start in starts:
        position = start
        while position >= counted and (gap := _BETWEEN.match(text, position)):
            try:
                position = decoder.raw_decode(text, gap.end())[1]
                value = load_json(text[gap.end() : position])
            except (ValueError, RecursionError):
                break
            first = line + text.count("\n", counted, gap.end())
            line, counted = first + text.count("\n", gap.end(), position), position
            if isinstance(value, dict):
                yield (first, line), value


def _queued(source: Source) -> list[tuple[str, tuple[int, int], dict[str, Any]]]:
    """Each job's name, lines and fields. Runs reuse their jobs' ids, so the name holds the run's folder."""
    found = _objects(source.text, (match.end() for match in _JOB_LIST.finditer(source.text)))
    run = PurePosixPath(source.path).parent.name
    return [(f"{run}/{name}".lstrip("/"), lines, job) for lines, job in found if (name := as_text(job.get("id")))]


def _strings(text: str) -> dict[str, str]:
    """The first complete string under each key, wherever it is and however the file ends."""
    return dict(reversed(_STRING_FIELD.findall(text)))


def _queue_state(source: Source) -> Parsed:
    whole, problems = _whole(source)
    meta = whole.get("meta") if isinstance(whole, dict) else _strings(source.text.partition('"jobs"')[0])
    meta = meta if isinstance(meta, dict) else {}
    records = [
        _job(
            source,
            name,
            lines,
            "state",
            status=as_text(job.get("status")),
            time=as_text(job.get("completed") or job.get("started") or meta.get("started")),
            message=as_text(job.get("error")),
            project=as_text(meta.get("project")),
            **{key: job.get(key) for key in ("phase", "cmd", "gpu", "attempts", "started", "completed")},
        )
        for name, lines, job in _queued(source)
    ]
    return Parsed(records, problems=problems)


def _manifest(source: Source) -> Parsed:
    run, project = PurePosixPath(source.path).parent.name, _strings(source.text).get("project")
    shared = {"status": "submitted", "time": parse_date(run), "project": project}
    records = [
        _job(source, name, lines, "manifest", cmd=job["cmd"], expected_output=job.get("expected_output"), **shared)
        for name, lines, job in _queued(source)
        if "cmd" in job
    ]
    return Parsed(records, problems=_whole(source)[1] if _JOB_LIST.search(source.text) else [])


def _launch(source: Source) -> Parsed:
    """`KEY=value` lines that say where a run went. They look like shell, and are never run."""
    pairs = (re.fullmatch(r"(?:export )?([A-Za-z_]\w*)=(.*)", line.strip()) for line in source.lines)
    if not (settings := {pair[1]: pair[2].strip("\"'") for pair in pairs if pair}):
        return Parsed()
    run = PurePosixPath(source.path).parent.name
    record = _job(source, run, (1, len(source.lines)), "launch", time=parse_date(run), settings=settings)
    return Parsed([replace(record, title=f"Queue run {run}", text="\n".join(source.lines))])


def _tasks(source: Source) -> Parsed:
    if not source.text.lstrip().startswith("["):
        return Parsed()
    records = [
        _job(
            source,
            as_text(task["name"]),
            lines,
            "tasks",
            status="registered",
            time=as_text(task.get("registered_at")),
            gpu=task.get("gpus"),
            **{key: task.get(key) for key in ("type", "session")},
        )
        for lines, task in _objects(source.text, [source.text.index("[") + 1])
        if as_text(task.get("name")) and "session" in task
    ]
    return Parsed(records, problems=_whole(source)[1])


def _status(source: Source) -> Parsed:
    whole, problems = _whole(source)
    fields = whole if isinstance(whole, dict) else _strings(source.text)
    status = as_text(fields.get("status"))
    if not re.fullmatch(_HEALTH, status) or not (problems or "task" in fields):
        return Parsed(problems=problems)
    name = as_text(fields.get("task")) or source.stem
    given = {"status": status, "time": as_text(fields.get("ts")), "message": as_text(fields.get("msg"))}
    return Parsed([_job(source, name, (1, len(source.lines)), "status", **given)], problems=problems)


def _summary(source: Source) -> Parsed:
    found = ((number, _SUMMARY.match(line)) for number, line in enumerate(source.lines, 1))
    return Parsed([_job(source, m[1], (n, n), "summary", status=m[2], message=m[3]) for n, m in found if m])


def _alerts(source: Source) -> Parsed:
    """An alert is repeated at every poll, so each task gets its latest, and a count of each kind."""
    latest: dict[str, tuple[int, re.Match[str]]] = {}
    folded: dict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
    for number, line in enumerate(source.lines, 1):
        if alert := _ALERT.match(line):
            time, name, status, _ = alert.groups()
            latest[name] = number, alert
            seen = folded[name].setdefault(status, {"status": status, "count": 0, "first": time})
            seen.update(count=seen["count"] + 1, last=time)
    records = []
    for name, (number, alert) in latest.items():
        given = {"status": alert[3], "time": alert[1], "message": alert[4], "alerts": list(folded[name].values())}
        records.append(_job(source, name, (number, number), "alerts", **given))
    return Parsed(records)


_READERS: dict[str, Callable[[Source], Parsed]] = {
    "queue_state.json": _queue_state,
    "manifest.json": _manifest,
    "run_meta.txt": _launch,
    "tasks.json": _tasks,
    "summary.txt": _summary,
    "alerts.log": _alerts,
}


def join_jobs(records: Iterable[Record]) -> list[Record]:
    """One record for each job, cited where its newest news is. Other kinds of record pass through."""
    joined = []
    jobs = defaultdict(list)
    for record in records:
        if record.kind is Kind.JOB:
            jobs[record.fields["name"]].append(record)
        else:
            joined.append(record)
    for name, parts in jobs.items():
        best, *others = sorted(parts, key=_authority, reverse=True)
        # An old alert's message says nothing about a job that has recovered.
        known = {key: value for part in reversed(others) for key, value in part.fields.items() if key != "message"}
        joined.append(replace(best, id=f"job:{name}", fields={**known, **best.fields}) if others else best)
    return joined


def _authority(part: Record) -> tuple[bool, str, int]:
    rank = _PARTS.index(part.fields["part"])
    return rank < _PARTS.index("manifest"), part.date or "", -rank
