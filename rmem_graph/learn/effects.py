"""`meta report`: the signal behind each applied patch, before and after it."""

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt

from rmem_graph.learn.convergence import PATTERNS
from rmem_graph.learn.due import ENOUGH_RUNS, utc
from rmem_graph.learn.grouping import shape
from rmem_graph.learn.overrides import canonical, settings
from rmem_graph.learn.proposals import Proposal
from rmem_graph.learn.repeats import grouped
from rmem_graph.learn.signals import Signal, Study, brief
from rmem_graph.learn.skills import Default

_BEYOND_CHANCE = 1.64  # standard errors: one time in twenty, one-sided

Cases = list[tuple[str, bool]]  # for each run or loop: its time, and whether it shows the signal


@dataclass(frozen=True, slots=True)
class Rate:
    affected: int
    total: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Effect:
    """`outcome` is `helped`, `worse`, `no clear change` or `too early`."""

    proposal: str
    state: str
    skill: str
    signal: str
    summary: str
    unit: str
    applied_at: str
    reverted_at: str | None
    before: Rate
    after: Rate
    outcome: str


def effect(study: Study, proposal: Proposal) -> Effect:
    """`before` is the evidence as it was proposed, which outlives a log that is cleared."""
    signal, start, end = proposal.signal, utc(proposal.applied_at), utc(proposal.reverted_at) or "9999"
    shown = [shows for when, shows in _CASES[signal.kind](study, proposal) if start < when <= end]
    before, after = Rate(signal.affected, signal.total), Rate(sum(shown), len(shown))
    return Effect(
        proposal=proposal.id,
        state="reverted" if proposal.reverted_at else "applied",
        skill=proposal.skill,
        signal=signal.id,
        summary=signal.summary,
        unit="loop" if signal.kind == "convergence" else "run",
        applied_at=proposal.applied_at or "",
        reverted_at=proposal.reverted_at,
        before=before,
        after=after,
        outcome=_outcome(before, after),
    )


def _outcome(before: Rate, after: Rate) -> str:
    if after.total < ENOUGH_RUNS or not before.total:
        return "too early"
    pooled = (before.affected + after.affected) / (before.total + after.total)
    chance = _BEYOND_CHANCE * sqrt(pooled * (1 - pooled) * (1 / before.total + 1 / after.total))
    change = after.affected / after.total - before.affected / before.total
    return "no clear change" if abs(change) <= chance else "helped" if change < 0 else "worse"


def _overridden(study: Study, proposal: Proposal) -> Cases:
    """After the patch, a run overrides the default when it asks for any value but the new one."""
    name, value = proposal.signal.details["parameter"], proposal.signal.details["value"]
    return [
        (run.cited.date, canonical(settings(run.args, [Default(name, value, 0)]).get(name, value)) != canonical(value))
        for run in study.runs.get(proposal.skill, ())
    ]


def _repeated(study: Study, proposal: Proposal) -> Cases:
    signal: Signal = proposal.signal
    examples = {shape(cited.text) for cited in signal.evidence}
    affected = {
        incident.run
        for members in grouped(study, signal.kind)
        if any(shape(brief(text, 300)) in examples for text in {member.cited.text for member in members})
        for incident in members
    }
    return [(run.cited.date, run in affected) for run in study.runs.get(proposal.skill, ())]


def _stalled(study: Study, proposal: Proposal) -> Cases:
    holds, _ = PATTERNS[proposal.signal.details["pattern"]]
    loops = [loop for loop in study.loops if loop.skill == proposal.skill and loop.status != "in progress"]
    return [(loop.rounds[0].date or "", holds(loop)) for loop in loops]


_CASES: dict[str, Callable[[Study, Proposal], Cases]] = {
    "override": _overridden,
    "failure": _repeated,
    "correction": _repeated,
    "convergence": _stalled,
}
