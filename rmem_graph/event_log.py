"""Append to the ARIS event log and its global mirror. This runs after every tool call, so it imports very little.

A line is `{ts, session, event, by: "rmem", …}` with ARIS's keys, plus `error` on a `tool_failure`. ARIS's own logger
may write the same event without `by`, so readers (`indexers.events`, meta-optimize) pass the lines through
`indexers.event_twins.count_once`.
"""

import json
import os
import re
import sys
import time

from indexers.secrets import mask
from rmem_graph.errors import RmemError
from rmem_graph.places import config_folder

LOG = ".aris/meta/events.jsonl"
MODES = ("full", "meta", "off")
# What people and tools wrote, with the characters kept of each. `events = "meta"` leaves these out.
_FREE_TEXT = {"prompt_preview": 500, "input_summary": 300, "args": 500, "error": 1000}
_NAME_CHARS = 200
_MASKED_CHARS = 25_000  # read this far from each end, so that no secret is cut in two before it is masked
_LOCK_TRIES = 50


def append_event(root: str, event: "dict[str, object]") -> None:
    """Log one event, dated now, as far as the `events` setting allows. Raises `RmemError` or `OSError`."""
    mode = event_mode(root)
    if mode == "off":
        return
    kept = {key: _cleaned(key, value) for key, value in event.items() if mode == "full" or key not in _FREE_TEXT}
    line = {"ts": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), **kept, "by": "rmem"}
    root = os.path.realpath(root)
    local, mirror = os.path.join(root, *LOG.split("/")), os.path.realpath(os.path.expanduser(f"~/{LOG}"))
    try:
        if not os.path.realpath(local).startswith(os.path.join(root, "")):
            raise RmemError(f"{local} leads outside the project, so events are not logged there. Remove the link.")
        _append(os.path.realpath(local), line)
    finally:
        if mirror != os.path.realpath(local):
            _append(mirror, line | {"project": os.path.basename(root)})


def event_mode(root: str) -> str:
    """The environment's setting, or else the stricter of the project's and the user's. A wrong one raises."""
    files = (os.path.join(root, "rmem.toml"), os.path.join(config_folder(), "config.toml"))
    forced = os.environ.get("RMEM_EVENTS")
    given = (
        {"RMEM_EVENTS": forced} if forced else {path: mode for path in files if (mode := _mode_in(path)) is not None}
    )
    for where, mode in given.items():
        if mode not in MODES:
            raise RmemError(f"{where}: events must be full, meta or off, not {mode!r}. Nothing is logged until it is.")
    return max(given.values(), key=MODES.index, default="full")


def _mode_in(path: str) -> str | None:
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        data = file.read()
    if not any(b"events" in line.partition(b"#")[0] for line in data.replace(b"\0", b"").splitlines()):
        return None
    # The TOML parser takes half as long to import as Python takes to start, so the usual spelling goes without it.
    if usual := re.search(rb"(?m)^events *= *[\"'](\w+)[\"']\s*$", data):
        return usual[1].decode()
    import tomllib

    from indexers.decoding import decode

    try:
        mode = tomllib.loads(decode(path, data)[0]).get("events")
    except tomllib.TOMLDecodeError as error:
        raise RmemError(f"{path} is not valid TOML: {error}. Nothing is logged until it is corrected.") from error
    return None if mode is None else str(mode)


def _cleaned(key: str, value: object) -> object:
    """Masked, then shortened. An error keeps both its ends, because the cause is usually in the last lines."""
    if value is None or isinstance(value, int | float):
        return value
    text, limit = str(value), _FREE_TEXT.get(key, _NAME_CHARS)
    text = mask(text if len(text) <= 2 * _MASKED_CHARS else f"{text[:_MASKED_CHARS]}\n{text[-_MASKED_CHARS:]}")
    if key == "error" and len(text) > limit:
        return f"{text[: limit // 4]}\n…\n{text[-(limit * 3 // 4 - 3) :]}"
    return text[:limit]


def _append(path: str, line: "dict[str, object]") -> None:
    _keep_out_of_git(path)
    data = json.dumps(line, ensure_ascii=False).encode("utf-8", "replace") + b"\n"
    with open(path, "ab+", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as log:
        _lock(log.fileno())
        if log.seek(0, os.SEEK_END):
            log.seek(-1, os.SEEK_END)
            data = data if log.read(1) == b"\n" else b"\n" + data  # a torn line must not take this one with it
        log.write(data)


def _lock(descriptor: int) -> None:
    """One appending write is atomic on a local disk. The lock is for network folders, and is not worth a long wait."""
    if sys.platform == "win32":
        return
    import fcntl

    for _ in range(_LOCK_TRIES):
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        except BlockingIOError:
            time.sleep(0.004)
        except OSError:  # this file system has no locks
            return


def _keep_out_of_git(log: str) -> None:
    folder, name = os.path.split(log)
    os.makedirs(folder, exist_ok=True)
    if os.path.islink(path := os.path.join(folder, ".gitignore")):
        return
    rules = None
    if os.path.exists(path):
        with open(path, "rb") as file:
            rules = file.read()
    if not {b"*", os.fsencode(name), b"!" + os.fsencode(name)} & set((rules or b"").split()):
        with open(path, "ab") as file:
            file.write((b".gitignore\n" if rules is None else b"\n") + os.fsencode(name) + b"\n")
