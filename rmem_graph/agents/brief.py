"""SessionStart: where the work stands, and the dead ends. It needs no service, index or model."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from rmem_graph.agents.health import record_failure
from rmem_graph.agents.payloads import text_at
from rmem_graph.agents.state import Received
from rmem_graph.agents.warm import wake
from rmem_graph.learn import due
from rmem_graph.pack.assembly import project_pack
from rmem_graph.pack.budget import Budget
from rmem_graph.pack.profiles import shares_of
from rmem_graph.workspace import Workspace

# Claude Code takes 10,000 UTF-16 units and Codex about 2,500 tokens. The rest of each is room for the closing lines.
# An emoji is two units, and it is the limit on tokens that keeps a brief full of them short enough.
_BUDGETS = {"claude": Budget(9400, 4700), "codex": Budget(7000, 2300)}
# A person coming back remembers why things failed, and an agent does not, so they get more room than in `resume`.
_DEAD_END_SHARE = 0.17
_KEEP_CONTEXT = ("resume", "fork")
_ABOUT = (
    "\nThis brief is from rmem, the project's memory. `rmem ask QUESTION` searches the notes, `rmem tried PROPOSAL`"
    " tells whether something was tried before, and `rmem log` records work. The rmem MCP tools do the same.\n"
)
_DUE = "{} skill runs are logged and not yet analysed: enough for the rmem-meta-optimize skill to suggest changes.\n"


def start_session(root: str, agent: str, payload: Mapping[str, object]) -> str:
    brief, closing = _brief(Workspace(Path(root)), _BUDGETS[agent]), _ABOUT
    with _optional(root):
        wake(root)  # only now, or the two would read the same files on the same cores
    with _optional(root):
        received = Received(root, text_at(payload, "session_id"))
        if payload.get("source") not in _KEEP_CONTEXT:
            received.forget()
        received.add(brief)
    with _optional(root):
        if (runs := due.runs_since_optimize(root)) >= due.ENOUGH_RUNS:
            closing += _DUE.format(runs)
    return brief + closing


def _brief(workspace: Workspace, budget: Budget) -> str:
    shares = shares_of("resume", workspace.config.profiles)
    shares["dead_ends"] = max(shares.get("dead_ends", 1), _DEAD_END_SHARE * sum(shares.values()))
    return project_pack(workspace.snapshot(), "Where the work stands", shares, budget, budget.chars).text


@contextmanager
def _optional(root: str) -> Iterator[None]:
    """The brief goes out even when the user's cache cannot be written."""
    try:
        yield
    except OSError as error:
        record_failure(root, "SessionStart", error)
