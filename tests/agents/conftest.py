import json
import os
import subprocess
from pathlib import Path

import pytest

from rmem_graph.event_log import LOG


@pytest.fixture(autouse=True)
def on_path(rmem, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(rmem.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def hook(rmem, root):
    """`hook(event, *flags, **fields)` runs the installed hook as an agent does, and returns the context it gives."""

    def call(event, *flags, **fields):
        payload = {"hook_event_name": event, "session_id": "live", "cwd": str(root), **fields}
        command = [rmem.executable, "hook", *flags]
        done = subprocess.run(command, input=json.dumps(payload), capture_output=True, encoding="utf-8", timeout=120)
        assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
        if not done.stdout:
            return ""
        output = json.loads(done.stdout)["hookSpecificOutput"]
        assert output["hookEventName"] == event
        return output["additionalContext"]

    return call


@pytest.fixture
def events(root):
    """The events that `hook` has logged."""
    return lambda: [e for e in map(json.loads, (root / LOG).read_bytes().splitlines()) if e["session"] == "live"]
