"""Reading a verdict out of free text, by whole words: "Hard Negative Mining" and "unresolved" are not verdicts."""

import re
from enum import Enum, auto


class Verdict(Enum):
    PENDING = auto()
    POSITIVE = auto()
    PARTIAL = auto()
    NEGATIVE = auto()
    DROPPED = auto()
    CONTESTED = auto()


def _words(english: str, chinese: str) -> str:
    return rf"(?<![a-z])(?:{english})(?![a-z])|{chinese}"


# For status values. The earliest match decides; where two start together, the first listed.
_STATUS = {
    Verdict.PENDING: _words(
        r"not (?:failed|killed|refuted)"
        r"|not (?:yet|submitted|started|run|tested|verified|proven|resolved|addressed|done)"
        r"|no (?:results?|verdict|data)"
        r"|pending|proposed|active|candidate|pilot(?:ed|ing)?|draft(?:ed)?|reported|open|tbd|todo|planned|running"
        r"|selected|untested|unverified|unproven|unresolved|unaddressed|unknown|in progress|ongoing|backup",
        "待验证|待定|进行中|未验证|未解决|未开始|提出|候选",
    ),
    Verdict.CONTESTED: _words("contested|disputed|conflicting", "有争议|存疑"),
    Verdict.PARTIAL: _words(
        r"partial(?:ly)?|partly|mixed|inconclusive|weak(?:ly)? (?:supported|positive)", "部分|好坏参半|不确定"
    ),
    Verdict.NEGATIVE: _words(
        r"not (?:\w+ly )?(?:supported|confirmed|viable|successful|novel|reproduced|replicated)|unsupported|unsuccessful"
        r"|(?<!hard )(?<!false )negative|fail(?:ed|s|ure)?|kill(?:ed)?|dead|refuted|invalidated|invalid|falsified"
        r"|disprove[dn]|rejected|eliminated|scooped|retracted|withdrawn|no go|null result|^no|^false$",
        "失败|否定|证伪|推翻|不成立|不支持|不可行|不成功|未通过|无效|淘汰|否决|被抢先|❌",
    ),
    Verdict.DROPPED: _words(
        r"archived|abandon(?:ed)?|shelved|deprioriti[sz]ed|pivot(?:ed)?|stopped|dropped|parked|paused|deferred"
        r"|cancell?ed|discarded|superseded|obsolete|deprecated|on hold|wontfix",
        "放弃|搁置|归档|暂停|弃用|转向",
    ),
    Verdict.POSITIVE: _words(
        r"(?<!false )positive|succe(?:ss(?:ful)?|eded)|supported|verified|confirmed|validated|prove[dn]|established"
        r"|pass(?:ed)?|accepted|adopted|works|worked|^yes|^true$",
        "成功|成立|已验证|已证实|支持|有效|通过|✅",
    ),
}
_STATUS_PATTERN = re.compile("|".join(f"(?P<{verdict.name}>{pattern})" for verdict, pattern in _STATUS.items()))
_HEDGE = re.compile(_words(r"partial(?:ly)?|partly|caveats?|mixed|weak(?:ly)?", "部分"))
_CLOSED = re.compile(
    r"(?<!not )(?<!partially )(?<!partly )(?<!being )(?<!未)(?<!部分)(?:"
    + _words("closed|resolved|addressed|filled|solved|done|completed?|obsolete", "已?解决|已?关闭|已填补|已完成")
    + ")"
)

