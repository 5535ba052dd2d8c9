"""`rmem hook`: one payload from an agent on stdin, and perhaps some context for it on stdout.

This is a boundary. Any other exit status than 0 can erase a prompt or block the agent, so every failure is caught and
kept for `rmem doctor`. Whatever a tool call does not need is imported only when it is used.
"""

import json
import os
import re
import sys

from rmem_graph.errors import RmemError
from rmem_graph.places import default_root, find_project

MANIFESTS = {"claude": ".claude/skills/.rmem-claude.json", "codex": ".agents/skills/.rmem-codex.json"}
OWN_COMMAND = r"\brmem(?:\.exe|_graph)?['\"]? hook\b"

_MAX_PAYLOAD_BYTES = 64_000_000
_PROJECT_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")


def run(arguments: list[str]) -> None:
    """`arguments` may hold `--agent NAME`, `--plugin` and `-C DIR`. Others, perhaps a later version's, are ignored."""
    options = dict(zip(arguments, [*arguments[1:], ""], strict=False))
    agent = "codex" if options.get("--agent") == "codex" or "--agent=codex" in options else "claude"
    root, name = None, "unknown event"
    try:
        payload = _read_payload()
        root = _project(options.get("-C"), agent, payload or {})
        if not root or payload == {} or ("--plugin" in options and _has_own_hooks(root, agent)):
            return
        if payload is None:
            raise RmemError("The input was not a JSON object of under 64 MB. Only an agent should call `rmem hook`.")
        name = str(payload.get("hook_event_name"))[:40]
        _handle(root, agent, name, payload)
    except BaseException as error:  # also Ctrl-C, which the agent passes on
        _report(root, name, error)


def _handle(root: str, agent: str, name: str, payload: "dict[str, object]") -> None:
    from rmem_graph.agents.payloads import event_of
    from rmem_graph.event_log import append_event

    try:
        if event := event_of(payload, agent):
            append_event(root, event)
    except Exception as error:  # a log that cannot be written must not cost the agent its context
        _report(root, name, error)
    if name == "SessionStart":
        from rmem_graph.agents.brief import start_session

        _answer(name, start_session(root, agent, payload))
    elif name == "UserPromptSubmit":
        from rmem_graph.agents.recall import recall

        _answer(name, recall(root, agent, payload))


def _read_payload() -> "dict[str, object] | None":
    """Empty when there is no input, and None when it makes no sense."""
    if sys.stdin.isatty():
        print(
            "`rmem hook` is for agents to call; `rmem install` sets that up. See `rmem hook --help`.", file=sys.stderr
        )
        return {}
    try:
        text = sys.stdin.buffer.read(_MAX_PAYLOAD_BYTES).decode("utf-8-sig", "replace")
        payload = json.loads(text) if text.strip() else {}
    except (ValueError, RecursionError):
        return None
    return payload if isinstance(payload, dict) else None


def _project(chosen: str | None, agent: str, payload: "dict[str, object]") -> str | None:
    """Where the agent was started comes before where it has wandered to. An installation also marks a project."""
    if chosen:
        return os.path.realpath(chosen) if os.path.isdir(chosen) else None
    home = os.environ.get("CLAUDE_PROJECT_DIR") if agent == "claude" else None
    for start in [place for place in (home, payload.get("cwd")) if place and isinstance(place, str)] or ["."]:
        if os.path.isdir(start):
            installed = (folder for folder in (start, default_root(start)) if _is_installed(folder, agent))
            if root := next(installed, None) or find_project(start):
                return os.path.realpath(root)
    return None


def _is_installed(folder: str, agent: str) -> bool:
    return os.path.isfile(os.path.join(folder, MANIFESTS[agent]))


def _has_own_hooks(root: str, agent: str) -> bool:
    """A plugin's hooks run as well as the project's, so the plugin's stand back."""
    folder = os.environ.get("CLAUDE_PROJECT_DIR") or root
    for name in _PROJECT_SETTINGS if agent == "claude" else ():
        if os.path.isfile(path := os.path.join(folder, name)):
            with open(path, encoding="utf-8", errors="replace") as file:
                if re.search(OWN_COMMAND, file.read().replace("\\", "/").replace('/"', '"')):
                    return True
    return False


def _answer(name: str, context: str) -> None:
    if context:
        with open(sys.stdout.fileno(), "w", encoding="ascii", closefd=False) as output:
            json.dump({"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}, output)


def _report(root: str | None, name: str, error: BaseException) -> None:
    if root and isinstance(error, Exception):
        from rmem_graph.agents.health import record_failure

        record_failure(root, name, error)
