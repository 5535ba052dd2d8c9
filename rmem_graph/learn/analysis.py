"""`meta analyze`: gather events, traces and reviews, and draw signals from them."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from indexers.model import Kind
from indexers.structured import as_text
from indexers.table import EVENT_LOG
from rmem_graph.files import inside
from rmem_graph.learn.activity import Cited, Incident, read_activity
from rmem_graph.learn.convergence import convergence
from rmem_graph.learn.due import ENOUGH_RUNS
from rmem_graph.learn.grouping import model_of
from rmem_graph.learn.history import Loop, read_loops, traced_loops
from rmem_graph.learn.overrides import overrides
from rmem_graph.learn.repeats import repeats
from rmem_graph.learn.signals import KINDS, REPEATS, Signal, Study, cite
from rmem_graph.places import is_project
from rmem_graph.projects import Projects
from rmem_graph.reports.periods import Period
from rmem_graph.reports.wording import counted
from rmem_graph.workspace import Workspace


@dataclass(frozen=True, slots=True, kw_only=True)
class Analysis:
    signals: list[Signal]
    enough_data: bool
    events: int
    runs: int
    loops: int
    torn_lines: int
    notices: list[str]


def gather(workspace: Workspace, *, all_projects: bool, since: str | None = None, until: str | None = None) -> Study:
    period = Period.of(workspace.snapshot(), since, until)
    log = Path.home() / EVENT_LOG if all_projects else inside(workspace.root, EVENT_LOG)
    activity = read_activity(log, str(log) if all_projects else EVENT_LOG, period.since, period.until)
    loops: list[Loop] = []
    calls, failed = [], []
    for project in _projects(workspace, activity.folders) if all_projects else [workspace]:
        prefix = "" if project is workspace else f"{project.root}/"
        loops += [loop for loop in _loops(project, prefix) if period.holds(loop.rounds[-1].date)]
        for record in reversed(project.snapshot().of_kind(Kind.TRACE)):
            if period.holds(record.date):
                status = as_text(record.fields.get("status")) or "ok"
                text = as_text(record.fields.get("error")) or f"The reviewer call ended with status {status}"
                cited = Cited(prefix + record.path, record.start_line, record.date or "", text)
                calls.append(Incident(record.fields["skill"], None, cited))
                failed += calls[-1:] * any(word in status.casefold() for word in ("error", "fail", "time"))
    return Study(workspace.root, activity, loops, calls, failed, model_of(workspace))


def _projects(workspace: Workspace, folders: set[str]) -> list[Workspace]:
    """This project, those of `rmem projects`, and those whose folders the global log names."""
    folders = folders | {project.path for project in Projects(workspace.root).list().projects}
    real = {Path(os.path.realpath(it)) for it in folders if os.path.isabs(it) and os.path.isdir(it) and is_project(it)}
    return [workspace, *map(Workspace, sorted(real - {workspace.root}))]


def _loops(project: Workspace, prefix: str) -> list[Loop]:
    written = read_loops(project.snapshot())
    skills = {loop.skill for loop in written}
    loops = [*written, *(loop for loop in traced_loops(project.snapshot()) if loop.skill not in skills)]
    return [replace(loop, rounds=[replace(it, path=prefix + it.path) for it in loop.rounds]) for loop in loops]


def analyze(study: Study) -> Analysis:
    activity = study.activity
    enough = len(activity.runs) >= ENOUGH_RUNS
    signals = list(convergence(study)) if enough or len(study.loops) >= REPEATS else []
    notices = []
    if enough:
        signals += [*overrides(study), *repeats(study, "correction"), *repeats(study, "failure"), *usage(study)]
    else:
        remedy = "" if activity.events else " `rmem install` sets up the hooks that log them."
        logged = counted(len(activity.runs), "skill run")
        notices.append(f"Too little data: {logged} logged, and patterns of use need {ENOUGH_RUNS}.{remedy}")
    return Analysis(
        signals=sorted(signals, key=lambda it: (KINDS.index(it.kind), not it.strong, -it.count, it.id)),
        enough_data=enough,
        events=activity.events,
        runs=len(activity.runs),
        loops=len(study.loops),
        torn_lines=activity.torn,
        notices=notices,
    )


def usage(study: Study) -> Iterator[Signal]:
    calls = Counter(call.skill for call in study.calls)
    for skill, runs in study.runs.items():
        sessions = counted(len({run.session for run in runs}), "session")
        reviewed = f", with {counted(calls[skill], 'traced reviewer call')}" if calls[skill] else ""
        last = f", last on {day}" if (day := max(run.cited.date for run in runs)[:10]) else ""
        yield Signal(
            id=f"usage:{skill}",
            kind="usage",
            skill=skill,
            summary=f"{counted(len(runs), 'run')} in {sessions}{reviewed}{last}",
            count=len(runs),
            affected=len(runs),
            total=len(study.activity.runs),
            strong=False,
            evidence=cite([run.cited for run in runs]),
        )
