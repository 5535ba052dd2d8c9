"""The event log as skill runs, each with the failures and the user's remarks that followed it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from indexers.decoding import decode, printable
from indexers.event_twins import Numbered, count_once
from indexers.secrets import mask
from indexers.structured import json_lines
from rmem_graph.graph.filters import within
from rmem_graph.learn.due import skill_of, utc

_USED = {"skill_invoke", "slash_command", "tool_failure", "user_prompt", "session_start", "session_end"}
_REMARKS_PER_RUN = 5  # later prompts are about something else
_TEXT_CHARS = 2000


@dataclass(frozen=True, slots=True)
class Cited:
    """A line that a signal rests on."""

    path: str
    line: int
    date: str
    text: str


@dataclass(frozen=True, slots=True)
class Run:
    skill: str
    args: str
    session: str
    cited: Cited


@dataclass(frozen=True, slots=True)
class Incident:
    """A failure or a remark, and the run that it followed."""

    skill: str | None
    run: Run | None
    cited: Cited


@dataclass(slots=True)
class Activity:
    runs: list[Run] = field(default_factory=list)
    failures: list[Incident] = field(default_factory=list)
    remarks: list[Incident] = field(default_factory=list)
    folders: set[str] = field(default_factory=set)  # of the projects that say where they are
    events: int = 0
    torn: int = 0


@dataclass(slots=True)
class _Session:
    run: Run | None = None
    typed: bool = False  # a slash command, which the agent may yet echo as a skill call
    remarks: int = 0


def read_activity(log: Path, shown: str, since: str | None = None, until: str | None = None) -> Activity:
    """`shown` is the log's path as it is cited."""
    activity = Activity()
    sessions: dict[str, _Session] = {}
    for line, event in count_once(list(_events(log, activity))):
        name, kind, date = f"{event.get('project', '')}/{event.get('session')}", event["event"], utc(event.get("ts"))
        session = sessions.get(name) or sessions.setdefault(name, _Session())
        run, wanted = session.run, within(date, since, until)
        if skill := skill_of(event):
            echo = run and run.skill == skill and session.typed and kind == "skill_invoke"
            session.typed = kind == "slash_command"
            if not echo:
                args = _text(event, "args")
                cited = Cited(shown, line, date, f"/{skill} {args}".strip())
                session.run, session.remarks = Run(skill, args, name, cited), 0
                activity.runs += [session.run] * wanted
        elif kind == "tool_failure" and wanted and not event.get("interrupted"):
            text = _text(event, "error", "input_summary") or f"{_text(event, 'tool') or 'A tool'} failed"
            activity.failures.append(Incident(run.skill if run else None, run, Cited(shown, line, date, text)))
        elif kind == "user_prompt" and run and _is_users(event):
            text = _text(event, "prompt_preview")
            session.typed, session.remarks = False, session.remarks + 1
            if wanted and text and session.remarks <= _REMARKS_PER_RUN:
                activity.remarks.append(Incident(run.skill, run, Cited(shown, line, date, text)))
        elif kind == "session_end" or (kind == "session_start" and event.get("source") != "compact"):
            del sessions[name]
    return activity


def _is_users(prompt: dict[str, Any]) -> bool:
    """Agents send their own notifications as prompts."""
    return prompt.get("source") != "system" and not str(prompt.get("prompt_preview")).startswith(("/", "<"))


def _events(log: Path, activity: Activity) -> Iterator[Numbered]:
    if not log.is_file():
        return
    with log.open("rb") as stream:
        for number, line in enumerate(stream, 1):
            for event in _objects(line):
                activity.torn += event is None
                activity.events += event is not None
                if event and isinstance(folder := event.get("project_dir") or event.get("project"), str):
                    activity.folders.add(folder)
                if event and str(event.get("event")) in _USED:
                    yield number, event


def _objects(line: bytes) -> list[dict[str, Any] | None]:
    """A line's events, with None for what is torn. A whole event that was appended to a torn one is recovered."""
    try:
        value = json.loads(line)
        return [value if isinstance(value, dict) else None]
    except (ValueError, RecursionError):
        text = decode("", line)[0].strip()
    found = [event for _, event in json_lines([text])]
    if found == [None] and (start := text.rfind('{"ts"')) > 0:
        found += [event for _, event in json_lines([text[start:]]) if event]
    return found


def _text(event: dict[str, Any], *keys: str) -> str:
    text = next((value for key in keys if isinstance(value := event.get(key), str) and value.strip()), "")
    text = mask(printable(text)).strip()
    return text if len(text) <= _TEXT_CHARS else f"{text[: _TEXT_CHARS // 2]}\n{text[-_TEXT_CHARS // 2 :]}"
