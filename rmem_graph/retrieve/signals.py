"""The steps of the ranking. Each is a pure function that says how much to add to each chunk's score."""

import math
import re
from collections.abc import Iterable, Iterator

import numpy as np

from indexers.model import Origin, Record
from rmem_graph.graph.edges import Edge
from rmem_graph.graph.filters import within
from rmem_graph.index.postings import Mask, Scores
from rmem_graph.index.view import View
from rmem_graph.retrieve.intent import Intent
from rmem_graph.retrieve.rules import Rules

_ID_LIKE = re.compile(r"[A-Za-z0-9][\w.:/@-]*[A-Za-z0-9]", re.ASCII)
_MOST_SHARING_AN_ID = 3
_LATEST_CANDIDATES = 20
_NEWEST_OF_ITS_KIND = 1.5
_SEEDS = 3
_SEED_PEAK = 2.0  # a seed that scores half as well as the best spreads 1/e as much
_HUB_DISCOUNT = 0.2  # an edge says less the more edges its two ends have
_BEING_MENTIONED = 0.3  # a record that mentions the seed is a weaker lead than one that the seed mentions


def standardise(scores: Scores, known: Mask) -> Scores:
    """Distance from the mean of the known scores, in standard deviations."""
    sample = scores[known]
    spread = float(sample.std()) if len(sample) else 0
    return (scores - sample.mean()) / np.float32(spread) if spread > 1e-6 else np.zeros_like(scores)


def fuse(keywords: Scores, cosines: Scores, visible: Mask, rules: Rules) -> tuple[Scores, Scores]:
    """The keyword and the vector part of the score. Without a vector, keywords stand in for it."""
    by_words = standardise(keywords, visible)
    if rules.squash:
        above = rules.squash * np.log1p(np.maximum(by_words, 0) / rules.squash)
        by_words = np.asarray(np.minimum(by_words, 0) + above, np.float32)
    embedded = ~np.isnan(cosines)
    by_meaning = np.where(embedded, standardise(cosines, visible & embedded), by_words)
    share = np.where(embedded, np.float32(rules.keyword), np.float32(1))
    return share * by_words, np.asarray((1 - share) * by_meaning, np.float32)


def best_by_record(scores: Scores, view: View) -> Scores:
    return np.maximum.reduceat(scores, view.starts)


def from_neighbours(scores: Scores, view: View, weight: float) -> Scores:
    """An answer often sits just before or after the words that match."""
    best = scores.copy()
    same = view.owners[1:] == view.owners[:-1]
    np.maximum(best[1:], scores[:-1], out=best[1:], where=same)
    np.maximum(best[:-1], scores[1:], out=best[:-1], where=same)
    return np.float32(weight) * (best - scores)


def along_edges(
    best: Scores, allowed: Mask, view: View, intent: Intent, spread: float
) -> tuple[Scores, dict[int, Edge]]:
    """One step from the best records to those they are linked with: each record's gain, and the edge behind it."""
    gains = np.zeros_like(best)
    via: dict[int, Edge] = {}
    seeds = [seed for seed in leading(best, allowed, _SEEDS) if allowed[seed]]
    graph = view.snapshot.graph
    for seed in seeds:
        record, top = view.records[seed], float(best[seeds[0]])
        trust = math.exp(_SEED_PEAK * (float(best[seed]) - top) / max(top, 1))
        for edge in view.snapshot.edges_at(record.id):
            forward = edge.source == record.id
            if (other := view.numbers.get(edge.target if forward else edge.source)) is None:
                continue
            pull = spread * (graph.out_degree(edge.source) * graph.in_degree(edge.target)) ** -_HUB_DISCOUNT
            if not forward and edge.origin is Origin.MENTION:
                pull *= _BEING_MENTIONED
            if view.records[other].kind in intent.kinds - {record.kind}:  # "which paper inspired …"
                pull += spread * (1 - pull)
            if (gain := trust * pull * float(best[seed] - best[other])) > gains[other]:
                gains[other], via[other] = gain, edge
    return gains, via


def leading(best: Scores, allowed: Mask, count: int) -> list[int]:
    return list(np.argsort(-np.where(allowed, best, -np.inf), kind="stable")[:count].tolist())


def named_by_id(question: str, view: View) -> Iterator[Record]:
    """Ids such as `claim:C1`, `G3` or `2603.01499`. A plain word is no id, even if a page is called that."""
    for token in _ID_LIKE.findall(question):
        if not token.isalpha() and not token.isdigit():
            found = view.snapshot.names.candidates(token, titles=False)
            yield from found if len(found) <= _MOST_SHARING_AN_ID else ()


def named_by_title(question: str, view: View) -> Iterator[Record]:
    for _, _, owners in view.snapshot.mentions.find(question):
        yield from owners


def flags(records: Iterable[Record], view: View) -> Scores:
    marked = np.zeros(len(view.records), np.float32)
    marked[[view.numbers[record.id] for record in records]] = 1
    return marked


def in_period(intent: Intent, view: View) -> Scores:
    period = intent.period
    return flags((record for record in view.records if within(record.date, *period)) if period else (), view)


def newest(best: Scores, allowed: Mask, view: View, intent: Intent) -> Scores:
    """From 0 for the oldest to 1 for the newest of the records that match best. Undated ones sit in the middle."""
    candidates = leading(best, allowed, _LATEST_CANDIDATES)
    days = sorted({when[:10] for number in candidates if (when := view.records[number].date)})
    recency = np.zeros_like(best)
    for number in candidates if len(days) > 1 else ():
        when = view.records[number].date
        recency[number] = days.index(when[:10]) / (len(days) - 1) if when else 0.5
    for kind in intent.kinds:  # "the latest review"
        for record in view.snapshot.of_kind(kind)[:1]:
            recency[view.numbers[record.id]] += bool(record.date) * _NEWEST_OF_ITS_KIND
    return recency


def of_standing(intent: Intent, view: View) -> Scores:
    state = view.snapshot.state
    asked = (record for record in view.records if record.kind in intent.kinds and state(record.id) in intent.standings)
    return flags(asked if intent.standings else (), view)
