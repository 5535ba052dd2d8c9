"""A walk as a tree, and a tree as text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from indexers.markdown import plain
from indexers.model import Origin
from rmem_graph.explore.results import Subgraph
from rmem_graph.graph.edges import Edge
from rmem_graph.graph.refs import ref, relation
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.reports.wording import fit

# An edge's type as it reads from its source and from its target.
PHRASES = {
    "supports": ("supports", "supported by"),
    "confirms": ("confirms", "confirmed by"),
    "invalidates": ("invalidates", "invalidated by"),
    "refutes": ("refutes", "refuted by"),
    "contradicts": ("contradicts", "contradicted by"),
    "supersedes": ("supersedes", "superseded by"),
    "depends_on": ("depends on", "needed by"),
    "tested_by": ("tested by", "tests"),
    "inspired_by": ("inspired by", "inspired"),
    "addresses_gap": ("addresses", "addressed by"),
    "extends": ("extends", "extended by"),
    "refines": ("refines", "refined by"),
    "generalizes": ("generalizes", "generalized by"),
    "uses": ("uses", "used by"),
    "competes_with": ("competes with", "competes with"),
    "logged": ("logged", "logged in"),
    "links_to": ("links to", "linked from"),
    "mentions": ("mentions", "mentioned in"),
}

_TITLE_CHARS = 90
_EVIDENCE_CHARS = 200
_MOST_SIBLINGS = 50
_DEEPEST_INDENT = 12
_MOST_MENTIONS = 12


@dataclass(slots=True)
class Branch:
    """A node and the edges that join it to its parent. `lead` goes before its line and `note` after."""

    node: str
    edges: list[Edge]
    children: list["Branch"] = field(default_factory=list)
    lead: str = ""
    note: str = ""


def is_weak(edge: Edge) -> bool:
    """A link or a name in running text says that two records are related, but not how."""
    return edge.origin in (Origin.LINK, Origin.MENTION)


def far_end(edge: Edge, node: str) -> str:
    return edge.target if edge.source == node else edge.source


def phrase(edge: Edge, towards: str) -> str:
    forwards, backwards = PHRASES.get(edge.type, (f"{edge.type} →", f"← {edge.type}"))
    return forwards if edge.target == towards else backwards


def clip(text: str, limit: int) -> str:
    return fit(plain(text), limit)


def describe(snapshot: Snapshot, node: str) -> str:
    """`id [kind, standing] title (path:line)`."""
    record = ref(snapshot, node)
    label = f"{node} [{', '.join(filter(None, (record.kind, record.standing)))}]"
    if not record.path:
        return f"{label} no record has this name"
    return f"{label} {clip(record.title, _TITLE_CHARS)} ({record.path}:{record.start_line})"


def headline(snapshot: Snapshot, node: str) -> list[str]:
    """A record, and why it stands as it does."""
    standing = snapshot.standings.get(node)
    if not standing or not standing.reason:
        return [describe(snapshot, node)]
    return [
        describe(snapshot, node),
        f"{standing.state.capitalize()}: {standing.reason} ({standing.path}:{standing.line})",
    ]


def walk(branches: Iterable[Branch]) -> Iterator[Branch]:
    """Parents before children, without recursion: a chain may be thousands long."""
    stack = list(branches)[::-1]
    while stack:
        yield (branch := stack.pop())
        stack += reversed(branch.children)


def draw(snapshot: Snapshot, branches: Sequence[Branch], indent: str = "") -> Iterator[str]:
    if len(indent) >= 3 * _DEEPEST_INDENT and branches:
        yield f"{indent}└─ and {sum(1 for _ in walk(branches)):,} more further on; --json has them all"
        return
    hidden = len(branches[_MOST_SIBLINGS:])
    for number, branch in enumerate(branches[:_MOST_SIBLINGS], 1):
        fork, below = ("└─ ", "   ") if number == len(branches) else ("├─ ", "│  ")
        how = ", ".join(dict.fromkeys(phrase(edge, branch.node) for edge in branch.edges))
        yield f"{indent}{fork}{branch.lead}{how} {describe(snapshot, branch.node)}{branch.note}"
        for quote in quotes(branch.edges):
            yield f"{indent}{below}{'│' if branch.children else ' '} {quote}"
        yield from draw(snapshot, branch.children, indent + below)
    if hidden:
        yield f"{indent}└─ and {hidden:,} more; --json has them all"


def quotes(edges: Iterable[Edge]) -> Iterator[str]:
    for edge in edges:
        if edge.evidence and edge.origin is Origin.EDGES:
            yield f"“{clip(edge.evidence, _EVIDENCE_CHARS)}” ({edge.path}:{edge.line})"


def listed(snapshot: Snapshot, title: str, nodes: Sequence[str]) -> list[str]:
    lines = [f"- {describe(snapshot, node)}" for node in nodes[:_MOST_MENTIONS]]
    more = [f"- and {len(nodes) - len(lines):,} more; --json has them all"] if len(nodes) > len(lines) else []
    return ["", f"## {title}", *lines, *more] if lines else []


def subgraph(
    snapshot: Snapshot, nodes: Iterable[str], edges: Iterable[Edge], lines: Iterable[str], mentions: Iterable[str] = ()
) -> Subgraph:
    return Subgraph(
        nodes=[ref(snapshot, node) for node in dict.fromkeys(nodes)],
        edges=[relation(edge) for edge in dict.fromkeys(edges)],
        mentions=[ref(snapshot, node) for node in mentions],
        text="\n".join(lines) + "\n",
    )
