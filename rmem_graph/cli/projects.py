"""`projects`."""

import click

from rmem_graph.cli.options import client, json_option
from rmem_graph.cli.output import Json, emit, table


def _listing(result: Json) -> str:
    rows = [
        (project["name"], project["path"], "" if project["exists"] else "missing") for project in result["projects"]
    ]
    return table(rows) or "No projects yet. Run `rmem projects add` in each."


@click.group("projects")
def projects_command() -> None:
    """Keep the list of projects that --all searches.

    \b
    rmem projects add
    """


@projects_command.command("add")
@click.argument("folder", required=False, type=click.Path(file_okay=False))
@click.option("--name", metavar="NAME", help="What hits call it; by default, its folder's name.")
@json_option
def add(folder: str | None, name: str | None, as_json: bool) -> None:
    """Add a folder, or this project.

    \b
    rmem projects add ~/work/birdsong
    """
    emit(client().memory.projects.add(folder, name=name), _listing, as_json=as_json)


@projects_command.command("list")
@json_option
def list_projects(as_json: bool) -> None:
    """List the projects, and mark the missing ones.

    \b
    rmem projects list
    """
    emit(client().memory.projects.list(), _listing, as_json=as_json)


@projects_command.command("remove")
@click.argument("name")
@json_option
def remove(name: str, as_json: bool) -> None:
    """Take one off the list, by name or folder. Its files stay.

    \b
    rmem projects remove birdsong
    """
    emit(client().memory.projects.remove(name), _listing, as_json=as_json)