# For prose, which needs whole phrases.
_OPENING_CHARS = 300
_GAIN = r"(?:gains?|improvements?|effect|benefit|lift|difference|signal|better|speed-?up)"
_GIVES_UP = re.compile(
    _words(
        r"not (?:a )?viable|not worth|dead end|gave up|abandon(?:ed|ing)?|reverted|dropped it"
        r"|(?:do not|don[’']t|will not|won[’']t) (?:retry|revisit|pursue|try)",
        "行不通|不可行|放弃|不再尝试|不要再试|포기",
    )
)
_FAILS = re.compile(
    _GIVES_UP.pattern
    + "|"
    + _words(
        r"(?:did|does|do|could|can|will)(?: ?not|n[’']t) (?:\w+ly )?(?:work|help|improve|beat|converge|transfer"
        r"|generali[sz]e|replicate|reproduce|scale|hold|outperform"
        r"|pay|fit|survive)|never (?:beats?|helps?|converge[sd]|works?)"
        rf"|no (?:\w+ )?{_GAIN}|negative result|null result"
        r"|made (?:\w+ ){1,3}worse",
        "没有(?:任何|明显|显著)?(?:提升|效果|改善|帮助|收益)|无(?:明显|显著)?(?:提升|效果|收益)|不收敛|不显著"
        "|反而(?:下降|变差|更差|降低)|(?:效果|性能|结果)(?:变差|更差)|负结果|실패|효과가? 없|향상이 없",
    )
)
_FAILS_IN_TITLE = re.compile(
    _words(
        r"fail(?:ed|s)|hurts?|worse|diverge[sd]|collapse[sd]|degrade[sd]|underperform(?:s|ed)|backfire[sd]|useless"
        r"|ineffective|unreliable|overfits?|refuted|scooped|killed|ruled out|too slow",
        "失败|无效|变差|更差|发散|崩溃|没用|❌",
    )
)
_NO_HARM = re.compile(
    r"(?:not|n[’']t|never|no longer|no|without) (?:\w+ly )?(?:fail|hurt|worse|diverg|collaps|degrad|overfit)\w*"
    r"|(?:没有?|不再?|未)(?:失败|变差|发散|崩溃)"
)
_WORKS_IN_TITLE = re.compile(
    _words(
        r"works|worked|improve[sd]|helps|helped|beats|outperform(?:s|ed)|confirmed|succeed(?:s|ed)|fixe[sd]|solve[sd]",
        "有效|成功|提升了|修复|解决了|✅",
    )
)


def _normal(text: str) -> str:
    return " ".join(re.sub(r"[_*`\"-]", " ", text.casefold()).split())


def of_status(text: str, *, past_pending: bool = False) -> Verdict | None:
    """The verdict in a status value. `past_pending` reads on after "drafted", as in "drafted; jury: partial"."""
    text = _normal(text)[:160]
    for match in _STATUS_PATTERN.finditer(text):
        verdict = Verdict[str(match.lastgroup)]
        if verdict is Verdict.PENDING and past_pending:
            continue
        hedged = _HEDGE.search(re.split(r"[;(.—,]", text[match.end() :])[0][:24])
        return Verdict.PARTIAL if verdict is Verdict.POSITIVE and hedged else verdict
    return None


def of_opening(text: str) -> Verdict | None:
    """The verdict that a sentence opens with, as in "Negative: the gain vanished"."""
    match = _STATUS_PATTERN.match(_normal(text).lstrip("[(已 "))
    bare_no = match and match[0] == "no" and not re.match(r"\W*no\W*(?:[.,:;—]|$)", text, re.IGNORECASE)
    return of_status(text) if match and not bare_no else None


def of_prose(title: str, body: str) -> Verdict | None:
    """The verdict of an account of some work, or None when it gives none."""
    title = _NO_HARM.sub("", _normal(title))
    failed = _FAILS.search(title) or _FAILS_IN_TITLE.search(title)
    worked = _WORKS_IN_TITLE.search(_FAILS.sub("", title))
    if failed and worked:
        return Verdict.POSITIVE if worked[0].startswith(("fix", "solve", "修复", "解决")) else Verdict.PARTIAL
    if worked:
        return Verdict.POSITIVE
    # Further down, "did not help" is usually an aside about something else.
    opening = body.strip()[:_OPENING_CHARS]
    return Verdict.NEGATIVE if failed or says_failure(opening) or _GIVES_UP.search(_normal(body)) else None


def says_failure(text: str) -> bool:
    return bool(_FAILS.search(_normal(text)))


def is_closed(status: str) -> bool:
    return bool(_CLOSED.search(_normal(status))) and of_status(status) not in (Verdict.PENDING, Verdict.PARTIAL)
