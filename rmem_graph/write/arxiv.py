"""Paper metadata from the arXiv API, at the pace that arXiv asks for: one request in three seconds."""

import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen
from xml.etree import ElementTree

from indexers.decoding import printable
from indexers.markdown import shorten
from rmem_graph import __version__
from rmem_graph.errors import UsageError
from rmem_graph.files import locked
from rmem_graph.places import cache_folder
from rmem_graph.write.papers import Paper, bare_doi

URL = "https://export.arxiv.org/api/query"
PAUSE_SECONDS = 3.0

_ATTEMPTS = 3
_TIMEOUT_SECONDS = 30
_BATCH = 100
_MAX_BYTES = 20_000_000
_MAX_FIELD_CHARS = 10_000
_RETRIED = (HTTPStatus.NOT_ACCEPTABLE, HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
_HEADERS = {"Accept": "application/atom+xml", "User-Agent": f"rmem/{__version__}"}
_NAMESPACES = {"": "http://www.w3.org/2005/Atom", "arxiv": "http://arxiv.org/schemas/atom"}
_MONTH = r"\d\d(?:0[1-9]|1[0-2])"
_ID = re.compile(
    r"(?:arxiv: ?|10\.48550/arxiv\.|(?:https?://)?(?:\w+\.)?arxiv\.org/(?:abs|pdf|html)/)?"
    rf"(?:(?P<new>{_MONTH}\.\d{{4,5}})|(?P<archive>[a-z-]+)(?:\.[a-z-]{{2,}})?/(?P<old>{_MONTH}\d{{3}}))"
    r"(?:v\d+)?(?:\.pdf|/)?(?:[?#].*)?",
    re.IGNORECASE | re.ASCII,
)


@dataclass(slots=True)
class Fetched:
    """An id that is in neither `papers` nor `unknown` got no answer; `notices` say why."""

    papers: dict[str, Paper] = field(default_factory=dict)
    unknown: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def canonical(text: str) -> str | None:
    """An id or address as its id, without version or subject class. None when it is neither."""
    if not (found := _ID.fullmatch(text.strip())):
        return None
    if not (new := found["new"]):
        return f"{found['archive'].lower()}/{found['old']}"
    return new if new[:4] >= "0704" and len(new) == (10 if new[:4] >= "1501" else 9) else None


def fetch(ids: Sequence[str]) -> Fetched:
    """Never raises for a network fault: ingestion goes on without metadata."""
    fetched, left = Fetched(), list(ids)
    while batch := left[:_BATCH]:
        try:
            entries = _entries(batch)
        except (OSError, HTTPException, ElementTree.ParseError, ValueError) as error:
            fetched.notices.append(f"arXiv gave no metadata ({error}). Run the command again later to fill it in.")
            break
        if errors := [_text(entry, "id") for entry in entries if "/api/errors" in _text(entry, "id")]:
            done = [name for name in batch if any(name in error for error in errors)]  # one bad id fails its batch
            if not done:
                fetched.notices.append(f"arXiv refused the request: {_text(entries[0], 'summary')}")
                break
        else:
            done = batch
            for entry in entries:
                _take(entry, batch, fetched)
        fetched.unknown += [name for name in done if name not in fetched.papers]
        left = [name for name in left if name not in done]
    return fetched


def _entries(ids: Sequence[str]) -> list[ElementTree.Element]:
    base = os.environ.get("RMEM_ARXIV_URL") or URL
    if not base.startswith(("http://", "https://")):
        raise UsageError(f"RMEM_ARXIV_URL must start with http:// or https://, not {base!r}.")
    query = urlencode({"id_list": ",".join(ids), "max_results": len(ids)}, safe=",/")
    feed = ElementTree.fromstring(_get(Request(f"{base}{'&' if '?' in base else '?'}{query}", headers=_HEADERS)))
    if not feed.tag.endswith("}feed"):
        raise ValueError("the reply is not an Atom feed")
    return feed.findall("entry", _NAMESPACES)


def _get(request: Request, attempt: int = 0) -> bytes:
    """The lock and the stamp are the user's, not the project's, so all of their commands keep the pace together."""
    stamp = Path(cache_folder(), "arxiv-request")
    with locked(stamp.with_suffix(".lock")):
        pause = PAUSE_SECONDS * 2 ** max(attempt - 1, 0)
        waited = time.time() - stamp.stat().st_mtime if stamp.exists() else pause
        time.sleep(min(max(pause - waited, 0), pause))
        try:
            with urlopen(request, timeout=_TIMEOUT_SECONDS) as reply:
                return bytes(reply.read(_MAX_BYTES))
        except HTTPError as error:
            with error:
                if error.code == HTTPStatus.BAD_REQUEST:
                    return error.read(_MAX_BYTES)
            if error.code not in _RETRIED or attempt + 1 == _ATTEMPTS:
                raise
        finally:
            stamp.touch()
    return _get(request, attempt + 1)


def _text(entry: ElementTree.Element, path: str) -> str:
    return shorten(" ".join(printable(entry.findtext(path, "", _NAMESPACES)).split()), _MAX_FIELD_CHARS)


def _take(entry: ElementTree.Element, asked: Sequence[str], fetched: Fetched) -> None:
    name, year = canonical(_text(entry, "id").partition("/abs/")[2]), _text(entry, "published")[:4]
    if not name or name not in asked or not _text(entry, "title"):
        return
    fetched.papers[name] = Paper(
        title=_text(entry, "title"),
        authors=tuple(_text(author, "name") for author in entry.findall("author", _NAMESPACES)),
        year=int(year) if year.isdecimal() else 0,
        venue=_text(entry, "arxiv:journal_ref"),
        arxiv=name,
        doi=bare_doi(_text(entry, "arxiv:doi")),
        abstract=_text(entry, "summary"),
    )
    if "withdrawn" in (comment := _text(entry, "arxiv:comment")).casefold():
        fetched.notices.append(f"arXiv:{name} may have been withdrawn: {comment}")
