"""A stage file's dated copy, and its row in `MANIFEST.md`."""

import re
from collections.abc import Mapping
from datetime import datetime
from itertools import count
from pathlib import PurePosixPath

from indexers.boilerplate import without_boilerplate
from indexers.markdown import TABLE_RULE, cells, fenced, plain
from rmem_graph.errors import RmemError
from rmem_graph.write.edit import Edit
from rmem_graph.write.templates import STAGE
from rmem_graph.write.text import lines_of, spliced, with_gap

MANIFEST = "MANIFEST.md"

_COLUMNS = {
    "Timestamp": re.compile(r"time|date|时间|日期"),
    "Skill": re.compile(r"skill|技能"),
    "File": re.compile(r"file|path|文件|路径"),
    "Stage": re.compile(r"stage|阶段"),
    "Description": re.compile(r"desc|note|描述|说明|备注"),
}
_DATED = re.compile(r".+_(?:19|20)\d{6}(?:_\d{1,6}){0,2}")
_MAX_COPY_BYTES = 20_000_000


def record_output(edit: Edit, given: str, description: str, skill: str, stage: str) -> None:
    path, now = PurePosixPath(edit.files.name(given)), datetime.now()
    if not (file := edit.files.root / path).is_file():
        raise RmemError(f"{given} is not a file in {edit.files.root}. Write the output first, then record it.")
    if path.parts[0] == ".git":
        raise RmemError(f"{given} belongs to git. Name one of the project's own files.")
    if file.stat().st_size > _MAX_COPY_BYTES:
        edit.notices.append(f"{path} is over {_MAX_COPY_BYTES / 1e6:g} MB, so it is listed without a dated copy.")
    elif not _DATED.fullmatch(path.stem):
        names = (f"{path.stem}_{now:%Y%m%d_%H%M%S}{f'_{number}' * (number > 1)}{path.suffix}" for number in count(1))
        copy = next(name for name in map(path.with_name, names) if not edit.files.exists(str(name)))
        edit.files.write_bytes(str(copy), edit.files.read_bytes(str(path)))
        description = f"{description} (copy: {copy.name})".lstrip()
    values = (f"{now:%Y-%m-%d %H:%M}", skill, str(path), stage, description)
    _add_row(edit, dict(zip(_COLUMNS, values, strict=True)))


def _add_row(edit: Edit, row: Mapping[str, str]) -> None:
    text = edit.files.read(MANIFEST) or STAGE[MANIFEST]
    lines = without_boilerplate(lines_of(text))
    code = fenced(lines)
    for index in range(len(lines) - 1, 0, -1):
        columns = [_column(cell) for cell in cells(lines[index - 1])] if TABLE_RULE.match(lines[index]) else []
        if index not in code and {"Timestamp", *(name for name in row if row[name])} <= set(columns):
            end = next((after for after in range(index, len(lines)) if "|" not in lines[after]), len(lines))
            edit.files.write(MANIFEST, spliced(text, end, end, [_row([row.get(name, "") for name in columns])]))
            return
    table = [_row(list(row)), "|---" * len(row) + "|", _row(list(row.values()))]
    edit.files.write(MANIFEST, with_gap(text) + "\n".join(table) + "\n")


def _column(cell: str) -> str:
    return next((name for name, pattern in _COLUMNS.items() if pattern.search(plain(cell).casefold())), "")


def _row(values: list[str]) -> str:
    return "| " + " | ".join(value.replace("|", "\\|") for value in values) + " |"
