"""Records to chunks, along their structure. A chunk is a run of units: sentences, list items or table rows."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from indexers.markdown import BULLET, RULE, TABLE_RULE, fenced, first_line, heading, plain, shorten, title_of
from indexers.model import Record

CHUNK_CHARS = 500
_LEAD_IN_CHARS = 120  # a label or a line that ends in a colon, if this short, stays with what it introduces
_MIN_SENTENCE_CHARS = 40
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bal)[.!?][*_)\"'`]{0,3}\s+(?![a-z])|[。！？]+")
_CLAUSE_END = re.compile(r"[;；]\s*|\s[—–]\s|[,，]\s+|，")
_MARKUP = re.compile(r"\s*(?:</?details[^>]*>|<summary>.*</summary>|`{3,}\w*|[\[\]{},]+|>)\s*$")
_LEAD_IN = re.compile(r"[:：]\**$|^\*\*[^*]+\*\*$")
_PADDING = re.compile(r"\s+")


@dataclass(frozen=True, slots=True)
class Chunk:
    """`record.text[start:end]`. `header` is the span of a table's header row when the chunk continues a table."""

    key: str
    start: int
    end: int
    context: str
    heading: str
    header: tuple[int, int] | None = None

    def embedded(self, record: Record) -> str:
        """What is indexed: title, heading path and text. It holds no path, so a move changes nothing."""
        return _embedded(record.text, self.context, self.header, self.start, self.end)


def _embedded(text: str, context: str, header: tuple[int, int] | None, start: int, end: int) -> str:
    parts = (context, text[header[0] : header[1]][:CHUNK_CHARS] if header else "", text[start:end])
    return "\n".join(" " * part[0].isspace() + " ".join(part.split()) for part in parts if part)


def text_key(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def chunk_record(record: Record) -> list[Chunk]:
    """At least one chunk, so that a page with only a title can be found."""
    # A title that only repeats the file name would make a rename look like new text, and one that only repeats the
    # first line says nothing about the rest.
    stand_ins = (
        record.path.rpartition("/")[2].rpartition(".")[0],
        title_of(first_line(record.text.split("\n", 8)[:8])),
    )
    title = "" if record.title in stand_ins else shorten(record.title, 160)
    chunks = []
    for headings, header, start, end in list(_runs(record.text)) or [((), None, 0, 0)]:
        below = [
            name for name in headings[-2:] if name.rstrip("…") not in record.title and not (title and title in name)
        ]
        context = " > ".join(filter(None, (title, *below))) or ("" if end else record.title)
        key = text_key(_embedded(record.text, context, header, start, end))
        chunks.append(Chunk(key, start, end, context, below[-1] if below else "", header))
    return chunks


_Run = tuple[tuple[str, ...], tuple[int, int] | None, int, int]


def _runs(text: str) -> Iterator[_Run]:
    for headings, start, end in _paragraphs(text):
        header = _table_header(text, start, end)
        if end - start <= CHUNK_CHARS:
            yield headings, None, start, end
            continue
        # Aim at equal parts, so that no scrap is left at the end.
        target = (end - start) / -(-(end - start) // CHUNK_CHARS)
        first = last = start
        for begin, stop in units(text, start, end):
            if last > first and (
                stop - first > CHUNK_CHARS * 1.2 or (last - first >= target * 0.85 and end - last > 80)
            ):
                yield headings, header if header and header[1] < first else None, first, last
                first = begin
            last = stop
        yield headings, header if header and header[1] < first else None, first, last


def _table_header(text: str, start: int, end: int) -> tuple[int, int] | None:
    previous = (start, start)
    for line in text[start:end].split("\n", 6)[:6]:
        if TABLE_RULE.match(line) and previous[1] > previous[0]:
            return previous
        previous = (start, start + len(line))
        start += len(line) + 1
    return None


def _paragraphs(text: str) -> Iterator[tuple[tuple[str, ...], int, int]]:
    """Each run of non-blank lines, with the headings above it."""
    lines = text.split("\n")
    code = fenced(lines)
    above: list[tuple[int, str]] = []
    start = end = offset = 0
    for index, line in enumerate([*lines, "# "]):
        head = heading(line) if index not in code else None
        blank = not line.strip()
        if head or (index not in code and (blank or RULE.match(line) or _MARKUP.match(line))):
            leads_in = blank and end - start < _LEAD_IN_CHARS and _LEAD_IN.search(text[start:end])
            if end > start and not leads_in:
                yield tuple(name for _, name in above), start, end
                start = end
            if head:
                above = [*(item for item in above if item[0] < head[0]), (head[0], shorten(plain(head[1]), 80))]
        elif not blank:
            start = offset if start == end else start
            end = offset + len(line.rstrip())
        offset += len(line) + 1


def units(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The spans that can be quoted alone. Hard-wrapped prose is followed across lines."""
    first = last = offset = start
    previous = ""
    for line in text[start:end].split("\n"):
        stands_alone = line.lstrip().startswith(("|", "**", '"')) or BULLET.match(line) or len(previous) < 60
        if last > first and (stands_alone or not line.strip() or previous.lstrip().startswith("|")):
            yield from _sentences(text, first, last)
            first = last
        if line.strip() and not TABLE_RULE.match(line) and not _MARKUP.match(line):
            first = offset if first == last else first
            last = offset + len(line.rstrip())
        previous = line
        offset += len(line) + 1
    if last > first:
        yield from _sentences(text, first, last)


def _sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    is_row = text.startswith("|", start) and end - start <= CHUNK_CHARS
    for match in () if is_row else _SENTENCE_END.finditer(text, start, end):
        shortest = _MIN_SENTENCE_CHARS // (1 if match[0].isascii() else 3)
        if match.end() - start >= shortest and end - match.end() >= shortest // 2:
            yield from _pieces(text, start, match.start() + len(match[0].rstrip()))
            start = match.end()
    yield from _pieces(text, start, end)


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """An overlong sentence, cut after a clause, else between words, else anywhere."""
    while end - start > CHUNK_CHARS:
        low, high = start + CHUNK_CHARS // 3, min(start + CHUNK_CHARS, end - _MIN_SENTENCE_CHARS)
        breaks = list(_CLAUSE_END.finditer(text, low, high)) or list(_PADDING.finditer(text, low, high))
        cut = breaks[-1].end() if breaks else high
        if piece := text[start:cut].rstrip():
            yield start, start + len(piece)
        start = cut
    yield start, end
