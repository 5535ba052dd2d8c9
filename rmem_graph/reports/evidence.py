"""Questions about the wiki's evidence that lint and the plan both ask."""

import re
from collections import defaultdict, deque

from indexers.dates import date_in
from indexers.model import Kind, Record
from rmem_graph.graph.edges import RESTS_ON
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.graph.standing import State, evidence_for
from rmem_graph.graph.statements import part_named
from rmem_graph.reports.ages import touched
from rmem_graph.reports.items import cited
from rmem_graph.reports.results import Item
from rmem_graph.reports.wording import counted

PAGE_KINDS = (Kind.PAPER, Kind.IDEA, Kind.EXPERIMENT, Kind.CLAIM)
_LIVE = {
    Kind.IDEA: (State.OPEN, State.SUCCEEDED),
    Kind.CLAIM: (State.UNTESTED, State.SUPPORTED, State.PARTIAL),
    Kind.DECISION: (State.CURRENT,),
    Kind.EXPERIMENT: (None,),
}
_CLAIM_ID = re.compile(r"claim:[\w.-]*\w")
_NEW_PAPERS = 5
_NEW_FAILURES = 3


def is_page(record: Record) -> bool:
    """A wiki page, as opposed to a row of a table or of the gap map."""
    return record.kind in PAGE_KINDS and not record.path.casefold().endswith((".csv", ".tsv"))


def on_refuted_claims(snapshot: Snapshot) -> list[tuple[Record, list[str]]]:
    """Live work that rests on a refuted claim, each with the ids that lead from it down to that claim."""
    above = _resting(snapshot)
    refuted = [record.id for record in snapshot.of_kind(Kind.CLAIM) if snapshot.state(record.id) is State.REFUTED]
    pending, seen, found = deque([claim] for claim in refuted), set(refuted), []
    while pending:
        chain = pending.popleft()
        for record in above[chain[0]]:
            if record.id not in seen:
                seen.add(record.id)
                pending.append([record.id, *chain])
                if record.kind is Kind.OVERVIEW or snapshot.state(record.id) in _LIVE.get(record.kind, ()):
                    found.append((record, chain))
    return found


def _resting(snapshot: Snapshot) -> dict[str, list[Record]]:
    """What rests on each record. An idea that `supports` a claim proposes it, and a contract stakes its core claims."""
    above = defaultdict(list)
    for edge in snapshot.edges:
        source = snapshot.records.get(edge.source)
        if source and (edge.type in RESTS_ON or (edge.type == "supports" and source.kind is Kind.IDEA)):
            above[edge.target].append(source)
    for record in snapshot.of_kind(Kind.OVERVIEW):
        staked = part_named(record, re.compile("core claims"))
        for name in _CLAIM_ID.findall(staked.text) if staked else ():
            if claim := snapshot.names.resolve(name, record.path):
                above[claim.id].append(record)
    return above


def untested_ideas(snapshot: Snapshot) -> list[Record]:
    tested = {edge.source for edge in snapshot.edges if edge.type == "tested_by"}
    return [
        record
        for record in snapshot.of_kind(Kind.IDEA)
        if snapshot.state(record.id) is State.OPEN
        and record.id not in tested
        and not evidence_for(snapshot.incoming(record.id), snapshot.records)
    ]


def unaddressed_gaps(snapshot: Snapshot) -> list[Record]:
    addressed = {edge.target for edge in snapshot.edges if edge.type == "addresses_gap"}
    gaps = [record for record in snapshot.current if record.kind is Kind.GAP]
    return [gap for gap in gaps if snapshot.state(gap.id) is State.OPEN and gap.id not in addressed]


def added(record: Record) -> str:
    """When a page entered the wiki. A paper's own `date` may be that of its publication."""
    return date_in(record.fields, ("added", "created", "created_at")) or record.date or ""


def reasons_to_ideate(snapshot: Snapshot) -> list[Item]:
    """ARIS's triggers, counted from the newest idea or idea report."""
    ideas = snapshot.of_kind(Kind.IDEA)
    reports = [record for record in snapshot.of_kind(Kind.NOTE) if "idea_report" in record.path.casefold()]
    last = max(map(added, ideas + reports), default="")
    since = f" since the last ideation on {last[:10]}" if last else ""

    def is_new(when: str | None) -> bool:
        return not last or (when or "")[: len(last)] > last

    def ended(idea: Record) -> str:
        evidence = evidence_for(snapshot.incoming(idea.id), snapshot.records)
        return max([touched(idea), *(item.date or "" for item in evidence)])

    papers = [record for record in snapshot.of_kind(Kind.PAPER) if is_new(added(record))]
    failed = [idea for idea in ideas if snapshot.state(idea.id) in (State.FAILED, State.MIXED) and is_new(ended(idea))]
    items = []
    if len(papers) >= _NEW_PAPERS:
        items.append(cited(papers[0], f"{len(papers)} papers were added{since}"))
    if len(failed) >= _NEW_FAILURES:
        items.append(cited(failed[0], f"{len(failed)} ideas failed{since}", ", ".join(idea.id for idea in failed)))
    for edge in snapshot.edges:
        if edge.type == "contradicts" and is_new(edge.date):
            text = f"{edge.source} contradicts {edge.target}"
            items.append(Item(text=text, detail=f"new{since}", id=edge.source, path=edge.path, line=edge.line))
    if gaps := unaddressed_gaps(snapshot):
        items.append(
            cited(gaps[0], f"Nothing addresses {counted(len(gaps), 'open gap')}", ", ".join(g.id for g in gaps))
        )
    return items
