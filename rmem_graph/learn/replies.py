"""Read a reviewer's reply: its score, its verdict and what it wants done.

A reply may quote the work, an earlier round or the prompt, and each of those may hold a score. Only the reviewer's
own counts, and where it gives several that are equally its own, the lowest does.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from indexers.decoding import printable
from indexers.markdown import BULLET, fenced, heading, plain, shorten
from indexers.secrets import mask
from indexers.structured import as_text, load_json
from rmem_graph.reports.wording import fit

_NUMBER = r"(?P<score>\d{1,3}(?:[.,]\d{1,2})?)(?![\d.,]*\d)"
_SCALE = r"\s?(?:分\s?)?(?:/|out of)\s?(?P<scale>\d{1,3})"
_WORD = r"(?:(?:re)?score|rating|评分|得分|分数|总分)(?:\s?\([^()\n]{0,30}\))?"
_WHOLE = r"(?:overall|final|updated|revised|new|总体|综合|最终)\s?"
_START = r"(?m)^[^\w\n]{0,8}(?:\d{1,2}[.)]\s)?"
# Most trusted first.
_SCORES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_START}(?:{_WHOLE}{_WORD}|overall)[\s:：=|]{{1,8}}{_NUMBER}{_SCALE}",
        rf"{_START}(?:{_WHOLE})?{_WORD}[\s:：=|]{{1,8}}{_NUMBER}(?:{_SCALE}|\s?分?\s*$)",
        rf"(?:\b(?:my|overall|final) score(?: is| of|:)?|\bI(?: would|'d)? (?:score|rate|give)[a-z ]{{0,20}}?"
        rf"|[.;,。，]\s?{_WORD}\s?[:：])\s?{_NUMBER}{_SCALE}",
        rf"\A\s*{_NUMBER}{_SCALE}",
    )
]
_VERDICT = re.compile(r"(?:verdict|recommendation|结论|判定)(?:\s?[:：|]\s*|\s*\n\s*)([^\n|]{1,200})", re.IGNORECASE)
_REFUSING = re.compile(
    r"\W*(?:no\b|否|不)|.*?(?:\b(?:not|isn't|never)\W+(?:\w+\W+)?(?:ready|accept|approv|appl|sufficient)|\breject"
    r"|\brevise\b|\binsufficient|\bunacceptable|[:?]\s?no\b|[不未][^，。]{0,3}(?:通过|就绪|接[受收]|批准)|拒绝)",
    re.IGNORECASE,
)
_ACCEPTING = re.compile(
    r"\W*(?:yes|ready(?: for submission| to submit)?(?:\W+yes)?|(?:strong )?accept(?:ed)?"
    r"|sufficient|通过|就绪|接[受收])\W*",
    re.IGNORECASE,
)
_TO_DO = re.compile(r"action|to.?do|fix|path to|next steps|行动|修改|改进|待办", re.IGNORECASE)
_FAULTS = re.compile(r"weakness|criticis|concern|issue|problem|缺点|弱点|不足|问题", re.IGNORECASE)
NO_CRITICISM = re.compile(r"strength|memory|\bverified|ruling|summary|优点|记忆", re.IGNORECASE)
_MEMORY = re.compile(r"(?im)^\W{0,8}(suspicions?|unresolved|patterns)\s?[:：][ \t]*(\S.*)")
_NOTHING = re.compile(r"\W*(?:none|n/a|nothing|无)\W*", re.IGNORECASE)
_ITEM_CHARS = 400


@dataclass(frozen=True, slots=True)
class Reading:
    score: float
    scale: int
    verdict: str
    items: tuple[str, ...]
    memory: tuple[tuple[str, str], ...]

    @property
    def out_of_ten(self) -> float:
        return self.score * 10 / self.scale


def refuses(verdict: str) -> bool:
    return bool(_REFUSING.match(verdict))


def accepts(verdict: str) -> bool:
    """Only a plain yes: "almost ready" and "ready once the ablation is in" are not."""
    return bool(_ACCEPTING.fullmatch(verdict))


def read_reply(reply: str, prompt: str = "") -> Reading | None:
    """None when the reply has no score of its own."""
    lines = _own_lines(reply, prompt)
    text = "\n".join(lines).replace("*", "").replace("`", "")
    for pattern in _SCORES:
        found = [(float(it["score"].replace(",", ".")), int(it["scale"] or 10)) for it in pattern.finditer(text)]
        if valid := [(score, scale) for score, scale in found if score <= scale and scale > 1]:
            score, scale = min(valid, key=lambda pair: pair[0] / pair[1])
            verdicts = [it.strip(" .。") for it in _VERDICT.findall(text)] or [""]
            memory = {name.capitalize(): shorten(plain(note), _ITEM_CHARS) for name, note in _MEMORY.findall(text)}
            verdict = next(filter(refuses, verdicts), verdicts[0])
            return Reading(score, scale, verdict, action_items(lines), tuple(memory.items()))
    return None


def _own_lines(reply: str, prompt: str) -> list[str]:
    """Without an echo of the prompt, reasoning, quotations, diffs and code. A JSON reply becomes labelled lines."""
    reply = printable(reply)
    reply = re.sub(r"(?s)\A\s*<think>.*?</think>", "", reply.replace(printable(prompt).strip(), ""))
    reply = mask(re.sub(r"(?ms)^===== BEGIN (\w{8}) .*?^===== END \1", "", reply)).strip()
    if whole := re.fullmatch(r"(?s)```\w*\n((?:(?!```).)*)```", reply):
        reply = whole[1]
    try:
        value = load_json(reply)
    except ValueError:
        value = None
    if isinstance(value, dict):
        reply = "\n".join(
            f"{key}:" + ("".join(f"\n- {as_text(it)}" for it in item) if isinstance(item, list) else f" {item}")
            for key, item in value.items()
        )
    lines = reply.split("\n")
    code = fenced(lines)
    return [line for index, line in enumerate(lines) if index not in code and not re.match(r"\s*>|[+-][^\s-]", line)]


def action_items(lines: Sequence[str]) -> tuple[str, ...]:
    """The list of things to do; failing that, the list of faults; failing that, any list that is not praise."""
    listed = list_items(lines)
    for wanted in (_TO_DO, _FAULTS, None):
        found = [
            text for _, title, text in listed if (wanted.search(title) if wanted else not NO_CRITICISM.search(title))
        ]
        if found:
            return tuple(dict.fromkeys(text for text in found if not _NOTHING.fullmatch(text)))
    return ()


def list_items(lines: Sequence[str]) -> list[tuple[int, str, str]]:
    """Each outermost list item: its line index, the heading or label above it, and its text with its wrapped lines."""
    items: list[tuple[int, str, str]] = []
    title, indent, open_item = "", None, False
    for index, line in enumerate(lines):
        bullet = BULLET.match(line.replace("**", "")) or re.match(r"\s*\d{1,2}、", line)
        text = plain(line.replace("**", "")[bullet.end() :] if bullet else line)
        depth = len(line) - len(line.lstrip())
        is_label = (len(text) < 60 and text.endswith((":", "："))) or re.fullmatch(r"\*\*[^*]{1,60}\*\*\s*", line)
        if heading(line) or (is_label and not depth and not re.match(r"\W*\d", line)):
            title, indent, open_item = text, None, False
        elif bullet and (indent is None or depth <= indent):
            open_item = not (_MEMORY.match(text) or re.match(r"(?i)(?:score|verdict|评分|结论)\s?[:：]", text))
            if open_item:
                items.append((index, title, text))
                indent = depth
        elif open_item and text and depth:
            items[-1] = (*items[-1][:2], f"{items[-1][2]} {text}")
        elif text:
            open_item = False
    return [(index, title, fit(text, _ITEM_CHARS)) for index, title, text in items if text]
