"""One open project: its settings, its current snapshot and, when something needs it, its search index."""

import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from indexers.model import Parsed
from rmem_graph.config import Config, config_files, load_config
from rmem_graph.embed.model import Embedder
from rmem_graph.errors import RmemError, UsageError, describe
from rmem_graph.graph.snapshot import Snapshot, resolve
from rmem_graph.places import STATE_FOLDER, cache_folder, folder_name
from rmem_graph.sources.catalog import Catalog
from rmem_graph.sources.discovery import stamp_at
from rmem_graph.sources.job_folders import read_job_folders
from rmem_graph.transactions.transaction import recover

if TYPE_CHECKING:
    from rmem_graph.index.engine import Engine

NO_NOTES = (
    "No notes found in {root}. rmem reads Markdown files anywhere in a project, and knows memory/, research-wiki/,"
    " findings.md, the ARIS stage folders and .aris/traces/. Write one with `rmem log note`, or name a project with -C."
)


class Workspace:
    """Safe to share between threads. In a `resident` one, a keeper saves and embeds in the background."""

    def __init__(self, root: Path, embedder: Embedder | None = None) -> None:
        if not root.is_dir():
            raise UsageError(f"{root} is not a folder. Name the project's folder with -C.")
        self.root = root.resolve()
        self.resident = False
        self.save_error: str | None = None
        self._embedder = embedder
        self._lock = threading.RLock()
        self._config_stamps: object = None
        self._config = Config(self.root)
        self._catalog: Catalog | None = None
        self._snapshot: Snapshot | None = None
        self._engine: Engine | None = None
        self._jobs: dict[str, Parsed] = {}
        self._recovered: list[str] = []

    @property
    def config(self) -> Config:
        """As its files are now."""
        with self._lock:
            stamps = [*map(stamp_at, config_files(self.root)), (self.root / "memory").is_dir()]
            if stamps != self._config_stamps:
                config = load_config(self.root)
                if _engine_settings(config) != _engine_settings(self._config):
                    self._engine = None
                if config != self._config:
                    self._catalog = self._snapshot = None
                self._config, self._config_stamps = config, stamps
            return self._config

    def state_folder(self) -> Path:
        """Where derived state goes: `.rmem/`, unless the user chose a place or the project cannot be written."""
        local = self.root / STATE_FOLDER
        if chosen := self.config.index_dir:
            return Path(chosen).expanduser().absolute() / folder_name(str(self.root))
        usable = not local.is_symlink() and not local.is_file() and _is_writable(local if local.exists() else self.root)
        return local if usable else Path(cache_folder(), "projects", folder_name(str(self.root)))

    def make_state_folder(self) -> Path:
        folder = self.state_folder()
        if not os.path.lexists(folder / ".gitignore"):
            if not self.root.is_dir():
                raise RmemError(f"{self.root} no longer exists.")
            folder.mkdir(parents=True, exist_ok=True)
            (folder / ".gitignore").write_text("*\n")
        return folder

    @property
    def catalog(self) -> Catalog:
        with self._lock:
            config = self.config
            self._catalog = self._catalog or Catalog(config, self.state_folder() / "records.json")
            return self._catalog

    def snapshot(self, *, sessions: bool = False) -> Snapshot:
        """The memory as the files are now. Agent sessions are brought up to date only on request."""
        with self._lock:
            self._recovered += recover(self.root)
            catalog = self.catalog
            jobs = read_job_folders(self._config.job_folders)
            changed = catalog.refresh(sessions=sessions)
            if changed and self._snapshot:  # a write of several files may have begun during the scan
                self._recovered += recover(self.root)
                catalog.refresh(sessions=sessions)
            self._recovered = list(dict.fromkeys(self._recovered))
            if changed or not self._snapshot or jobs != self._jobs:
                self._snapshot = resolve(catalog.files | jobs, self._config.problems, self._snapshot)
                self._jobs = jobs
            if not self.resident:
                self.save_catalog()
            return self._snapshot

    @property
    def latest(self) -> Snapshot | None:
        """The last snapshot taken, without looking at the files."""
        return self._snapshot

    def save_catalog(self) -> None:
        """The cache only saves time, so an answer goes ahead when it cannot be written."""
        with self._lock:
            try:
                if self._snapshot and self._snapshot.files:
                    self.make_state_folder()
                    self.catalog.save()
                self.save_error = None
            except OSError as error:
                self.save_error = describe(error)

    def engine(self) -> "Engine":
        from rmem_graph.index.engine import Engine

        with self._lock:
            config = self.config
            self._engine = self._engine or Engine(config, self.state_folder() / "index", self._embedder)
            return self._engine

    def save_index(self) -> None:
        self.save_catalog()
        if self._engine and not self.save_error:
            self._engine.save(in_child=self.resident)

    def forget(self) -> None:
        """Drop everything derived, here and on disk."""
        with self._lock:
            self.catalog.forget()
            self._snapshot = None
            self.engine().clear()

    def notices(self, snapshot: Snapshot) -> list[str]:
        """What the user should hear with an answer. The recovery of a crashed write is told once."""
        recovered, self._recovered = self._recovered, []
        if bad := list(dict.fromkeys(problem.path for problem in snapshot.problems)):
            others = f" and {len(bad) - 1} more" * (len(bad) > 1)
            recovered.append(f"{bad[0]}{others}: not wholly readable; see `rmem doctor`.")
        return recovered + ([] if snapshot.records else [NO_NOTES.format(root=self.root)])

    def warnings(self) -> list[str]:
        error = self.save_error or (self._engine.save_error if self._engine else None)
        return [f"The index could not be saved: {error}"] if error else []


def _engine_settings(config: Config) -> tuple[object, ...]:
    return config.model, config.device, config.threads, config.index_dir, config.reranker


def _is_writable(folder: Path) -> bool:
    """Root passes every access check, but a folder with no write bits was still meant to be left alone."""
    return os.access(folder, os.W_OK) and bool(folder.stat().st_mode & 0o222)
