"""`ask`: rank, quote and cite."""

from collections.abc import Callable
from dataclasses import dataclass

from rmem_graph.graph.filters import Filters
from rmem_graph.graph.refs import ref, ref_fields, relation
from rmem_graph.graph.standing import FALLEN
from rmem_graph.results import Answer, Hit
from rmem_graph.retrieve.quoting import ROOMY, TIGHT, Block, Style, choose, passages
from rmem_graph.retrieve.ranking import Ranking
from rmem_graph.retrieve.rules import Rules
from rmem_graph.retrieve.searcher import Searcher
from rmem_graph.retrieve.selection import best_units, whole_chunks

DEFAULT_LIMIT = 5
NOTHING = "Nothing in the notes matches."
WEAK = "Nothing matches well; the notes may not cover this. The closest:"

_FEWEST_PER_HIT, _MOST_PER_HIT = 3, 8  # the cap on a record's passages grows with the limit
_BUDGET_PER_CHUNK = 100  # chunks looked at for each character of budget: several times more than can be quoted
_MOST_CHUNKS = 2000


@dataclass(frozen=True, slots=True)
class Request:
    question: str
    filters: Filters
    limit: int | None = None
    budget: int | None = None
    all_versions: bool = False
    explain: bool = False
    rerank: bool = False


def within_budget(
    ranking: Ranking,
    rules: Rules,
    style: Style,
    budget: float,
    *,
    limit: int | None = None,
    cost: Callable[[str], float] = len,
) -> list[Block]:
    count = min(max(int(budget) // _BUDGET_PER_CHUNK, 10), _MOST_CHUNKS)
    quotes = best_units(ranking, count, rules)
    return choose(
        ranking.view, quotes, style, limit=limit or count, likeness=rules.duplicates, budget=budget, cost=cost
    )


def answer(searcher: Searcher, request: Request) -> Answer:
    allowed = searcher.allowed(request.filters, all_versions=request.all_versions)
    ranking = searcher.rank(request.question, allowed, rerank=request.rerank)
    confident = searcher.is_confident(ranking, request.question)
    lead = "" if confident else f"{WEAK}\n"
    blocks: list[Block] = []
    if ranking and request.budget is not None:
        blocks = within_budget(ranking, searcher.rules, TIGHT, request.budget - len(lead), limit=request.limit)
    elif ranking:
        limit = request.limit or DEFAULT_LIMIT
        quotes = whole_chunks(ranking, limit * 4, min(max(limit, _FEWEST_PER_HIT), _MOST_PER_HIT))
        likeness = 0 if request.all_versions else searcher.rules.duplicates
        blocks = choose(searcher.view, quotes, ROOMY, limit=limit, likeness=likeness)
        lead += "\n" * bool(lead)
    if blocks:
        text = (lead + "".join(block.text for block in blocks)).rstrip("\n") + "\n"
    else:
        why = "The budget is too small for any hit." if ranking and ranking.eligible.any() else NOTHING
        text = f"{why}\n" if request.budget is None or len(why) < request.budget else ""
    return Answer(
        query=request.question,
        hits=[_hit(ranking, block, explain=request.explain) for block in blocks if ranking],
        confident=confident,
        vector_coverage=searcher.coverage,
        text=text,
        notices=searcher.notices,
    )


def _hit(ranking: Ranking, block: Block, *, explain: bool) -> Hit:
    view, record = ranking.view, block.record
    found = passages(view, block)
    best = max(block.quotes, key=lambda quote: quote.score)
    standing = view.snapshot.standings.get(record.id)
    edge = ranking.via.get(view.numbers[record.id])
    signals = {name: round(float(part[best.position]), 3) for name, part in ranking.parts.items()}
    signals["sentence"] = round(best.score - float(ranking.scores[best.position]), 3)
    cited = ref_fields(view.snapshot, record)
    cited.update(start_line=found[0].start_line, end_line=found[-1].end_line)
    return Hit(
        **cited,
        project=view.snapshot.project_of(record.id),
        score=round(best.score, 3),
        text="\n".join(passage.text for passage in found),
        passages=found,
        overturned_by=ref(view.snapshot, standing.by)
        if standing and standing.by and standing.state in FALLEN
        else None,
        signals={name: value for name, value in signals.items() if value} if explain else None,
        via=([relation(edge)] if edge else []) if explain else None,
    )
