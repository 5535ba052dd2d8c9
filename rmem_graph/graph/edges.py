"""Stated links, and the structure of the journal, as edges between record ids."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from indexers.model import Kind, Link, Origin, Record
from rmem_graph.graph.names import Names

_PAPER, _IDEA, _CLAIM, _RUN = Kind.PAPER, Kind.IDEA, Kind.CLAIM, Kind.EXPERIMENT

# type -> (kinds it comes from, kinds it goes to)
SCHEMA: dict[str, tuple[tuple[Kind, ...], tuple[Kind, ...]]] = {
    "extends": ((_PAPER,), (_PAPER,)),
    "contradicts": ((_PAPER,), (_PAPER,)),
    "supersedes": ((_PAPER, Kind.DECISION), (_PAPER, Kind.DECISION)),
    "addresses_gap": ((_PAPER, _IDEA), (Kind.GAP,)),
    "inspired_by": ((_IDEA,), (_PAPER,)),
    "tested_by": ((_IDEA, _CLAIM), (_RUN,)),
    "supports": ((_RUN,), (_CLAIM, _IDEA)),
    "invalidates": ((_RUN,), (_CLAIM, _IDEA)),
}
# Found in real wikis, between any kinds.
OTHER_TYPES = ("uses", "refines", "generalizes", "depends_on", "competes_with")
# The source of such an edge is in doubt when its target falls.
RESTS_ON = frozenset({"depends_on", "uses", "extends", "generalizes", "inspired_by"})

_HYPOTHESIS = re.compile(r"(?<![A-Za-z0-9])H\d{1,2}[a-z]?(?![A-Za-z0-9])")
_STRENGTH = {origin: rank for rank, origin in enumerate(Origin)}


@dataclass(frozen=True, slots=True)
class Edge:
    """An end that resolves to no record keeps its name as written. `flipped` marks one that was stated backwards."""

    source: str
    target: str
    type: str
    origin: Origin
    path: str
    line: int
    evidence: str = ""
    date: str | None = None
    flipped: bool = False


def resolve_links(links: Iterable[Link], names: Names) -> list[Edge]:
    """One edge for each source, target and type, from the strongest place that states it."""
    edges: dict[tuple[str, str, str], Edge] = {}
    for link in sorted(links, key=lambda link: _STRENGTH[link.origin]):
        edge = _resolve(link, names)
        if edge.source != edge.target:
            edges.setdefault((edge.source, edge.target, edge.type), edge)
    return list(edges.values())


def _resolve(link: Link, names: Names) -> Edge:
    sources, targets = SCHEMA.get(link.type, ((), ()))
    source, target = names.resolve(link.source, link.path, sources), names.resolve(link.target, link.path, targets)
    ends = [source.id if source else link.source, target.id if target else link.target]
    flipped = bool(source and target and sources != targets and source.kind in targets and target.kind in sources)
    if flipped:
        ends.reverse()
    return Edge(ends[0], ends[1], link.type, link.origin, link.path, link.line, link.evidence, link.date, flipped)


def structure(records: Mapping[str, Record]) -> Iterator[Edge]:
    """A devlog entry `logged` what was written beside it that minute; a hypothesis is `tested_by` its rows."""
    entries = defaultdict(list)
    hypotheses: dict[tuple[str, str], Record] = {}
    for record in records.values():
        folder = record.path.rpartition("/")[0]
        if record.kind is Kind.DEVLOG and record.date and "T" in record.date:
            entries[folder, record.date[:16]].append(record)
        elif record.kind is Kind.OVERVIEW:
            hypotheses |= {(folder, name): record for name in _HYPOTHESIS.findall(record.text)}
    for record in records.values():
        if record.kind not in (Kind.DECISION, Kind.EXPERIMENT, Kind.TODO):
            continue
        folder, where = record.path.rpartition("/")[0], (record.path, record.start_line)
        same_minute = entries.get((folder, (record.date or "")[:16]), [])
        for entry in [entry for entry in same_minute if entry.date == record.date] or same_minute:
            yield Edge(entry.id, record.id, "logged", Origin.STRUCTURE, *where, date=record.date)
        for name in dict.fromkeys(_HYPOTHESIS.findall(str(record.fields.get("hypothesis", "")))):
            if overview := hypotheses.get((folder, name)):
                yield Edge(overview.id, record.id, "tested_by", Origin.STRUCTURE, *where, name, record.date)
