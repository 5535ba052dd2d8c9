"""From the ways people name a record to the record."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from indexers.model import Kind, Record
from rmem_graph.graph.identity import bare_id

_WIKI_PARTS = {"papers", "ideas", "experiments", "claims", "gaps", "graph", "gap_map.md"}
_ARXIV_VERSION = re.compile(r"(?<=\d{4})v\d+$")
_ID, _ALIAS, _SHORT, _TITLE = range(4)


@lru_cache(maxsize=1 << 16)
def wiki_of(path: str) -> str:
    """The wiki folder that a file is in, or its own folder."""
    parts = path.split("/")
    for index, part in enumerate(parts):
        if part in _WIKI_PARTS:
            return "/".join(parts[:index])
    return "/".join(parts[:-1])


def _key(name: str) -> str:
    key = name.strip().strip("[]`").casefold()
    return _ARXIV_VERSION.sub("", key).replace("experiment:", "exp:", 1).removeprefix("./")


def _names(record: Record) -> Iterator[tuple[int, str]]:
    yield _ID, record.id
    for name in (bare_id(record), *record.aliases):
        yield _ALIAS, name
        if ":" in name:
            yield _SHORT, name.partition(":")[2]
    if record.start_line == 1:
        file = record.path.rpartition("/")[2]
        stem = file.rpartition(".")[0]
        folder = record.path.rpartition("/")[0].rpartition("/")[2]
        yield from ((_ALIAS, record.path), (_ALIAS, record.path.rpartition(".")[0]))
        yield from ((_SHORT, file), (_SHORT, stem), (_SHORT, f"{folder}/{stem}"), (_SHORT, f"{folder}/{file}"))
    yield _TITLE, record.title


class Names:
    def __init__(self, records: Iterable[Record], outdated: Collection[str]) -> None:
        self._outdated = outdated
        self._table: dict[str, list[tuple[int, Record]]] = defaultdict(list)
        self._first_in_file: dict[str, Record] = {}
        for record in records:
            self._first_in_file.setdefault(record.path, record)
            for strength, name in _names(record):
                self._table[name.casefold()].append((strength, record))

    def _entries(self, name: str) -> list[tuple[int, Record]]:
        entries = self._table.get(name.casefold()) or self._table.get(_key(name))
        if not entries and name in self._first_in_file:
            return [(_ALIAS, self._first_in_file[name])]
        if not entries and name.endswith(".md") and "/" in name:  # a link whose folders are out of date
            return self._entries(name.rpartition("/")[2])
        return entries or []

    def candidates(self, name: str, *, titles: bool = True) -> list[Record]:
        """The records that a name fits equally well."""
        entries = [
            ((record.path in self._outdated, strength), record)
            for strength, record in self._entries(name)
            if titles or strength < _TITLE
        ]
        best = min((rank for rank, _ in entries), default=None)
        return list({record.id: record for rank, record in entries if rank == best}.values())

    def resolve(self, name: str, path: str, kinds: Collection[Kind] = ()) -> Record | None:
        """What `name` means in the file `path`: its own wiki first, then one of the expected `kinds`."""
        wiki = wiki_of(path)

        def distance(entry: tuple[int, Record]) -> tuple[bool, ...]:
            strength, record = entry
            return (
                record.path in self._outdated and record.path != path,
                strength == _TITLE,
                wiki_of(record.path) != wiki,
                record.kind not in kinds,
                strength == _SHORT,
                record.path != path,
                strength != _ID,
            )

        entries = self._entries(name)
        return (entries[0] if len(entries) == 1 else min(entries, key=distance))[1] if entries else None
