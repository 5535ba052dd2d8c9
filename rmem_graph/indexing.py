"""`index`: bring everything up to date, and wait for the vectors."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from rmem_graph.errors import RmemError
from rmem_graph.results import FileProblem, IndexReport
from rmem_graph.workspace import Workspace

if TYPE_CHECKING:
    from rmem_graph.index.engine import Engine

_SAVE_SECONDS = 15  # the most embedding that a kill can cost
_REPORT_SECONDS = 0.5


def build_index(
    workspace: Workspace, say: Callable[[str], None], *, rebuild: bool, vectors: bool, all_versions: bool
) -> IndexReport:
    if rebuild:
        workspace.forget()
    engine = workspace.engine()
    embedded_before = engine.embedded
    snapshot = workspace.snapshot(sessions=True)
    view = engine.view(snapshot)
    if all_versions:
        engine.queue(old_versions=True)
    if vectors and engine.backlog:
        workspace.save_index()
        say(f"Keywords ready: {len(snapshot.records):,} records in {len(snapshot.files):,} files")
        try:
            if engine.provider.wait(say):
                _embed_all(workspace, engine, say)
        except KeyboardInterrupt:
            workspace.save_index()
            raise
    workspace.save_index()
    if failures := workspace.warnings():
        raise RmemError(failures[0])
    return IndexReport(
        files=len(snapshot.files),
        records=len(snapshot.records),
        chunks=len(view.chunks),
        embedded_now=engine.embedded - embedded_before if vectors else 0,
        vector_coverage=engine.coverage(view),
        problems=[FileProblem(path=found.path, line=found.line, message=found.message) for found in snapshot.problems],
        notices=([] if snapshot.problems else workspace.notices(snapshot))
        + (engine.provider.notices() if vectors and engine.backlog else []),
    )


def _embed_all(workspace: Workspace, engine: "Engine", say: Callable[[str], None]) -> None:
    started = saved = time.monotonic()
    total = engine.backlog
    while engine.backlog and engine.provider.get():
        engine.embed(_REPORT_SECONDS, gpu=True)
        total = max(total, engine.backlog)
        done, now = total - engine.backlog, time.monotonic()
        left = round((now - started) / max(done, 1) * engine.backlog)
        say(f"Embedding: {done:,} of {total:,} texts, {left // 60}:{left % 60:02} left")
        if now - saved > _SAVE_SECONDS and not workspace.resident:
            workspace.save_index()
            saved = now
