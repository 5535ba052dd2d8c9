"""`convergence` signals: how many rounds review loops take, and whether their scores stall or swing."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from statistics import median_low

from rmem_graph.learn.activity import Cited
from rmem_graph.learn.history import Loop, scores
from rmem_graph.learn.signals import REPEATS, Signal, Study, cite
from rmem_graph.reports.wording import counted

_NOISE = 0.5  # a reviewer's scores of the same work differ by about this much


def plateaus(values: Sequence[float]) -> bool:
    """The last three rounds gained nothing."""
    return len(values) >= 3 and max(values[-3:]) - min(values[-3:]) <= _NOISE


def oscillates(values: Sequence[float]) -> bool:
    """The score changed direction twice."""
    rises = [after > before for before, after in pairwise(values) if abs(after - before) >= _NOISE]
    return sum(first != second for first, second in pairwise(rises)) >= 2 and not plateaus(values)


PATTERNS: dict[str, tuple[Callable[[Loop], bool], str]] = {
    "plateau": (lambda loop: loop.status != "passed" and plateaus(scores(loop)), "stalled for three rounds"),
    "oscillation": (lambda loop: oscillates(scores(loop)), "went up and down"),
}


def convergence(study: Study) -> Iterator[Signal]:
    by_skill = defaultdict(list)
    for loop in study.loops:
        if scores(loop):
            by_skill[loop.skill].append(loop)
    for skill, loops in by_skill.items():
        yield _signal(skill, "rounds", loops, len(loops), _rounds(loops))
        for pattern, (holds, words) in PATTERNS.items():
            if found := [loop for loop in loops if holds(loop)]:
                summary = f"{pattern}: scores {words} in {len(found):,} of {counted(len(loops), 'loop')}"
                yield _signal(skill, pattern, found, len(loops), f"{summary}, last {_path(found[-1])}")


def _rounds(loops: Sequence[Loop]) -> str:
    taken = [len(loop.rounds) for loop in loops if loop.status == "passed"]
    typical = f", typically in round {median_low(taken)}" if taken else ""
    rounds = counted(sum(len(loop.rounds) for loop in loops), "round")
    return f"{counted(len(loops), 'review loop')} with {rounds}; {len(taken):,} passed{typical}"


def _path(loop: Loop) -> str:
    return " → ".join(f"{round(score, 1):g}" for score in scores(loop))


def _signal(skill: str, pattern: str, loops: Sequence[Loop], total: int, summary: str) -> Signal:
    ends = [(loop, loop.rounds[-1]) for loop in loops]
    return Signal(
        id=f"convergence:{skill}:{pattern}",
        kind="convergence",
        skill=skill,
        summary=summary,
        count=len(loops),
        affected=len(loops),
        total=total,
        strong=pattern in PATTERNS and len(loops) >= REPEATS and len(loops) * 4 >= total,
        evidence=cite([Cited(end.path, end.line, end.date or "", f"{_path(it)}, {it.status}") for it, end in ends]),
        details={"pattern": pattern},
    )
