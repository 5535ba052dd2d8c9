"""Finding the record that a command is about to change or point at."""

from collections.abc import Collection, Sequence

from indexers.model import Kind, Record
from rmem_graph.errors import RmemError, did_you_mean
from rmem_graph.graph.names import wiki_of
from rmem_graph.graph.snapshot import Snapshot

_MOST_CHOICES = 8


class NotFoundError(RmemError):
    """No record has the name."""


def find(snapshot: Snapshot, name: str, kinds: Collection[Kind], wiki: str | None = None) -> Record:
    """By id, alias or whole title. Where several fit, those of `kinds` and then those in `wiki` come first."""
    found = [snapshot.records[name]] if name in snapshot.records else snapshot.names.candidates(name)
    found = [record for record in found if record.kind in kinds] or found
    found = [record for record in found if wiki_of(record.path) == wiki] or found
    if not found:
        known = [record for record in snapshot.current if record.kind in kinds]
        titled = [record.id for record in known if name.strip() and name.casefold() in record.title.casefold()]
        short = {record.id.partition(":")[2]: record.id for record in known}
        remedy = (
            (f" Did you mean {' or '.join(titled[:3])}?" if titled else "")
            or did_you_mean(name, [record.id for record in known] if ":" in name else list(short))
            or " `rmem list` shows every id."
        )
        raise NotFoundError(f"No record is named {name!r}.{remedy}")
    return only(name, found)


def only(name: str, found: Sequence[Record]) -> Record:
    if len(found) > 1:
        choices = [f"  {record.id}  {record.title}" for record in found[:_MOST_CHOICES]]
        raise RmemError("\n".join([f"{name!r} names {len(found)} records. Give one of these ids:", *choices]))
    return found[0]
