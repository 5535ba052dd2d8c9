"""Any Markdown file as one record."""

import re
from collections.abc import Sequence
from dataclasses import replace

from indexers.boilerplate import has_content, without_boilerplate
from indexers.dates import date_in, parse_date
from indexers.links import links_in
from indexers.markdown import heading, label, sections, title_of
from indexers.model import Kind, Parsed, Record, Source
from indexers.rejections import rejections
from indexers.structured import as_list, as_text, frontmatter

_DATE_LABELS = {"date", "generated", "created", "updated", "last updated", "timestamp", "日期", "更新时间", "生成时间"}
_FIELD_LINE = re.compile(r"([\w-]+):")
_NOT_PROSE = {"title", "name", "authors", "provenance", "tags", "aliases", "venue", "hardware", "companion"}
_PROSE = re.compile(r"(?:[^\W\d_]{2,}[,;:.]? +){3}|[\u4e00-\u9fff]{4}")
_HEAD_LINES = 15


def note(source: Source, lines: Sequence[str] | None = None, kind: Kind = Kind.NOTE) -> Parsed:
    """The file as a record. `lines` stands in for its text when other records have taken parts of it."""
    fields, offset, problems = frontmatter(source)
    head = _prose_fields(source.lines[:offset], fields)
    body = without_boilerplate(source.lines[offset:]) if lines is None else list(lines[offset:])
    first = next((section.title for section in sections(body) if section.level == 1), "")
    named = as_text(fields.get("title")) or as_text(fields.get("name"))
    text = [*head, *body]
    record = Record(
        id=f"{kind}:{source.path}",
        kind=kind,
        title=title_of(named or first) or source.stem,
        text="\n".join(text).rstrip(),
        path=source.path,
        start_line=1,
        end_line=len(text),
        date=date_in(fields) or _date_in_head(body) or parse_date(source.path.rpartition("/")[2]),
        tags=as_list(fields.get("tags")),
        phases=as_list(fields.get("phases") or fields.get("phase")),
        fields=fields,
        aliases=(*as_list(fields.get("aliases")), *as_list(fields.get("node_id"))),
        rejected=rejections(text),
    )
    return Parsed([record], links_in(record), problems)


def _prose_fields(lines: Sequence[str], fields: dict[str, object]) -> list[str]:
    """Frontmatter lines with only the fields that say something in words, such as `failure_notes`."""
    kept, keep = [], False
    for line in lines:
        if match := _FIELD_LINE.match(line):
            key = match[1].casefold()
            keep = key not in _NOT_PROSE and bool(_PROSE.search(as_text(fields.get(key))))
        kept.append(line if keep and line.rstrip() not in ("---", "...") else "")
    return kept


def _date_in_head(lines: Sequence[str]) -> str | None:
    for line in lines[:_HEAD_LINES]:
        named = label(line.lstrip("> _"))
        dated = (named and named[0] in _DATE_LABELS) or heading(line)
        if dated and (date := parse_date(line)):
            return date
    return None


def index_note(source: Source, kind: Kind = Kind.NOTE) -> Parsed:
    parsed = note(source, kind=kind)
    record = parsed.records[0]
    if not has_content(record.text.split("\n")) and not record.fields:
        return Parsed(problems=parsed.problems)
    return parsed


def index_overview(source: Source) -> Parsed:
    """research-memory's overview, and ARIS's brief and contract: what the project is about."""
    parsed = index_note(source, Kind.OVERVIEW)
    stamp = next((line for line in source.lines[-5:] if "Last updated" in line), "")
    parsed.records = [replace(record, date=record.date or parse_date(stamp)) for record in parsed.records]
    return parsed
