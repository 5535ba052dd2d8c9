"""What to do next, each step with the reason for it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from indexers.markdown import BULLET, plain, sections
from indexers.model import Kind, Record
from indexers.structured import as_text
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.graph.standing import State
from rmem_graph.graph.statements import part_named
from rmem_graph.reports import jobs, present
from rmem_graph.reports.ages import dated, touched
from rmem_graph.reports.evidence import on_refuted_claims, unaddressed_gaps, untested_ideas
from rmem_graph.reports.items import cited, line_of
from rmem_graph.reports.results import Item
from rmem_graph.reports.wording import counted

URGENT, NORMAL, LATER = range(3)

_PAST = re.compile(r"^\W{0,4}(?:historical|archived?|superseded|obsolete|legacy|历史|已归档)", re.IGNORECASE)
_NEXT = re.compile(r"\W*(?:\d+\W+)?(?:(?:immediate|recommended) )?next(?: (?:step|action|experiment)s?)?\W*$|下一步")
_DONE = re.compile(r"\[[xX✓]\]|~~|✅")
_SAME_STEP = 0.75  # of the shorter step's words
_EACH_SOURCE = 3
_MOST_COMPARED = 50


@dataclass(frozen=True, slots=True)
class Step:
    """The item's `detail` is the reason. Steps with one `subject` suit one sitting."""

    item: Item
    urgency: int
    subject: str


def _troubled_work(snapshot: Snapshot) -> Iterator[Step]:
    troubled = [work for work in jobs.running_work(snapshot) if work.state in jobs.TROUBLED]
    # In a tracker, later rows usually wait for the first that is blocked.
    for work in [w for w in troubled if w.is_job][:_EACH_SOURCE] + [w for w in troubled if not w.is_job][:1]:
        verb = "Check whether this finished:" if work.state == jobs.GONE else "Look into"
        reason = as_text([f"it is marked {work.item.text.partition(': ')[2]}", work.item.detail])
        yield Step(
            replace(work.item, text=f"{verb} {work.name}", detail=reason), URGENT if work.is_job else NORMAL, "runs"
        )


def _from_status(snapshot: Snapshot) -> Iterator[Step]:
    if status := present.pipeline_status(snapshot):
        for key, urgency, says in (
            ("next", URGENT, "names it as next"),
            ("active_tasks", NORMAL, "lists it as active"),
        ):
            for text in present.listed(status.fields.get(key)):
                item = cited(status, text, f"the Pipeline Status {says}", line_of(status, key))
                yield Step(item, urgency, as_text(status.fields.get("stage")))


def _from_todos(snapshot: Snapshot) -> Iterator[Step]:
    for todo in present.open_todos(snapshot):
        rank = f"a {todo.fields['priority']}-priority todo" if "priority" in todo.fields else "an open todo"
        item = cited(todo, todo.title, f"{rank} from {todo.date[:10]}" if todo.date else rank)
        yield Step(item, present.priority(todo), as_text(todo.fields.get("category") or todo.fields.get("topic")))


def _from_review(snapshot: Snapshot) -> Iterator[Step]:
    if not (state := present.review_state(snapshot)):
        return
    for text in present.listed(state.fields.get("pending_experiments")):
        item = cited(
            state, f"Run: {text}", "the latest review is waiting for it", line_of(state, "pending_experiments")
        )
        yield Step(item, NORMAL, "review")
    if present.is_abandoned(state):
        reason = f"the last one was left in progress ({dated(state.date)})"
        yield Step(cited(state, "Start a new review loop", reason, line_of(state, "status")), LATER, "review")


def _from_notes(snapshot: Snapshot) -> Iterator[Step]:
    """The next steps of the newest notes that give any, unless the Pipeline Status has spoken since."""
    status = present.pipeline_status(snapshot)
    spoken = status.date or "" if status and status.fields.get("next") else ""
    chosen = ""
    for record in present.recent_work(snapshot, Kind.DEVLOG, Kind.FINDING, Kind.NOTE):
        day = touched(record)[:10]
        if day <= spoken or day < chosen:
            return
        for text, line in _next_steps(record)[:_EACH_SOURCE]:
            chosen = day
            yield Step(cited(record, text, f"a note of {day} gives it as a next step", line), NORMAL, record.path)


