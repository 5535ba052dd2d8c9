"""One record for each id: join a reviewer call's files, find old versions, and qualify ids that clash."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from indexers.model import Kind, Record

_DATED_COPY = re.compile(
    r"(?P<base>.+?)_(?P<day>(?:19|20)\d{6})(?:_(?P<time>\d{6}|\d{4}))?(?:_(?P<n>\d{1,3}))?(?P<suffix>\.\w+)"
)
_STAGE_FOLDERS = {"idea-stage", "refine-logs", "review-stage", "paper"}
_TRACE_PARTS = ("response", "request", "meta")


def old_versions(paths: Iterable[str]) -> dict[str, str]:
    """Each outdated copy of a stage file, and the path of the current one.

    `meeting_20260301.md` and `meeting_20260308.md` are two meetings, not two versions. So a family needs a plain
    file, a name in capitals, or a stage folder.
    """
    paths = set(paths)
    families = defaultdict(list)
    for path in paths:
        if match := _DATED_COPY.fullmatch(path):
            order = (match["day"], (match["time"] or "").ljust(6, "0"), int(match["n"] or 0))
            families[match["base"] + match["suffix"]].append((order, path))
    outdated: dict[str, str] = {}
    for plain, copies in families.items():
        *folders, name = plain.split("/")
        if plain in paths or name.rpartition(".")[0].isupper() or _STAGE_FOLDERS.intersection(folders):
            current = plain if plain in paths else max(copies)[1]
            outdated |= {path: current for _, path in copies if path != current}
    return outdated


def stale_states(records: Iterable[Record]) -> dict[str, str]:
    """A state file left at the root after its stage moved to a folder, or the reverse. The dates inside decide."""
    states = {record.path: record.date for record in records if record.kind is Kind.STATUS and record.date}
    stale = {}
    for path, date in states.items():
        folder, _, name = path.partition("/")
        if folder in _STAGE_FOLDERS and name.endswith(".json") and name in states and states[name] != date:
            older, newer = sorted((path, name), key=states.__getitem__)
            stale[older] = newer
    return stale


def join_traces(records: Iterable[Record]) -> list[Record]:
    """A call is cited by its response; its prompt and metadata become fields."""
    joined = []
    calls = defaultdict(list)
    for record in records:
        if record.kind is Kind.TRACE:
            calls[record.id, record.path.rpartition("/")[0]].append(record)
        else:
            joined.append(record)
    for parts in calls.values():
        parts.sort(key=lambda part: (not part.text, _TRACE_PARTS.index(part.fields["part"])))
        fields = {key: value for part in reversed(parts) for key, value in part.fields.items() if key != "part"}
        fields["prompt"] = next((part.text for part in parts if part.fields["part"] == "request"), "")
        date = max((part.date for part in parts if part.date), key=len, default=None)
        joined.append(replace(parts[0], fields=fields | {"files": [part.path for part in parts]}, date=date))
    return joined


def unique(records: Iterable[Record], outdated: dict[str, str]) -> dict[str, Record]:
    """Records by id, in file order. An old version never takes the bare id from the current one."""
    sharing = defaultdict(list)
    for record in records:
        sharing[record.id].append(record)
    named: dict[str, Record] = {}
    for name, group in sharing.items():
        current = [record for record in group if record.path not in outdated]
        for record in group:
            if len(group) == 1 or current == [record]:
                named[name] = record
                continue
            qualified = f"{name}@{record.path}"
            qualified += f":{record.start_line}" * (qualified in named)
            named[qualified] = replace(record, id=qualified, aliases=(name, *record.aliases))
    return dict(sorted(named.items(), key=lambda item: (item[1].path, item[1].start_line, item[0])))


def bare_id(record: Record) -> str:
    """The id as its file states it."""
    return record.id.partition(f"@{record.path}")[0]
