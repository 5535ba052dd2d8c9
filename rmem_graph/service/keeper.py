"""The background work of a resident project: follow the files, embed the backlog, save, and keep the pack current."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rmem_graph.errors import describe
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.pack.file import default_path
from rmem_graph.pack.making import refresh_pack
from rmem_graph.service.watcher import Watcher
from rmem_graph.sources.discovery import stamp_at
from rmem_graph.workspace import Workspace

log = logging.getLogger("rmem")

_SETTLE_SECONDS = 0.05  # an editor's save is several events
_POLL_SECONDS = 1.0
_RESCAN_SECONDS = 20.0
_SCAN_DUTY = 0.005  # the share of one core that scanning may take while idle
_SAVE_SECONDS = 15.0
_EMBED_SECONDS = 0.2


class Keeper:
    def __init__(self, workspace: Workspace, *, poll: bool = False) -> None:
        workspace.resident = True
        self.workspace = workspace
        self.error: str | None = None
        self.last_active = time.monotonic()
        self._woken = threading.Event()
        self._work = threading.Event()
        self._stopping = threading.Event()
        self._asking = 0
        self._counting = threading.Lock()
        self._snapshot: Snapshot | None = None
        self._packed: object = None
        self._interval = _POLL_SECONDS
        self.watcher = Watcher(workspace.root, self._woken.set, poll=poll or workspace.config.poll)
        self._threads = [
            threading.Thread(target=self._loop, args=(step,), daemon=True)
            for step in (self._follow, self._embed, self._save)
        ]

    def start(self) -> None:
        self._woken.set()
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()
        self._work.set()
        for thread in self._threads:
            thread.join(timeout=5)
        self.watcher.close()
        if self.workspace.root.is_dir():
            self.workspace.resident = False  # the process is ending, so it may as well write the index itself
            self.workspace.save_index()

    @contextmanager
    def answering(self) -> Iterator[None]:
        """While a question is being answered, the backlog waits."""
        with self._counting:
            self._asking += 1
        try:
            yield
        finally:
            with self._counting:
                self._asking -= 1
            self.last_active = time.monotonic()
            if self.workspace.latest is not self._snapshot:
                self._woken.set()
            self._work.set()

    @property
    def idle_seconds(self) -> float:
        return 0 if self._asking else time.monotonic() - self.last_active

    def _loop(self, step: Callable[[], None]) -> None:
        while not self._stopping.is_set():
            try:
                step()
            except Exception as error:  # the loop outlives any one failure, which `rmem doctor` then shows
                if (message := describe(error)) != self.error:
                    log.warning("%s", message, exc_info=message.startswith("unexpected"))
                self.error = message
                self._stopping.wait(2)

    def _follow(self) -> None:
        self._woken.wait(self._interval)
        if self._stopping.wait(_SETTLE_SECONDS):
            return
        self._woken.clear()
        started = time.thread_time()
        snapshot = self.workspace.snapshot()
        if snapshot is self._snapshot:
            floor = _POLL_SECONDS if self.watcher.mode == "polling" else _RESCAN_SECONDS
            self._interval = max(floor, (time.thread_time() - started) / _SCAN_DUTY)
        else:
            view = self.workspace.engine().view(snapshot)
            self._work.set()
            view.warm()
            log.info("%d records in %d files", len(snapshot.records), len(snapshot.files))
            for problem in set(snapshot.problems) - set(self._snapshot.problems if self._snapshot else ()):
                log.warning("%s:%s: %s", problem.path, problem.line or 1, problem.message)
            self._snapshot = snapshot
        self.watcher.follow(snapshot.files)
        pack = default_path(self.workspace)
        if self._packed != (snapshot, stamp_at(pack)):
            refresh_pack(self.workspace)
            self._packed = (snapshot, stamp_at(pack))
        self.error = None

    def _embed(self) -> None:
        engine = self.workspace.engine()
        ready = engine.provider.get() if self._snapshot is None or self._snapshot.records else None
        if not engine.backlog or not ready:
            self._work.wait(1 if engine.backlog else None)
            self._work.clear()
        elif self._asking:
            self._stopping.wait(0.02)
        else:
            engine.embed(_EMBED_SECONDS, gpu=True)
            self.last_active = time.monotonic()
            if not engine.backlog:
                log.info("every note is searchable by meaning")

    def _save(self) -> None:
        if not self._stopping.wait(_SAVE_SECONDS) and self.workspace.root.is_dir():
            self.workspace.save_index()
