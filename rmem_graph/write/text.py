"""Users' text on its way into a note: checked, and escaped wherever it would read as structure."""

import re
from collections.abc import Mapping, Sequence

from indexers.boilerplate import without_boilerplate
from indexers.decoding import printable
from indexers.limits import MAX_LINE_CHARS
from indexers.markdown import RULE, heading, label
from indexers.verbatim import guarded
from rmem_graph.errors import UsageError, did_you_mean

# Leaves room for a label, and for quoting that doubles characters.
_MAX_LINE_CHARS = MAX_LINE_CHARS * 2 // 5
_OPENS = re.compile(r"\s*(?:```|~~~|<!--|</?details|#{1,6}(?:\s|$)|\\[\\#*_`~<>|+-]|[-*+] +\[[ xX✓-]?\]|-+\s*$)")


def block(value: object, field: str, *, required: bool = False) -> str:
    """Printable text with `\\n` line ends, from a string or a number. `field` names it in errors."""
    if value is not None and (isinstance(value, bool) or not isinstance(value, str | int | float)):
        raise UsageError(f"{field} must be text, not {_json_name(value)}.")
    text = printable(re.sub(r"\r\n?", "\n", "" if value is None else str(value))).replace("\xa0", " ").strip()
    if required and not text:
        raise UsageError(f"{field} is empty. Give it some text.")
    first, newline, rest = text.partition("\n")
    return fitting(first.rstrip(" \t") + newline + rest, field)


def line(value: object, field: str, *, required: bool = False) -> str:
    """The same for a place that holds one line: each line break becomes a space."""
    return fitting(" ".join(filter(None, map(str.strip, block(value, field, required=required).splitlines()))), field)


def fitting(text: str, field: str) -> str:
    if max(map(len, text.split("\n"))) > _MAX_LINE_CHARS:
        raise UsageError(f"{field} has a line of over {_MAX_LINE_CHARS:,} characters. Shorten or split it.")
    return text


def items(value: object, field: str) -> list[str]:
    """One line or a list of them, without the empty ones."""
    if isinstance(value, list | tuple):
        return [text for index, item in enumerate(value) if (text := line(item, f"{field}[{index}]"))]
    return list(filter(None, [line(value, field)]))


def choice(value: object, field: str, choices: Mapping[str, str] | Sequence[str]) -> str:
    """One of `choices` in any case, or what a mapping makes of it."""
    table = choices if isinstance(choices, Mapping) else {name: name for name in choices}
    given = line(value, field)
    for name, meaning in table.items():
        if name.casefold() in (given.casefold(), re.sub("[ -]", "_", given.casefold())):
            return meaning
    offered = list(dict.fromkeys(table.values()))
    raise UsageError(f"{field} cannot be {given!r}.{did_you_mean(given, list(table))} Use {', '.join(offered)}.")


def _json_name(value: object) -> str:
    return "an object" if isinstance(value, Mapping) else "a list" if isinstance(value, list | tuple) else repr(value)


def escaped(text: str) -> str:
    """Markdown that holds no heading, label, rule, fence, comment, checkbox or placeholder. `verbatim` undoes it."""
    return "\n".join(map(_escaped_line, text.split("\n")))


def _escaped_line(text: str) -> str:
    text = guarded(text)
    is_label = text.startswith("**") and label(text)
    if is_label or _OPENS.match(text) or heading(text) or RULE.match(text) or without_boilerplate([text]) != [text]:
        body = text.lstrip(" \t")
        return f"{text[: len(text) - len(body)]}\\{body}"
    return text


def labelled(fields: Mapping[str, str | list[str]]) -> list[str]:
    """A `**Name**: text` paragraph for each field that has a value. A list becomes bullets."""
    return [
        f"**{name}**: {escaped(value)}"
        if isinstance(value, str)
        else "\n".join([f"**{name}**:", *(f"- {escaped(item)}" for item in value)])
        for name, value in fields.items()
        if value
    ]


def lines_of(text: str) -> list[str]:
    """Only `\\n` ends a line, as for the indexers."""
    return text.removesuffix("\n").split("\n") if text else []


def spliced(text: str, start: int, end: int, new: Sequence[str]) -> str:
    """`text` with other lines in place of those from index `start` up to `end`."""
    lines = lines_of(text)
    unended = end < len(lines) and not text.endswith("\n")
    return "\n".join([*lines[:start], *new, *lines[end:]]) + "\n" * (not unended)


def with_gap(text: str) -> str:
    """`text` ending in a blank line, ready for a new paragraph."""
    return text + "\n" * (2 - min(2, len(text) - len(text.rstrip("\n")))) if text else text
