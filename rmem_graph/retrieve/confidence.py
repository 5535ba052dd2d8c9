"""Whether the notes seem to hold an answer."""

from rmem_graph.retrieve.ranking import Ranking


def is_confident(ranking: Ranking) -> bool:
    return bool(ranking.eligible.any())
