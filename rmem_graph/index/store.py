"""The index on disk. The only module that touches LanceDB.

Rows are keyed by the hash of their text, so saving is a difference of sets: it can be killed, repeated, or done by
two processes in turn, and the two tables never have to agree. `python -m rmem_graph.index.store` saves a batch from
stdin, for long-lived processes, whose memory LanceDB's writes would otherwise grow.
"""

import json
import os
import pickle
import shutil
import subprocess
import sys
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rmem_graph.errors import RmemError
from rmem_graph.files import locked, write_atomically
from rmem_graph.places import folder_name
from rmem_graph.processes import python_command

FORMAT = 1

_CHUNKS = "chunks"
_COMPACT_AFTER_VERSIONS = 16
_COMPACT_AFTER_LOSING = 0.1  # the share of its rows, since a deleted row keeps its space until then
_SPARE_VECTORS = 2000  # kept though no chunk needs them now, so that undoing an edit or switching branch is free

Terms = NDArray[np.uint32]
Vectors = NDArray[np.float32]


@dataclass(slots=True)
class Batch:
    """What to add, and the keys of all that should remain."""

    live: set[str]
    chunks: dict[str, tuple[str, Terms]] = field(default_factory=dict)
    vectors: dict[str, Vectors] = field(default_factory=dict)


