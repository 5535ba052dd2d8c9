"""Review rounds (`AUTO_REVIEW.md`, `REVIEWER_MEMORY.md`) and the loop's state file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from indexers.boilerplate import has_content, without_boilerplate
from indexers.dates import date_in, parse_date
from indexers.entries import collect, short_hash, trimmed
from indexers.markdown import fenced, folded, label, plain, sections, title_of
from indexers.model import Kind, Parsed, Record, Source
from indexers.notes import index_note, note
from indexers.structured import as_text, json_object

_ROUND = re.compile(r"\W{0,4}(?:round\s?(\d{1,4})|第\s?(\d{1,4})\s?轮)", re.IGNORECASE)
_NUMBER = r"(\d{1,3}(?:\.\d{1,3})?)"
_SCORE = re.compile(
    rf"(?:score|rating|评分|得分|分数)(?:\s?\([^()\n]{{0,20}}\))?[\s:：=|]{{0,6}}"
    rf"(?:is |of )?{_NUMBER}\s?(?:/|out of)\s?(\d{{1,3}})",
    re.IGNORECASE,
)
_VERDICT = re.compile(r"(?:verdict|结论|判定)\s?[:：]\s?([^\n]{1,200})", re.IGNORECASE)


def assessment(text: str) -> dict[str, Any]:
    """The first `score` with its `scale`, and the first `verdict`, as far as a review states them."""
    flat = text.replace("*", "").replace("`", "")
    fields: dict[str, Any] = {}
    if (score := _SCORE.search(flat)) and 0 < int(score[2]) >= float(score[1]):
        fields |= {"score": float(score[1]), "scale": int(score[2])}
    if verdict := _VERDICT.search(flat):
        fields["verdict"] = verdict[1].strip()
    return fields


def own_labels(text: str) -> dict[str, str]:
    """A round's own `- Name: value` lines, which are those outside the reviewer's raw response."""
    lines = text.split("\n")
    quoted = fenced(lines) | folded(lines)
    found = (label(line) for index, line in enumerate(lines) if index not in quoted)
    return {name: plain(value) for name, value in filter(None, found)}


def _after_rebuttal(text: str) -> dict[str, Any]:
    """The reviewer's ruling, which replaces the round's first assessment."""
    own = own_labels(text)
    fields = assessment(f"score: {own.get('score after rebuttal', '')}")
    return fields | ({"verdict": verdict} if (verdict := own.get("verdict after rebuttal")) else {})


def _titled(title: str, fields: dict[str, Any]) -> str:
    score = f"{fields['score']:g}/{fields['scale']}" if "score" in fields else ""
    return title_of(f"{title}: {score}" if score and score not in title else title)


def index_rounds(source: Source) -> Parsed:
    """One record a round; a file with no rounds is one review. Headings in a raw response belong to it."""
    lines = without_boilerplate(source.lines)
    records: list[Record] = []
    rest = list(lines)
    for start, end, title, number in _rounds(lines):
        body = trimmed(lines[start:end])
        rest[start:end] = [""] * (end - start)
        text = "\n".join(body)
        date = parse_date(title)
        fields = {"round": number, **assessment(text), **_after_rebuttal(text)}
        key = date[:16] if date else short_hash(f"{source.stem} {title}")
        title = _titled(f"Review {title}", fields)
        records.append(
            Record(
                f"review:{key}",
                Kind.REVIEW,
                title,
                text,
                source.path,
                start + 1,
                start + len(body),
                date,
                fields=fields,
            )
        )
    if records:
        return collect(note(source, rest) if has_content(rest) else Parsed(), records)
    parsed = index_note(source, Kind.REVIEW)
    for index, record in enumerate(parsed.records):
        fields = {**record.fields, **assessment(record.text)}
        parsed.records[index] = replace(record, title=_titled(record.title, fields), fields=fields)
    return parsed


def _rounds(lines: Sequence[str]) -> list[tuple[int, int, str, int]]:
    found = [s for s in sections(lines, fenced(lines) | folded(lines)) if _ROUND.match(plain(s.title))]
    level = min((section.level for section in found), default=0)
    return [
        (section.start, section.end, plain(section.title), int(match[1] or match[2]))
        for section in found
        if section.level == level and (match := _ROUND.match(plain(section.title)))
    ]


def index_state(source: Source) -> Parsed:
    """A stage's state file, such as `REVIEW_STATE.json`, as a status record."""
    fields, problems = json_object(source)
    if not fields:
        return Parsed(problems=problems)
    record = Record(
        id=f"status:{source.path}",
        kind=Kind.STATUS,
        title=title_of(source.stem.replace("_", " ").capitalize()),
        text="\n".join(source.lines),
        path=source.path,
        start_line=1,
        end_line=len(source.lines),
        date=date_in(fields) or parse_date(source.stem),
        fields={key: value for key, value in fields.items() if as_text(value)},
    )
    return Parsed([record])
