"""`Memory.report`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from indexers.jobs import FILE_NAMES
from indexers.structured import as_list
from rmem_graph.errors import UsageError, check_choice, check_counts
from rmem_graph.graph.filters import Filters, Many, many
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.reports import bootstrap, experiments, focus, history, insights, jobs, lint, overview
from rmem_graph.reports.periods import Period
from rmem_graph.reports.results import Bootstrap, Comparison, Jobs, Lint, Query, Report
from rmem_graph.sources.job_folders import read_job_folders
from rmem_graph.workspace import Workspace

_TIMELINE_DAYS = 14
_Result = TypeVar("_Result", Report, Comparison)


class Reports:
    """Computed from the records, with no model. `since` and `until` take a date, `7d` or a checkpoint's name."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def _noticed(self, snapshot: Snapshot, result: _Result) -> _Result:
        return replace(result, notices=self._workspace.notices(snapshot) + result.notices)

    def status(self) -> Report:
        """The objective, the stage, the last entry, the phase and the counts."""
        snapshot = self._workspace.snapshot()
        return self._noticed(snapshot, overview.status(snapshot))

    def focus(self, *, hours: float = 4, energy: str = "normal", mode: str = "varied") -> Report:
        """One priority, a few other tasks that fit the hours, and what can wait."""
        if type(hours) not in (int, float) or not 0 < hours <= 168:
            raise UsageError(f"hours must be a number above 0 and at most 168, not {hours!r}.")
        check_choice("energy", energy, focus.ENERGIES)
        check_choice("mode", mode, focus.MODES)
        snapshot = self._workspace.snapshot()
        return self._noticed(snapshot, focus.focus(snapshot, hours, energy, mode))

    def timeline(
        self, *, since: str | None = None, until: str | None = None, kind: Many = None, phase: Many = None
    ) -> Report:
        """What happened each day; by default in the last 14."""
        snapshot = self._workspace.snapshot()
        period, filters = (
            Period.of(snapshot, since, until, _TIMELINE_DAYS),
            Filters.of(snapshot, kind=kind, phase=phase),
        )
        return self._noticed(snapshot, history.timeline(snapshot, period, filters))

    def summary(self, *, since: str | None = None, until: str | None = None) -> Report:
        """The overview, findings, dead ends, decisions and open questions."""
        snapshot = self._workspace.snapshot()
        return self._noticed(snapshot, overview.summary(snapshot, Period.of(snapshot, since, until)))

    def review(self, *, since: str | None = None, until: str | None = None, format: str = "report") -> Report:
        """What a period achieved; by default the last 7 days, or the last 30 for `monthly`."""
        check_choice("format", format, history.FORMATS)
        snapshot = self._workspace.snapshot()
        period = Period.of(snapshot, since, until, history.FORMATS[format][1])
        return self._noticed(snapshot, history.review(snapshot, period, format))

    def insights(self, *, since: str | None = None, until: str | None = None) -> Report:
        """Old todos, stale decisions, repeated experiments and the balance of phases."""
        snapshot = self._workspace.snapshot()
        return self._noticed(snapshot, insights.insights(snapshot, Period.of(snapshot, since, until)))

    def experiments(
        self,
        *,
        sort: str | None = None,
        ascending: bool | None = None,
        metric: Many = None,
        where: Mapping[str, str] | None = None,
        phase: Many = None,
        since: str | None = None,
        until: str | None = None,
        limit: int | None = None,
    ) -> Comparison:
        """Runs and their metrics, best first by `sort`, or else newest first."""
        check_counts(limit=limit)
        snapshot = self._workspace.snapshot()
        period = Period.of(snapshot, since, until)
        filters = replace(Filters.of(snapshot, phase=phase, where=where), since=period.since, until=period.until)
        comparison = experiments.compare(snapshot, filters, sort, ascending, as_list(",".join(many(metric))), limit)
        return self._noticed(snapshot, comparison)

    def jobs(self, *, folders: Many = None) -> Jobs:
        """Queue and watchdog jobs, from the project, the user's `job_folders` and any other `folders`."""
        snapshot = self._workspace.snapshot()
        files = read_job_folders([*self._workspace.config.job_folders, *many(folders)]).values()
        problems = [p for p in snapshot.problems if FILE_NAMES.search(p.path)] + [
            p for one in files for p in one.problems
        ]
        notices = list(dict.fromkeys(f"{problem.path}:{problem.line or 1}: {problem.message}." for problem in problems))
        return jobs.jobs_report(snapshot, (record for parsed in files for record in parsed.records), notices)

    def lint(self, *, rule: Many = None, full: bool = False, write: bool = False) -> Lint:
        """Faults and neglect, each with its fix. `full` keeps `text` whole; `write` saves `LINT_REPORT.md`."""
        return lint.lint(self._workspace, as_list(",".join(many(rule))), full=full, write=write)

    def bootstrap(self) -> Bootstrap:
        """The overview, the latest entries, the todos and a plan, under research-memory's keys."""
        return bootstrap.bootstrap(self._workspace)

    def query(
        self,
        question: str,
        *,
        since: str | None = None,
        until: str | None = None,
        phase: Many = None,
        type: Many = None,
        limit: int | None = None,
    ) -> Query:
        """Search, with the matches under research-memory's keys. `type` is a kind of record."""
        from rmem_graph.reports.query import query

        check_counts(limit=limit)
        snapshot = self._workspace.snapshot()
        filters = Filters.of(snapshot, kind=type, phase=phase, since=since, until=until)
        return query(self._workspace, snapshot, question, filters, limit)
