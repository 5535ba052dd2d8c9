"""YAML and JSON from untrusted files: bounded, printable, and with every YAML scalar left a string."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from indexers.decoding import printable
from indexers.limits import MAX_FRONTMATTER_CHARS, MAX_NESTING, MAX_YAML_ALIASES
from indexers.model import Problem, Source

_KEY = re.compile(r"(?:[-*] +)?\*{0,2}([^\W\d][\w -]{0,40}?)(?:\*\*)?[:：](?:\*\*)?(?:\s+|$|(?<=：))(.*)")
_NULLS = {"", "null", "~", "none", "n/a"}
_MAX_VALUES = 20_000


def load_yaml(text: str) -> Any:
    """Raises ValueError with the cause."""
    import yaml

    if len(text) > MAX_FRONTMATTER_CHARS:
        raise ValueError(f"over {MAX_FRONTMATTER_CHARS:,} characters")
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        depth = aliases = 0
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            if depth > MAX_NESTING or aliases > MAX_YAML_ALIASES:
                raise ValueError(f"over {MAX_NESTING} levels deep or over {MAX_YAML_ALIASES} aliases")
        return _clean(yaml.load(text, loader), 0, [_MAX_VALUES])
    except yaml.YAMLError as error:
        raise ValueError(getattr(error, "problem", None) or "not YAML") from error


def load_json(text: str) -> Any:
    """Raises ValueError with the cause."""
    try:
        return _clean(json.loads(text, parse_constant=str), 0, [len(text) + 1])
    except RecursionError as error:
        raise ValueError(f"over {MAX_NESTING} levels deep") from error


def _clean(value: Any, depth: int, allowance: list[int]) -> Any:
    allowance[0] -= 1
    if depth > MAX_NESTING or allowance[0] < 0:
        raise ValueError(f"over {MAX_NESTING} levels deep, or expands to too many values")
    if isinstance(value, dict):
        return {printable(str(key)): _clean(item, depth + 1, allowance) for key, item in value.items()}
    if isinstance(value, list):
        return [_clean(item, depth + 1, allowance) for item in value]
    return printable(value) if isinstance(value, str) else value


def json_object(source: Source) -> tuple[dict[str, Any], list[Problem]]:
    """A file that should hold one JSON object; an empty file holds an empty one."""
    try:
        value = load_json(source.text.strip() or "{}")
    except ValueError as error:
        cause = getattr(error, "msg", str(error))
        line = getattr(error, "lineno", None)
        return {}, [Problem(source.path, line, f"not valid JSON ({cause}); repair or remove the file")]
    if isinstance(value, dict):
        return value, []
    return {}, [Problem(source.path, 1, "expected a JSON object; repair or remove the file")]


def json_lines(lines: Sequence[str], first: int = 1) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """Each non-empty line's number and object, or None for a line that is torn. Glued objects are separated."""
    for number, line in enumerate(lines, first):
        if not line.strip():
            continue
        try:
            values = [load_json(line)]
        except ValueError:
            try:
                values = load_json("[" + re.sub(r", ?}$", "}", line.strip().rstrip(",")).replace("}{", "},{") + "]")
            except ValueError:
                values = [None]
        for value in values:
            yield number, value if isinstance(value, dict) else None


def loose_fields(lines: Sequence[str]) -> dict[str, Any]:
    """`key: value` lines that need not be valid YAML. Indented lines continue the value above."""
    fields: dict[str, Any] = {}
    key = ""
    for line in lines:
        if match := _KEY.match(line):
            key = match[1].strip().casefold().replace(" ", "_")
            fields[key] = _unquote(match[2].strip())
        elif key and line.strip() and line.startswith((" ", "\t", "- ")):
            fields[key] = f"{fields[key].strip('|>')}\n{line.strip()}".strip()
    return fields


def _unquote(value: str) -> str:
    """Without quotes, or a comment that is set off by two spaces; "idea #3" is no comment."""
    value = re.split(r"(?<=\S) {2,40}# ", value, maxsplit=1)[0]
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" else value


def frontmatter(source: Source) -> tuple[dict[str, Any], int, list[Problem]]:
    """The fields, and the number of lines that they take. Broken YAML is read line by line."""
    lines = source.lines
    start = next((index for index, line in enumerate(lines) if line.strip()), 0)
    if lines[start].rstrip() != "---":
        return {}, 0, []
    end = next((index for index in range(start + 1, len(lines)) if lines[index].rstrip() in ("---", "...")), 0)
    block = lines[start + 1 : end]
    if not end or not any(_KEY.match(line) and line[0] not in "-*" for line in block):
        return {}, 0, []
    try:
        value = load_yaml("\n".join(block))
    except ValueError as error:
        message = f"frontmatter is not valid YAML ({error}), so it was read line by line; quote values that hold ':'"
        return loose_fields(block), end + 1, [Problem(source.path, start + 1, message)]
    return (
        ({key.casefold(): item for key, item in value.items()}, end + 1, []) if isinstance(value, dict) else ({}, 0, [])
    )


def as_text(value: object) -> str:
    """A field as one string; null in any spelling is empty."""
    if isinstance(value, list):
        return "; ".join(filter(None, map(as_text, value)))
    if isinstance(value, dict):
        return ", ".join(f"{key}: {text}" for key, item in value.items() if (text := as_text(item)))
    text = str(value).strip()
    return "" if text.casefold() in _NULLS else text


def as_list(value: object) -> tuple[str, ...]:
    """A field that may be a list or a comma-separated string."""
    items = value if isinstance(value, list) else re.split("[,;，、]", as_text(value))
    return tuple(filter(None, (as_text(item).strip("[]\"' ") for item in items)))
