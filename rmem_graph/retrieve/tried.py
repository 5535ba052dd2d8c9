"""`tried`: has this been proposed before, and what came of it?"""

import numpy as np

from indexers.model import Kind
from rmem_graph.graph.refs import ref_fields
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.graph.standing import FALLEN, State
from rmem_graph.index.attempts import Attempt
from rmem_graph.results import Match, Tried
from rmem_graph.retrieve.searcher import Searcher


def tried(searcher: Searcher, proposal: str, limit: int) -> Tried:
    view = searcher.view
    _, cosines = searcher.cosines(proposal)
    order = np.argsort(-np.nan_to_num(cosines))[:limit]
    matches = [
        _match(view.snapshot, view.attempts[i], float(np.nan_to_num(cosines[i])), same=cosines[i] > 0.88) for i in order
    ]
    return Tried(
        proposal=proposal,
        tried=any(m.same for m in matches),
        matches=matches,
        text="\n".join(m.what for m in matches),
        notices=searcher.notices,
    )


def _match(snapshot: Snapshot, attempt: Attempt, score: float, *, same: bool) -> Match:
    record, option = attempt.record, attempt.option
    fields = ref_fields(snapshot, record)
    state = snapshot.state(record.id)
    if option:
        fields |= {"start_line": option.line, "end_line": option.line, "reason": option.why or None}
        return Match(
            **fields, score=round(score, 3), what=option.what, outcome=option.how, same=bool(same), dead_end=True
        )
    by = snapshot.standings[record.id].by if state is State.FAILED else None
    scooped = record.kind is Kind.IDEA and (
        (by or "").startswith("paper:") or "scoop" in str(fields["reason"]).casefold()[:40]
    )
    outcome = "scooped" if scooped else state.value if state else "recorded"
    return Match(
        **fields, score=round(score, 3), what=record.title, outcome=outcome, same=bool(same), dead_end=state in FALLEN
    )
