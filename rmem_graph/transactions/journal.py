"""The journal of a transaction: what it changes, saved before any file is touched, so that a crash can be finished.

A journal can arrive with a clone, and files can be edited between a crash and its recovery. So nothing in one is
trusted, and a file is only replaced when it still is what the writer saw.
"""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from rmem_graph.errors import RmemError
from rmem_graph.files import TEMPORARY_SUFFIX, inside
from rmem_graph.transactions.saved import shared_ends

JOURNAL = ".rmem-journal"

_LOGS = (".md", ".csv", ".tsv", ".jsonl")
_MARK_BYTES = 80


@dataclass(frozen=True, slots=True)
class Step:
    """At byte `at` of a file, `old` becomes `new`. `seen` is how often the file held its `_mark` already.

    `before` and `after` are digests, and empty for no file.
    """

    path: str
    before: str
    after: str
    at: int
    old: str
    new: str
    seen: int
    appends: bool


def _as_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def _as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _digest(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()


def content(path: Path) -> bytes | None:
    """A file's bytes, or None when there is no file."""
    if path.exists() and not path.is_file():
        raise RmemError(f"{path} is not a regular file. Move it away and try again.")
    return path.read_bytes() if path.exists() else None


def _step(path: str, before: bytes | None, after: bytes | None) -> Step:
    first, second = before or b"", after or b""
    if appends := after is not None and second.startswith(first):
        at, old, new = len(first), b"", second[len(first) :]
    else:
        lines = first.splitlines(keepends=True)
        head, tail = shared_ends(lines, second.splitlines(keepends=True))
        at, rest = sum(map(len, lines[:head])), sum(map(len, lines[len(lines) - tail :]))
        old, new = first[at : len(first) - rest], second[at : len(second) - rest]
    seen = first.count(_mark(new, appends))
    return Step(path, _digest(before), _digest(after), at, _as_text(old), _as_text(new), seen, appends)


def _mark(new: bytes, appends: bool) -> bytes:
    """What shows that a step was applied. An added entry is known by its start, as its text may have been reworded."""
    return new.strip().split(b"\n")[0].strip()[:_MARK_BYTES] if appends else new


def commit(root: Path, changes: Mapping[str, tuple[bytes | None, bytes | None]]) -> None:
    """Take each file from its first bytes to its second. The caller holds the write lock."""
    steps = [asdict(_step(path, before, after)) for path, (before, after) in changes.items()]
    files = {root / path: after for path, (_, after) in changes.items()}
    try:
        _stage({root / JOURNAL: json.dumps({"steps": steps}, indent=1).encode()})
        _swap({root / JOURNAL: b""})
        _stage(files)
    except OSError:  # a full disk or a closed folder; no file has changed yet
        for path in (*map(_staged, (*files, root / JOURNAL)), root / JOURNAL):
            with suppress(OSError):
                path.unlink()
        raise
    try:
        _swap(files)
    except OSError as error:
        raise RmemError(
            f"{error.filename2 or error.filename}: {error.strerror}. The change is saved in {JOURNAL}, and the next"
            " rmem command finishes it; close any program that holds the file, and do not repeat the command."
        ) from error
    (root / JOURNAL).unlink()


def _staged(path: Path) -> Path:
    """Always the same name, so that recovery reuses what a crash left behind."""
    return path.with_name(f".{_digest(os.fsencode(path.name))[:12]}{TEMPORARY_SUFFIX}")


def _stage(files: Mapping[Path, bytes | None]) -> None:
    for path, data in files.items():
        if data is None:
            continue
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            _staged(path).unlink(missing_ok=True)
            with _staged(path).open("xb") as stream:
                if path.is_file():
                    shutil.copymode(path, _staged(path))
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from error


def _swap(files: Mapping[Path, bytes | None]) -> None:
    for path, data in files.items():
        if data is None:
            path.unlink(missing_ok=True)
        else:
            os.replace(_staged(path), path)
    for folder in {path.parent for path in files} if sys.platform != "win32" else ():
        with suppress(OSError):  # not every file system can sync a folder
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def finish(root: Path) -> list[str]:
    """Complete the transaction that a crash interrupted, and say what was not. The caller holds the write lock."""
    if not os.path.lexists(root / JOURNAL):
        return []
    files: dict[Path, bytes | None] = {}
    edited = []
    try:
        for step in _read(root / JOURNAL):
            path = _target(root, step.path)
            now = content(path)
            try:
                if (data := _redone(step, now)) != now:
                    files[path] = data
            except LookupError:
                edited.append(step.path)
    except (ValueError, TypeError, KeyError, RecursionError, RmemError):
        return [f"{JOURNAL} is damaged or names files that rmem may not write. It is kept as {_set_aside(root)}."]
    _stage(files)
    _swap(files)
    if edited:
        return [
            f"An interrupted write was not applied to {', '.join(edited)}, which has been edited since."
            f" Its text is kept in {_set_aside(root)}."
        ]
    (root / JOURNAL).unlink()
    return []


def _read(journal: Path) -> list[Step]:
    if journal.is_symlink():
        raise ValueError(journal)
    steps = [Step(**row) for row in json.loads(content(journal) or b"")["steps"]]
    if not all(isinstance(text, str) for step in steps for text in (step.path, step.old, step.new)):
        raise ValueError(journal)
    return steps


def _target(root: Path, relative: str) -> Path:
    """Hidden files configure git, agents and editors, which run what they find there. Only notes are safe to redo."""
    path = inside(root, relative)
    parts = [part.casefold() for part in path.relative_to(os.path.realpath(root)).parts]
    hidden = any(part.startswith(".") for part in parts) and parts[0] != ".aris"
    if ".git" in parts or (hidden and path.suffix not in _LOGS):
        raise ValueError(relative)
    return path


def _redone(step: Step, now: bytes | None) -> bytes | None:
    """The file with the step applied. Raises LookupError when a later edit is in the way."""
    data, old, new = now or b"", _as_bytes(step.old), _as_bytes(step.new)
    if _digest(now) == step.after:
        return now
    if _digest(now) == step.before:
        return data[: step.at] + new + data[step.at + len(old) :] if step.after else None
    if now is not None and new and data.count(_mark(new, step.appends)) > step.seen:
        return now
    if now is None or not step.before or not step.after or not step.path.endswith(_LOGS):
        raise LookupError(step.path)
    if step.appends and b"\0" not in new:
        return data + (b"" if data.endswith(b"\n") else b"\r\n" if b"\r\n" in new else b"\n") + new
    if old and data.count(old) == 1 and old not in new:
        return data.replace(old, new)
    raise LookupError(step.path)


def _set_aside(root: Path) -> str:
    name = f"rmem-unapplied-{datetime.now():%Y%m%d_%H%M%S_%f}.json"
    os.replace(root / JOURNAL, root / name)
    return name
