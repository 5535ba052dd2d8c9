"""Lint's checks for neglect: nothing is wrong, but the wiki knows less than it could."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from indexers.boilerplate import has_content
from indexers.decoding import decode
from indexers.markdown import plain, sections
from indexers.model import Kind, Origin
from indexers.structured import as_text
from indexers.table import OWN_OUTPUT
from rmem_graph.errors import did_you_mean
from rmem_graph.graph import verdicts
from rmem_graph.graph.edges import OTHER_TYPES, SCHEMA
from rmem_graph.graph.identity import bare_id
from rmem_graph.graph.names import wiki_of
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.graph.standing import State
from rmem_graph.reports.ages import dated, days_between, today, touched
from rmem_graph.reports.checks import Fault, Project, at
from rmem_graph.reports.evidence import untested_ideas
from rmem_graph.reports.present import STALE_DAYS
from rmem_graph.reports.wording import counted

_SHARED_TAGS = 2
_FEW_PAPERS = 5
_EMPTY_SECTIONS = 3
_GENERATED = re.compile(r"connections|关联", re.IGNORECASE)
_ENDED = (State.FAILED, State.SHELVED)


def _neighbours(snapshot: Snapshot) -> dict[str, set[str]]:
    """An index or a log links to every page, so its links do not count."""
    around = defaultdict(set)
    for edge in snapshot.edges:
        if not edge.path.endswith(("/index.md", "/log.md")):
            around[edge.source].add(edge.target)
            around[edge.target].add(edge.source)
    return around


def orphans(project: Project) -> Iterator[Fault]:
    around = _neighbours(project.snapshot)
    for page in project.pages:
        if not around[page.id]:
            yield at(page, f"{bare_id(page)} has no edge or link", "Link it with `rmem wiki add_edge`.")


def stale_claims(project: Project) -> Iterator[Fault]:
    for page in project.pages:
        when = touched(page)
        if project.snapshot.state(page.id) is State.UNTESTED and when and days_between(when, today()) > STALE_DAYS:
            status = as_text(page.fields.get("status"))[:40] or State.UNTESTED
            message = f"{bare_id(page)} has been “{status}” since {dated(when)}"
            yield at(page, message, "Test it and record the result with `rmem wiki verdict`, or withdraw it.")


def missing_connections(project: Project) -> Iterator[Fault]:
    """One finding a paper, naming its likest partner, since pairs grow with the square of the papers."""
    around = _neighbours(project.snapshot)
    tagged: dict[tuple[str, str], list[str]] = defaultdict(list)
    papers = [page for page in project.pages if page.kind is Kind.PAPER]
    # A tag that all of many papers have only names the project's field.
    universal = set.intersection(*(set(paper.tags) for paper in papers)) if len(papers) > _FEW_PAPERS else set()
    for paper in papers:
        shared = defaultdict(list)
        for tag in dict.fromkeys(tag.casefold() for tag in paper.tags if tag not in universal):
            for other in tagged[wiki_of(paper.path), tag]:
                shared[other].append(tag)
            tagged[wiki_of(paper.path), tag].append(paper.id)
        alike = [other for other, tags in shared.items() if len(tags) >= _SHARED_TAGS and other not in around[paper.id]]
        if alike:
            best = max(alike, key=lambda other: len(shared[other]))
            more = f"; nor is it linked to {counted(len(alike) - 1, 'other')} like it" if alike[1:] else ""
            message = f"{bare_id(paper)} and {best} share the tags {', '.join(shared[best])} but no edge{more}"
            yield at(paper, message, "If one extends or contradicts the other, say so with `rmem wiki add_edge`.")


def idle_ideas(project: Project) -> Iterator[Fault]:
    for idea in untested_ideas(project.snapshot):
        message = f"{bare_id(idea)} is open, and no experiment is linked to it"
        yield at(idea, message, "Test it and record the result with `rmem wiki verdict`, or shelve it.")


def sparse_pages(project: Project) -> Iterator[Fault]:
    for page in project.pages:
        lines = page.text.split("\n")
        parts = [section for section in sections(lines) if section.level > 1 and not _GENERATED.match(section.title)]
        empty = [plain(section.title) for section in parts if not has_content(lines[section.start : section.end])]
        if len(empty) >= _EMPTY_SECTIONS:
            names = ", ".join(empty[:_EMPTY_SECTIONS]) + ", …" * (len(empty) > _EMPTY_SECTIONS)
            yield at(page, f"{bare_id(page)} has {len(empty)} empty sections: {names}", "Fill them in, or delete them.")


def unrecorded_outcomes(project: Project) -> Iterator[Fault]:
    """Tools that read only `outcome` take such an idea for a live one."""
    for page in project.pages:
        standing, outcome = project.snapshot.standings.get(page.id), as_text(page.fields.get("outcome"))
        is_pending = verdicts.of_status(outcome) is verdicts.Verdict.PENDING
        if page.kind is Kind.IDEA and standing and standing.state in _ENDED and is_pending and not standing.conflict:
            message = f"{bare_id(page)} is {standing.state}, but its outcome is still “{outcome}”"
            if standing.path == page.path and standing.line > 1:
                message += f", and the reason is only in the body, at line {standing.line}"
            yield at(page, message, "Set outcome and failure_notes with `rmem wiki update`.")


def unknown_types(project: Project) -> Iterator[Fault]:
    known, unknown = [*SCHEMA, *OTHER_TYPES], defaultdict(list)
    for edge in project.snapshot.edges:
        if edge.origin is Origin.EDGES and edge.type not in known:
            unknown[edge.type].append(edge)
    for name, edges in unknown.items():
        message = f"The type {name!r} of {counted(len(edges), 'edge')} is not a known one"
        yield Fault(
            edges[0].source,
            edges[0].path,
            edges[0].line,
            message,
            f"Use a known type if one fits.{did_you_mean(name, known)}",
        )


def renamed_pages(project: Project) -> Iterator[Fault]:
    for page in project.pages:
        if bare_id(page).partition(":")[2].casefold() != PurePosixPath(page.path).stem.casefold():
            fix = "rmem accepts both names. For tools that go by the file's name, make it match node_id."
            yield at(page, f"{bare_id(page)} differs from its file's name", fix)


def several_wikis(project: Project) -> Iterator[Fault]:
    wikis = {wiki_of(page.path): page for page in reversed(project.pages) if "wiki" in wiki_of(page.path).casefold()}
    main, *others = sorted(wikis, key=len) or [""]
    for folder in others:
        message = f"{folder} is a second wiki beside {main}"
        yield at(
            wikis[folder],
            message,
            "rmem reads both, and ARIS skills only one. Merge them, or exclude one in rmem.toml.",
        )


def handwritten_packs(project: Project) -> Iterator[Fault]:
    for folder in sorted({wiki_of(page.path) for page in project.pages}):
        path = project.root / folder / "query_pack.md"
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as pack:
                head = decode(path.name, pack.read(400))[0]
            if head.strip() and not head.startswith(OWN_OUTPUT) and "_Auto-generated. Do not edit._" not in head:
                message = "This pack was written by hand, so nothing keeps it current"
                fix = "Revise it; or, in the main wiki, `rmem pack --force` replaces it and keeps a backup."
                yield Fault(None, path.relative_to(project.root).as_posix(), 1, message, fix)
