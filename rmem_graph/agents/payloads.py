"""From an agent's hook payload to an event under ARIS's names."""

import json
import re

_SUMMARY_KEYS = ("command", "file_path", "notebook_path", "pattern", "url", "query", "question", "prompt")
_PATCHED_FILE = r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)$"
_EXIT_LINE = r"(?m)^(?:Exit code:?|Process exited with code) (-?\d{1,10})\b"
_HEADER_CHARS = 200  # Codex puts a command's status above its output


def event_of(payload: "dict[str, object]", agent: str) -> "dict[str, object] | None":
    """None for a hook that the log has no name for."""
    read = _READERS.get(text_at(payload, "hook_event_name"))
    return {"session": text_at(payload, "session_id"), **read(payload, agent)} if read else None


def text_at(mapping: object, key: str) -> str:
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def split_command(prompt: str, agent: str) -> tuple[str, str]:
    """`/name` and the rest, or no name and the whole prompt. Codex spells a skill `$name`."""
    if not (prompt.startswith("/") or (agent == "codex" and re.match(r"\$[a-z][\w-]*(?:\s|$)", prompt))):
        return "", prompt
    command, *rest = prompt.split(None, 1)
    return f"/{command[1:]}", "".join(rest)


def _tool(payload: "dict[str, object]", agent: str) -> "dict[str, object]":
    tool, given = text_at(payload, "tool_name"), payload.get("tool_input")
    event: dict[str, object] = {"event": "PostToolUse", "tool": tool}
    if tool == "Skill":
        event |= {"event": "skill_invoke", "skill": text_at(given, "skill"), "args": text_at(given, "args")}
    elif tool.startswith("mcp__codex__"):
        event |= {"event": "codex_call", "input_summary": text_at(given, "prompt")}
    elif tool == "apply_patch":
        event["input_summary"] = ", ".join(re.findall(_PATCHED_FILE, text_at(given, "command")))
    elif summary := next(filter(None, (text_at(given, key) for key in _SUMMARY_KEYS)), ""):
        event["input_summary"] = summary
    if payload["hook_event_name"] == "PostToolUseFailure":
        event |= {"event": "tool_failure", "error": text_at(payload, "error")}
        event |= {"interrupted": True} if payload.get("is_interrupt") else {}
    elif agent == "codex" and tool == "Bash" and (error := _failure_in(payload.get("tool_response"))):
        event |= {"event": "tool_failure", "error": error}
    return event


def _failure_in(response: object) -> str:
    """Codex has no hook for failures: the response of a failed command says so itself."""
    if isinstance(response, dict):
        code = text_at(response, "exit_code") or text_at(response.get("metadata"), "exit_code")
        output = filter(None, (text_at(response, key) for key in ("output", "stdout", "stderr")))
        return "\n".join((f"Exit code {code}", *output)) if code not in ("", "0") else ""
    status = re.search(_EXIT_LINE, str(response)[:_HEADER_CHARS])
    return str(response) if status and int(status[1]) else ""


def _prompt(payload: "dict[str, object]", agent: str) -> "dict[str, object]":
    command, text = split_command(text_at(payload, "prompt"), agent)
    if command:
        return {"event": "slash_command", "command": command, "args": text}
    source = {"source": text_at(payload, "source")} if payload.get("source") else {}
    return {"event": "user_prompt", "prompt_preview": text, **source}


def _start(payload: "dict[str, object]", agent: str) -> "dict[str, object]":
    return {"event": "session_start", "source": text_at(payload, "source"), "model": text_at(payload, "model")}


def _end(payload: "dict[str, object]", agent: str) -> "dict[str, object]":
    return {"event": "session_end", "reason": text_at(payload, "reason")}


_READERS = {
    "PostToolUse": _tool,
    "PostToolUseFailure": _tool,
    "UserPromptSubmit": _prompt,
    "SessionStart": _start,
    "SessionEnd": _end,
}
