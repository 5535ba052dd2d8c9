"""Options that a document lists as turned down, under a heading such as "Eliminated ideas"."""

import re
from collections.abc import Iterator, Sequence

from indexers.markdown import BULLET, heading, plain, sections, table_rows
from indexers.model import Rejected

_ENDED = r"(?:eliminated|killed|rejected|discarded|abandoned|dropped|failed|ruled[- ]out|shelved)"
_OPTIONS = r"(?:ideas?|themes?|approach(?:es)?|alternatives?|options?|directions?|candidates?|attempts?|hypothes[ie]s)"
_HEADING = re.compile(
    rf"^[\W\d]{{0,8}}(?:{_ENDED}(?:\W{{1,3}}(?:or |and )?\w+)? {_OPTIONS}|{_OPTIONS} (?:we )?{_ENDED}|{_ENDED}\W*$"
    r"|dead[- ]ends|kill[- ]list|what (?:did ?n[o']t|does ?n[o']t) work"
    r"|已?被?(?:淘汰|否决|放弃|排除|失败)的?\s?(?:想法|方案|方向|思路|尝试|ideas?|$))",
    re.IGNORECASE,
)
_WHY_COLUMN = re.compile(r"reason|why|because|cause|lesson|原因|理由")
_INDEX_COLUMN = re.compile(r"#|no\.?|id|rank|date|编号|序号|日期|")
_WHAT_WHY = re.compile(r"\s[—–-]{1,2}\s|——|[:：]\s|：|\s[(（]|（")
_WHY_CLAUSE = re.compile(r"(?:,? because |, (?=which |but |since )|，?(?:因为|但是?))(?![^()]{0,200}\))")
_REASON_LIKE = re.compile(r"\b(?:too|no|not|needs?|lacks?|slow\w*|worse)\b|(?:\S{1,40} ){3}|[太不无没缺过]", re.I)
_ENDED_HEADING = re.compile(
    rf"(.{{3,200}}?) ?[—–:：(\[（❌-] ?(?:❌ ?)?(?:{_ENDED}|scooped|已?(?:淘汰|放弃|否决))[)\]）]?$", re.IGNORECASE
)
_NOT_AN_IDEA = re.compile(r"\b(?:status|result|verdict|run|job|test|check|gate)s?\W{0,3}[\d.]{0,9}$", re.IGNORECASE)
_NOTHING = re.compile(r"(?:none|n/?a|无|暂无)\W*$|\[.*\]$|$", re.IGNORECASE)


def split_reason(text: str) -> tuple[str, str]:
    """`Option — why not`, `Option: why not`, `Option, because …` or `Option (why not)` as its two halves."""
    text = plain(text)
    if clause := _WHY_CLAUSE.search(text):
        return text[: clause.start()], text[clause.end() :].replace(
            "which ", "it ", text.startswith("which ", clause.end())
        )
    match = _WHAT_WHY.search(text)
    if not match or (match[0][-1] in "(（" and not text.rstrip(".。").endswith((")", "）"))):
        return text, ""
    why = text[match.end() :]
    if match[0][-1] in "(（" and not _REASON_LIKE.search(why):  # "discontinuity (sharp, fuzzy)"
        return text, ""
    return text[: match.start()], why.rstrip(".。")[:-1] if match[0][-1] in "(（" else why


def rejections(lines: Sequence[str], first_line: int = 1) -> tuple[Rejected, ...]:
    found = {
        section.start + index: Rejected(what, why, first_line + section.start + index)
        for section in sections(lines)
        if _HEADING.search(plain(section.title))
        for index, what, why in _options(lines[section.start : section.end])
        if not _NOTHING.match(what)
    }
    for section in sections(lines):  # "Idea 2: Token dropping — ELIMINATED"
        ended = _ENDED_HEADING.match(plain(section.title)) if section.level > 1 else None
        if ended and not _NOT_AN_IDEA.search(ended[1]):
            why = _body(lines[section.start : section.end])
            found[section.start] = Rejected(ended[1], why, first_line + section.start)
    return tuple(found.values())


def _body(lines: Sequence[str]) -> str:
    return plain(" ".join(BULLET.sub("", line) for line in lines if not heading(line)))


def _options(lines: Sequence[str]) -> Iterator[tuple[int, str, str]]:
    """From a table if there is one, else from sub-headings, else from top-level bullets."""
    rows = list(table_rows(lines))
    for index, row in rows:
        named = [cell for name, cell in row.items() if not _INDEX_COLUMN.fullmatch(name)] or [""]
        why = next((cell for name, cell in row.items() if _WHY_COLUMN.search(name)), "; ".join(named[1:]))
        yield index, plain(named[0]), plain(why)
    if rows:
        return
    parts = sections(lines)[1:]
    for part in parts:
        yield part.start, plain(part.title), _body(lines[part.start : part.end])
    for index, line in enumerate(lines):
        if not parts and (bullet := BULLET.match(line)) and not line[0].isspace():
            yield index, *split_reason(line[bullet.end() :])
