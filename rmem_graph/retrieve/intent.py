"""What a question asks about besides its words: a period, the latest state, or a standing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from indexers.dates import MONTH_NAME, MONTHS, find_date
from indexers.model import Kind
from rmem_graph.graph.standing import State

_LATEST = re.compile(
    r"\b(?:latest|newest|most recent|recently|currently|current|right now|as things stand|so far|at the moment|final"
    r"|last (?:review|run|round|result|score|time))\b|最新|目前|现在|当前|最近|最终"
)
_MONTH = re.compile(
    rf"\b(?:(?:in|during|of|early|late|mid)[ -]({MONTH_NAME})\b(?:,? (\d{{4}}))?|({MONTH_NAME}),? (\d{{4}}))"
    r"|(?:(\d{4})\s?年\s?)?(\d\d?|十[一二]?|[一二三四五六七八九])\s?月|\b(\d{4})-(\d\d)\b"
)
_CHINESE_MONTHS = ("一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二")
_SPAN = re.compile(r"\b(?:last|past) (\d{1,3}) (day|week|month)s?\b|(?:最近|过去)\s?(\d{1,3})\s?(天|周|个月)")
_UNIT_DAYS = {"day": 1, "天": 1, "week": 7, "周": 7, "month": 31, "个月": 31}
# phrase -> how many days back the period starts and ends; generous, since people are loose about weeks
_RELATIVE = (
    (r"\btoday\b|今天", 0, 0),
    (r"\byesterday\b|昨天", 1, 1),
    (r"\bthis week\b|本周|这周", 7, 0),
    (r"\b(?:last|past) week\b|上周|上星期", 13, 0),
    (r"\bthis month\b|本月|这个月", 31, 0),
    (r"\b(?:last|past) month\b|上个?月", 61, 0),
)
_WHAT_WORKED = re.compile(
    r"what (?:has )?(?:failed|worked|succeeded|still holds|did(?: not|n.t) work)|(?:哪些|什么)(?:失败|成功)"
)
_KINDS = {
    Kind.CLAIM: r"\bclaims\b|主张|论断|结论",
    Kind.IDEA: r"\b(?:ideas|approaches|directions)\b|想法|思路|方向",
    Kind.DECISION: r"\bdecisions\b|决定|决策",
    Kind.EXPERIMENT: r"\b(?:experiments|runs)\b|实验",
    Kind.FINDING: r"\b(?:findings|approaches)\b|发现",
    Kind.GAP: r"\bgaps\b|空白",
    Kind.TODO: r"\b(?:todos|tasks)\b|待办",
    Kind.PAPER: r"\bpapers\b|论文",
    Kind.REVIEW: r"\breviews\b|评审|审稿",
}
_STANDINGS = (
    (
        r"\b(?:fail(?:ed)?|refuted|invalidated|killed|dead|abandoned|dropped|shelved|superseded|overturned|fell"
        r"|no longer|(?:did ?n.t|did not|do ?n.t|do not) (?:work|hold))\b|失败|推翻|不成立|放弃",
        {State.FAILED, State.REFUTED, State.SHELVED, State.SUPERSEDED},
    ),
    (r"\b(?:contested|disputed|mixed)\b|争议", {State.CONTESTED, State.MIXED, State.PARTIAL}),
    (
        r"\b(?:open|untested|unresolved|pending|remaining|left)\b|未验证|未解决|未完成|还没",
        {State.OPEN, State.UNTESTED},
    ),
    (
        r"\b(?:holds?|stands?|supported|valid|confirmed|worked|succeeded|in force)\b|成立|成功|有效",
        {State.SUPPORTED, State.PARTIAL, State.SUCCEEDED, State.CURRENT},
    ),
)


@dataclass(frozen=True, slots=True)
class Intent:
    period: tuple[str, str] | None = None
    latest: bool = False
    kinds: frozenset[Kind] = frozenset()
    standings: frozenset[State] = frozenset()


def read_intent(question: str, dates: Sequence[str], today: date) -> Intent:
    """`dates` are the project's; they decide which year "in March" means."""
    text = question.casefold()
    kinds = frozenset(kind for kind, pattern in _KINDS.items() if re.search(pattern, text))
    if not kinds and _WHAT_WORKED.match(text):
        kinds = frozenset({Kind.IDEA, Kind.FINDING, Kind.EXPERIMENT, Kind.CLAIM})
    standings = next(
        (frozenset(states) for pattern, states in _STANDINGS if kinds and re.search(pattern, text)), frozenset()
    )
    kinds |= frozenset() if standings else {kind for kind in _KINDS if re.search(rf"\b{kind}\b", text)}
    period = _period(text, dates, today)
    return Intent(period, not period and bool(_LATEST.search(text)), kinds, standings)


def _period(text: str, dates: Sequence[str], today: date) -> tuple[str, str] | None:
    if found := find_date(text):
        return _from_or_to(text[: found[1]], found[0][:10])
    if span := _SPAN.search(text):
        return str(today - timedelta(int(span[1] or span[3]) * _UNIT_DAYS[span[2] or span[4]])), str(today)
    for pattern, start, end in _RELATIVE:
        if re.search(pattern, text):
            return str(today - timedelta(start)), str(today - timedelta(end))
    if not (match := _MONTH.search(text)):
        return None
    name, year = match[1] or match[3] or match[6] or match[8], match[2] or match[4] or match[5] or match[7]
    names = _CHINESE_MONTHS if name in _CHINESE_MONTHS else MONTHS
    month = f"{int(name) if name.isdecimal() else names.index(name[:3]) + 1:02}"
    year = year or max((when[:4] for when in dates if when[5:7] == month), default=str(today.year))
    return _from_or_to(text[: match.start()], f"{year}-{month}")


def _from_or_to(before: str, when: str) -> tuple[str, str]:
    last_word = before.split()[-1:]
    if last_word in (["since"], ["after"]):
        return when, "9999"
    return ("0000", when) if last_word in (["before"], ["until"]) else (when, when)