def _next_steps(record: Record) -> list[tuple[str, int]]:
    if not re.search("next|下一步", record.text, re.IGNORECASE):
        return []
    lines = record.text.split("\n")
    # What stands below a heading such as "Historical record" is no longer the plan.
    lines = lines[: next((part.start for part in sections(lines) if _PAST.search(part.title)), len(lines))]
    record = replace(record, text="\n".join(lines))
    for section in reversed(sections(lines)):
        if _NEXT.match(plain(section.title).casefold()):
            starts = [i for i in range(section.start, section.end) if BULLET.match(lines[i]) and lines[i][0] != " "]
            ends = [*starts[1:], section.end]
            texts = [
                BULLET.sub("", "\n".join(lines[i:j]).split("\n\n")[0], count=1)
                for i, j in zip(starts, ends, strict=False)
            ]
            if starts:
                steps = zip(texts, starts, strict=True)
                return [(text.removeprefix("[ ]"), record.line_at(i)) for text, i in steps if not _DONE.match(text)]
    return [(quote.text, quote.line)] if (quote := part_named(record, _NEXT)) else []


def _from_evidence(snapshot: Snapshot) -> Iterator[Step]:
    for record, chain in on_refuted_claims(snapshot)[:_EACH_SOURCE]:
        reason = f"it rests on {chain[-1]}, which is refuted"
        yield Step(cited(record, f"Rethink {record.id}: {record.title}", reason), NORMAL, "evidence")
    for claim in snapshot.of_kind(Kind.CLAIM):
        if snapshot.state(claim.id) is State.CONTESTED:
            item = cited(claim, f"Settle {claim.id}: {claim.title}", "there is evidence on both sides")
            yield Step(item, NORMAL, "evidence")


def _waiting_work(snapshot: Snapshot) -> Iterator[Step]:
    waiting = [w for w in jobs.running_work(snapshot) if w.state == jobs.WAITING and not w.is_job]
    for work in waiting[:1]:
        reason = "it is planned and not started" + f", like {counted(len(waiting) - 1, 'other')}" * (len(waiting) > 1)
        text = f"Run {work.name}: {work.item.detail}".removesuffix(": ")
        yield Step(replace(work.item, text=text, detail=reason), NORMAL, "runs")


def _open_ends(snapshot: Snapshot) -> Iterator[Step]:
    claims = [record for record in snapshot.of_kind(Kind.CLAIM) if snapshot.state(record.id) is State.UNTESTED]
    doomed = {record.id for record, _ in on_refuted_claims(snapshot)}
    for records, verb, reason in (
        (untested_ideas(snapshot), "Test or shelve", "the idea is open and no experiment is linked to it"),
        (claims, "Test", "no result is recorded for the claim"),
        (unaddressed_gaps(snapshot), "Find an idea for", "nothing addresses the gap"),
    ):
        for record in [record for record in records if record.id not in doomed][:2]:
            yield Step(cited(record, f"{verb} {record.id}: {record.title}", reason), LATER, "evidence")


# Among equally urgent steps, those of an earlier source come first.
_SOURCES: tuple[Callable[[Snapshot], Iterator[Step]], ...] = (
    *(_troubled_work, _from_notes, _from_status, _from_evidence),
    *(_from_todos, _from_review, _waiting_work, _open_ends),
)


def plan(snapshot: Snapshot) -> list[Step]:
    """Most urgent first. A task that several files ask for appears once."""
    steps: list[tuple[Step, set[str]]] = []
    for step in sorted((step for source in _SOURCES for step in source(snapshot)), key=lambda step: step.urgency):
        words = set(
            re.findall(r"[\u4e00-\u9fff]{2}|[^\W\u4e00-\u9fff]+", step.item.text.casefold().removeprefix("run: "))
        )
        others = (known for earlier, known in steps[:_MOST_COMPARED] if earlier.item.path != step.item.path)
        if step.subject in ("runs", "evidence") or not any(_is_same(words, known) for known in others):
            steps.append((step, words))
    return [step for step, _ in steps]


def _is_same(words: set[str], others: set[str]) -> bool:
    fewest = min(len(words), len(others))
    return words == others or (fewest > 2 and len(words & others) > _SAME_STEP * fewest)
