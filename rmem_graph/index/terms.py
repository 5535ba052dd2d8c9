"""Text to keyword terms, the same for notes and questions.

Words are stemmed. Chinese, Japanese and Korean become overlapping pairs of characters. A compound such as
`MCIB_v1.3` or `2603.01499` counts both whole and by its parts.
"""

import re
import threading
import unicodedata
import zlib
from array import array
from functools import lru_cache

import Stemmer

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W_{_CJK}]"
_TOKEN = re.compile(rf"[{_CJK}]+|{_LETTER}+(?:[-_.:/]{_LETTER}+)*")
_JOINER = re.compile(r"[-_.:/]")
_CAMEL = re.compile(r"[A-Z][a-z]+|^[a-z]{2,}")
_BRITISH = re.compile(r"(?<=[a-z]{3}[lmnrt])is(?=(?:e[dsr]?|ers|ing|ations?)$)")
_WIDE = re.compile(f"[{_CJK}]")
_FUNCTION_WORDS = """
    a about an and any are aren as at be been being but by can could did didn do does doesn don for from had has have he
    her him his how i if in into is isn it its me my of on or our s she should so t than that the their them then there
    these they this those to us was wasn we were what when where which who whom whose why will with would you your
    couldn hadn hasn haven ll re shouldn ve weren wouldn 什么 怎么 为什 我们 是否 多少 如何 哪些 哪个
"""
_STOP_WORDS = frozenset(_FUNCTION_WORDS.split())
_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()


def is_wide(term: str) -> bool:
    return bool(_WIDE.match(term))


def has_wide(text: str) -> bool:
    return bool(_WIDE.search(text))


@lru_cache(maxsize=1 << 17)
def _expand(token: str) -> tuple[str, ...]:
    if is_wide(token):
        pairs = [token[index : index + 2] for index in range(max(len(token) - 1, 1))]
        return tuple(pair for pair in pairs if pair not in _STOP_WORDS)
    parts = _JOINER.split(token)
    humps = [hump for part in parts if len(found := _CAMEL.findall(part)) > 1 for hump in found]
    words = [_BRITISH.sub("iz", _unaccented(word.casefold())) for word in (*parts, *humps)]
    with _stemming:
        stems = _stemmer.stemWords([word for word in words if word not in _STOP_WORDS])
    return (*stems, token.casefold()) if len(parts) > 1 else tuple(stems)


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    return "".join(char for char in unicodedata.normalize("NFKD", word) if not unicodedata.combining(char))


def terms(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    return [term for token in _TOKEN.findall(text) for term in _expand(token)]


def _packed(word: str) -> bytes:
    return array("I", map(term_id, terms(word))).tobytes()


_packed_before = lru_cache(maxsize=1 << 16)(_packed)


def packed_term_ids(text: str) -> bytes:
    """The ids of `terms(text)` as native 32-bit numbers. Words repeat, so this is several times quicker."""
    return b"".join(map(_packed_before, text.split())) if text.isascii() or not has_wide(text) else _packed(text)


def term_id(term: str) -> int:
    """A 32-bit hash. The index stores these, so it needs no vocabulary."""
    return zlib.crc32(term.encode())
