"""How alike two pages are, by their words and tags and, where both have vectors, by meaning."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from indexers.model import Record
from rmem_graph.index.postings import Scores
from rmem_graph.index.terms import terms
from rmem_graph.retrieve.searcher import Searcher

_TEXT_CHARS = 2000
_MOST_TERMS = 48
_HEAD_WEIGHT = 3  # of a word in the title or the tags
_MEANING_SHARE = 0.6


def _weighted_terms(pages: Sequence[Record]) -> list[dict[str, float]]:
    """Each page's most telling terms, as a unit vector of TF-IDF weights."""
    counts = [Counter(terms(" ".join((page.title, *page.tags))) * _HEAD_WEIGHT + terms(_prose(page))) for page in pages]
    spread = Counter(term for count in counts for term in count)
    vectors = []
    for count in counts:
        weights = {term: (1 + math.log(n)) * math.log(1 + len(pages) / spread[term]) for term, n in count.items()}
        kept = sorted(weights, key=weights.__getitem__, reverse=True)[:_MOST_TERMS]
        length = math.hypot(*(weights[term] for term in kept))
        vectors.append({term: weights[term] / length for term in kept})
    return vectors


def _prose(page: Record) -> str:
    """Headings come from a template, so they would make all pages of a kind alike."""
    return "\n".join(line for line in page.text.split("\n") if line and not line.startswith("#"))[:_TEXT_CHARS]


def _meanings(searcher: Searcher, pages: Sequence[Record]) -> Scores:
    """A unit vector for each page, or zeros. What all pages share is taken out: a project is about one subject."""
    view, placed = searcher.view, searcher.placed
    vectors = np.zeros((len(pages), placed.matrix.shape[1]), np.float32)
    for row, page in enumerate(pages if len(placed.matrix) else ()):
        number = view.numbers[page.id]
        rows = placed.chunk_rows[view.starts[number] :][: len(view.prepared[number].chunks)]
        if (rows >= 0).any():
            vectors[row] = placed.matrix[rows[rows >= 0]].mean(axis=0)
    known = vectors.any(axis=1)
    if known.sum() > 1:
        vectors[known] -= vectors[known].sum(axis=0) / (known.sum() + 1)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9), np.float32)


class Likeness:
    def __init__(self, searcher: Searcher, pages: Sequence[Record]) -> None:
        self._terms = _weighted_terms(pages)
        holders = defaultdict(list)
        for row, vector in enumerate(self._terms):
            for term in vector:
                holders[term].append(row)
        self._postings = {
            term: (np.array(rows), np.array([self._terms[row][term] for row in rows], np.float32))
            for term, rows in holders.items()
            if len(rows) > 1
        }
        self._vectors = _meanings(searcher, pages)
        self._has_vector = np.asarray(self._vectors.any(axis=1))

    def to_all(self, row: int) -> Scores:
        """From 0 to 1, for every page."""
        words = np.zeros(len(self._terms), np.float32)
        for term, weight in self._terms[row].items():
            if posting := self._postings.get(term):
                words[posting[0]] += weight * posting[1]
        if not self._has_vector[row]:
            return words
        meaning = np.maximum(self._vectors @ self._vectors[row], 0)
        return np.where(self._has_vector, _MEANING_SHARE * meaning + (1 - _MEANING_SHARE) * words, words)

    def by_meaning(self, row: int, other: int) -> bool:
        return bool(self._has_vector[row] and self._has_vector[other])

    def shared_terms(self, row: int, other: int) -> list[str]:
        """Most telling first."""
        own, theirs = self._terms[row], self._terms[other]
        return sorted(own.keys() & theirs.keys(), key=lambda term: (-own[term] * theirs[term], term))
