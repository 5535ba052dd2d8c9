"""What a project has tried or considered, each in the few words that a new proposal is compared with."""

from dataclasses import dataclass
from functools import cached_property

from indexers.markdown import shorten
from indexers.model import Kind, Record
from rmem_graph.graph.dead_ends import REJECTED, DeadEnd
from rmem_graph.graph.statements import gist
from rmem_graph.index.chunks import text_key

ATTEMPT_KINDS = (Kind.IDEA, Kind.CLAIM, Kind.FINDING, Kind.EXPERIMENT, Kind.DECISION)


@dataclass(frozen=True)
class Attempt:
    """`option` is set when the attempt is one that `record` turned down."""

    record: Record
    text: str
    option: DeadEnd | None = None

    @cached_property
    def key(self) -> str:
        return text_key(self.text)


def attempt_of(record: Record) -> Attempt:
    about = record.fields.get("decision", "") if record.kind is Kind.DECISION else gist(record)
    if record.path.endswith("sv"):
        about = " ".join(filter(None, (record.fields.get("spec"), record.fields.get("notes"))))
    return Attempt(record, shorten(f"{record.title}\n{about}" if about not in record.title else record.title, 500))


def rejected_attempts(ends: list[DeadEnd]) -> list[Attempt]:
    return [Attempt(end.record, end.what, end) for end in ends if end.how == REJECTED]
