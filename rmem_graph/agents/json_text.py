"""Add to and remove from a JSON text without touching its other bytes, which loading and dumping it would."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Keys = Sequence[str | int]

_SKIP = re.compile(r"[ \t\r\n,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


def _skip(text: str, at: int) -> int:
    match = _SKIP.match(text, at)
    return match.end() if match else at


def _container(text: str, keys: Keys) -> tuple[int, list[_Member], int]:
    """The opening bracket, the members and the closing bracket of the object or array at `keys` in valid JSON."""
    opening = _skip(text, 0)
    if keys:
        opening = _find(_container(text, keys[:-1])[1], keys[-1]).value_start
    members: list[_Member] = []
    at = _skip(text, opening + 1)
    while text[at] not in "]}":
        key, after = _DECODER.raw_decode(text, at) if text[opening] == "{" else (len(members), at)
        value_start = _skip(text, after)
        members.append(_Member(key, at, value_start, _DECODER.raw_decode(text, value_start)[1]))
        at = _skip(text, members[-1].end)
    return opening, members, at


def _find(members: list[_Member], key: str | int) -> _Member:
    return next(member for member in reversed(members) if member.key == key)


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]


def _dumped(text: str, value: Any, indent: str) -> str:
    """In the text's own indentation and line ends."""
    step = re.search(r"\n([ \t]+)\S", text)
    dumped = json.dumps(value, indent=step[1] if step else "  ", ensure_ascii=False)
    return dumped.replace("\n", _newline(text) + indent)


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def add(text: str, keys: Keys, key: str | None, value: Any) -> str:
    """Put a member last in the object at `keys`, or with no `key` in the array there."""
    opening, members, closing = _container(text, keys)
    outer = _indent_at(text, opening)
    indent = outer + _dumped(text, [0], "").splitlines()[1].removesuffix("0")
    if members and "\n" in text[opening : members[0].start]:
        indent = _indent_at(text, members[0].start)
    member = _newline(text) + indent + ("" if key is None else f"{json.dumps(key)}: ") + _dumped(text, value, indent)
    if members:
        return f"{text[: members[-1].end]},{member}{text[members[-1].end :]}"
    return f"{text[: opening + 1]}{member}{_newline(text)}{outer}{text[closing:]}"


def replace(text: str, keys: Keys, value: Any) -> str:
    member = _find(_container(text, keys[:-1])[1], keys[-1])
    return text[: member.value_start] + _dumped(text, value, _indent_at(text, member.start)) + text[member.end :]


def remove(text: str, keys: Keys) -> str:
    opening, members, closing = _container(text, keys[:-1])
    place = members.index(_find(members, keys[-1]))
    if place:
        return text[: members[place - 1].end] + text[members[place].end :]
    if len(members) > 1:
        return text[: members[0].start] + text[members[1].start :]
    return text[: opening + 1] + text[closing:]
