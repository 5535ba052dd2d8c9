"""Cited statements, and the Markdown that shows them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from indexers.markdown import plain
from indexers.model import Kind, Record
from indexers.structured import as_text
from rmem_graph.graph.identity import bare_id
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.graph.standing import FALLEN, State
from rmem_graph.graph.statements import gist, upshot
from rmem_graph.reports.results import Item, Part
from rmem_graph.reports.wording import counted, fit

_MOST_CHARS = 700
_TEXT_CHARS = 300
_DETAIL_CHARS = 220
# Kinds whose ids people type.
_NAMED = {Kind.IDEA, Kind.CLAIM, Kind.GAP, Kind.EXPERIMENT, Kind.TODO}
_UNREMARKABLE = (None, State.OPEN, State.CURRENT)
_DETAIL_FIELDS = {
    Kind.DEVLOG: ("changes_summary",),
    Kind.DECISION: ("rationale",),
    Kind.EXPERIMENT: ("metrics", "notes"),
    Kind.CHECKPOINT: ("purpose",),
    Kind.REVIEW: ("verdict",),
    Kind.TODO: ("completion_note",),
}
_HAS_GIST = {Kind.DEVLOG, Kind.DECISION, Kind.EXPERIMENT, Kind.FINDING}
_NOUNS = {Kind.DEVLOG: "devlog entry", Kind.TRACE: "reviewer call", Kind.STATUS: "status file"}


def cited(record: Record, text: str, detail: str = "", line: int | None = None) -> Item:
    text, detail = (fit(plain(words), _MOST_CHARS) for words in (text, detail))
    return Item(text=text, detail=detail, id=record.id, path=record.path, line=line or record.start_line)


def named(snapshot: Snapshot, record: Record) -> str:
    """`idea:x [failed] Title`, with the id and the standing only where they tell something."""
    state = snapshot.state(record.id)
    label = record.fields.get("priority") if record.kind is Kind.TODO and state is State.OPEN else None
    label = label or (None if state in _UNREMARKABLE else state)
    name = bare_id(record) if record.kind in _NAMED else ""
    return " ".join(filter(None, (name, f"[{label}]" if label else "", record.title)))


def kind_of(record: Record) -> str:
    """`finding:`, to lead a line; empty where the id that follows already says it."""
    return "" if record.kind in _NAMED else f"{record.kind}:"


def detail_of(snapshot: Snapshot, record: Record) -> str:
    """Why a record fell, or else what it says."""
    standing = snapshot.standings.get(record.id)
    if standing and standing.state in FALLEN and standing.reason != standing.raw and not record.fields.get("metrics"):
        return standing.reason
    said = as_text([record.fields.get(key) for key in _DETAIL_FIELDS.get(record.kind, ())])
    if not said and record.kind in (Kind.NOTE, Kind.EXPERIMENT) and (quote := upshot(record)):
        said = quote.text
    elif not said and record.kind in _HAS_GIST:
        # Above a page's title there is only frontmatter.
        said = gist(replace(record, text=record.text.partition("\n# ")[2].partition("\n")[2] or record.text))
    return "" if plain(said) in record.title else said


def about(snapshot: Snapshot, record: Record, lead: str = "") -> Item:
    return cited(record, f"{lead} {named(snapshot, record)}", detail_of(snapshot, record))


def line_of(record: Record, key: str) -> int:
    """The line that states a field."""
    pattern = re.compile(rf"\W*{re.escape(key).replace('_', '[_ ]')}\W*[:：]", re.IGNORECASE)
    return record.line_at(next((index for index, line in enumerate(record.text.split("\n")) if pattern.match(line)), 0))


def counted_kind(number: int, kind: Kind) -> str:
    return counted(number, _NOUNS.get(kind, kind))


def tally(values: Iterable[object]) -> str:
    """`3 failed, 1 open`."""
    return ", ".join(f"{number} {value}" for value, number in Counter(filter(None, values)).most_common())


def bullet(item: Item) -> str:
    said = " — ".join(filter(None, (fit(item.text, _TEXT_CHARS), fit(item.detail, _DETAIL_CHARS))))
    return f"- {said} ({item.path}:{item.line})"


def markdown(title: str, lead: str, parts: Sequence[Part], most: int | None = None) -> str:
    """`most` limits the items of each part."""
    blocks = [f"# {title}\n{lead}".rstrip()]
    for part in parts:
        lines = [f"## {part.title}", *map(bullet, part.items[:most])]
        if most and len(part.items) > most:
            lines.append(f"and {len(part.items) - most} more, which `--json` lists")
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"
