"""Records and edges as the results that callers see."""

from typing import Any

from indexers.events import CARRIED
from indexers.model import Record
from rmem_graph.graph.edges import Edge
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.results import Page, Ref, Relation

UNRESOLVED = "unresolved"


def ref_fields(snapshot: Snapshot, record: Record) -> dict[str, Any]:
    """The fields of `Ref`, for building it or a result that extends it."""
    standing = snapshot.standings.get(record.id)
    return {
        "id": snapshot.at_home(record).id,
        "kind": record.kind.value,
        "title": record.title,
        "path": snapshot.at_home(record).path,
        "start_line": record.start_line,
        "end_line": record.end_line,
        "date": record.date,
        "standing": standing.state.value if standing else None,
        "reason": standing.reason or None if standing else None,
    }


def ref(snapshot: Snapshot, node: str) -> Ref:
    """A record, or a stand-in of kind `unresolved` for a name that only an edge knows."""
    if record := snapshot.records.get(node):
        return Ref(**ref_fields(snapshot, record))
    return Ref(
        id=node,
        kind=UNRESOLVED,
        title=node,
        path=None,
        start_line=None,
        end_line=None,
        date=None,
        standing=None,
        reason=None,
    )


def relation(edge: Edge) -> Relation:
    return Relation(
        from_=edge.source,
        to=edge.target,
        type=edge.type,
        evidence=edge.evidence or None,
        date=edge.date,
        origin=edge.origin.value,
        path=edge.path,
        line=edge.line,
    )


def page(snapshot: Snapshot, record: Record) -> Page:
    standing = snapshot.standings.get(record.id)
    return Page(
        **ref_fields(snapshot, record),
        text=record.text,
        edges=[relation(edge) for edge in snapshot.edges_at(record.id)],
        tags=list(record.tags),
        phases=list(record.phases),
        fields={key: value for key, value in record.fields.items() if key != CARRIED},
        status=standing.raw or None if standing else None,
        reason_at=f"{standing.path}:{standing.line}" if standing else None,
    )
