"""Keeps a project's chunks, keywords and vectors in step with its snapshot, and saves them behind the answers."""

import threading
import time
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from indexers.model import Record
from rmem_graph.config import Config
from rmem_graph.embed.model import Embedder
from rmem_graph.embed.provider import Provider
from rmem_graph.errors import RmemError, describe
from rmem_graph.graph.identity import bare_id
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.index.attempts import ATTEMPT_KINDS, attempt_of
from rmem_graph.index.chunks import chunk_record, text_key
from rmem_graph.index.store import Batch, Store, Terms, Vectors, spare_vectors
from rmem_graph.index.terms import packed_term_ids
from rmem_graph.index.vectors import VectorBank
from rmem_graph.index.view import Placed, Prepared, View

_TEXTS_PER_THREAD = 4  # small batches, so that an edit or a question never waits long behind one
_GPU_BATCH = 256


def _term_ids(text: str) -> Terms:
    return np.frombuffer(packed_term_ids(text), np.uint32)


def _prepare(record: Record) -> Prepared:
    names = [] if record.id.endswith(record.path) else [bare_id(record).partition(":")[2], *record.aliases]
    if record.date and record.date[:10] in record.id:
        names = []
    labels = np.unique(_term_ids(" ".join((*names, *record.tags))))
    return Prepared(record, chunk_record(record), labels, attempt_of(record) if record.kind in ATTEMPT_KINDS else None)


