"""Paper pages: their slugs, their duplicates and their metadata."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace

from indexers.model import Kind, Record
from indexers.structured import as_list, as_text
from rmem_graph.write import pages
from rmem_graph.write.shelf import Shelf, pages_in
from rmem_graph.write.text import escaped

_STOP_WORDS = {"the", "for", "with", "via", "and"}
_DOI = re.compile(r"10\.\d{4,9}/\S+")
_THESIS, _ABSTRACT = "One-line thesis", "Abstract (original)"
_SECTIONS = (
    "Problem / Gap",
    "Method",
    "Key Results",
    "Assumptions",
    "Limitations / Failure Modes",
    "Reusable Ingredients",
    "Open Questions",
    "Claims",
    "Connections",
    "Relevance to This Project",
)


@dataclass(frozen=True, slots=True)
class Paper:
    """Empty means unknown. A paper with no title is known only by its arXiv id."""

    title: str = ""
    authors: tuple[str, ...] = ()
    year: int = 0
    venue: str = ""
    arxiv: str = ""
    doi: str = ""
    abstract: str = ""
    thesis: str = ""
    tags: tuple[str, ...] = ()

    def over(self, other: "Paper") -> "Paper":
        """This paper, with what it lacks taken from `other`."""
        return replace(other, **{item.name: value for item in fields(self) if (value := getattr(self, item.name))})


def slug(title: str, surname: str, year: int) -> str:
    """The ARIS helper's, letter for letter, so that both tools give a paper one id; it drops what is not ASCII."""
    words = [word for word in re.sub(r"[^a-z0-9\s]", "", title.lower()).split() if len(word) > 2]
    keywords = "_".join([word[:24] for word in words if word not in _STOP_WORDS][:3])
    keywords = keywords or ("" if title.isascii() else _letters(title)[:12]) or "untitled"
    return f"{re.sub('[^a-z]', '', surname.lower())[:40] or 'unknown'}{year or '0000'}_{keywords}"


def bare_doi(text: str) -> str:
    return found[0] if (found := _DOI.search(text)) else ""


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def identity(page: Record) -> Paper:
    """What tells a page's paper from others."""
    arxiv, doi = (
        next((alias.removeprefix(prefix) for alias in page.aliases if alias.startswith(prefix)), "")
        for prefix in ("arxiv:", "doi:")
    )
    title = as_text(page.fields.get("title")) or page.title
    return Paper(title="" if title == _stand_in(arxiv) else title, arxiv=arxiv, doi=bare_doi(doi))


def _stand_in(arxiv: str) -> str:
    return f"arXiv:{arxiv}"


class Library:
    """A wiki's papers, by arXiv id, DOI and title."""

    def __init__(self, pages: Iterable[Record]) -> None:
        self._pages: dict[tuple[str, str], Record] = {}
        for page in pages:
            if page.kind is Kind.PAPER:
                self.add(page)

    def add(self, page: Record) -> None:
        self._pages |= dict.fromkeys(_keys(identity(page)), page)

    def same_as(self, paper: Paper) -> tuple[str, Record] | None:
        """The page, and what it shares with the paper. Two arXiv ids are two papers, whatever their titles."""
        for key in _keys(paper):
            if (page := self._pages.get(key)) and len({paper.arxiv, identity(page).arxiv} - {""}) < 2:
                return key[0], page
        return None


def _keys(paper: Paper) -> list[tuple[str, str]]:
    keys = {"arXiv id": paper.arxiv, "DOI": paper.doi.casefold(), "title": _letters(paper.title)}
    return [(name, key) for name, key in keys.items() if key]


def ingest(shelf: Shelf, papers: Sequence[Paper], *, update: bool) -> None:
    """A page that was made without metadata is filled in as soon as there is some."""
    library, taken = Library(pages_in(shelf.edit.workspace.snapshot(), shelf.folder)), pages.taken_ids(shelf)
    for paper in papers:
        shared, page = library.same_as(paper) or ("", None)
        if not page:
            page = _create(shelf, paper, taken)
            shelf.log(f"ingest_paper: ingested {page.id} (arxiv:{paper.arxiv})")
        elif update or (paper.title and not identity(page).title):
            _refresh(shelf, page, paper)
            shelf.log(f"ingest_paper: updated {page.id} (arxiv:{paper.arxiv})")
        else:
            shelf.edit.notices.append(f"{page.id} has the same {shared}, and is kept. --update-on-exist refreshes it.")
            shelf.edit.records.append(page)
            continue
        library.add(shelf.edit.records_in(page.path, Kind.PAPER)[0])


def _create(shelf: Shelf, paper: Paper, taken: set[str]) -> Record:
    surname = paper.authors[0].partition(",")[0].rpartition(" ")[2] if paper.authors else ""
    wanted = slug(paper.title, surname, paper.year) if paper.title else f"arxiv_{re.sub('[./]', '_', paper.arxiv)}"
    head = {
        "authors": list(paper.authors),
        "year": paper.year or None,
        "venue": pages.Prose(paper.venue or ("arXiv" if paper.arxiv else "unknown")),
        "external_ids": {"arxiv": paper.arxiv or None, "doi": paper.doi or None, "s2": None},
        "tags": list(paper.tags),
    }
    body = {_THESIS: escaped(paper.thesis) or "_TODO: fill in after reading._", **dict.fromkeys(_SECTIONS, "")}
    body |= {_ABSTRACT: escaped(paper.abstract)} if paper.abstract else {}
    name = pages.free_name(shelf, Kind.PAPER, wanted, taken, "_")
    return pages.create_page(shelf, Kind.PAPER, name, paper.title or _stand_in(paper.arxiv), head, body)


def _refresh(shelf: Shelf, page: Record, paper: Paper) -> None:
    """Only what is known anew is set. The reader's notes stay."""
    ids = page.fields.get("external_ids")
    ids = {key: as_text(value) or None for key, value in ids.items()} if isinstance(ids, dict) else {}
    new_ids = {
        key: value for key, value in (("arxiv", paper.arxiv), ("doi", paper.doi)) if value and ids.get(key) != value
    }
    head = {
        "title": pages.Prose(paper.title),
        "authors": list(paper.authors),
        "year": paper.year,
        "venue": pages.Prose(paper.venue),
        "external_ids": new_ids and ids | new_ids,
        "tags": paper.tags and list(dict.fromkeys((*as_list(page.fields.get("tags")), *paper.tags))),
    }
    pages.set_fields(shelf, page, {key: value for key, value in head.items() if value})
    if paper.thesis:
        pages.add_to_section(shelf, page, _THESIS, paper.thesis)
    if paper.abstract and not re.search(r"(?im)^#+ abstract", page.text):
        pages.add_to_section(shelf, page, _ABSTRACT, paper.abstract)
