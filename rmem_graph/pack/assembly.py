"""Put a pack together: for the whole project, or for a topic."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from indexers.markdown import plain, shorten
from indexers.model import Kind
from indexers.table import PACK_NOTICE
from rmem_graph.graph.dead_ends import REJECTED
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.pack import sections
from rmem_graph.pack.budget import Budget, Filling, Section, omissions, share_out
from rmem_graph.pack.profiles import SECTIONS

if TYPE_CHECKING:
    from rmem_graph.retrieve.ranking import Ranking
    from rmem_graph.retrieve.searcher import Searcher

_DEAD_ENDS = "dead_ends"
_CONTEXT_SHARE = 0.15  # of a topic's pack, at most, for the dead ends and decisions that bear on it
_BEARING_RECORDS = 12


@dataclass(frozen=True, slots=True)
class Assembled:
    text: str
    omitted: dict[str, int]
    spent: dict[str, int]


def _heading(title: str, budget: Budget, room: float) -> str:
    heading = f"# {title}\n{PACK_NOTICE}\n"
    return heading if budget.cost(heading) <= room else ""


def _assembled(opening: str, fillings: Sequence[Filling], closing: str) -> Assembled:
    return Assembled(
        opening + "".join(filling.text for filling in fillings) + closing,
        {filling.name: filling.left_out for filling in fillings if filling.left_out},
        {filling.name: len(filling.text) for filling in fillings if filling.forms},
    )


def project_pack(snapshot: Snapshot, title: str, shares: dict[str, float], budget: Budget, room: float) -> Assembled:
    """`room` is the part of the budget that the text may take."""
    heading = _heading(title, budget, room)
    built = {name: section for name in shares if heading and (section := SECTIONS[name](snapshot)).items}
    room -= budget.cost(heading)
    # The note on what was left out needs room that depends on what was left out.
    reserve = 0.0
    while True:
        fillings = [Filling(name, section, budget) for name, section in built.items()]
        left = _fill(fillings, shares, room - reserve)
        note = omissions(fillings)
        if budget.cost(note) > room / 4:
            note = omissions(fillings, brief=True)
        if budget.cost(note) <= reserve + left or reserve >= room:
            return _assembled(heading, fillings, note if budget.cost(note) <= reserve + left else "")
        reserve = min(budget.cost(note), room)


def _fill(fillings: list[Filling], shares: dict[str, float], room: float) -> float:
    """Dead ends come before shares: all are named, then given reasons, before other sections grow."""
    weight = shares.get(_DEAD_ENDS, 0) / (sum(shares[filling.name] for filling in fillings) or 1)
    for filling in fillings[:1]:
        room -= filling.add(room / 4, most=1)
    for filling in fillings:
        if filling.name == _DEAD_ENDS:
            share = room * weight
            room -= filling.add(min(room, share * 4))
            room -= filling.lengthen(min(room, share * 1.4), 1)
            room -= filling.lengthen(min(room, share * 0.5), 2)
    return share_out(fillings, shares, room)


def _bearing_on(ranking: "Ranking") -> dict[str, Section]:
    """The dead ends and decisions among the best records. A long note counts only where it matched."""
    view, snapshot = ranking.view, ranking.view.snapshot
    top = ranking.top(_BEARING_RECORDS * 3)
    near = list(dict.fromkeys(view.record_at(position).id for position in top))[:_BEARING_RECORDS]
    lines = {
        (view.record_at(position).id, line) for position in top[:_BEARING_RECORDS] for line in view.lines_at(position)
    }
    ends = [
        sections.dead_end_forms(end)[1:]
        for name in near
        for end in snapshot.dead_ends
        if end.record.id == name and (end.how != REJECTED or (name, end.line) in lines)
    ]
    records = (snapshot.records[name] for name in near)
    decided = [sections.decision_forms(snapshot, record) for record in records if record.kind is Kind.DECISION]
    return {
        _DEAD_ENDS: Section("Dead ends", ends, "rmem tried TOPIC"),
        "decisions": Section("Decisions", decided, "rmem ask TOPIC --kind decision"),
    }


def topic_pack(
    searcher: "Searcher", topic: str, shares: dict[str, float] | None, budget: Budget, room: float
) -> Assembled:
    """The evidence first; then what bears on the topic, or the sections of a profile if one was given."""
    from rmem_graph.retrieve.answer import NOTHING, WEAK, within_budget
    from rmem_graph.retrieve.quoting import QUOTED

    snapshot = searcher.view.snapshot
    ranking = searcher.rank(topic)
    found = ranking is not None and ranking.eligible.any()
    lead = "" if searcher.is_confident(ranking, topic) else f"{WEAK if found else NOTHING}\n"
    opening = f"# Query pack: {shorten(plain(topic), 80)}\n{PACK_NOTICE}\n\n## Evidence\n{lead}"
    if (room := room - budget.cost(opening)) < 0:
        return Assembled("", {"evidence": 1}, {})
    context = _bearing_on(ranking) if ranking and not lead else {}
    context |= {name: SECTIONS[name](snapshot) for name in shares or () if name not in context}
    weights = {_DEAD_ENDS: 20.0, "decisions": 10.0} | (shares or {})
    fillings = [Filling(name, section, budget) for name, section in context.items() if section.items]
    share_out(fillings, weights, room * (0.4 if shares else _CONTEXT_SHARE))
    note = omissions(fillings, brief=bool(shares))
    note = note if budget.cost(note) < room / 4 else ""
    room -= sum(filling.spent for filling in fillings) + budget.cost(note)
    blocks = within_budget(ranking, searcher.rules, QUOTED, room, cost=budget.cost) if ranking else []
    evidence = "".join(block.text for block in blocks)
    pack = _assembled(opening + evidence, fillings, note)
    return Assembled(pack.text, pack.omitted, {"evidence": len(evidence)} | pack.spent)
