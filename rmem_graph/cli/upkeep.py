"""`index`, `watch`, `service` and `doctor`."""

import os
from contextlib import suppress

import click

from rmem_graph.cli.options import COUNT, client, json_option
from rmem_graph.cli.output import Json, emit, place, say, warn
from rmem_graph.errors import RmemError
from rmem_graph.reports.wording import counted
from rmem_graph.service.address import service_file
from rmem_graph.service.client import service_allowed


@click.command("index")
@click.option("--rebuild", is_flag=True, help="Throw the index away first.")
@click.option("--no-vectors", is_flag=True, help="Keywords and graph only; do not wait for the model.")
@click.option("--all-versions", is_flag=True, help="Embed dated copies of stage files too.")
@json_option
def index_command(rebuild: bool, no_vectors: bool, all_versions: bool, as_json: bool) -> None:
    """Index everything now and wait for the vectors.

    Other commands index what they need by themselves.

    \b
    rmem index --no-vectors
    """
    report = client().call("index", rebuild=rebuild, vectors=not no_vectors, all_versions=all_versions)
    emit(report, _indexed, as_json=as_json)
    for problem in () if as_json else report["problems"]:
        warn(f"{place(problem)}: {problem['message']}")


def _indexed(report: Json) -> str:
    sizes = ", ".join(counted(report[f"{noun}s"], noun) for noun in ("file", "record", "chunk"))
    return f"{sizes}; {report['embedded_now']:,} embedded now; {counted(len(report['problems']), 'problem')}."


@click.command("watch")
@click.option("--poll", is_flag=True, help="Scan every second, for mounts that send no events.")
@json_option
def watch_command(poll: bool, as_json: bool) -> None:
    """Keep the index and the pack current, in the foreground.

    It also answers other commands, in place of the background service. With --json, each line is an object.

    \b
    rmem watch --poll
    """
    import json
    import logging

    from rmem_graph.service import control
    from rmem_graph.service.main import reside

    class Printer(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            time, message = logging.Formatter().formatTime(record, "%Y-%m-%dT%H:%M:%S"), record.getMessage()
            say(json.dumps({"time": time, "message": message}) if as_json else f"{time[11:]} {message}")

    log = logging.getLogger("rmem")
    log.addHandler(Printer())
    log.setLevel(logging.INFO)
    root, listen = client().root, service_allowed()
    if listen:
        control.stop(root)
    with suppress(KeyboardInterrupt):
        reside(root, listen=listen, forever=True, poll=poll)


@click.group("service")
def service_command() -> None:
    """Control the background process that makes answers instant.

    \b
    rmem service status
    """


def _state(status: Json) -> str:
    return (
        f"Running as process {status['pid']}, watching by {status['watcher']}." if status["running"] else "Not running."
    )


@service_command.command("start")
@json_option
def start(as_json: bool) -> None:
    """Start it now. The first question would start it anyway.

    \b
    rmem service start
    """
    from rmem_graph.service import control

    project = client()
    if not service_allowed():
        raise RmemError(
            "No service can run here: RMEM_NO_SERVICE is set, or sockets are forbidden. Commands work without it."
        )
    control.start(project.root)
    emit(control.status(project.root), _state, as_json=as_json)


@service_command.command("stop")
@json_option
def stop(as_json: bool) -> None:
    """Save the index and stop it.

    \b
    rmem service stop
    """
    from rmem_graph.service import control

    root = client().root
    said = "Stopped." if control.is_alive(root) else "It was not running."
    control.stop(root)
    emit(control.status(root), lambda _: said, as_json=as_json)


@service_command.command("status")
@json_option
def status(as_json: bool) -> None:
    """Say whether it is running.

    \b
    rmem service status
    """
    from rmem_graph.service import control

    emit(control.status(client().root), _state, as_json=as_json)


@service_command.command("logs")
@click.option("--limit", type=COUNT, default=50, metavar="N", help="The last N lines; 50 by default.")
@json_option
def logs(limit: int, as_json: bool) -> None:
    """Print the end of its log.

    \b
    rmem service logs --limit 20
    """
    path, lines = service_file(client().root, "log"), []
    if os.path.exists(path):
        with open(path, encoding="utf-8", errors="replace") as log:
            lines = log.read().splitlines()[-limit:]
    emit({"path": path, "lines": lines}, lambda _: "\n".join(lines) or "The service has not run yet.", as_json=as_json)


@click.command("doctor")
@json_option
def doctor_command(as_json: bool) -> None:
    """Check sources, model, index and service, and say how to mend faults.

    \b
    rmem doctor
    """
    emit(client().call("doctor"), _diagnosis, as_json=as_json)


def _diagnosis(diagnosis: Json) -> str:
    lines = []
    for check in diagnosis["checks"]:
        lines.append(f"{'ok   ' if check['ok'] else 'FAULT'} {check['name']:<9} {check['summary']}")
        lines += [f"{'':16}{detail}" for detail in check["details"]]
        if check["remedy"]:
            lines.append(f"{'':16}→ {check['remedy']}")
    return "\n".join(lines)
