"""Tells when a project's files may have changed. An event is only a hint to scan; the scan decides."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from indexers.table import EVENT_LOG, indexer_for
from rmem_graph.files import TEMPORARY_SUFFIX
from rmem_graph.places import STATE_FOLDER
from rmem_graph.sources.discovery import TEXT_SUFFIXES

_CHANGES: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileDeletedEvent, events.FileMovedEvent),
    *(events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent, events.EventsLostEvent),
]
_MAY_MATTER = (".gitignore", "rmem.toml", "config.json", *TEXT_SUFFIXES)
_SILENT_MOUNTS = ("nfs", "cifs", "smb", "fuse", "9p", "drvfs", "lustre", "gpfs", "ceph", "beegfs", "virtiofs", "afs")
_MOST_WATCHES = 12  # each takes one of the user's 128 inotify instances


def sends_events(root: Path, mounts: Path = Path("/proc/mounts")) -> bool:
    """False on a network mount, where a change made from another host is never announced."""
    rows = [line.split() for line in mounts.read_text(errors="replace").splitlines()] if mounts.exists() else []
    above = [(len(row[1]), row[2]) for row in rows if root.is_relative_to(row[1].replace("\\040", " "))]
    return not above or not max(above)[1].startswith(_SILENT_MOUNTS)


class Watcher(events.FileSystemEventHandler):
    """Watches only the folders that hold notes, so that environments and data cost no watches."""

    def __init__(self, root: Path, wake: Callable[[], None], *, poll: bool) -> None:
        self.mode = "polling" if poll or not sends_events(root) else "events"
        self._root = root
        self._wake = wake
        self._observer: BaseObserver | None = None
        self._watched: object = None

    def follow(self, paths: Iterable[str]) -> None:
        """Watch the folders of these files, from now on. Falls back to polling when the system refuses."""
        tops = sorted({path.partition("/")[0] for path in paths if "/" in path and not os.path.isabs(path)})
        watched = [(top, os.stat(self._root / top).st_ino) for top in tops if (self._root / top).is_dir()]
        alive = self._observer and all(emitter.is_alive() for emitter in self._observer.emitters)
        if self.mode != "events" or (alive and watched == self._watched):
            return
        self.close()
        few = len(watched) <= _MOST_WATCHES
        observer = self._observer = Observer()
        try:
            observer.schedule(self, str(self._root), recursive=not few, event_filter=_CHANGES)
            for top, _ in watched if few else ():
                observer.schedule(self, str(self._root / top), recursive=True, event_filter=_CHANGES)
            observer.start()
        except FileNotFoundError:
            self.close()
        except OSError:
            self.close()
            self.mode = "polling"
        self._watched = watched
        self._wake()  # for what changed before the watches were in place

    def dispatch(self, event: events.FileSystemEvent) -> None:
        paths = [os.fsdecode(path).replace(os.sep, "/") for path in (event.src_path, event.dest_path) if path]
        if paths and (paths[0].endswith(f"query_pack.md{TEMPORARY_SUFFIX}") or f"/{STATE_FOLDER}/" in f"{paths[0]}/"):
            return
        relevant = (indexer_for(path) or path.endswith(_MAY_MATTER) for path in paths if not path.endswith(EVENT_LOG))
        if event.is_directory or isinstance(event, events.EventsLostEvent) or any(relevant):
            self._wake()

    def close(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer = None
