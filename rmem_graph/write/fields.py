"""Setting `key: value` lines in place. The blocks need not be valid YAML, and comments and key order stay."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rmem_graph.errors import UsageError
from rmem_graph.write.text import line

_KEY = re.compile(
    r"((?:[-*] +)?\*{0,2}[\"']?([^\W\d][\w -]{0,40}?)[\"']?(?:\*\*)? ?[:：](?:\*\*)?)(?:\s+|$|(?<=：))(.*)"
)
_COMMENT = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|\[.*\]|(?![\["']).*?)(\s+#\s.*)?$""")
_PLAIN = re.compile(r"[^\W_](?:[\w ./+()=%,;-]|:(?=\w))*")
_TYPED = re.compile(r"(?i)y|n|yes|no|on|off|true|false|null")
_NOT_YAML = re.compile("[\u2028\u2029\ufffe\uffff]")

# From a value to the rest of its key's line, and any lines under it.
Render = Callable[[Any], list[str]]


def field_name(name: object) -> str:
    key = line(name, "A field's name").casefold().replace(" ", "_")
    if not re.fullmatch(r"[^\W\d][\w-]{0,40}", key):
        raise UsageError(f"{name!r} cannot name a field. Use one word of letters, digits and underscores.")
    return key


def is_plain(text: str) -> bool:
    """Whether YAML reads the text the same without quotes."""
    return bool(_PLAIN.fullmatch(text)) and not _TYPED.fullmatch(text)


def quoted(value: object) -> str:
    """JSON, which is YAML on one line."""
    return _NOT_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))


def as_yaml(value: object) -> list[str]:
    if isinstance(value, Mapping):
        return ["", *(f"  {key}: {quoted(item)}" for key, item in value.items())]
    return [value if isinstance(value, str) and is_plain(value) and " " not in value else quoted(value)]


def key_at(text: str) -> str | None:
    return match[2].strip().casefold().replace(" ", "_") if (match := _KEY.match(text)) else None


def extent(lines: Sequence[str], start: int) -> int:
    """The index after the value whose key is at `start`."""
    continues = (" ", "\t") if lines[start].startswith(("- ", "* ")) else (" ", "\t", "- ")
    end = start + 1
    for index in range(start + 1, len(lines)):
        if lines[index].strip() and not lines[index].startswith(continues):
            break
        end = index + 1 if lines[index].strip() else end
    return end


def with_fields(lines: Sequence[str], fields: Mapping[str, object], render: Render = as_yaml) -> list[str]:
    """A key that is missing is added after the last one. Of a repeated key the last counts, as for readers."""
    lines = list(lines)
    for name, value in fields.items():
        keys = {key: index for index, text in enumerate(lines) if (key := key_at(text))}
        first, *rest = render(value)
        if (start := keys.get(name)) is None:
            last = max(keys.values(), default=None)
            at = len(lines) if last is None else extent(lines, last)
            bullet = "- " * bool(keys and lines[min(keys.values())].startswith("- "))
            lines[at:at] = [f"{bullet}{name}: {first}".rstrip(), *rest]
        elif match := _KEY.match(lines[start]):
            end = extent(lines, start)
            comment = found[1] or "" if (found := _COMMENT.match(match[3])) else ""
            comment = f" {match[3]}" if match[3].startswith("# ") else comment
            in_text = match[3].startswith(("|", ">"))
            remarks = [text for text in lines[start + 1 : end] if text.lstrip().startswith("#") and not in_text]
            lines[start:end] = [f"{match[1]} {first}".rstrip() + comment, *rest, *remarks]
    return lines
