"""What the page shows, as JSON data. The served page and the exported one get the same."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

from indexers.decoding import decode
from indexers.limits import MAX_FILE_BYTES
from indexers.model import Kind, Record
from indexers.secrets import mask
from rmem_graph.errors import RmemError
from rmem_graph.explore.clusters import clusters
from rmem_graph.explore.reasons import witnesses
from rmem_graph.explore.trees import PHRASES, clip, is_weak
from rmem_graph.files import inside
from rmem_graph.graph.edges import Edge
from rmem_graph.graph.refs import ref
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.graph.structure import centrality
from rmem_graph.pack.budget import Budget
from rmem_graph.pack.file import kept_budget
from rmem_graph.pack.making import make_pack
from rmem_graph.results import to_json
from rmem_graph.web.markdown import render, render_record
from rmem_graph.workspace import Workspace

Json = dict[str, Any]

_EVIDENCE_CHARS = 400
_SOURCE_LINES = 400
_LINE_CHARS = 2000


class PageData:
    """One snapshot for the page. Old versions and agent sessions are left out, and so are traces unless wanted."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot, *, traces: bool = True) -> None:
        self._workspace = workspace
        self.snapshot = snapshot
        self.records = {record.id: record for record in snapshot.current if traces or record.kind is not Kind.TRACE}
        self._lines: Callable[[str], list[str]] = lru_cache(maxsize=8)(self._read)

    def _shows(self, node: str) -> bool:
        return node in self.records or node not in self.snapshot.records

    @cached_property
    def graph(self) -> Json:
        """Every node and edge; the page chooses which to draw."""
        snapshot = self.snapshot
        edges = [edge for edge in snapshot.all_edges if self._shows(edge.source) and self._shows(edge.target)]
        ids = dict.fromkeys([*self.records, *(end for edge in edges for end in (edge.source, edge.target))])
        groups = clusters(snapshot).clusters
        group_of = {node: number for number, group in enumerate(groups) for node in group.members}
        return {
            "project": self._workspace.root.name,
            "nodes": [self._node(node, group_of.get(node)) for node in ids],
            "edges": [_edge(edge) for edge in edges],
            "phrases": PHRASES,
            "clusters": [group.name for group in groups],
            "dead_ends": [
                {
                    "node": end.record.id,
                    "what": end.what,
                    "how": end.how,
                    "why": end.why,
                    "at": f"{end.path}:{end.line}",
                }
                for end in snapshot.dead_ends
                if end.record.id in self.records
            ],
        }

    def _node(self, node: str, cluster: int | None) -> Json:
        record, standing = self.records.get(node), self.snapshot.standings.get(node)
        evidence = [
            _edge(item.edge) | {"node": item.node, "side": item.side.value, "date": item.date}
            for item in witnesses(self.snapshot, node)
            if self._shows(item.node)
        ]
        return {
            **to_json(ref(self.snapshot, node)),
            "reason_at": f"{standing.path}:{standing.line}" if standing else None,
            "tags": record.tags if record else (),
            "phases": record.phases if record else (),
            "rank": round(centrality(self.snapshot).get(node, 0), 3),
            "cluster": cluster,
            "evidence": evidence,
        }

    def record(self, node: str) -> Json:
        """A record rendered, and the lines of its file."""
        if not (record := self.records.get(node)):
            raise RmemError(f"No record is named {node!r}. It may have been renamed or removed.")
        lines = self._lines(record.path)[record.start_line - 1 : record.end_line]
        return {
            "html": render_record(record, self._resolver(record)),
            "source": [line[:_LINE_CHARS] + "…" * (len(line) > _LINE_CHARS) for line in lines[:_SOURCE_LINES]],
            "more_lines": len(lines[_SOURCE_LINES:]),
        }

    def pack(self) -> Json:
        """The default pack, within the budget that the project keeps it to."""
        pack = make_pack(self._workspace, kept_budget(self._workspace) or Budget(self._workspace.config.budget, None))
        return {**to_json(pack), "html": render(pack.text, self._resolver(None))}

    def _resolver(self, within: Record | None) -> Callable[[str], str | None]:
        def resolve(name: str) -> str | None:
            found = self.snapshot.names.resolve(name, within.path if within else "")
            return found.id if found and found.id in self.records else None

        return resolve

    def _read(self, path: str) -> list[str]:
        """Masked like everything else that is read. A file that has gone since the snapshot has no lines."""
        try:
            with inside(self._workspace.root, path).open("rb") as file:
                data = file.read(MAX_FILE_BYTES)
        except (OSError, RmemError):
            return []
        return mask(decode(path, data, self._workspace.config.dialect.encoding)[0]).split("\n")


def _edge(edge: Edge) -> Json:
    weak = is_weak(edge)
    return {
        "from": edge.source,
        "to": edge.target,
        "type": edge.type,
        "weak": weak,
        "text": "" if weak else clip(edge.evidence, _EVIDENCE_CHARS),
        "at": f"{edge.path}:{edge.line}",
    }
