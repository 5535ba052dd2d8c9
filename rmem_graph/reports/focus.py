"""A day's work, chosen from the plan to suit the time and energy at hand."""

import re
from dataclasses import replace

from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.reports.periods import Period, report
from rmem_graph.reports.plan import Step, plan
from rmem_graph.reports.results import Item, Part, Report

ENERGIES = ("high", "normal", "low")
# mode -> the most tasks beside the priority
MODES = {"deep": 1, "varied": 3, "quick": 5}

# Notes give no estimates, so a task's first verb stands in for one.
_LIGHT, _USUAL, _HEAVY = 0.5, 1.0, 2.0
_VERBS = re.compile(
    r"(?P<light>\b(?:check|confirm|look|ask|e-?mail|send|update|rename|clean|tidy|upload|download|book|order|reply"
    r"|commit|push|cite|fix|read|skim)\b|确认|检查|更新|发送|整理|申请)"
    r"|\b(?:implement|design|write|rewrite|prove|derive|build|train|retrain|analy[sz]e|rethink|settle|develop|draft"
    r"|refactor|debug|test)\b|实现|设计|撰写|证明|推导|训练|分析|重构",
    re.IGNORECASE,
)
_MOST_SHOWN = 6


def _hours(step: Step) -> float:
    verb = _VERBS.search(" ".join(step.item.text.split()[:2]))
    return _USUAL if not verb else _LIGHT if verb["light"] else _HEAVY


def _in_order(steps: list[Step], hours: float, energy: str, mode: str) -> list[Step]:
    def rank(step: Step) -> tuple[float, ...]:
        size = _hours(step)
        unfit = size > hours or (energy == "low" and size == _HEAVY)
        if mode == "quick":
            return unfit, size, step.urgency
        return unfit, step.urgency, size if energy == "low" else -size if energy == "high" or mode == "deep" else 0

    return sorted(steps, key=rank)


def _why_not(step: Step, chosen: list[Step], hours: float, energy: str, mode: str) -> str:
    """Empty when the step can join the day."""
    objections = {
        "too demanding for a low-energy day": energy == "low" and _hours(step) == _HEAVY,
        "there is no time left for it": sum(map(_hours, [*chosen, step])) > hours,
        "the day has enough tasks": len(chosen) > MODES[mode],
        "it is another subject": mode == "deep" and step.subject != chosen[0].subject,
    }
    return next((objection for objection, holds in objections.items() if holds), "")


def _timed(step: Step) -> Item:
    return replace(step.item, detail=f"about {_hours(step):g} h; {step.item.detail}")


def focus(snapshot: Snapshot, hours: float, energy: str, mode: str) -> Report:
    steps = _in_order(plan(snapshot), hours, energy, mode)
    chosen, waiting, deferred = steps[:1], steps[1:], []
    while waiting:
        seen = {step.subject for step in chosen}
        vary = mode == "varied" and len(chosen) <= MODES[mode]
        fresh = (i for i, step in enumerate(waiting) if step.subject not in seen and step.urgency == waiting[0].urgency)
        step = waiting.pop(next(fresh, 0) if vary else 0)
        if objection := _why_not(step, chosen, hours, energy, mode):
            deferred.append(replace(step.item, detail=objection))
        else:
            chosen.append(step)
    parts = [
        Part("Priority", [_timed(step) for step in chosen[:1]]),
        Part("Then", [_timed(step) for step in chosen[1:]]),
        Part("Can wait", deferred),
    ]
    lead = (
        "Times are guesses from each task's wording."
        if steps
        else "Nothing is waiting. `rmem todo add` records a task."
    )
    return report(f"Focus: {hours:g} h, {energy} energy, {mode}", lead, parts, {}, Period(), _MOST_SHOWN)
