"""The files of a reviewer call under `.aris/traces/`. Each gives a part; parts with one id are joined later."""

import re
from pathlib import PurePosixPath
from typing import Any

from indexers.dates import date_in, parse_date
from indexers.markdown import title_of
from indexers.model import Kind, Parsed, Record, Source
from indexers.reviews import assessment
from indexers.structured import as_text, json_lines, json_object

_CALL = re.compile(r"(\d{1,6})[-_](.*)")
_ROLE = re.compile(r"(?:^|[._-])(request|prompt|response|review|meta)$")
_ROLES = {"prompt": "request", "review": "response"}


def index_trace_file(source: Source) -> Parsed:
    """`fields["part"]` is `request`, `response` or `meta`."""
    path = PurePosixPath(source.path)
    folder = "/".join(path.parts[path.parts.index("traces") + 1 : -1]) if "traces" in path.parts else ""
    named = _ROLE.search(path.stem)
    is_json = path.suffix == ".json"
    part = _ROLES.get(named[1], named[1]) if named else ("meta" if is_json else "response")
    stem = path.stem[: named.start()] if named and named[1] != "review" else path.stem
    call = _CALL.match(stem)
    fields, problems = json_object(source) if is_json else ({}, [])
    text, start, end = _text(source, fields, is_json)
    if not text.strip() and not fields:
        return Parsed(problems=problems)
    skill = folder.partition("/")[0]
    purpose = as_text(fields.get("purpose")) or (call[2] if call else stem)
    record = Record(
        id=f"trace:{folder}/{call[1] if call else stem or '001'}",
        kind=Kind.TRACE,
        title=title_of(": ".join(filter(None, (skill, purpose)))),
        text=text,
        path=source.path,
        start_line=start,
        end_line=end,
        date=date_in(fields) or parse_date(folder),
        fields=fields
        | (assessment(text) if part == "response" else {})
        | {"part": part, "skill": skill, "purpose": purpose},
    )
    return Parsed([record], problems=problems)


def _text(source: Source, fields: dict[str, Any], is_json: bool) -> tuple[str, int, int]:
    if is_json:
        line = next((number for number, text in enumerate(source.lines, 1) if '"prompt"' in text), 1)
        return as_text(fields.pop("prompt", "") or fields.pop("response", "")), line, line
    events = [(number, event) for number, event in json_lines(source.lines[:3]) if event]
    if source.text.startswith("{") and events:
        return _last_message(source)
    return "\n".join(source.lines), 1, len(source.lines)


def _last_message(source: Source) -> tuple[str, int, int]:
    """Of a raw event stream, only the reviewer's final message is memory."""
    for number, event in reversed(list(json_lines(source.lines))):
        for item in (event, *(event or {}).values()):
            if isinstance(item, dict) and item.get("type") in ("agent_message", "result"):
                return as_text(item.get("text") or item.get("message") or item.get("result")), number, number
    return "", 1, 1
