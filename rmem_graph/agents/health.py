"""A hook never shows its failure to the agent, so `rmem doctor` does."""

import os
import sys
import time
from collections import Counter
from contextlib import suppress

from indexers.secrets import mask
from rmem_graph.agents.state import append_to, hook_file, read_from
from rmem_graph.errors import describe

_FILE = "failures.log"
_RECENT_SECONDS = 86_400
_MAX_BYTES = 100_000
_MESSAGE_CHARS = 400
_SHOWN = 5


def record_failure(root: str, hook: str, error: Exception) -> None:
    """Never raises. When even this cannot be written, stderr reaches the agent's debug log."""
    message = " ".join(mask(f"{hook}: {describe(error)}").split())[:_MESSAGE_CHARS]
    with suppress(OSError, ValueError):
        print(f"rmem hook, {message}", file=sys.stderr)
        if os.environ.get("RMEM_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
    with suppress(OSError):
        if os.path.exists(path := hook_file(root, _FILE)) and os.path.getsize(path) > _MAX_BYTES:
            os.replace(path, f"{path}.1")
        append_to(path, f"{int(time.time())} {message}\n")


def recent_failures(root: str) -> list[str]:
    """The distinct failures of this project's hooks in the last day, newest first."""
    path = hook_file(root, _FILE)
    lines = (line.partition(" ") for line in (read_from(f"{path}.1") + read_from(path)).splitlines())
    recent = [
        (int(at), text) for at, _, text in lines if at.isdecimal() and 0 <= time.time() - int(at) < _RECENT_SECONDS
    ]
    counts, last = Counter(text for _, text in recent), {text: at for at, text in recent}
    return [
        f"A hook failed {'once,' if counts[text] == 1 else f'{counts[text]} times, last'}"
        f" at {time.strftime('%Y-%m-%d %H:%M', time.localtime(last[text]))}, on {text}"
        for text in sorted(last, key=lambda text: -last[text])[:_SHOWN]
    ]
