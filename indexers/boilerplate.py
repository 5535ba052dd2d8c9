"""Blank what is not memory: placeholders, comments, generated blocks and a template's examples."""

import re
from collections.abc import Sequence

from indexers.markdown import RULE, fenced, heading, sections

GENERATED_START = "<!-- rmem:generated -->"
GENERATED_END = "<!-- /rmem:generated -->"

_PLACEHOLDER = re.compile(
    r"\s{0,8}(?:[-*] +)?(?:\*\*[^*]{1,60}\*\*:? *)?(?:"
    r"[_*]{1,2}(?:TODO|TBD|待填|待补|待定)[^\n]*[_*]\.?"
    r"|(?:TODO|TBD)\.?"
    r"|_(?:Edges are recorded in|Auto-generated|Field gaps with stable|Append-only timeline)[^\n]*_"
    r"|\*(?:Initial setup -|Last updated:)[^\n]*\*"
    r"|\[AUTO-GENERATED[^\n]*\]"
    r")\s*$"
)
_TEMPLATE_ENTRY = re.compile(r"\W{0,3}YYYY[-/]MM[-/]DD")
_GENERATED_NOTICE = re.compile(r"\s*<!--\s*AUTO-GENERATED from", re.IGNORECASE)


def without_boilerplate(lines: Sequence[str]) -> list[str]:
    """The same number of lines, with everything that should never be a search hit left empty."""
    kept = list(lines)
    code = fenced(lines)
    for section in sections(lines, code):
        if _TEMPLATE_ENTRY.match(section.title):
            kept[section.start : section.end] = [""] * (section.end - section.start)
    index = 0
    unclosed = False
    while index < len(kept):
        line, end = kept[index], index + 1
        if index not in code and line.lstrip().startswith("<!--") and not unclosed:
            closed = _comment_end(kept, index)
            unclosed = closed is None
            if closed:
                end = closed
                rest = "" if _is_generated(line) else kept[end - 1].partition("-->")[2].strip()
                kept[index:end] = [""] * (end - index - 1) + [rest]
        elif line and index not in code and _PLACEHOLDER.match(line):
            kept[index] = ""
        index = end
    return kept


def _is_generated(line: str) -> bool:
    return line.strip() == GENERATED_START or bool(_GENERATED_NOTICE.match(line))


def _comment_end(lines: Sequence[str], start: int) -> int | None:
    """The index after a comment, or after the generated block that it announces."""
    rest = range(start + 1, len(lines))
    if lines[start].strip() == GENERATED_START:
        return next((index + 1 for index in rest if lines[index].strip() == GENERATED_END), None)
    if _GENERATED_NOTICE.match(lines[start]):
        return next((index for index in rest if heading(lines[index])), len(lines))
    return next((index + 1 for index in range(start, len(lines)) if "-->" in lines[index]), None)


def has_content(lines: Sequence[str]) -> bool:
    """Whether anything but headings and rules is left."""
    return any(line.strip() and not heading(line) and not RULE.match(line) for line in lines)
