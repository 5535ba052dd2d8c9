"""The keys of research-memory's `config/config.json` that bear on writing."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from indexers.journal import PHASES
from rmem_graph.config import JOURNAL_FILE, Config
from rmem_graph.errors import RmemError

EPOCH = "timestamp"
_FORMATS: dict[str, Callable[[datetime], str]] = {
    "ISO8601": lambda moment: moment.isoformat(timespec="microseconds"),
    "YYYY-MM-DD_HH-MM-SS": lambda moment: f"{moment:%Y-%m-%d_%H-%M-%S}",
    EPOCH: lambda moment: str(int(moment.timestamp())),
}


@dataclass(frozen=True, slots=True)
class Settings:
    """`schema` is empty unless the project names the fields that its experiments should have."""

    timestamp_format: str
    auto_timestamp: bool
    phases: tuple[str, ...]
    schema: tuple[str, ...]

    @classmethod
    def of(cls, config: Config) -> "Settings":
        logging = config.journal.get("logging") or {}
        _require(isinstance(logging, dict), "logging must be an object")
        style, automatic = config.journal.get("timestamp_format") or "ISO8601", logging.get("auto_timestamp", True)
        _require(style in list(_FORMATS), f"timestamp_format must be one of {', '.join(_FORMATS)}")
        _require(isinstance(automatic, bool), "logging.auto_timestamp must be true or false")
        return cls(style, automatic, _names(logging, "phase_sections") or PHASES, _names(logging, "experiment_schema"))

    def stamp(self, moment: datetime | None) -> str:
        return _FORMATS[self.timestamp_format](moment) if moment else ""


def _names(logging: dict[str, Any], key: str) -> tuple[str, ...]:
    names = logging.get(key) or []
    valid = isinstance(names, list) and all(isinstance(name, str) and name.isprintable() and name for name in names)
    _require(valid, f"logging.{key} must be a list of names")
    return tuple(names)


def _require(holds: bool, rule: str) -> None:
    if not holds:
        raise RmemError(f"{JOURNAL_FILE}: {rule}. Correct it and try again.")
