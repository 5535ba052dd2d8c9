"""Settings: the environment over the project's `rmem.toml` over the user's `config.toml`.

`rmem.toml` arrives with a clone, so it may not name a command or a path outside the project.
"""

import codecs
import json
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from indexers.decoding import decode
from indexers.model import Dialect, Problem
from rmem_graph.errors import RmemError, did_you_mean
from rmem_graph.event_log import MODES
from rmem_graph.files import inside
from rmem_graph.places import config_folder

PROJECT_FILE = "rmem.toml"
JOURNAL_FILE = "config/config.json"
DEFAULT_MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"


@dataclass(frozen=True, slots=True)
class Config:
    root: Path
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    model: str = DEFAULT_MODEL
    device: str = "auto"
    budget: int = 8000
    profiles: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    poll: bool = False
    # From the user's config or the environment only.
    threads: int = 0
    index_dir: str = ""
    idle_seconds: float = 1800
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    reviewer: str = ""
    job_folders: tuple[str, ...] = ()
    # From research-memory's config/config.json; `journal` is the whole of it.
    memory_directory: str = "memory"
    dialect: Dialect = field(default_factory=Dialect)
    journal: Mapping[str, Any] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _is_count(value: Any) -> bool:
    return type(value) is int and value > 0


def _is_profiles(value: Any) -> bool:
    return isinstance(value, dict) and all(
        isinstance(shares, dict) and all(type(share) in (int, float) and 0 <= share < 1e9 for share in shares.values())
        for shares in value.values()
    )


_Check = tuple[Callable[[Any], object], str]
_PROJECT_KEYS: dict[str, _Check] = {
    "include": (_is_texts, "a list of patterns"),
    "exclude": (_is_texts, "a list of patterns"),
    "model": (lambda value: _is_text(value) and value, "a model's name or folder"),
    "device": (lambda value: re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", str(value)), "auto, cpu, cuda, cuda:N or mps"),
    "budget": (_is_count, "a number of characters"),
    "profiles": (_is_profiles, "tables of section = share, such as [profiles.mine] claims = 3"),
    "poll": (lambda value: isinstance(value, bool), "true or false"),
    "events": (lambda value: value in MODES, "full, meta or off"),
}
_USER_KEYS: dict[str, _Check] = _PROJECT_KEYS | {
    "threads": (_is_count, "a whole number above 0"),
    "index_dir": (lambda value: _is_text(value) and "://" not in value, "a folder on disk"),
    "idle_seconds": (_is_count, "a whole number above 0"),
    "reranker": (_is_text, "a cross-encoder's name or folder"),
    "reviewer": (_is_text, "a command line"),
    "job_folders": (_is_texts, "a list of folders"),
}
_ENVIRONMENT = ("model", "device", "threads", "index_dir", "idle_seconds", "reviewer", "events", "poll")
_JOURNAL_KEYS = {"memory_directory", "csv_delimiter", "timestamp_format", "bootstrap"}


def config_files(root: Path) -> tuple[Path, ...]:
    return Path(config_folder(), "config.toml"), root / PROJECT_FILE, root / JOURNAL_FILE


def load_config(root: Path) -> Config:
    user_file, project_file, journal_file = config_files(root)
    user = _checked(_read_toml(user_file), _USER_KEYS, str(user_file))
    project = _confined(root, _checked(_read_toml(project_file), _PROJECT_KEYS, str(project_file)))
    settings = user | project | _checked(_environment(), _USER_KEYS, "the environment (RMEM_…)")
    settings.pop("events", None)  # only checked here; hooks cannot wait for this module, so `event_log` reads it
    settings["profiles"] = user.get("profiles", {}) | project.get("profiles", {})
    settings["exclude"] = user.get("exclude", ()) + project.get("exclude", ())
    if os.path.isdir(folder := os.path.expanduser(settings.get("model", ""))) and os.sep in folder:
        settings["model"] = os.path.abspath(folder)
    return Config(root, **settings, **_journal(root, journal_file))


def _read_toml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        return tomllib.loads(decode(path.name, path.read_bytes())[0])
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise RmemError(f"{path} is not valid TOML: {error}. Correct it or remove the file.") from error


def _environment() -> dict[str, Any]:
    given: dict[str, Any] = {key: value for key in _ENVIRONMENT if (value := os.environ.get(f"RMEM_{key.upper()}"))}
    numbers = {key: int(given[key]) for key in ("threads", "idle_seconds") if given.get(key, "").isdecimal()}
    return given | numbers | ({"poll": given["poll"] != "0"} if "poll" in given else {})


def _checked(settings: dict[str, Any], known: dict[str, _Check], where: str) -> dict[str, Any]:
    for key, value in settings.items():
        if key not in known:
            elsewhere = f" Only your own {config_files(Path())[0]} may set it." if key in _USER_KEYS else ""
            remedy = elsewhere or did_you_mean(key, list(known)) or f" The settings are {', '.join(known)}."
            raise RmemError(f"{where}: cannot use the setting {key!r}.{remedy}")
        if not known[key][0](value):
            raise RmemError(f"{where}: {key} must be {known[key][1]}, not {value!r}.")
    return {key: tuple(value) if isinstance(value, list) else value for key, value in settings.items()}


def _confined(root: Path, settings: dict[str, Any]) -> dict[str, Any]:
    model = settings.get("model", "")
    for value in (*settings.get("include", ()), model):
        if value.startswith(("/", "~", "\\")) or ".." in PurePosixPath(value.replace("\\", "/")).parts or ":" in value:
            raise RmemError(f"{root / PROJECT_FILE}: {value!r} is outside the project. Use a path relative to it.")
    return settings | {"model": str(inside(root, model))} if "/" in model and (root / model).is_dir() else settings


def _journal(root: Path, path: Path) -> dict[str, Any]:
    """research-memory's settings. Many projects have an unrelated file of this name, which is left alone."""
    text = decode(JOURNAL_FILE, path.read_bytes())[0] if path.is_file() and path.stat().st_size < 100_000 else ""
    names = {*_JOURNAL_KEYS, "encoding", "search", "logging"} if (root / "memory").is_dir() else _JOURNAL_KEYS
    if not any(f'"{key}"' in text for key in names):
        return {}
    try:
        given = {key: value for key, value in json.loads(text).items() if not key.startswith("_")}
        folder = inside(root, given.get("memory_directory") or "memory").relative_to(root).as_posix()
        encoding, delimiter = given.get("encoding"), given.get("csv_delimiter")
        if encoding:
            "".encode(codecs.lookup(encoding).name)
        if delimiter and (not isinstance(delimiter, str) or len(delimiter) != 1):
            raise ValueError("csv_delimiter must be one character")
    except (ValueError, LookupError, AttributeError, TypeError, RmemError, RecursionError) as error:
        return {"problems": (Problem(JOURNAL_FILE, getattr(error, "lineno", None), f"not used ({error}); correct it"),)}
    return {"memory_directory": folder, "dialect": Dialect(encoding, delimiter), "journal": given}
