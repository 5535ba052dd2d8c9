"""The memory at one moment: records, edges and standing. Never changed once built, so threads can share it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from indexers.jobs import join_jobs
from indexers.model import Kind, Parsed, Problem, Record
from rmem_graph.errors import RmemError, did_you_mean
from rmem_graph.graph.dead_ends import DeadEnd, dead_ends
from rmem_graph.graph.edges import Edge, resolve_links, structure
from rmem_graph.graph.identity import join_traces, old_versions, stale_states, unique
from rmem_graph.graph.mentions import Mentions, is_bookkeeping
from rmem_graph.graph.names import Names
from rmem_graph.graph.standing import Standing, State, standing_of

if TYPE_CHECKING:
    import networkx as nx

_MOST_CHOICES = 8


@dataclass(frozen=True, eq=False)
class Snapshot:
    """`edges` are stated or structural; `graph` adds mentions. `outdated` maps old copies to current paths."""

    records: Mapping[str, Record]
    edges: Sequence[Edge]
    standings: Mapping[str, Standing]
    outdated: Mapping[str, str]
    names: Names
    problems: Sequence[Problem]
    files: Sequence[str]
    # When projects were merged: for each id, its project and the record as that project knows it.
    sources: Mapping[str, tuple[str, Record]] = field(default_factory=dict)

    def project_of(self, record_id: str) -> str | None:
        return self.sources[record_id][0] if record_id in self.sources else None

    def at_home(self, record: Record) -> Record:
        return self.sources[record.id][1] if record.id in self.sources else record

    @cached_property
    def current(self) -> list[Record]:
        """Without old versions and agent sessions: what is searched and packed unless the user asks for more."""
        return [
            record
            for record in self.records.values()
            if record.path not in self.outdated and record.kind is not Kind.SESSION
        ]

    def of_kind(self, *kinds: Kind) -> list[Record]:
        """Current records of these kinds, newest first."""
        found = [record for record in self.current if record.kind in kinds]
        return sorted(found, key=lambda record: (record.date or "", record.start_line), reverse=True)

    def state(self, record_id: str) -> State | None:
        return standing.state if (standing := self.standings.get(record_id)) else None

    @cached_property
    def dead_ends(self) -> list[DeadEnd]:
        return dead_ends(self.current, self.standings)

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions(self.current)

    @cached_property
    def all_edges(self) -> list[Edge]:
        """Stated edges, and mentions between records that have none."""
        joined = {(edge.source, edge.target) for edge in self.edges}
        written = (record for record in self.current if not is_bookkeeping(record))
        mentioned = (edge for record in written for edge in self.mentions.edges(record))
        return [*self.edges, *(edge for edge in mentioned if (edge.source, edge.target) not in joined)]

    @cached_property
    def graph(self) -> "nx.MultiDiGraph[str]":
        """Nodes are record ids and unresolved names. Each edge is keyed by its type and holds its `Edge` as `edge`."""
        import networkx as nx

        graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
        graph.add_nodes_from(self.records)
        for edge in self.all_edges:
            graph.add_edge(edge.source, edge.target, edge.type, edge=edge)
        return graph

    def edges_at(self, node: str) -> list[Edge]:
        """Every edge out of a node, then every edge into it."""
        around = (*self.graph.out_edges(node, data=True), *self.graph.in_edges(node, data=True))
        return [data["edge"] for _, _, data in around]

    @cached_property
    def _incoming(self) -> dict[str, list[Edge]]:
        return _by_target(self.edges)

    def incoming(self, node: str) -> list[Edge]:
        """The stated edges into a node. Unlike `edges_at`, this does not wait for the graph to be built."""
        return self._incoming.get(node, [])

    def find(self, name: str) -> Record:
        """The one record that an id, an alias or a few words of a title mean."""
        words = name.casefold().split()
        found = [self.records[name]] if name in self.records else self.names.candidates(name)
        found = found or [record for key, record in self.records.items() if key.startswith(f"{name}T")]  # by its day
        if not found and words:
            titled = [record for record in self.current if all(word in record.title.casefold() for word in words)]
            found = [
                record for record in titled if record.kind in (Kind.PAPER, Kind.IDEA, Kind.CLAIM, Kind.GAP)
            ] or titled
        if len(found) == 1:
            return found[0]
        if not found:
            remedy = did_you_mean(name, list(self.records)) or " `rmem list` shows every id."
            raise RmemError(f"No record is named {name!r}.{remedy}")
        choices = [f"  {record.id}  {record.title}" for record in found[:_MOST_CHOICES]]
        more = [f"  and {len(found) - len(choices)} more"] if len(found) > len(choices) else []
        raise RmemError("\n".join([f"{name!r} names {len(found)} records. Give one of these ids:", *choices, *more]))


def _by_target(edges: Sequence[Edge]) -> dict[str, list[Edge]]:
    incoming = defaultdict(list)
    for edge in edges:
        incoming[edge.target].append(edge)
    return dict(incoming)


def resolve(files: Mapping[str, Parsed], problems: Sequence[Problem] = (), before: Snapshot | None = None) -> Snapshot:
    """The one step that looks across files. `before` only saves judging again what has not changed."""
    outdated = old_versions(files)
    outdated |= stale_states(
        record for path, parsed in files.items() if path not in outdated for record in parsed.records
    )
    records = unique(join_jobs(join_traces(record for parsed in files.values() for record in parsed.records)), outdated)
    names = Names(records.values(), outdated)
    links = (link for path, parsed in files.items() if path not in outdated for link in parsed.links)
    edges = [*resolve_links(links, names), *structure(records)]
    incoming = _by_target(edges)
    standings = {}
    for name, record in records.items():
        into = incoming.get(name, [])
        if record.path in outdated:
            reason = f"an older version of {outdated[record.path]}"
            standing: Standing | None = Standing(State.SUPERSEDED, "", reason, outdated[record.path], 1)
        elif (
            before
            and record.path not in before.outdated
            and into == before.incoming(name)
            and all(
                before.records.get(other) is records.get(other) for other in (name, *(edge.source for edge in into))
            )
        ):
            standing = before.standings.get(name)
        else:
            standing = standing_of(record, into, records)
        if standing:
            standings[name] = standing
    found = [*problems, *(problem for parsed in files.values() for problem in parsed.problems)]
    return Snapshot(records, edges, standings, outdated, names, found, list(files))
