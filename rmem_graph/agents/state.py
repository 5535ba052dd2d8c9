"""What hooks remember between calls. It is kept in the user's cache, so it works in a read-only project too."""

import os
import re
import time
from contextlib import suppress

from rmem_graph.places import cache_folder, folder_name

_KEPT_SECONDS = 30 * 86_400


def hook_file(root: str, name: str) -> str:
    return os.path.join(cache_folder(), "hooks", folder_name(os.path.realpath(root)), name)


def append_to(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    with open(descriptor, "a", encoding="utf-8", errors="replace") as file:
        file.write(text)


def read_from(path: str) -> str:
    with suppress(FileNotFoundError, NotADirectoryError), open(path, encoding="utf-8", errors="replace") as file:
        return file.read()
    return ""


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()


class Received:
    """The text that one agent session has been given. A note that has changed since counts as new."""

    def __init__(self, root: str, session: str) -> None:
        self._path = hook_file(root, f"{folder_name(ascii(session))}.received")
        self._text = read_from(self._path)

    def has(self, text: str) -> bool:
        """Whatever its markup was."""
        return _letters(text) in self._text

    def add(self, text: str) -> None:
        append_to(self._path, f"{_letters(text)}\n")

    def forget(self) -> None:
        """Start afresh, and drop the sessions that are long over."""
        with suppress(FileNotFoundError):
            for entry in os.scandir(os.path.dirname(self._path)):
                if entry.path == self._path or entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    os.unlink(entry.path)
