"""`pack` and `resume`."""

import os
from typing import Any

import click

from rmem_graph.cli.options import COUNT, client, json_option, options
from rmem_graph.cli.output import emit, own_text, pack_written

_budget_options = options(
    click.option("--budget", type=COUNT, metavar="CHARS", help="At most this many characters; 8,000 by default."),
    click.option("--max-tokens", type=COUNT, metavar="N", help="And at most this many tokens, by a cautious estimate."),
)


@click.command("pack")
@click.argument("topic", nargs=-1)
@_budget_options
@click.option(
    "--for",
    "profile",
    metavar="PROFILE",
    help="ideation, experiment, writing, review, resume, meta, dead-ends or your own.",
)
@click.option("--stdout", is_flag=True, help="Print the default pack instead of writing it.")
@click.option("--out", type=click.Path(dir_okay=False), help="Write the pack to this file.")
@click.option("--force", is_flag=True, help="Replace a hand-written file, keeping a backup.")
@json_option
def pack_command(topic: tuple[str, ...], stdout: bool, out: str | None, as_json: bool, **arguments: Any) -> None:
    """Write query_pack.md, or print the evidence on a topic.

    \b
    rmem pack
    rmem pack "rain noise" --budget 3000
    """
    pack = client().call(
        "pack", topic=" ".join(topic) or None, write=not stdout, out=out and os.path.abspath(out), **arguments
    )
    emit(pack, own_text if stdout or not pack["path"] else pack_written, as_json=as_json)


@click.command("resume")
@_budget_options
@json_option
def resume_command(as_json: bool, **arguments: Any) -> None:
    """See where the work stands and what to do next.

    \b
    rmem resume --budget 4000
    """
    emit(client().call("resume", **arguments), own_text, as_json=as_json)
