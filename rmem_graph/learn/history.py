"""Review loops as the project's files record them: rounds from `AUTO_REVIEW*.md`, states from `REVIEW_STATE*.json`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import PurePosixPath

from indexers.model import Kind, Record
from indexers.reviews import own_labels
from indexers.structured import as_text
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.learn.due import utc
from rmem_graph.learn.replies import accepts

ARIS_SKILL = "auto-review-loop"
THRESHOLD = 6.0
STALE = timedelta(hours=24)


@dataclass(frozen=True, slots=True, kw_only=True)
class Round:
    number: int
    score: float | None
    scale: int | None
    verdict: str
    date: str | None
    handed_in: bool
    id: str
    path: str
    line: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Loop:
    """`status` is `in progress`, `abandoned`, `passed`, `capped` or `ended`, or another word from a state file."""

    path: str
    skill: str
    status: str
    rounds: list[Round]
    difficulty: str = ""
    current: bool = False


def scores(loop: Loop) -> list[float]:
    """Out of ten."""
    return [it.score * 10 / it.scale for it in loop.rounds if it.score is not None and it.scale]


def is_stale(timestamp: object) -> bool:
    when = utc(timestamp)
    return not when or datetime.now(UTC) - datetime.fromisoformat(when).replace(tzinfo=UTC) > STALE


def states(snapshot: Snapshot) -> list[Record]:
    """Newest first by the date inside, and a plain name before its dated copy."""
    found = [it for it in snapshot.records.values() if it.kind is Kind.STATUS and _is_named(it, "review_state")]
    return sorted(found, key=lambda it: (utc(it.fields.get("timestamp")) or it.date or "", -len(it.path)), reverse=True)


def _is_named(record: Record, prefix: str) -> bool:
    return record.path.rpartition("/")[2].casefold().startswith(prefix)


def read_loops(snapshot: Snapshot) -> list[Loop]:
    """Oldest first. A round that dated copies repeat counts once, in the plain file or else the fullest."""
    files = defaultdict(list)
    for record in snapshot.records.values():
        if record.kind is Kind.REVIEW and _is_named(record, "auto_review"):
            files[record.path].append(record)
    known = {state.path.casefold(): state for state in states(snapshot)}
    newest = next(iter(known.values()), None)
    seen: set[object] = set()
    loops = []
    for path in sorted(files, key=lambda path: (path in snapshot.outdated, -len(files[path]), len(path), path)):
        state = known.get(re.sub(r"auto_review([^/]*)\.md$", r"review_state\1.json", path.casefold()))
        if state and state.fields.get("round") == 0 and state.fields.get("status") == "in_progress":
            state = None  # of a loop that has no round yet
        parts = _split(files[path])
        for part in parts:
            if not seen.issuperset(map(_identity, part)):
                own = state if part is parts[-1] else None
                loops.append(replace(_loop(part, own), current=own is not None and own is newest))
        seen.update(map(_identity, files[path]))
    return sorted(loops, key=lambda loop: (loop.current, (loop.rounds[0].date or "")[:16], loop.rounds[0].line))


def _identity(record: Record) -> object:
    """A copy made in mid-round lacks the actions that were added later, so a dated round is known by its heading."""
    return (record.text.partition("\n")[0], record.date) if "round" in record.fields and record.date else record.text


def _split(records: list[Record]) -> list[list[Record]]:
    """Round numbers start again with each loop."""
    order = [(record.date or "", _number(record)) for record in records]
    newest_first = len(order) > 1 and order[-1][1] == 1 and all(a > b for a, b in pairwise(order))
    parts: list[list[Record]] = []
    for record in reversed(records) if newest_first else records:
        if parts and _number(record) > _number(parts[-1][-1]):
            parts[-1].append(record)
        elif not parts or "score" in record.fields or _number(record) < _number(parts[-1][-1]):
            parts.append([record])
    return parts


def _number(record: Record) -> int:
    number = record.fields.get("round")
    return number if isinstance(number, int) else 1


def round_of(record: Record, number: int) -> Round:
    fields, own = record.fields, own_labels(record.text)
    score, scale = fields.get("score"), fields.get("scale")
    scored = isinstance(score, int | float) and isinstance(scale, int)
    return Round(
        number=number,
        score=score if scored else None,
        scale=scale if scored else None,
        verdict=as_text(fields.get("verdict")),
        date=record.date,
        handed_in=fields.get("handed_in") is True
        or any(own.get(name, "").startswith("handed in") for name in ("reviewer", "ruled by")),
        id=record.id,
        path=record.path,
        line=record.start_line,
    )


def _loop(records: Sequence[Record], state: Record | None) -> Loop:
    rounds = [round_of(record, _number(record)) for record in records]
    own, fields = own_labels(records[-1].text), state.fields if state else {}
    if not rounds[-1].verdict:
        rounds[-1] = replace(rounds[-1], verdict=as_text(fields.get("last_verdict")))
    loop = Loop(
        path=records[0].path,
        skill=own.get("skill") or ARIS_SKILL,
        status="",
        rounds=rounds,
        difficulty=as_text(fields.get("difficulty")) or own.get("difficulty", ""),
    )
    status = as_text(fields.get("status")).casefold().replace("_", " ")
    if status == "in progress":
        return replace(loop, status="abandoned" if is_stale(fields.get("timestamp")) else status)
    if status not in ("", "completed"):
        return replace(loop, status=status)
    stated = own.get("loop", "").partition(" ")[0].rstrip(":.")
    passed = "loop" not in own and (accepts(rounds[-1].verdict) or (scores(loop) or [0])[-1] >= THRESHOLD)
    return replace(loop, status=stated if stated in ("passed", "capped") else "passed" if passed else "ended")


def traced_loops(snapshot: Snapshot) -> list[Loop]:
    """A run of traces with several scored replies is a loop too, of a skill that keeps no `AUTO_REVIEW.md`."""
    runs = defaultdict(list)
    for record in snapshot.records.values():
        if record.kind is Kind.TRACE and "score" in record.fields and record.fields.get("status", "ok") == "ok":
            runs[record.fields["skill"], str(PurePosixPath(record.path).parent)].append(record)
    loops = [
        Loop(path=folder, skill=skill, status="", rounds=[round_of(it, n) for n, it in enumerate(records, 1)])
        for (skill, folder), records in runs.items()
        if len(records) > 1 and not skill.endswith("meta-optimize")
    ]
    return [replace(loop, status="passed" if (scores(loop) or [0])[-1] >= THRESHOLD else "ended") for loop in loops]
