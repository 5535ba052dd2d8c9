"""The Pipeline Status section of `CLAUDE.md` or `AGENTS.md`."""

from collections.abc import Mapping
from datetime import date

from indexers.boilerplate import without_boilerplate
from indexers.markdown import fenced, sections
from indexers.model import Kind, Record
from indexers.status import STATUS_HEADING
from rmem_graph.errors import RmemError
from rmem_graph.write.edit import Edit
from rmem_graph.write.fields import is_plain, key_at, with_fields
from rmem_graph.write.text import lines_of, spliced, with_gap

AGENT_FILES = ("CLAUDE.md", "AGENTS.md")


def statuses(edit: Edit) -> list[Record]:
    """One agent file is often a symlink to the other, which may be shared with other projects."""
    own = [path for path in AGENT_FILES if not (edit.files.root / path).is_symlink()]
    return [record for path in own for record in edit.records_in(path, Kind.STATUS)]


def set_status(edit: Edit, fields: Mapping[str, str | list[str]]) -> None:
    """Every copy of the section is updated, so that two agents are never told different things."""
    fields = {**fields, "last_updated": fields.get("last_updated") or date.today().isoformat()}
    paths = [record.path for record in statuses(edit)]
    for path in paths or [edit.files.name(next(filter(edit.files.exists, AGENT_FILES), AGENT_FILES[0]))]:
        text = edit.files.read(path)
        if not (span := _fields_span(lines_of(text))):
            text = with_gap(text) + "## Pipeline Status\n\n```yaml\n```\n"
            span = (len(lines_of(text)) - 1,) * 2
        start, end = span
        edit.files.write(path, spliced(text, start, end, with_fields(lines_of(text)[start:end], fields, _loosely)))
        if not (written := edit.records_in(path, Kind.STATUS)) or fields.keys() - written[0].fields.keys():
            raise RmemError(f"Pipeline Status would not read back from {path}. Close any open comment or fence in it.")
        edit.records += written


def _fields_span(lines: list[str]) -> tuple[int, int] | None:
    """The inside of the section's first fence that holds fields, else its first paragraph that does."""
    visible = without_boilerplate(lines)
    section = next((found for found in sections(visible) if STATUS_HEADING.match(found.title)), None)
    if not section:
        return None
    code = fenced(visible)
    keyed = [index for index in range(section.start + 1, section.end) if key_at(visible[index])]
    if not keyed:
        return (section.start + 1,) * 2
    staged = [index for index in keyed if key_at(visible[index]) == "stage"]
    start = (staged or [index for index in keyed if index in code] or keyed)[0]
    if start not in code:
        return keyed[0], next((index for index in range(start, section.end) if index in code), section.end)
    marks = [index for index in sorted(code) if visible[index].lstrip().startswith(("```", "~~~"))]
    return max(index for index in marks if index < start) + 1, min(index for index in marks if index > start)


def _loosely(value: str | list[str]) -> list[str]:
    """YAML without backslash escapes, since the section is also read line by line."""
    if isinstance(value, list):
        items = [_loosely(item) for item in value]
        return ["", *(text for first, *rest in items for text in (f"  - {first}", *rest))] if value else ["[]"]
    if is_plain(value):
        return [value]
    if '"' not in value and "\\" not in value:
        return [f'"{value}"']
    return [f"'{value}'"] if "'" not in value else [">", f"{' ' * 10}{value}"]
