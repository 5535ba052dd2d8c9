"""Walks that ignore what an edge means: outwards from a record, and from one record to another."""

from collections.abc import Callable, Collection, Iterable
from itertools import pairwise

from indexers.model import Origin
from rmem_graph.explore.results import Subgraph
from rmem_graph.explore.trees import PHRASES, Branch, describe, draw, far_end, is_weak, phrase, quotes, subgraph, walk
from rmem_graph.graph.edges import Edge
from rmem_graph.graph.refs import ref
from rmem_graph.graph.snapshot import Snapshot

Step = Callable[[str], Iterable[Edge]]

# A report that names everything joins any two records in two steps, so a path prefers several stated edges.
_COSTS = {Origin.EDGES: 1, Origin.FRONTMATTER: 1, Origin.STRUCTURE: 2, Origin.LINK: 2, Origin.MENTION: 4}
_TYPE_ORDER = {name: rank for rank, name in enumerate(PHRASES)}


def _telling_first(edge: Edge) -> tuple[bool, int, str]:
    return is_weak(edge), _TYPE_ORDER.get(edge.type, len(_TYPE_ORDER)), edge.date or ""


def grow(branches: Iterable[Branch], step: Step, *, depth: int | None = None) -> list[Edge]:
    """Extend branches breadth first, so that each node hangs where it is nearest. Returns every edge followed."""
    frontier = list(branches)
    placed = {branch.node for branch in frontier}
    followed: list[Edge] = []
    while frontier and depth != 0:
        reached: dict[str, tuple[Branch, Branch]] = {}
        steps = [(branch, edge) for branch in frontier for edge in step(branch.node)]
        for parent, edge in sorted(steps, key=lambda pair: _telling_first(pair[1])):
            followed.append(edge)
            if (node := far_end(edge, parent.node)) not in placed:
                placed.add(node)
                parent.children.append(child := Branch(node, [edge]))
                reached[node] = parent, child
            elif node in reached and reached[node][0] is parent and is_weak(edge) == is_weak(reached[node][1].edges[0]):
                reached[node][1].edges.append(edge)
        frontier = [child for _, child in reached.values()]
        depth = None if depth is None else depth - 1
    return followed


def around(
    snapshot: Snapshot, node: str, depth: int, types: Collection[str], kinds: Collection[str]
) -> tuple[Branch, list[Edge]]:
    """With `kinds`, a node of another kind stays only if it leads to one that was asked for."""
    root = Branch(node, [])
    edges = grow([root], lambda at: [e for e in snapshot.edges_at(at) if not types or e.type in types], depth=depth)
    for branch in reversed(list(walk([root]))) if kinds else ():
        branch.children = [
            child for child in branch.children if child.children or ref(snapshot, child.node).kind in kinds
        ]
    kept = {branch.node for branch in walk([root])}
    return root, [edge for edge in edges if edge.source in kept and edge.target in kept]


def neighbors(snapshot: Snapshot, node: str, depth: int, types: Collection[str], kinds: Collection[str]) -> Subgraph:
    root, edges = around(snapshot, node, depth, types, kinds)
    none = "No neighbour passes the filters." if snapshot.edges_at(node) else "It has no edges."
    lines = [describe(snapshot, node), *(list(draw(snapshot, root.children)) or [none])]
    return subgraph(snapshot, (branch.node for branch in walk([root])), edges, lines)


def path(snapshot: Snapshot, source: str, target: str) -> Subgraph:
    import networkx as nx

    cheapest: nx.Graph[str] = nx.Graph()
    cheapest.add_nodes_from((source, target))
    for edge in sorted(snapshot.all_edges, key=lambda edge: (_COSTS[edge.origin], _telling_first(edge)), reverse=True):
        cheapest.add_edge(edge.source, edge.target, cost=_COSTS[edge.origin], edge=edge)
    try:
        nodes: list[str] = nx.dijkstra_path(cheapest, source, target, weight="cost")
    except nx.NetworkXNoPath:
        return subgraph(snapshot, [], [], [f"No chain of edges or mentions joins {source} and {target}."])
    edges: list[Edge] = [cheapest.edges[pair]["edge"] for pair in pairwise(nodes)]
    lines = [describe(snapshot, source)]
    for edge, node in zip(edges, nodes[1:], strict=True):
        cited = next(quotes([edge]), f"({edge.path}:{edge.line})")
        lines += [f"  ↓ {phrase(edge, node)} {cited}", describe(snapshot, node)]
    return subgraph(snapshot, nodes, edges, lines)
