"""What `trace`, `referee` and `meta` share: the reviewer's flags, and how its judgement is printed."""

import click

from rmem_graph.cli.inputs import TEXT_FILE
from rmem_graph.cli.options import options
from rmem_graph.cli.output import Json, emit

reviewer_options = options(
    click.option(
        "--reviewer", metavar="COMMAND", help="Reads a prompt and prints a review. By default, your config's."
    ),
    click.option("--timeout", metavar="SECONDS", type=float, default=900, help="For the reviewer; 900 by default."),
    click.option("--print-prompt", is_flag=True, help="Print what would be sent, and change nothing."),
    click.option(
        "--response-file",
        "response",
        type=TEXT_FILE,
        metavar="FILE",
        help="Hand in a reply got another way; - is stdin.",
    ),
    click.option("--model", default="", metavar="NAME", help="The reviewer's model, for the trace."),
)


def print_prompt_of(prompt: str, as_json: bool) -> None:
    emit({"prompt": prompt}, lambda result: result["prompt"], as_json=as_json)


def score(item: Json) -> str:
    return f"{item['score']:g}/{item['scale']}" if item["score"] is not None else "-"


def numbered(items: list[str]) -> str:
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))
