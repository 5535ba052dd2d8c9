"""Vectors in memory, by the key of their text."""

from collections.abc import Collection, Sequence

import numpy as np

from rmem_graph.index.postings import Positions
from rmem_graph.index.store import Vectors


class VectorBank:
    """Rows are only ever appended to a matrix, so a reader's `matrix` and rows stay valid while more arrive."""

    def __init__(self) -> None:
        self._rows: dict[str, int] = {}
        self._matrix: Vectors = np.empty((0, 0), np.float32)

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, key: str) -> bool:
        return key in self._rows

    def __getitem__(self, key: str) -> Vectors:
        return np.asarray(self._matrix[self._rows[key]])

    @property
    def matrix(self) -> Vectors:
        return self._matrix[: len(self)]

    def rows(self, keys: Sequence[str]) -> Positions:
        """Each key's row, or -1."""
        return np.array([self._rows.get(key, -1) for key in keys], np.intp)

    def add(self, keys: Sequence[str], vectors: Vectors) -> None:
        new = {key: index for index, key in enumerate(keys) if key not in self._rows}
        start, end = len(self), len(self) + len(new)
        if end > len(self._matrix):
            grown = np.empty((end + end // 2, vectors.shape[1]), np.float32)
            if start:
                grown[:start] = self.matrix
            self._matrix = grown
        if new:
            self._matrix[start:end] = vectors[list(new.values())]
            self._rows.update(zip(new, range(start, end), strict=True))

    def keeping(self, live: Collection[str], spare: int) -> "VectorBank":
        """A bank with the live vectors and the newest `spare` others."""
        unused = [key for key in self._rows if key not in live]
        keys = [key for key in self._rows if key in live] + unused[max(len(unused) - spare, 0) :]
        bank = VectorBank()
        bank.add(keys, self.matrix[self.rows(keys)])
        return bank
