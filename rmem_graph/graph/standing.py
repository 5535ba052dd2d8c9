"""What still holds: each record's standing, from what it says of itself and from the evidence in time order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from indexers.dates import date_in
from indexers.markdown import plain, shorten
from indexers.model import Kind, Record
from indexers.structured import as_text
from rmem_graph.graph import verdicts
from rmem_graph.graph.edges import Edge
from rmem_graph.graph.statements import REASON_CHARS, Statement, stated, why_it_ended
from rmem_graph.graph.verdicts import Verdict


class State(StrEnum):
    OPEN = "open"
    SUCCEEDED = "succeeded"
    MIXED = "mixed"
    FAILED = "failed"
    SHELVED = "shelved"
    UNTESTED = "untested"
    SUPPORTED = "supported"
    PARTIAL = "partial"
    REFUTED = "refuted"
    CONTESTED = "contested"
    CLOSED = "closed"
    CURRENT = "current"
    SUPERSEDED = "superseded"


# Standings that a reader must be warned of.
FALLEN = frozenset({State.FAILED, State.MIXED, State.SHELVED, State.REFUTED, State.CONTESTED, State.SUPERSEDED})

_V = Verdict
_OUTCOMES = {
    _V.POSITIVE: State.SUCCEEDED,
    _V.PARTIAL: State.MIXED,
    _V.CONTESTED: State.MIXED,
    _V.NEGATIVE: State.FAILED,
}
_STATES: dict[Kind, dict[Verdict, State]] = {
    Kind.IDEA: _OUTCOMES | {_V.PENDING: State.OPEN, _V.DROPPED: State.SHELVED},
    Kind.CLAIM: {
        _V.PENDING: State.UNTESTED,
        _V.DROPPED: State.UNTESTED,
        _V.POSITIVE: State.SUPPORTED,
        _V.PARTIAL: State.PARTIAL,
        _V.NEGATIVE: State.REFUTED,
        _V.CONTESTED: State.CONTESTED,
    },
    Kind.FINDING: _OUTCOMES | {_V.DROPPED: State.FAILED},
    Kind.EXPERIMENT: _OUTCOMES,
}
_SIDES = {"supports": True, "confirms": True, "invalidates": False, "refutes": False, "contradicts": False}
_WITNESSES = {Kind.EXPERIMENT, Kind.FINDING, Kind.PAPER, Kind.REVIEW, Kind.DECISION, Kind.NOTE, Kind.DEVLOG}


@dataclass(frozen=True, slots=True)
class Standing:
    """`by` is the record that decided it. `conflict` says how the page and its evidence disagree."""

    state: State
    raw: str
    reason: str
    path: str
    line: int
    by: str | None = None
    conflict: str | None = None


@dataclass(frozen=True, slots=True)
class Evidence:
    edge: Edge
    in_favour: bool
    date: str | None


def evidence_for(incoming: Sequence[Edge], records: Mapping[str, Record]) -> list[Evidence]:
    """The edges that bear on a record, oldest first. An idea that `supports` a claim only proposes it."""
    found = []
    for edge in incoming:
        source = records.get(edge.source)
        if edge.type in _SIDES and (
            source.kind in _WITNESSES if source else not edge.source.startswith(("idea:", "claim:"))
        ):
            found.append(Evidence(edge, _SIDES[edge.type], edge.date or (source.date if source else None)))
    return sorted(found, key=lambda item: (item.date or "", item.edge.path, item.edge.line))


def standing_of(record: Record, incoming: Sequence[Edge], records: Mapping[str, Record]) -> Standing | None:
    if record.kind in (Kind.GAP, Kind.TODO):
        raw = as_text(record.fields.get("status")) or as_text(record.fields.get("section"))
        state = State.CLOSED if verdicts.is_closed(raw) else State.OPEN
        reason = as_text(record.fields.get("completion_note")) or (plain(raw) if raw != state else "")
        return Standing(state, raw, shorten(reason, REASON_CHARS), record.path, record.start_line)
    if record.kind in (Kind.DECISION, Kind.PAPER):
        return _currency(record, incoming, records)
    return _judged(record, incoming, records) if record.kind in _STATES else None


def _currency(record: Record, incoming: Sequence[Edge], records: Mapping[str, Record]) -> Standing:
    raw = as_text(record.fields.get("status"))
    for edge in reversed(incoming):
        if edge.type == "supersedes":
            newer = records.get(edge.source)
            why = edge.evidence or (
                ": ".join(filter(None, (newer.title, as_text(newer.fields.get("rationale"))))) if newer else ""
            )
            reason = shorten(f"superseded by {edge.source}: {plain(why)}".removesuffix(": "), REASON_CHARS)
            return Standing(State.SUPERSEDED, raw, reason, edge.path, edge.line, edge.source)
    state = State.SUPERSEDED if raw.casefold().startswith(("superseded", "reversed", "retracted")) else State.CURRENT
    return Standing(state, raw, raw, record.path, record.start_line)


def _judged(record: Record, incoming: Sequence[Edge], records: Mapping[str, Record]) -> Standing | None:
    page = stated(record)
    evidence = evidence_for(incoming, records) if record.kind in (Kind.IDEA, Kind.CLAIM) else []
    verdict = _weigh(record, page, evidence, records)
    if not (state := _STATES[record.kind].get(verdict)):
        return None
    standing = Standing(state, page.raw, page.raw or "no status recorded", record.path, page.line)
    deciding = [item.edge for item in evidence if item.in_favour == (state not in FALLEN)]
    if deciding:
        standing = replace(standing, by=deciding[-1].source)
    if evidence and (verdict is not page.verdict or state is State.CONTESTED):
        standing = _citing(standing, deciding[-1] if deciding else evidence[-1].edge, records)
    if state in FALLEN or record.kind in (Kind.FINDING, Kind.EXPERIMENT):
        standing = _explained(standing, record, deciding, records)
    opposed = [item for item in evidence if item.in_favour == (page.verdict is _V.NEGATIVE)]
    if page.raw and opposed and page.verdict in (_V.POSITIVE, _V.PENDING, _V.NEGATIVE) and verdict is not page.verdict:
        conflict = f"the page says {page.raw}, but {opposed[-1].edge.source} {opposed[-1].edge.type} it"
        return replace(standing, conflict=conflict, reason=f"{standing.reason} (the page says {page.raw})")
    return standing


def _weigh(record: Record, page: Statement, evidence: list[Evidence], records: Mapping[str, Record]) -> Verdict:
    said = page.verdict or _V.PENDING
    if not evidence or said in (_V.DROPPED, _V.CONTESTED):
        return said
    sides, latest = {item.in_favour for item in evidence}, evidence[-1]
    revised = date_in(record.fields, ("updated", "updated_at")) or record.date or ""
    is_news = (latest.date or "")[:10] > revised[:10]
    if said is _V.NEGATIVE:
        return _V.CONTESTED if latest.in_favour and is_news and record.kind is Kind.CLAIM else said
    if sides == {True}:
        runs = [records[item.edge.source] for item in evidence if item.edge.source in records]
        only_partly = bool(runs) and all(stated(run).verdict is _V.PARTIAL for run in runs)
        return said if said is not _V.PENDING else _V.PARTIAL if only_partly else _V.POSITIVE
    scooped = not latest.in_favour and record.kind is Kind.IDEA and latest.edge.source.startswith("paper:")
    if scooped or (sides == {False} and (said is _V.PENDING or is_news)):
        return _V.NEGATIVE
    return _V.CONTESTED


def _citing(standing: Standing, edge: Edge, records: Mapping[str, Record]) -> Standing:
    source = records.get(edge.source)
    scooped = edge.type == "invalidates" and source and source.kind is Kind.PAPER and edge.target.startswith("idea:")
    what = f"scooped by {edge.source}" if scooped else f"{edge.source} {edge.type} it"
    why = plain(edge.evidence) or (source.title if source else "")
    return replace(
        standing, reason=shorten(f"{what}: {why}".removesuffix(": "), REASON_CHARS), path=edge.path, line=edge.line
    )


def _explained(standing: Standing, record: Record, against: list[Edge], records: Mapping[str, Record]) -> Standing:
    """The record's own account first, then the evidence against it, then the likeliest sentence."""
    account, guess = why_it_ended(record)
    telling = [edge for edge in against if edge.evidence]
    if against and not account and (telling or not guess):
        return _citing(standing, (telling or against)[-1], records)
    if quote := account or guess:
        return replace(standing, reason=shorten(quote.text, REASON_CHARS), path=record.path, line=quote.line)
    return standing
