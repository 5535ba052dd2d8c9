"""Choose quotes until a limit or a budget is reached, and lay them out with their citations."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from indexers.markdown import shorten
from indexers.model import Record
from rmem_graph.graph.standing import FALLEN
from rmem_graph.index.view import View
from rmem_graph.results import Passage
from rmem_graph.retrieve.selection import Quote, repeats

_BLANK_LINES = re.compile(r"\s*\n\s*")
_SPACES = re.compile(r"[ \t]{2,}")
_ONLY_MARKUP = re.compile(r"[\s|:-]*")
_GIVE_UP_AFTER = 25  # quotes in a row that did not fit


@dataclass(frozen=True, slots=True)
class Style:
    """How much room citations get, and how lines begin."""

    title_chars: int
    reason_chars: int
    hit: str = "{number}. "
    indent: str = "  "
    quote: str = ""
    gap: str = "\n"


ROOMY = Style(120, 320, indent="   ", gap="\n\n")
TIGHT = Style(48, 120, indent=" ")
# Continued lines are indented so far that Markdown cannot read them as headings.
QUOTED = Style(48, 120, hit="- ", indent="  ", quote="> ")


@dataclass(slots=True)
class Block:
    """One record's quotes."""

    record: Record
    quotes: list[Quote] = field(default_factory=list)
    text: str = ""


def passages(view: View, block: Block) -> list[Passage]:
    """In file order. Units that follow each other in a chunk are joined, and table rows get their header."""
    text = block.record.text
    spans: list[tuple[int, int, Quote]] = []
    for quote in sorted(block.quotes, key=lambda quote: quote.start):
        if (
            spans
            and spans[-1][2].position == quote.position
            and _ONLY_MARKUP.fullmatch(text, spans[-1][1], quote.start)
        ):
            spans[-1] = (spans[-1][0], quote.end, max(spans[-1][2], quote, key=lambda item: item.score))
        else:
            spans.append((quote.start, quote.end, quote))
    return [
        Passage(
            text=text[start:end],
            start_line=block.record.line_at(text.count("\n", 0, start)),
            end_line=block.record.line_at(text.count("\n", 0, end)),
            heading=view.chunks[quote.position].heading,
            score=round(quote.score, 3),
        )
        for start, end, quote in spans
    ]


def _layout(view: View, block: Block, number: int, style: Style) -> str:
    record, found = block.record, passages(view, block)
    standing = view.snapshot.standings.get(record.id)
    label = ", ".join(
        filter(
            None,
            (
                view.snapshot.project_of(record.id),
                record.kind,
                view.snapshot.state(record.id),
                (record.date or "")[:10],
            ),
        )
    )
    head = f"{style.hit.format(number=number)}{shorten(record.title, style.title_chars)} [{label}]"
    citation = f"{record.path}:{found[0].start_line}"
    lines = [head, f"{style.indent}{citation}"] if style is ROOMY else [f"{head} {citation}"]
    if standing and standing.state in FALLEN and standing.reason and not _already_says(found, standing.reason):
        by = f" ({standing.by})" if standing.by and standing.by not in standing.reason else ""
        lines.append(f"{style.indent}! {shorten(standing.reason, style.reason_chars)}{by}")
    for index, passage in enumerate(found):
        is_new_place = index and passage.start_line > found[index - 1].end_line + 2
        mark = f":{passage.start_line} " if is_new_place else ""
        continued = "\n" + style.indent + "      " * bool(style.quote)
        if body := _BLANK_LINES.sub(continued, _SPACES.sub(" ", passage.text.strip())):
            lines.append(f"{style.indent}{style.quote}{mark}{body}")
    return "\n".join(lines)


def _already_says(found: list[Passage], reason: str) -> bool:
    opening = re.sub(r"\W", "", reason)[:40]
    return any(opening in re.sub(r"\W", "", passage.text) for passage in found)


def _with_header(view: View, block: Block, quote: Quote) -> list[Quote]:
    """A table row means little without the row that names its columns."""
    text = block.record.text
    if not text.startswith("|", quote.start):
        return [quote]
    start = quote.start
    while start and text.startswith("|", above := text.rfind("\n", 0, start - 1) + 1):
        start = above
    if start == quote.start or any(other.start <= start < other.end for other in block.quotes):
        return [quote]
    return [Quote(quote.position, start, text.index("\n", start), quote.score, frozenset()), quote]


def choose(
    view: View,
    quotes: Iterable[Quote],
    style: Style,
    *,
    limit: int,
    likeness: float,
    budget: float = float("inf"),
    cost: Callable[[str], float] = len,
) -> list[Block]:
    """Take quotes in the order given while they fit. `limit` caps the records; `cost` measures the text."""
    blocks: dict[str, Block] = {}
    numbers: dict[str, int] = {}
    quoted: list[Quote] = []
    refused = 0
    for quote in quotes:
        record = view.record_at(quote.position)
        known = blocks.get(record.id, Block(record))
        if refused >= _GIVE_UP_AFTER or (not known.quotes and len(blocks) >= limit and budget == float("inf")):
            break
        if any(other.start <= quote.start < other.end for other in known.quotes) or repeats(quote, quoted, likeness):
            continue
        grown = Block(record, [*known.quotes, *_with_header(view, known, quote)])
        number = numbers.get(record.id, len(blocks) + 1)
        grown.text = _layout(view, grown, number, style) + style.gap
        extra = cost(grown.text) - cost(known.text)
        if extra > budget or number > limit:
            refused += 1
            continue
        blocks[record.id], numbers[record.id], budget, refused = grown, number, budget - extra, 0
        quoted.append(quote)
    return list(blocks.values())
