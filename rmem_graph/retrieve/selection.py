"""From scored chunks to the sentences and table rows worth quoting."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from rmem_graph.index.chunks import units
from rmem_graph.index.terms import terms
from rmem_graph.retrieve.ranking import Ranking
from rmem_graph.retrieve.rules import Rules

_FEWEST_TERMS = 4
_SCRAP = 1.0  # against a unit such as "Status: open", which has hardly a word and none of the question's
_SHORT_CHARS, _USUAL_CHARS = 40, 150
_FIGURE = re.compile(r"(?<![A-Za-z0-9_:.-])\d+(?:\.\d|\s?%|x\b|×|/\d)")


@dataclass(frozen=True, slots=True)
class Quote:
    """`record.text[start:end]`, from the chunk at `position`."""

    position: int
    start: int
    end: int
    score: float
    terms: frozenset[str]


@lru_cache(maxsize=4096)
def _units(text: str) -> tuple[tuple[int, int, frozenset[str]], ...]:
    return tuple((start, end, frozenset(terms(text[start:end]))) for start, end in units(text, 0, len(text)))


def whole_chunks(ranking: Ranking, count: int, per_record: int) -> Iterator[Quote]:
    """The best chunks, with no record giving more than `per_record`, so that one long file cannot fill the results."""
    view, taken, done = ranking.view, Counter[int](), 0
    while done < len(positions := ranking.top(count)):
        for position in positions[done:].tolist():
            taken[view.owners[position]] += 1
            if taken[view.owners[position]] <= per_record:
                chunk = view.chunks[position]
                words = frozenset(terms(view.record_at(position).text[chunk.start : chunk.end]))
                yield Quote(position, chunk.start, chunk.end, float(ranking.scores[position]), words)
        done, count = len(positions), count * 8


def best_units(ranking: Ranking, count: int, rules: Rules) -> list[Quote]:
    """The units of the best chunks, best first. A unit starts from its chunk's score."""
    view = ranking.view
    weights = {
        term: weight
        for term, weight, holders in zip(
            ranking.matches.terms, ranking.matches.weights, ranking.matches.positions, strict=True
        )
        if len(holders)
    }
    total = sum(weights.values()) or 1
    quotes = []
    for position in ranking.top(count).tolist():
        chunk = view.chunks[position]
        text = view.record_at(position).text[chunk.start : chunk.end]
        for start, end, words in _units(text) or [(0, 0, frozenset())]:
            score = float(ranking.scores[position])
            score += rules.sentences * sum(weight for term, weight in weights.items() if term in words) / total
            has_figure = bool(_FIGURE.search(text, start, end))
            score += rules.figures * has_figure
            score -= _SCRAP * (len(words) < _FEWEST_TERMS and not has_figure and words.isdisjoint(weights))
            score -= rules.brevity * math.log(max(end - start, _SHORT_CHARS) / _USUAL_CHARS)
            quotes.append(Quote(position, chunk.start + start, chunk.start + end, score, words))
    return sorted(quotes, key=lambda quote: -quote.score)


def repeats(quote: Quote, quoted: list[Quote], likeness: float) -> bool:
    """Whether an earlier quote says nearly the same. One that brings a new number does not."""
    if not likeness or len(quote.terms) < _FEWEST_TERMS:
        return False
    most_new = (1 - likeness) * len(quote.terms)
    return any(
        len(new := quote.terms - other.terms) <= most_new and not any(term[0].isdigit() for term in new)
        for other in quoted
    )
