"""`list` and `show`."""

import re
from typing import Any

import click

from rmem_graph.cli.inputs import pairs
from rmem_graph.cli.options import client, filter_options, json_option
from rmem_graph.cli.output import Json, emit, headline, label, place


@click.command("list")
@filter_options
@click.option("--where", metavar="FIELD=VALUE", multiple=True, help="A frontmatter field or a CSV column.")
@json_option
def list_command(where: tuple[str, ...], as_json: bool, **filters: Any) -> None:
    """List every record that passes the filters.

    \b
    rmem list --kind idea --standing failed
    """
    emit(client().call("list", where=pairs(where), **filters), render_listing, as_json=as_json)


def render_listing(listing: Json) -> str:
    return "\n".join(map(headline, listing["records"])) or "No record matches."


@click.command("show")
@click.argument("words", metavar="ID", nargs=-1, required=True)
@json_option
def show_command(words: tuple[str, ...], as_json: bool) -> None:
    """Show one record with its standing and its edges.

    \b
    rmem show claim:C2
    """
    emit(client().call("show", name=" ".join(words)), render_page, as_json=as_json)


def render_page(page: Json) -> str:
    lines = [f"{page['id']} {label(page)} {page['title']}", f"{place(page)}-{page['end_line']}"]
    if page["reason"]:
        lines.append(f"{page['standing'].capitalize()}: {page['reason']} ({page['reason_at']})")
    lines += ["", re.sub(r"\n{3,}", "\n\n", page["text"].strip())]
    if page["edges"]:
        lines += ["", "## Edges", *(_edge(edge, page["id"]) for edge in page["edges"])]
    return "\n".join(lines)


def _edge(edge: Json, node: str) -> str:
    arrow = f"{edge['type']} → {edge['to']}" if edge["from"] == node else f"← {edge['from']} {edge['type']}"
    evidence = f": {edge['evidence']}" if edge["evidence"] and edge["origin"] in ("edges", "structure") else ""
    return f"- {arrow}{evidence} ({place(edge)})"
