"""What happened within a period."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from indexers.dates import parse_date
from indexers.model import Kind, Record
from rmem_graph.graph.filters import check_period, moment, within
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.graph.standing import State, evidence_for
from rmem_graph.reports.ages import dated, today, touched
from rmem_graph.reports.items import about, counted_kind, markdown
from rmem_graph.reports.present import WORK
from rmem_graph.reports.results import Item, Part, Report

ADDED, DONE, REVISED, JUDGED = "added", "done", "revised", "judged"


@dataclass(frozen=True, slots=True)
class Period:
    since: str | None = None
    until: str | None = None

    @classmethod
    def of(cls, snapshot: Snapshot, since: str | None, until: str | None, days: int | None = None) -> "Period":
        """With neither end given, the last `days` days, or all time."""
        if not (since or until):
            return cls(moment(f"{days}d", snapshot) if days else None)
        start, end = (moment(text, snapshot) if text else None for text in (since, until))
        check_period(start, end)
        return cls(start, end)

    def holds(self, when: str | None) -> bool:
        return within(when, self.since, self.until)

    def __str__(self) -> str:
        since, until = ((end or "")[:16].replace("T", " ") for end in (self.since, self.until))
        if since and until:
            return f"in {since}" if since == until else f"from {since} to {until}"
        return f"since {since}" if since else f"up to {until}" if until else "so far"


@dataclass(frozen=True, slots=True)
class Event:
    """`edge` cites the evidence when a record was judged."""

    when: str
    what: str
    record: Record
    edge: Item | None = None

    def item(self, snapshot: Snapshot, lead: str = "") -> Item:
        if self.edge:
            return replace(self.edge, text=f"{lead} {self.edge.text}".strip())
        return about(snapshot, self.record, lead)


def _events_of(snapshot: Snapshot, record: Record) -> Iterator[Event]:
    done = parse_date(record.fields.get("completed")) if record.kind is Kind.TODO else None
    if record.date and record.date[:10] != (done or "")[:10]:
        yield Event(record.date, ADDED, record)
    if done:
        yield Event(done, DONE, record)
    elif touched(record)[:10] > (record.date or "")[:10]:
        yield Event(touched(record), REVISED, record)
    judged = record.kind in (Kind.IDEA, Kind.CLAIM)
    for evidence in evidence_for(snapshot.incoming(record.id), snapshot.records) if judged else ():
        if evidence.date:
            edge, state = evidence.edge, snapshot.state(record.id) or State.OPEN
            text = f"{edge.source} {edge.type} {record.id} [now {state}] {record.title}"
            item = Item(text=text, detail=edge.evidence, id=record.id, path=edge.path, line=edge.line)
            yield Event(evidence.date, JUDGED, record, item)


def events(snapshot: Snapshot, records: Iterable[Record] | None = None) -> list[Event]:
    """Oldest first. Status files only repeat what other records say."""
    records = (
        [r for r in snapshot.current if r.kind in WORK and r.kind is not Kind.STATUS] if records is None else records
    )
    return sorted((event for record in records for event in _events_of(snapshot, record)), key=lambda event: event.when)


def kinds_in(records: Iterable[Record]) -> dict[str, int]:
    return dict(
        Counter(record.kind.value for record in {record.id: record for record in records}.values()).most_common()
    )


def totals(counts: dict[str, int]) -> str:
    return ", ".join(counted_kind(number, Kind(kind)) for kind, number in counts.items())


def nothing(snapshot: Snapshot, period: Period, happened: list[Event], command: str) -> str:
    """For an empty period: when the last activity was, and the command that shows it."""
    if not happened:
        return "No dated record matches. `rmem list` shows the undated ones too."
    past = [event for event in happened if within(event.when, None, period.until or today())]
    event, which = (past[-1], "last") if past else (happened[0], "first")
    item, month = event.item(snapshot), event.when[:7]
    before = " before then" if past and period.until else ""
    return (
        f"Nothing is recorded {period}. The {which} activity{before} was on {dated(event.when)}"
        f" ({item.path}:{item.line}).\nTo see it: rmem report {command} --since {month} --until {month}"
    )


def report(
    title: str, lead: str, parts: Iterable[Part], counts: dict[str, int], period: Period, most: int | None = None
) -> Report:
    filled = [part for part in parts if part.items]
    return Report(
        title=title,
        since=period.since,
        until=period.until,
        counts=counts,
        sections=filled,
        text=markdown(title, lead, filled, most),
        notices=[],
    )
