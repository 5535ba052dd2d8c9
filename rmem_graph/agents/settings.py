"""An agent's settings files, each seen as a mapping from a name to rmem's entry under it.

An edit keeps every other byte. `made` lists the containers that an edit had to create, so that they go when they are
empty again, and those that the user had stay.
"""

import json
import re
import tomllib
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from rmem_graph.agents import json_text
from rmem_graph.agents.hook import OWN_COMMAND
from rmem_graph.errors import RmemError

_BOM = "\ufeff"
_FILE = "file"


class Settings(ABC):
    TOP: str
    EMPTY = ""

    def __init__(self, path: Path, made: list[str]) -> None:
        self.made = set(made)
        self.before = path.read_bytes() if path.exists() else None
        try:
            text = (self.before or b"").decode()
            self._bom, self._text = _BOM * text.startswith(_BOM), text.removeprefix(_BOM)
            self._blank = self._text if not self._text.strip() else None
            self._text = self._text if self._blank is None else self.EMPTY
            self._check()
        except (ValueError, RecursionError) as error:
            raise RmemError(f"Cannot read {path}: {error}. Correct it and try again; nothing was changed.") from error
        if self.before is None:
            self.made.add(_FILE)

    def content(self) -> bytes | None:
        """None when there should be no file."""
        if _FILE in self.made and self._text.strip() == self.EMPTY.strip():
            return None
        untouched = self._blank is not None and self._text == self.EMPTY
        return self.before if untouched else (self._bom + self._text).encode()

    def _data(self) -> Any:
        return json.loads(self._text)

    def _check(self) -> None:
        if not isinstance(self._data(), dict) or not isinstance(self._top(), dict):
            raise ValueError(f"it must hold named settings, and so must its {self.TOP!r}")

    def _top(self) -> Any:
        return self._data().get(self.TOP, {})

    def get(self, name: str) -> Any:
        return self._top().get(name)

    @abstractmethod
    def put(self, name: str, value: Any) -> None: ...

    @abstractmethod
    def remove(self, name: str) -> None: ...


class JsonServers(Settings):
    """`.mcp.json`."""

    TOP = "mcpServers"
    EMPTY = "{}\n"

    def put(self, name: str, value: Any) -> None:
        self._make((), self.TOP, {})
        if name in self._top():
            self._text = json_text.replace(self._text, (self.TOP, name), value)
        else:
            self._text = json_text.add(self._text, (self.TOP,), name, value)

    def remove(self, name: str) -> None:
        self._text = json_text.remove(self._text, (self.TOP, name))
        self._unmake((), self.TOP)

    def _make(self, keys: tuple[str, ...], key: str, empty: Any) -> None:
        if key not in (self._top() if keys else self._data()):
            self._text = json_text.add(self._text, keys, key, empty)
            self.made.add(key)

    def _unmake(self, keys: tuple[str, ...], key: str) -> None:
        if key in self.made and not (self._top() if keys else self._data())[key]:
            self._text = json_text.remove(self._text, (*keys, key))
            self.made.discard(key)


class Hooks(JsonServers):
    """A name is a hook event, and its entry the handler that calls `rmem hook`, in whichever group it stands."""

    TOP = "hooks"

    def _check(self) -> None:
        super()._check()
        for name, groups in self._top().items():
            if not isinstance(groups, list):
                raise ValueError(f"hooks.{name} must be a list")

    def _find(self, name: str) -> tuple[int, int] | None:
        for place, group in enumerate(self._top().get(name, ())):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for rank, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                if isinstance(handler, dict) and re.search(OWN_COMMAND, str(handler.get("command"))):
                    return place, rank
        return None

    def get(self, name: str) -> Any:
        return self._top()[name][at[0]]["hooks"][at[1]] if (at := self._find(name)) else None

    def put(self, name: str, value: Any) -> None:
        if at := self._find(name):
            self._text = json_text.replace(self._text, (self.TOP, name, at[0], "hooks", at[1]), value)
            return
        self._make((), self.TOP, {})
        self._make((self.TOP,), name, [])
        self._text = json_text.add(self._text, (self.TOP, name), None, {"hooks": [value]})

    def remove(self, name: str) -> None:
        if at := self._find(name):
            alone = len(self._top()[name][at[0]]["hooks"]) == 1
            self._text = json_text.remove(self._text, (self.TOP, name, at[0], *(() if alone else ("hooks", at[1]))))
            self._unmake((self.TOP,), name)
            self._unmake((), self.TOP)


class TomlServers(Settings):
    """Codex's `config.toml`. A table is added and cut as text where that is sound: tomlkit moves blank lines."""

    TOP = "mcp_servers"

    def _data(self) -> Any:
        return tomllib.loads(self._text)

    def _block(self, name: str, value: Any) -> str:
        block = "\n" + tomlkit.dumps({self.TOP: {name: value}})
        return block.replace("\n", "\r\n") if "\r\n" in self._text else block

    def _becomes(self, text: str, servers: dict[str, Any]) -> bool:
        """Take `text` if it holds these servers and differs in nothing else."""
        with suppress(tomllib.TOMLDecodeError):
            if {self.TOP: {}} | tomllib.loads(text) == self._data() | {self.TOP: servers}:
                self._text = text
                return True
        return False

    def put(self, name: str, value: Any) -> None:
        if name in self._top():
            self.remove(name)
        block = self._block(name, value)
        if not self._becomes(self._text + block if self._text else block.lstrip(), self._top() | {name: value}):
            document: Any = tomlkit.parse(self._text)
            document[self.TOP][name] = value
            self._text = tomlkit.dumps(document)

    def remove(self, name: str) -> None:
        others = {key: value for key, value in self._top().items() if key != name}
        block = self._block(name, self.get(name))
        if not any(self._becomes(self._text.replace(cut, ""), others) for cut in (block, block.lstrip())):
            document: Any = tomlkit.parse(self._text)
            del document[self.TOP][name]
            self._text = tomlkit.dumps(document)
