"""Queue and watchdog files in folders that the user names, which usually lie outside the project."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from indexers.decoding import decode, printable
from indexers.jobs import FILE_NAMES, index_jobs
from indexers.limits import MAX_FILE_BYTES
from indexers.model import Parsed, Problem, Source
from indexers.secrets import mask
from rmem_graph.sources.discovery import Stamp, is_racy, stamp_of

_MAX_DEPTH = 3  # as deep as `~/.aris_queue` has its state files, and one more
_MAX_FOLDERS = 5000  # a home folder named by mistake must not stall every command
_known: dict[str, tuple[Stamp, Parsed]] = {}


def read_job_folders(folders: Iterable[str]) -> dict[str, Parsed]:
    """What each job file holds, by absolute POSIX path. A file that has not changed gives the same object again."""
    found = {}
    for folder in folders:
        top = Path(os.path.abspath(os.path.expanduser(folder)))
        if not os.path.isdir(top):
            found[top.as_posix()] = _failed(top.as_posix(), "is not a folder; correct job_folders or --jobs")
        found |= {path: parsed for path in _job_files(top) if (parsed := _read(path)) != Parsed()}
    return dict(sorted(found.items()))


def _job_files(top: Path) -> Iterator[str]:
    for _, (folder, children, names) in zip(range(_MAX_FOLDERS), os.walk(top), strict=False):
        too_deep = len(Path(folder).relative_to(top).parts) >= _MAX_DEPTH
        children[:] = [] if too_deep else sorted(children, reverse=True)
        paths = (Path(folder, name).as_posix() for name in names)
        yield from (path for path in paths if FILE_NAMES.search(path) and printable(path) == path)


def _read(path: str) -> Parsed:
    try:
        status = os.lstat(path)
        if not stat.S_ISREG(status.st_mode):
            return Parsed()
        if status.st_size > MAX_FILE_BYTES:
            return _failed(path, f"skipped: over {MAX_FILE_BYTES / 1e6:g} MB; remove its older lines")
        stamp = stamp_of(status)
        if (known := _known.get(path)) and known[0] == stamp:
            return known[1]
        text, problems = decode(path, Path(path).read_bytes())
    except OSError as error:
        return _failed(path, f"cannot be read ({error.strerror}); check its permissions")
    parsed = index_jobs(Source(path, mask(text)))
    parsed.problems[:0] = problems
    if not is_racy(stamp):
        _known[path] = stamp, parsed
    return parsed


def _failed(path: str, message: str) -> Parsed:
    return Parsed(problems=[Problem(path, None, message)])
