"""Line-level Markdown structure: headings, labelled lines and tables.

A CommonMark parser is the wrong tool here. Logs glue `---` to the next heading, nest reviewers' headings inside
`<details>` and leave fences open, and a large project must be read in seconds.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from indexers.limits import MAX_TITLE_CHARS

_HEADING = re.compile(r"(?:-{3,})? {0,3}(#{1,6})(?:[ \t]+|(?=[^\x00-\x7f]))(.*)")
_FENCE = re.compile(r"\s{0,8}(`{3,}|~{3,})([^`]*)$")
_LABEL = re.compile(
    r"\s{0,8}(?:[-*+] +)?(?:\*\*([^*\n]{1,60}?)(?:[:：]\*\*|\*\*\s?[:：]|\*\*\s*$)"
    r"|(\w[\w /-]{0,30})[:：](?!/)|\*\*(\w[\w ]{0,20})[:：] )"
)
_CELL_BREAK = re.compile(r"(?<!\\)\|")
BULLET = re.compile(r"\s{0,16}(?:[-*+•]|\d{1,3}[.)])\s+")
TABLE_RULE = re.compile(r"(?=[^-]*-)(?=[^|]*\|)[\s|:-]+$")
RULE = re.compile(r"\s{0,3}(?:-{3,}|\*{3,}|_{3,})\s*$")
_ESCAPED = re.compile(r"(?m)^([ \t]*)\\(?=[\\#*_`~<>|+-])")


@dataclass(frozen=True, slots=True)
class Section:
    """A heading at line index `start`, and everything up to `end`, where a heading as high or higher begins."""

    level: int
    title: str
    start: int
    end: int


def fenced(lines: Sequence[str]) -> set[int]:
    """Indexes of the lines in code fences. A fence that never closes is plain text, or it would swallow a log."""
    inside: set[int] = set()
    opened, mark = -1, ""
    for index, line in enumerate(lines):
        if ("```" in line or "~~~" in line) and (match := _FENCE.match(line)):
            if opened < 0:
                opened, mark = index, match[1]
            elif match[1].startswith(mark) and not match[2].strip():
                inside.update(range(opened, index + 1))
                opened = -1
    return inside


def folded(lines: Sequence[str]) -> set[int]:
    """Indexes of the lines in closed `<details>` blocks."""
    inside: set[int] = set()
    opened: list[int] = []
    for index, line in enumerate(lines):
        if line.lstrip().startswith("<details"):
            opened.append(index)
        if opened and line.rstrip().endswith("</details>") and not line.lstrip().startswith("\\"):
            inside.update(range(opened.pop(), index + 1))
    return inside


def heading(line: str) -> tuple[int, str] | None:
    match = _HEADING.match(line) if "#" in line[:12] else None
    return (len(match[1]), match[2].strip()) if match else None


def sections(lines: Sequence[str], skip: set[int] | None = None) -> list[Section]:
    """Every heading outside the lines in `skip` (by default, code fences), in order."""
    skip = fenced(lines) if skip is None else skip
    found = [(index, *head) for index, line in enumerate(lines) if (head := heading(line)) and index not in skip]
    ends = [len(lines)] * len(found)
    unclosed: list[int] = []
    for position, (index, level, _) in enumerate(found):
        while unclosed and found[unclosed[-1]][1] >= level:
            ends[unclosed.pop()] = index
        unclosed.append(position)
    return [Section(level, title, index, end) for (index, level, title), end in zip(found, ends, strict=True)]


def label(line: str) -> tuple[str, str] | None:
    """The lower-cased name and the value of `**Name**: value`, `- **Name:** value` or `Name: value`."""
    match = _LABEL.match(line)
    if not match:
        return None
    return (match[1] or match[2] or match[3]).strip().casefold(), line[match.end() :].strip()


def labelled_blocks(lines: Sequence[str]) -> dict[str, tuple[int, str]]:
    """For each bold label: its line index, and its text up to the next label, heading or rule."""
    blocks: dict[str, tuple[int, list[str]]] = {}
    current: list[str] = []
    for index, line in enumerate(lines):
        if line.startswith("**") and (found := label(line)):
            current = [found[1]]
            blocks.setdefault(found[0], (index, current))
        elif heading(line) or RULE.match(line):
            current = []
        else:
            current.append(line)
    return {name: (index, unescape("\n".join(text)).strip()) for name, (index, text) in blocks.items()}


def unescape(text: str) -> str:
    """Undo the backslash that a writer puts before a line that would otherwise read as structure."""
    return _ESCAPED.sub(r"\1", text) if "\\" in text else text


def cells(line: str) -> list[str]:
    return [cell.strip() for cell in _CELL_BREAK.split(line.strip().removeprefix("|").removesuffix("|"))]


def table_rows(lines: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each table row with its line index, keyed by lower-cased header."""
    header: list[str] = []
    for index, line in enumerate(lines):
        if "|" not in line:
            header = []
        elif TABLE_RULE.match(line) and index:
            header = [plain(cell).casefold() for cell in cells(lines[index - 1])]
        elif header:
            yield index, dict(zip(header, cells(line), strict=False))


def plain(text: str) -> str:
    """One line, without bold and code marks."""
    return " ".join(text.replace("**", "").replace("`", "").split())


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, cut between words, with an ellipsis where it was cut."""
    if len(text) <= limit:
        return text
    end = max(limit - 1, 0)
    while end and not (text[end].isspace() or text[end] >= "\u2e80" or text[end - 1] >= "\u2e80"):
        end -= 1
    return text[:end].rstrip(" \n,;:，、") + "…" if end else ""


def title_of(text: str) -> str:
    flat = plain(text)
    return shorten(flat, MAX_TITLE_CHARS) or flat[:MAX_TITLE_CHARS]


def first_line(lines: Sequence[str]) -> str:
    """The first line of prose."""
    prose = (line for line in lines if line.strip() and not heading(line) and not RULE.match(line))
    return BULLET.sub("", next(prose, ""), count=1)
