"""Where a project stands now: its aim, its stated status, its latest work and its latest review."""

import re
from collections.abc import Collection, Iterator
from datetime import date, timedelta
from weakref import WeakKeyDictionary

from indexers.dates import parse_date
from indexers.markdown import BULLET
from indexers.model import Kind, Record
from indexers.structured import as_text
from rmem_graph.graph.mentions import is_bookkeeping
from rmem_graph.graph.names import wiki_of
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.graph.standing import State
from rmem_graph.graph.statements import criticism, gist, named_parts, part_named
from rmem_graph.reports.ages import DAY, dated, days_between, seconds_since, touched
from rmem_graph.reports.evidence import is_page
from rmem_graph.reports.items import about, cited, line_of, named
from rmem_graph.reports.results import Item
from rmem_graph.reports.wording import counted

# What a day's work leaves behind, the most telling first.
WORK = (
    *(Kind.DEVLOG, Kind.FINDING, Kind.DECISION, Kind.CHECKPOINT, Kind.EXPERIMENT, Kind.REVIEW, Kind.CLAIM),
    *(Kind.IDEA, Kind.NOTE, Kind.TODO, Kind.GAP, Kind.PAPER, Kind.TRACE, Kind.OVERVIEW, Kind.STATUS),
)

STALE_DAYS = 14

_AIM = re.compile(
    r"research (?:question|goal|direction|problem|domain)|project (?:goal|direction)"
    r"|problem (?:statement|anchor)|selected idea|^(?:goal|objective|aim|problem)s?$|研究(?:问题|目标|方向)"
)
_DESCRIBES_PROJECT = re.compile(r"(?:^CLAUDE|^AGENTS|^README|FINAL_PROPOSAL)\.md")
_OWN_STATUS = re.compile(r"(?:(?:project|current|overall|campaign|final) )?status$|(?:项目|当前)?状态$")
_CONTRACT_PARTS = re.compile(r"selected idea|claims?$|thesis|^status$|current results|核心|选定")
_PRIORITY = {"urgent": 0, "critical": 0, "high": 0, "low": 2}
_SAID_ELSEWHERE = {"stage", "next", "last_updated", "contract", "language"}
_STATUS_LAG_DAYS = 7
_RECENT_NOTES = 5
_recency: "WeakKeyDictionary[Snapshot, list[tuple[str, Record]]]" = WeakKeyDictionary()


def pipeline_status(snapshot: Snapshot) -> Record | None:
    """The newest Pipeline Status, where `CLAUDE.md` and `AGENTS.md` both have one."""
    return next((record for record in snapshot.of_kind(Kind.STATUS) if record.path.endswith(".md")), None)


def listed(value: object) -> list[str]:
    """The items of a field that holds a list, whether as JSON, bullets or `[a, b]`."""
    text = "\n".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
    lines = text[1:-1].split(",") if text[:1] + text[-1:] == "[]" and "\n" not in text else text.split("\n")
    return [item for line in lines if (item := as_text(BULLET.sub("", line, count=1).strip(" \"'")))]


def priority(todo: Record) -> int:
    """0 for high, 1 for normal and 2 for low."""
    return _PRIORITY.get(todo.fields.get("priority", ""), 1)


def open_todos(snapshot: Snapshot) -> list[Record]:
    """Most urgent first, then newest, then as they are listed."""
    found = [record for record in snapshot.current if record.kind is Kind.TODO]
    found = sorted(found, key=lambda record: record.date or "", reverse=True)
    return sorted((record for record in found if snapshot.state(record.id) is State.OPEN), key=priority)


def _by_recency(snapshot: Snapshot, kinds: Collection[Kind]) -> list[tuple[str, Record]]:
    """Dated records and their days. A date still to come is a plan or a deadline, so those go last."""
    if snapshot not in _recency:
        found = [(touched(record), record) for record in snapshot.current if record.kind in WORK]
        found.sort(key=lambda pair: (pair[0][:10], -WORK.index(pair[1].kind), pair[0], pair[1].start_line))
        _recency[snapshot] = [(when[:10], r) for when, r in reversed(found) if when and not is_bookkeeping(r)]
    tomorrow = (date.today() + timedelta(1)).isoformat()  # it may be today where the note was written
    chosen = (pair for pair in _recency[snapshot] if not kinds or pair[1].kind in kinds)
    return sorted(chosen, key=lambda pair: pair[0] > tomorrow)


def latest_work(snapshot: Snapshot, *kinds: Kind) -> list[Record]:
    """The last touched first."""
    return [record for _, record in _by_recency(snapshot, kinds)]


def recent_work(snapshot: Snapshot, *kinds: Kind) -> list[Record]:
    """As `latest_work`, but only from the project's last two weeks of activity."""
    last = next((day for day, _ in _by_recency(snapshot, ())), "")
    return [record for day, record in _by_recency(snapshot, kinds) if 0 <= days_between(day, last) <= STALE_DAYS]


def wiki_lag(snapshot: Snapshot) -> list[Item]:
    """Cites the newest work, if it is over two weeks newer than anything in the wiki."""
    pages = [record for record in snapshot.current if is_page(record)]
    if not (wikis := tuple({f"{folder}/" for record in pages if (folder := wiki_of(record.path))})):
        return []
    inside = [record for record in snapshot.current if record.path.startswith(wikis)]
    logged = (line for record in inside if record.path.endswith("/log.md") for line in record.text.split("\n"))
    dates = [*map(touched, inside), *(parse_date(line[:60]) for line in logged)]
    dates += [edge.date for edge in snapshot.edges if edge.path.startswith(wikis)]
    last = max(filter(None, dates), default="")
    work = [record for record in latest_work(snapshot) if record.kind not in (Kind.TODO, Kind.STATUS, Kind.OVERVIEW)]
    if not (last and work) or (lag := days_between(last, touched(work[0]))) <= STALE_DAYS:
        return []
    return [cited(work[0], f"The wiki was last changed on {last[:10]}, and work went on for {lag} more days")]


