"""`memory.wiki`."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from indexers.model import Kind, Origin
from indexers.structured import as_list
from indexers.wiki import PREFIXES
from rmem_graph.errors import RmemError, UsageError, check_counts
from rmem_graph.graph.filters import Many
from rmem_graph.graph.names import wiki_of
from rmem_graph.graph.standing import State
from rmem_graph.reports.evidence import is_page
from rmem_graph.results import Pack
from rmem_graph.workspace import Workspace
from rmem_graph.write import curation, papers
from rmem_graph.write.edges import link
from rmem_graph.write.edit import Change, editing
from rmem_graph.write.gaps import add_gap
from rmem_graph.write.lookup import find
from rmem_graph.write.papers import Library, Paper
from rmem_graph.write.shelf import Shelf, pages_in, wiki_folder, write_pack
from rmem_graph.write.text import block, choice, items, line

_VERDICTS = {
    **dict.fromkeys(("yes", "supported", "succeeded", "positive"), "yes"),
    **dict.fromkeys(("partial", "mixed"), "partial"),
    **dict.fromkeys(("no", "invalidated", "refuted", "failed", "negative"), "no"),
}
_ID_FORMS = "An id looks like 2401.12345 or astro-ph/0601001."


@dataclass(frozen=True, slots=True, kw_only=True)
class Stats:
    wiki: str
    papers: int
    ideas: int
    ideas_failed: int
    ideas_succeeded: int
    experiments: int
    claims: int
    claims_supported: int
    claims_invalidated: int
    edges: int


class Wiki:
    """`wiki` names the folder; by default it is research-wiki, or the project's only wiki.

    Each change is one transaction that also updates log.md, index.md, generated Connections sections and the pack.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def init(self, *, wiki: str | None = None) -> Change:
        """Create what is missing of a wiki."""
        with editing(self._workspace) as edit:
            shelf = Shelf(edit, wiki, may_be_new=True).create()
            if edit.files.changed:
                shelf.log("Wiki initialized")
            return shelf.finish()

    def slug(self, title: str, *, author: str = "", year: int = 0) -> str:
        """A paper's file name, from its title, its first author's surname and its year."""
        return papers.slug(line(title, "The title"), line(author, "author"), _year(year))

    def add(
        self,
        kind: str,
        title: str,
        *,
        name: str | None = None,
        text: str | None = None,
        tags: Many = None,
        based_on: Many = None,
        gaps: Many = None,
        tests: Many = None,
        fields: Mapping[str, object] | None = None,
        wiki: str | None = None,
    ) -> Change:
        """An idea (`based_on` papers, addressing `gaps`), an experiment (that `tests` pages), a claim or a gap."""
        which = Kind(choice(kind, "kind", ("idea", "experiment", "claim", "gap")))
        given = line(name, "id"), line(title, "The title", required=True), block(text, "text")
        with self._shelf(wiki) as shelf:
            head = curation.checked_fields(shelf, {**({"tags": tags} if tags else {}), **(fields or {})})
            if head.keys() - {"status"} if which is Kind.GAP else "title" in head:
                raise UsageError(
                    "A gap has only a title, a text and a status." if which is Kind.GAP else "Give one title."
                )
            if which is Kind.GAP:
                record = add_gap(shelf, *given, line(head.get("status"), "status") or "open")
            else:
                record = curation.add_page(shelf, which, *given, head)
            for type, names in (("inspired_by", based_on), ("addresses_gap", gaps)):
                for other in _names(names, type):
                    link(shelf, record, type, other)
            for other in _names(tests, "tests"):
                link(shelf, other, "tested_by", record)
            shelf.log(f"add: added {record.id}")
            return shelf.finish()

    def update(self, name: str, fields: Mapping[str, object], *, wiki: str | None = None) -> Change:
        """Set a page's frontmatter fields, or a gap's status. Comments, key order and the body stay."""
        if not fields:
            raise UsageError("Give at least one FIELD=VALUE.")
        with editing(self._workspace) as edit:
            folder = wiki_folder(self._workspace, wiki) if wiki else None
            record = find(self._workspace.snapshot(), line(name, "The id", required=True), PREFIXES, folder)
            own = wiki_of(record.path) if is_page(record) or record.kind is Kind.GAP else ""
            shelf = Shelf(edit, own or wiki)
            checked = curation.checked_fields(shelf, fields)
            curation.update(shelf, record, checked)
            if edit.files.changed:
                shelf.log(f"update: set {', '.join(f'{key}={value}' for key, value in checked.items())} on {record.id}")
            return shelf.finish()

    def verdict(
        self,
        experiment: str,
        verdict: str,
        *,
        claims: Many = None,
        ideas: Many = None,
        evidence: str | None = None,
        why: str | None = None,
        title: str | None = None,
        wiki: str | None = None,
    ) -> Change:
        """Record a result (yes, partial or no) on its experiment's page, its edges, its claims and its ideas."""
        result = curation.Result(choice(verdict, "verdict", _VERDICTS), block(evidence, "evidence"), block(why, "why"))
        with self._shelf(wiki) as shelf:
            judged = curation.subjects(shelf, _names(claims, "claims"), Kind.CLAIM)
            judged += curation.subjects(shelf, _names(ideas, "ideas"), Kind.IDEA)
            name = line(experiment, "The experiment", required=True)
            curation.record_result(shelf, name, line(title, "title"), result, judged)
            if result.verdict == "no" and not (result.why or result.evidence):
                shelf.edit.notices.append("No reason is recorded. Repeat the command with --why to add one.")
            return shelf.finish()

    def add_edge(
        self, source: str, target: str, type: str, *, evidence: str = "", force: bool = False, wiki: str | None = None
    ) -> Change:
        """An edge whose ids exist and whose type fits them. `force` accepts one that fails these checks."""
        ends = line(source, "from", required=True), line(type, "type", required=True), line(target, "to", required=True)
        with self._shelf(wiki) as shelf:
            if link(shelf, *ends, block(evidence, "evidence"), force=force):
                edge = shelf.edit.edges[-1]
                shelf.log(f"add_edge: {edge.from_} {edge.type} {edge.to}")
            else:
                shelf.edit.notices.append("The wiki has this edge already.")
            return shelf.finish()

    def ingest_paper(
        self,
        *,
        arxiv_id: str | None = None,
        title: str | None = None,
        authors: Many = None,
        year: int | None = None,
        venue: str | None = None,
        doi: str | None = None,
        thesis: str | None = None,
        tags: Many = None,
        update_on_exist: bool = False,
        wiki: str | None = None,
    ) -> Change:
        """A paper's page, unless one has its arXiv id, DOI or title. What is given here outranks arXiv's metadata."""
        from rmem_graph.write.arxiv import canonical

        arxiv, doi = line(arxiv_id, "arxiv_id"), line(doi, "doi")
        if arxiv and not canonical(arxiv):
            raise UsageError(f"{arxiv!r} is not an arXiv id. {_ID_FORMS}")
        if doi and not papers.bare_doi(doi):
            raise UsageError(f"{doi!r} is not a DOI. A DOI looks like 10.1234/abc.")
        paper = Paper(
            title=line(title, "title"),
            authors=_people(authors),
            year=_year(year),
            venue=line(venue, "venue"),
            arxiv=canonical(arxiv or papers.bare_doi(doi)) or "",
            doi=papers.bare_doi(doi),
            thesis=block(thesis, "thesis"),
            tags=as_list(line(tags, "tags")) if isinstance(tags, str) else tuple(items(tags, "tags")),
        )
        if not (paper.title or paper.arxiv):
            raise UsageError("Give --arxiv-id, or --title with --authors and --year.")
        return self._ingest([paper], [paper.arxiv] if arxiv or not paper.title else [], [], update_on_exist, wiki)

    def sync(
        self,
        *,
        arxiv_ids: Many = None,
        bibtex: str | None = None,
        update_on_exist: bool = False,
        wiki: str | None = None,
    ) -> Change:
        """Many papers, from arXiv ids and from the text of a BibTeX file. One bad entry never stops the others."""
        from rmem_graph.write.arxiv import canonical

        given = {text: canonical(text) for text in _names(arxiv_ids, "arxiv_ids")}
        found = [Paper(arxiv=name) for name in dict.fromkeys(given.values()) if name]
        notices = [f"{text!r} is not an arXiv id. {_ID_FORMS}" for text, name in given.items() if not name]
        if bibtex:
            from rmem_graph.write.bibtex import papers_in

            read, skipped = papers_in(bibtex)
            found, notices = found + read, notices + skipped
        if not found:
            raise UsageError("\n".join(notices) or "No papers were given. Use --arxiv-ids or --from-file.")
        return self._ingest(found, [paper.arxiv for paper in found if not paper.title], notices, update_on_exist, wiki)

    def rebuild_index(self, *, wiki: str | None = None) -> Change:
        """Write index.md and every generated Connections section again."""
        with self._shelf(wiki) as shelf:
            if not shelf.regenerate(None):
                shelf.edit.notices.append(
                    f"{shelf.path('index.md')} is hand-written, so it stays. Rename it to get a generated one."
                )
            return shelf.finish()

    def rebuild_query_pack(self, *, max_chars: int | None = None, wiki: str | None = None) -> Pack:
        """Write the wiki's query_pack.md, unless it was written by hand."""
        check_counts(max_chars=max_chars)
        with editing(self._workspace):
            return write_pack(self._workspace, wiki_folder(self._workspace, wiki), max_chars)

    def stats(self, *, wiki: str | None = None) -> Stats:
        """Pages by kind and standing, and the edges in the wiki's edge file."""
        folder, snapshot = wiki_folder(self._workspace, wiki), self._workspace.snapshot()
        pages = pages_in(snapshot, folder)
        kinds = Counter(page.kind for page in pages)
        states = Counter((page.kind, snapshot.state(page.id)) for page in pages)
        return Stats(
            wiki=folder or ".",
            papers=kinds[Kind.PAPER],
            ideas=kinds[Kind.IDEA],
            ideas_failed=states[Kind.IDEA, State.FAILED],
            ideas_succeeded=states[Kind.IDEA, State.SUCCEEDED],
            experiments=kinds[Kind.EXPERIMENT],
            claims=kinds[Kind.CLAIM],
            claims_supported=states[Kind.CLAIM, State.SUPPORTED],
            claims_invalidated=states[Kind.CLAIM, State.REFUTED],
            edges=sum(edge.origin is Origin.EDGES and wiki_of(edge.path) == folder for edge in snapshot.edges),
        )

    def log(self, message: str, *, wiki: str | None = None) -> Change:
        """Add a line to log.md."""
        message = line(message, "The message", required=True)
        with self._shelf(wiki) as shelf:
            shelf.log(message)
            return shelf.finish()

    @contextmanager
    def _shelf(self, wiki: str | None) -> Iterator[Shelf]:
        with editing(self._workspace) as edit:
            yield Shelf(edit, wiki)

    def _ingest(self, given: list[Paper], ids: list[str], notices: list[str], update: bool, wiki: str | None) -> Change:
        """arXiv is asked before the lock is taken, and only about papers that need it."""
        from rmem_graph.write.arxiv import fetch

        library = Library(pages_in(self._workspace.snapshot(), wiki_folder(self._workspace, wiki)))
        known = [
            name for name in ids if (same := library.same_as(Paper(arxiv=name))) and papers.identity(same[1]).title
        ]
        fetched = fetch([name for name in dict.fromkeys(ids) if update or name not in known])
        notices = notices + fetched.notices + [f"arXiv has no paper {name}; check the id." for name in fetched.unknown]
        merged = [paper.over(fetched.papers.get(paper.arxiv, Paper())) for paper in given]
        if not (usable := [paper for paper in merged if paper.title or paper.arxiv not in fetched.unknown]):
            raise RmemError("\n".join(notices))
        with self._shelf(wiki) as shelf:
            shelf.edit.notices += notices
            papers.ingest(shelf, usable, update=update)
            return shelf.finish()


def _names(given: Many, field: str) -> list[str]:
    """Ids, of which one string may hold several with commas between."""
    return [name for text in items(given, field) for name in re.split(r",(?! )|, (?=\S+(?:,|$))", text) if name]


def _people(given: Many) -> tuple[str, ...]:
    if not isinstance(given, str):
        return tuple(items(given, "authors"))
    text = line(given, "authors")
    return tuple(filter(None, map(str.strip, re.split(";" if ";" in text else r"[,，、]|\band\b", text))))


def _year(year: object) -> int:
    if not re.fullmatch(r"0|[12][0-9]{3}", str(year or 0)):
        raise UsageError(f"year must have four digits, not {year!r}.")
    return int(str(year or 0))
