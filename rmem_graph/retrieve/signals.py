"""The steps of the ranking. Each is a pure function that says how much to add to each chunk's score."""

import math
import re
from collections.abc import Iterator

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


def standardise(scores: Scores, known: Mask) -> Scores:
    """Distance from the mean of the known scores, in standard deviations."""
    sample = scores[known]
    spread = float(sample.std()) if len(sample) else 0
    return (scores - sample.mean()) / np.float32(spread) if spread > 1e-6 else np.zeros_like(scores)


def fuse(keywords: Scores, cosines: Scores, visible: Mask, rules: Rules) -> tuple[Scores, Scores]:
    """The keyword and the vector part of the score. Without a vector, keywords stand in for it."""
    by_words = standardise(keywords, visible)
    if rules.squash:
        by_words = np.where(
            by_words > 0, np.log1p(np.maximum(by_words, 0) / rules.squash) * rules.squash, by_words
        ).astype(np.float32)
    embedded = ~np.isnan(cosines)
    by_meaning = np.where(embedded, standardise(cosines, visible & embedded), by_words)
    share = np.where(embedded, np.float32(rules.keyword), np.float32(1))
    return share * by_words, (1 - share) * by_meaning


def mean_by_record(cosines: Scores, view: View) -> Scores:
    known = ~np.isnan(cosines)
    counts = np.bincount(view.owners, known)
    totals = np.bincount(view.owners, np.where(known, cosines, 0))
    return np.divide(totals, counts, out=np.full(len(counts), np.nan), where=counts > 0).astype(np.float32)


def best_by_record(scores: Scores, view: View) -> Scores:
    return np.maximum.reduceat(scores, view.starts)


def from_neighbours(scores: Scores, view: View, weight: float) -> Scores:
    """An answer often sits just before or after the words that match."""
    best = scores.copy()
    same = view.owners[1:] == view.owners[:-1]
    np.maximum(best[1:], scores[:-1], out=best[1:], where=same)
    np.maximum(best[:-1], scores[1:], out=best[:-1], where=same)
    return np.float32(weight) * (best - scores)


def along_edges(best: Scores, allowed: Mask, view: View, rules: Rules) -> tuple[Scores, dict[int, Edge]]:
    """One step from the best records to those they link to or mention: each record's gain, and the edge behind it."""
    gains = np.zeros_like(best)
    via: dict[int, Edge] = {}
    ranked = np.where(allowed, best, -np.inf)
    seeds = [int(seed) for seed in np.argsort(-ranked, kind="stable")[: rules.seeds] if allowed[seed]]
    graph = view.snapshot.graph
    for seed in seeds:
        name = view.records[seed].id
        strength = rules.spread * math.exp(
            rules.peak * float(best[seed] - best[seeds[0]]) / max(float(best[seeds[0]]), 1)
        )
        for edge in view.snapshot.edges_at(name):
            forward = edge.source == name
            other = view.numbers.get(edge.target if forward else edge.source)
            if other is None:
                continue
            crowd = graph.out_degree(edge.source) * graph.in_degree(edge.target)
            direction = 1 if forward or edge.origin is not Origin.MENTION else rules.back
            gain = strength * direction * crowd**-rules.hub * float(best[seed] - best[other])
            if gain > gains[other]:
                gains[other], via[other] = gain, edge
    return gains, via


def named_by_id(question: str, view: View) -> Iterator[Record]:
    """Ids such as `claim:C1`, `G3` or `2603.01499`. A plain word is no id, even if a page is called that."""
    for token in _ID_LIKE.findall(question):
        if not token.isalpha() and not token.isdigit():
            found = view.snapshot.names.candidates(token, titles=False)
            yield from found if len(found) <= _MOST_SHARING_AN_ID else ()


def named_by_title(question: str, view: View) -> Iterator[Record]:
    for _, _, owners in view.snapshot.mentions.find(question):
        yield from owners


def flags(records: Iterator[Record], view: View) -> Scores:
    marked = np.zeros(len(view.records), np.float32)
    marked[[view.numbers[record.id] for record in records]] = 1
    return marked


def in_period(intent: Intent, view: View) -> Scores:
    dated = (record for record in view.records if intent.period and within(record.date, *intent.period))
    return flags(dated if intent.period else iter(()), view)


def newest(best: Scores, allowed: Mask, view: View) -> Scores:
    """From 0 for the oldest to 1 for the newest of the records that match best. Undated ones sit in the middle."""
    leading = np.argsort(-np.where(allowed, best, -np.inf), kind="stable")[:_LATEST_CANDIDATES]
    days = sorted({when[:10] for number in leading if (when := view.records[number].date)})
    recency = np.zeros_like(best)
    for number in leading if len(days) > 1 else ():
        when = view.records[number].date
        recency[number] = days.index(when[:10]) / (len(days) - 1) if when else 0.5
    return recency


def of_standing(intent: Intent, view: View) -> Scores:
    state = view.snapshot.state
    asked = (record for record in view.records if record.kind in intent.kinds and state(record.id) in intent.standings)
    return flags(asked if intent.standings else iter(()), view)
