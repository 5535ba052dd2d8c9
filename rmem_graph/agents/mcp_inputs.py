"""What the two writing MCP tools take. Each shape names a method of `Memory`, and its fields are that method's.

An unknown field is refused, since dropping it would lose what the agent meant to record.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Run(Strict):
    hypothesis: str | None = None
    dataset: str | None = None
    model: str | None = None
    spec: str | None = None
    """The settings."""
    metrics: dict[str, float | int | str] | None = None
    notes: str | None = None


class Choice(Strict):
    decision: str
    rationale: str | None = None
    alternatives_considered: list[str] | None = None


class Session(Strict):
    """A stretch of work, written all or nothing."""

    action: Literal["session"]
    session_goal: str
    changes_summary: list[str] | None = None
    experiments: list[Run] | None = None
    decisions: list[Choice] | None = None
    todos: list[str] | None = None
    completed_todos: list[str] | None = None


class Note(Strict):
    action: Literal["note"]
    text: str
    title: str | None = None


class Decision(Strict):
    action: Literal["decision"]
    text: str
    why: str | None = None
    alternatives: list[str] | None = None
    """Each option that was turned down, with the reason."""
    supersedes: list[str] | None = None
    """Ids of the decisions that this one replaces."""


class Finding(Strict):
    """A failed one is kept as a dead end."""

    action: Literal["finding"]
    title: str
    text: str = ""
    verdict: Literal["succeeded", "mixed", "failed"] | None = None
    why: str | None = None


class Checkpoint(Strict):
    action: Literal["checkpoint"]
    name: str
    purpose: str | None = None


class AddPage(Strict):
    action: Literal["add"]
    kind: Literal["idea", "experiment", "claim", "gap"]
    title: str
    name: str | None = None
    """The new id; by default, made from the title."""
    text: str | None = None
    based_on: list[str] | None = None
    """Ids of the papers behind an idea."""
    gaps: list[str] | None = None
    """Ids of the gaps that an idea addresses."""
    tests: list[str] | None = None
    """Ids of the ideas or claims that an experiment tests."""
    fields: dict[str, str] | None = None
    """Other frontmatter."""


class UpdatePage(Strict):
    action: Literal["update"]
    name: str
    """The page's id."""
    fields: dict[str, str]
    """Such as {"stage": "archived", "failure_notes": "…"}."""


class Verdict(Strict):
    """A result: writes the experiment's page and edges, and updates the claims and ideas."""

    action: Literal["verdict"]
    experiment: str
    """An experiment's id, known or new."""
    verdict: Literal["yes", "partial", "no"]
    claims: list[str] | None = None
    ideas: list[str] | None = None
    evidence: str | None = None
    """What was measured."""
    why: str | None = None
    """Why it failed, or only partly worked."""
    title: str | None = None


class AddEdge(Strict):
    action: Literal["add_edge"]
    source: str
    target: str
    type: str
    """Paper to paper: extends, contradicts, supersedes. To a gap: addresses_gap. Idea to paper: inspired_by. To an
    experiment: tested_by. From one: supports, invalidates. Between any: uses, refines, depends_on."""
    evidence: str = ""


class AddPaper(Strict):
    """Give an arXiv id, whose metadata is fetched, or a title."""

    action: Literal["ingest_paper"]
    arxiv_id: str | None = None
    title: str | None = None
    authors: str | None = None
    """Separated by commas."""
    year: int | None = None
    thesis: str | None = None
    """The paper in one line."""


Entry = Annotated[Session | Note | Decision | Finding | Checkpoint, Field(discriminator="action")]
WikiChange = Annotated[AddPage | UpdatePage | Verdict | AddEdge | AddPaper, Field(discriminator="action")]


def arguments_of(given: Strict) -> dict[str, Any]:
    fields = given.model_dump(exclude={"action"}, exclude_none=True)
    return {"payload": fields} if isinstance(given, Session) else fields
