"""`memory.graph`. The service offers every public method here, so none may write a file."""

from indexers.model import Kind
from indexers.structured import as_list
from rmem_graph.errors import RmemError, UsageError, check_choice, check_counts, did_you_mean
from rmem_graph.explore import reasons, walks
from rmem_graph.explore.clusters import clusters
from rmem_graph.explore.results import Clusters, Export, Subgraph, Suggestions
from rmem_graph.explore.trees import PHRASES, walk
from rmem_graph.graph.filters import Many, choices, many
from rmem_graph.graph.refs import ref, relation
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.workspace import Workspace


class Graph:
    """Each `name` is an id, an alias or a few words of a title."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def neighbors(self, name: str, *, depth: int = 1, type: Many = None, kind: Many = None) -> Subgraph:
        """What lies within `depth` edges of a record, in either direction."""
        check_counts(depth=depth or 0)
        snapshot = self._workspace.snapshot()
        return walks.neighbors(
            snapshot, _node(snapshot, name), depth, _types(snapshot, type), choices(kind, Kind, "kind")
        )

    def path(self, source: str, target: str) -> Subgraph:
        """The shortest chain between two records, preferring stated edges to mentions. Empty if there is none."""
        snapshot = self._workspace.snapshot()
        return walks.path(snapshot, _node(snapshot, source), _node(snapshot, target))

    def why(self, name: str) -> Subgraph:
        """The evidence for and against a record in time order, back to the papers and gaps behind it."""
        snapshot = self._workspace.snapshot()
        return reasons.why(snapshot, _node(snapshot, name))

    def impact(self, name: str) -> Subgraph:
        """What rests on a record, and what would be open again if it fell."""
        snapshot = self._workspace.snapshot()
        return reasons.impact(snapshot, _node(snapshot, name))

    def clusters(self) -> Clusters:
        """Named groups of linked records, largest first."""
        return clusters(self._workspace.snapshot())

    def suggest(self, name: str | None = None, *, limit: int = 10, kind: Many = None) -> Suggestions:
        """Close wiki pages that have no edge: in the whole project, or for one page."""
        from rmem_graph.explore.suggest import suggest
        from rmem_graph.retrieve.searcher import open_searcher

        check_counts(limit=limit or 0)
        snapshot = self._workspace.snapshot()
        node = None if name is None else _node(snapshot, name)
        kinds = choices(kind, Kind, "kind")
        return suggest(open_searcher(self._workspace, snapshot), node, kinds, limit)

    def export(
        self, name: str | None = None, *, format: str = "json", depth: int = 1, type: Many = None, kind: Many = None
    ) -> Export:
        """The whole graph, or what lies within `depth` edges of a record, as a document for another tool."""
        from rmem_graph.explore.formats import WRITERS

        check_choice("format", format, WRITERS)
        check_counts(depth=depth or 0)
        snapshot = self._workspace.snapshot()
        types, kinds = _types(snapshot, type), choices(kind, Kind, "kind")
        edges = [edge for edge in snapshot.all_edges if not types or edge.type in types]
        if name is None:
            ids = [*(record.id for record in snapshot.current), *(end for e in edges for end in (e.source, e.target))]
            nodes = {node: item for node in ids if (item := ref(snapshot, node)).kind in kinds or not kinds}
        else:
            root, _ = walks.around(snapshot, _node(snapshot, name), depth, types, kinds)
            nodes = {branch.node: ref(snapshot, branch.node) for branch in walk([root])}
        kept = [relation(edge) for edge in edges if edge.source in nodes and edge.target in nodes]
        text = WRITERS[format](list(nodes.values()), kept) + "\n"
        return Export(format=format, nodes=len(nodes), edges=len(kept), text=text)


def _node(snapshot: Snapshot, name: str) -> str:
    """A name that only an edge knows is a node too."""
    if not isinstance(name, str) or not name.strip():
        raise UsageError("Name a record by its id, an alias or a few words of its title.")
    try:
        return snapshot.find(name).id
    except RmemError:
        if name in snapshot.graph:
            return name
        raise


def _types(snapshot: Snapshot, given: Many) -> set[str]:
    known = {name.casefold(): name for name in (*PHRASES, *(edge.type for edge in snapshot.edges))}
    wanted = as_list(",".join(many(given)).casefold())
    if unknown := [name for name in wanted if name not in known]:
        remedy = did_you_mean(unknown[0], list(known))
        raise UsageError(f"Unknown edge type {unknown[0]!r}.{remedy} Use {', '.join(sorted(known))}.")
    return {known[name] for name in wanted}
