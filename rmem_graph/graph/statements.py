"""What a record says about itself: its verdict, why it ended, and what it is about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from indexers.markdown import BULLET, RULE, folded, heading, label, plain, sections, shorten
from indexers.model import Kind, Record
from indexers.structured import as_text
from rmem_graph.graph import verdicts
from rmem_graph.graph.verdicts import Verdict

REASON_CHARS = 320

_NOT_PROSE = ("|", "```", "<details", "</details", "<summary")
_STATUS_KEYS = ("outcome", "verdict", "status", "stage", "状态")
_VERDICT_NAME = re.compile(
    r"(?:actual |final |empirical |pilot )?(?:outcome|verdict|status|result|conclusion|decision|结论|结果|状态)s?"
    r"(?= ?(?:$|[(:：—–-]))"
)
_WHY_KEYS = ("failure_notes", "failure_reason", "kill_reason", "why_failed", "reason", "lesson", "lessons")
_WHY_NAMES = tuple(
    re.compile(pattern)
    for pattern in (
        r"fail(?:ure|ed) (?:note|reason|analys)|what killed"
        r"|why (?:\w+ ){0,3}(?:fail|die|kill|drop|shelv|stop|abandon|archiv|refut|reject)"
        r"|(?:kill|rejection) reason|root cause|post-?mortem|^(?:why|reason|cause)$|原因|为什么|为何",
        r"lesson|takeaway|教训|经验",
        r"^(?:actual |final )?(?:decision|verdict|outcome|conclusion)|结论|决定",
    )
)
_WEAK_WHY = re.compile(r"^(?:key )?risks?|^results?|^reasoning$|^interpretation|风险|结果")
_ENDED = re.compile(r"\b(?:killed|scooped|abandoned|shelved|refuted|because)\b|因为|由于|导致|失败|放弃", re.IGNORECASE)
_CRITICISM = re.compile(r"criticism|weakness|unresolved|(?:remaining|open|blocking) (?:issue|concern)|未解决|主要问题")
_UPSHOT = re.compile(
    r"summary|conclusion|^(?:results?|metrics|结果)$|verdict|key (?:finding|result|insight)|tl;dr|bottom line"
    r"|总结|结论|摘要"
)
_GIST_KEYS = ("thesis", "statement", "hypothesis", "description", "summary", "changes_summary")
_GIST_NAME = re.compile(
    r"thesis|^(?:formal )?statement|^idea$|^claim$|summary|^description|^abstract|想法|假设|概述|摘要"
)


@dataclass(frozen=True, slots=True)
class Quote:
    text: str
    line: int


@dataclass(frozen=True, slots=True)
class Statement:
    verdict: Verdict | None
    raw: str
    line: int


def _has_prose(line: str) -> bool:
    return bool(line.strip()) and not heading(line) and not line.lstrip().startswith(_NOT_PROSE)


def _prose(lines: list[str], start: int, end: int, record: Record) -> Quote | None:
    """The prose of some lines as one line, leaving out tables, headings and, unless it is all, what is folded away."""
    kept = [
        (index, line) for index, line in enumerate(lines[start:end], start) if _has_prose(line) and not RULE.match(line)
    ]
    hidden = folded(lines[start:end])
    kept = [item for item in kept if item[0] - start not in hidden] or kept
    parts = [
        BULLET.sub("", line, count=1).lstrip("> ") if BULLET.match(line) else line.lstrip("> ") for _, line in kept[:12]
    ]
    joined = ""
    for part, (_, line) in zip(parts, kept, strict=False):
        joined += ("; " if joined and BULLET.match(line) and joined[-1] not in ".;:。；：" else " ") + plain(part)
    return Quote(joined.strip(), record.line_at(kept[0][0])) if kept else None


def named_parts(record: Record) -> Iterator[tuple[str, Quote]]:
    """Each section and labelled line of a record, under its lower-cased name."""
    lines = record.text.split("\n")
    for section in sections(lines):
        if quote := _prose(lines, section.start + 1, section.end, record):
            yield plain(section.title).casefold(), quote
    for index, line in enumerate(lines):
        if found := label(line):
            rest = (
                i
                for i in range(index + 1, len(lines))
                if not lines[i].strip() or label(lines[i]) or (found[1] and BULLET.match(lines[i]))
            )
            part = [found[1], *lines[index + 1 : next(rest, len(lines))]]
            if quote := _prose(part, 0, len(part), record):
                yield found[0], Quote(quote.text, record.line_at(index))


def part_named(record: Record, pattern: re.Pattern[str]) -> Quote | None:
    return next((quote for name, quote in named_parts(record) if pattern.search(name)), None)


def criticism(review: Record) -> Quote | None:
    return part_named(review, _CRITICISM)


def upshot(record: Record) -> Quote | None:
    """What came of an experiment or a note. A part that says why or by how much beats a bare verdict."""
    found = [quote for name, quote in named_parts(record) if _UPSHOT.search(name)]
    return min(found, key=lambda quote: _is_bare_verdict(quote.text), default=None)


def stated(record: Record) -> Statement:
    """The record's own verdict. A decided value beats a pending one, since people update one field and not the next."""
    given = {key: text for key in _STATUS_KEYS if (text := as_text(record.fields.get(key)))}
    raw = ", ".join(f"{key}: {shorten(plain(text), 80)}" for key, text in given.items())
    read = [verdict for text in given.values() if (verdict := verdicts.of_status(text))]
    if decided := [verdict for verdict in read if verdict is not Verdict.PENDING]:
        return Statement(decided[0], raw, record.start_line)
    if found := _in_body(record, set(given)):
        return found
    if record.kind is Kind.FINDING:
        return Statement(verdicts.of_prose(record.title, record.text.partition("\n")[2]), raw, record.start_line)
    if record.kind is Kind.EXPERIMENT and (notes := as_text(record.fields.get("notes")).lstrip("✅")):  # it only ran
        verdict = verdicts.of_opening(notes) or verdicts.of_prose(notes, "")
        return Statement(Verdict.NEGATIVE if verdict is Verdict.DROPPED else verdict, raw, record.start_line)
    return Statement(read[0] if read else None, raw, record.start_line)


