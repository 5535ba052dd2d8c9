"""`memory.todo`."""

from datetime import datetime

from indexers.model import Kind, Record
from rmem_graph.errors import RmemError, did_you_mean
from rmem_graph.graph.identity import bare_id
from rmem_graph.workspace import Workspace
from rmem_graph.write.checklist import add_todos, is_open, tick
from rmem_graph.write.edit import Change, editing
from rmem_graph.write.lookup import only
from rmem_graph.write.payload import todo_of
from rmem_graph.write.settings import Settings
from rmem_graph.write.text import line


class Todos:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def add(self, text: str, *, priority: str | None = None, category: str | None = None) -> Change:
        """Add a todo, unless the same one is open."""
        todo = todo_of({"text": text, "priority": priority, "category": category}, "todo")
        with editing(self._workspace) as edit:
            add_todos(edit, [todo], datetime.now() if Settings.of(edit.config).auto_timestamp else None)
            return edit.finish()

    def done(self, name: str, *, note: str | None = None) -> Change:
        """Tick the todo that an id, its wording or a few of its words name. Its id stays the same."""
        name, note = line(name, "The todo", required=True), line(note, "note")
        with editing(self._workspace) as edit:
            todo = _named(self._workspace.snapshot().of_kind(Kind.TODO), name)
            if is_open(todo):
                tick(edit, todo, note, None)
            elif note:
                raise RmemError(f"{todo.id} is done already. To add the note, edit {todo.path}:{todo.start_line}.")
            else:
                edit.notices.append(f"{todo.id} is done already.")
                edit.records.append(todo)
            return edit.finish()


def _named(todos: list[Record], name: str) -> Record:
    wanted = name.casefold()
    wordings = {todo.id: str(todo.fields["wording"]).casefold() for todo in todos}
    found = (
        [todo for todo in todos if name in (todo.id, bare_id(todo)) or f"todo:{name}" == todo.id]
        or [todo for todo in todos if wordings[todo.id] == wanted]
        or [todo for todo in todos if all(word in wordings[todo.id] for word in wanted.split())]
    )
    if not found:
        choices = [text for todo in todos if is_open(todo) for text in (todo.id, todo.title)]
        remedy = did_you_mean(name, choices) or " `rmem list --kind todo --standing open` shows them."
        raise RmemError(f"No todo matches {name!r}.{remedy}")
    return only(name, list(filter(is_open, found)) or found[:1])
