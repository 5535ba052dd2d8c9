"""Timing whole processes and calls."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

from rmem_graph.service import control, wire
from rmem_graph.service.address import Address

RMEM = str(Path(sys.executable).with_name("rmem"))


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def run(*command: str | Path, **environment: str) -> str:
    return subprocess.run(
        command, env=os.environ | environment, check=True, capture_output=True, encoding="utf-8"
    ).stdout


def side_by_side(actions: Mapping[str, Callable[[str], object]], inputs: Sequence[str]) -> dict[str, float]:
    """Median seconds of each action. They take turns, so all see the same machine; the first turn warms up."""
    times: dict[str, list[float]] = {name: [] for name in actions}
    for text in inputs:
        for name, action in actions.items():
            started = time.perf_counter()
            action(text)
            times[name].append(time.perf_counter() - started)
    return {name: median(taken[1:]) for name, taken in times.items()}


def call(address: Address, operation: str, **arguments: Any) -> Any:
    return wire.request(address, operation, arguments, timeout=120)


@contextmanager
def service(root: Path) -> Iterator[Address]:
    """The project's service, with its model loaded and nothing left to embed."""
    try:
        address = control.start(str(root.resolve()))
        call(address, "index")
        call(address, "ask", question="warm up")
        yield address
    finally:
        control.stop(str(root.resolve()))
