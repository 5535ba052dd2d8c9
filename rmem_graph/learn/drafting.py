"""Turn a strong signal into one small diff: computed for a changed default, or checked when an agent drafted it."""

import re
from collections.abc import Sequence

from indexers.model import Source
from indexers.structured import frontmatter
from rmem_graph.errors import RmemError
from rmem_graph.learn.patches import changed_lines, is_visible, make_diff
from rmem_graph.learn.signals import Signal
from rmem_graph.learn.skills import DEFAULT, SkillFile

MAX_CHANGED_LINES = 40

# The value comes from a log and lands in an agent's instructions, so it is a word or a number and never a sentence.
_PLAIN_VALUE = re.compile(r"[\w.+/:-]{1,40}(?: [\w.+/-]{1,20})?")
_PERMISSIONS = ("allowed-tools", "hooks")


def is_computable(signal: Signal) -> bool:
    return "default" in signal.details and bool(_PLAIN_VALUE.fullmatch(signal.details["value"]))


def with_default(before: Sequence[str], signal: Signal) -> list[str]:
    """The skill's lines with the default that users keep choosing."""
    if not is_computable(signal):
        raise RmemError(f"No patch can be computed for {signal.id}. Draft one, and give it with --diff or --edited.")
    wanted = signal.details["parameter"], signal.details["default"]
    return [
        line[: match.start("value")] + signal.details["value"] + line[match.end("value") :]
        if (match := DEFAULT.match(line)) and (match["name"], match["value"]) == wanted
        else line
        for line in before
    ]


def checked_diff(skill: SkillFile, before: Sequence[str], after: Sequence[str]) -> str:
    diff = make_diff(skill.shown, before, after)
    changed = changed_lines(diff)
    if not changed:
        raise RmemError(f"The draft does not change {skill.shown}. Edit a copy, not the skill itself.")
    if len(changed) > MAX_CHANGED_LINES:
        raise RmemError(
            f"The draft adds or removes {len(changed)} lines of {skill.shown}, and a patch may have"
            f" {MAX_CHANGED_LINES}. Make the smallest change that answers the signal."
        )
    if not all(is_visible(line) for line in changed if line.startswith("+")):
        raise RmemError("The draft adds control or invisible characters, which no reviewer would see. Remove them.")
    (old, _, old_faults), (new, _, faults) = (frontmatter(Source("", "\n".join(it))) for it in (before, after))
    if old.get("name") != new.get("name") or len(faults) > len(old_faults):
        raise RmemError(f"The draft breaks the frontmatter of {skill.shown} or renames the skill. Leave those alone.")
    if touched := [key for key in _PERMISSIONS if old.get(key) != new.get(key)]:
        raise RmemError(f"The draft changes {touched[0]}, which grants permissions. That is for the user to edit.")
    return diff
