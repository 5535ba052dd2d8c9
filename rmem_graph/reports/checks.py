"""Lint's checks for faults: things that are wrong, or that mislead whoever reads the wiki."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from indexers.model import Kind, Origin, Record
from rmem_graph.errors import did_you_mean
from rmem_graph.graph.edges import Edge
from rmem_graph.graph.identity import bare_id
from rmem_graph.graph.names import wiki_of
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.graph.standing import State, evidence_for
from rmem_graph.reports.evidence import is_page, on_refuted_claims
from rmem_graph.reports.present import wiki_lag
from rmem_graph.reports.wording import counted

_MOST_SUGGESTIONS = 50  # each compares a name with every id


@dataclass(frozen=True, slots=True)
class Project:
    root: Path
    snapshot: Snapshot

    @property
    def pages(self) -> list[Record]:
        return [record for record in self.snapshot.current if is_page(record)]


@dataclass(frozen=True, slots=True)
class Fault:
    id: str | None
    path: str
    line: int
    message: str
    fix: str


def at(record: Record, message: str, fix: str) -> Fault:
    return Fault(bare_id(record), record.path, record.start_line, message, fix)


def duplicate_ids(project: Project) -> Iterator[Fault]:
    """Two wikis may each have an `idea:001`, and logs are named by their times, so neither counts."""
    groups = defaultdict(list)
    for record in project.snapshot.current:
        if is_page(record) or record.kind is Kind.GAP:
            groups[wiki_of(record.path), bare_id(record)].append(record)
        elif record.kind is Kind.EXPERIMENT and (name := record.fields.get("experiment_id")):
            groups[record.path, f"exp:{name.removeprefix('exp:')}"].append(record)
    for (_, name), (first, *others) in groups.items():
        for record in others:
            message = f"{name} is also the id of {first.path}:{first.start_line}"
            yield Fault(name, record.path, record.start_line, message, "Merge the two, or give one a new id.")


def duplicate_papers(project: Project) -> Iterator[Fault]:
    first: dict[tuple[str, str], Record] = {}
    for paper in (record for record in project.pages if record.kind is Kind.PAPER):
        keys = {"arXiv id" if a[0] == "a" else "DOI": a for a in paper.aliases if a.startswith(("arxiv:", "doi:"))}
        keys["title"] = re.sub(r"\W|_", "", paper.title)
        seen = {
            what: first.setdefault((wiki_of(paper.path), key.casefold()), paper) for what, key in keys.items() if key
        }
        if same := {what: other for what, other in seen.items() if other is not paper}:
            other = next(iter(same.values()))
            shared = " and ".join(what for what in same if same[what] is other)
            message = f"{bare_id(paper)} has the same {shared} as {bare_id(other)} in {other.path}"
            yield at(paper, message, "Merge the notes into one page, point the edges at it, and delete the other.")


def missing_ends(snapshot: Snapshot, *origins: Origin) -> dict[str, list[Edge]]:
    """Each name that resolves to no record, and the edges that use it."""
    missing = defaultdict(list)
    for edge in snapshot.edges:
        for name in (edge.source, edge.target):
            if name not in snapshot.records and edge.origin in origins:
                missing[name].append(edge)
    return missing


def is_id(name: str) -> bool:
    return bool(re.fullmatch(r"[a-z]+:[^\s/]+", name))


def dangling_ids(project: Project) -> Iterator[Fault]:
    """One finding for each missing id. Frontmatter such as `based_on: a reviewer's remark` is prose, not an id."""
    snapshot = project.snapshot
    known = [record.id for record in snapshot.current if is_page(record) or record.kind in (Kind.GAP, Kind.DECISION)]
    missing = missing_ends(snapshot, Origin.EDGES, Origin.FRONTMATTER, Origin.LINK)
    for number, (name, edges) in enumerate(missing.items()):
        edge = edges[0]
        if (
            edge.origin is Origin.EDGES
            or is_id(name)
            or (edge.origin is Origin.FRONTMATTER and not re.search("[ /]", name))
        ):
            more = f", and in {counted(len(edges) - 1, 'other place')}" if edges[1:] else ""
            alike = [other for other in known if ":" not in name or other.startswith(name.partition(":")[0])]
            guess = did_you_mean(name, alike) if number < _MOST_SUGGESTIONS else ""
            message = f"{name} does not exist, but is used in “{edge.source} {edge.type} {edge.target}”{more}"
            yield Fault(name, edge.path, edge.line, message, f"Add its page, or correct the id.{guess}")


def broken_links(project: Project) -> Iterator[Fault]:
    for name, edges in missing_ends(project.snapshot, Origin.LINK).items():
        if not is_id(name) and not os.path.exists(project.root / name):
            more = f" and {counted(len(edges) - 1, 'other')} lead" if edges[1:] else " leads"
            message = f"This link{more} to {name}, which is not in the project"
            yield Fault(edges[0].source, edges[0].path, edges[0].line, message, "Correct the link, or add the file.")


def reversed_edges(project: Project) -> Iterator[Fault]:
    for edge in project.snapshot.edges:
        if edge.flipped and edge.origin is Origin.EDGES:
            message = f"“{edge.target} {edge.type} {edge.source}” runs backwards"
            yield Fault(edge.target, edge.path, edge.line, message, 'Swap "from" and "to".')


def status_conflicts(project: Project) -> Iterator[Fault]:
    for record in project.pages:
        if (standing := project.snapshot.standings.get(record.id)) and standing.conflict:
            fix = f"Update the status (on the evidence it is {standing.state}), or remove the edge if that is wrong."
            yield at(record, f"{bare_id(record)}: {standing.conflict}", fix)


def contradictions(project: Project) -> Iterator[Fault]:
    snapshot = project.snapshot
    for claim in snapshot.of_kind(Kind.CLAIM):
        sides = {
            item.in_favour: item.edge.source for item in evidence_for(snapshot.incoming(claim.id), snapshot.records)
        }
        if len(sides) == 2:
            message = f"{bare_id(claim)} is supported by {sides[True]} and invalidated by {sides[False]}"
            yield at(claim, message, "Narrow the claim to where it holds, or run an experiment that decides it.")


def refuted_foundations(project: Project) -> Iterator[Fault]:
    for record, chain in on_refuted_claims(project.snapshot):
        through = f" (through {' → '.join(chain[:-1])})" if chain[1:] else ""
        message = f"{bare_id(record)} rests on {chain[-1]}{through}, which is {State.REFUTED}"
        yield at(record, message, f"Shelve it, or rework it to stand without that claim. See `rmem show {chain[-1]}`.")


def unreadable(project: Project) -> Iterator[Fault]:
    for problem in project.snapshot.problems:
        cause, _, remedy = problem.message.rpartition("; ") if "; " in problem.message else (problem.message, "", "")
        fix = f"{remedy[0].upper()}{remedy[1:]}." if remedy else "Correct the file."
        yield Fault(None, problem.path, problem.line or 1, cause[:1].upper() + cause[1:], fix)


def stale_wiki(project: Project) -> Iterator[Fault]:
    for item in wiki_lag(project.snapshot):
        yield Fault(item.id, item.path, item.line, item.text, "Record the later results with `rmem wiki verdict`.")
