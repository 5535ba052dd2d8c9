"""The dated logs: devlog, decisions, findings and checkpoints."""

import ast
import re
import warnings
from dataclasses import replace

from indexers.dates import parse_date
from indexers.entries import Entry, collect, split_log, trimmed
from indexers.markdown import BULLET, label, labelled_blocks, plain, sections, unescape
from indexers.model import Kind, Parsed, Record, Rejected, Source
from indexers.rejections import split_reason
from indexers.structured import as_list
from indexers.verbatim import verbatim

PHASES = ("DGP", "data_preprocess", "data_analyse", "modeling", "robustness", "writing", "infra", "notes")

_PHASE_NAMES = {phase.casefold(): phase for phase in PHASES}
_FIELD_NAMES = {
    "changes": "changes_summary",
    "goal": "session_goal",
    "alternatives_considered": "alternatives",
    "rejected_alternatives": "alternatives",
    "reason": "rationale",
    "why": "rationale",
    "目标": "session_goal",
    "决策": "decision",
    "决定": "decision",
    "理由": "rationale",
    "原因": "rationale",
    "备选方案": "alternatives",
    "替代方案": "alternatives",
    "最终选择": "final_choice",
}
_CUSTOM_PHASE = re.compile(r"[A-Z_]+")
_CHECKPOINT = re.compile(r"#+ Checkpoint: (.+) \(([\d :-]{10,19})\)\s*$")
_SIGNED_TITLE = re.compile(r"#+ \[[\d :-]{10,19}\] (-+\w.*)")
_COMMA = re.compile(r"(?:[,;] |[，；、])(?![^()（）]{0,200}[)）])")
_CHOSEN = re.compile(r"[(（](?:chosen|selected|adopted|采用|选用)[)）]|✅", re.IGNORECASE)
_GIVES_UP = re.compile(
    r"(?:we (?:will )?)?(?:drop|abandon|give up(?: on)?|(?:stop|do not|don't|no longer) (?:us|pursu)(?:e|ing)) "
    r"|放弃|弃用|不采用|不再(?:使用|采用)",
    re.IGNORECASE,
)
# "Drop observations with missing wages" is a step of the analysis, not an approach given up.
_DATA = re.compile(r"(?:\w+ ){0,2}(?:observation|row|sample|outlier|column|record|case|duplicate|value|unit)s\b")
_NO_OPTION = re.compile(r"(?:none|n/?a|无|-|)\W*$", re.IGNORECASE)


def phase_name(text: str) -> str:
    """A phase in its usual spelling, whatever its case."""
    key = text.strip().casefold().replace(" ", "_")
    return _PHASE_NAMES.get(key, key)


def _blocks(entry: Entry) -> dict[str, tuple[int, str]]:
    blocks = {name.replace(" ", "_"): block for name, block in labelled_blocks(entry.lines).items()}
    return {_FIELD_NAMES.get(name, name): block for name, block in blocks.items()}


def _fields(entry: Entry) -> dict[str, str]:
    return {name: verbatim(text) for name, (_, text) in _blocks(entry).items()}


def _as_given(lines: list[str]) -> str:
    return verbatim(unescape("\n".join(lines))).strip()


def _as_items(text: str) -> list[str] | None:
    """The items of a Python list repr, which research-memory writes when it is given a list."""
    if not (text.startswith(("['", '["')) and text.endswith("]")):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return [str(item) for item in ast.literal_eval(text)]
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


def index_devlog(source: Source) -> Parsed:
    entries, parsed = split_log(source)
    return collect(parsed, [_devlog(entry) for entry in entries])


