"""Whether the notes seem to hold an answer.

The best cosine alone hardly tells, since a question about something never done is still about the project's field.
What tells is a technical term that the notes never use. An everyday word that they lack is only a paraphrase.
"""

from dataclasses import dataclass

import numpy as np

from rmem_graph.index.terms import is_wide, terms
from rmem_graph.index.view import View
from rmem_graph.index.words import commonness, is_chinese, words
from rmem_graph.retrieve.ranking import Ranking

_TOP = 10
_SHARE_TO_BE_A_LANGUAGE = 0.3  # of a project's chunks, for a word's absence from them to mean anything
_EVERYDAY, _JARGON = 3.8, 3.0  # on the Zipf scale; for Chinese, whose words are counted differently, half a point more
_COVERED = 0.5
_COVERED_BY_WORDS_ALONE = 0.3
_STANDS_OUT = 4.0
_BLENDS_IN = 2.6
_OFF_TOPIC = -0.05


@dataclass(frozen=True, slots=True)
class Signs:
    """`closeness` is 0 when the best chunk is as close to the question as any two chunks are, and 1 when identical."""

    coverage: float
    unknown: float
    prominence: float
    closeness: float | None


def unknown_jargon(text: str, view: View) -> float:
    """How many technical terms of the text no note uses. A word that is merely uncommon counts in part."""
    total = 0.0
    for word in words(text):
        wide = is_wide(word)
        if any(map(view.postings.occurrences, terms(word))):
            continue
        if not wide and len(word) > 2 and not word[1:].islower():
            total += 1  # an acronym or a coined name, in any language
        elif not word.isascii() and not is_chinese(word):
            total += 0.3  # there is no word list to tell by
        elif (view.wide_share if wide else 1 - view.wide_share) >= _SHARE_TO_BE_A_LANGUAGE:
            total += float(np.interp(commonness(word) - wide * 0.5, (_JARGON, _EVERYDAY), (1, 0)))
    return total


def signs(ranking: Ranking, question: str, typical_cosine: float) -> Signs:
    matches, top = ranking.matches, ranking.top(_TOP)
    held = np.zeros(len(top))
    total = 0.0
    for term, holders, weight in zip(matches.terms, matches.positions, matches.weights, strict=True):
        if len(holders) or not is_chinese(term) or commonness(term):  # most pairs of characters are not words
            held += weight * np.isin(top, holders)
            total += weight
    known = ranking.cosines[ranking.visible & ~np.isnan(ranking.cosines)]
    best = float(np.nan_to_num(ranking.cosines[ranking.eligible], nan=-1).max(initial=-1))
    return Signs(
        coverage=float(held.max(initial=0)) / (total or 1),
        unknown=unknown_jargon(question, ranking.view),
        prominence=(best - float(known.mean())) / max(float(known.std()), 1e-6) if best > -1 else 0,
        closeness=(best - typical_cosine) / max(1 - typical_cosine, 1e-6) if best > -1 else None,
    )


def is_confident(ranking: Ranking, question: str, typical_cosine: float) -> bool:
    if not len(top := ranking.top(1)):
        return False
    found = signs(ranking, question, typical_cosine)
    pointed_to = any(
        name in ranking.parts and ranking.parts[name][top[0]] > 0 for name in ("exact", "standing", "time")
    )
    on_topic = found.closeness is not None and found.closeness > _OFF_TOPIC
    stands_out = on_topic and found.prominence >= _STANDS_OUT and found.unknown < 2
    if found.coverage >= _COVERED + 0.1 * (found.unknown >= 1) or stands_out:
        return True
    if found.unknown >= 1:
        return False
    if pointed_to or found.closeness is None:
        return pointed_to or found.coverage >= _COVERED_BY_WORDS_ALONE
    return on_topic and not (found.unknown >= 0.5 and found.prominence < _BLENDS_IN)
