"""The private folders under `.aris/`, and the small JSON files in them."""

import json
import os
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from indexers.decoding import decode
from indexers.structured import load_json
from rmem_graph.errors import RmemError, describe
from rmem_graph.event_log import append_event
from rmem_graph.files import inside, write_atomically


def private_folder(root: Path, relative: str) -> Path:
    """A folder of the project that git ignores, made if need be."""
    folder = inside(root, relative)
    folder.mkdir(parents=True, exist_ok=True)
    if not os.path.lexists(folder / ".gitignore"):
        write_atomically(folder / ".gitignore", b"*\n")
    return folder


def read_object(path: Path) -> dict[str, Any]:
    """A JSON object; empty when the file is absent or holds anything else."""
    try:
        value = load_json(decode(path.name, path.read_bytes())[0]) if path.is_file() else {}
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def as_json(value: Mapping[str, Any]) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def write_object(path: Path, value: Mapping[str, Any]) -> None:
    write_atomically(path, as_json(value).encode("utf-8", "replace"))


def write_sealed(path: Path, value: Mapping[str, Any]) -> None:
    """With a checksum that shows an edit. It is no secret, and so no defence against someone who rewrites both."""
    write_atomically(
        path, as_json({**value, "checksum": digest(json.dumps(value))}).encode("utf-8", "backslashreplace")
    )


def read_sealed(path: Path) -> tuple[dict[str, Any], bool]:
    """The object, and whether it is as it was written."""
    try:
        value = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError, RecursionError):
        return {}, False
    return value, value.pop("checksum", None) == digest(json.dumps(value))


def digest(data: str | bytes) -> str:
    return sha256(data if isinstance(data, bytes) else data.encode("utf-8", "replace")).hexdigest()


def log_event(root: Path, event: dict[str, object]) -> list[str]:
    """Log an event. The work it describes is done, so a failure is only a notice."""
    try:
        append_event(str(root), event)
    except (OSError, RmemError) as error:
        return [f"The event was not logged: {describe(error)}"]
    return []
