"""Options that several commands share, and the project that they act on."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from rmem_graph.cli.output import progress_printer
from rmem_graph.places import default_root
from rmem_graph.service.client import Client

if TYPE_CHECKING:
    from rmem_graph.workspace import Workspace

_Command = TypeVar("_Command", bound=Callable[..., Any])

COUNT = click.IntRange(1, 999_999_999)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def options(*decorators: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    def apply(command: _Command) -> _Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


period_options = options(
    click.option("--since", metavar="DATE", help="From 2026-03-01, 2026-03, 7d or a checkpoint."),
    click.option("--until", metavar="DATE", help="Up to and including this date."),
)
phase_option = click.option("--phase", metavar="PHASE", multiple=True, help="A research phase, such as modeling.")
filter_options = options(
    click.option("--kind", metavar="KIND", multiple=True, help="Such as idea, claim, decision, finding or paper."),
    click.option("--standing", metavar="STANDING", multiple=True, help="Such as open, failed, supported or refuted."),
    phase_option,
    click.option("--tag", metavar="TAG", multiple=True, help="A tag."),
    click.option("--path", metavar="PATH", multiple=True, help="A file, a folder or a glob, from the project's root."),
    period_options,
)


def named_folder() -> str | None:
    """What `-C` gave."""
    return click.get_current_context().find_root().params.get("folder")


def client() -> Client:
    """`client().call(…)` reads, through the service if it can. `client().memory` is the project in this process."""
    return Client(named_folder() or default_root(os.getcwd()), progress_printer())


def workspace() -> "Workspace":
    """For the commands that `Memory` does not offer: installing, and writing an export."""
    from pathlib import Path

    from rmem_graph.workspace import Workspace

    return Workspace(Path(client().root))
