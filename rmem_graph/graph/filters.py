"""Which records a user asked for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import Any, TypeVar

from indexers.dates import ambiguity, find_date
from indexers.model import Kind, Record
from indexers.structured import as_list, as_text
from rmem_graph.errors import UsageError, did_you_mean
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.graph.standing import State

Many = str | Sequence[str] | None

_Choice = TypeVar("_Choice", bound=StrEnum)
_DAYS = {"d": 1, "w": 7, "m": 30, "y": 365}


def many(value: Many) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value or ())


def choices(values: Many, options: type[_Choice], what: str) -> frozenset[_Choice]:
    """Members of an enum, from names that may be plural or comma-separated."""
    known = {option.value: option for option in options}
    chosen = set()
    for value in as_list(",".join(many(values)).casefold()):
        option = (
            known.get(value) or known.get(value.removesuffix("s")) or known.get({"exp": "experiment"}.get(value, ""))
        )
        if not option:
            raise UsageError(f"Unknown {what} {value!r}.{did_you_mean(value, list(known))} Use {', '.join(known)}.")
        chosen.add(option)
    return frozenset(chosen)


def moment(text: str, snapshot: Snapshot) -> str:
    """A date, a month, a year, `7d`, `today` or a checkpoint's name, as the start of an ISO time."""
    text = text.strip()
    named = [
        record
        for record in snapshot.of_kind(Kind.CHECKPOINT)
        if text.casefold() in (record.title.casefold(), record.id.casefold())
    ]
    if named and named[0].date:
        return named[0].date
    if ago := re.fullmatch(r"(\d{1,3}) ?([dwmy])[a-z]*(?: ago)?", {"today": "0d", "yesterday": "1d"}.get(text, text)):
        return (date.today() - timedelta(int(ago[1]) * _DAYS[ago[2]])).isoformat()
    if re.fullmatch(r"(?:19|20)\d\d(?:-(?:0[1-9]|1[0-2]))?", text):
        return text
    if found := find_date(text):
        return found[0]
    cause = ambiguity(text) or f"cannot read {text!r} as a date"
    raise UsageError(f"{cause[0].upper()}{cause[1:]}. Use 2026-03-01, 2026-03, 7d or the name of a checkpoint.")


def check_period(start: str | None, end: str | None) -> None:
    if start and end and start[: len(end)] > end:
        raise UsageError(f"The period starts ({start}) after it ends ({end}). Swap --since and --until.")


def within(when: str | None, since: str | None, until: str | None) -> bool:
    """Both ends count, each as precisely as it is given: `until="2026-03"` includes 31 March."""
    if not when:
        return not (since or until)
    return (not since or when >= since[: len(when)]) and (not until or when[: len(until)] <= until)


@dataclass(frozen=True, slots=True)
class Filters:
    """Values of one filter are alternatives; different filters must all hold."""

    kinds: frozenset[Kind] = frozenset()
    standings: frozenset[State] = frozenset()
    phases: frozenset[str] = frozenset()
    tags: frozenset[str] = frozenset()
    paths: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None
    where: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(
        cls,
        snapshot: Snapshot,
        *,
        kind: Many = None,
        standing: Many = None,
        phase: Many = None,
        tag: Many = None,
        path: Many = None,
        since: str | None = None,
        until: str | None = None,
        where: Mapping[str, str] | None = None,
    ) -> "Filters":
        start, end = (moment(text, snapshot) if text else None for text in (since, until))
        check_period(start, end)
        return cls(
            choices(kind, Kind, "kind"),
            choices(standing, State, "standing"),
            frozenset(value.casefold() for value in many(phase)),
            frozenset(value.casefold() for value in many(tag)),
            tuple(value.replace("\\", "/").removeprefix("./").rstrip("/") for value in many(path) if value != "."),
            start,
            end,
            tuple((where or {}).items()),
        )

    def admits(self, record: Record, snapshot: Snapshot) -> bool:
        return (
            (not self.kinds or record.kind in self.kinds)
            and (not self.standings or snapshot.state(record.id) in self.standings)
            and (not self.phases or any(phase.casefold() in self.phases for phase in record.phases))
            and (not self.tags or any(tag.casefold() in self.tags for tag in record.tags))
            and (not self.paths or any(_is_under(snapshot.at_home(record).path, path) for path in self.paths))
            and within(record.date, self.since, self.until)
            and all(_has(record.fields, key, value) for key, value in self.where)
        )


def _is_under(path: str, pattern: str) -> bool:
    return (
        path == pattern or path.startswith(f"{pattern}/") or fnmatchcase(path, pattern) or path.endswith(f"/{pattern}")
    )


def _has(fields: Mapping[str, Any], key: str, wanted: str) -> bool:
    """`key` may be dotted, as in `external_ids.arxiv`. A list matches by any item."""
    value: Any = fields
    for part in [key] if key in fields else key.split("."):
        value = value.get(part, value.get(part.casefold())) if isinstance(value, Mapping) else None
    items = value if isinstance(value, list) else [value]
    return any(as_text(item).casefold() == as_text(wanted).casefold() for item in items)
