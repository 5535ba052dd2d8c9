"""A snapshot laid out for search: its chunks side by side, so that a score is an array."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from indexers.model import Kind, Record
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.index.attempts import EVERYDAY_WORDS, Attempt, rejected_attempts
from rmem_graph.index.chunks import Chunk, text_key
from rmem_graph.index.postings import Mask, Positions, Postings, Scores
from rmem_graph.index.store import Terms, Vectors
from rmem_graph.index.terms import has_wide

_SAMPLE = 400
_CURATED = {Kind.FINDING, Kind.EXPERIMENT, Kind.CLAIM, Kind.IDEA, Kind.DECISION, Kind.GAP, Kind.STATUS}
# The order of embedding: what says most about what still holds comes first.
_USEFULNESS = (
    *(Kind.STATUS, Kind.IDEA, Kind.CLAIM, Kind.DECISION, Kind.FINDING, Kind.OVERVIEW, Kind.GAP, Kind.EXPERIMENT),
    *(Kind.DEVLOG, Kind.CHECKPOINT, Kind.TODO, Kind.JOB, Kind.PAPER, Kind.REVIEW, Kind.NOTE, Kind.TRACE),
)


@dataclass(frozen=True, slots=True)
class Prepared:
    """What is derived from one record alone, and so outlives a snapshot. `labels` are the terms of its id and tags."""

    record: Record
    chunks: list[Chunk]
    labels: Terms
    attempt: Attempt | None


class View:
    """A chunk's position indexes `chunks` and `owners`; a record's number indexes `records` and `starts`."""

    def __init__(self, snapshot: Snapshot, prepared: Sequence[Prepared], terms: Mapping[str, Terms]) -> None:
        self.snapshot = snapshot
        self.prepared = prepared
        self.terms = terms
        self.records = [item.record for item in prepared]
        self.numbers = {record.id: number for number, record in enumerate(self.records)}
        self.chunks = [chunk for item in prepared for chunk in item.chunks]
        self.keys = [chunk.key for chunk in self.chunks]
        sizes = np.array([len(item.chunks) for item in prepared], np.intp)
        self.starts: Positions = np.cumsum(sizes) - sizes
        self.owners: Positions = np.repeat(np.arange(len(prepared)), sizes)
        self.current: Mask = np.zeros(len(prepared), np.bool_)
        self.current[[self.numbers[record.id] for record in snapshot.current]] = True

    @cached_property
    def postings(self) -> Postings:
        terms = [self.terms[key] for key in self.keys]
        for start, item in zip(self.starts.tolist(), self.prepared, strict=True):
            if len(item.labels):
                terms[start] = np.concatenate([terms[start], item.labels])
        return Postings(terms)

    @cached_property
    def attempts(self) -> list[Attempt]:
        own = [
            item.attempt for item, current in zip(self.prepared, self.current, strict=True) if current and item.attempt
        ]
        options = rejected_attempts(self.snapshot.dead_ends)
        given_up = {option.record.id for option in options if option.record.title.endswith(option.text)}  # "Drop X"
        return [attempt for attempt in own if attempt.record.id not in given_up] + options

    @cached_property
    def attempt_words(self) -> dict[str, str]:
        """By key: the words that `tried` compares one by one."""
        found = {word for attempt in self.attempts for word in attempt.words}
        return {text_key(word): word for word in sorted(found.union(EVERYDAY_WORDS) if found else ())}

    @cached_property
    def wide_share(self) -> float:
        """The share of chunks written in Chinese, Japanese or Korean, from a sample."""
        sample = range(0, len(self.chunks), len(self.chunks) // _SAMPLE + 1)
        return sum(has_wide(self.text_at(position)) for position in sample) / max(len(sample), 1)

    @cached_property
    def curated(self) -> Mask:
        return np.array([record.kind in _CURATED for record in self.records], np.bool_)

    @cached_property
    def dates(self) -> list[str]:
        return sorted({record.date[:10] for record in self.records if record.date})

    def warm(self) -> None:
        """Build now what the first question would otherwise wait for."""
        _ = self.postings, self.snapshot.graph, self.wide_share

    def record_at(self, position: int) -> Record:
        return self.records[int(self.owners[position])]

    def text_at(self, position: int) -> str:
        return self.chunks[position].embedded(self.record_at(position))

    def lines_at(self, position: int) -> range:
        record, chunk = self.record_at(position), self.chunks[position]
        first, last = (record.line_at(record.text.count("\n", 0, offset)) for offset in (chunk.start, chunk.end))
        return range(first, last + 1)

    def embedding_order(self, *, old_versions: bool) -> list[int]:
        """The positions that should have a vector, most useful first."""
        wanted = [
            n
            for n, record in enumerate(self.records)
            if record.kind in _USEFULNESS and (old_versions or self.current[n])
        ]
        wanted.sort(key=lambda n: self.records[n].date or "", reverse=True)
        wanted.sort(key=lambda n: (not self.current[n], _USEFULNESS.index(self.records[n].kind)))
        starts = self.starts.tolist()
        return [starts[n] + offset for n in wanted for offset in range(len(self.prepared[n].chunks))]


@dataclass(frozen=True)
class Placed:
    """Where a view's chunks and attempts are in a matrix of vectors; -1 for those that have none yet."""

    matrix: Vectors
    chunk_rows: Positions
    attempt_rows: Positions

    @classmethod
    def without_vectors(cls, view: View) -> "Placed":
        return cls(np.empty((0, 0), np.float32), np.full(len(view.chunks), -1), np.full(len(view.attempts), -1))

    def coverage(self, view: View) -> float:
        """The share of current chunks that have a vector, rounded down."""
        rows = self.chunk_rows[view.current[view.owners]]
        return int(np.count_nonzero(rows >= 0)) * 1000 // len(rows) / 1000 if len(rows) else 1.0

    def cosines(self, query: Vectors | None) -> Scores:
        """Of each chunk; NaN where there is no vector."""
        known = self.matrix @ query if query is not None else np.full(len(self.matrix), np.nan, np.float32)
        return np.append(known, np.float32(np.nan))[self.chunk_rows]

    @cached_property
    def sample(self) -> Vectors:
        """Chunk vectors from all over the project."""
        rows = self.chunk_rows[self.chunk_rows >= 0]
        return self.matrix[rows[:: len(rows) // _SAMPLE + 1]]

    @cached_property
    def centre(self) -> Vectors:
        return np.asarray(self.sample.sum(axis=0) / max(len(self.sample), 1), np.float32)

    @cached_property
    def typical_cosine(self) -> float:
        """Between two of the project's chunks. Models differ widely in this, so thresholds are relative to it."""
        size = len(self.sample)
        return (size * float(self.centre @ self.centre) - 1) / (size - 1) if size > 1 else 0