def _in_body(record: Record, in_fields: set[str]) -> Statement | None:
    for name, quote in named_parts(record):
        if not (match := _VERDICT_NAME.match(name)):
            continue
        # A claim's status line goes on to say what the evidence showed; other pages only echo their frontmatter.
        elaborates = record.kind is Kind.CLAIM and name == "status"
        if name in in_fields and not elaborates:
            continue
        suffix = name[match.end() :].strip(" :：—–-")
        verdict = verdicts.of_status(quote.text, past_pending=True) if elaborates else None
        verdict = verdict or verdicts.of_opening(suffix) or verdicts.of_opening(quote.text)
        if verdict and verdict is not Verdict.PENDING:
            return Statement(verdict, f"{name}: {shorten(quote.text, 120)}", quote.line)
    return None


def _is_bare_verdict(text: str) -> bool:
    """A word or two, perhaps with other fields on its line, as in `no · confidence: high`."""
    said = text.partition(" · ")[0]
    return len(said) <= 12 and said.isascii()


def why_it_ended(record: Record) -> tuple[Quote | None, Quote | None]:
    """The reason that the record gives as such, and a weaker guess for when nothing better is known."""
    for key in _WHY_KEYS:
        if text := as_text(record.fields.get(key)):
            line = next((i for i, text in enumerate(record.text.split("\n")) if key in text[:24].casefold()), 0)
            return Quote(plain(text), record.line_at(line)), None
    parts = [(name, quote) for name, quote in named_parts(record) if not _is_bare_verdict(quote.text)]
    for pattern in _WHY_NAMES:
        if quote := next((quote for name, quote in parts if pattern.search(name)), None):
            return quote, None
    if notes := as_text(record.fields.get("notes")):
        return Quote(plain(notes), record.start_line), None
    lines = record.text.split("\n")
    if record.kind is Kind.FINDING:
        return _prose(lines, 1, len(lines), record), None
    telling = (
        i for i, line in enumerate(lines) if not heading(line) and (_ENDED.search(line) or verdicts.says_failure(line))
    )
    guesses = (_prose(lines, *_unwrapped(lines, index), record) for index in telling)
    weak = (quote for name, quote in parts if _WEAK_WHY.search(name))
    return None, next(filter(None, chain(guesses, weak)), None)


def _unwrapped(lines: list[str], index: int) -> tuple[int, int]:
    """The start and end of a line together with the few that its sentences are wrapped onto."""

    def runs_on(at: int) -> bool:
        pair = lines[at : at + 2]
        if len(pair) < 2 or not all(map(_has_prose, pair)):
            return False
        return not (plain(pair[0]).endswith(tuple(".!?。！？")) or BULLET.match(pair[1]) or label(pair[1]))

    start = end = index
    while start > max(index - 2, 0) and runs_on(start - 1):
        start -= 1
    while end < index + 3 and runs_on(end):
        end += 1
    return start, end + 1


def gist(record: Record) -> str:
    """What a page proposes or claims, in a sentence or a few."""
    if text := next(filter(None, (as_text(record.fields.get(key)) for key in _GIST_KEYS)), ""):
        return shorten(plain(text), 600)
    lines = [line for line in record.text.split("\n") if not ((found := label(line)) and found[0] in _STATUS_KEYS)]
    quote = part_named(record, _GIST_NAME) or _prose(lines, 0, len(lines), record)
    return shorten(quote.text, 600) if quote else ""
