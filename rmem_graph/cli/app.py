"""The top-level group. A command's module is imported only when it is run or listed."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module

import click

from rmem_graph import __version__
from rmem_graph.cli.output import warn
from rmem_graph.errors import RmemError, describe, did_you_mean

# group in --help -> command -> its module in this package. The function is `<command>_command`.
GROUPS = {
    "Every day": {"ask": "search", "tried": "search", "pack": "packs", "resume": "packs", "explore": "explore"},
    "Look": {"show": "records", "list": "records", "graph": "graph", "lint": "lint", "report": "report"},
    "Record": {"log": "log", "todo": "log", "wiki": "wiki"},
    "Learn": {"trace": "trace", "referee": "referee", "meta": "meta"},
    "Set up": {
        "init": "log",
        "install": "agents",
        "uninstall": "agents",
        "index": "upkeep",
        "watch": "upkeep",
        "service": "upkeep",
        "doctor": "upkeep",
        "projects": "projects",
    },
    "For agents": {"mcp": "agents", "hook": "agents"},
}
# research-memory's spellings, which --help leaves out.
_ALIASES = {"bootstrap": "report", "query": "report", "log-session": "log"}
_MODULES = {name: module for commands in GROUPS.values() for name, module in commands.items()}
_LONG_LIVED = ("watch", "mcp")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if not (module := (_MODULES | _ALIASES).get(cmd_name)):
            if ctx.resilient_parsing:
                return None
            ctx.fail(f"No such command {cmd_name!r}.{did_you_mean(cmd_name, list(_MODULES))}")
        command: click.Command = getattr(
            import_module(f"rmem_graph.cli.{module}"), f"{cmd_name.replace('-', '_')}_command"
        )
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in GROUPS.items():
            commands = {name: command for name in names if (command := self.get_command(ctx, name))}
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(9), command.get_short_help_str(66)) for name, command in commands.items()]
                )


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option(
    "-C",
    "folder",
    metavar="DIR",
    type=click.Path(file_okay=False),
    help="The project. By default, the nearest one upwards.",
)
@click.version_option(__version__, prog_name="rmem")
def rmem(folder: str | None) -> None:
    """The memory of a research project: what was tried, what happened, and what still holds.

    \b
    rmem ask "why did we drop the denoiser?"
    """
    if click.get_current_context().invoked_subcommand not in _LONG_LIVED:
        # Without a service, a sixth of a question's time would go on collecting garbage during imports and at exit.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)


def run_command() -> None:
    """The boundary where every failure becomes a message."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        rmem(prog_name="rmem")
    except Exception as error:
        if os.environ.get("RMEM_DEBUG"):
            raise
        warn(f"Error: {describe(error)}")
        sys.exit(error.exit_code if isinstance(error, RmemError) else 1)
