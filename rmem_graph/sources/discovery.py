"""Find a project's memory files, quickly enough to do it before every answer.

A folder is listed again only when its stamp changes, so a repeat scan costs one `stat` a folder and a note.
"""

import os
import re
import stat
import time
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Any

from indexers.decoding import printable
from indexers.table import indexer_for
from indexers.wiki import index_markdown
from rmem_graph.config import Config
from rmem_graph.places import is_project

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

Stamp = tuple[int, int, int, int]

_MEMORY_FOLDER = re.compile(r"memory|research[-_]wiki|idea-stage|refine-logs|review-stage|experiment_queue|\.aris")
_STAGE_FILE = re.compile(r"(?:IDEA|EXPERIMENT|FINAL|RESEARCH|NARRATIVE|PAPER|REVIEW|MANIFEST)[A-Z_0-9]*\.md")
_NOT_MEMORY = {
    **dict.fromkeys(("node_modules", "site-packages", "vendor", "third_party", "venv"), "dependencies"),
    **dict.fromkeys(("dist", "build", "_build", "_site", "target", "htmlcov"), "build output"),
    **dict.fromkeys(("wandb", "mlruns", "lightning_logs"), "run logs"),
}
_MARKED_BY = {"pyvenv.cfg": "dependencies", "conda-meta": "dependencies", "SKILL.md": "an installed skill"}
_DATA_FOLDERS = {"data", "dataset", "datasets", "checkpoints"}
TEXT_SUFFIXES = (".md", ".txt", ".rst", ".tex", ".org", ".adoc")
_DUMP_ENTRIES = 2000  # this many entries with no note among them is a data dump
_MAX_DEPTH = 32
_RACY_NS = 2_000_000_000  # file systems stamp times as coarsely as this


def stamp_of(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def stamp_at(path: str | os.PathLike[str]) -> Stamp | None:
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return None


def is_racy(stamp: Stamp) -> bool:
    """Whether a file changed so recently that it could change again and keep its stamp."""
    return abs(time.time_ns() - stamp[2]) < _RACY_NS


@dataclass(slots=True)
class Scan:
    files: dict[str, Stamp] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)


_Ignores = tuple[tuple[str, "GitIgnoreSpec"], ...]


@dataclass(slots=True)
class _Listing:
    stamp: Stamp | None
    inherited: _Ignores
    ignores: _Ignores
    ignore_stamp: Stamp | None = None
    files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)