def _devlog(entry: Entry) -> Record:
    fields = _fields(entry)
    if items := _as_items(_blocks(entry).get("changes_summary", (0, ""))[1]):
        fields["changes_summary"] = "; ".join(items)
    phases = []
    for section in sections(entry.lines)[1:]:
        if (phase := phase_name(section.title)) in PHASES or _CUSTOM_PHASE.fullmatch(section.title):
            phases.append(phase)
            fields.setdefault(phase.casefold(), _as_given(trimmed(entry.lines[section.start : section.end])[1:]))
    title = entry.topic or fields.get("session_goal", "")
    return entry.record(Kind.DEVLOG, title, phases=tuple(phases), fields=fields, tags=as_list(fields.get("tags")))


def index_decisions(source: Source) -> Parsed:
    entries, parsed = split_log(source)
    return collect(parsed, [_decision(entry) for entry in entries])


def _decision(entry: Entry) -> Record:
    fields = _fields(entry)
    title = entry.topic or fields.get("title") or fields.get("decision", "")
    return entry.record(
        Kind.DECISION, title, fields=fields, rejected=_alternatives(entry), tags=as_list(fields.get("tags"))
    )


def _alternatives(entry: Entry) -> tuple[Rejected, ...]:
    """The options that were listed and not taken; and, for "Drop X", X itself."""
    blocks = _blocks(entry)
    start, text = blocks.get("alternatives", (0, ""))
    taken = [blocks[name][1].casefold() for name in ("final_choice", "decision") if name in blocks]
    bullets = [line[match.end() :] for line in text.split("\n") if (match := BULLET.match(line))]
    rejected = []
    for option in bullets or _as_items(text) or _COMMA.split(text):
        what, why = split_reason(_as_given([option]))
        if _NO_OPTION.match(what) or _CHOSEN.search(option) or any(_starts(choice, what) for choice in taken):
            continue
        offset = next((i for i in range(start, len(entry.lines)) if option[:40] in entry.lines[i]), start)
        rejected.append(Rejected(what, why, entry.start + offset + 1))
    line, decided = blocks.get("decision", (0, entry.topic))
    if (verb := _GIVES_UP.match(decided)) and (what := plain(decided[verb.end() :])) and not _DATA.match(what):
        rejected.insert(0, Rejected(what, "", entry.start + line + 1))
    return tuple(rejected)


def _starts(choice: str, option: str) -> bool:
    return bool(re.match(re.escape(option.casefold()) + r"(?![a-z0-9])", choice))


def index_findings(source: Source) -> Parsed:
    entries, parsed = split_log(source)
    return collect(parsed, [_finding(entry) for entry in entries])


def _finding(entry: Entry) -> Record:
    """The dash that opens `-5 dB is too faint` is not the one that parts a date from its topic."""
    signed = _SIGNED_TITLE.match(entry.lines[0])
    return entry.record(Kind.FINDING, signed[1] if signed else "", fields=_finding_fields(entry))


def _finding_fields(entry: Entry) -> dict[str, str]:
    """Findings label their bullets in plain text as often as in bold: `- Root cause: …`."""
    named = (found for line in entry.lines[1:] if (found := label(line)))
    fields = {name.replace(" ", "_"): unescape(value) for name, value in named} | _fields(entry)
    if fields.get("reason") and fields.get("rationale", "").startswith(fields["reason"]):
        fields["reason"] = fields["rationale"]  # the whole of it, not only its first line
    return fields


def index_checkpoints(source: Source) -> Parsed:
    entries, parsed = split_log(source)
    records = []
    for entry in entries:
        name = re.sub(r"(?i)^checkpoint\s?[:：]?\s*", "", entry.topic)
        if usual := _CHECKPOINT.match(entry.lines[0]):  # the name may hold a date of its own
            name, entry = usual[1], replace(entry, date=parse_date(usual[2]) or entry.date)
        fields = _fields(entry) | {"name": name}
        record = entry.record(
            Kind.CHECKPOINT, name, fields=fields, tags=as_list(fields.get("tag") or fields.get("tags"))
        )
        records.append(replace(record, aliases=(f"checkpoint:{name}",)))
    return collect(parsed, records)
