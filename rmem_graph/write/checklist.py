"""Adding and ticking the checkboxes of `todos.md`."""

import re
from collections.abc import Sequence
from datetime import datetime

from indexers.entries import short_hash
from indexers.model import Kind, Record
from indexers.todos import COMPLETED_MARK, ESCAPED_MARK
from rmem_graph.errors import RmemError
from rmem_graph.write.edit import Edit
from rmem_graph.write.payload import Todo
from rmem_graph.write.templates import MEMORY
from rmem_graph.write.text import lines_of, spliced, with_gap

_EMPTY_BOX = re.compile(r"\[\s?\]")
_NEEDS_BACKSLASH = re.compile(r"\[|\\[\[\\#*_`~<>|+-]")


def is_open(todo: Record) -> bool:
    return bool(todo.fields["status"] == "open")


def add_todos(edit: Edit, todos: Sequence[Todo], moment: datetime | None) -> None:
    """A completed todo ticks the open one that has its id or its wording. An open one is never listed twice."""
    path = edit.in_memory("todos.md", "todo.md")
    new: dict[str, Todo] = {}
    for todo in todos:
        key = short_hash(todo.text)
        same = [
            record
            for record in edit.records_in(path, Kind.TODO)
            if todo.text == record.id or key == short_hash(record.fields["wording"])
        ]
        listed = next(filter(is_open, same), None)
        if listed and todo.done:
            tick(edit, listed, todo.note, moment)
        elif listed or (same and todo.done and not todo.note):
            edit.notices.append(f"{(listed or same[-1]).id} is {'open' if listed else 'done'} already: {todo.text}")
            edit.records.append(listed or same[-1])
        else:
            new[key] = _merged(new.get(key, todo), todo)
    edit.notices += [f"No open todo reads {todo.text!r}; it is added as done." for todo in new.values() if todo.done]
    if new:
        text = edit.files.read(path) or MEMORY["todos.md"]
        heading = f"### {moment:%Y-%m-%d %H:%M:%S}" if moment else "### Undated"
        section = "\n".join([heading, "", *(_line(todo, moment) for todo in new.values()), "", ""])
        edit.add_records(path, Kind.TODO, with_gap(text) + section, len(lines_of(text)), len(new))


def _merged(first: Todo, second: Todo) -> Todo:
    """A payload may add a todo and complete it."""
    notes = "; ".join(dict.fromkeys(filter(None, (first.note, second.note))))
    tags = (second.priority or first.priority, second.category or first.category)
    return Todo(first.text, first.done or second.done, *tags, notes)


def _line(todo: Todo, moment: datetime | None) -> str:
    tags = "".join(f"[{tag}] " for tag in (todo.priority.upper(), todo.category) if tag)
    text = "\\" * bool(_NEEDS_BACKSLASH.match(todo.text)) + todo.text
    return f"- [x] {tags}{text}{_completed(todo.note, moment)}" if todo.done else f"- [ ] {tags}{text}"


def _completed(note: str, moment: datetime | None) -> str:
    note = f" - {note.replace(COMPLETED_MARK, ESCAPED_MARK)}" if note else ""
    return f" {COMPLETED_MARK} {moment or datetime.now():%Y-%m-%d}{note})"


def tick(edit: Edit, todo: Record, note: str, moment: datetime | None) -> None:
    text, at = edit.files.read(todo.path), todo.start_line - 1
    lines = lines_of(text)
    if at >= len(lines) or not _EMPTY_BOX.search(lines[at]):
        raise RmemError(f"{todo.path} was changed by another program just now. Nothing was written; try again.")
    ticked = _EMPTY_BOX.sub("[x]", lines[at].rstrip(), count=1) + _completed(note, moment)
    edit.files.write(todo.path, spliced(text, at, at + 1, [ticked]))
    edit.records.append(todo)
