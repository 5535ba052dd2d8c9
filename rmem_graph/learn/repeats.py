"""`failure` and `correction` signals: what keeps going wrong, and what users keep saying, after a skill."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rmem_graph.learn.activity import Incident
from rmem_graph.learn.grouping import SAME_WORDS, group, shape, words_of
from rmem_graph.learn.keeping import digest
from rmem_graph.learn.signals import REPEATS, Signal, Study, brief, cite
from rmem_graph.reports.wording import counted
from rmem_graph.smalltalk import has_subject

_STRONG_SHARE = 0.05  # of a skill's runs
_LIFT = 3  # times as common as after other skills; anything less is not this skill's doing
_WORDS = {"failure": 0.6, "correction": SAME_WORDS}  # unrelated errors share more boilerplate
_CAUSE = re.compile(r"error|exception|fatal|fail|denied|refused|not found|no such|timed? ?out|killed|错误|失败", re.I)
_FRAME = re.compile(r"exit code -?\d+$|traceback \(|file \".*\", line \d|…$", re.IGNORECASE)
_CORRECTING = re.compile(
    r"\b(?:no|not|don'?t|never|always|again|instead|stop|wrong|forgot|should(?:n't)?|must|rather|too|remember"
    r"|make sure)\b|不要|不对|不是|不用|别|应该|必须|记得|错了|又|改成|改用|太",
    re.IGNORECASE,
)
_PLEASANTRY = re.compile(
    r"\b(?:ok(?:ay)?|yes|yep|sure|thanks?|thank you|great|good|nice|fine|perfect|looks?|sounds?|lgtm|continue|proceed"
    r"|go (?:on|ahead)|keep going|carry on|next(?: step| one)?|done|do it|try again|no problem|that works|now)\b"
    r"|好的?|继续|谢谢|可以|是的|没问题|不错|下一步|[吧了啊]",
    re.IGNORECASE,
)
_ASKING = re.compile(r"(?i)\s*(?:what|how|where|when|which|who|is|are|any)\b|.*(?:怎么样|如何|多少|什么)")


def cause(error: str) -> str:
    """The line of a tool's output that says what went wrong: the last that reads like an error."""
    lines = [text for line in error.split("\n") if (text := line.strip()) and not _FRAME.match(text)]
    return next((line for line in reversed(lines) if _CAUSE.search(line)), lines[-1] if lines else error)


def incidents(study: Study, kind: str) -> list[Incident]:
    """Failures, each cut down to its cause; or remarks, without pleasantries and plain questions."""
    if kind == "failure":
        failures = (*study.activity.failures, *study.failed_calls)
        return [replace(it, cited=replace(it.cited, text=cause(it.cited.text))) for it in failures]
    telling = {text for text in {it.cited.text for it in study.activity.remarks} if _tells(text)}
    return [remark for remark in study.activity.remarks if remark.cited.text in telling]


def _tells(text: str) -> bool:
    if _CORRECTING.search(rest := _PLEASANTRY.sub(" ", text)):
        return bool(words_of(rest))
    return has_subject(rest) and not _ASKING.match(text)


def grouped(study: Study, kind: str) -> list[list[Incident]]:
    """Across all skills, so that what follows one skill can be told from what follows them all."""
    found = incidents(study, kind)
    numbers = group((incident.cited.text for incident in found), study.model, words=_WORDS[kind])
    groups = defaultdict(list)
    for incident in found:
        groups[numbers[incident.cited.text]].append(incident)
    return list(groups.values())


def repeats(study: Study, kind: str) -> Iterator[Signal]:
    for members in grouped(study, kind):
        by_skill = defaultdict(list)
        for incident in members:
            by_skill[incident.skill].append(incident)
        everywhere = _runs(members)
        for own in by_skill.values():
            if len(own) >= REPEATS and (signal := _signal(study, kind, own, everywhere)):
                yield signal


def _runs(found: Sequence[Incident]) -> int:
    return len({incident.run.cited.line for incident in found if incident.run})


def _signal(study: Study, kind: str, own: list[Incident], everywhere: int) -> Signal | None:
    skill, affected = own[0].skill, _runs(own)
    total = max(len(study.runs.get(skill or "", ())), affected)
    share = affected / max(total, 1)
    share_elsewhere = (everywhere - affected) / max(len(study.activity.runs) - total, 1)
    specific = share >= _LIFT * share_elsewhere or everywhere - affected < REPEATS
    strong = affected >= REPEATS and share >= _STRONG_SHARE and specific
    wordings = Counter(incident.cited.text for incident in own)
    if kind == "correction":
        pointed = sum(count for text, count in wordings.items() if _CORRECTING.search(text)) * REPEATS >= len(own)
        if affected < 2 or not (pointed or strong):
            return None
    where = f" in {affected:,} of {counted(total, 'run')}" if affected else ""
    general = "" if specific else "; other skills have it too"
    quoted = brief(wordings.most_common(1)[0][0])
    return Signal(
        id=f"{kind}:{skill or 'none'}:{digest(shape(own[0].cited.text))[:6]}",
        kind=kind,
        skill=skill,
        summary=f'{len(own):,} {"failures" if kind == "failure" else "remarks"} like "{quoted}"{where}{general}',
        count=len(own),
        affected=affected,
        total=total,
        strong=strong,
        evidence=cite([incident.cited for incident in own]),
    )
