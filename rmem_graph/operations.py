"""The operations that may be called by name, and so through the service. None applies a patch or runs a command."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rmem_graph.errors import UsageError

if TYPE_CHECKING:
    from rmem_graph.memory import Memory

# These need the index or the model, so they start the service. The rest use it only if it is running.
SEARCHING = frozenset({"ask", "tried", "index", "doctor", "report.query", "graph.suggest"})
_OTHERS = frozenset({"pack", "resume", "list", "show"})
_GROUPS = ("graph", "report")


def needs_index(operation: str, arguments: dict[str, Any]) -> bool:
    return operation in SEARCHING or (operation == "pack" and bool(arguments.get("topic")))


def perform(memory: "Memory", operation: str, arguments: dict[str, Any], progress: Callable[[str], None]) -> Any:
    """Call the method that `operation` names, such as `ask` or `graph.why`, and return its result as JSON data."""
    from inspect import signature

    from rmem_graph.results import to_json

    group, _, name = operation.rpartition(".")
    known = group in _GROUPS and not name.startswith("_") if group else name in SEARCHING | _OTHERS
    if not known or not (method := getattr(getattr(memory, group) if group else memory, name, None)):
        raise UsageError(f"Unknown operation {operation!r}.")
    try:
        bound = signature(method).bind(**arguments | ({"progress": progress} if operation == "index" else {}))
    except TypeError as error:
        raise UsageError(f"{operation}: {error}.") from error
    return to_json(method(**bound.arguments))
