"""`explore`."""

from pathlib import Path

import click

from rmem_graph.cli.options import client, json_option, workspace
from rmem_graph.cli.output import Json, emit
from rmem_graph.reports.wording import counted


@click.command("explore")
@click.argument("words", metavar="[ID]", nargs=-1)
@click.option(
    "--export",
    "file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the page as one self-contained file instead.",
)
@click.option("--with-traces", is_flag=True, help="Put reviewer traces in the exported file too.")
@click.option("--no-open", is_flag=True, help="Only print the address.")
@json_option
def explore_command(words: tuple[str, ...], file: Path | None, with_traces: bool, no_open: bool, as_json: bool) -> None:
    """Browse the graph, claims and dead ends in a browser.

    \b
    rmem explore claim:C2
    rmem explore --export memory.html
    """
    if file:
        from rmem_graph.web.export import export_page

        if words:
            raise click.UsageError("--export writes the whole project, so it takes no ID.")
        emit(export_page(workspace(), file, traces=with_traces), _exported, as_json=as_json)
        return
    if with_traces:
        raise click.UsageError("--with-traces goes with --export; the served page always has the traces.")
    from rmem_graph.service.opening import open_browser, serve

    project = client()
    served = serve(project.root, project.call("show", name=" ".join(words))["id"] if words else None)
    emit(served, _directions, as_json=as_json)
    if not (no_open or as_json or served.ssh):
        open_browser(project.root, served.url)


def _exported(page: Json) -> str:
    left_out = page["traces_left_out"]
    note = f" Left out {counted(left_out, 'reviewer trace')}; --with-traces adds them." if left_out else ""
    return f"Wrote {page['path']}: {counted(page['records'], 'record')}, {page['bytes'] / 1e6:.1f} MB.{note}"


def _directions(served: Json) -> str:
    lines = [served["url"], "The address holds a key to this project's notes; share an --export instead."]
    if served["ssh"]:
        lines += ["", "If this is a remote machine, run this on your own, then open the address there:", served["ssh"]]
    return "\n".join(lines)
