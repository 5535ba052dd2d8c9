"""Unified diffs of one text file, applied exactly or not at all, keeping its encoding and line ends."""

import codecs
import difflib
import re
from collections.abc import Sequence

from indexers.decoding import detect_encoding, printable
from rmem_graph.errors import RmemError

_HUNK = re.compile(r"@@(?: -(\d{1,9}))?")
_NEXT_FILE = re.compile(r"(?m)^--- \S*[./].*\n\+\+\+ \S*[./].*\n@@")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def lines_of(data: bytes) -> list[str]:
    """Without their ends."""
    return [line.rstrip("\r\n") for line in _LINE.findall(_decoded(data)[0])]


def _decoded(data: bytes) -> tuple[str, str]:
    encoding = detect_encoding(data)
    if encoding.startswith(("utf-16", "utf-32")):
        raise RmemError(f"The skill is saved as {encoding}, which agents do not read. Save it as UTF-8.")
    return data.decode(encoding, "surrogateescape"), encoding


def with_lines(data: bytes, wanted: Sequence[str]) -> bytes:
    """The file with these lines. Those that it already had keep their bytes."""
    text, encoding = _decoded(data)
    old = _LINE.findall(text.removesuffix("\n") + "\n")
    end = "\r\n" if "\r\n" in text else "\n"
    if not text.endswith("\n"):
        old[-1] = old[-1].removesuffix("\n") + end
    new: list[str] = []
    for tag, start, stop, first, last in difflib.SequenceMatcher(None, lines_of(data), wanted, False).get_opcodes():
        new += old[start:stop] if tag == "equal" else [line + end for line in wanted[first:last]]
    result = "".join(new) if text.endswith("\n") else "".join(new).removesuffix(end)
    try:
        return result.encode(encoding, "surrogateescape")
    except UnicodeError as error:
        name = codecs.lookup(encoding).name
        raise RmemError(f"The skill is saved as {name}, which cannot hold the new text. Save it as UTF-8.") from error


def make_diff(path: str, before: Sequence[str], after: Sequence[str]) -> str:
    name = path.lstrip("/")
    return "".join(f"{line}\n" for line in difflib.unified_diff(before, after, f"a/{name}", f"b/{name}", lineterm=""))


def changed_lines(diff: str) -> list[str]:
    return [line for line in diff.split("\n")[2:] if line.startswith(("+", "-"))]


def is_visible(line: str) -> bool:
    """Whether a reviewer and a terminal both show all of it."""
    return printable(line) == line and not re.search("[\u200b\u2028\u2029\u2060\U000e0000-\U000e007f]", line)


def apply_diff(before: Sequence[str], diff: str) -> list[str]:
    """Agents miscount lines, so a hunk is placed by its text. Its line number only chooses between equal places."""
    after: list[str] = []
    done = 0
    for number, (stated, old, new) in enumerate(_hunks(diff), 1):
        places = [at for at in range(done, len(before) - len(old) + 1) if list(before[at : at + len(old)]) == old]
        if len(places) > 1:
            places = [at for at in places if at == stated - bool(old)] or places
        if len(places) != 1:
            fault = "matches several places in" if places else "does not match"
            raise RmemError(f"Hunk {number} of the diff {fault} the skill. Copy the lines around it from the file.")
        after += [*before[done : places[0]], *new]
        done = places[0] + len(old)
    return [*after, *before[done:]]


def _hunks(diff: str) -> list[tuple[int, list[str], list[str]]]:
    hunks: list[tuple[int, list[str], list[str]]] = []
    diff = diff.replace("\r\n", "\n").rstrip("\n")
    if _NEXT_FILE.search(diff.partition("@@")[2]):
        raise RmemError("The diff changes more than one file. A proposal changes one SKILL.md.")
    for line in diff.split("\n"):
        if match := _HUNK.match(line):
            hunks.append((int(match[1] or 0), [], []))
        elif hunks and not line.startswith(("\\", "```")):
            if line[:1] not in " +-":
                raise RmemError(f"Cannot read this line of the diff: {line[:80]!r}. Start it with a space, + or -.")
            hunks[-1][1].extend([line[1:]] * (line[:1] != "+"))
            hunks[-1][2].extend([line[1:]] * (line[:1] != "-"))
    if not hunks:
        raise RmemError("That is not a unified diff: it has no @@ line. Make one with `diff -u`, or give --edited.")
    return hunks
