"""Creating wiki pages, and changing their fields and sections in place."""

import re
from collections.abc import Mapping
from itertools import count

from indexers.boilerplate import has_content, without_boilerplate
from indexers.markdown import label, sections
from indexers.model import Kind, Record, Source
from indexers.structured import as_text, frontmatter
from indexers.wiki import PREFIXES
from rmem_graph.errors import RmemError, UsageError
from rmem_graph.reports.ages import now
from rmem_graph.write.fields import as_yaml, quoted, with_fields
from rmem_graph.write.generated import NO_CONNECTIONS
from rmem_graph.write.shelf import Shelf
from rmem_graph.write.text import escaped, lines_of, spliced, with_gap

TODO = "_TODO._"

_NAME = re.compile(r"[^\W_](?:[\w.-]{0,70}[^\W_])?")
_NAME_CHARS = 48


def checked_name(kind: Kind, given: str) -> str:
    """An id without its prefix, which is also the page's file name."""
    name = given.removeprefix(f"{PREFIXES[kind]}:").removeprefix(f"{kind}:")
    if not _NAME.fullmatch(name) or ".." in name:
        raise UsageError(f"{given!r} cannot be the id of a new {kind}. Use letters, digits, '-', '_' and '.'.")
    return name


def words_of(title: str) -> str:
    words = re.findall(r"[^\W_]+", title.casefold())[:6]
    while len(words) > 1 and len("-".join(words)) > _NAME_CHARS:
        words.pop()
    return "-".join(words)[:_NAME_CHARS] or "untitled"


def taken_ids(shelf: Shelf) -> set[str]:
    snapshot = shelf.edit.workspace.snapshot()
    return {record.id.partition("@")[0].casefold() for record in (*snapshot.records.values(), *shelf.edit.records)}


def free_name(shelf: Shelf, kind: Kind, wanted: str, taken: set[str], mark: str = "-") -> str:
    names = (wanted + f"{mark}{number}" * (number > 1) for number in count(1))
    return next(name for name in names if is_free(shelf, kind, name, taken))


def is_free(shelf: Shelf, kind: Kind, name: str, taken: set[str]) -> bool:
    file = shelf.path(f"{kind}s/{name}.md")
    return f"{PREFIXES[kind]}:{name}".casefold() not in taken and not shelf.edit.files.exists(file)


def next_number(shelf: Shelf, kind: Kind, letter: str) -> str:
    """One past every number in use, also by an edge whose page is gone: a new page must not inherit its evidence."""
    ends = {end.casefold() for edge in shelf.edit.workspace.snapshot().edges for end in (edge.source, edge.target)}
    pattern = re.compile(rf"(?:{PREFIXES[kind]}:)?{letter}-?(\d{{1,4}})(?![0-9])", re.IGNORECASE)
    numbers = [int(found[1]) for name in taken_ids(shelf) | ends if (found := pattern.match(name))]
    return f"{letter}{max(numbers, default=0) + 1}"


def create_page(
    shelf: Shelf, kind: Kind, name: str, title: str, fields: Mapping[str, object], body: Mapping[str, str]
) -> Record:
    """`body` maps headings to Markdown. Connections comes last unless it has a place there."""
    node, path = f"{PREFIXES[kind]}:{name}", shelf.path(f"{kind}s/{name}.md")
    head = [f"type: {kind}", f"node_id: {node}", f"title: {quoted(title)}"]
    head = with_fields(head, {**fields, "added": fields.get("added") or now()}, _page_yaml)
    parts = [f"## {heading}\n{text or TODO}\n" for heading, text in {**body, "Connections": NO_CONNECTIONS}.items()]
    shelf.edit.files.write(path, "\n".join(["---", *head, "---", "", f"# {title}", "", *parts]) + "\n")
    page = next((record for record in shelf.edit.parsed(path).records if record.id == node), None)
    if not page or path.casefold().endswith(("/skill.md", "/license.md", "/query_pack.md", "/lint_report.md")):
        raise RmemError(f"{path} would not be read as the page {node}. Give it another id.")
    shelf.edit.records.append(page)
    shelf.touched.add(node)
    return page


class Prose(str):
    """A value that is always quoted, as the ARIS helper does with titles and venues."""


def _page_yaml(value: object) -> list[str]:
    return [quoted(value)] if isinstance(value, Prose) else as_yaml(value)


def set_fields(shelf: Shelf, page: Record, fields: Mapping[str, object]) -> None:
    files = shelf.edit.files
    text = files.read(page.path)
    if "title" in fields:
        text = _retitled(text, as_text(page.fields.get("title")) or page.title, str(fields["title"]))
    lines = lines_of(text)
    if end := frontmatter(Source(page.path, text))[1]:
        start = next(index for index, line in enumerate(lines) if line.strip()) + 1
        text = spliced(text, start, end - 1, with_fields(lines[start : end - 1], fields, _page_yaml))
    else:
        text = _without_frontmatter(text, page, fields)
    files.write(page.path, text)
    after = shelf.edit.records_in(page.path, page.kind)
    if not after or fields.keys() - after[0].fields.keys():
        raise RmemError(f"The fields would not read back from {page.path}. Repair its frontmatter and try again.")
    shelf.edit.records.append(page)


def _retitled(text: str, old: str, new: str) -> str:
    lines = lines_of(text)
    return spliced(text, at := lines.index(f"# {old}"), at + 1, [f"# {new}"]) if f"# {old}" in lines else text


def _without_frontmatter(text: str, page: Record, fields: Mapping[str, object]) -> str:
    """Such a page states its fields as body lines. They are read only while it has none, so a new one repeats them."""
    lines, left = lines_of(text), dict(fields)
    for index, line in enumerate(lines):
        if (found := label(line)) and found[0] in left.keys() & page.fields.keys() and found[1]:
            value = left.pop(found[0])
            shown = ", ".join(map(str, value)) if isinstance(value, list) else " ".join(str(value).split())
            text = spliced(text, index, index + 1, [line[: line.rindex(found[1])] + shown])
    if not left:
        return text
    return spliced(text, 0, 0, ["---", *with_fields([], {**page.fields, **fields}, _page_yaml), "---", ""])


def add_to_section(shelf: Shelf, page: Record, heading: str, text: str) -> None:
    """The text takes the place of a placeholder, and otherwise goes after what the section says already."""
    before, new = shelf.edit.files.read(page.path), lines_of(escaped(text))
    lines = lines_of(before)
    section = next((found for found in sections(lines) if found.title.casefold() == heading.casefold()), None)
    if not section:
        shelf.edit.files.write(page.path, with_gap(before) + "\n".join([f"## {heading}", *new, ""]))
        return
    body = lines[section.start + 1 : section.end]
    if "\n".join(["", *new, ""]) in "\n".join(["", *body, ""]):
        return
    end = max(index for index in range(section.start, section.end) if lines[index].strip()) + 1
    is_stub = lines[end - 1].startswith("_TODO") and not has_content(without_boilerplate(body))
    shelf.edit.files.write(page.path, spliced(before, end - is_stub, end, new if is_stub else ["", *new]))
