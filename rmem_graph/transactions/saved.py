"""A text file as it was saved. Changing its text keeps its encoding, its BOM and every line that stays."""

import codecs
import re
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from indexers.decoding import detect_encoding
from rmem_graph.errors import RmemError

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True)
class Saved:
    """`raw` is each line's bytes with its end, and `lines` the same decoded. Stray bytes are lone surrogates."""

    path: str
    declared: str | None
    bom: bytes
    codec: str
    raw: list[bytes]
    lines: list[str]

    @classmethod
    def of(cls, path: str, data: bytes, declared: str | None = None) -> "Saved":
        data = data or "".encode(declared or "utf-8")
        bom, codec = next(((bom, codec) for bom, codec in _BOMS if data.startswith(bom)), (b"", ""))
        codec = codec or codecs.lookup(detect_encoding(data, declared)).name
        if not bom and codec.startswith(("utf-8", "utf-16", "utf-32")):
            codec = "utf-8"
        body = data[len(bom) :]
        try:
            if codec.startswith(("utf-16", "utf-32")):
                lines = _LINE.findall(body.decode(codec))
                return cls(path, declared, bom, codec, [line.encode(codec) for line in lines], lines)
            if b"\0" in body[:4096]:
                raise UnicodeError
            raw = body.splitlines(keepends=True)
            return cls(path, declared, bom, codec, raw, [line.decode(codec, "surrogateescape") for line in raw])
        except UnicodeError as error:
            raise RmemError(f"{path} is not text that rmem can edit. Save it as UTF-8.") from error

    @cached_property
    def text(self) -> str:
        """With `\\n` line ends."""
        return _LINE_END.sub("\n", "".join(self.lines))

    def holding(self, text: str) -> bytes:
        """The file's bytes with `text` in place of its own. New lines end as most of the others do."""
        ends = Counter(_LINE_END.findall("".join(self.lines)))
        newline = ends.most_common(1)[0][0] if ends else "\n"
        old, new = _LINE.findall(self.text), _LINE.findall(text)
        kept = _kept_lines(old, new)
        data = self.bom + b"".join(
            self.raw[kept[index]] if index in kept else self._encode(line.replace("\n", newline))
            for index, line in enumerate(new)
        )
        if not self.codec.startswith("utf") and Saved.of(self.path, data, self.declared).text != text:
            raise RmemError(f"{self.path} is saved as {self.codec} and would be misread with this text. {_RESAVE}")
        return data

    def _encode(self, line: str) -> bytes:
        try:
            return line.encode(self.codec, "surrogateescape")
        except UnicodeEncodeError as error:
            char = error.object[error.start]
            raise RmemError(f"{self.path} is saved as {self.codec}, which has no {char!r}. {_RESAVE}") from error


_RESAVE = "Nothing was written. Save the file as UTF-8, or reword the text."


def shared_ends(old: list[str] | list[bytes], new: list[str] | list[bytes]) -> tuple[int, int]:
    """How many lines are the same at the start, and how many of the rest at the end."""
    most = min(len(old), len(new))
    head = next((index for index in range(most) if old[index] != new[index]), most)
    tail = next((index for index in range(most - head) if old[-1 - index] != new[-1 - index]), most - head)
    return head, tail


def _kept_lines(old: list[str], new: list[str]) -> dict[int, int]:
    """For each new line that is an old one, its old index."""
    head, tail = shared_ends(old, new)
    middle = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail]).get_matching_blocks()
    runs = [(0, 0, head), *((head + a, head + b, size) for a, b, size in middle)]
    runs.append((len(old) - tail, len(new) - tail, tail))
    return {b + step: a + step for a, b, size in runs for step in range(size)}
