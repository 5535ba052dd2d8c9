"""`lint`."""

import click

from rmem_graph.cli.options import client, json_option
from rmem_graph.cli.output import emit, own_text


@click.command("lint")
@click.option("--rule", metavar="RULE", multiple=True, help="Only this rule, with all of its findings.")
@click.option("--full", is_flag=True, help="Print every finding, not the first few of each rule.")
@click.option("--report", is_flag=True, help="Also write LINT_REPORT.md, in the wiki if there is one.")
@click.option("--strict", is_flag=True, help="Exit 1 on any error or warning, for CI.")
@json_option
def lint_command(rule: tuple[str, ...], full: bool, report: bool, strict: bool, as_json: bool) -> None:
    """Find broken links, contradictions and neglected pages.

    \b
    rmem lint --strict
    """
    project = client()
    if report:
        from rmem_graph.results import to_json

        result = to_json(project.memory.report.lint(rule=rule, full=full, write=True))
    else:
        result = project.call("report.lint", rule=rule, full=full)
    emit(result, own_text, as_json=as_json)
    if strict and not result["passed"]:
        raise click.exceptions.Exit(1)
