"""Edges from plain text that names another record by its id, its title or a name that it coined."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from indexers.model import Kind, Origin, Record
from rmem_graph.graph.edges import Edge
from rmem_graph.graph.identity import bare_id
from rmem_graph.graph.names import wiki_of

_TITLED = {Kind.PAPER, Kind.IDEA, Kind.CLAIM, Kind.EXPERIMENT, Kind.NOTE, Kind.FINDING, Kind.DECISION}
_NUMBERED = re.compile(r"[CG]\d{1,3}")
_QUALIFIER = re.compile(r"\s*\([^()]*\)$")
_COINED = re.compile(r"^([^\s:：]{3,30})[:：]|\(([^\s()]{3,20})\)$")
_LOOKS_COINED = re.compile(r"[A-Za-z].*[A-Z]")
_WORD_CHAR = re.compile(r"[A-Za-z0-9_\u00c0-\u024f]")
_BOOKKEEPING = re.compile(r"wiki[^/]*/(?:index|log)\.md$|(?:^|/)(?:manifest\.md|edges\.jsonl?)$", re.IGNORECASE)
_MOST_OWNERS = 3  # a name that more records share identifies none of them


def is_bookkeeping(record: Record) -> bool:
    """A wiki's log, index and edge list, and the manifest, name everything, so a mention in them says nothing."""
    return bool(_BOOKKEEPING.search(record.path))


def _names(record: Record) -> Iterator[str]:
    for name in (bare_id(record), *record.aliases):
        short = name.rpartition(":")[2]
        if ":" in name:
            yield name
        is_slug = len(short) >= 8 and re.search(r"[-_.]", short) and not short[:4].isdigit()
        if is_slug or _NUMBERED.fullmatch(short) or name.startswith("arxiv:"):
            yield short
    if record.start_line == 1:
        yield record.path.rpartition("/")[2]
    if record.kind not in _TITLED:
        return
    for title in (record.title, _QUALIFIER.sub("", record.title)):
        if len(title) >= 4 and (" " in title or not title.islower()):
            yield title
        if title.count(" ") >= 2:
            yield title.lower()
    for match in _COINED.finditer(record.title):
        if _LOOKS_COINED.match(coined := match[1] or match[2]):
            yield coined


def _is_whole(text: str, start: int, end: int) -> bool:
    """Latin names end at a word's edge; Chinese has none."""
    cut_before = start and _WORD_CHAR.match(text, start - 1) and _WORD_CHAR.match(text, start)
    return not cut_before and not (_WORD_CHAR.match(text, end) and _WORD_CHAR.match(text, end - 1))


class Mentions:
    """Finds the names of all records in a text, in one pass."""

    def __init__(self, records: Sequence[Record]) -> None:
        from ahocorasick_rs import AhoCorasick, MatchKind

        owners: dict[str, dict[str, Record]] = defaultdict(dict)
        for record in records:
            for name in _names(record):
                owners[name][record.id] = record
        self._owners = [(name, list(found.values())) for name, found in owners.items() if len(found) <= _MOST_OWNERS]
        self._automaton = AhoCorasick([name for name, _ in self._owners], matchkind=MatchKind.LeftmostLongest)

    def find(self, text: str) -> Iterator[tuple[int, str, list[Record]]]:
        """Each mention's offset, the name, and the records that go by it."""
        for index, start, end in self._automaton.find_matches_as_indexes(text):
            if _is_whole(text, start, end):
                yield start, *self._owners[index]

    def edges(self, record: Record) -> Iterator[Edge]:
        seen = {record.id}
        line = counted = 0
        for start, name, owners in self.find(record.text):
            if any(owner is record for owner in owners):
                continue
            near = [owner for owner in owners if wiki_of(owner.path) == wiki_of(record.path)]
            for owner in near or owners:
                if owner.id not in seen:
                    seen.add(owner.id)
                    line, counted = line + record.text.count("\n", counted, start), start
                    yield Edge(record.id, owner.id, "mentions", Origin.MENTION, record.path, record.line_at(line), name)
