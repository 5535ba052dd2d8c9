"""Starting rmem's own child processes."""

import os
import subprocess
import sys

_MAX_LOG_BYTES = 1_000_000


def python_command(module: str, *arguments: str) -> list[str]:
    """`-P` keeps the working directory off the import path: a project may have its own `indexers` or `json.py`."""
    return [sys.executable, "-P", "-m", module, *arguments]


def start_detached(command: list[str], log: str) -> "subprocess.Popen[bytes]":
    """Start a process that outlives this one and holds none of its streams."""
    full = os.path.exists(log) and os.path.getsize(log) > _MAX_LOG_BYTES
    with open(log, "wb" if full else "ab") as output:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=os.path.dirname(log),
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
