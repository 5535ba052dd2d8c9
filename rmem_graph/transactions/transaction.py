"""Edit several files as one: under the project's lock, and whole or absent after a crash.

with transaction(root) as files:
    files.append("memory/devlog.md", entry)
    files.write("CLAUDE.md", files.read("CLAUDE.md").replace(old, new))
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rmem_graph.errors import RmemError, describe
from rmem_graph.files import inside
from rmem_graph.transactions import journal
from rmem_graph.transactions.lock import POLL_SECONDS, WAIT_SECONDS, write_lock
from rmem_graph.transactions.saved import Saved


class Transaction:
    """Paths are relative to the project, and may not lead out of it. Reads see this transaction's own writes."""

    def __init__(self, root: Path, encoding: Callable[[str], str | None], notices: list[str]) -> None:
        self.root = root
        self.notices = notices
        self._encoding = encoding
        self._before: dict[str, bytes | None] = {}
        self._after: dict[str, bytes | None] = {}

    def name(self, path: str | Path) -> str:
        """The path with symlinks followed, as the index knows it."""
        return inside(self.root, path).relative_to(self.root).as_posix()

    def read_bytes(self, path: str | Path) -> bytes | None:
        name = self.name(path)
        if name not in self._before:
            self._before[name] = self._after[name] = journal.content(self.root / name)
        return self._after[name]

    def write_bytes(self, path: str | Path, data: bytes | None) -> None:
        """None removes the file."""
        self.read_bytes(path)
        self._after[self.name(path)] = data

    def exists(self, path: str | Path) -> bool:
        return self.read_bytes(path) is not None

    def read(self, path: str | Path) -> str:
        """The text with `\\n` line ends; empty when there is no file."""
        return self._saved(path).text

    def write(self, path: str | Path, text: str) -> None:
        """Replace the text. The encoding, the BOM and the bytes of each line that stays are kept."""
        self.write_bytes(path, self._saved(path).holding(text))

    def append(self, path: str | Path, text: str) -> None:
        """Add text on a line of its own."""
        before = self.read(path)
        self.write(path, before + "\n" * (before[-1:] not in ("", "\n")) + text)

    def _saved(self, path: str | Path) -> Saved:
        name = self.name(path)
        return Saved.of(name, self.read_bytes(name) or b"", self._encoding(name))

    @property
    def changed(self) -> list[str]:
        """The files that `commit` would change."""
        return [name for name, data in self._after.items() if data != self._before[name]]

    def commit(self) -> list[str]:
        """Write now, keeping the lock, and return the files that changed. Leaving the `with` block does this too."""
        changed = self.changed
        for name in changed:
            path = self.root / name
            if journal.content(path) != self._before[name]:
                raise RmemError(f"{name} was changed by another program just now. Nothing was written; try again.")
            if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
                raise RmemError(f"{name} is read-only. Nothing was written; make it writable and try again.")
        if changed:
            journal.commit(self.root, {name: (self._before[name], self._after[name]) for name in changed})
        self._before, self._after = {}, {}
        return changed


@contextmanager
def transaction(root: Path, encoding: Callable[[str], str | None] = lambda _: None) -> Iterator[Transaction]:
    """An exception in the block writes nothing. `encoding` gives the codec that a project declares for a path."""
    root = Path(os.path.realpath(root))
    with write_lock(root):
        files = Transaction(root, encoding, journal.finish(root))
        yield files
        files.commit()


def recover(root: Path) -> list[str]:
    """Wait for a transaction that is being written, or finish one that crashed. Returns what to tell the user.

    With no journal this is one `lstat`. It never raises, and never waits for a writer that is only preparing, so it
    is safe inside a transaction and under other locks.
    """
    deadline = time.monotonic() + WAIT_SECONDS
    while os.path.lexists(os.path.join(root, journal.JOURNAL)):
        try:
            with write_lock(root, seconds=0):
                return journal.finish(root)
        except (RmemError, OSError) as error:
            if isinstance(error, OSError) or time.monotonic() > deadline:
                return [f"An interrupted write ({journal.JOURNAL}) cannot be finished: {describe(error)}"]
            time.sleep(POLL_SECONDS)
    return []
