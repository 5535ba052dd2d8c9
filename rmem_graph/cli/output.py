"""Results go to stdout, and everything else to stderr. Colour appears only in a terminal."""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import click

from indexers.decoding import printable

Json = dict[str, Any]

_COLOURS = {
    **dict.fromkeys(("failed", "refuted", "rejected", "scooped", "superseded"), "red"),
    **dict.fromkeys(("mixed", "partial", "contested", "shelved"), "yellow"),
    **dict.fromkeys(("succeeded", "supported"), "green"),
}
_STANDING = re.compile(rf"(?:(?<=\[)|(?<=, ))(?:{'|'.join(_COLOURS)})(?=[\],])")
_CITATION = re.compile(r"[^\s(]+\.\w{2,8}:\d+")
_HEADING = re.compile(r"^(?:#{1,3} .*|\d+\. .*?(?= \[))", re.MULTILINE)
_PIPED_PROGRESS_SECONDS = 10


def _in_colour(text: str) -> str:
    text = _HEADING.sub(lambda match: click.style(match[0], bold=True), text)
    text = _STANDING.sub(lambda match: click.style(match[0], fg=_COLOURS[match[0]]), text)
    return _CITATION.sub(lambda match: click.style(match[0], fg="cyan"), text)


def say(text: str) -> None:
    """Print a result, ending it with a newline if it has none."""
    text = printable(text)
    if text:
        fancy = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        click.echo(_in_colour(text) if fancy else text, nl=not text.endswith("\n"))


def warn(text: str) -> None:
    click.echo("\r\x1b[K" * sys.stderr.isatty() + printable(text), err=True)


def emit(result: Any, render: Callable[[Json], str], *, as_json: bool) -> None:
    """Print a result (JSON data or one of `Memory`'s dataclasses), and its `notices` on stderr."""
    if not isinstance(result, dict):
        from rmem_graph.results import to_json

        result = to_json(result)
    click.echo("\r\x1b[K" * sys.stderr.isatty(), err=True, nl=False)
    if as_json:
        click.echo(json.dumps(result, ensure_ascii=False, indent=2))
    else:
        say(render(result))
    for notice in result.get("notices", ()):
        warn(notice)


def progress_printer() -> Callable[[str], None]:
    """In a terminal, one line that updates. Elsewhere a line now and then."""
    last = ("", 0.0)

    def show(text: str) -> None:
        nonlocal last
        if sys.stderr.isatty():
            click.echo(f"\r\x1b[K{text}", err=True, nl=False)
        elif text.split()[0] != last[0] or time.monotonic() - last[1] > _PIPED_PROGRESS_SECONDS:
            last = (text.split()[0], time.monotonic())
            warn(text)

    return show


def label(record: Json) -> str:
    """`[kind, standing, day]`."""
    return f"[{', '.join(filter(None, (record['kind'], record['standing'], (record['date'] or '')[:10])))}]"


def place(record: Json) -> str:
    """`path:line` of a record, an edge or a problem."""
    line = record.get("start_line") or record.get("line")
    return f"{record['path']}:{line}" if line else record["path"] or ""


def headline(record: Json) -> str:
    return f"{record['id']} {label(record)} {record['title']}  {place(record)}"


def own_text(result: Json) -> str:
    """The rendering of a result that carries its own."""
    return str(result["text"])


def pack_written(pack: Json) -> str:
    return f"Wrote {pack['path']}: {pack['used']:,} of {pack['budget']:,} characters." if pack["path"] else ""


def table(rows: Iterable[Sequence[str]]) -> str:
    """Aligned columns, counting wide characters double."""
    from unicodedata import east_asian_width

    def width(cell: str) -> int:
        return len(cell) + (0 if cell.isascii() else sum(east_asian_width(char) in "WF" for char in cell))

    rows = list(rows)
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(cell + " " * (size - width(cell)) for cell, size in zip(row, widths, strict=True)).rstrip()
        for row in rows
    )
