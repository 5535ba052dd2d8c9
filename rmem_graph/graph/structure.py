"""Which records are central, and which belong together. Both go by stated edges, since mentions favour long files."""

from weakref import WeakKeyDictionary

from rmem_graph.graph.snapshot import Snapshot

_DAMPING = 0.85
_ROUNDS = 20
_centralities: "WeakKeyDictionary[Snapshot, dict[str, float]]" = WeakKeyDictionary()


def _neighbours(snapshot: Snapshot) -> dict[str, list[str]]:
    around: dict[str, set[str]] = {}
    for edge in snapshot.edges:
        if edge.source in snapshot.records and edge.target in snapshot.records:
            around.setdefault(edge.source, set()).add(edge.target)
            around.setdefault(edge.target, set()).add(edge.source)
    return {node: sorted(around[node]) for node in sorted(around)}


def centrality(snapshot: Snapshot) -> dict[str, float]:
    """PageRank, ignoring direction. networkx's own would import SciPy, which takes longer than a whole pack."""
    if snapshot not in _centralities:
        around = _neighbours(snapshot)
        rank = dict.fromkeys(around, 1.0)
        for _ in range(_ROUNDS):
            rank = {
                node: 1 - _DAMPING + _DAMPING * sum(rank[other] / len(around[other]) for other in others)
                for node, others in around.items()
            }
        _centralities[snapshot] = rank
    return _centralities[snapshot]


def communities(snapshot: Snapshot) -> list[list[str]]:
    """Groups of linked records, largest first, each with its most central record first."""
    if not (around := _neighbours(snapshot)):
        return []
    import networkx as nx

    # Numbered nodes make the result independent of string hashing, which differs from run to run.
    nodes = list(around)
    numbers = {node: number for number, node in enumerate(nodes)}
    graph: nx.Graph[int] = nx.Graph((numbers[node], numbers[other]) for node in nodes for other in around[node])
    weights = centrality(snapshot)
    groups = [
        sorted((nodes[number] for number in group), key=lambda node: (-weights[node], node))
        for group in nx.community.louvain_communities(graph, seed=0)
    ]
    return sorted(groups, key=lambda group: (-len(group), group[0]))
