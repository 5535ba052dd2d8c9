"""A session's payload, in either of research-memory's dialects. Every key is used or refused."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from indexers.dates import parse_date
from indexers.experiments import COLUMNS, column_name
from rmem_graph.errors import UsageError, did_you_mean
from rmem_graph.write.settings import Settings
from rmem_graph.write.text import block, choice, fitting, items, line

_SESSION = (
    "session_goal",
    "changes_summary",
    "phases",
    "experiments",
    "decisions",
    "todos",
    "completed_todos",
    "timestamp",
)
_DECISION = ("decision", "title", "rationale", "alternatives_considered", "alternatives", "final_choice", "supersedes")
_TODO = ("text", "status", "priority", "category", "completion_note")
_PRIORITIES = ("high", "medium", "low", "urgent", "critical", "normal")
_STATUSES = {
    **dict.fromkeys(("open", "pending", "todo", "in_progress"), "open"),
    **dict.fromkeys(("completed", "complete", "done"), "completed"),
}


@dataclass(frozen=True, slots=True)
class Decision:
    text: str
    title: str = ""
    rationale: str = ""
    alternatives: str | list[str] = ""
    final_choice: str = ""
    supersedes: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Todo:
    text: str
    done: bool = False
    priority: str = ""
    category: str = ""
    note: str = ""


@dataclass(frozen=True, slots=True)
class Session:
    """An experiment is its cells by column."""

    goal: str = ""
    changes: str | list[str] = ""
    phases: dict[str, str] = field(default_factory=dict)
    experiments: Sequence[dict[str, str]] = ()
    decisions: Sequence[Decision] = ()
    todos: Sequence[Todo] = ()
    moment: datetime | None = None


def session_of(payload: object, settings: Settings, columns: Sequence[str]) -> Session:
    """`columns` are those of the project's table, which an experiment may fill beside the usual ones."""
    given = _object(payload, "The payload", _SESSION)
    session = Session(
        goal=block(given.get("session_goal"), "session_goal"),
        changes=_text_or_list(given.get("changes_summary"), "changes_summary"),
        phases=_phases(given.get("phases"), settings),
        experiments=[_experiment(item, at, [*columns, *settings.schema]) for at, item in _each(given, "experiments")],
        decisions=[_decision(item, at) for at, item in _each(given, "decisions")],
        todos=[
            *(todo_of(item, at) for at, item in _each(given, "todos")),
            *(todo_of(item, at, done=True) for at, item in _each(given, "completed_todos")),
        ],
        moment=_moment(given.get("timestamp")),
    )
    if not any((session.goal, session.changes, session.phases, session.experiments, session.decisions, session.todos)):
        raise UsageError(f"The payload records nothing. Fill in one of {', '.join(_SESSION[:-1])}.")
    return session


def _object(value: object, at: str, keys: Sequence[str]) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise UsageError(f"{at} must be an object with keys such as {', '.join(keys[:3])}.")
    for key in value:
        if key not in keys:
            remedy = did_you_mean(str(key), list(keys)) or f" The keys are {', '.join(keys)}."
            raise UsageError(f"{at} has the unknown key {key!r}, so nothing was written.{remedy}")
    return value


def _each(given: Mapping[str, Any], key: str) -> Iterator[tuple[str, object]]:
    if not isinstance(value := [] if given.get(key) is None else given[key], list | tuple):
        raise UsageError(f"{key} must be a list.")
    return ((f"{key}[{index}]", item) for index, item in enumerate(value))


def _text_or_list(value: object, at: str) -> str | list[str]:
    return items(value, at) if isinstance(value, list | tuple) else block(value, at)


def _phases(value: object, settings: Settings) -> dict[str, str]:
    if not isinstance(given := {} if value is None else value, Mapping):
        raise UsageError('phases must be an object, such as {"modeling": "what was done"}.')
    found: dict[str, list[str]] = {name: [] for name in settings.phases}
    for key, item in given.items():
        text = _text_or_list(item, f"phases.{key}")
        parts = [f"- {part}" for part in text] if isinstance(text, list) else [text]
        found[choice(key, "A key of phases", settings.phases)] += filter(None, parts)
    return {name: "\n".join(parts) for name, parts in found.items() if parts}


