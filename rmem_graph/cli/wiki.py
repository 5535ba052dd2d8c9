"""`wiki`: the ARIS helper's commands, and `add`, `update` and `verdict`."""

import os
from collections.abc import Callable
from typing import IO, Any

import click

from indexers.decoding import decode
from rmem_graph.cli.inputs import TEXT_FILE, from_here, pairs
from rmem_graph.cli.log import changes
from rmem_graph.cli.options import COUNT, client, json_option, options
from rmem_graph.cli.output import Json, emit, pack_written
from rmem_graph.places import default_root, is_project

_folder_argument = options(click.argument("wiki", required=False), json_option)
_folder_option = options(
    click.option("--wiki", metavar="DIR", help="The wiki's folder. By default, research-wiki."), json_option
)


class _EitherSpelling(click.Group):
    """`add-edge` is `add_edge`."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return super().get_command(ctx, cmd_name.replace("-", "_"))


@click.group("wiki", cls=_EitherSpelling)
def wiki_command() -> None:
    """Keep papers, ideas, experiments, claims and their edges.

    \b
    rmem wiki add idea "Mix recorded rain into training" --gap G1
    """


def _run(method: str, as_json: bool, render: Callable[[Json], str] = changes, **arguments: Any) -> None:
    """Without -C, a wiki outside the current project is in the project around it, as it is for the helper."""
    if folder := arguments.get("wiki"):
        arguments["wiki"] = folder = from_here(folder)
        top, root = click.get_current_context().find_root().params, client().root
        at_home = is_project(root) and os.path.abspath(folder).startswith(root + os.sep)
        parent = os.path.dirname(os.path.abspath(folder))
        if os.path.isabs(folder) and not (top.get("folder") or at_home or folder == root) and os.path.isdir(parent):
            top["folder"] = default_root(parent)
    emit(getattr(client().memory.wiki, method)(**arguments), render, as_json=as_json)


@wiki_command.command("init")
@_folder_argument
def init(**given: Any) -> None:
    """Create what is missing of a wiki.

    \b
    rmem wiki init
    """
    _run("init", **given)


@wiki_command.command("slug")
@click.argument("title")
@click.option("--author", metavar="NAME", default="", help="The first author.")
@click.option("--year", type=int, metavar="YEAR", default=0, help="The year.")
@json_option
def slug(as_json: bool, **given: Any) -> None:
    """Print the slug that a paper would get.

    \b
    rmem wiki slug "Adaptive Gain in the Field" --author Estuary --year 2024
    """
    emit({"slug": client().memory.wiki.slug(**given)}, lambda result: result["slug"], as_json=as_json)


@wiki_command.command("add")
@click.argument("kind", type=click.Choice(["idea", "experiment", "claim", "gap"]))
@click.argument("title")
@click.option("--id", "name", metavar="ID", help="By default, the next number or words of the title.")
@click.option("--text", metavar="TEXT", help="The proposal, setup, statement or description.")
@click.option("--tags", metavar="A,B", help="Tags.")
@click.option("--based-on", metavar="PAPER", multiple=True, help="A paper that inspired the idea.")
@click.option("--gap", "gaps", metavar="GAP", multiple=True, help="A gap that the idea addresses.")
@click.option("--tests", metavar="ID", multiple=True, help="An idea or claim that the experiment tests.")
@click.option("--set", "fields", metavar="FIELD=VALUE", multiple=True, help="Any other frontmatter field.")
@_folder_option
def add(fields: tuple[str, ...], **given: Any) -> None:
    """Add an idea, an experiment, a claim or a gap.

    \b
    rmem wiki add idea "Mix recorded wind into training" --gap G2 --text "As for rain."
    """
    _run("add", fields=pairs(fields), **given)


@wiki_command.command("update")
@click.argument("name", metavar="ID")
@click.argument("fields", metavar="FIELD=VALUE...", nargs=-1, required=True)
@_folder_option
def update(fields: tuple[str, ...], **given: Any) -> None:
    """Set a page's fields, or a gap's status.

    \b
    rmem wiki update idea:wake-gate stage=archived failure_notes="It misses short calls"
    """
    _run("update", fields=pairs(fields), **given)


@wiki_command.command("verdict")
@click.argument("experiment")
@click.argument("verdict", metavar="yes|partial|no")
@click.option("--claim", "claims", metavar="ID", multiple=True, help="A claim that the result bears on.")
@click.option("--idea", "ideas", metavar="ID", multiple=True, help="An idea that the result bears on.")
@click.option("--evidence", metavar="TEXT", help="What was measured.")
@click.option("--why", metavar="TEXT", help="Why it failed, or only partly worked.")
@click.option("--title", metavar="TEXT", help="The title of a new experiment page.")
@_folder_option
def verdict(**given: Any) -> None:
    """Record a result. Sets its page, edges, claim status and idea outcome.

    \b
    rmem wiki verdict exp:wind no --idea wind-mixing --evidence "0.68 to 0.61" --why "Gusts mask calls"
    """
    _run("verdict", **given)


@wiki_command.command("add_edge")
@click.option("--from", "source", metavar="ID", required=True, help="Where the edge starts.")
@click.option("--to", "target", metavar="ID", required=True, help="Where it ends.")
@click.option("--type", "type", metavar="TYPE", required=True, help="Such as extends, tested_by or invalidates.")
@click.option("--evidence", metavar="TEXT", default="", help="Why the edge holds.")
@click.option("--force", is_flag=True, help="Accept an unknown type, or an id that has no page yet.")
@_folder_argument
def add_edge(**given: Any) -> None:
    """Add an edge, after checking its ids and its type.

    \b
    rmem wiki add_edge --from idea:active-labelling --to gap:G2 --type addresses_gap
    """
    _run("add_edge", **given)


@wiki_command.command("ingest_paper")
@click.option("--arxiv-id", metavar="ID", help="An arXiv id or address; the rest is then fetched.")
@click.option("--title", metavar="TEXT", help="The title.")
@click.option("--authors", metavar="A,B", help="The authors.")
@click.option("--year", type=int, metavar="YEAR", help="The year.")
@click.option("--venue", metavar="TEXT", help="The journal or conference.")
@click.option("--external-id-doi", "--doi", "doi", metavar="DOI", help="The DOI.")
@click.option("--thesis", metavar="TEXT", help="The paper in one line.")
@click.option("--tags", metavar="A,B", help="Tags.")
@click.option("--update-on-exist", is_flag=True, help="Refresh a known paper's metadata; its notes stay.")
@_folder_argument
def ingest_paper(**given: Any) -> None:
    """Add a paper, from arXiv or by hand.

    \b
    rmem wiki ingest_paper --title "Wind Noise in Forests" --authors "A. Ridge" --year 2025
    """
    _run("ingest_paper", **given)


@wiki_command.command("sync")
@click.option("--arxiv-ids", metavar="A,B", default="", help="arXiv ids.")
@click.option("--from-file", type=TEXT_FILE, metavar="FILE", help="One arXiv id a line, or a BibTeX file.")
@click.option("--update-on-exist", is_flag=True, help="Refresh known papers' metadata; their notes stay.")
@_folder_argument
def sync(arxiv_ids: str, from_file: IO[bytes] | None, **given: Any) -> None:
    """Add many papers, from arXiv ids or BibTeX. Thank you to arXiv for its open metadata.

    \b
    rmem wiki sync --from-file library.bib
    """
    text = decode("", from_file.read())[0] if from_file else ""
    is_bibtex = any(line.lstrip().startswith("@") for line in text.split("\n"))
    listed = [line.partition("#")[0] for line in ([] if is_bibtex else text.split("\n"))]
    ids = " ".join([arxiv_ids, *listed]).replace(",", " ").split()
    _run("sync", arxiv_ids=ids, bibtex=text if is_bibtex else None, **given)


@wiki_command.command("rebuild_index")
@_folder_argument
def rebuild_index(**given: Any) -> None:
    """Write index.md and generated Connections again.

    \b
    rmem wiki rebuild_index
    """
    _run("rebuild_index", **given)


@wiki_command.command("rebuild_query_pack")
@click.option("--max-chars", type=COUNT, metavar="CHARS", help="The pack's budget.")
@_folder_argument
def rebuild_query_pack(**given: Any) -> None:
    """Write query_pack.md again.

    \b
    rmem wiki rebuild_query_pack --max-chars 8000
    """
    _run("rebuild_query_pack", render=pack_written, **given)


@wiki_command.command("stats")
@_folder_argument
def stats(**given: Any) -> None:
    """Count pages and edges.

    \b
    rmem wiki stats
    """
    _run("stats", render=_STATS.format_map, **given)


_STATS = """\
📚 Research Wiki Stats
Papers:      {papers}
Ideas:       {ideas} ({ideas_failed} failed, {ideas_succeeded} succeeded)
Experiments: {experiments}
Claims:      {claims} ({claims_supported} supported, {claims_invalidated} invalidated)
Edges:       {edges}
Wiki root:   {wiki}"""


@wiki_command.command("log")
@click.argument("words", metavar="[WIKI] MESSAGE", nargs=-1, required=True)
@json_option
def log(words: tuple[str, ...], as_json: bool) -> None:
    """Add a line to the wiki's log.md.

    \b
    rmem wiki log "Reread the calibration papers"
    """
    if len(words) > 2:
        raise click.UsageError("Put the message in quotes.")
    _run("log", as_json, message=words[-1], wiki=words[0] if len(words) == 2 else None)
