"""`--all`: the listed projects as one set of chunks, so that their scores are comparable."""

import threading
from dataclasses import replace
from pathlib import Path

import numpy as np

from rmem_graph.errors import RmemError, describe
from rmem_graph.graph.merging import merge
from rmem_graph.index.store import Terms
from rmem_graph.index.view import Placed, View
from rmem_graph.projects import Projects, unused_name
from rmem_graph.retrieve.searcher import FRESH_CHUNKS, Searcher, open_searcher
from rmem_graph.workspace import Workspace

_Member = tuple[Path, View, Placed]


class Pool:
    """Other projects are only read. Their saved vectors are used where they come from this project's model."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._others: dict[tuple[Path, str], Workspace] = {}
        self._merged: tuple[dict[str, _Member], View, Placed] | None = None
        self._lock = threading.Lock()

    def searcher(self, mode: str = "hybrid", *, sessions: bool = False, all_versions: bool = False) -> Searcher:
        root = self._workspace.root
        listed = {project.name: Path(project.path) for project in Projects(root).list().projects}
        notices = [] if listed else ["No other projects are listed. Run `rmem projects add` in each."]
        engine, snapshot = self._workspace.engine(), self._workspace.snapshot(sessions=sessions)
        own = open_searcher(self._workspace, snapshot, mode, all_versions=all_versions)
        notices += own.notices if own.view.chunks else []
        own_name = next((name for name, folder in listed.items() if folder == root), unused_name(root, list(listed)))
        members: dict[str, _Member] = {own_name: (root, own.view, own.placed)}
        with self._lock:
            for name, folder in listed.items():
                try:
                    members[name] = members.get(name) or self._open(name, folder, mode, notices, sessions=sessions)
                except (RmemError, OSError) as error:
                    cause = (
                        describe(error)
                        if folder.is_dir()
                        else f"{folder} is missing. `rmem projects remove {name}` forgets it."
                    )
                    notices.append(f"Left out {name}: {cause}")
            self._others = {key: other for key, other in self._others.items() if key[0] in listed.values()}
            if not self._merged or not _same(self._merged[0], members):
                self._merged = (members, *_merge(members))
            _, view, placed = self._merged
        return Searcher(view, placed, engine, placed.coverage(view), notices, mode)

    def _open(self, name: str, folder: Path, mode: str, notices: list[str], *, sessions: bool) -> _Member:
        provider = self._workspace.engine().provider
        embedder = provider.get() if mode != "keyword" else None
        key = (folder, embedder.name if embedder else "")
        other = self._others.get(key)
        if not other or not folder.is_dir() or (other.engine().backlog and other.engine().store.has_changed()):
            other = self._others[key] = Workspace(folder, embedder)
            other.resident = True  # saving is left to the project's own commands
        engine = other.engine()
        view = engine.view(other.snapshot(sessions=sessions))
        if not embedder:
            return folder, view, Placed.without_vectors(view)
        if engine.backlog <= FRESH_CHUNKS:
            engine.embed(1)
        if (coverage := engine.coverage(view)) < 1:
            notices.append(f"{name} is {coverage:.0%} searchable by meaning with this model; run `rmem index` there.")
        return folder, view, engine.placed(view)


def _same(before: dict[str, _Member], now: dict[str, _Member]) -> bool:
    def stamp(members: dict[str, _Member]) -> list[object]:
        return [
            (name, view, placed.chunk_rows.tobytes(), placed.attempt_rows.tobytes())
            for name, (_, view, placed) in members.items()
        ]

    return stamp(before) == stamp(now)


def _merge(members: dict[str, _Member]) -> tuple[View, Placed]:
    snapshot = merge({name: (root, view.snapshot) for name, (root, view, _) in members.items()})
    terms: dict[str, Terms] = {}
    prepared, rows, matrices = [], {}, []
    offset = 0
    for name, (_, view, placed) in members.items():
        for item in view.prepared:
            record = snapshot.records[f"{name}/{item.record.id}"]
            prepared.append(replace(item, record=record, attempt=item.attempt and replace(item.attempt, record=record)))
        terms.update(view.terms)
        keys = [*view.keys, *(attempt.key for attempt in view.attempts)]
        for key, row in zip(keys, [*placed.chunk_rows.tolist(), *placed.attempt_rows.tolist()], strict=True):
            if row >= 0:
                rows[key] = offset + row
        offset += len(placed.matrix)
        matrices += [placed.matrix] * bool(len(placed.matrix))
    view = View(snapshot, prepared, terms)
    if not matrices:
        return view, Placed.without_vectors(view)
    chunk_rows = np.array([rows.get(key, -1) for key in view.keys], np.intp)
    attempt_rows = np.array([rows.get(attempt.key, -1) for attempt in view.attempts], np.intp)
    return view, Placed(np.concatenate(matrices), chunk_rows, attempt_rows)
