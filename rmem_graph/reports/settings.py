"""The `bootstrap` and `search` keys of research-memory's `config/config.json`."""

from collections.abc import Mapping
from typing import Any

from rmem_graph.config import JOURNAL_FILE

_DEFAULTS: dict[str, dict[str, int]] = {
    "bootstrap": {"recent_entries_count": 5, "include_todos": True, "suggest_work_plan": True},
    "search": {"max_results": 10, "include_context": True, "context_lines": 3},
}


def settings(journal: Mapping[str, Any], group: str) -> tuple[dict[str, int], list[str]]:
    """One group's values, and a notice for each that was unusable and gave way to its default."""
    values, notices = dict(_DEFAULTS[group]), []
    given = journal.get(group, {})
    if not isinstance(given, Mapping):
        return values, [f"{JOURNAL_FILE}: {group} must be an object, so its defaults were used."]
    for key, default in _DEFAULTS[group].items():
        value, least = given.get(key, default), int(key == "max_results")
        if type(value) is type(default) and least <= value < 10**9:
            values[key] = value
        else:
            wanted = "true or false" if isinstance(default, bool) else f"a whole number from {least} up"
            notices.append(f"{JOURNAL_FILE}: {group}.{key} must be {wanted}, not {value!r}; the default was used.")
    return values, notices
