"""Find an installed skill, and read the defaults that it declares."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from indexers.decoding import decode
from indexers.markdown import fenced
from rmem_graph.errors import RmemError, UsageError
from rmem_graph.learn.trace_files import skill_name

_IN_PROJECT = (".claude/skills", ".agents/skills", ".codex/skills", "skills")
_IN_HOME = (".claude/skills", ".agents/skills", ".codex/skills")
# `- **MAX_ROUNDS = 4** — …`, `- **MAX_ROUNDS** = 4` or ``- MODEL = `name` ``
DEFAULT = re.compile(
    r"\s{0,8}[-*+] +(?:\*\*|`)?(?P<name>[A-Z][A-Z0-9_]+)(?:\*\*|`)? ?= ?(?:\*\*)?[`\"']?"
    r"(?P<value>[^*`\"'—–\s][^*`\"'—–\r\n]*?)(?=[*`\"']|\s*[—–]|\s-+\s|\s\(|\s*$)"
)


@dataclass(frozen=True, slots=True)
class Default:
    name: str
    value: str
    line: int


@dataclass(frozen=True, slots=True)
class SkillFile:
    """`shown` is the file that would change, through any link. Other projects may use one that is `shared`."""

    name: str
    real: Path
    shown: str
    shared: bool

    def defaults(self) -> list[Default]:
        lines = decode(self.shown, self.real.read_bytes())[0].split("\n")
        code = fenced(lines)
        matches = ((index, DEFAULT.match(line)) for index, line in enumerate(lines) if index not in code)
        return [Default(match["name"], match["value"], index + 1) for index, match in matches if match]


def find_skill(root: Path, name: str) -> SkillFile | None:
    """The project's own copy, else the user's."""
    try:
        name = skill_name(name)
    except UsageError:
        return None
    for folder in (*(root / place for place in _IN_PROJECT), *(Path.home() / place for place in _IN_HOME)):
        for pattern in (f"{name}/SKILL.md", f"*/{name}/SKILL.md"):
            for path in sorted(folder.glob(pattern)):
                real = Path(os.path.realpath(path))
                if real.is_file() and real.name == "SKILL.md":
                    shared = not real.is_relative_to(root)
                    return SkillFile(name, real, str(real) if shared else real.relative_to(root).as_posix(), shared)
    return None


def require_skill(root: Path, name: str) -> SkillFile:
    if not (found := find_skill(root, name)):
        places = ", ".join((*_IN_PROJECT, *(f"~/{place}" for place in _IN_HOME)))
        raise RmemError(f"Cannot find {name}/SKILL.md in {places}. Install the skill in one of them.")
    return found


def default_for(parameter: str, defaults: list[Default]) -> Default | None:
    """`max rounds` means MAX_ROUNDS, and `difficulty` means REVIEWER_DIFFICULTY unless it could mean another."""
    wanted = parameter.upper().split("_")
    exact = [default for default in defaults if default.name.split("_") == wanted]
    ending = [default for default in defaults if default.name.split("_")[-len(wanted) :] == wanted]
    found = exact or ending
    return found[0] if len({default.name for default in found}) == 1 else None
