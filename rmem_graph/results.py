"""What `Memory` returns. `--json`, MCP and HTTP give the same fields, through `to_json`."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any


@dataclass(frozen=True, slots=True, kw_only=True)
class Ref:
    """A record: where it is written, and whether it still holds."""

    id: str
    kind: str
    title: str
    path: str | None
    start_line: int | None
    end_line: int | None
    date: str | None
    standing: str | None
    reason: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Relation:
    """An edge, and where it was stated. In JSON `from_` is `from`."""

    from_: str
    to: str
    type: str
    evidence: str | None
    date: str | None
    origin: str
    path: str
    line: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Passage:
    """Verbatim text and the lines that hold it."""

    text: str
    start_line: int
    end_line: int
    heading: str
    score: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit(Ref):
    """A record that answers. Its lines span its passages. `signals` and `via` are filled in by `explain`."""

    score: float
    text: str
    passages: list[Passage]
    overturned_by: Ref | None = None
    signals: dict[str, float] | None = None
    via: list[Relation] | None = None
    project: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """`text` is the answer as it is printed, within the budget. `notices` say what limited it."""

    query: str
    hits: list[Hit]
    confident: bool
    vector_coverage: float
    text: str
    notices: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Match(Ref):
    """Earlier work that resembles a proposal. `outcome` is its standing, `scooped` or `rejected`."""

    score: float
    what: str
    outcome: str
    same: bool
    dead_end: bool
    project: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Tried:
    proposal: str
    tried: bool
    matches: list[Match]
    text: str
    notices: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Listing:
    records: list[Ref]
    notices: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Page(Ref):
    """A whole record. `status` is its own wording of its standing; `reason_at` cites the reason."""

    text: str
    edges: list[Relation]
    tags: list[str]
    phases: list[str]
    fields: dict[str, Any]
    status: str | None
    reason_at: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Pack:
    """`omitted` counts what each section left out; `spent` is the characters that each took."""

    text: str
    path: str | None
    budget: int
    used: int
    tokens: int
    omitted: dict[str, int]
    spent: dict[str, int]
    notices: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class FileProblem:
    path: str
    line: int | None
    message: str


@dataclass(frozen=True, slots=True, kw_only=True)
class IndexReport:
    files: int
    records: int
    chunks: int
    embedded_now: int
    vector_coverage: float
    problems: list[FileProblem]
    notices: list[str]


def to_json(value: Any) -> Any:
    """A result as plain dicts, lists and scalars."""
    if value is None or isinstance(value, str | int | float):
        return value
    if is_dataclass(value):
        return {field.name.rstrip("_"): to_json(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {str(key): to_json(item) for key, item in value.items()}
    return [to_json(item) for item in value] if isinstance(value, list | tuple) else str(value)
