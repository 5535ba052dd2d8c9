"""Several projects' snapshots as one. Each was resolved alone, so no edge or verdict crosses between them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from rmem_graph.graph.names import Names
from rmem_graph.graph.snapshot import Snapshot


def merge(projects: Mapping[str, tuple[Path, Snapshot]]) -> Snapshot:
    """Ids become `project/id` and paths absolute. `Snapshot.sources` leads back."""
    records, edges, standings, outdated, sources = {}, [], {}, {}, {}
    for name, (root, snapshot) in projects.items():
        top = root.as_posix()
        for record in snapshot.records.values():
            key = f"{name}/{record.id}"
            records[key] = replace(record, id=key, path=f"{top}/{record.path}", aliases=(record.id, *record.aliases))
            sources[key] = (name, record)
        for edge in snapshot.edges:
            edges.append(
                replace(edge, source=f"{name}/{edge.source}", target=f"{name}/{edge.target}", path=f"{top}/{edge.path}")
            )
        for key, standing in snapshot.standings.items():
            by = standing.by and f"{name}/{standing.by}"
            standings[f"{name}/{key}"] = replace(standing, by=by, path=f"{top}/{standing.path}")
        outdated.update({f"{top}/{old}": f"{top}/{new}" for old, new in snapshot.outdated.items()})
    return Snapshot(records, edges, standings, outdated, Names(records.values(), outdated), (), (), sources)
