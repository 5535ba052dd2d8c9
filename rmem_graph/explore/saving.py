"""Writing an export where the user asked, but never over a note."""

import os
from pathlib import Path

from rmem_graph.errors import RmemError
from rmem_graph.files import inside, write_atomically
from rmem_graph.workspace import Workspace


def save(workspace: Workspace, path: Path, text: str) -> None:
    if path.exists() and not path.is_file():
        raise RmemError(f"{path} is not a plain file. Choose another name.")
    real = inside(path.parent, path.name)
    if any(real == Path(os.path.realpath(workspace.root / source)) for source in workspace.snapshot().files):
        raise RmemError(f"{path} is one of the project's notes. Choose another name.")
    write_atomically(real, text.encode(errors="replace"))
