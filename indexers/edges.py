"""`graph/edges.jsonl`, and node-link `edges.json`."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from indexers.dates import date_in
from indexers.model import Kind, Link, Origin, Parsed, Problem, Record, Source
from indexers.structured import as_text, json_lines, load_json


def index_edges(source: Source) -> Parsed:
    """The links, and what their evidence says as a note, since it is often written nowhere else."""
    parsed = _links(source.path, json_lines(source.lines))
    if parsed.problems and (whole := _as_one_document(source)):
        return whole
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


def _as_one_document(source: Source) -> Parsed | None:
    """A JSON array of edges, or a node-link object."""
    try:
        value = load_json(source.text)
    except ValueError:
        return None
    rows = value.get("edges", value.get("links", [value])) if isinstance(value, dict) else value
    found = rows if isinstance(rows, list) else [None]
    return _links(source.path, ((1, row if isinstance(row, dict) else None) for row in found))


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
        stated = unicodedata.normalize("NFKC", _first(row, "type", "relation", "label"))
        edge_type = "_".join(re.findall(r"\w+", stated.casefold())) or "related"
        evidence = _first(row, "evidence", "note", "notes", "reason")
        parsed.links.append(Link(source, target, edge_type, Origin.EDGES, path, line, evidence, date_in(row)))
    return parsed