def _experiment(value: object, at: str, columns: Sequence[str]) -> dict[str, str]:
    keys = list(dict.fromkeys(filter(None, map(column_name, (*COLUMNS[2:], COLUMNS[1], *columns)))))
    named = {column_name(str(key)): item for key, item in value.items()} if isinstance(value, Mapping) else value
    if isinstance(value, Mapping) and isinstance(named, dict) and len(named) < len(value):
        raise UsageError(f"{at} gives one column under two spellings. Keep one.")
    cells = {key: _cell(item, f"{at}.{key}") for key, item in _object(named, at, keys).items()}
    if not any(cells.values()):
        raise UsageError(f"{at} is empty. Give it a hypothesis, a model or metrics.")
    if cells.get("timestamp") and not parse_date(cells["timestamp"]):
        raise UsageError(f"{at}.timestamp is not a date. Write it as 2026-03-01T10:20.")
    return {key: cell for key, cell in cells.items() if cell}


def _cell(value: object, at: str) -> str:
    if at.endswith(".research_phase"):
        return ",".join(items(value, at))
    if isinstance(value, Mapping | list | tuple | bool):
        try:
            value = json.dumps(value, ensure_ascii=False)
        except (TypeError, ValueError, RecursionError) as error:
            raise UsageError(f"{at} must hold plain JSON values: {error}.") from error
    return block(value, at)


def _decision(value: object, at: str) -> Decision:
    given = _object({"decision": value} if isinstance(value, str) else value, at, _DECISION)
    text, title = block(given.get("decision"), f"{at}.decision"), line(given.get("title"), f"{at}.title")
    if not (text or title):
        raise UsageError(f"{at} needs a decision or a title.")
    lists = [found for key in _DECISION[3:5] if (found := _text_or_list(given.get(key), f"{at}.{key}"))]
    both = [item for found in lists for item in items(found, f"{at}.alternatives")] if len(lists) > 1 else ""
    return Decision(
        text=text or title,
        title=title if text and title != text else "",
        rationale=block(given.get("rationale"), f"{at}.rationale"),
        alternatives=both or next(iter(lists), ""),
        final_choice=block(given.get("final_choice"), f"{at}.final_choice"),
        supersedes=items(given.get("supersedes"), f"{at}.supersedes"),
    )


def todo_of(value: object, at: str, *, done: bool = False) -> Todo:
    given = _object({"text": value} if isinstance(value, str) else value, at, _TODO)
    status = choice(given.get("status") or ("completed" if done else "open"), f"{at}.status", _STATUSES)
    priority = choice(given["priority"], f"{at}.priority", _PRIORITIES) if given.get("priority") else ""
    category = line(given.get("category"), f"{at}.category")
    note = line(given.get("completion_note"), f"{at}.completion_note")
    if not re.fullmatch(r"[^\[\]]{0,30}", category) or (category.casefold() in _PRIORITIES and not priority):
        raise UsageError(f"{at}.category must be up to 30 characters without brackets, and not a priority.")
    if status == "open" and (note or done):
        raise UsageError(f'{at} is open, but is listed as completed or has a completion_note. Set "status": "done".')
    text = line(given.get("text"), f"{at}.text", required=True)
    fitting(text + note, at)
    return Todo(text, status == "completed", priority, category, note)


def _moment(value: object) -> datetime | None:
    if not (text := line(value, "timestamp")):
        return None
    if not (date := parse_date(text)):
        raise UsageError(f"timestamp {text!r} is not a date. Write it as 2026-03-01T10:20.")
    try:
        moment = datetime.fromtimestamp(float(text)) if re.fullmatch(r"\d{10}(\.\d+)?", text) else None
        moment = moment or datetime.fromisoformat(text)
    except ValueError:
        moment = datetime.fromisoformat(date)
    return moment if moment.tzinfo else moment.astimezone()
