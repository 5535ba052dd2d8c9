"""Score every chunk that a question may see."""

from dataclasses import dataclass, field
from datetime import date

import numpy as np

from rmem_graph.graph.edges import Edge
from rmem_graph.index.postings import Mask, Matches, Positions, Scores
from rmem_graph.index.terms import terms
from rmem_graph.index.view import View
from rmem_graph.retrieve import signals
from rmem_graph.retrieve.intent import Intent, read_intent
from rmem_graph.retrieve.rules import Rules


@dataclass(slots=True)
class Ranking:
    """`scores` is the sum of `parts`. A chunk is `eligible` when it passes the filters and something points to it."""

    view: View
    intent: Intent
    matches: Matches
    cosines: Scores
    visible: Mask
    eligible: Mask
    scores: Scores
    parts: dict[str, Scores] = field(default_factory=dict)
    via: dict[int, Edge] = field(default_factory=dict)

    def add(self, name: str, gains: Scores) -> None:
        self.parts[name] = gains
        self.scores = self.scores + gains

    def add_to_records(self, name: str, gains: Scores) -> None:
        """A record that gains is a candidate, even if none of its words match."""
        if gains.any():
            self.add(name, gains[self.view.owners])
            self.eligible |= self.parts[name] > 0

    def best(self) -> Scores:
        return signals.best_by_record(self.scores, self.view)

    def top(self, count: int) -> Positions:
        """The best eligible positions, best first. Ties go to the earlier file and line."""
        positions = np.flatnonzero(self.eligible)
        scores = self.scores[positions]
        if len(positions) > count:
            keep = scores >= np.partition(scores, -count)[-count]
            positions, scores = positions[keep], scores[keep]
        return positions[np.argsort(-scores, kind="stable")[:count]]


def rank(view: View, question: str, cosines: Scores, allowed: Mask, rules: Rules) -> Ranking:
    """`allowed` marks the records that pass the filters; `cosines` is NaN for a chunk with no vector."""
    # Rarity and averages come from the whole project, so a narrow filter does not make a poor match look good.
    seen = allowed | view.current
    visible = seen[view.owners]
    intent = read_intent(question, view.dates, date.today())
    matches = view.postings.match(terms(question), visible)
    keywords = view.postings.chunk_scores(matches, visible)
    eligible = ~np.isnan(cosines) | ((keywords > 0) & (rules.keyword > 0))
    ranking = Ranking(view, intent, matches, cosines, visible, eligible, np.zeros_like(keywords))
    by_words, by_meaning = signals.fuse(keywords, cosines, visible, rules)
    ranking.add("keyword", by_words)
    ranking.add("vector", by_meaning)
    ranking.add("neighbour", signals.from_neighbours(ranking.scores, view, rules.neighbour))

    whole = view.postings.record_scores(matches, visible, view.owners)
    by_words, by_meaning = signals.fuse(whole, np.fmax.reduceat(cosines, view.starts), seen, rules)
    ranking.add("record", np.float32(rules.record) * ((by_words + by_meaning)[view.owners] - ranking.scores))

    ranking.add("curated", np.float32(rules.curated) * view.curated[view.owners])
    ranking.add_to_records("named", rules.named * signals.flags(signals.named_by_title(question, view), view))
    ranking.add_to_records("time", rules.time * signals.in_period(intent, view))
    ranking.add_to_records("standing", rules.standing * signals.of_standing(intent, view))
    if intent.latest:
        ranking.add("latest", rules.latest * signals.newest(ranking.best(), allowed, view, intent)[view.owners])
    by_id = signals.flags(signals.named_by_id(question, view), view)
    best = ranking.best()
    ranking.add_to_records("exact", rules.exact * by_id * (best[allowed].max(initial=0) - best + 0.1))

    if rules.spread:
        matched = np.logical_or.reduceat(ranking.eligible, view.starts)
        gains, ranking.via = signals.along_edges(ranking.best(), allowed & matched, view, intent, rules.spread)
        ranking.add_to_records("graph", gains)
    ranking.eligible &= allowed[view.owners]
    return ranking
