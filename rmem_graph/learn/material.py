"""The files that go to a reviewer: inside the project, text, and with their secrets masked."""

import os
from collections.abc import Sequence
from pathlib import Path

from indexers.decoding import decode
from indexers.secrets import mask
from rmem_graph.errors import RmemError, UsageError
from rmem_graph.files import inside

MAX_BYTES = 2_000_000  # beyond any reviewer's context
_IN_FOLDERS = frozenset({".md", ".tex", ".bib", ".txt", ".rst", ".csv", ".tsv", ".py", ".r", ".qmd", ".rmd", ".typ"})


def read_material(root: Path, names: Sequence[str], *, reviewer_opens_files: bool) -> dict[str, str]:
    """Each file's text by its path. A folder stands for the documents and code in it."""
    if not names:
        raise UsageError("Name the files to review, such as `rmem referee round paper/main.tex results.csv`.")
    material: dict[str, str] = {}
    size = 0
    for path in dict.fromkeys(path for name in names for path in _files(root, name)):
        shown = path.relative_to(root).as_posix()
        with path.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
        text, problems = decode(shown, data)
        if data.startswith(b"%PDF") or (problems and not text):
            if not reviewer_opens_files:
                raise RmemError(f"{shown} is not text. Give its source, or use --difficulty nightmare.")
            text, data = "Not text: open it yourself.", b""
        if (size := size + len(data)) > MAX_BYTES:
            raise RmemError(f"With {shown} the files pass {MAX_BYTES:,} bytes, more than a reviewer reads. Name fewer.")
        material[shown] = mask("\n".join([text, *(f"[{it.message} (line {it.line})]" for it in problems if it.line)]))
    if not any(text.strip() for text in material.values()):
        raise RmemError(f"There is no text to review in {', '.join(names)}. Name the files themselves.")
    return material


def _files(root: Path, name: str) -> list[Path]:
    path = inside(root, name)
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise RmemError(f"{name} is not a file in {root}. Give a path from the project's root.")
    found = []
    for folder, folders, files in os.walk(path):
        folders[:] = sorted(it for it in folders if not it.startswith("."))
        found += [Path(folder, it) for it in sorted(files) if not it.startswith(".")]
    return [it for it in found if it.suffix.casefold() in _IN_FOLDERS and it.is_file() and not it.is_symlink()]
