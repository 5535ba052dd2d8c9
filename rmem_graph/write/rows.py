"""Adding rows to `experiments.csv`, in its own delimiter and columns."""

import re
import secrets
from collections.abc import Mapping, Sequence
from datetime import datetime

from indexers.experiments import COLUMNS, Layout, column_name, layout
from indexers.model import Kind
from rmem_graph.errors import RmemError, UsageError
from rmem_graph.write.edit import Edit
from rmem_graph.write.settings import Settings
from rmem_graph.write.text import lines_of

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"-(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")


def table_path(edit: Edit) -> str:
    return edit.in_memory("experiments.csv", "experiments.tsv")


def table_layout(edit: Edit) -> Layout | None:
    return layout(edit.files.read(table_path(edit)), edit.config.dialect.delimiter)


def header(edit: Edit, settings: Settings, used: Sequence[str] = ()) -> str:
    """The first line of a new table."""
    fields = [*map(column_name, settings.schema), *used] if settings.schema else COLUMNS
    columns = [*dict.fromkeys(name for name in (*COLUMNS[:2], *fields) if name != COLUMNS[-1]), COLUMNS[-1]]
    return _row(columns, "\t" if table_path(edit).endswith(".tsv") else edit.config.dialect.delimiter or ",")


def add_rows(
    edit: Edit, settings: Settings, runs: Sequence[Mapping[str, str]], moment: datetime | None, phases: Sequence[str]
) -> None:
    path = table_path(edit)
    if not edit.files.read(path).strip():
        edit.files.write(path, header(edit, settings, [name for run in runs for name in run]))
    if not (found := table_layout(edit)):
        raise RmemError(f"{path} has no header row. Add one with columns such as {', '.join(COLUMNS[:5])}.")
    taken = {record.id for record in edit.records_in(path, Kind.EXPERIMENT)}
    rows = []
    for index, run in enumerate(runs):
        at = f"experiments[{index}]"
        if missing := [name for name in map(column_name, settings.schema) if name not in (*run, *COLUMNS[:2])]:
            edit.notices.append(f"{at} has no {', '.join(missing)}, which logging.experiment_schema asks for.")
        name = run.get("experiment_id") or f"exp_{moment or datetime.now():%Y%m%d_%H%M%S%f}_{secrets.token_hex(4)}"
        if (node := f"exp:{name.removeprefix('exp:')}") in taken or "\n" in name:
            raise UsageError(f"{at}.experiment_id {name!r} is taken or is not one line. Change it or leave it out.")
        taken.add(node)
        cells = {"timestamp": settings.stamp(moment), "experiment_id": name, "research_phase": ",".join(phases), **run}
        if homeless := {key: cell for key, cell in run.items() if key not in found.columns}:
            cells["notes"] = _in_notes(edit, found, at, run.get("notes", ""), homeless)
        rows.append(_row([cells.pop(column, "") for column in found.columns], found.delimiter))
    text = edit.files.read(path)
    text += "\n" * (not text.endswith("\n"))
    edit.add_records(path, Kind.EXPERIMENT, text + "".join(rows), len(lines_of(text)), len(rows))


def _in_notes(edit: Edit, found: Layout, at: str, notes: str, cells: Mapping[str, str]) -> str:
    """Other programs append to the table too, so its header is never changed."""
    lacks = f"{table_path(edit)} has no column for {', '.join(f'{at}.{key}' for key in cells)}"
    if "notes" not in found.columns:
        raise RmemError(f"{lacks}, so nothing was written. Add it, or a notes column, to the header.")
    edit.notices.append(f"{lacks}; it is kept under notes.")
    return "; ".join(filter(None, [notes, *(f"{key}: {cell}" for key, cell in cells.items())]))


def _row(cells: Sequence[str], delimiter: str) -> str:
    return delimiter.join(_cell(cell, delimiter) for cell in cells) + "\n"


def _cell(text: str, delimiter: str) -> str:
    """Also quotes what a spreadsheet in another locale would split, and a brace that the reader would rejoin."""
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = f"'{text}"
    plain = not text.startswith("{") and not any(mark in text for mark in (delimiter, *'",;\t\n'))
    return text if plain else '"' + text.replace('"', '""') + '"'
