"""`todos.md`: one record a checkbox."""

import re

from indexers.boilerplate import has_content, without_boilerplate
from indexers.dates import parse_date
from indexers.entries import collect, short_hash
from indexers.markdown import fenced, heading, title_of, unescape
from indexers.model import Kind, Parsed, Record, Source
from indexers.notes import note

COMPLETED_MARK = "(completed:"
ESCAPED_MARK = "(completed\\:"  # how a completion note holds those words itself

_BOX = re.compile(r"\s{0,16}(?:[-*+]|\d{1,3}[.)]) +\[([ xX✓-]?)\] +(\S.*)")
_TAG = re.compile(r"\[([^\[\]]{1,30})\] +")
_COMPLETED = re.compile(r" ?\(completed: ?([^\s)]{0,40})(?: - (.*))?\)\s*$")
_PRIORITIES = {"high", "medium", "low", "urgent", "critical", "normal"}


def index_todos(source: Source) -> Parsed:
    lines = without_boilerplate(source.lines)
    code = fenced(lines)
    records, rest, topic = [], list(lines), ""
    for index, line in enumerate(lines):
        if index in code:
            continue
        if head := heading(line):
            topic = head[1] if head[0] > 1 else ""
        elif box := _BOX.match(line):
            records.append(_todo(source.path, index + 1, line, box, topic))
            rest[index] = ""
    return collect(note(source, rest) if has_content(rest) else Parsed(), records)


def _todo(path: str, number: int, line: str, box: re.Match[str], topic: str) -> Record:
    wording = box[2]
    fields = {"status": "done" if box[1].strip() else "open"}
    while (tag := _TAG.match(wording)) and "category" not in fields:
        is_priority = tag[1].casefold() in _PRIORITIES and "priority" not in fields
        fields |= {"priority": tag[1].casefold()} if is_priority else {"category": tag[1]}
        wording = wording[tag.end() :]
    if box[1].strip() and (completed := _COMPLETED.search(wording, max(wording.rfind(COMPLETED_MARK) - 1, 0))):
        remark = (completed[2] or "").replace(ESCAPED_MARK, COMPLETED_MARK)
        fields |= {"completed": parse_date(completed[1]) or completed[1], "completion_note": remark}
        wording = wording[: completed.start()]
    wording = unescape(wording.replace("\\[", "[", 1) if wording.startswith("\\[") else wording).strip()
    added = parse_date(topic)
    if topic and not added:
        fields["topic"] = topic
    return Record(
        id=f"todo:{short_hash(wording)}",
        kind=Kind.TODO,
        title=title_of(wording),
        text=line.strip(),
        path=path,
        start_line=number,
        end_line=number,
        date=added or parse_date(fields.get("completed")),
        tags=tuple(fields[key] for key in ("priority", "category") if key in fields),
        fields=fields | {"wording": wording},
    )
