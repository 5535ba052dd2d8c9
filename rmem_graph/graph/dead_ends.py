"""Everything that was tried or considered and did not hold."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from indexers.markdown import plain, shorten
from indexers.model import Kind, Record
from indexers.structured import as_text
from rmem_graph.graph.standing import Standing, State
from rmem_graph.graph.statements import REASON_CHARS

REJECTED = "rejected"

# In the order in which they keep their place in a pack.
_FALLS = {
    Kind.IDEA: {State.FAILED, State.MIXED, State.SHELVED},
    Kind.CLAIM: {State.REFUTED},
    Kind.FINDING: {State.FAILED},
}
_SAME_IDEA = 0.6


@dataclass(frozen=True, slots=True)
class DeadEnd:
    """`how` is the record's standing, or `rejected` for an option that the record turned down."""

    record: Record
    what: str
    how: str
    why: str
    path: str
    line: int


def dead_ends(records: Iterable[Record], standings: Mapping[str, Standing]) -> list[DeadEnd]:
    """Ideas, claims, findings, then rejected options; each group newest first."""
    newest_first = sorted(records, key=lambda record: record.date or "", reverse=True)
    found = [
        DeadEnd(
            record,
            record.title,
            standing.state,
            standing.reason,
            record.path,
            standing.line if standing.path == record.path else record.start_line,
        )
        for kind, states in _FALLS.items()
        for record in newest_first
        if record.kind is kind and (standing := standings.get(record.id)) and standing.state in states
    ]
    pages = [_words(f"{end.what} {end.record.id} {end.why}") for end in found if end.record.kind is Kind.IDEA]
    seen = set()
    for record in newest_first:
        # What a superseded decision turned down may be just what replaced it.
        replaced_by = standing.reason if (standing := standings.get(record.id)) and standing.by else ""
        for option in record.rejected:
            words = _words(f"{option.what} {option.why}")
            has_page = record.kind is not Kind.DECISION and any(
                len(words & page) > _SAME_IDEA * len(words) for page in pages
            )
            revived = replaced_by and _words(option.what) & (_words(replaced_by) - _words(record.title))
            if not has_page and not revived and option.what.casefold() not in seen:
                seen.add(option.what.casefold())
                why = shorten(option.why or _decided_because(record, option.what), REASON_CHARS)
                found.append(DeadEnd(record, option.what, REJECTED, why, record.path, option.line))
    return found


def _words(text: str) -> set[str]:
    return {word[:6] for word in re.findall(r"[a-z]{3,}|[\u4e00-\u9fff]{2}", text.casefold())}


def _decided_because(record: Record, option: str) -> str:
    rationale = plain(as_text(record.fields.get("rationale")))
    decided = plain(as_text(record.fields.get("decision")) or record.title)
    if record.kind is not Kind.DECISION or decided.endswith(option):
        return rationale
    return f"{rationale.rstrip('.。')}. Chose instead: {record.title}".removeprefix(". ")
