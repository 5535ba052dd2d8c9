"""`trace`."""

import sys
from typing import Any

import click

from rmem_graph.cli.inputs import TEXT_FILE, text_of
from rmem_graph.cli.options import client, json_option, period_options
from rmem_graph.cli.output import Json, emit, table
from rmem_graph.cli.reviewing import score
from rmem_graph.reports.wording import counted


@click.group("trace")
def trace_command() -> None:
    """Keep reviewer calls as evidence, and look at them.

    \b
    rmem trace list
    """


@trace_command.command()
@click.option("--skill", metavar="NAME", required=True, help="The skill that made the call.")
@click.option("--purpose", required=True, help="A few words, such as round-1-review.")
@click.option("--model", metavar="NAME", default="", help="The reviewer's model.")
@click.option("--thread-id", metavar="ID", default="", help="The reviewer's conversation.")
@click.option("--prompt", help="What was sent; - is stdin.")
@click.option("--prompt-file", type=TEXT_FILE, metavar="FILE", help="The same, from a file.")
@click.option("--response", help="What came back; - is stdin.")
@click.option("--response-file", type=TEXT_FILE, metavar="FILE", help="The same, from a file.")
@click.option("--tool", default="", help="How the reviewer was reached.")
@click.option("--file", "files", multiple=True, metavar="PATH", help="A file that the reviewer was given.")
@click.option("--status", default="ok", help="ok by default, or such as error for a call that failed.")
@click.option("--duration-ms", type=click.IntRange(0), metavar="N", help="How long the call took.")
@click.option("--mode", type=click.Choice(["full", "meta", "off"]), help="By default ARIS_TRACE_MODE, or full.")
@click.option("--new-run", is_flag=True, help="Start a run, even within an hour of the skill's last call.")
@json_option
def save(as_json: bool, **call: Any) -> None:
    """Save one reviewer call under .aris/traces/.

    \b
    rmem trace save --skill novelty-check --purpose first-pass --prompt-file ask.md --response-file reply.md
    """
    stdin = sys.stdin.buffer
    streams = {part: call.pop(f"{part}_file") for part in ("prompt", "response")}
    for part, stream in streams.items():
        if stream and call[part] is not None:
            raise click.UsageError(f"Give --{part} or --{part}-file, not both.")
        streams[part] = stdin if call[part] == "-" else stream
    if all(stream is stdin for stream in streams.values()):
        raise click.UsageError("Only one of the prompt and the response can come from stdin. Put the other in a file.")
    call |= {part: (text_of(stream) if stream else call[part]) or "" for part, stream in streams.items()}
    emit(client().memory.trace.save(**call), _saved, as_json=as_json)


def _saved(saved: Json) -> str:
    return f"Saved {saved['id']}  {saved['path']}" if saved["id"] else "Tracing is off, so nothing was saved."


@trace_command.command("list")
@click.option("--skill", metavar="NAME", help="Only this skill's calls.")
@period_options
@json_option
def list_traces(as_json: bool, **filters: Any) -> None:
    """List reviewer calls, oldest first.

    \b
    rmem trace list --skill auto-review-loop --since 30d
    """
    emit(client().memory.trace.list(**filters), _listing, as_json=as_json)


def _remarks(trace: Json) -> str:
    status = "" if trace["status"] == "ok" else trace["status"]
    return ", ".join(filter(None, (trace["model"], status, "handed in" * trace["handed_in"])))


def _listing(listing: Json) -> str:
    rows = [(it["id"], it["purpose"], score(it), _remarks(it)) for it in listing["traces"]]
    return table(rows) or "No reviewer call matches. `rmem trace save` and `rmem referee round` record them."


@trace_command.command()
@click.argument("name", metavar="[ID]", required=False)
@json_option
def show(name: str | None, as_json: bool) -> None:
    """Show one call's prompt and response; by default the latest.

    \b
    rmem trace show auto-review-loop/2026-06-09_run01/001
    """
    emit(client().memory.trace.show(name), _page, as_json=as_json)


def _page(page: Json) -> str:
    head = "  ".join(filter(None, (page["id"], page["purpose"], page["date"], _remarks(page))))
    parts = {
        "Error": page["error"],
        "Files": "\n".join(page["files_referenced"]),
        "Prompt": page["prompt"],
        "Response": page["response"] or "No text was kept.",
    }
    return "\n\n".join([f"{head}\n{page['path']}", *(f"## {name}\n{it.strip()}" for name, it in parts.items() if it)])


@trace_command.command()
@click.option("--until", metavar="DATE", help="Runs last used up to this date, or 30d ago.")
@click.option("--keep", type=click.IntRange(0), metavar="N", help="Spare each skill's newest N runs.")
@click.option("--skill", metavar="NAME", help="Only this skill's runs.")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@json_option
def prune(as_json: bool, **choice: Any) -> None:
    """Delete old runs of traces.

    \b
    rmem trace prune --until 90d --keep 3 --dry-run
    """
    emit(client().memory.trace.prune(**choice), _pruned, as_json=as_json)


def _pruned(pruned: Json) -> str:
    done = "Would delete" if pruned["dry_run"] else "Deleted"
    return "\n".join(
        [*pruned["runs"], f"{done} {counted(len(pruned['runs']), 'run')}, {counted(pruned['bytes'], 'byte')}."]
    )
