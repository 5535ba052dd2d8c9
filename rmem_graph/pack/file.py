"""The pack as a file: where it goes, and when it may replace what is there.

Many packs are written by hand. Only one that rmem wrote and nobody edited, or one from the ARIS helper, is replaced.
"""

import hashlib
import re
from contextlib import suppress
from pathlib import Path

from indexers.decoding import decode
from indexers.table import OWN_OUTPUT
from rmem_graph.errors import RmemError
from rmem_graph.files import backup_name, inside, write_atomically
from rmem_graph.pack.budget import Budget
from rmem_graph.workspace import Workspace

NAME = "query_pack.md"

_HEADER = re.compile(re.escape(OWN_OUTPUT) + r"pack (\d{1,9})(?:/(\d{1,9}))? ([0-9a-f]{12}) -->\n")
_HELPER = re.compile(r"# Research Wiki Query Pack\s+_Auto-generated\. Do not edit\._")
OPT_IN = "keep-pack"


def header(budget: Budget, body: str) -> str:
    """Holds the budget, so that a refresh keeps it, and a checksum, which shows an edit."""
    limits = f"{budget.chars}/{budget.tokens}" if budget.tokens else str(budget.chars)
    return f"{OWN_OUTPUT}pack {limits} {_checksum(body)} -->\n"


def header_cost(budget: Budget) -> float:
    """Whatever the checksum turns out to be."""
    return budget.cost(re.sub("[a-f]", "0", header(budget, "")))


def _checksum(body: str) -> str:
    return hashlib.sha256(body.strip().encode()).hexdigest()[:12]


def _read(path: Path) -> str:
    return decode(path.name, path.read_bytes())[0] if path.is_file() else ""


def _is_replaceable(text: str) -> bool:
    own = _HEADER.match(text)
    return not text.strip() or bool(_HELPER.match(text)) or (own is not None and own[3] == _checksum(text[own.end() :]))


def default_path(workspace: Workspace) -> Path:
    for folder in ("research-wiki", workspace.config.memory_directory):
        path = workspace.root / folder / NAME
        if path.parent.is_dir() and path.resolve().is_relative_to(workspace.root) and not path.is_symlink():
            return path
    return workspace.state_folder() / NAME


def kept_budget(workspace: Workspace) -> Budget | None:
    """The budget of the default pack if the project has opted in to having it kept current."""
    for path in (default_path(workspace), workspace.state_folder() / OPT_IN):
        if own := _HEADER.match(_read(path)):
            return Budget(int(own[1]), int(own[2]) if own[2] else None)
    return None


def write_default(workspace: Workspace, text: str, budget: Budget, *, force: bool) -> tuple[Path, list[str]]:
    """Write the default pack and opt the project in. Returns where it went, and what to tell the user."""
    path, notices = default_path(workspace), []
    state = workspace.make_state_folder()
    shown = path.relative_to(workspace.root).as_posix() if path.parent != state else ""
    if shown and not force and not _is_replaceable(_read(path)):
        notices.append(
            f"{shown} was written or edited by hand, so it is left alone."
            " `rmem pack --force` replaces it and keeps a backup."
        )
        path = state / NAME
    try:
        notices += _replace(path, text, backup=path.parent != state)
    except OSError as error:
        if path.parent == state or state.is_relative_to(workspace.root):
            raise
        notices.append(f"{shown} cannot be written ({error.strerror}).")
        _replace(path := state / NAME, text, backup=False)
    with suppress(OSError):
        _replace(state / OPT_IN, header(budget, ""), backup=False)
    return path, notices


def write_to(path: Path, text: str, *, force: bool) -> list[str]:
    if not force and not _is_replaceable(_read(path)):
        raise RmemError(
            f"{path} exists and is not an unedited pack."
            " Choose another file, or add --force to replace it and keep a backup."
        )
    return _replace(inside(path.parent, path.name), text, backup=True)


def _replace(path: Path, text: str, *, backup: bool) -> list[str]:
    before, notices = _read(path), []
    if backup and not _is_replaceable(before):
        copy = backup_name(path)
        write_atomically(copy, path.read_bytes())
        notices.append(f"The previous file is kept as {copy.name}.")
    if before != text or not path.exists():
        write_atomically(path, text.encode())
    return notices
