"""Criticisms that keep coming back across the rounds of a loop."""

import re
from collections import defaultdict
from dataclasses import dataclass

from indexers.markdown import folded, label, plain
from indexers.model import Kind, Record
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.learn.grouping import ModelSource, group, words_of
from rmem_graph.learn.history import Loop
from rmem_graph.learn.replies import NO_CRITICISM, list_items

_LISTED = re.compile(r"criticism|weakness|unresolved|主要问题", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Criticism:
    round: int
    text: str
    path: str
    line: int


@dataclass(frozen=True, slots=True)
class Recurring:
    """`wordings` has one for each round that raised it. It is `open` if the latest round did."""

    rounds: list[int]
    open: bool
    wordings: list[Criticism]


def criticisms(record: Record) -> list[tuple[int, str]]:
    """With their line offsets: those in the round's own summary, or failing that, those in the reviewer's reply."""
    lines = record.text.split("\n")
    reply = folded(lines)
    own = ["" if index in reply else line for index, line in enumerate(lines)]
    found = [
        (index, text.strip(" .。"))
        for index, line in enumerate(own)
        if (named := label(line)) and _LISTED.search(named[0])
        for text in re.split("[;；]", plain(named[1]))
    ]
    found += [(index, text) for index, title, text in list_items(own) if _LISTED.search(title)]
    if not any(text for _, text in found):
        quoted = [line if index in reply else "" for index, line in enumerate(lines)]
        found = [(index, text) for index, title, text in list_items(quoted) if not NO_CRITICISM.search(title)]
    return [(index, text) for index, text in found if words_of(text) - {"none"}]


def recurring(snapshot: Snapshot, loop: Loop, model: ModelSource) -> list[Recurring]:
    if len(loop.rounds) < 2:
        return []
    memory = {
        (record.fields.get("round"), record.fields.get("score")): record
        for record in snapshot.current
        if loop.current and record.kind is Kind.REVIEW and record.path.casefold().endswith("reviewer_memory.md")
    }
    raised = [
        Criticism(it.number, text, record.path, record.line_at(offset))
        for it in loop.rounds
        for record in filter(None, (snapshot.records[it.id], memory.get((it.number, it.score))))
        for offset, text in criticisms(record)
    ]
    # A criticism is reworded as the author answers it, so here it may follow any one earlier wording.
    numbers = group((criticism.text for criticism in raised), model, linkage=max)
    groups: dict[int, dict[int, Criticism]] = defaultdict(dict)
    for criticism in raised:
        groups[numbers[criticism.text]].setdefault(criticism.round, criticism)
    found = [Recurring(list(it), loop.rounds[-1].number in it, list(it.values())) for it in groups.values()]
    return sorted((it for it in found if len(it.rounds) > 1), key=lambda it: (not it.open, -len(it.rounds)))
