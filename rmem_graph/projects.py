"""The user's list of projects, which `--all` searches together."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from rmem_graph.errors import RmemError, UsageError, did_you_mean
from rmem_graph.files import locked, write_atomically
from rmem_graph.places import config_folder


@dataclass(frozen=True, slots=True)
class Project:
    name: str
    path: str
    exists: bool


@dataclass(frozen=True, slots=True)
class ProjectList:
    projects: list[Project]


def _file() -> Path:
    return Path(config_folder(), "projects.json")


def _read() -> dict[str, str]:
    try:
        return {name: os.fspath(path) for name, path in json.loads(_file().read_bytes())["projects"].items()}
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise RmemError(f'{_file()} should hold {{"projects": {{"name": "folder"}}}}. Correct or remove it.') from error


def _write(known: dict[str, str]) -> None:
    write_atomically(_file(), json.dumps({"projects": known}, indent=2).encode() + b"\n")


def unused_name(folder: Path, taken: list[str]) -> str:
    base = folder.name or "root"
    return next(
        name for number in range(len(taken) + 1) if (name := base + f"-{number + 1}" * bool(number)) not in taken
    )


class Projects:
    """Kept in the user's config folder. Adding or removing a project changes nothing inside it."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def add(self, path: str | os.PathLike[str] | None = None, *, name: str | None = None) -> ProjectList:
        """Add a folder, by default this project. Adding it again with a `name` renames it."""
        folder = Path(path or self._root).expanduser().resolve()
        if not folder.is_dir():
            raise UsageError(f"{folder} is not a folder. Give the project's folder.")
        if name is not None and (not name.strip() or "/" in name or not name.isprintable()):
            raise UsageError(f"{name!r} cannot name a project. Use plain text without '/'.")
        with locked(_file().with_suffix(".lock")):
            known = _read()
            others = {key: value for key, value in known.items() if value != str(folder)}
            if name in others:
                raise RmemError(f"{name} already names {others[name]}. Choose another --name.")
            if name or others == known:
                _write(others | {name or unused_name(folder, list(others)): str(folder)})
        return self.list()

    def remove(self, name: str) -> ProjectList:
        """By its name or its folder."""
        with locked(_file().with_suffix(".lock")):
            known = _read()
            if name in known:
                kept = {key: value for key, value in known.items() if key != name}
            else:
                kept = {key: value for key, value in known.items() if value != os.path.realpath(name)}
            if kept == known:
                raise RmemError(
                    f"No project is named {name!r}.{did_you_mean(name, list(known)) or ' See `rmem projects list`.'}"
                )
            _write(kept)
        return self.list()

    def list(self) -> ProjectList:
        return ProjectList([Project(name, path, os.path.isdir(path)) for name, path in sorted(_read().items())])
