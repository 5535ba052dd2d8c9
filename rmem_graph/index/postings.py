"""The keyword index in memory: exact BM25 for chunks and for records, over those that a question may see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rmem_graph.index.store import Terms
from rmem_graph.index.terms import term_id

_K1, _B = 1.2, 0.75

Scores = NDArray[np.float32]
Mask = NDArray[np.bool_]
Positions = NDArray[np.intp]


@dataclass(frozen=True, slots=True)
class Matches:
    """For each term of a question: the chunks that hold it, how often, and the weight that its rarity gives it."""

    terms: list[str]
    positions: list[Positions]
    counts: list[Positions]
    weights: list[float]


def idf(holding: int, total: int) -> float:
    return float(np.log1p((total - holding + 0.5) / (holding + 0.5)))


class Postings:
    """One sorted array of (term, chunk) pairs. Sorting it afresh is quicker than keeping segments would be."""

    def __init__(self, chunks: Sequence[Terms]) -> None:
        self.lengths = np.fromiter(map(len, chunks), np.intp, len(chunks))
        self._pairs = np.concatenate([np.empty(0, np.uint32), *chunks]).astype(np.uint64)
        self._pairs <<= np.uint64(32)
        self._pairs |= np.repeat(np.arange(len(chunks), dtype=np.uint32), self.lengths)
        self._pairs.sort()

    def _pairs_of(self, term: str) -> NDArray[np.uint64]:
        low = term_id(term) << 32
        start, end = self._pairs.searchsorted(np.array([low, low | 0xFFFFFFFF], np.uint64))
        return self._pairs[start:end]

    def occurrences(self, term: str) -> int:
        return len(self._pairs_of(term))

    def rarity(self, term: str) -> float:
        """A quick stand-in for the weight that `match` gives, from occurrences rather than chunks."""
        return idf(min(self.occurrences(term), len(self.lengths)), len(self.lengths) + 1)

    def match(self, terms: Sequence[str], visible: Mask) -> Matches:
        found = Matches(list(dict.fromkeys(terms)), [], [], [])
        total = int(visible.sum())
        for term in found.terms:
            holders = (self._pairs_of(term) & np.uint64(0xFFFFFFFF)).astype(np.intp)
            holders = holders[visible[holders]]
            firsts = np.flatnonzero(np.diff(holders, prepend=-1))
            found.positions.append(holders[firsts])
            found.counts.append(np.diff(firsts, append=len(holders)))
            found.weights.append(idf(len(firsts), total))
        return found

    def chunk_scores(self, matches: Matches, visible: Mask) -> Scores:
        scores = np.zeros(len(self.lengths), np.float32)
        average = max(float(self.lengths[visible].mean()), 1)
        for positions, counts, weight in zip(matches.positions, matches.counts, matches.weights, strict=True):
            scores[positions] += weight * _saturated(counts, self.lengths[positions] / average)
        return scores

    def record_scores(self, matches: Matches, visible: Mask, owners: Positions) -> Scores:
        """BM25 with each record as one document. `owners` gives each chunk's record."""
        lengths = np.bincount(owners, self.lengths * visible)
        total = int(np.count_nonzero(lengths))
        average = max(lengths.sum() / max(total, 1), 1)
        scores = np.zeros(len(lengths), np.float32)
        for positions, counts in zip(matches.positions, matches.counts, strict=True):
            summed = np.bincount(owners[positions], counts)
            holding = np.flatnonzero(summed)
            scores[holding] += idf(len(holding), total) * _saturated(summed[holding], lengths[holding] / average)
        return scores


def _saturated(counts: NDArray[np.number], relative_lengths: NDArray[np.floating]) -> Scores:
    return np.asarray(counts * (_K1 + 1) / (counts + _K1 * (1 - _B + _B * relative_lengths)), np.float32)
