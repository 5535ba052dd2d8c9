"""Checking edges against the ids and the types, and keeping them in `graph/edges.jsonl`."""

from indexers.model import Kind, Origin, Record
from indexers.wiki import PREFIXES
from rmem_graph.errors import RmemError, UsageError, did_you_mean
from rmem_graph.graph import refs
from rmem_graph.graph.edges import OTHER_TYPES, SCHEMA, Edge
from rmem_graph.graph.identity import bare_id
from rmem_graph.graph.names import wiki_of
from rmem_graph.reports.ages import now
from rmem_graph.write.fields import quoted
from rmem_graph.write.lookup import NotFoundError, find
from rmem_graph.write.shelf import Shelf
from rmem_graph.write.text import lines_of, spliced

# Beyond the schema, these have a settled meaning: a paper scoops an idea, an idea proposes a claim, and so on.
_ALSO = {
    ("invalidates", Kind.PAPER, Kind.IDEA),
    ("supports", Kind.IDEA, Kind.CLAIM),
    *((name, Kind.PAPER, Kind.CLAIM) for name in ("supports", "contradicts", "invalidates")),
    *((name, Kind.FINDING, kind) for name in ("supports", "invalidates") for kind in (Kind.IDEA, Kind.CLAIM)),
}
_FORCE = "`rmem wiki add_edge --force` writes it anyway."


def link(
    shelf: Shelf, source: Record | str, type: str, target: Record | str, evidence: str = "", *, force: bool = False
) -> bool:
    """Add an edge between records or names. False when the wiki has it already."""
    type = type.casefold().replace("-", "_").replace(" ", "_")
    if type not in (known := [*SCHEMA, *OTHER_TYPES]) and not force:
        remedy = did_you_mean(type, known) or f" The types are {', '.join(known)}."
        raise UsageError(f"Unknown edge type {type!r}.{remedy}")
    sources, targets = SCHEMA.get(type, (tuple(PREFIXES), tuple(PREFIXES)))
    start, end = _end(shelf, source, sources, force), _end(shelf, target, targets, force)
    if isinstance(start, Record) and isinstance(end, Record) and not force:
        _check_kinds(start, type, end)
    first, second = (item.id if isinstance(item, Record) else item for item in (start, end))
    if first == second:
        raise UsageError(f"An edge joins two records, but both ends are {first}.")
    if any((edge.source, edge.type, edge.target) == (first, type, second) for edge in stated_edges(shelf)):
        return False
    path, added = shelf.path("graph/edges.jsonl"), now()
    row = {"from": _spelling(shelf, start), "to": _spelling(shelf, end), "type": type}
    shelf.edit.files.append(path, quoted(row | {"evidence": evidence, "added": added}) + "\n")
    line = len(lines_of(shelf.edit.files.read(path)))
    shelf.edit.edges.append(refs.relation(Edge(first, second, type, Origin.EDGES, path, line, evidence, added[:-1])))
    shelf.touched |= {first, second}
    return True


def stated_edges(shelf: Shelf) -> list[Edge]:
    return [edge for edge in shelf.edit.preview().edges if edge.origin is Origin.EDGES]


def unlink(shelf: Shelf, source: Record, type: str, target: Record) -> None:
    """Remove an edge that has a line to itself. The log keeps what it said."""
    for edge in stated_edges(shelf):
        if (edge.source, edge.type, edge.target) != (source.id, type, target.id):
            continue
        alone = [link.line for link in shelf.edit.parsed(edge.path).links].count(edge.line) == 1
        if edge.path.endswith(".jsonl") and alone:
            shelf.edit.files.write(edge.path, spliced(shelf.edit.files.read(edge.path), edge.line - 1, edge.line, []))
            shelf.log(f"verdict: withdrew {source.id} {type} {target.id}" + f" ({edge.evidence})" * bool(edge.evidence))
            shelf.touched |= {source.id, target.id}
        else:
            shelf.edit.notices.append(f"{edge.path}:{edge.line} still says that {source.id} {type} {target.id}.")


def _end(shelf: Shelf, given: Record | str, kinds: tuple[Kind, ...], force: bool) -> Record | str:
    if isinstance(given, Record):
        return given
    try:
        return find(shelf.edit.workspace.snapshot(), given, kinds, shelf.folder)
    except NotFoundError:
        if not force:
            raise
        shelf.edit.notices.append(f"No record is named {given!r} yet; the edge resolves when its page appears.")
        return given


def _spelling(shelf: Shelf, end: Record | str) -> str:
    """Within a wiki an id needs no qualifying, and the ARIS tools know only bare ones."""
    if isinstance(end, str):
        return end
    if wiki_of(end.path) != shelf.folder or end.id == bare_id(end):
        return end.id
    meant = shelf.edit.workspace.snapshot().names.resolve(bare_id(end), shelf.path("graph/edges.jsonl"))
    return bare_id(end) if meant and meant.id == end.id else end.id


def _check_kinds(source: Record, type: str, target: Record) -> None:
    if type not in SCHEMA or (type, source.kind, target.kind) in _ALSO:
        return
    sources, targets = SCHEMA[type]
    if source.kind in sources and target.kind in targets:
        return
    swapped = target.kind in sources and source.kind in targets
    remedy = f"Did you mean --from {target.id} --to {source.id}?" if swapped else _FORCE
    expected = f"{' or '.join(sources)} to {' or '.join(targets)}"
    raise RmemError(f"{type} goes from {expected}, not from {source.kind} to {target.kind}. {remedy}")
