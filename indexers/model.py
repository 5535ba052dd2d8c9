"""What an indexer takes and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import PurePosixPath
from typing import Any


class Kind(StrEnum):
    DEVLOG = "devlog"
    DECISION = "decision"
    EXPERIMENT = "experiment"
    TODO = "todo"
    CHECKPOINT = "checkpoint"
    OVERVIEW = "overview"
    PAPER = "paper"
    IDEA = "idea"
    CLAIM = "claim"
    GAP = "gap"
    FINDING = "finding"
    REVIEW = "review"
    TRACE = "trace"
    SESSION = "session"
    STATUS = "status"
    JOB = "job"
    NOTE = "note"


class Origin(StrEnum):
    """Where an edge was stated, strongest first."""

    EDGES = "edges"
    FRONTMATTER = "frontmatter"
    LINK = "link"
    MENTION = "mention"
    STRUCTURE = "structure"


@dataclass(frozen=True, slots=True)
class Rejected:
    """An option that a record turns down: a decision's alternative, a row of an "eliminated ideas" table."""

    what: str
    why: str
    line: int


@dataclass(frozen=True, slots=True)
class Record:
    """One unit of memory.

    Line `n` of `text` is line `start_line + n` of the file. What is not memory (placeholders, generated blocks,
    bookkeeping frontmatter) is blanked rather than cut, so that this stays true. Text composed from a CSV row or
    from JSON may have more lines than its source; `line_at` keeps citations inside the record.

    `date` is `YYYY-MM-DD` or `YYYY-MM-DDTHH:MM:SS`, on the clock it was written in. `fields` holds JSON values.
    """

    id: str
    kind: Kind
    title: str
    text: str
    path: str
    start_line: int
    end_line: int
    date: str | None = None
    tags: tuple[str, ...] = ()
    phases: tuple[str, ...] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)
    aliases: tuple[str, ...] = ()
    rejected: tuple[Rejected, ...] = ()

    def line_at(self, offset: int) -> int:
        """The line of the file that holds line `offset` of the text."""
        return min(self.start_line + offset, self.end_line)


@dataclass(frozen=True, slots=True)
class Link:
    """A relation as it was written. Its ends are resolved later, when every file is known."""

    source: str
    target: str
    type: str
    origin: Origin
    path: str
    line: int
    evidence: str = ""
    date: str | None = None


@dataclass(frozen=True, slots=True)
class Problem:
    path: str
    line: int | None
    message: str


@dataclass(slots=True)
class Parsed:
    records: list[Record] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Dialect:
    """How a project says that its files are saved."""

    encoding: str | None = None
    delimiter: str | None = None


@dataclass(frozen=True, slots=True)
class Source:
    """A decoded file, with `\\n` line ends."""

    path: str
    text: str
    dialect: Dialect = Dialect()

    @property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")

    @property
    def stem(self) -> str:
        return PurePosixPath(self.path).stem
