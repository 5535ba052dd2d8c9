"""What a prompt is after. "Thanks, go on" is not worth a search, and a plain question proposes nothing."""

import re

_FILLER = """
    a about again ahead all alright also am an and any anything are as at awesome be been bit but by bye can carry
    cheers continue cool correct could d did do does doing don done excellent exactly fine finish first for from get go
    going good got great had has have hello here hey hi hmm how i if in is it its job just keep let lets lgtm like ll
    look looks lot m make makes me more morning much my next nice no nope not now of off ok okay on once one option or
    perfect please pls proceed re really rest right s second see seems sense should so sorry sounds step still stop sure
    t thank thanks that the then there these they think this those thx to too up us ve very wait want was way we well
    what when where which why will with work worked works would yeah yep yes you your
    commit fix push redo retry revert run test tests undo
"""
_FILLER_WORDS = frozenset(_FILLER.split())
_CJK_FILLER = "谢谢|多谢|继续|可以|好的|没问题|明白|收到|不错|辛苦|下一步|你好|这样|[好嗯对是的了吧吗呢啊请就行很你我]"
_QUESTION = r"(?:what|why|how|when|where|which|who)\b[^.?!\n]*\??"
_SUGGESTS = r"\b(?:if|about|not|don.t|should|could|would|can|try|using)\b"
_WORDS_NEEDED = 2
_CJK_PER_WORD = 2


def has_subject(prompt: str) -> bool:
    """Two words that are not filler, or one that looks like an id, such as `C3` or `idea:wake-gate`."""
    text = prompt.casefold()
    wide = "".join(char for char in text if char >= "\u2e80" and char.isalpha())
    narrow = "".join(char if char < "\u2e80" else " " for char in text)
    words = {word for word in re.findall(r"\w+", narrow) if word not in _FILLER_WORDS and not word.isdecimal()}
    ideas = len(words) + (len(re.sub(_CJK_FILLER, "", wide)) // _CJK_PER_WORD if wide else 0)
    return ideas >= _WORDS_NEEDED or any(char.isdecimal() for word in words for char in word)


def only_asks(prompt: str) -> bool:
    """One question about facts. "What if…" and "why not…" are proposals."""
    text = prompt.casefold()
    return bool(re.fullmatch(_QUESTION, text)) and not re.search(_SUGGESTS, text)
