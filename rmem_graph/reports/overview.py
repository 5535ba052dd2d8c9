"""The reports on the project as a whole: status and summary."""

import re

from indexers.model import Kind, Record
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.graph.standing import State
from rmem_graph.graph.statements import named_parts
from rmem_graph.reports import jobs, present
from rmem_graph.reports.ages import dated, touched
from rmem_graph.reports.items import about, cited, counted_kind, tally
from rmem_graph.reports.periods import Period, events, kinds_in, nothing, report, totals
from rmem_graph.reports.plan import plan
from rmem_graph.reports.results import Item, Part, Report

_OPEN_QUESTIONS = re.compile(r"open (?:question|unknown|problem)|开放问题|待解决")
_BRIEFLY = 3
_MOST_SHOWN = 12


def status(snapshot: Snapshot) -> Report:
    now = [*present.aim(snapshot), *present.stated_status(snapshot), *present.wiki_lag(snapshot)]
    entries = present.latest_work(snapshot, Kind.DEVLOG, Kind.FINDING)[:1]
    latest = [about(snapshot, record, f"Last entry ({dated(record.date)}):") for record in entries]
    latest += [item for item in present.last_activity(snapshot) if item.id not in {record.id for record in entries}]
    phased = [record for record in present.latest_work(snapshot) if set(record.phases) - {"notes"}]
    for record in phased[:1]:
        latest.append(cited(record, f"Phase: {', '.join(phase for phase in record.phases if phase != 'notes')}"))
    pressing = [work.item for work in jobs.running_work(snapshot) if work.state in (*jobs.TROUBLED, jobs.RUNNING)]
    counts = kinds_in(snapshot.current)
    parts = [
        Part("Now", now),
        Part("Latest", [*latest, *list(present.latest_review(snapshot))[:1]]),
        Part("Running and failed work", pressing[:_BRIEFLY]),
        Part("Next", [step.item for step in plan(snapshot)[:_BRIEFLY]]),
        Part("Counts, each citing its newest record", [_count(snapshot, Kind(kind)) for kind in counts]),
    ]
    return report("Status", "" if counts else "Nothing is recorded yet.", parts, counts, Period())


def _count(snapshot: Snapshot, kind: Kind) -> Item:
    records = snapshot.of_kind(kind)
    return cited(records[0], counted_kind(len(records), kind), tally(snapshot.state(record.id) for record in records))


def summary(snapshot: Snapshot, period: Period) -> Report:
    covered = [record for record in snapshot.current if period.holds(record.date) or period.holds(touched(record))]
    ids = {record.id for record in covered}

    def having(kind: Kind, *states: State | None) -> list[Record]:
        return [record for record in snapshot.of_kind(kind) if record.id in ids and snapshot.state(record.id) in states]

    held = having(Kind.CLAIM, State.SUPPORTED, State.PARTIAL) + having(Kind.IDEA, State.SUCCEEDED)
    held += having(Kind.FINDING, State.SUCCEEDED, State.MIXED, None)
    ends = [end for end in snapshot.dead_ends if end.record.id in ids and end.record.kind is not Kind.DECISION]
    unsettled = having(Kind.CLAIM, State.CONTESTED, State.UNTESTED) + having(Kind.GAP, State.OPEN)
    asked = [
        cited(record, quote.text, line=quote.line)
        for record in having(Kind.OVERVIEW, None) + having(Kind.NOTE, None) + having(Kind.IDEA, State.OPEN)
        if _OPEN_QUESTIONS.search(record.text.casefold())
        for name, quote in named_parts(record)
        if _OPEN_QUESTIONS.search(name)
    ]
    overview = [*present.aim(snapshot), *present.stated_status(snapshot)[:1], *present.contract(snapshot)]
    parts = [
        Part("Overview", list({(item.path, item.line): item for item in overview}.values())),
        Part("Findings", [about(snapshot, record) for record in held]),
        Part("Dead ends", [cited(end.record, f"[{end.how}] {end.what}", end.why, end.line) for end in ends]),
        Part("Decisions", [about(snapshot, record) for record in having(Kind.DECISION, State.CURRENT)]),
        Part("Open questions", [about(snapshot, record) for record in unsettled] + asked),
        Part("Open todos", [about(snapshot, record) for record in present.open_todos(snapshot) if record.id in ids]),
    ]
    counts = kinds_in(covered)
    lead = f"From {totals(counts)}." if covered else nothing(snapshot, period, events(snapshot), "summary")
    return report(f"Summary {period}", lead, parts, counts, period, _MOST_SHOWN)
