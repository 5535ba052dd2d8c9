"""`referee`: the review loop."""

import os
from pathlib import Path
from typing import IO, Any

import click

from rmem_graph.cli.inputs import TEXT_FILE, text_of
from rmem_graph.cli.options import client, json_option
from rmem_graph.cli.output import Json, emit, place, table
from rmem_graph.cli.reviewing import numbered, print_prompt_of, reviewer_options, score
from rmem_graph.reports.wording import fit

_ENDINGS = {
    "passed": "Passed: the loop is over.",
    "capped": "That was the last round, and the score is below {threshold:g}/10. The loop is over.",
    "continuing": "Below {threshold:g}/10. Fix these, then run `rmem referee round` again.",
}


@click.group("referee")
def referee_command() -> None:
    """Have the work reviewed by another model, round by round.

    \b
    rmem referee round paper/main.tex results.csv --reviewer "codex exec"
    """


def _from_root(name: str, root: Path) -> str:
    """A path as the shell completes it, if that is in the project; otherwise it is from the project's root."""
    path = Path(os.path.realpath(name))
    return path.relative_to(root).as_posix() if path.exists() and path.is_relative_to(root) else name


@referee_command.command("round")
@click.argument("files", nargs=-1, type=click.Path())
@click.option("--difficulty", type=click.Choice(["medium", "hard", "nightmare"]), help="Medium, unless the loop says.")
@click.option("--max-rounds", type=click.IntRange(1, 999), metavar="N", help="Stop after this many; 4 by default.")
@click.option("--threshold", type=float, metavar="SCORE", help="Stop at this score out of 10; 6 by default.")
@click.option("--actions", default="", metavar="TEXT", help="What you changed since the last round. Logged, not sent.")
@click.option("--new-loop", is_flag=True, help="Start again from round 1.")
@click.option("--resume", is_flag=True, help="Go on with a loop that has stopped or lain idle for over a day.")
@click.option("--skill", metavar="NAME", help="The skill that runs the loop, for traces and analysis.")
@reviewer_options
@json_option
def round_command(files: tuple[str, ...], print_prompt: bool, as_json: bool, **given: Any) -> None:
    """Run one round of review. Later rounds keep the files and settings.

    \b
    rmem referee round paper/ memory/experiments.csv --difficulty hard
    """
    memory = client().memory
    names = [_from_root(name, memory.root) for name in files]
    asking = {key: given.pop(key) for key in ("reviewer", "timeout", "model", "actions")}
    response = text_of(given.pop("response"))
    if print_prompt:
        print_prompt_of(memory.referee.prompt(names, **given), as_json)
    else:
        emit(memory.referee.round(names, response=response, **asking, **given), _round, as_json=as_json)


@referee_command.command()
@click.argument("rebuttal", metavar="FILE", type=TEXT_FILE)
@reviewer_options
@json_option
def rebut(rebuttal: IO[bytes], response: IO[bytes] | None, print_prompt: bool, as_json: bool, **asking: Any) -> None:
    """Dispute the last round of a hard or nightmare loop; - is stdin.

    \b
    rmem referee rebut rebuttal.md
    """
    referee, text = client().memory.referee, text_of(rebuttal) or ""
    if print_prompt:
        print_prompt_of(referee.prompt(rebuttal=text), as_json)
    else:
        emit(referee.rebut(text, response=text_of(response), **asking), _round, as_json=as_json)


def _round(result: Json) -> str:
    judged = ", ".join(filter(None, (score(result), result["verdict"], "handed in" * result["handed_in"])))
    kept = ", ".join(filter(None, (result["path"], result["trace"])))
    blocks = (
        f"Round {result['round']} of {result['max_rounds']} ({result['difficulty']}): {judged}",
        numbered(result["action_items"]),
        _recurring(result["recurring"]),
        f"{_ENDINGS[result['outcome']].format(**result)}\nThe whole review: {kept}",
    )
    return "\n\n".join(filter(None, blocks))


def _recurring(found: list[Json]) -> str:
    lines = ["## Keeps coming back"] if found else []
    for item in found:
        lines.append(f"- Rounds {', '.join(map(str, item['rounds']))}{'' if item['open'] else ', not since'}")
        lines += [f"    {it['round']}: {it['text']} ({place(it)})" for it in item["wordings"]]
    return "\n".join(lines)


@referee_command.command()
@json_option
def status(as_json: bool) -> None:
    """Show the scores of each review loop, and what comes next.

    \b
    rmem referee status
    """
    emit(client().memory.referee.status(), _status, as_json=as_json)


def _loop(number: int, loop: Json) -> str:
    about = ", ".join(filter(None, (loop["status"], loop["difficulty"])))
    rows = [
        (
            f"  round {it['number']}",
            (it["date"] or "")[:10],
            score(it),
            fit(it["verdict"], 48) + " (handed in)" * it["handed_in"],
            place(it),
        )
        for it in loop["rounds"]
    ]
    return f"## Loop {number}: {' → '.join(map(score, loop['rounds']))} ({about})\n{table(rows)}"


def _status(found: Json) -> str:
    blocks = [*(_loop(number, loop) for number, loop in enumerate(found["loops"], 1)), _recurring(found["recurring"])]
    if found["pending_experiments"]:
        blocks.append("\n".join(["## Pending experiments", *(f"- {it}" for it in found["pending_experiments"])]))
    if upcoming := found["next_round"]:
        blocks.append(f"## Asked for\n{numbered(found['action_items'])}" * bool(found["action_items"]))
        when = "began and did not finish" if found["interrupted"] else "is next"
        blocks.append(f"Round {upcoming} {when}: run `rmem referee round`.")
    return "\n\n".join(filter(None, blocks)) or "No review loop yet. `rmem referee round FILES` starts one."
