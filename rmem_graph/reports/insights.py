"""Patterns in how the work has gone: what lingers, what repeats, and where the effort went."""

from collections import defaultdict
from collections.abc import Iterator

from indexers.journal import PHASES
from indexers.model import Kind, Record
from indexers.structured import as_text
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.graph.standing import FALLEN, State
from rmem_graph.reports import present
from rmem_graph.reports.ages import dated, days_between, today
from rmem_graph.reports.items import cited, counted_kind, named, tally
from rmem_graph.reports.periods import Period, events, kinds_in, nothing, report, totals
from rmem_graph.reports.results import Item, Part, Report
from rmem_graph.reports.wording import counted

_OLD_TODO_DAYS = 14
_OLD_DECISION_DAYS = 60
_SETUP = ("hypothesis", "dataset", "model")
_OVERTURNED = FALLEN - {State.MIXED}
_MOST_SHOWN = 8


def _old_todos(snapshot: Snapshot, records: list[Record]) -> Iterator[Item]:
    for todo in records:
        is_open = todo.kind is Kind.TODO and snapshot.state(todo.id) is State.OPEN
        if is_open and todo.date and days_between(todo.date, today()) > _OLD_TODO_DAYS:
            yield cited(todo, named(snapshot, todo), f"open since {dated(todo.date)}")


def _stale_decisions(snapshot: Snapshot, records: list[Record]) -> list[Item]:
    """Those that cite something which fell afterwards; then old ones that nothing has referred to since."""
    decisions = [r for r in records if r.kind is Kind.DECISION and r.date and snapshot.state(r.id) is State.CURRENT]
    edges = [edge for edge in snapshot.all_edges if edge.type != "logged"] if decisions else []
    judged = {event.record.id: event.when for event in events(snapshot, snapshot.of_kind(Kind.IDEA, Kind.CLAIM))}
    referred = {edge.target for edge in edges}
    fallen = defaultdict(list)
    for edge in edges:
        if edge.target in judged and snapshot.state(edge.target) in _OVERTURNED:
            fallen[edge.source].append(edge.target)
    shaken, forgotten = [], []
    for record in decisions:
        day = (record.date or "")[:10]
        if later := [name for name in fallen[record.id] if judged[name][:10] > day]:
            shaken.append(cited(record, record.title, f"it cites {later[0]}, which is now {snapshot.state(later[0])}"))
        elif record.id not in referred and days_between(day, today()) > _OLD_DECISION_DAYS:
            forgotten.append(cited(record, record.title, f"made on {dated(day)}, and no other record refers to it"))
    return shaken + forgotten


def _repeated_runs(records: list[Record]) -> Iterator[Item]:
    groups = defaultdict(list)
    for record in records:
        if record.kind is Kind.EXPERIMENT and as_text(record.fields.get("model")):
            groups[tuple(as_text(record.fields.get(key)).casefold() for key in _SETUP)].append(record)
    for runs in sorted((group for group in groups.values() if len(group) > 1), key=len, reverse=True):
        specs = len({as_text(run.fields.get("spec")).casefold() for run in runs})
        setup = "all with one spec" if specs == 1 else f"with {specs} different specs"
        yield cited(runs[-1], f"{runs[-1].title}: {len(runs)} runs, {setup}", ", ".join(run.id for run in runs))


def _phases(records: list[Record]) -> Iterator[Item]:
    phased = [record for record in records if record.phases and record.kind in (Kind.DEVLOG, Kind.EXPERIMENT)]
    by_phase = defaultdict(list)
    for record in phased:
        for phase in dict.fromkeys(record.phases):
            by_phase[phase].append(record)
    for phase, found in sorted(by_phase.items(), key=lambda entry: -len(entry[1])):
        share = f"{len(found)} of {counted(len(phased), 'record')} ({len(found) / len(phased):.0%})"
        yield cited(found[-1], f"{phase}: {share}", f"last on {dated(found[-1].date)}")
    if phased and (unused := [phase for phase in PHASES if phase not in by_phase and phase != "notes"]):
        yield cited(phased[-1], f"Nothing is logged under {', '.join(unused)}, up to this last entry")


def _outcomes(snapshot: Snapshot, records: list[Record]) -> Iterator[Item]:
    for kind in (Kind.IDEA, Kind.CLAIM, Kind.EXPERIMENT, Kind.TODO):
        if found := [record for record in records if record.kind is kind]:
            states = tally(snapshot.state(record.id) or "with no verdict" for record in found)
            yield cited(found[-1], counted_kind(len(found), kind), states)
    rounds = [r for r in records if r.kind is Kind.REVIEW and r.date and {"score", "scale"} <= r.fields.keys()]
    scores = dict.fromkeys(f"{r.fields['score']}/{r.fields['scale']} on {(r.date or '')[:10]}" for r in rounds)
    if len(scores) > 1:
        yield cited(rounds[-1], f"Review scores: {' → '.join(list(scores)[-_MOST_SHOWN:]).replace('.0/', '/')}")


def insights(snapshot: Snapshot, period: Period) -> Report:
    records = sorted((r for r in snapshot.current if period.holds(r.date)), key=lambda record: record.date or "")
    parts = [
        Part("Old todos", list(_old_todos(snapshot, records))),
        Part("Decisions to revisit", _stale_decisions(snapshot, records)),
        Part("Repeated experiments", list(_repeated_runs(records))),
        Part("Balance of phases", list(_phases(records))),
        Part("Outcomes", list(_outcomes(snapshot, records))),
        Part("Upkeep", present.wiki_lag(snapshot) if records else []),
    ]
    counts = kinds_in(records)
    lead = f"From {totals(counts)}." if records else nothing(snapshot, period, events(snapshot), "insights")
    if records and not any(part.items for part in parts):
        lead += " No pattern stands out."
    return report(f"Insights {period}", lead, parts, counts, period, _MOST_SHOWN)
