"""What the analysis finds, and the evidence that it is given."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from rmem_graph.learn.activity import Activity, Cited, Incident, Run
from rmem_graph.learn.grouping import ModelSource
from rmem_graph.learn.history import Loop
from rmem_graph.reports.wording import fit

KINDS = ("override", "correction", "failure", "convergence", "usage")
REPEATS = 3  # fewer occurrences are no pattern

_MOST_CITED = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Signal:
    """`count` occurrences, in `affected` of the skill's `total` runs or loops. A `strong` one can carry a patch."""

    id: str
    kind: str
    skill: str | None
    summary: str
    count: int
    affected: int
    total: int
    strong: bool
    evidence: list[Cited]
    details: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Study:
    """Everything that signals are drawn from. `calls` are reviewer calls, and `failed_calls` those that failed."""

    root: Path
    activity: Activity
    loops: Sequence[Loop]
    calls: Sequence[Incident]
    failed_calls: Sequence[Incident]
    model: ModelSource

    @cached_property
    def runs(self) -> dict[str, list[Run]]:
        by_skill = defaultdict(list)
        for run in self.activity.runs:
            by_skill[run.skill].append(run)
        return dict(by_skill)


def cite(lines: Sequence[Cited]) -> list[Cited]:
    """An even spread from the first to the last, each as one short line."""
    last = len(lines) - 1
    chosen = sorted({round(step * last / (_MOST_CITED - 1)) for step in range(_MOST_CITED)}) if lines else []
    return [Cited(lines[at].path, lines[at].line, lines[at].date, brief(lines[at].text, 300)) for at in chosen]


def brief(text: str, limit: int = 120) -> str:
    return fit(" ".join(text.split()), limit)