def _spec(lines: list[str] | tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    valid: list[Any] = []
    for line in lines:
        try:
            valid += GitIgnoreSpec.from_lines([line]).patterns
        except (ValueError, re.error):  # git skips a malformed pattern too
            continue
    return GitIgnoreSpec(valid, backend="simple")


class Scanner:
    def __init__(self, config: Config) -> None:
        self._root = f"{config.root}{os.sep}"
        self._memory = f"{config.memory_directory}/"
        self._include = _spec(config.include) if config.include else None
        self._exclude = _spec(config.exclude) if config.exclude else None
        literal = (takewhile(lambda part: not set(part) & set("*?["), pattern.split("/")) for pattern in config.include)
        self._include_roots = [f"{prefix}/" for parts in literal if (prefix := "/".join(parts).strip("/"))]
        self._listings: dict[str, _Listing] = {}

    def scan(self) -> Scan:
        found, listings = Scan(), {}
        pending: list[tuple[str, _Ignores]] = [("", ())]
        while pending:
            folder, ignores = pending.pop()
            listing = listings[folder] = self._current(folder, ignores)
            found.skipped |= listing.skipped
            pending += [(child, listing.ignores) for child in listing.folders]
            for path in listing.files:
                try:
                    status = os.lstat(self._root + path)
                except OSError:
                    continue
                if stat.S_ISREG(status.st_mode):
                    found.files[path] = stamp_of(status)
        self._listings = listings
        return found

    def _current(self, folder: str, ignores: _Ignores) -> _Listing:
        stamp, known = stamp_at(self._root + folder), self._listings.get(folder)
        rules = stamp_at(f"{self._root}{folder}.gitignore") if known and known.ignore_stamp else None
        if known and stamp and (known.stamp, known.ignore_stamp) == (stamp, rules) and known.inherited is ignores:
            return known
        listing = _Listing(None if not stamp or is_racy(stamp) else stamp, ignores, ignores)
        try:
            self._list(folder, listing, known)
        except OSError as error:
            listing.skipped[folder or "."] = f"cannot be read: {error.strerror}"
        return listing

    def _list(self, folder: str, listing: _Listing, known: _Listing | None) -> None:
        with os.scandir(self._root + folder) as found:
            entries = list(islice(found, _DUMP_ENTRIES))
            is_dump = len(entries) == _DUMP_ENTRIES and not any(entry.name.endswith(".md") for entry in entries)
            if is_dump and folder and not self._is_memory(folder) and not self._wanted(folder):
                listing.skipped[folder] = "a data dump"
                return
            entries += found
        names = {entry.name for entry in entries}
        if folder and not self._wanted(folder) and (why := self._foreign(folder, names)):
            listing.skipped[folder] = why
            return
        if ".gitignore" in names:
            self._read_ignores(folder, listing, known)
        for entry in entries:
            self._sort(folder, entry, listing)

    def _foreign(self, folder: str, names: set[str]) -> str | None:
        if ".git" in names and not self._is_memory(folder) and not is_project(self._root + folder):
            return "another repository"
        return next((why for name, why in _MARKED_BY.items() if name in names), None)

    def _read_ignores(self, folder: str, listing: _Listing, known: _Listing | None) -> None:
        path = f"{self._root}{folder}.gitignore"
        stamp = listing.ignore_stamp = stamp_at(path)
        if not stamp or is_racy(stamp):
            listing.stamp = None
        if os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as lines:
                ignores = (*listing.inherited, (folder, _spec(lines.read(1_000_000).splitlines())))
            # Keeping the same object keeps the listings below this folder valid.
            listing.ignores = known.ignores if known and known.ignores == ignores else ignores

    def _sort(self, folder: str, entry: os.DirEntry[str], listing: _Listing) -> None:
        is_folder = os.path.isdir(entry.path) if entry.is_symlink() else entry.is_dir()
        path = f"{folder}{entry.name}{'/' * is_folder}"
        forced = self._wanted(path) if is_folder else self._included(path)
        hidden = entry.name.startswith((".", "__")) and not self._is_memory(f"{entry.name}/") and path != self._memory
        if not forced and (hidden or not (is_folder or indexer_for(path))):
            return
        if self._exclude and self._exclude.match_file(path):
            why = "excluded in rmem.toml"
        elif entry.is_symlink():
            why = "a symlink"
        elif printable(path) != path or "\n" in path:
            path, why = ascii(path), "its name holds control characters or is not UTF-8; rename it"
        elif path.count("/") > _MAX_DEPTH:
            why = f"over {_MAX_DEPTH} folders deep"
        else:
            why = "" if forced else self._unwanted(path, listing.ignores)
        if why:
            listing.skipped[path] = why
        else:
            (listing.folders if is_folder else listing.files).append(path)

    def _unwanted(self, path: str, ignores: _Ignores) -> str:
        *parents, name = path.rstrip("/").split("/")
        if path.endswith("/") and name in _NOT_MEMORY:
            return _NOT_MEMORY[name]
        if self._is_memory(path) or self._memory.startswith(path):
            return ""
        if path.endswith("/") and parents and parents[-1] in _DATA_FOLDERS:
            return "data"
        # A folder opened only for the sake of an `include` pattern gives nothing else.
        if any(_NOT_MEMORY.get(parent) or parent.startswith(".") for parent in parents):
            return "not included in rmem.toml"
        named = not path.endswith("/") and (indexer_for(path) is not index_markdown or _STAGE_FILE.fullmatch(name))
        for base, spec in () if named else reversed(ignores):
            if (ignored := spec.check_file(path[len(base) :]).include) is not None:
                return "ignored by git" if ignored else ""
        return ""

    def _is_memory(self, path: str) -> bool:
        return path.startswith(self._memory) or any(map(_MEMORY_FOLDER.fullmatch, path.split("/")[:-1]))

    def _wanted(self, folder: str) -> bool:
        return any(root.startswith(folder) or folder.startswith(root) for root in self._include_roots)

    def _included(self, path: str) -> bool:
        readable = path.lower().endswith(TEXT_SUFFIXES) or indexer_for(path)
        return bool(self._include and readable and self._include.match_file(path))
