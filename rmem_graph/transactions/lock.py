"""One writer at a time in a project.

`.rmem/` may be deleted at any moment, so a lock file in it is not enough: the project's folder is locked itself.
Windows and some network mounts cannot lock a folder, so the lock file is held as well.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rmem_graph.errors import RmemError
from rmem_graph.files import locked
from rmem_graph.places import STATE_FOLDER, cache_folder, folder_name

WAIT_SECONDS = 120
POLL_SECONDS = 0.01


@contextmanager
def write_lock(root: Path, seconds: float = WAIT_SECONDS) -> Iterator[None]:
    """Raises RmemError when another writer keeps the lock for longer than `seconds`. Not re-entrant."""
    with ExitStack() as held:
        has_folder = _lock_folder(root, held, seconds)
        try:
            held.enter_context(locked(_lock_file(root), seconds))
        except OSError:
            if not has_folder:
                raise
        yield


def _lock_folder(root: Path, held: ExitStack, seconds: float) -> bool:
    if sys.platform == "win32":
        return False
    import fcntl

    descriptor = os.open(root, os.O_RDONLY)
    held.callback(os.close, descriptor)
    deadline = time.monotonic() + seconds
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            if time.monotonic() >= deadline:
                raise RmemError(f"Another rmem process is writing in {root}. Try again when it is done.") from error
            time.sleep(POLL_SECONDS)
        except OSError:
            return False
        else:
            return True


def _lock_file(root: Path) -> Path:
    state = root / STATE_FOLDER
    if state.is_symlink() or state.is_file() or (state / "write.lock").is_symlink():
        return Path(cache_folder(), "projects", folder_name(str(root)), "write.lock")
    if not os.path.lexists(state / ".gitignore"):
        state.mkdir(exist_ok=True)
        (state / ".gitignore").write_text("*\n")
    return state / "write.lock"
