"""What commands read besides their flags: files, stdin, paths and `FIELD=VALUE` words."""

import os
import sys
from typing import IO

import click

from indexers.decoding import detect_encoding
from rmem_graph.cli.options import named_folder

TEXT_FILE = click.File("rb")


def text_of(stream: IO[bytes] | None) -> str | None:
    """A whole file or stdin, in whatever encoding it was saved."""
    if stream is None:
        return None
    data = stream.read()
    return data.decode(detect_encoding(data), "replace")


def text_or_stdin(given: str) -> str:
    return (text_of(sys.stdin.buffer) or "") if given == "-" else given


def from_here(path: str) -> str:
    """A path is taken from the working directory if it exists there, unless -C names the project."""
    return os.path.abspath(path) if not named_folder() and os.path.exists(path) else path


def pairs(given: tuple[str, ...]) -> dict[str, str]:
    """`FIELD=VALUE` arguments."""
    if wrong := [text for text in given if "=" not in text[1:]]:
        raise click.UsageError(f"Expected FIELD=VALUE, not {wrong[0]!r}.")
    return dict(text.split("=", 1) for text in given)
