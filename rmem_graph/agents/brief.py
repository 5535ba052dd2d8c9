"""SessionStart: where the work stands, and the dead ends. It needs no service, index or model."""

from collections.abc import Mapping
from typing import Any

from rmem_graph.agents.health import record_failure
from rmem_graph.agents.payloads import text_at
from rmem_graph.agents.state import Received
from rmem_graph.agents.warm import Cold, ask_quickly, wake
from rmem_graph.learn import due

# Claude Code takes 10,000 UTF-16 units and Codex about 2,500 tokens. The rest of each is room for the closing lines.
# An emoji is two units, and it is the limit on tokens that keeps a brief full of them short enough.
_LIMITS: dict[str, dict[str, int]] = {
    "claude": {"budget": 9000, "max_tokens": 4700},
    "codex": {"budget": 7000, "max_tokens": 2300},
}
_KEEP_CONTEXT = ("resume", "fork")
_ABOUT = (
    "\nThis brief is from rmem, the project's memory. `rmem ask QUESTION` searches the notes, `rmem tried PROPOSAL`"
    " tells whether something was tried before, and `rmem log` records work. The rmem MCP tools do the same.\n"
)
_DUE = "{} skill runs are logged and not yet analysed: enough for the rmem-meta-optimize skill to suggest changes.\n"


def start_session(root: str, agent: str, payload: Mapping[str, object]) -> str:
    if not (brief := _resume(root, _LIMITS[agent])):
        return ""
    try:
        received = Received(root, text_at(payload, "session_id"))
        if payload.get("source") not in _KEEP_CONTEXT:
            received.forget()
        received.add(brief)
        runs = due.runs_since_optimize(root)
    except OSError as error:
        record_failure(root, "SessionStart", error)
        runs = 0
    return brief + _ABOUT + (_DUE.format(runs) if runs >= due.ENOUGH_RUNS else "")


def _resume(root: str, limits: dict[str, Any]) -> str:
    try:
        answers = ask_quickly(root, {"resume": limits})
    except Cold:
        answers = None
    if answers:
        return str(answers["resume"]["text"])
    from rmem_graph.memory import Memory

    brief = Memory(root).resume(**limits).text
    if answers is None:
        try:
            wake(root)  # only now, or the two would read the same files on the same cores
        except OSError as error:
            record_failure(root, "SessionStart", error)
    return brief
