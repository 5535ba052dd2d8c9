"""`init`, `log` and `todo`."""

import copy
import json
import sys
from typing import IO, Any

import click

from rmem_graph.cli.inputs import TEXT_FILE, from_here, pairs, text_of, text_or_stdin
from rmem_graph.cli.options import client, json_option
from rmem_graph.cli.output import Json, emit, headline


def changes(change: Json) -> str:
    """The records and edges that a command wrote, or else the files."""
    lines = [headline(record) for record in change["records"]]
    lines += [f"{edge['from']} {edge['type']} → {edge['to']}" for edge in change["edges"]]
    return "\n".join(lines or [f"Wrote {path}" for path in change["files"]]) or "Nothing changed."


@click.command("init")
@json_option
def init_command(as_json: bool) -> None:
    """Create the missing memory, wiki and stage files.

    \b
    rmem init
    """
    emit(client().memory.log.init(), changes, as_json=as_json)


@click.group("log")
def log_command() -> None:
    """Record a session, note, decision, finding or checkpoint.

    \b
    rmem log note "PCEN lifts recall to 0.61"
    """


def _unique_keys(items: list[tuple[str, Any]]) -> dict[str, Any]:
    seen: dict[str, Any] = {}
    for key, value in items:
        if key in seen:
            raise ValueError(f"the key {key!r} is given twice")
        seen[key] = value
    return seen


@log_command.command("session")
@click.argument("file", type=TEXT_FILE, required=False)
@click.option("--payload-json", metavar="JSON", help="The payload itself, in place of FILE or stdin.")
@json_option
def session(file: IO[bytes] | None, payload_json: str | None, as_json: bool) -> None:
    """Record a whole session from JSON, all or nothing.

    \b
    rmem log session --payload-json '{"session_goal": "Tune PCEN", "todos": ["Run five seeds"]}'
    """
    if file and payload_json is not None:
        raise click.UsageError("Give the payload once: as FILE or with --payload-json.")
    if not file and payload_json is None and sys.stdin.isatty():
        raise click.UsageError("Give the payload as FILE, with --payload-json or on stdin.")
    text = (text_of(file) or "") if file else text_or_stdin("-" if payload_json is None else payload_json)
    try:
        payload = json.loads(text, object_pairs_hook=_unique_keys, strict=False)
    except (ValueError, RecursionError) as error:
        cause = error if text.strip() else "it is empty"
        raise click.UsageError(f"The payload is not valid JSON: {cause}. Nothing was written.") from error
    emit(client().memory.log.session(payload), changes, as_json=as_json)


log_session_command = copy.copy(session)
log_session_command.name, log_session_command.hidden = "log-session", True


@log_command.command("note")
@click.argument("text")
@click.option("--title", metavar="TEXT", help="By default, the first line.")
@click.option("--phase", metavar="PHASE", help="A research phase, such as modeling.")
@json_option
def note(text: str, as_json: bool, **given: Any) -> None:
    """Add a note to the devlog. With - as TEXT, read it from stdin.

    \b
    rmem log note "The River site needs a longer time constant" --phase modeling
    """
    emit(client().memory.log.note(text_or_stdin(text), **given), changes, as_json=as_json)


@log_command.command("decision")
@click.argument("text")
@click.option("--why", metavar="TEXT", help="The reason.")
@click.option("--alternative", "alternatives", metavar="TEXT", multiple=True, help="An option that was turned down.")
@click.option("--supersedes", metavar="ID", multiple=True, help="A decision that this one replaces.")
@json_option
def decision(text: str, as_json: bool, **given: Any) -> None:
    """Record a decision, why it was taken and what was turned down.

    \b
    rmem log decision "Use PCEN" --why "It adds nine points" --alternative "Log-mel"
    """
    emit(client().memory.log.decision(text_or_stdin(text), **given), changes, as_json=as_json)


@log_command.command("finding")
@click.argument("title")
@click.argument("text", default="")
@click.option("--verdict", metavar="VERDICT", help="succeeded, mixed or failed. A failure is kept as a dead end.")
@click.option("--why", metavar="TEXT", help="Why it came out so.")
@json_option
def finding(title: str, text: str, as_json: bool, **given: Any) -> None:
    """Add a finding to findings.md. With - as TEXT, read it from stdin.

    \b
    rmem log finding "Mixup on spectrograms" --verdict failed --why "It blurs short calls"
    """
    emit(client().memory.log.finding(title, text_or_stdin(text), **given), changes, as_json=as_json)


@log_command.command("checkpoint")
@click.argument("name")
@click.option("--purpose", metavar="TEXT", help="Why this moment matters.")
@click.option("--context", metavar="TEXT", help="Anything else to remember about it.")
@click.option("--tag", metavar="TAG", help="Such as milestone, experiment or backup.")
@json_option
def checkpoint(as_json: bool, **given: Any) -> None:
    """Name the current state and git commit. The name then works as a date.

    \b
    rmem log checkpoint before-rewrite --tag milestone
    """
    emit(client().memory.log.checkpoint(**given), changes, as_json=as_json)


@log_command.command("stage")
@click.argument("words", metavar="[STAGE] [FIELD=VALUE]...", nargs=-1)
@click.option("--next", "next_step", metavar="TEXT", help="The next step.")
@click.option("--task", "tasks", metavar="TEXT", multiple=True, help="A running task; these replace active_tasks.")
@json_option
def stage(words: tuple[str, ...], next_step: str | None, tasks: tuple[str, ...], as_json: bool) -> None:
    """Update Pipeline Status in CLAUDE.md or AGENTS.md.

    \b
    rmem log stage training --next "Score the River fold" training_status="running on GPU 0"
    """
    name = words[0] if words and "=" not in words[0] else None
    fields: dict[str, Any] = pairs(words[name is not None :])
    fields |= ({"active_tasks": list(tasks)} if tasks else {}) | ({} if next_step is None else {"next": next_step})
    emit(client().memory.log.stage(name, fields=fields), changes, as_json=as_json)


@log_command.command("output")
@click.argument("path", metavar="FILE")
@click.option("--description", metavar="TEXT", help="What the file is.")
@click.option("--skill", metavar="NAME", help="The skill that wrote it.")
@click.option("--stage", metavar="STAGE", help="By default, the stage in Pipeline Status.")
@json_option
def output(path: str, as_json: bool, **given: Any) -> None:
    """Keep a dated copy of a file and list it in MANIFEST.md.

    \b
    rmem log output refine-logs/EXPERIMENT_PLAN.md --description "Plan after review"
    """
    emit(client().memory.log.output(from_here(path), **given), changes, as_json=as_json)


@click.group("todo")
def todo_command() -> None:
    """Add a todo, or mark one done.

    \b
    rmem todo add "Run five seeds" --priority high
    """


@todo_command.command("add")
@click.argument("text")
@click.option("--priority", metavar="PRIORITY", help="high, medium or low.")
@click.option("--category", metavar="WORD", help="Such as data or writing.")
@json_option
def add(as_json: bool, **given: Any) -> None:
    """Add a todo.

    \b
    rmem todo add "Run five seeds" --priority high --category robustness
    """
    emit(client().memory.todo.add(**given), changes, as_json=as_json)


@todo_command.command("done")
@click.argument("name", metavar="TODO")
@click.option("--note", metavar="TEXT", help="How it came out.")
@json_option
def done(as_json: bool, **given: Any) -> None:
    """Tick a todo, named by its id or a few of its words.

    \b
    rmem todo done "five seeds" --note "stable"
    """
    emit(client().memory.todo.done(**given), changes, as_json=as_json)
