"""The sections of the brief for someone coming back. An agent's start-up hook waits for it, so it stays light."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from indexers.model import Kind
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.graph.standing import State
from rmem_graph.pack.budget import Section
from rmem_graph.pack.lines import forms
from rmem_graph.reports import jobs, present
from rmem_graph.reports.ages import touched
from rmem_graph.reports.items import about, kind_of, tally
from rmem_graph.reports.plan import plan
from rmem_graph.reports.results import Item

# (characters of text, characters of detail), for the shortest form to the longest
_SIZES = ((110, 0), (160, 110), (260, 200), (420, 260))
_WITH_DETAIL = ((110, 90), (200, 140), (320, 240), (420, 320))
_RECENT = 8
_STEPS = 7
_FAILED_RUNS = 3
# How many runs in each state get a line of their own.
_SHOWN = dict.fromkeys((*jobs.TROUBLED, jobs.RUNNING), 3) | dict.fromkeys(
    (jobs.WAITING, jobs.UNKNOWN, jobs.COMPLETED), 0
)


def _section(title: str, items: Iterable[Item], command: str, sizes: Sequence[tuple[int, int]] = _SIZES) -> Section:
    lines = [forms("", item.text, item.detail, f"({item.path}:{item.line})", sizes) for item in items]
    return Section(title, lines, command)


def status(snapshot: Snapshot) -> Section:
    stated = present.stated_status(snapshot)
    items = [*stated[:1], *present.aim(snapshot), *present.last_activity(snapshot), *stated[1:]]
    items += present.wiki_lag(snapshot)
    return _section("Status", items, "rmem report status", _WITH_DETAIL)


def contract(snapshot: Snapshot) -> Section:
    return _section("Contract", present.contract(snapshot), "rmem report summary")


def recent(snapshot: Snapshot) -> Section:
    """The journal and the findings; and, where they have been neglected or never kept, whatever is newer."""
    kept = present.latest_work(snapshot, Kind.FINDING, Kind.DEVLOG, Kind.DECISION)[:_RECENT]
    since = touched(kept[0])[:10] if kept else ""
    others = present.recent_work(snapshot, Kind.EXPERIMENT, Kind.NOTE)
    others = others or present.recent_work(snapshot, Kind.IDEA, Kind.CLAIM, Kind.PAPER)
    newer = [record for record in others if touched(record)[:10] > since][: max(_RECENT // 2, _RECENT - len(kept))]
    items = [
        about(snapshot, record, f"{touched(record)[:10]} {kind_of(record)}") for record in (newer + kept)[:_RECENT]
    ]
    undated = [record for record in snapshot.of_kind(Kind.FINDING, Kind.DEVLOG) if not record.date]
    items += [about(snapshot, record, kind_of(record)) for record in undated[: _RECENT - len(items)]]
    return _section("Recent work", items, "rmem report timeline")


def latest_review(snapshot: Snapshot) -> Section:
    return _section("Latest review", present.latest_review(snapshot), "rmem list --kind review", _WITH_DETAIL)


def todos(snapshot: Snapshot) -> Section:
    items = [about(snapshot, record) for record in present.open_todos(snapshot)]
    return _section("Open todos", items, "rmem list --kind todo --standing open")


def _folded(work: list[jobs.Work], shown: int) -> list[Item]:
    """The first few, and one line for the rest."""
    if len(rest := work[shown:]) < 2:
        return [entry.item for entry in work]
    text = f"{'Also' if shown else 'Runs:'} {tally(entry.status for entry in rest)}"
    names = ", ".join(entry.name for entry in rest[:_RECENT]) + ", …" * (len(rest) > _RECENT)
    return [*(entry.item for entry in work[:shown]), replace(rest[0].item, text=text, detail=names)]


def running(snapshot: Snapshot) -> Section:
    work = jobs.running_work(snapshot)
    items = [item for state, most in _SHOWN.items() for item in _folded([w for w in work if w.state == state], most)]
    runs = present.latest_work(snapshot, Kind.EXPERIMENT)[:_RECENT]
    failed = [record for record in runs if snapshot.state(record.id) is State.FAILED][:_FAILED_RUNS]
    items += [about(snapshot, record, touched(record)[:10]) for record in failed]
    return _section("Running and failed work", items, "rmem report jobs")


def next_steps(snapshot: Snapshot) -> Section:
    return _section("Plan", [step.item for step in plan(snapshot)[:_STEPS]], "rmem report focus", _WITH_DETAIL)


SECTIONS: dict[str, Callable[[Snapshot], Section]] = {
    build.__name__: build for build in (status, contract, recent, latest_review, todos, running, next_steps)
}
SHARES: dict[str, float] = {
    "status": 20,
    "contract": 8,
    "recent": 17,
    "latest_review": 8,
    "todos": 8,
    "running": 9,
    "next_steps": 19,
    "claims": 4,
    "ideas": 2,
    "dead_ends": 11,
}
