"""`ask` and `tried`."""

from typing import Any

import click

from rmem_graph.cli.options import COUNT, client, filter_options, json_option, named_folder
from rmem_graph.cli.output import Json, emit, own_text, place, warn
from rmem_graph.places import is_project
from rmem_graph.service.client import Client

_all_option = click.option("--all", "all_projects", is_flag=True, help="Search every project of `rmem projects` too.")
# A question may begin with a dash, as in "--seed flag".
_ANY_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


def _text(words: tuple[str, ...]) -> str:
    """Unquoted words are one question, but a mistyped option is not part of it."""
    context = click.get_current_context()
    if words == ("-h",):
        click.echo(context.get_help())
        context.exit()
    if stray := [word for word in words if len(words) > 1 and word.startswith("--") and " " not in word]:
        known = [name for parameter in context.command.params for name in parameter.opts]
        raise click.NoSuchOption(stray[0], possibilities=known, ctx=context)
    return " ".join(words)


def _asked(all_projects: bool) -> Client:
    """Outside any project, --all means just the listed ones, and the first of them takes the question."""
    here = client()
    if not all_projects or named_folder() or is_project(here.root):
        return here
    from pathlib import Path

    from rmem_graph.projects import Projects

    return next((Client(project.path) for project in Projects(Path(here.root)).list().projects if project.exists), here)


@click.command("ask", context_settings=_ANY_TEXT)
@click.argument("question", nargs=-1, required=True)
@click.option("--limit", type=COUNT, metavar="N", help="At most this many hits; 5 unless there is a budget.")
@click.option(
    "--budget", type=COUNT, metavar="CHARS", help="Print the best sentences that fit in this many characters."
)
@click.option("--mode", type=click.Choice(["hybrid", "keyword", "vector"]), default="hybrid", help="How to match.")
@filter_options
@click.option("--all-versions", is_flag=True, help="Search dated copies of stage files too.")
@_all_option
@click.option("--explain", is_flag=True, help="Show the signals and the edge behind each hit.")
@click.option("--rerank", is_flag=True, help="Reorder the best passages with a cross-encoder (English; slower).")
@json_option
def ask_command(question: tuple[str, ...], as_json: bool, **arguments: Any) -> None:
    """Find the passages that answer a question.

    \b
    rmem ask "why did we drop the denoiser?" --budget 2000
    """
    answer = _asked(arguments["all_projects"]).call("ask", question=_text(question), **arguments)
    explanation = _explanation(answer) if arguments["explain"] and not as_json else ""
    emit(answer, lambda _: answer["text"] + ("" if arguments["budget"] else explanation), as_json=as_json)
    if explanation and arguments["budget"]:
        warn(explanation.rstrip())


def _explanation(answer: Json) -> str:
    lines = ["", "Scores, in standard deviations above the average passage:"]
    for number, hit in enumerate(answer["hits"], 1):
        signals = " ".join(f"{name} {value:+.2f}" for name, value in hit["signals"].items())
        lines.append(f"{number}. {hit['id']}  {hit['score']:.2f} = {signals}")
        lines += [f"   via {edge['from']} —{edge['type']}→ {edge['to']} ({place(edge)})" for edge in hit["via"]]
    return "\n".join(lines) + "\n" if answer["hits"] else ""


@click.command("tried", context_settings=_ANY_TEXT)
@click.argument("proposal", nargs=-1, required=True)
@click.option("--limit", type=COUNT, default=5, metavar="N", help="At most this many matches; 5 by default.")
@_all_option
@json_option
def tried_command(proposal: tuple[str, ...], as_json: bool, **arguments: Any) -> None:
    """Check whether an idea was tried, rejected or scooped before.

    \b
    rmem tried "clean up the audio before detection"
    """
    emit(
        _asked(arguments["all_projects"]).call("tried", proposal=_text(proposal), **arguments),
        own_text,
        as_json=as_json,
    )
