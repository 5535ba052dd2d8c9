"""`graph/edges.jsonl`, and node-link `edges.json`."""

from collections.abc import Iterable
from typing import Any

from indexers.dates import date_in
from indexers.model import Kind, Link, Origin, Parsed, Problem, Record, Source
from indexers.structured import as_text, json_lines, load_json


def index_edge_lines(source: Source) -> Parsed:
    """The links, and what their evidence says as a note, since it is often written nowhere else."""
    parsed = _links(source.path, json_lines(source.lines))
    lines = [""] * len(source.lines)
    for link in parsed.links:
        if link.evidence:
            lines[link.line - 1] = " ".join(f"- {link.source} {link.type} {link.target}: {link.evidence}".split())
    if any(lines):
        parsed.records.append(
            Record(
                f"note:{source.path}",
                Kind.NOTE,
                "Evidence on edges",
                "\n".join(lines).rstrip(),
                source.path,
                1,
                len(lines),
            )
        )
    return parsed


def index_node_link(source: Source) -> Parsed:
    try:
        value = load_json(source.text.strip() or "[]")
    except ValueError:
        return index_edge_lines(source)
    rows = value.get("edges") or value.get("links") or [] if isinstance(value, dict) else value
    return _links(
        source.path,
        ((1, row if isinstance(row, dict) else None) for row in (rows if isinstance(rows, list) else [None])),
    )


def _first(row: dict[str, Any], *keys: str) -> str:
    return next(filter(None, (as_text(row.get(key)) for key in keys)), "")


def _links(path: str, rows: Iterable[tuple[int, dict[str, Any] | None]]) -> Parsed:
    parsed = Parsed()
    for line, row in rows:
        row = row or {}
        source, target = _first(row, "from", "source", "src"), _first(row, "to", "target", "dst")
        if not source or not target:
            message = 'not an edge; write one {"from": …, "to": …, "type": …} object a line'
            parsed.problems.append(Problem(path, line, message))
            continue
        edge_type = _first(row, "type", "relation", "label").casefold().replace(" ", "_").replace("-", "_") or "related"
        evidence = _first(row, "evidence", "note", "notes", "reason")
        parsed.links.append(Link(source, target, edge_type, Origin.EDGES, path, line, evidence, date_in(row)))
    return parsed
