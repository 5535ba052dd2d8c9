"""Walks that follow what edges mean: back to what a record rests on, and on to what rests on it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from indexers.model import Kind
from rmem_graph.explore.results import Subgraph
from rmem_graph.explore.trees import Branch, draw, far_end, headline, is_weak, listed, subgraph, walk
from rmem_graph.explore.walks import grow
from rmem_graph.graph.edges import RESTS_ON, Edge
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.graph.standing import FALLEN, evidence_for
from rmem_graph.reports.wording import counted

# A refinement is worth a look too, though lint leaves it be: narrowing a refuted claim is how it is mended.
_RESTS_ON = RESTS_ON | {"refines"}
_BACKS = frozenset({"supports", "confirms"})
_OVERTURNS = frozenset({"invalidates", "refutes", "contradicts", "supersedes"})


class Side(StrEnum):
    FOR = "for"
    AGAINST = "against"
    UNDECIDED = "no verdict"


@dataclass(frozen=True, slots=True)
class Witness:
    """A record that bears on another, and the edge that says so."""

    node: str
    side: Side
    date: str | None
    edge: Edge


def _kind(snapshot: Snapshot, node: str) -> Kind | None:
    return record.kind if (record := snapshot.records.get(node)) else None


def witnesses(snapshot: Snapshot, node: str) -> list[Witness]:
    """What standing was judged from, what replaced the record, and tests with no verdict yet; oldest first."""
    found = [
        Witness(item.edge.source, Side.FOR if item.in_favour else Side.AGAINST, item.date, item.edge)
        for item in evidence_for(snapshot.incoming(node), snapshot.records)
    ]
    decided = {witness.node for witness in found}
    for edge in snapshot.edges_at(node):
        other = far_end(edge, node)
        date = edge.date or (record.date if (record := snapshot.records.get(other)) else None)
        if edge.type == "supersedes" and edge.target == node:
            found.append(Witness(other, Side.AGAINST, date, edge))
        elif edge.type == "tested_by" and edge.source == node and other not in decided:
            found.append(Witness(other, Side.UNDECIDED, date, edge))
    return sorted(found, key=lambda witness: witness.date or "")


def _grounds(snapshot: Snapshot, node: str, root: str) -> Iterator[Edge]:
    """An experiment leads back to the idea that it tested, which is how a claim reaches its papers and gaps."""
    is_run = _kind(snapshot, node) in (Kind.EXPERIMENT, Kind.FINDING)
    for edge in snapshot.edges_at(node):
        to_idea = _kind(snapshot, far_end(edge, node)) is Kind.IDEA
        if edge.source == node:
            behind = edge.type in _RESTS_ON or edge.type == "addresses_gap"
            behind |= edge.type == "supersedes" and node == root
            behind |= is_run and to_idea and edge.type in _BACKS | _OVERTURNS
        else:
            behind = edge.type in _BACKS and (to_idea or _kind(snapshot, edge.source) is Kind.CLAIM)
            behind |= edge.type == "tested_by" and (to_idea or node == root)
            behind |= edge.type in ("addresses_gap", "logged") and node == root
        if behind:
            yield edge


def _tally(found: list[Witness]) -> str:
    counts = {side: sum(witness.side is side for witness in found) for side in Side}
    undecided = f", {counts[Side.UNDECIDED]} with no verdict" if counts[Side.UNDECIDED] else ""
    return f"{counts[Side.FOR]} for, {counts[Side.AGAINST]} against{undecided}"


def _weakly_tied(edges: Iterable[Edge], node: str, shown: Iterable[str]) -> list[str]:
    skip = set(shown)
    return list(dict.fromkeys(end for edge in edges if is_weak(edge) and (end := far_end(edge, node)) not in skip))


def why(snapshot: Snapshot, node: str) -> Subgraph:
    found = witnesses(snapshot, node)
    evidence = [
        Branch(item.node, [item.edge], lead=f"{(item.date or 'undated')[:10]} {item.side.upper()}: ") for item in found
    ]
    root = Branch(node, [])
    behind = grow([root, *evidence], lambda at: _grounds(snapshot, at, node))
    nodes = [node, *(branch.node for branch in walk([*evidence, *root.children]))]
    cited = _weakly_tied((edge for edge in snapshot.edges_at(node) if edge.source == node), node, nodes)
    lines = headline(snapshot, node)
    if found:
        lines += ["", f"## Evidence, oldest first: {_tally(found)}", *draw(snapshot, evidence)]
    else:
        lines += ["", "No edge gives evidence for or against it."]
    if root.children:
        lines += ["", "## Behind it", *draw(snapshot, root.children)]
    lines += listed(snapshot, "Its text also names", cited)
    return subgraph(snapshot, nodes, [*(item.edge for item in found), *behind], lines, cited)


def _dependants(snapshot: Snapshot, node: str) -> Iterator[Edge]:
    for edge in snapshot.edges_at(node):
        if edge.source == node:
            rests = edge.type in _BACKS
        else:
            rests = edge.type in _RESTS_ON or (
                edge.type == "addresses_gap" and _kind(snapshot, edge.source) is not Kind.PAPER
            )
        if rests:
            yield edge


def _note_other_support(snapshot: Snapshot, branches: list[Branch], falling: set[str]) -> None:
    for branch in branches:
        if any(edge.type in _BACKS for edge in branch.edges):
            backers = {item.node for item in witnesses(snapshot, branch.node) if item.side is Side.FOR}
            left = sorted(backers - falling)
            branch.note = f" — still supported by {', '.join(left)}" if left else " — no other support"


def impact(snapshot: Snapshot, node: str) -> Subgraph:
    root = Branch(node, [])
    edges = grow([root], lambda at: _dependants(snapshot, at))
    resting = list(walk(root.children))
    nodes = [node, *(branch.node for branch in resting)]
    _note_other_support(snapshot, resting, set(nodes))
    overturned = [edge for edge in snapshot.edges_at(node) if edge.source == node and edge.type in _OVERTURNS]
    nodes += [edge.target for edge in overturned]
    citing = _weakly_tied((edge for edge in snapshot.edges_at(node) if edge.target == node), node, nodes)
    lines = headline(snapshot, node)
    if resting:
        fallen = sum(snapshot.state(branch.node) in FALLEN for branch in resting)
        count = counted(len(resting), "record") + f", {fallen:,} already in doubt" * bool(fallen)
        lines += ["", f"## What rests on it: {count}", *draw(snapshot, root.children)]
    else:
        lines += ["", "No edge says that anything rests on it."]
    if overturned:
        reopened = [Branch(edge.target, [edge]) for edge in overturned]
        lines += ["", "## What would be open again", *draw(snapshot, reopened)]
    lines += listed(snapshot, "Records that name it, and may need another look", citing)
    return subgraph(snapshot, nodes, [*edges, *overturned], lines, citing)
