"""Logs made of dated entries: devlog, decisions, findings and checkpoints share this shape."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from indexers.boilerplate import has_content, without_boilerplate
from indexers.dates import ambiguity, day_comes_first, find_date
from indexers.links import links_in
from indexers.markdown import RULE, Section, first_line, sections, title_of
from indexers.model import Kind, Parsed, Problem, Record, Source
from indexers.notes import note

_TRIM = " \t[]()（）【】—–-·:：|,"


@dataclass(frozen=True, slots=True)
class Entry:
    path: str
    start: int
    lines: list[str]
    date: str | None
    topic: str

    def record(self, kind: Kind, title: str = "", **extra: Any) -> Record:
        """The entry as a record, named by its time to the minute, or else by its heading."""
        key = self.date[:16] if self.date else short_hash(self.topic)
        title = title_of(title or self.topic or first_line(self.lines) or self.date or kind)
        end = self.start + len(self.lines)
        return Record(
            f"{kind}:{key}", kind, title, "\n".join(self.lines), self.path, self.start + 1, end, self.date, **extra
        )


def short_hash(text: str) -> str:
    return hashlib.sha256(" ".join(text.casefold().split()).encode()).hexdigest()[:8]


def trimmed(lines: Sequence[str]) -> list[str]:
    """Without the blank lines and rules at the end."""
    end = len(lines)
    while end > 1 and (not lines[end - 1].strip() or RULE.match(lines[end - 1])):
        end -= 1
    return list(lines[:end])


def split_log(source: Source) -> tuple[list[Entry], Parsed]:
    """The entries of a log, and the text outside them as a note, so that nothing in the file is lost."""
    lines = without_boilerplate(source.lines)
    found = sections(lines)
    day_first = day_comes_first("\n".join(section.title for section in found))
    dated = {section.start: span for section in found if (span := find_date(section.title, day_first))}
    levels = Counter(section.level for section in found if section.start in dated)
    level = levels.most_common(1)[0][0] if levels else 2
    entries, problems, rest = [], [], list(lines)
    for section in _entry_sections(found, level, set(dated)):
        body = trimmed([lines[section.start].lstrip("-"), *lines[section.start + 1 : section.end]])
        rest[section.start : section.end] = [""] * (section.end - section.start)
        date, begin, end = dated.get(section.start, (None, 0, 0))
        if not date and (message := ambiguity(section.title)):
            problems.append(Problem(source.path, section.start + 1, message))
        topic = _join(section.title[:begin], section.title[end:]) if date else section.title
        if has_content(body) or (date and topic):
            entries.append(Entry(source.path, section.start, body, date, topic))
    parsed = note(source, rest) if has_content(rest) else Parsed()
    parsed.problems += problems
    return entries, parsed


def _join(before: str, after: str) -> str:
    return f"{before.rstrip(_TRIM).lstrip('[')} {after.lstrip(_TRIM.replace('[', '').replace('(', ''))}".strip()


def _entry_sections(found: list[Section], level: int, dated: set[int]) -> list[Section]:
    """Headings at the usual level, and dated ones at any other level that no entry contains."""
    chosen: list[Section] = []
    for position, section in enumerate(found):
        inside = bool(chosen) and section.start < chosen[-1].end
        following = found[position + 1] if position + 1 < len(found) else None
        groups_entries = following is not None and following.level > section.level and following.start in dated
        if not inside and (section.level == level or (section.start in dated and not groups_entries)):
            chosen.append(section)
    return chosen


def numbered(records: list[Record]) -> list[Record]:
    """Give repeated ids `-2`, `-3`, oldest first, whichever way the log runs."""
    dates = [record.date for record in records if record.date]
    newest_first = bool(dates) and dates[0] > dates[-1]
    order = range(len(records) - 1, -1, -1) if newest_first else range(len(records))
    seen: Counter[str] = Counter()
    result = list(records)
    for index in sorted(order, key=lambda index: records[index].date or ""):
        seen[records[index].id] += 1
        if (count := seen[records[index].id]) > 1:
            result[index] = replace(records[index], id=f"{records[index].id}-{count}")
    return result


def collect(parsed: Parsed, records: list[Record]) -> Parsed:
    """Add a log's records, and the links in their text, to what was read around them."""
    for record in numbered(records):
        parsed.records.append(record)
        parsed.links += links_in(record)
    return parsed
