"""Whole words, and how common each is in everyday language."""

import math
import re
from functools import cache

from rmem_graph.index.terms import terms

_WORD = re.compile(r"[\u4e00-\u9fff]{2,}|[\u3040-\u30ff\uac00-\ud7af]{2,}|[^\W_\u3040-\ud7af]{2,}")
_ENDING = re.compile(r"(?:ing|e[sd]|est|s|ly)$")


@cache
def _frequencies(language: str) -> dict[str, float]:
    from wordfreq import get_frequency_dict

    return dict(get_frequency_dict(language, "small"))


def is_chinese(word: str) -> bool:
    return "\u4e00" <= word[:1] <= "\u9fff"


def commonness(word: str) -> float:
    """On the Zipf scale: 7 for "the", 5 for "machine", 3 for "multilingual", else 0. English and Chinese only."""
    word = word.casefold()
    known = _frequencies("zh" if is_chinese(word) else "en")
    base = _ENDING.sub("", word)
    frequency = max(known.get(form, 0) for form in (word, base, f"{base}e"))
    return math.log10(frequency) + 9 if frequency else 0


def words(text: str) -> list[str]:
    """The distinct content words, as written. Chinese gives those pairs of characters that are words."""
    found: dict[str, str] = {}
    for token in _WORD.findall(text):
        if is_chinese(token):
            found |= {pair: pair for pair in terms(token) if commonness(pair)}
        elif terms(token) and not token.isdigit():
            found.setdefault(token.casefold(), token)
    return list(found.values())
