"""`override` signals: a default that users keep changing."""

import re
from collections import defaultdict
from collections.abc import Iterator

from rmem_graph.learn.activity import Run
from rmem_graph.learn.signals import REPEATS, Signal, Study, cite
from rmem_graph.learn.skills import Default, default_for, find_skill
from rmem_graph.reports.wording import counted

_DASH = re.compile(r"[—–]+|(?:^|\s)-{1,2}\s")
_SETTING = re.compile(r"\s*([A-Za-z][\w -]{0,40}?)\s?[:：=](?!//)\s*(\S.*?)\s*")
_FLAG = re.compile(r"(?:^|\s)--([A-Za-z][\w-]{0,40})[= ]([^\s,，-][^\s,，]*)")
_SPELLINGS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


def settings(args: str, defaults: list[Default]) -> dict[str, str]:
    """The values in `topic — difficulty: hard, max rounds: 6`, each under its default's name where there is one.

    Before the dash a colon may belong to the topic, so there only the name of a default counts.
    """
    found = {}
    for position, part in enumerate(_DASH.split(args)):
        pieces = (_SETTING.fullmatch(piece) for piece in re.split(r"[,，;；\n]", _FLAG.sub(",", part)))
        pairs = [(match[1], match[2], position > 0) for match in pieces if match]
        for key, value, certain in (*pairs, *((key, value, True) for key, value in _FLAG.findall(part))):
            name = re.sub(r"[ -]+", "_", key.strip()).upper()
            if (default := default_for(name, defaults)) or certain:
                found[default.name if default else name] = value.strip("\"'`“” ")
    return found


def canonical(value: str) -> str:
    return _SPELLINGS.get(value.casefold(), value.casefold())


def overrides(study: Study) -> Iterator[Signal]:
    for skill, runs in study.runs.items():
        file = find_skill(study.root, skill)
        defaults = file.defaults() if file else []
        given: dict[str, dict[str, list[tuple[Run, str]]]] = defaultdict(lambda: defaultdict(list))
        for run in runs:
            for name, value in settings(run.args, defaults).items():
                given[name][canonical(value)].append((run, value))
        for name, values in given.items():
            default = default_for(name, defaults)
            changes = [uses for value, uses in values.items() if not default or value != canonical(default.value)]
            if len(commonest := max(changes, key=len, default=[])) >= REPEATS:
                yield _signal(skill, name, default, commonest, sum(map(len, changes)), len(runs))


def _signal(
    skill: str, name: str, default: Default | None, uses: list[tuple[Run, str]], changed: int, total: int
) -> Signal:
    """A new default saves typing only if most runs want it, so only then is the signal strong."""
    value, count = uses[-1][1], len(uses)
    others = f", and to other values in {changed - count:,}" if changed > count else ""
    known = f"the default is {default.value}" if default else "no such default was found in an installed SKILL.md"
    return Signal(
        id=f"override:{skill}:{name.lower()}",
        kind="override",
        skill=skill,
        summary=f"{name} is set to {value} in {count:,} of {counted(total, 'run')}{others}; {known}",
        count=count,
        affected=count,
        total=total,
        strong=count * 2 > total,
        evidence=cite([run.cited for run, _ in uses]),
        details={"parameter": name, "value": value} | ({"default": default.value} if default else {}),
    )
