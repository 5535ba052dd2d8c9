"""Whether enough skill runs are logged to be worth analysing. The start-up hook asks, so this imports little."""

import json
import os
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from rmem_graph.event_log import LOG

ENOUGH_RUNS = 5
LAST_OPTIMIZE = ".aris/meta/.last_optimize"
META_SKILL = "rmem-meta-optimize"

_TAIL_BYTES = 4_000_000  # about 25,000 events
_BUILT_IN = """
    add-dir agents bug clear compact config context cost doctor effort exit export fast help hooks ide init login
    logout mcp memory model new permissions plan plugin quit rename resume rewind status statusline tasks theme usage
"""
_AGENT_COMMANDS = frozenset(_BUILT_IN.split())


def utc(value: object) -> str:
    """An ISO or epoch time as `YYYY-MM-DDTHH:MM:SS` in UTC; empty when it is neither."""
    text = str(value).strip()
    try:
        is_epoch = len(text) > 8 and text.replace(".", "", 1).isdecimal()
        moment = datetime.fromtimestamp(float(text), UTC) if is_epoch else datetime.fromisoformat(text)
        return (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat()[:19]
    except (ValueError, OverflowError, OSError):
        return ""


def skill_of(event: Mapping[str, Any]) -> str | None:
    """The skill that an event starts, without a plugin's prefix. An agent's own commands and paths are not skills."""
    typed = event.get("event") == "slash_command"
    name = event.get("command") if typed else event.get("skill") if event.get("event") == "skill_invoke" else None
    if not isinstance(name, str):
        return None
    name = name.strip().lstrip("/$")
    if "/" in name or (typed and name in _AGENT_COMMANDS):
        return None
    return name.rpartition(":")[2] or None


def runs_since_optimize(root: str) -> int:
    """Skill runs since skills were last optimised. Only the end of a huge log is read, so this is a lower bound."""
    since = _last_optimize(root)
    runs = 0
    latest: dict[str, tuple[str, str, bool]] = {}  # session -> the skill it last started, when, and whether typed
    for event in _starts(os.path.join(root, LOG)):
        skill, when, session = skill_of(event), utc(event.get("ts")), str(event.get("session"))
        if not skill or skill.endswith("meta-optimize") or (since and when <= since):
            continue
        last_skill, last_time, typed = latest.get(session, ("", "", False))
        invoked = event["event"] == "skill_invoke"
        runs += not (skill == last_skill and ((typed and invoked) or _moments_apart(last_time, when)))
        latest[session] = (skill, when, not invoked)
    return runs


def _moments_apart(first: str, second: str) -> bool:
    """Two loggers write the same event within a second or two."""
    if not (first and second):
        return False
    return abs(datetime.fromisoformat(second) - datetime.fromisoformat(first)).total_seconds() < 3


def _last_optimize(root: str) -> str:
    try:
        with open(os.path.join(root, LAST_OPTIMIZE), encoding="utf-8-sig", errors="replace") as stream:
            return utc(stream.read(100)) or utc(os.fstat(stream.fileno()).st_mtime)
    except OSError:
        return ""


def _starts(path: str) -> Iterator[dict[str, Any]]:
    if not os.path.isfile(path):
        return
    with open(path, "rb") as stream:
        stream.seek(max(os.fstat(stream.fileno()).st_size - _TAIL_BYTES, 0))
        lines = stream.read().split(b"\n")
    for line in lines:
        if b'"skill_invoke"' in line or b'"slash_command"' in line:
            try:
                event = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(event, dict):
                yield event
