"""What the reports return."""

from dataclasses import dataclass

from rmem_graph.results import Ref


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """One statement and where it comes from. For a step of a plan, `detail` is the reason."""

    text: str
    detail: str
    id: str
    path: str
    line: int


@dataclass(frozen=True, slots=True)
class Part:
    title: str
    items: list[Item]


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    """`text` is the report as Markdown, which shortens long sections. `counts` are of the records covered, by kind."""

    title: str
    since: str | None
    until: str | None
    counts: dict[str, int]
    sections: list[Part]
    text: str
    notices: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Run(Ref):
    metrics: dict[str, float | str]
    spec: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    """`metrics` names the columns worth showing; each run holds all of its own."""

    metrics: list[str]
    sort: str | None
    ascending: bool
    runs: list[Run]
    notices: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Alert:
    """Every alert of one kind about one job."""

    status: str
    count: int
    first: str
    last: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Job(Ref):
    """`status` is the file's own word and `state` what it means. `age_seconds` counts from the file's timestamp."""

    name: str
    status: str
    state: str
    message: str
    age_seconds: int | None
    alerts: list[Alert]


@dataclass(frozen=True, slots=True, kw_only=True)
class Jobs:
    """`noted` is the unfinished work that experiment trackers and pages list."""

    jobs: list[Job]
    noted: list[Item]
    text: str
    notices: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """`severity` is `error`, `warning` or `note`."""

    rule: str
    severity: str
    id: str | None
    path: str
    line: int
    message: str
    fix: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Lint:
    """`ideation` gives the reasons to look for new ideas now. `path` is the report, if one was written."""

    findings: list[Finding]
    ideation: list[Item]
    passed: bool
    path: str | None
    text: str
    notices: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Bootstrap:
    """research-memory's keys. `sources` gives, under each key, the `path:line` of each of its items."""

    project_context: str
    recent_progress: list[str]
    current_todos: list[str]
    work_plan_suggestions: list[str]
    timestamp: str
    sources: dict[str, list[str]]
    notices: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class QueryMatch(Ref):
    """A record with research-memory's keys. `relevance` runs from 1 to 100, for the best match."""

    source: str
    line_number: int
    relevance: int
    content: str
    context: str | dict[str, str]


@dataclass(frozen=True, slots=True, kw_only=True)
class RowMatch(QueryMatch):
    """`row_number` counts the header as row 1."""

    row_number: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    query: str
    matches: list[QueryMatch]
    summary: str
    timestamp: str
    confident: bool
    notices: list[str]
