"""Locked and atomic writes."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rmem_graph.errors import RmemError

TEMPORARY_SUFFIX = ".rmem-tmp"
_LOCK_SECONDS = 120


def write_atomically(path: Path, data: bytes, mode: int = 0o644) -> None:
    """Replace a file whole or not at all. An existing file keeps its permissions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(f".{path.name[-50:]}{TEMPORARY_SUFFIX}", ".", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, temporary)
        else:
            os.chmod(temporary, mode)
        os.replace(temporary, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        Path(temporary).unlink(missing_ok=True)


def backup_name(path: Path) -> Path:
    """Where to keep a file that is about to be replaced. No indexer reads this suffix."""
    return path.with_name(f"{path.name}.{time.strftime('%Y%m%d_%H%M%S')}.bak")


def inside(root: Path, relative: str | Path) -> Path:
    """The real path of a file in the project. Refuses one that `..` or a symlink leads out of it."""
    path = Path(os.path.realpath(root / relative))
    if not path.is_relative_to(os.path.realpath(root)):
        raise RmemError(f"{relative} leads outside the project {root}. Use a path inside it.")
    return path


@contextmanager
def locked(path: str | Path, seconds: float = _LOCK_SECONDS) -> Iterator[None]:
    """Hold an operating-system lock, which ends with the process that holds it."""
    from filelock import FileLock, Timeout

    Path(path).parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path, timeout=seconds)
    try:
        lock.acquire()
    except Timeout as error:
        raise RmemError(f"{path} is held by another rmem process. Try again when it has finished.") from error
    try:
        yield
    finally:
        lock.release()