class Engine:
    def __init__(self, config: Config, folder: Path, embedder: Embedder | None = None) -> None:
        self.provider = Provider(config, embedder)
        self.store = Store(folder, self.provider.name)
        self.embedded = 0
        self.save_error: str | None = None
        self._lock = threading.RLock()
        self._saving = threading.Lock()
        self._embedding = threading.Lock()
        self._reset()

    def _reset(self) -> None:
        self._loaded = False
        self._view: View | None = None
        self._terms: dict[str, Terms] = {}
        self._bank = VectorBank()
        self._placed: tuple[View, int, Placed] | None = None
        self._backlog: dict[str, int | str] = {}
        self._saved_chunks: set[str] = set()
        self._unsaved_vectors: set[str] = set()

    def clear(self) -> None:
        with self._saving, self._lock:
            self.store.clear()
            self._reset()

    def _load(self) -> None:
        if self._loaded:
            return
        try:
            self._terms = self.store.read_terms()
            for keys, vectors in self.store.read_vectors():
                self._bank.add(keys, vectors)
        except OSError as error:  # the lock cannot be made, as on a full disk; the files still hold everything
            self.save_error = describe(error)
        self._saved_chunks, self._loaded = set(self._terms), True

    def view(self, snapshot: Snapshot) -> View:
        """The snapshot, searchable by keywords at once. What lacks a vector joins the backlog."""
        with self._lock:
            if self._view and self._view.snapshot is snapshot:
                return self._view
            self._load()
            before = {item.record.id: item for item in self._view.prepared} if self._view else {}
            prepared = [
                known
                if (known := before.get(name)) and (known.record is record or known.record == record)
                else _prepare(record)
                for name, record in snapshot.records.items()
            ]
            self._terms = {
                chunk.key: self._terms[chunk.key]
                if chunk.key in self._terms
                else _term_ids(chunk.embedded(item.record))
                for item in prepared
                for chunk in item.chunks
            }
            view = self._view = View(snapshot, prepared, self._terms)
            spare = spare_vectors(len(self._terms))
            if len(self._bank) > len(self._terms) + len(view.attempts) + len(view.attempt_words) + spare:
                self._bank = self._bank.keeping(self._live(view), spare // 2)
            self.queue(old_versions=False)
            return view

    @staticmethod
    def _live(view: View) -> set[str]:
        return {*view.keys, *(attempt.key for attempt in view.attempts), *view.attempt_words}

    def queue(self, *, old_versions: bool) -> None:
        """Work out the backlog: for each key without a vector, its text or its chunk's position."""
        with self._lock:
            if (view := self._view) and self.provider.enabled:
                order = view.embedding_order(old_versions=old_versions)
                wanted: dict[str, int | str] = {attempt.key: attempt.text for attempt in view.attempts}
                wanted.update({view.keys[position]: position for position in order})
                wanted.update({key: word for key, word in view.attempt_words.items() if key not in wanted})
                self._backlog = {key: text for key, text in wanted.items() if key not in self._bank}

    @property
    def backlog(self) -> int:
        return len(self._backlog)

    def placed(self, view: View) -> Placed:
        with self._lock:
            if not self._placed or self._placed[:2] != (view, len(self._bank)):
                rows = self._bank.rows(view.keys), self._bank.rows([attempt.key for attempt in view.attempts])
                self._placed = view, len(self._bank), Placed(self._bank.matrix, *rows)
            return self._placed[2]

    def word_vectors(self, words: Sequence[str], embedder: Embedder) -> Vectors:
        """Each word embedded alone. New ones are remembered like any vector that no chunk needs."""
        keys = {text_key(word): word for word in words}
        with self._lock:
            found = {key: self._bank[key] for key in keys if key in self._bank}
        if missing := [key for key in keys if key not in found]:
            found |= zip(missing, embedder.embed([keys[key] for key in missing]), strict=True)
            with self._lock:
                self._bank.add(missing, np.stack([found[key] for key in missing]))
        return np.stack([found[text_key(word)] for word in words])

    def coverage(self, view: View) -> float:
        return self.placed(view).coverage(view)

    def embed(self, seconds: float, *, gpu: bool = False) -> None:
        """Work on the backlog for about this long."""
        deadline = time.monotonic() + seconds
        while self._backlog and (left := deadline - time.monotonic()) > 0:
            embedder = self.provider.for_backlog(self.backlog) if gpu else self.provider.get()
            if not embedder or not self._embedding.acquire(timeout=min(left, 3600)):
                return
            try:
                self._embed_batch(embedder)
            finally:
                self._embedding.release()
        if gpu and not self._backlog:
            self.provider.for_backlog(0)

    def _embed_batch(self, embedder: Embedder) -> None:
        size = self.provider.threads * _TEXTS_PER_THREAD if embedder is self.provider.get() else _GPU_BATCH
        with self._lock:
            view, waiting = self._view, list(islice(self._backlog.items(), size))
        if not view or not waiting:
            return
        keys = [key for key, _ in waiting]
        try:
            vectors = embedder.embed([text if isinstance(text, str) else view.text_at(text) for _, text in waiting])
        except RuntimeError as error:
            if self.provider.give_up_gpu(error):
                return
            raise
        with self._lock:
            self._bank.add(keys, vectors)
            self._unsaved_vectors.update(keys)
            self.embedded += sum(not isinstance(text, str) for _, text in waiting)
            for key in keys:
                self._backlog.pop(key, None)

    @property
    def unsaved(self) -> bool:
        with self._lock:
            return bool(self._view and (self._unsaved_vectors or self._saved_chunks != self._terms.keys()))

    def save(self, *, in_child: bool = False) -> None:
        """Write what changed. A failure is kept in `save_error`, since answers do not depend on it."""
        with self._saving:
            try:
                if batch := self._batch():
                    (self.store.save_in_child if in_child else self.store.save)(batch[0])
                    with self._lock:
                        self._saved_chunks = batch[1]
                        self._unsaved_vectors = {
                            key for key in self._unsaved_vectors - batch[0].vectors.keys() if key in self._bank
                        }
                self.save_error = None
            except (RmemError, OSError) as error:
                self.save_error = describe(error)

    def _batch(self) -> tuple[Batch, set[str]] | None:
        with self._lock:
            if not (view := self._view) or not (view.keys or self._saved_chunks):
                return None
            if not self.store.is_whole(vectors=len(self._bank) > len(self._unsaved_vectors)):
                self._saved_chunks = set()
                self._unsaved_vectors = set(self._in_bank(self._live(view)))
            if not self.unsaved:
                return None
            new = {key: position for position, key in enumerate(view.keys) if key not in self._saved_chunks}
            chunks = {key: (view.text_at(position), view.terms[key]) for key, position in new.items()}
            vectors = {key: self._bank[key] for key in self._in_bank(self._unsaved_vectors)}
            return Batch(self._live(view), chunks, vectors), set(view.keys)

    def _in_bank(self, keys: Iterable[str]) -> list[str]:
        return [key for key in keys if key in self._bank]
