"""What a project has tried or considered, each in the few words that a new proposal is compared with."""

from dataclasses import dataclass
from functools import cached_property

from indexers.markdown import shorten
from indexers.model import Kind, Record
from indexers.structured import as_text
from rmem_graph.graph.dead_ends import REJECTED, DeadEnd
from rmem_graph.graph.statements import gist
from rmem_graph.index.chunks import text_key
from rmem_graph.index.words import words

ATTEMPT_KINDS = (Kind.IDEA, Kind.CLAIM, Kind.FINDING, Kind.EXPERIMENT, Kind.DECISION)
# Their mean vector is what any lone word has in common with any other.
EVERYDAY_WORDS = [
    *("table", "increase", "method", "small", "water", "system", "compare", "second", "result", "change", "simple"),
    *("level", "reduce", "network", "value", "early", "group", "measure", "design", "keep", "方法", "结果", "增加"),
]

_MOST_WORDS = 40


def telling_words(text: str) -> list[str]:
    return [word.casefold() for word in words(text) if len(word) > 2 or not word.isascii()][:_MOST_WORDS]


@dataclass(frozen=True)
class Attempt:
    """`option` is set when the attempt is one that `record` turned down."""

    record: Record
    text: str
    option: DeadEnd | None = None

    @cached_property
    def key(self) -> str:
        return text_key(self.text)

    @cached_property
    def words(self) -> list[str]:
        return telling_words(self.text)


def attempt_of(record: Record) -> Attempt:
    about = as_text(record.fields.get("decision")) if record.kind is Kind.DECISION else gist(record)
    if "metrics" in record.fields and "notes" in record.fields:  # a row of experiments.csv
        about = " ".join(filter(None, (as_text(record.fields.get(key)) for key in ("spec", "notes"))))
    return Attempt(record, shorten(f"{record.title}\n{about}" if about not in record.title else record.title, 500))


def rejected_attempts(ends: list[DeadEnd]) -> list[Attempt]:
    return [Attempt(end.record, end.what, end) for end in ends if end.how == REJECTED]
