"""The reports that look back: timeline and review."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta

from indexers.model import Kind
from rmem_graph.graph.filters import Filters
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.graph.standing import State
from rmem_graph.reports.items import kind_of
from rmem_graph.reports.periods import (
    ADDED,
    DONE,
    JUDGED,
    REVISED,
    Event,
    Period,
    events,
    kinds_in,
    nothing,
    report,
    totals,
)
from rmem_graph.reports.plan import plan
from rmem_graph.reports.results import Part, Report
from rmem_graph.reports.wording import counted

_STEPS = 5
_SETBACKS = (State.FAILED, State.REFUTED, State.SHELVED)


def timeline(snapshot: Snapshot, period: Period, filters: Filters) -> Report:
    """Newest day first; within a day, in order."""
    chosen = [record for record in snapshot.current if filters.admits(record, snapshot)]
    happened = events(snapshot, None if filters == Filters() else chosen)
    inside = [event for event in happened if period.holds(event.when)]
    days = defaultdict(list)
    for event in inside:
        lead = {ADDED: kind_of(event.record), JUDGED: ""}.get(event.what, f"{event.what} {kind_of(event.record)}")
        time = event.when[11:16].replace("00:00", "")
        days[event.when[:10]].append(event.item(snapshot, f"{time} {lead}".strip()))
    counts = kinds_in(event.record for event in inside)
    flags = [f"--kind {kind}" for kind in sorted(filters.kinds)] + [
        f"--phase {name}" for name in sorted(filters.phases)
    ]
    lead = f"{totals(counts)}." if inside else nothing(snapshot, period, happened, " ".join(["timeline", *flags]))
    return report(f"Timeline {period}", lead, [Part(day, days[day]) for day in reversed(days)], counts, period)


def _added(*kinds: Kind) -> Callable[[Event], bool]:
    return lambda event: event.what == ADDED and event.record.kind in kinds


_SETBACKS_PART = "Setbacks"
_PARTS: dict[str, Callable[[Event], bool]] = {
    "Milestones": _added(Kind.CHECKPOINT),
    "Work done": _added(Kind.DEVLOG),
    "Findings": _added(Kind.FINDING),
    "Evidence": lambda event: event.what == JUDGED,
    "Experiments": _added(Kind.EXPERIMENT),
    "Decisions": _added(Kind.DECISION),
    "Reviews": _added(Kind.REVIEW),
    "Todos done": lambda event: event.what == DONE,
    "Ideas, claims and gaps": lambda event: (
        event.what in (ADDED, REVISED) and event.record.kind in (Kind.IDEA, Kind.CLAIM, Kind.GAP)
    ),
    "Papers read": _added(Kind.PAPER),
    "Notes written": _added(Kind.NOTE),
}
# format -> (its title, the days it covers by default, the most items shown in a section)
FORMATS = {"report": ("Review", 7, None), "weekly": ("Weekly update", 7, 5), "monthly": ("Monthly review", 30, 10)}


def _is_setback(snapshot: Snapshot, event: Event) -> bool:
    """An idea that failed later was no setback on the day that it was added."""
    ended = event.record.kind in (Kind.FINDING, Kind.EXPERIMENT) or event.what == REVISED
    return ended and snapshot.state(event.record.id) in _SETBACKS


def review(snapshot: Snapshot, period: Period, style: str) -> Report:
    title, _, most = FORMATS[style]
    happened = events(snapshot)
    inside = [event for event in happened if period.holds(event.when)]
    if not inside:
        return report(
            f"{title} {period}", nothing(snapshot, period, happened, f"review --format {style}"), [], {}, period
        )
    sorted_out: dict[str, dict[object, Event]] = {name: {} for name in (*_PARTS, _SETBACKS_PART)}
    for event in reversed(inside):
        fitting = (name for name, fits in _PARTS.items() if fits(event))
        if name := _SETBACKS_PART if _is_setback(snapshot, event) else next(fitting, None):
            sorted_out[name].setdefault(event.edge or event.record.id, event)
    parts = [Part(name, [e.item(snapshot, e.when[:10]) for e in found.values()]) for name, found in sorted_out.items()]
    if style == "weekly":
        parts = [Part(part.title, [replace(item, detail="") for item in part.items]) for part in parts]
    elif style == "monthly":
        parts.insert(0, _by_week(snapshot, inside))
    if inside[-1] is happened[-1]:  # today's plan says nothing of what came after an earlier period
        parts.append(Part("Next", [step.item for step in plan(snapshot)[:_STEPS]]))
    counts = kinds_in(event.record for event in inside)
    lead = f"Active on {counted(len({event.when[:10] for event in inside}), 'day')}: {totals(counts)}."
    return report(f"{title} {period}", lead, parts, counts, period, most)


def _by_week(snapshot: Snapshot, inside: list[Event]) -> Part:
    weeks = defaultdict(list)
    for event in inside:
        day = date.fromisoformat(event.when[:10])
        weeks[day - timedelta(day.weekday())].append(event)
    items = [
        replace(found[0].item(snapshot), text=f"Week of {monday}", detail=totals(kinds_in(e.record for e in found)))
        for monday, found in reversed(weeks.items())
    ]
    return Part("Week by week", items)
