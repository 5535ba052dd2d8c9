"""Adding to `gap_map.md`, and setting a gap's status in whichever shape the map has."""

import re

from indexers.markdown import TABLE_RULE, cells, heading, label, plain
from indexers.model import Kind, Record
from rmem_graph.errors import RmemError, UsageError
from rmem_graph.graph.names import wiki_of
from rmem_graph.write.pages import next_number
from rmem_graph.write.shelf import Shelf
from rmem_graph.write.templates import WIKI
from rmem_graph.write.text import escaped, lines_of, spliced, with_gap

_STATUS_NAMES = ("status", "状态")
_INLINE_STATUS = re.compile(r"(?i)((?:status|状态)\**[:：]\** ?)[^()（）]*[^()（）\s]")


def add_gap(shelf: Shelf, name: str, title: str, text: str, status: str) -> Record:
    name = name.removeprefix("gap:").capitalize() or next_number(shelf, Kind.GAP, "G")
    if not re.fullmatch(r"G\d{1,4}[a-z]?", name):
        raise UsageError(f"A gap's id is G and a number, not {name!r}.")
    known = (gap.path for gap in shelf.edit.workspace.snapshot().of_kind(Kind.GAP) if is_mapped(gap))
    path = next((path for path in known if wiki_of(path) == shelf.folder), shelf.path("gap_map.md"))
    if any(gap.id == f"gap:{name}" for gap in shelf.edit.records_in(path, Kind.GAP)):
        raise RmemError(f"gap:{name} exists already. Leave out --id to take the next number.")
    before = shelf.edit.files.read(path) or WIKI["gap_map.md"]
    entry = "\n\n".join(filter(None, (f"## {name} — {title}", f"**Status**: {status}", escaped(text))))
    shelf.edit.add_records(path, Kind.GAP, f"{with_gap(before)}{entry}\n", len(lines_of(before)), 1)
    return shelf.edit.records[-1]


def is_mapped(record: Record) -> bool:
    """A gap may have a page of its own instead."""
    return record.kind is Kind.GAP and record.path.casefold().endswith(("gap_map.md", "gap-map.md"))


def set_gap_status(shelf: Shelf, gap: Record, status: str) -> None:
    text = shelf.edit.files.read(gap.path)
    lines, start = lines_of(text), gap.start_line - 1
    stated = (at for at in range(start + 1, gap.end_line) if (found := label(lines[at])) and found[0] in _STATUS_NAMES)
    if (at := next(stated, None)) is not None:
        old = (label(lines[at]) or ("", ""))[1]
        text = spliced(text, at, at + 1, [f"{lines[at].rstrip().removesuffix(old).rstrip()} {status}"])
    elif heading(lines[start]):
        text = spliced(text, start + 1, start + 1, ["", f"**Status**: {status}"])
    elif lines[start].lstrip().startswith("|"):
        text = spliced(text, start, start + 1, [_row_with(lines, start, status, gap.path)])
    elif _INLINE_STATUS.search(lines[start]):
        text = spliced(text, start, start + 1, [_INLINE_STATUS.sub(lambda found: found[1] + status, lines[start], 1)])
    else:
        text = spliced(text, start + 1, start + 1, [f"  - **Status**: {status}"])
    shelf.edit.files.write(gap.path, text)
    shelf.edit.records.append(gap)


def _row_with(lines: list[str], at: int, status: str, path: str) -> str:
    rule = next(index for index in range(at, 0, -1) if TABLE_RULE.match(lines[index]))
    names = [plain(cell).casefold() for cell in cells(lines[rule - 1])]
    if (column := next((index for index, name in enumerate(names) if name in _STATUS_NAMES), None)) is None:
        raise RmemError(f"The table at {path}:{rule} has no Status column. Add one and try again.")
    row = re.split(r"(?<!\\)\|", lines[at].rstrip())
    row += [" "] * (len(names) + 1 - len(row)) + [""] * (len(row) <= len(names))
    row[column + 1] = " " + status.replace("|", "\\|") + " "
    return "|".join(row)
