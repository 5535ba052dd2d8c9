"""`CLAUDE.md` and `AGENTS.md`: the Pipeline Status section, and the rest as a note."""

import re

from indexers.boilerplate import has_content, without_boilerplate
from indexers.dates import date_in
from indexers.entries import trimmed
from indexers.markdown import sections, title_of
from indexers.model import Kind, Parsed, Record, Source
from indexers.notes import index_note, note
from indexers.structured import loose_fields

STATUS_HEADING = re.compile(r"\W{0,4}(?:pipeline status|流水线状态)", re.IGNORECASE)


def index_agent_file(source: Source) -> Parsed:
    lines = without_boilerplate(source.lines)
    section = next((section for section in sections(lines) if STATUS_HEADING.match(section.title)), None)
    if not section:
        return index_note(source)
    body = trimmed(lines[section.start : section.end])
    fields = loose_fields(body[1:])
    lines[section.start : section.end] = [""] * (section.end - section.start)
    parsed = note(source, lines) if has_content(lines) else Parsed()
    parsed.records.append(
        Record(
            id=f"status:{source.path}",
            kind=Kind.STATUS,
            title=title_of(": ".join(filter(None, ("Pipeline Status", fields.get("stage"))))),
            text="\n".join(body),
            path=source.path,
            start_line=section.start + 1,
            end_line=section.start + len(body),
            date=date_in(fields),
            fields=fields,
        )
    )
    return parsed
