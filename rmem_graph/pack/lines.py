"""How a record is written as one cited line of a pack."""

from collections.abc import Sequence

from indexers.markdown import plain, shorten
from indexers.model import Record
from rmem_graph.graph.identity import bare_id
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.graph.standing import FALLEN

# (characters of title, characters of detail), for the shortest form to the longest
_SIZES = ((100, 0), (130, 170), (160, 320), (200, 600))


def cite(record: Record, line: int | None = None) -> str:
    return f"({record.path}:{line or record.start_line})"


def name(record: Record) -> str:
    """The id, unless it would only repeat the citation's path."""
    return "" if record.id.endswith(f":{record.path}") else bare_id(record)


def forms(head: str, title: str, detail: str, citation: str, sizes: Sequence[tuple[int, int]] = _SIZES) -> list[str]:
    """`- head title — detail citation`, at each size."""
    lines = []
    for title_chars, detail_chars in sizes:
        said = " — ".join(filter(None, (shorten(plain(title), title_chars), shorten(plain(detail), detail_chars))))
        lines.append(" ".join(filter(None, ("-", head, said, citation))))
    return list(dict.fromkeys(lines))


def entry(
    snapshot: Snapshot, record: Record, detail: str = "", *, standing: bool = False, dated: bool = False
) -> list[str]:
    """A record's forms. One that has fallen is always labelled so."""
    state = snapshot.state(record.id)
    day = (record.date or "")[:10] if dated and (record.date or "")[:10] not in record.id else ""
    label = ", ".join(filter(None, (state if standing or state in FALLEN else "", day)))
    head = " ".join(filter(None, (name(record), f"[{label}]" if label else "")))
    return forms(head, record.title, "" if detail in record.title else detail, cite(record))
