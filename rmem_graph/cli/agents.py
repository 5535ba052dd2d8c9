"""`install`, `uninstall`, `mcp` and `hook`."""

import os
from collections import defaultdict
from typing import Any

import click

from rmem_graph.cli import log, records
from rmem_graph.cli.options import json_option, named_folder, options, workspace
from rmem_graph.cli.output import Json, emit, table
from rmem_graph.places import default_root
from rmem_graph.reports.wording import counted
from rmem_graph.service.client import Client

_TITLES = {"claude": "Claude Code", "codex": "Codex", None: "Project"}
_WOULD = {"added": "would add", "updated": "would update", "removed": "would remove", "kept": "would keep"}
_AGENT = click.Choice(["claude", "codex"])

_setup_options = options(
    click.option("--agent", "agents", type=_AGENT, multiple=True, help="Only for this agent."),
    click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing."),
)


@click.command("install")
@_setup_options
@click.option("--force", is_flag=True, help="Also replace what you edited, keeping a backup.")
@json_option
def install_command(as_json: bool, **arguments: Any) -> None:
    """Give Claude Code and Codex rmem's skills, hooks and MCP server.

    \b
    rmem install --agent claude
    """
    from rmem_graph.agents.install import install

    result = install(workspace(), **arguments)
    emit(result, lambda done: _changes(done) or f"Up to date for {_agents(done)}.", as_json=as_json)


@click.command("uninstall")
@_setup_options
@json_option
def uninstall_command(as_json: bool, **arguments: Any) -> None:
    """Remove what `rmem install` added, and nothing else.

    \b
    rmem uninstall --dry-run
    """
    from rmem_graph.agents.install import uninstall

    result = uninstall(workspace(), **arguments)
    emit(result, lambda done: _changes(done) or "There is nothing of rmem's to remove here.", as_json=as_json)


def _agents(result: Json) -> str:
    return " and ".join(_TITLES[agent] for agent in result["agents"])


def _changes(result: Json) -> str:
    """By agent, one row for the skills and one for each settings file, unless a thing has a story of its own."""
    rows: dict[str | None, dict[tuple[str, str, str], list[str]]] = defaultdict(lambda: defaultdict(list))
    for change in result["changes"]:
        tree, is_skill, name = change["path"].partition("/rmem-")
        path, part = (f"{tree}/", name.partition("/")[0]) if is_skill and not change["why"] else (change["path"], "")
        rows[change["agent"]][change["action"], path, change["why"] or ""].append(change["entry"] or part)
    blocks = [
        f"{_TITLES[agent]}\n"
        + table(
            ("", _WOULD[action] if result["dry_run"] else action, path, _detail(path, parts, why))
            for (action, path, why), parts in groups.items()
        )
        for agent, groups in rows.items()
    ]
    return "\n\n".join(filter(None, (*blocks, "\n".join(result["next_steps"]))))


def _detail(path: str, parts: list[str], why: str) -> str:
    what = counted(len(set(parts)), "skill") if path.endswith("/") else ", ".join(parts)
    return ": ".join(filter(None, ("the MCP server" if what == "rmem" else what, why)))


@click.command("mcp")
def mcp_command() -> None:
    """Serve the memory to an agent over MCP, on stdin and stdout.

    \b
    claude mcp add rmem -- rmem mcp
    """
    from rmem_graph.agents.mcp_server import build_server

    project = Client(named_folder() or default_root(os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()))
    build_server(project, {"show": records.render_page, "list": records.render_listing, "change": log.changes}).run()


@click.command("hook", context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
@click.option("--agent", metavar="AGENT", is_flag=False, flag_value="", default="claude", help="claude or codex.")
@click.option("--plugin", is_flag=True, help="Do nothing where the project has rmem's hooks itself.")
def hook_command(agent: str, plugin: bool) -> None:
    """Answer an agent's hook, given as JSON on stdin. Always exits 0.

    \b
    echo '{"hook_event_name": "SessionStart"}' | rmem hook
    """
    from rmem_graph.agents.hook import run

    folder = named_folder()
    run([*(["-C", folder] if folder else []), *(["--plugin"] if plugin else []), "--agent", agent])
