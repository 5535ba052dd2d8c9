"""Work out what an install or an uninstall changes for one agent, before anything is written.

Three versions of each thing are compared: what is there, what the manifest says rmem wrote, and what is wanted now.
rmem changes or removes only what is still as it wrote it. To uninstall is to want nothing.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from rmem_graph import __version__
from rmem_graph.agents.settings import Settings
from rmem_graph.agents.targets import Target
from rmem_graph.errors import RmemError
from rmem_graph.files import backup_name, inside

LINKED = "it is a link"

_SKILL_FILE = re.compile(r"rmem-[a-z0-9-]+(?:/(?!\.\.?(?:/|$))[^/\\:\0]+)+")


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """`action` is added, updated, removed or kept. `entry` names a hook or a server in a settings file."""

    agent: str | None
    action: str
    path: str
    entry: str | None = None
    why: str | None = None


@dataclass(slots=True)
class Manifest:
    """`skills` has each file's checksum; `entries` and `made` are by settings file; `folders` were not there before."""

    version: str = __version__
    skills: dict[str, str] = field(default_factory=dict)
    entries: dict[str, dict[str, Any]] = field(default_factory=dict)
    made: dict[str, list[str]] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    pack: str = ""

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        """It may have come with a clone, so it can name no file outside rmem's own skill folders."""
        if not path.exists():
            return cls()
        try:
            given = json.loads(path.read_bytes())
            return cls(
                skills={name: str(digest) for name, digest in given["skills"].items() if _SKILL_FILE.fullmatch(name)},
                entries={name: dict(entries) for name, entries in given["entries"].items()},
                made={name: list(map(str, keys)) for name, keys in given["made"].items()},
                folders=list(map(str, given["folders"])),
                pack=str(given["pack"]),
            )
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise RmemError(
                f"{path} is damaged ({error}); nothing was changed. Restore it, or delete it and run `rmem install`."
            ) from error

    def content(self) -> bytes:
        return json.dumps(asdict(self), indent=2, ensure_ascii=False).encode() + b"\n"


def _checksum(content: bytes | None) -> str | None:
    """Git may convert line ends, which is no edit."""
    return None if content is None else hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


class Plan:
    """`writes` has each file's new content, or None to delete it."""

    def __init__(self, root: Path, target: Target, *, force: bool = False) -> None:
        self.target = target
        self.changes: list[Change] = []
        self.writes: dict[Path, bytes | None] = {}
        self.manifest_path = inside(root, target.manifest)
        self.before = Manifest.read(self.manifest_path)
        self.after = Manifest(pack=self.before.pack)
        self._root = root
        self._force = force

    def reach(self, skills: Mapping[str, bytes], entries: Mapping[str, Mapping[str, Any]]) -> None:
        for name in sorted({*skills, *self.before.skills}):
            self._skill_file(name, skills.get(name))
        for path, kind in self.target.formats.items():
            self._settings(path, kind(inside(self._root, path), self.before.made.get(path, [])), entries.get(path, {}))
        homes = {str(folder) for path in (self.target.manifest, *entries) for folder in PurePosixPath(path).parents}
        self.after.folders = sorted(
            {*self.before.folders, *(name for name in homes if not (self._root / name).exists())}
        )

    def spare_folders(self) -> list[Path]:
        """The folders that go if they are empty, deepest first."""
        own = {
            self._root / self.target.skills / folder
            for name in self.before.skills
            for folder in Path(name).parents[:-1]
        }
        homes = {folder for path in (self.target.manifest, *self.target.formats) for folder in Path(path).parents[:-1]}
        made = {self._root / folder for folder in homes if folder.as_posix() in self.before.folders}
        return sorted(own | made, reverse=True)

    def _settle(self, path: str, entry: str | None, there: Any, written: Any, wanted: Any) -> bool:
        """Note what happens to one thing. Returns whether to make it as wanted."""
        if there == wanted:
            return False
        if there is None or there == written or (self._force and wanted is not None):
            self._note("added" if there is None else "removed" if wanted is None else "updated", path, entry)
            return True
        self._note("kept", path, entry, "it is not rmem's" if written is None else "you edited it")
        return False

    def _note(self, action: str, path: str, entry: str | None, why: str | None = None) -> None:
        self.changes.append(Change(agent=self.target.name, action=action, path=path, entry=entry, why=why))

    def _skill_file(self, name: str, content: bytes | None) -> None:
        shown = f"{self.target.skills}/{name}"
        path = self.manifest_path.parent / name
        if path.resolve() != path:
            self._note("kept", shown, None, LINKED)
            return
        old = path.read_bytes() if path.exists() else None
        there, written, wanted = _checksum(old), self.before.skills.get(name), _checksum(content)
        if self._settle(shown, None, there, written, wanted):
            self._back_up(path, old if there != written else None)
            self.writes[path], there = content, wanted
        if record := wanted if there == wanted else written:
            self.after.skills[name] = record

    def _settings(self, path: str, settings: Settings, wanted: Mapping[str, Any]) -> None:
        written, record = self.before.entries.get(path, {}), {}
        in_use = any(settings.get(name) is not None for name in written)
        for name in {**wanted, **written}:
            there, value = settings.get(name), written.get(name)
            if there is None and value is not None and in_use and name in wanted and not self._force:
                self._note("kept", path, name, "you removed it")
            elif self._settle(path, name, there, value, wanted.get(name)):
                self._back_up(inside(self._root, path), settings.before if there not in (None, value) else None)
                if (value := wanted.get(name)) is None:
                    settings.remove(name)
                else:
                    settings.put(name, value)
            if value is not None:
                record[name] = value
        self.after.entries[path], self.after.made[path] = record, sorted(settings.made)
        if settings.content() != settings.before:
            self.writes[inside(self._root, path)] = settings.content()

    def _back_up(self, path: Path, edited: bytes | None) -> None:
        copy = backup_name(path)
        if edited is not None and copy not in self.writes:
            self.writes[copy] = edited
            self._note("added", copy.relative_to(self._root).as_posix(), None, "your version")