def aim(snapshot: Snapshot) -> list[Item]:
    """What the project is for, from its overview, brief or contract; else its agent file, proposal or README."""
    notes = [record for record in snapshot.of_kind(Kind.NOTE) if _DESCRIBES_PROJECT.search(record.path)]
    records = snapshot.of_kind(Kind.OVERVIEW) + notes
    for record in records:
        if quote := part_named(record, _AIM):
            return [cited(record, f"Aim: {quote.text}", line=quote.line)]
    records.sort(key=lambda record: (record.kind is Kind.NOTE, not record.path.startswith("README")))
    return [cited(record, f"About: {text}") for record in records if (text := gist(record))][:1]


def last_activity(snapshot: Snapshot) -> list[Item]:
    return [
        cited(record, f"Last activity ({dated(touched(record))}): {named(snapshot, record)}")
        for record in latest_work(snapshot)[:1]
    ]


def stated_status(snapshot: Snapshot) -> list[Item]:
    """The Pipeline Status, its stage first. Without one, the status that the overview or a recent note states."""
    if not (status := pipeline_status(snapshot)):
        return [
            cited(record, f"Status ({dated(record.date)}): {quote.text}", line=quote.line)
            for record in snapshot.of_kind(Kind.OVERVIEW) + recent_work(snapshot, Kind.NOTE)[:_RECENT_NOTES]
            if (quote := part_named(record, _OWN_STATUS))
        ][:2]
    stage = as_text(status.fields.get("stage")) or ("not stated" if status.fields else gist(status))
    following = as_text(listed(status.fields.get("next")))
    items = [cited(status, f"Stage ({dated(status.date)}): {stage}", following and f"next: {following}")]
    for record in latest_work(snapshot)[:1]:
        if status.date and (lag := days_between(status.date, touched(record))) > _STATUS_LAG_DAYS:
            items.append(cited(record, f"That status may be out of date: work went on for {counted(lag, 'more day')}"))
    for key, value in status.fields.items():
        if key not in _SAID_ELSEWHERE and (text := as_text(listed(value))):
            items.append(cited(status, f"{key.replace('_', ' ').capitalize()}: {text}", line=line_of(status, key)))
    return items


def contract(snapshot: Snapshot) -> list[Item]:
    """The heart of the file that the Pipeline Status names as the contract, or else of `research_contract.md`."""
    status = pipeline_status(snapshot)
    path = as_text(status.fields.get("contract")).strip("`").removeprefix("./") if status else ""
    found = [record for record in snapshot.current if record.path == path]
    found += [record for record in snapshot.of_kind(Kind.OVERVIEW) if "contract" in record.path.casefold()]
    if not found:
        return (
            [cited(status, f"{path} is named as the contract, but is not among the notes")] if status and path else []
        )
    parts = {name: quote for name, quote in reversed(list(named_parts(found[0]))) if _CONTRACT_PARTS.search(name)}
    items = [cited(found[0], f"{name.capitalize()}: {quote.text}", line=quote.line) for name, quote in parts.items()]
    return sorted(items, key=lambda item: item.line) or [cited(found[0], found[0].title, gist(found[0]))]


def review_state(snapshot: Snapshot) -> Record | None:
    """The newest state file of a review loop, unless a later review shows that it is a stale copy."""
    states = [record for record in snapshot.of_kind(Kind.STATUS) if record.path.endswith(".json")]
    newest = max(((record.date or "")[:10] for record in snapshot.of_kind(Kind.REVIEW)), default="")
    states.sort(key=lambda record: (record.date or "", -len(record.path)), reverse=True)
    return next((state for state in states if (state.date or "")[:10] >= newest), None)


def is_abandoned(state: Record) -> bool:
    """ARIS gives up on a loop that has been in progress for over a day."""
    age = seconds_since(as_text(state.fields.get("timestamp")) or state.date) or 0
    return as_text(state.fields.get("status")) == "in_progress" and age > DAY


def latest_review(snapshot: Snapshot) -> Iterator[Item]:
    """By the dates inside the files, since round numbers restart and stale copies lie about."""
    reviews = snapshot.of_kind(Kind.REVIEW)
    memory = [record for record in reviews if "reviewer_memory" in record.path.casefold()]
    rounds = [record for record in reviews if "reviewer_memory" not in record.path.casefold()] or memory
    state = review_state(snapshot)
    items = [about(snapshot, record, f"({dated(record.date)})") for record in rounds[:1]]
    if state:
        is_newer = not rounds or (state.date or "")[:10] > (rounds[0].date or "")[:10]
        if is_newer or state.fields.get("status") != "completed" or "verdict" not in rounds[0].fields:
            items.insert(0 if is_newer else 1, _loop(state))
    yield from items
    for record in {record.id: record for record in rounds[:1] + memory[:1]}.values():
        if quote := criticism(record):
            lead = "The reviewer's memory lists" if record in memory else "Criticisms"
            yield cited(record, f"{lead}: {quote.text}", line=quote.line)


def _loop(state: Record) -> Item:
    fields = state.fields
    status = "abandoned while in progress" if is_abandoned(state) else as_text(fields.get("status")).replace("_", " ")
    said = {"round": "round", "last_score": "score", "last_verdict": "verdict"}
    figures = ", ".join(f"{word} {as_text(fields[key])}" for key, word in said.items() if key in fields)
    return cited(state, f"({dated(state.date)}) Review loop {status or 'state'}: {figures}".removesuffix(": "))
