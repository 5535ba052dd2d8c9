"""`report`, and research-memory's `bootstrap` and `query`."""

import os
from typing import Any

import click

from rmem_graph.cli.inputs import pairs
from rmem_graph.cli.options import (
    COUNT,
    client,
    json_option,
    options,
    period_options,
    phase_option,
)
from rmem_graph.cli.output import Json, emit, own_text, place, table
from rmem_graph.reports.wording import fit

_period_options = options(
    period_options,
    click.option("--from", "--from-date", "from_date", hidden=True),
    click.option("--to", "--to-date", "to_date", hidden=True),
    click.option("--last", hidden=True),
)


def _period(arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments, with research-memory's spellings of a period turned into `since` and `until`."""
    starts = [arguments.pop(name, None) for name in ("since", "from_date", "last")]
    starts += [span for name, span in (("last_week", "7d"), ("last_month", "30d")) if arguments.pop(name, None)]
    ends = [arguments.pop(name, None) for name in ("until", "to_date")]
    for name, given in (("since", starts), ("until", ends)):
        if len(values := set(filter(None, given))) > 1:
            raise click.UsageError(f"The period is given twice ({' and '.join(sorted(values))}). Use --{name} once.")
        arguments[name] = next(iter(values), None)
    return arguments


def _print(name: str, as_json: bool, arguments: dict[str, Any]) -> None:
    emit(client().call(f"report.{name}", **arguments), own_text, as_json=as_json)


@click.group("report")
def report_command() -> None:
    """Status, focus, timeline and other reports, each with citations.

    \b
    rmem report timeline --since 30d
    """


@report_command.command()
@json_option
def status(as_json: bool) -> None:
    """The objective, the last entry, the phase and the counts.

    \b
    rmem report status
    """
    _print("status", as_json, {})


@report_command.command()
@click.option("--hours", type=float, default=4, metavar="N", help="The time you have; 4 by default.")
@click.option("--energy", type=click.Choice(["high", "normal", "low"]), default="normal", help="How fresh you are.")
@click.option(
    "--mode",
    type=click.Choice(["deep", "varied", "quick"]),
    default="varied",
    help="One subject, a mix of subjects (the default), or small tasks first.",
)
@json_option
def focus(as_json: bool, **arguments: Any) -> None:
    """One priority for today, a few other tasks, and what can wait.

    \b
    rmem report focus --hours 2 --energy low
    """
    _print("focus", as_json, arguments)


@report_command.command()
@_period_options
@click.option("--kind", metavar="KIND", multiple=True, help="Such as decision, experiment or finding.")
@phase_option
@json_option
def timeline(as_json: bool, **arguments: Any) -> None:
    """What happened, day by day; the last 14 days by default.

    \b
    rmem report timeline --since 2026-05 --kind decision
    """
    _print("timeline", as_json, _period(arguments))


@report_command.command()
@_period_options
@json_option
def summary(as_json: bool, **arguments: Any) -> None:
    """The aim, findings, decisions and open questions.

    \b
    rmem report summary
    """
    _print("summary", as_json, _period(arguments))


@report_command.command()
@_period_options
@click.option("--last-week", is_flag=True, hidden=True)
@click.option("--last-month", is_flag=True, hidden=True)
@click.option(
    "--format",
    type=click.Choice(["report", "weekly", "monthly"]),
    default="report",
    help="A full report (the default), a short weekly update, or a month with its weeks counted.",
)
@json_option
def review(as_json: bool, **arguments: Any) -> None:
    """What a period achieved; the last 7 days by default.

    \b
    rmem report review --since 2026-05 --until 2026-05 --format monthly
    """
    _print("review", as_json, _period(arguments))


@report_command.command()
@_period_options
@json_option
def insights(as_json: bool, **arguments: Any) -> None:
    """Old todos, stale decisions, repeated runs and the balance of phases.

    \b
    rmem report insights
    """
    _print("insights", as_json, _period(arguments))


@report_command.command()
@click.option("--sort", metavar="METRIC", help="Best first by this metric; by date otherwise.")
@click.option(
    "--ascending/--descending",
    default=None,
    help="By default a loss, an error, a time or a p-value ascends, and any other metric descends.",
)
@click.option("--metric", metavar="METRIC", multiple=True, help="Show these metrics instead of the commonest.")
@click.option("--where", metavar="FIELD=VALUE", multiple=True, help="A CSV column or a frontmatter field.")
@phase_option
@_period_options
@click.option("--limit", type=COUNT, metavar="N", help="At most this many runs.")
@json_option
def experiments(as_json: bool, where: tuple[str, ...], **arguments: Any) -> None:
    """Compare runs in a table, sorted by a metric.

    \b
    rmem report experiments --sort recall --where hypothesis=H1
    """
    emit(client().call("report.experiments", where=pairs(where), **_period(arguments)), _comparison, as_json=as_json)


def _comparison(comparison: Json) -> str:
    from indexers.markdown import plain

    def cell(value: float | str) -> str:
        return fit(plain(value), 24) if isinstance(value, str) else f"{value:.{10 if abs(value) >= 1e5 else 6}g}"

    arrows = {comparison["sort"]: " ↑" if comparison["ascending"] else " ↓"}
    header = ["run", "date", *(plain(name) + arrows.get(name, "") for name in comparison["metrics"])]
    rows = [
        [
            run["id"],
            (run["date"] or "-")[:10],
            *(cell(run["metrics"].get(name, "-")) for name in comparison["metrics"]),
            run["standing"] or "-",
            fit(plain("; ".join(filter(None, (run["title"], run["spec"])))), 70),
            place(run),
        ]
        for run in comparison["runs"]
    ]
    return table([[*header, "verdict", "what", "where"], *rows]) if rows else "No experiment matches."


@report_command.command()
@click.option(
    "--jobs",
    "folders",
    metavar="DIR",
    multiple=True,
    type=click.Path(exists=True, file_okay=False),
    help="Also read the queue or watchdog files in this folder.",
)
@json_option
def jobs(folders: tuple[str, ...], as_json: bool) -> None:
    """Queued, running and failed jobs, and how old that news is.

    \b
    rmem report jobs --jobs ~/.aris_queue/runs
    """
    _print("jobs", as_json, {"folders": [os.path.abspath(folder) for folder in folders]})


_always_json = click.option("--json", is_flag=True, expose_value=False, help="The output is always JSON.")


@click.command("bootstrap")
@_always_json
def bootstrap_command() -> None:
    """Print the project's context as research-memory does.

    \b
    rmem bootstrap
    """
    emit(client().call("report.bootstrap"), str, as_json=True)


@click.command("query")
@click.argument("words", metavar="[QUESTION]", required=False)
@click.option("--question", metavar="TEXT", help="What to look for.")
@_period_options
@phase_option
@click.option("--type", metavar="TYPE", multiple=True, help="devlog, decisions, experiments or any other kind.")
@click.option("--limit", type=COUNT, metavar="N", help="At most this many matches; 10 by default.")
@_always_json
def query_command(words: str | None, question: str | None, **arguments: Any) -> None:
    """Search, and print the matches as research-memory does.

    \b
    rmem query --question "rain mixing" --type decisions
    """
    if (words is None) == (question is None):
        raise click.UsageError('Give one question, as in: rmem query --question "rain mixing"')
    emit(client().call("report.query", question=words or question or "", **_period(arguments)), str, as_json=True)
