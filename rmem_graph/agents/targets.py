"""What each agent is given, and where it looks for it."""

import os
import shlex
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rmem_graph.agents.hook import MANIFESTS
from rmem_graph.agents.settings import Hooks, JsonServers, Settings, TomlServers
from rmem_graph.errors import RmemError

# Seconds. The first brief reads every note; Codex allows a session's end no more than 3.
_TIMEOUTS = {"SessionStart": 60, "UserPromptSubmit": 10, "PostToolUse": 10, "PostToolUseFailure": 10, "SessionEnd": 3}


@dataclass(frozen=True, slots=True)
class Target:
    name: str
    hooks_file: str
    servers_file: str
    servers_format: type[Settings]
    hook_flags: tuple[str, ...]
    lacks: tuple[str, ...]
    next_step: str

    @property
    def manifest(self) -> str:
        return MANIFESTS[self.name]

    @property
    def skills(self) -> str:
        return self.manifest.rpartition("/")[0]

    @property
    def formats(self) -> dict[str, type[Settings]]:
        return {self.hooks_file: Hooks, self.servers_file: self.servers_format}

    def entries(self, command: list[str]) -> dict[str, Mapping[str, Any]]:
        """By settings file, what rmem puts in it."""
        line = shlex.join([*command, "hook", *self.hook_flags])
        hooks = {
            event: {"type": "command", "command": line, "timeout": seconds}
            for event, seconds in _TIMEOUTS.items()
            if event not in self.lacks
        }
        return {
            self.hooks_file: hooks,
            self.servers_file: {"rmem": {"command": command[0], "args": [*command[1:], "mcp"]}},
        }


TARGETS = {
    "claude": Target(
        name="claude",
        hooks_file=".claude/settings.json",
        servers_file=".mcp.json",
        servers_format=JsonServers,
        hook_flags=(),
        lacks=(),
        next_step="Start Claude Code here and approve the rmem MCP server when it asks.",
    ),
    "codex": Target(
        name="codex",
        hooks_file=".codex/hooks.json",
        servers_file=".codex/config.toml",
        servers_format=TomlServers,
        hook_flags=("--agent", "codex"),
        lacks=("PostToolUseFailure",),
        next_step="Start Codex here, trust the project, and trust rmem's hooks in /hooks.",
    ),
}


def shipped_skills() -> dict[str, bytes]:
    """Each file by its path in the skills tree, which is inside the package in a wheel and beside it in a checkout."""
    package = Path(__file__).parent.parent
    for tree in (package / "skills", package.parent / "skills"):
        if files := sorted(path for path in tree.glob("rmem-*/**/*") if path.is_file()):
            return {path.relative_to(tree).as_posix(): path.read_bytes() for path in files}
    raise RmemError(f"There are no skills in {package / 'skills'}. Reinstall rmem-graph.")


def rmem_command() -> tuple[list[str], list[str]]:
    """How an agent starts rmem, and what to tell the user about that. Settings are shared, so plain `rmem` is best."""
    if found := shutil.which("rmem"):
        active = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
        notice = f"rmem is on the PATH only while {active} is active, so start the agent from that environment."
        return ["rmem"], [notice] if active and Path(found).is_relative_to(active) else []
    beside = shutil.which("rmem", path=os.path.dirname(sys.executable))
    command = [Path(beside).as_posix()] if beside else [Path(sys.executable).as_posix(), "-P", "-m", "rmem_graph"]
    return command, [
        f"rmem is not on the PATH, so hooks and MCP name {command[0]}, which works on this machine only."
        " The skills call plain `rmem`: put it on the PATH and run `rmem install` again."
    ]
