"""Count an event once when both rmem's hook and ARIS's own logger wrote it.

The two run side by side and neither knows of the other. rmem marks its lines `"by": "rmem"`. A marked and an unmarked
line are twins when they share a session and a tool or event name, are seconds apart, and their texts agree as far as
both go. Two lines from one logger are never twins: a command that ran twice counts twice.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from indexers.secrets import MASK

Numbered = tuple[int, dict[str, Any]]

_WINDOW_SECONDS = 10
_MAX_WAITING = 64
# ARIS logs a failed skill or reviewer call under its usual name, and rmem as a failure.
_TOOL_EVENTS = frozenset({"PostToolUse", "tool_failure", "skill_invoke", "codex_call"})
_TEXTS = ("skill", "command", "args", "input_summary", "prompt_preview", "source")


@dataclass(frozen=True, slots=True)
class _Line:
    place: int
    seconds: float
    ours: bool
    subject: str
    event: Mapping[str, Any]


def count_once(events: Sequence[Numbered]) -> list[Numbered]:
    """The `(line number, event)` pairs, in file order, with each pair of twins as one.

    That one has the fields of both, and rmem's line number and values, which hold the error text.
    """
    twins, _ = _pair(events)
    later = set(twins.values())
    merged = []
    for place, line in enumerate(events):
        if place in twins:
            theirs, ours = sorted((line, events[twins[place]]), key=lambda twin: _is_ours(twin[1]))
            merged.append((ours[0], theirs[1] | ours[1]))
        elif place not in later:
            merged.append(line)
    return merged


def settled(events: Sequence[Numbered]) -> int:
    """How many of one session's first events no later line can change.

    A reader of batches counts those for good, and puts the rest in front of that session's next batch.
    """
    twins, cut = _pair(events)
    for first in sorted(twins, reverse=True):
        if first < cut <= twins[first]:
            cut = first
    return cut


def _pair(events: Sequence[Numbered]) -> tuple[dict[int, int], int]:
    """Each first twin's place with its second's, and the place of the first line that may yet get a twin."""
    twins: dict[int, int] = {}
    sessions: dict[str, deque[_Line]] = {}
    for place, (_, event) in enumerate(events):
        if not (line := _line(place, event)):
            continue
        waiting = sessions.setdefault(str(event.get("session")), deque(maxlen=_MAX_WAITING))
        while waiting and abs(line.seconds - waiting[0].seconds) > _WINDOW_SECONDS:
            waiting.popleft()
        if twin := next((other for other in waiting if other.ours != line.ours and _agree(other, line)), None):
            twins[twin.place] = place
            waiting.remove(twin)
        else:
            waiting.append(line)
    return twins, min((waiting[0].place for waiting in sessions.values() if waiting), default=len(events))


def _line(place: int, event: Mapping[str, Any]) -> _Line | None:
    try:
        time = datetime.fromisoformat(event["ts"])
    except (KeyError, TypeError, ValueError):
        return None
    name = str(event.get("event"))
    subject = f"tool {event.get('tool') or 'Skill'}" if name in _TOOL_EVENTS else name
    return _Line(place, time.replace(tzinfo=time.tzinfo or UTC).timestamp(), _is_ours(event), subject, event)


def _is_ours(event: Mapping[str, Any]) -> bool:
    return event.get("by") == "rmem"


def _agree(one: _Line, other: _Line) -> bool:
    """Each logger cuts a text at its own length, and either may have masked it or left it out."""
    if one.subject != other.subject or abs(one.seconds - other.seconds) > _WINDOW_SECONDS:
        return False
    texts = ([str(line.event.get(key) or "").partition(MASK)[0].strip() for line in (one, other)] for key in _TEXTS)
    return all(first.startswith(second) or second.startswith(first) for first, second in texts)
