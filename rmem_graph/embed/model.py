"""Which model is meant, and where its prepared copy is kept."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from rmem_graph.config import DEFAULT_MODEL
from rmem_graph.places import cache_folder, folder_name

if TYPE_CHECKING:
    from numpy import float32
    from numpy.typing import NDArray

NO_MODEL = "none"
MAX_TOKENS = 512

_SHORT_NAMES = {"multilingual": DEFAULT_MODEL, "english": "ibm-granite/granite-embedding-small-english-r2"}
_EXPORT_FORMAT = 1


class Embedder(Protocol):
    """Turns texts into unit vectors. `name` identifies the vector space: a new name re-embeds the project."""

    @property
    def name(self) -> str: ...

    def embed(self, texts: Sequence[str], *, query: bool = False) -> "NDArray[float32]": ...


@dataclass(frozen=True, slots=True)
class ModelSpec:
    source: str
    name: str

    @classmethod
    def of(cls, model: str) -> "ModelSpec":
        """A hub name stands for itself. A folder's name includes its files' stamps, so retraining is noticed."""
        folder = Path(os.path.expanduser(model))
        if model in _SHORT_NAMES or not (folder.is_absolute() and folder.is_dir()):
            source = _SHORT_NAMES.get(model, model)
            return cls(source, source)
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        return cls(str(folder), f"{folder}@{folder_name(repr(stamps))[-12:]}")

    @property
    def folder(self) -> Path:
        return Path(cache_folder(), "models", f"{folder_name(self.name)}-v{_EXPORT_FORMAT}")

    def manifest(self) -> dict[str, Any]:
        """What the last preparation recorded: a `runtime`, or an `error` and its `time`; empty before the first."""
        try:
            return dict(json.loads((self.folder / "manifest.json").read_text("utf-8")))
        except (OSError, ValueError, TypeError):
            return {}
