"""`experiments.csv`: one record a row."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from indexers.dates import ambiguity, day_comes_first, parse_date
from indexers.entries import numbered, short_hash
from indexers.journal import phase_name
from indexers.markdown import title_of
from indexers.model import Kind, Parsed, Problem, Record, Source
from indexers.structured import as_list, as_text, load_json

COLUMNS = ("timestamp", "experiment_id", "hypothesis", "dataset", "model", "spec", "metrics", "notes", "research_phase")

_SYNONYMS = {"date": "timestamp", "time": "timestamp", "id": "experiment_id", "phase": "research_phase"}
_GLUED = re.compile(r"(.*?)((?:19|20)\d\d-\d\d-\d\d[T _]\d\d[:-]\d\d\S*)", re.DOTALL)
_PAIR = re.compile(r"""["']?([^\s"':=,;{}][^"':=,;{}]{0,60})["']?\s{0,3}[:=]\s{0,3}["']?([^,;{}"']{1,200})""")
_FORMULA_GUARD = re.compile(r"'+[=+\-@\t\r]")
_NO_QUOTES = str.maketrans("", "", '" ')
_HEADER_SEARCH_LINES = 20
_SURE_COLUMNS = 3  # below such a header, a line that names columns is some cell's text


@dataclass(frozen=True, slots=True)
class Layout:
    """Where a table's header is (as a line index), its delimiter, and its columns under their usual names."""

    line: int
    delimiter: str
    columns: list[str]


def column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip(" \"'\r").casefold())


def layout(text: str, delimiter: str | None = None) -> Layout | None:
    """Find the header, which may sit below a title, under whichever delimiter names the most known columns."""
    best, most = None, 0
    for index, line in enumerate(text.split("\n")[:_HEADER_SEARCH_LINES]):
        for mark in filter(None, (delimiter, ",", ";", "\t", "|")):
            names = [column_name(cell) for cell in line.split(mark)]
            given = set(names)
            names = [name if _SYNONYMS.get(name) in given else _SYNONYMS.get(name, name) for name in names]
            if (known := len(set(names) & set(COLUMNS))) > most:
                best, most = Layout(index, mark, names), known
        if most >= _SURE_COLUMNS:
            break
    return best


def parse_metrics(text: str) -> dict[str, Any]:
    """JSON, or the same with bare keys, or `a=1; b=2`."""
    try:
        value = load_json(text)
    except ValueError:
        return {key.strip(): _number(item.strip()) for key, item in _PAIR.findall(text)}
    return value if isinstance(value, dict) else {}


def _number(text: str) -> float | str:
    return float(text) if re.fullmatch(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?", text) else text


def index_experiments(source: Source) -> Parsed:
    if not source.text.strip():
        return Parsed()
    found = layout(source.text, source.dialect.delimiter)
    if not found:
        message = f"no header row found; add one with columns such as {', '.join(COLUMNS[:5])}"
        return Parsed(problems=[Problem(source.path, 1, message)])
    parsed = Parsed()
    day_first = day_comes_first(source.text)
    for start, end, cells in _rows(source, found, parsed.problems):
        row = {name: _unguarded(cell.strip()) for name, cell in zip(found.columns, cells, strict=False) if name}
        if extra := as_text(cells[len(found.columns) :]):
            row["extra"] = extra
            parsed.problems.append(
                Problem(source.path, start, "more cells than columns; quote cells that hold the delimiter")
            )
        date = parse_date(row.get("timestamp"), day_first)
        if not date and (stamp := row.get("timestamp")):
            message = ambiguity(stamp) or f"cannot read the date {stamp[:40]!r}; write it as YYYY-MM-DD"
            parsed.problems.append(Problem(source.path, start, message))
        parsed.records.append(_record(source.path, start, end, row, date))
    parsed.records = numbered(parsed.records)
    return parsed


def _unguarded(cell: str) -> str:
    """Drop the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    return cell[1:] if _FORMULA_GUARD.match(cell) else cell


def _rows(source: Source, found: Layout, problems: list[Problem]) -> Iterator[tuple[int, int, list[str]]]:
    lines = io.StringIO(source.text).readlines()
    position = found.line + 1
    header = next(csv.reader([lines[found.line]], delimiter=found.delimiter))
    while position < len(lines):
        cells, taken = _read_row(lines, position, found.delimiter)
        if not taken:
            problems.append(Problem(source.path, position + 1, "a quote is never closed; close it or double it"))
        start, position = position + 1, position + max(taken, 1)
        raw = "".join(lines[start - 1 : position])
        for row in _unglued(_rejoin_braces(cells, found.delimiter, raw), len(found.columns)):
            if any(cell.strip() for cell in row) and row not in (header, ["```"]):  # as pasted from a chat
                yield start, position, row


def _read_row(lines: list[str], position: int, delimiter: str) -> tuple[list[str], int]:
    """The row at `position` and how many lines it takes; 0 when a stray quote would swallow the rows after it."""
    for strict in (True, False):
        window = (lines[index] for index in range(position, min(position + (500 if strict else 1), len(lines))))
        reader = csv.reader(window, delimiter=delimiter, strict=strict, skipinitialspace=delimiter != "\t")
        try:
            cells = next(reader)
        except csv.Error:
            continue
        return cells, reader.line_num if strict or lines[position].count('"') % 2 == 0 else 0
    return [], 0


def _rejoin_braces(cells: list[str], delimiter: str, raw: str) -> list[str]:
    """Put back together an unquoted `{"a":1,"b":2}` that its comma split."""
    joined: list[str] = []
    last_closing = max((index for index, cell in enumerate(cells) if cell.rstrip().endswith("}")), default=-1)
    depth = 0
    for index, cell in enumerate(cells):
        if depth > 0 and index <= last_closing:
            joined[-1] += delimiter + cell
            depth += cell.count("{") - cell.count("}")
        else:
            joined.append(cell)
            bare = cell.startswith("{") and '"' + cell.replace('"', '""') + '"' not in raw
            depth = cell.count("{") - cell.count("}") if bare else 0
    if len(joined) == len(cells):
        return cells
    written = raw[raw.find("{") : raw.rfind("}") + 1]  # the CSV reader took the quotes off each key after a comma
    bare_text = written.translate(_NO_QUOTES)
    return [written if cell.translate(_NO_QUOTES) == bare_text else cell for cell in joined]


def _unglued(cells: list[str], width: int) -> Iterator[list[str]]:
    """Separate rows that were appended to a line with no newline."""
    while len(cells) > width > 1 and (glued := _GLUED.fullmatch(cells[width - 1])):
        yield [*cells[: width - 1], glued[1]]
        cells = [glued[2], *cells[width:]]
    yield cells


def _record(path: str, start: int, end: int, row: dict[str, str], date: str | None) -> Record:
    name = row.get("experiment_id") or short_hash(" ".join(row.get(key, "") for key in COLUMNS[:6]))
    model = " on ".join(filter(None, (row.get("model"), row.get("dataset"))))
    shown = (key for key in row if row[key] and key not in ("timestamp", "experiment_id", "research_phase"))
    return Record(
        id=f"exp:{name.removeprefix('exp:')}",
        kind=Kind.EXPERIMENT,
        title=title_of(": ".join(filter(None, (row.get("hypothesis"), model))) or name),
        text="\n".join(f"{key}: {row[key]}" for key in shown),
        path=path,
        start_line=start,
        end_line=end,
        date=date,
        tags=as_list(row.get("tags")),
        phases=tuple(map(phase_name, as_list(row.get("research_phase")))),
        fields={**row, "metrics": parse_metrics(row.get("metrics", ""))},
    )