def spare_vectors(live: int) -> int:
    return max(_SPARE_VECTORS, live // 2)


class Store:
    def __init__(self, folder: Path, model: str) -> None:
        self.folder = folder
        self.dropped: list[str] = []
        self._read_at: int | None = None
        self._model = model
        self._vectors = f"vectors-{folder_name(model).encode('ascii', 'ignore').decode()}"
        self._lock = folder.with_suffix(".lock")

    def about(self) -> dict[str, Any]:
        """`format`, `model` and any `compaction_error`; empty when there is no readable index."""
        try:
            about = dict(json.loads((self.folder / "format.json").read_bytes()))
            newer = about["format"] > FORMAT
        except (OSError, ValueError, TypeError, KeyError):
            return {}
        if newer:
            raise RmemError(
                f"{self.folder} has index format {about['format']}, from a newer rmem; this one reads {FORMAT}."
                " Upgrade rmem, or run `rmem index --rebuild`."
            )
        return about

    def _connect(self) -> Any:
        os.environ.setdefault("LANCE_LOG", "error")
        import lancedb

        return lancedb.connect(self.folder, read_consistency_interval=timedelta(0))

    def _exists(self, name: str) -> bool:
        return (self.folder / f"{name}.lance").exists()

    def _drop(self, name: str) -> None:
        self.dropped.append(name)
        shutil.rmtree(self.folder / f"{name}.lance", ignore_errors=True)

    def _read(self, name: str, column: str) -> Iterator[tuple[list[str], NDArray[Any], NDArray[Any]]]:
        """Batches of keys, a list column's values end to end, and each row's length. A damaged table is dropped."""
        if not self.about() or not self._exists(name):
            return
        with locked(self._lock):
            try:
                for rows in self._connect().open_table(name).search().select(["key", column]).limit(None).to_batches():
                    lists = rows[column]
                    yield rows["key"].to_pylist(), np.array(lists.flatten()), np.array(lists.value_lengths())
            except (RuntimeError, ValueError, OSError, KeyError):
                self._drop(name)

    def read_terms(self) -> dict[str, Terms]:
        found: dict[str, Terms] = {}
        for keys, values, lengths in self._read(_CHUNKS, "terms"):
            found.update(zip(keys, np.split(values, np.cumsum(lengths)[:-1]), strict=False))
        return found if self._exists(_CHUNKS) else {}

    def read_vectors(self) -> Iterator[tuple[list[str], Vectors]]:
        self._read_at = self._stamp()
        for keys, values, _ in self._read(self._vectors, "vector"):
            if keys:
                yield keys, values.reshape(len(keys), -1)

    def _stamp(self) -> int | None:
        versions = self.folder / f"{self._vectors}.lance" / "_versions"
        return versions.stat().st_mtime_ns if versions.exists() else None

    def has_changed(self) -> bool:
        """Whether vectors were saved since they were read."""
        return self._stamp() != self._read_at

    def is_whole(self, *, vectors: bool) -> bool:
        """False once the index, or a table of it, has been deleted."""
        return bool(self.about()) and self._exists(_CHUNKS) and (not vectors or self._exists(self._vectors))

    def clear(self) -> None:
        with locked(self._lock):
            self._remove()

    def _remove(self) -> None:
        if self.folder.is_symlink():
            self.folder.unlink()
        shutil.rmtree(self.folder, ignore_errors=True)

    def save(self, batch: Batch) -> None:
        with locked(self._lock):
            before = self.about()
            if not before or any(path.is_symlink() for path in (self.folder, *self.folder.iterdir())):
                self._remove()
            about: dict[str, Any] = {"format": FORMAT, "model": self._model}
            self._describe(about, self.about())
            try:
                tables = [
                    self._update(_CHUNKS, batch.chunks, batch.live, 0),
                    self._update(self._vectors, batch.vectors, batch.live, spare_vectors(len(batch.live))),
                ]
            except (RuntimeError, ValueError) as error:  # LanceDB reports a full disk as RuntimeError
                raise RmemError(
                    f"{self.folder}: {str(error)[:200]}. Free some disk space, or set RMEM_INDEX_DIR."
                ) from error
            for table, pruned in tables:
                try:
                    if table is not None and (pruned or len(table.list_versions()) > _COMPACT_AFTER_VERSIONS):
                        with warnings.catch_warnings(action="ignore"):  # of readers, but those hold the lock too
                            table.optimize(cleanup_older_than=timedelta(0))
                except (RuntimeError, ValueError, OSError) as error:
                    self._describe(about | {"compaction_error": str(error)[:200]}, about)

    def _describe(self, about: dict[str, Any], before: dict[str, Any]) -> None:
        if about != before:
            write_atomically(self.folder / "format.json", json.dumps(about).encode())

    def _update(self, name: str, rows: Mapping[str, Any], live: set[str], spare: int) -> tuple[Any, bool]:
        """The table, if any, and whether it lost enough rows to be worth compacting now."""
        database, table, stored = self._connect(), None, []
        if self._exists(name):
            try:
                table = database.open_table(name)
                stored = table.search().select(["key"]).limit(None).to_arrow()["key"].to_pylist()
            except (RuntimeError, ValueError, OSError):
                table = None
                self._drop(name)
        known = set(stored)
        if new := {key: row for key, row in rows.items() if key not in known}:
            data = _chunk_rows(new) if name == _CHUNKS else _vector_rows(new)
            if table is None:
                table = database.create_table(name, data)
            else:
                table.add(data)
        unused = [key for key in stored if key not in live]
        doomed = unused[: len(unused) - spare // 2] if len(unused) > spare else []
        if table is not None and doomed:
            from lancedb.expr import col

            table.delete(col("key").isin(doomed))
        return table, len(doomed) > len(stored) * _COMPACT_AFTER_LOSING

    def save_in_child(self, batch: Batch) -> None:
        command = python_command(__name__, str(self.folder), self._model)
        done = subprocess.run(
            command, input=pickle.dumps((batch.live, batch.chunks, batch.vectors)), capture_output=True, check=False
        )
        if done.returncode:
            lines = done.stderr.decode(errors="replace").strip().splitlines()
            raise RmemError(lines[-1] if lines else f"the writer of {self.folder} was killed")


def _chunk_rows(rows: Mapping[str, tuple[str, Terms]]) -> Any:
    import pyarrow as pa

    texts, terms = zip(*rows.values(), strict=True)
    return pa.table({"key": list(rows), "text": list(texts), "terms": pa.array(terms, pa.list_(pa.uint32()))})


def _vector_rows(rows: Mapping[str, Vectors]) -> Any:
    import pyarrow as pa

    matrix = np.stack(list(rows.values()))
    return pa.table({"key": list(rows), "vector": pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])})


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    try:
        Store(Path(sys.argv[1]), sys.argv[2]).save(Batch(*pickle.load(sys.stdin.buffer)))
    except (RmemError, OSError) as failure:
        sys.exit(str(failure))
