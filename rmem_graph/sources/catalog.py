"""What each file holds, read again only when the file changes, and cached between processes."""

import hashlib
import json
import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from indexers import events
from indexers.limits import MAX_FILE_BYTES
from indexers.model import Kind, Link, Origin, Parsed, Problem, Record, Rejected
from indexers.secrets import mask
from indexers.table import EVENT_LOG, index_file
from rmem_graph.config import Config
from rmem_graph.files import write_atomically
from rmem_graph.places import build_stamp
from rmem_graph.sources.discovery import Scanner, Stamp, is_racy

_BATCH_BYTES = 1 << 22
_SEAM_BYTES = 4096


@dataclass(slots=True)
class _Entry:
    """`stamp` is None while it cannot be trusted. `offset` and `line` say how far an event log has been read."""

    stamp: Stamp | None
    digest: str
    parsed: Parsed
    offset: int = 0
    line: int = 1


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=16).hexdigest()


class Catalog:
    def __init__(self, config: Config, cache: Path) -> None:
        self._config = config
        self._scanner = Scanner(config)
        self._cache = cache
        self._signature = f"{build_stamp()} {config.dialect}"
        self._entries = self._load()
        self._unsaved = False
        self.skipped: dict[str, str] = {}

    @property
    def files(self) -> dict[str, Parsed]:
        return {path: self._entries[path].parsed for path in sorted(self._entries)}

    def refresh(self, *, sessions: bool) -> bool:
        """Whether anything changed. The event log grows with every tool call, so it is read only for `sessions`."""
        scan = self._scanner.scan()
        self.skipped = scan.skipped
        gone = self._entries.keys() - scan.files.keys()
        for path in gone:
            del self._entries[path]
        changed = bool(gone)
        for path, stamp in scan.files.items():
            known = self._entries.get(path)
            if (known and known.stamp == stamp) or (path.endswith(EVENT_LOG) and not sessions):
                continue
            entry = self._entries[path] = self._read(path, stamp, known)
            changed |= not known or (entry.parsed is not known.parsed and entry.parsed != known.parsed)
            self._unsaved |= entry.stamp is not None
        self._unsaved |= changed
        return changed

    def _read(self, path: str, stamp: Stamp, known: _Entry | None) -> _Entry:
        trusted = None if is_racy(stamp) else stamp
        try:
            if path.endswith(EVENT_LOG):
                return self._read_log(path, trusted, known)
            if stamp[0] > MAX_FILE_BYTES:
                size = f"{stamp[0] / 1e6:.1f} MB is over the limit of {MAX_FILE_BYTES / 1e6:g} MB"
                return _failed(path, stamp, f"skipped: {size}; split it or exclude it in rmem.toml")
            data = (self._config.root / path).read_bytes()
            digest = _digest(data)
            same = known is not None and known.digest == digest
            return _Entry(
                trusted, digest, known.parsed if known and same else index_file(path, data, self._config.dialect)
            )
        except OSError as error:
            return _failed(path, None, f"cannot be read ({error.strerror}); check its permissions")
        except Exception as error:  # one file never stops the others
            return _failed(path, stamp, f"could not be indexed ({error!r}); please report this, or exclude the file")

    def _read_log(self, path: str, stamp: Stamp | None, known: _Entry | None) -> _Entry:
        """Continue from the last offset, unless the bytes before it show that the log was rewritten."""
        with (self._config.root / path).open("rb") as log:

            def seam(offset: int) -> str:
                log.seek(max(offset - _SEAM_BYTES, 0))
                return _digest(log.read(min(offset, _SEAM_BYTES)) + b"%d" % os.fstat(log.fileno()).st_ino)

            start = known if known and known.digest == seam(known.offset) else _Entry(None, "", Parsed())
            parsed, offset, line = start.parsed, start.offset, start.line
            log.seek(offset)
            while batch := log.read(_BATCH_BYTES):
                if len(batch) == _BATCH_BYTES or not batch.endswith(b"}"):  # leave a line that is still being written
                    batch = batch[: batch.rfind(b"\n") + 1] or (batch if len(batch) == _BATCH_BYTES else b"")
                if not batch:
                    break
                parsed = events.fold(parsed, path, mask(batch.decode("utf-8-sig", "replace")).split("\n"), line)
                offset, line = offset + len(batch), line + batch.count(b"\n")
                log.seek(offset)
            return _Entry(stamp, seam(offset), parsed, offset, line)

    def forget(self) -> None:
        self._entries.clear()

    def save(self) -> None:
        if self._unsaved or (self._entries and not self._cache.exists()):
            text = json.dumps([self._signature, self._entries], default=_as_row, ensure_ascii=False)
            write_atomically(self._cache, text.encode())
            self._unsaved = False

    def _load(self) -> dict[str, _Entry]:
        """A cache that is missing, damaged or from another build is just empty."""
        try:
            signature, rows = json.loads(self._cache.read_bytes())
            return {path: _entry(*row) for path, row in rows.items()} if signature == self._signature else {}
        except (OSError, ValueError, TypeError, AttributeError):
            return {}


def _failed(path: str, stamp: Stamp | None, message: str) -> _Entry:
    return _Entry(stamp, "", Parsed(problems=[Problem(path, None, message)]))


def _as_row(value: Any) -> list[Any]:
    return [getattr(value, field.name) for field in fields(value)]


def _entry(stamp: Any, digest: str, parsed: Any, offset: int, line: int) -> _Entry:
    records, links, problems = parsed
    return _Entry(
        tuple(stamp) if stamp else None,
        digest,
        Parsed(
            [_record(row) for row in records],
            [Link(row[0], row[1], row[2], Origin(row[3]), *row[4:]) for row in links],
            [Problem(*row) for row in problems],
        ),
        offset,
        line,
    )


def _record(row: list[Any]) -> Record:
    values: dict[str, Any] = dict(zip(Record.__match_args__, row, strict=True))
    values |= {name: tuple(values[name]) for name in ("tags", "phases", "aliases")}
    values["kind"] = Kind(values["kind"])
    values["rejected"] = tuple(Rejected(*item) for item in values["rejected"])
    return Record(**values)
