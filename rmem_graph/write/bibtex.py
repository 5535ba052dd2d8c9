"""Papers from BibTeX and BibLaTeX, as reference managers export them."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares.names import split_multiple_persons_names
from pylatexenc.latex2text import LatexNodes2Text

from indexers.decoding import printable
from indexers.markdown import shorten
from indexers.structured import as_list
from rmem_graph.write.arxiv import canonical
from rmem_graph.write.papers import Paper, bare_doi

_VENUES = ("journal", "journaltitle", "booktitle", "school", "institution", "publisher")
_ARXIV_FIELDS = ("eprint", "arxiv", "url", "doi", "journal", "note", "number")
_LITERAL = re.compile(r"(?<!\\)([%&#])")
_MAX_FIELD_CHARS = 10_000


def papers_in(text: str) -> tuple[list[Paper], list[str]]:
    """The papers, and a notice for each entry that could not be read."""
    with _quiet("bibtexparser", "pylatexenc"):
        library = parse_string(text)
        # An entry that repeats a key, or a field, is still an entry.
        saved = {id(block): getattr(block, "ignore_error_block", None) for block in library.failed_blocks}
        entries = [*library.entries, *(block for block in saved.values() if hasattr(block, "fields"))]
        skipped = [(block.start_line or 0, "is broken") for block in library.failed_blocks if not saved[id(block)]]
        papers = []
        for entry in filter(None, entries):
            paper = _paper({item.key.casefold(): _unwrapped(str(item.value)) for item in entry.fields})
            if paper.title or paper.arxiv:
                papers.append(paper)
            else:
                skipped.append((entry.start_line or 0, "has no title"))
    return papers, [f"The BibTeX entry at line {line + 1} {why}, and is skipped." for line, why in sorted(skipped)]


@contextmanager
def _quiet(*names: str) -> Iterator[None]:
    """These libraries log each fault, and the faults that matter are reported as notices."""
    silence = logging.NullHandler()
    for name in names:
        logging.getLogger(name).addHandler(silence)
    try:
        yield
    finally:
        for name in names:
            logging.getLogger(name).removeHandler(silence)


def _unwrapped(value: str) -> str:
    """The parser leaves the quotes on the fields of an entry that it had doubts about."""
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] == '"' else value


def _plain(latex: str) -> str:
    latex = _LITERAL.sub(r"\\\1", latex[: 2 * _MAX_FIELD_CHARS])
    try:
        text = LatexNodes2Text(math_mode="verbatim").latex_to_text(latex)
    except (ValueError, LookupError, AttributeError, TypeError, RecursionError):  # a macro without its arguments
        text = re.sub(r"[{}\\]", "", latex)
    return shorten(" ".join(printable(text).split()), _MAX_FIELD_CHARS)


def _paper(fields: Mapping[str, str]) -> Paper:
    year = re.search(r"\d{4}", fields.get("year") or fields.get("date", ""))
    words = (word for key in _ARXIV_FIELDS for word in fields.get(key, "").strip("{}").split())
    mentions_arxiv = "arxiv" in " ".join(fields.values()).casefold() or "eprint" in fields
    people = (fields.get("author") or fields.get("editor", "")).strip()
    return Paper(
        title=_plain(fields.get("title", "")),
        authors=tuple(_person(name) for name in split_multiple_persons_names(people) if name != "others"),
        year=int(year[0]) if year else 0,
        venue=next((_plain(fields[key]) for key in _VENUES if fields.get(key)), ""),
        arxiv=next(filter(None, map(canonical, words)), "") if mentions_arxiv else "",
        doi=bare_doi(re.sub(r"[{}\\]", "", fields.get("doi", ""))),
        abstract=_plain(fields.get("abstract", "")),
        tags=as_list(_plain(fields.get("keywords", ""))),
    )


def _person(name: str) -> str:
    """`Last, First` as `First Last`. A name that is all in braces is an organisation's."""
    if re.fullmatch(r"\{[^{}]*\}", name):
        return _plain(name)
    last, *rest = name.split(",")
    return _plain(" ".join([*rest[-1:], last]))
