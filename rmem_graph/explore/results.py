"""What `memory.graph` returns. Each `text` is the result as it is printed."""

from dataclasses import dataclass

from rmem_graph.results import Ref, Relation


@dataclass(frozen=True, slots=True, kw_only=True)
class Subgraph:
    """`nodes` start with the record that was asked about. `mentions` are tied to it only by a link or by its name."""

    nodes: list[Ref]
    edges: list[Relation]
    mentions: list[Ref]
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Cluster:
    """`members` are ids, most central first."""

    name: str
    size: int
    central: list[Ref]
    members: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Clusters:
    clusters: list[Cluster]
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Suggestion:
    """An edge that may be missing. Its type is a guess from the kinds of its ends. In JSON `from_` is `from`."""

    from_: str
    to: str
    type: str
    score: float
    evidence: str
    command: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Suggestions:
    suggestions: list[Suggestion]
    nodes: list[Ref]
    text: str
    notices: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Export:
    """`text` is the document; `nodes` and `edges` count what it holds."""

    format: str
    nodes: int
    edges: int
    text: str
