"""Every weight of the ranking. Zero turns a rule off; docs/benchmarks.md has an ablation row for each."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Rules:
    """Scores are in standard deviations above the average chunk, so the bonuses are too."""

    keyword: float = 0.4  # its share of the fused score; vectors have the rest
    squash: float = 4.0  # above this, keyword scores grow slowly: one rare word should not drown the meaning
    neighbour: float = 0.35  # how far a chunk moves towards a better neighbour
    record: float = 0.3  # the share of a chunk's score that comes from its whole record
    curated: float = 0.4  # for findings, decisions and wiki pages, over plans and loose notes
    named: float = 1.0  # for a record whose title or coined name is in the question
    time: float = 3.0  # for a record dated in the period that the question names
    latest: float = 1.0  # for the newest records, when the question asks for the latest
    standing: float = 4.0  # for a record of the kind and standing that the question asks for
    exact: float = 1.0  # puts a record that the question names by id on top
    spread: float = 0.7  # how far a linked record moves towards the hit that links to it
    duplicates: float = 0.8  # a passage is dropped when this much of it was already quoted
    sentences: float = 1.0  # under a budget: for a sentence that holds all the question's terms
    figures: float = 0.3  # under a budget: for a sentence with a measurement in it
    brevity: float = 0.2  # under a budget: against a sentence, for each e-fold of its length
