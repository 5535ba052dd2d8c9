"""`gap_map.md`: gaps as headings, table rows or bullets."""

import re
from collections.abc import Iterator

from indexers.boilerplate import has_content, without_boilerplate
from indexers.entries import collect, trimmed
from indexers.markdown import BULLET, Section, label, plain, sections, table_rows, title_of
from indexers.model import Kind, Parsed, Record, Source
from indexers.notes import note

_NAMED = re.compile(r"\W{0,4}(?:gap[: ]{0,2})?(G-?\d{1,4}[a-z]?)(?![a-z0-9])[\s\]:：.—–·-]*(.*)", re.IGNORECASE)
_TRAILING_STATUS = re.compile(r"[(\[（]([\w -]{2,30})[)\]）]$")
_STATUS_NAMES = ("status", "状态")
_SUMMARY_COLUMN = re.compile(r"statement|summary|description|title|描述|内容")


def index_gaps(source: Source) -> Parsed:
    lines = without_boilerplate(source.lines)
    found = sections(lines)
    gaps: dict[str, Record] = {}
    rest = list(lines)
    for start, end, name, title, status in (*_headings(lines, found), *_rows(lines), *_bullets(lines)):
        gap_id = f"gap:{name[0].upper()}{name[1:]}"
        if gap_id in gaps or not rest[start]:
            continue
        parents = (section.title for section in found if section.level > 1 and section.start < start < section.end)
        trailing = _TRAILING_STATUS.search(title)
        fields = {"status": status or (trailing[1] if trailing else ""), "section": " / ".join(parents)}
        body = trimmed(lines[start:end])
        gaps[gap_id] = Record(
            gap_id,
            Kind.GAP,
            title_of(title) or name,
            "\n".join(body),
            source.path,
            start + 1,
            start + len(body),
            fields=fields,
        )
        rest[start:end] = [""] * (end - start)
    prose = [line for line in rest if not line.lstrip().startswith("|")]
    return collect(note(source, rest) if has_content(prose) else Parsed(), list(gaps.values()))


_Found = Iterator[tuple[int, int, str, str, str]]


def _status(lines: list[str]) -> str:
    return next((found[1] for line in lines if (found := label(line)) and found[0] in _STATUS_NAMES), "")


def _headings(lines: list[str], found: list[Section]) -> _Found:
    for section in found:
        if named := _NAMED.match(plain(section.title)):
            yield section.start, section.end, named[1], named[2], _status(lines[section.start : section.end])


def _rows(lines: list[str]) -> _Found:
    for index, row in table_rows(lines):
        first, *others = row.values()
        if named := _NAMED.match(plain(first)):
            summary = next((cell for name, cell in row.items() if _SUMMARY_COLUMN.search(name)), "")
            status = next((row[name] for name in _STATUS_NAMES if name in row), "")
            yield (
                index,
                index + 1,
                named[1],
                named[2] or summary or max((cell for cell in others if cell != status), key=len, default=""),
                plain(status),
            )


def _bullets(lines: list[str]) -> _Found:
    for index, line in enumerate(lines):
        if (bullet := BULLET.match(line)) and (named := _NAMED.match(plain(line[bullet.end() :]))):
            end = next((i for i in range(index + 1, len(lines)) if not lines[i].startswith((" ", "\t"))), len(lines))
            inline = re.search(r"(?i)(?:status|状态)[:：] ?(.{2,30})", named[2])
            yield index, end, named[1], named[2], inline[1] if inline else _status(lines[index + 1 : end])
