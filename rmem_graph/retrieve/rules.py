"""Every weight of the ranking, in one place. Zero turns a rule off; docs/benchmarks.md has an ablation row for each."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Rules:
    """Scores are in standard deviations above the average chunk, so the bonuses below are too."""

    keyword: float = 0.4  # its share of the fused score; vectors have the rest
    squash: float = 0.0
    record: float = 0.3  # the share of a chunk's score that comes from its whole record
    record_vec: float = 1.0
    neighbour: float = 0.35  # how far a chunk moves towards a better neighbour
    spread: float = 0.7  # how far a linked record moves towards the hit that links to it
    seeds: int = 3
    peak: float = 1.0
    back: float = 0.5
    hub: float = 0.15
    named: float = 1.0  # for a record whose title or coined name is in the question
    exact: float = 1.0  # puts a record that the question names by id on top
    time: float = 1.5  # for a record dated in the period that the question names
    latest: float = 1.0  # for the newest records, when the question asks for the latest
    standing: float = 2.0  # for a record of the kind and standing that the question asks for
    duplicates: float = 0.8  # a passage is dropped when this much of it was already quoted
    sentences: float = 2.0  # for a sentence that holds all the question's terms
    crowding: float = 0.0  # against each further chunk of a record
    length: float = 0.0
    lead: float = 0.0
