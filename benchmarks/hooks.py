"""How long the hooks take, each beside a baseline run in turn with it: `python -m benchmarks.hooks PROJECT`.

The project must be an indexed copy, because the hooks add to its event log. Its service is stopped afterwards.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from rmem_graph.agents.health import recent_failures
from rmem_graph.agents.state import hook_file
from rmem_graph.places import cache_folder, config_folder
from rmem_graph.service import control
from rmem_graph.service.client import Client

_RMEM = str(Path(sys.executable).with_name("rmem"))
_START_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Timing:
    """Medians in seconds. `answered` is the share of runs that gave the agent context."""

    name: str
    seconds: float
    baseline: str
    baseline_seconds: float
    target: float
    answered: float

    @property
    def ratio(self) -> float:
        return self.seconds / self.baseline_seconds


def time_hooks(project: str | Path, runs: int = 21) -> list[Timing]:
    """The logging hook, SessionStart with no service running, and the prompt hook with a warm one."""
    root = os.path.realpath(project)
    sessions = count()
    with tempfile.TemporaryDirectory() as home:  # keeps these events out of the real global log
        folders = {"HOME": home, "RMEM_CACHE_DIR": cache_folder(), "RMEM_CONFIG_DIR": config_folder()}
        before = dict(os.environ)
        os.environ.setdefault("HF_HOME", os.path.expanduser("~/.cache/huggingface"))
        os.environ.update(folders, USERPROFILE=home, CLAUDE_PROJECT_DIR=root, RMEM_EVENTS="full", RMEM_NO_SERVICE="0")

        def hook(name: str, **fields: object) -> tuple[float, bool]:
            payload = {"hook_event_name": name, "session_id": f"bench-{time.time_ns()}-{next(sessions)}", **fields}
            return _timed([_RMEM, "hook"], json.dumps(payload))

        try:
            return _measure(root, hook, runs)
        finally:
            control.stop(root)
            os.environ.clear()
            os.environ.update(before)


def _measure(root: str, hook: Callable[..., tuple[float, bool]], runs: int) -> list[Timing]:
    def cold_start(_: int) -> tuple[float, bool]:
        Path(hook_file(root, "woken")).unlink(missing_ok=True)
        result = hook("SessionStart", source="startup")
        deadline = time.monotonic() + _START_SECONDS
        while not control.status(root)["running"]:
            if time.monotonic() > deadline:
                raise RuntimeError("SessionStart did not start the service.")
            time.sleep(0.05)
        control.stop(root)
        return result

    failures = recent_failures(root)
    control.stop(root)
    command = {"command": "python train.py --seed 3"}
    log = _compare("logging hook", lambda _: hook("PostToolUse", tool_name="Bash", tool_input=command), "pass", 3, runs)
    start = _compare("SessionStart, cold", cold_start, "import lancedb", 0.5, max(runs // 4, 1))
    client = Client(root)
    client.call("index")
    records = client.call("list")["records"]
    prompts = [f"What did we find about {record['title']}?" for record in records[:: max(len(records) // runs, 1)]]
    client.call("tried", proposal=prompts[0])
    client.call("ask", question=prompts[0])
    prompt = _compare(
        "prompt hook, warm",
        lambda n: hook("UserPromptSubmit", prompt=prompts[n % len(prompts)]),
        "import click",
        2.5,
        runs,
    )
    if recent_failures(root) != failures:
        raise RuntimeError(f"A hook failed, so its time means nothing: {recent_failures(root)[0]}")
    return [log, start, prompt]


def _compare(name: str, run: Callable[[int], tuple[float, bool]], code: str, target: float, runs: int) -> Timing:
    rows = [(*run(number), _timed([sys.executable, "-c", code])[0]) for number in range(runs)]
    seconds, answered, baseline = zip(*rows, strict=True)
    return Timing(
        name,
        statistics.median(seconds),
        f'python -c "{code}"',
        statistics.median(baseline),
        target,
        sum(answered) / runs,
    )


def _timed(command: list[str], stdin: str = "") -> tuple[float, bool]:
    started = time.perf_counter()
    done = subprocess.run(command, input=stdin.encode(), capture_output=True, check=True)
    return time.perf_counter() - started, bool(done.stdout)


if __name__ == "__main__":
    for timing in time_hooks(sys.argv[1]):
        print(
            f"{timing.name}: {timing.seconds * 1000:.0f} ms, {timing.ratio:.2f}× {timing.baseline}"
            f" ({timing.baseline_seconds * 1000:.0f} ms); target {timing.target}×; context in {timing.answered:.0%}"
        )
