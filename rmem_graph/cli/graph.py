"""`graph` and its subcommands."""

from pathlib import Path
from typing import Any

import click

from rmem_graph.cli.options import COUNT, client, json_option, options, workspace
from rmem_graph.cli.output import emit, own_text
from rmem_graph.reports.wording import counted

_name_argument = click.argument("words", metavar="ID", nargs=-1, required=True)
_optional_name_argument = click.argument("words", metavar="[ID]", nargs=-1)
_kind_option = click.option("--kind", metavar="KIND", multiple=True, help="Only records such as idea or paper.")
_reach_options = options(
    click.option("--depth", type=COUNT, default=1, metavar="N", help="Follow up to N edges from ID; 1 by default."),
    click.option("--type", metavar="TYPE", multiple=True, help="Only edges such as supports or depends_on."),
    _kind_option,
)
_FORMATS = {".graphml": "graphml", ".dot": "dot", ".gv": "dot", ".mmd": "mermaid", ".json": "json"}


def _show(operation: str, as_json: bool, **arguments: Any) -> None:
    emit(client().call(f"graph.{operation}", **arguments), own_text, as_json=as_json)


@click.group("graph")
def graph_command() -> None:
    """Follow the edges between papers, ideas, experiments and claims.

    An ID may also be an alias or a few words of a title.

    \b
    rmem graph why claim:C2
    """


@graph_command.command("neighbors")
@_name_argument
@_reach_options
@json_option
def neighbors(words: tuple[str, ...], as_json: bool, **arguments: Any) -> None:
    """Show what a record is joined to.

    \b
    rmem graph neighbors gap:G1 --depth 2 --kind experiment
    """
    _show("neighbors", as_json, name=" ".join(words), **arguments)


@graph_command.command("path")
@click.argument("source", metavar="A")
@click.argument("target", metavar="B")
@json_option
def path(source: str, target: str, as_json: bool) -> None:
    """Show how two records are connected.

    \b
    rmem graph path gap:G1 claim:C3
    """
    _show("path", as_json, source=source, target=target)


@graph_command.command("why")
@_name_argument
@json_option
def why(words: tuple[str, ...], as_json: bool) -> None:
    """Show the evidence for and against, and the papers behind it.

    \b
    rmem graph why claim:C4
    """
    _show("why", as_json, name=" ".join(words))


@graph_command.command("impact")
@_name_argument
@json_option
def impact(words: tuple[str, ...], as_json: bool) -> None:
    """Show what depends on a record, should it fall.

    \b
    rmem graph impact claim:C2
    """
    _show("impact", as_json, name=" ".join(words))


@graph_command.command("clusters")
@json_option
def clusters(as_json: bool) -> None:
    """Name the groups of linked records and their central ones.

    \b
    rmem graph clusters
    """
    _show("clusters", as_json)


@graph_command.command("suggest")
@_optional_name_argument
@click.option("--limit", type=COUNT, default=10, metavar="N", help="At most this many; 10 by default.")
@_kind_option
@json_option
def suggest(words: tuple[str, ...], as_json: bool, **arguments: Any) -> None:
    """Find close pages with no edge, and the command that adds it.

    \b
    rmem graph suggest --limit 5
    """
    _show("suggest", as_json, name=" ".join(words) if words else None, **arguments)


@graph_command.command("export")
@_optional_name_argument
@click.option(
    "--format",
    "form",
    type=click.Choice(["graphml", "dot", "mermaid", "json"]),
    help="By default, what the suffix of --out says, else json.",
)
@_reach_options
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
@json_option
def export(words: tuple[str, ...], form: str | None, out: Path | None, as_json: bool, **arguments: Any) -> None:
    """Print the graph, or the part around a record, for another tool.

    \b
    rmem graph export claim:C2 --depth 2 --format mermaid
    """
    form = form or _FORMATS.get(out.suffix.casefold() if out else "", "json")
    result = client().call("graph.export", name=" ".join(words) if words else None, format=form, **arguments)
    if out:
        from rmem_graph.explore.saving import save

        save(workspace(), out, result.pop("text"))
        sizes = f"{counted(result['nodes'], 'node')} and {counted(result['edges'], 'edge')}"
        emit(result | {"path": str(out)}, lambda _: f"Wrote {out}: {sizes}.", as_json=as_json)
    elif as_json and form != "json":
        emit(result, str, as_json=True)
    else:
        click.echo(result["text"], nl=False)  # a document is never coloured
