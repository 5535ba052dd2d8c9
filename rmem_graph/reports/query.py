"""research-memory's `query`: `ask`, in the shape that its users' scripts read."""

import json
from datetime import UTC, datetime
from typing import Any

from indexers.markdown import heading
from indexers.model import Kind, Record
from indexers.structured import as_text
from rmem_graph.graph.filters import Filters
from rmem_graph.graph.refs import ref_fields
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.index.terms import terms
from rmem_graph.reports.evidence import is_page
from rmem_graph.reports.results import Query, QueryMatch, RowMatch
from rmem_graph.reports.settings import settings
from rmem_graph.results import Hit
from rmem_graph.retrieve.answer import Request, answer
from rmem_graph.retrieve.searcher import checked_question, open_searcher
from rmem_graph.workspace import Workspace

_ROW_KEYS = ("timestamp", "hypothesis", "dataset", "model", "metrics", "notes")


def query(workspace: Workspace, snapshot: Snapshot, question: str, filters: Filters, limit: int | None) -> Query:
    chosen, notices = settings(workspace.config.journal, "search")
    question = checked_question(question)
    found = answer(open_searcher(workspace, snapshot), Request(question, filters, limit or chosen["max_results"]))
    wanted = set(terms(question))
    # Scripts take any match for an answer, so one with none of the question's words must be sure of its meaning.
    by_meaning = found.confident and found.vector_coverage > 0
    hits = [hit for hit in found.hits if by_meaning or wanted & set(terms(f"{hit.id} {hit.title} {hit.text}"))]
    around = chosen["context_lines"] if chosen["include_context"] else None
    best = max((hit.score for hit in hits), default=0)
    matches = [_match(snapshot, hit, wanted, round(100 * hit.score / best) if best > 0 else 1, around) for hit in hits]
    return Query(
        query=question,
        matches=matches,
        summary=f"Found {len(matches)} relevant entries for '{question}'",
        timestamp=datetime.now(UTC).isoformat(),
        confident=found.confident,
        notices=notices + found.notices,
    )


def _match(snapshot: Snapshot, hit: Hit, wanted: set[str], relevance: int, around: int | None) -> QueryMatch:
    """`around` is the lines of context on each side, or None for no context."""
    record = snapshot.records[hit.id]
    source = record.kind.value if record.kind in (Kind.DEVLOG, Kind.STATUS) else f"{record.kind}s"
    shared: dict[str, Any] = ref_fields(snapshot, record) | {
        "source": "wiki" if is_page(record) else source,
        "relevance": max(relevance, 1),
    }
    if record.kind is Kind.EXPERIMENT and not is_page(record):
        rows = [other.id for other in snapshot.current if other.path == record.path]
        name = record.fields.get("experiment_id") or record.id
        return RowMatch(
            **shared,
            line_number=record.start_line,
            row_number=rows.index(record.id) + 2,
            content=f"Experiment: {name} - {record.fields.get('hypothesis', '')}",
            context={} if around is None else {key: _cell(record, key) for key in _ROW_KEYS},
        )
    lines = record.text.split("\n")
    index = _best_line(record, lines, hit, wanted)
    context = "" if around is None else "\n".join(lines[max(index - around, 0) : index + around + 1]).strip()
    return QueryMatch(**shared, line_number=record.line_at(index), content=lines[index].strip(), context=context)


def _cell(record: Record, key: str) -> str:
    value = record.fields.get(key)
    return json.dumps(value, ensure_ascii=False) if value and isinstance(value, dict) else as_text(value)


def _best_line(record: Record, lines: list[str], hit: Hit, wanted: set[str]) -> int:
    """Of the lines that the search quoted, the one with most of the question's words."""
    quoted = {line for passage in hit.passages for line in range(passage.start_line, passage.end_line + 1)}
    written = [index for index, line in enumerate(lines) if line.strip()]
    candidates = [index for index in written if record.line_at(index) in quoted] or written
    return max(candidates, key=lambda i: (len(wanted & set(terms(lines[i]))), not heading(lines[i])), default=0)
