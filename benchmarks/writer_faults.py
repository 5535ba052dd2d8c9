"""Kill writers at random moments, and count what was lost or torn.

python -m benchmarks.writer_faults 100
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path

from rmem_graph.memory import Memory
from rmem_graph.places import STATE_FOLDER
from rmem_graph.transactions.journal import JOURNAL
from rmem_graph.transactions.transaction import recover
from rmem_graph.workspace import Workspace

_KINDS = ("devlog", "experiment", "decision", "todo")
_MARKED = re.compile(r"begin (w\d+n\d+) (?:filler )*end")
_MARK = re.compile(r"w\d+n\d+")
_LONGEST_WAIT_SECONDS = 0.15
_LONGEST_WAIT_IN_COMMIT_SECONDS = 0.004
_COMMIT_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Faults:
    """`interrupted` kills left a journal. A session is `lost` if it was acknowledged and is absent, and `torn` if it
    is not exactly once and whole in each of its four files. `problems` are those that the indexers report."""

    kills: int
    interrupted: int
    acknowledged: int
    sessions: int
    lost: int
    torn: int
    problems: int


def payload(mark: str) -> dict[str, object]:
    text = f"begin {mark} {'filler ' * 20}end"
    return {
        "session_goal": text,
        "experiments": [{"model": "m", "notes": text, "metrics": {"recall": 0.5}}],
        "decisions": [{"decision": text}],
        "todos": [text],
    }


def kill_writers(kills: int = 100, *, seed: int = 0, together: int = 2) -> Faults:
    """Run writers `together` at a time in a temporary project, and kill each after a random while.

    Half of the rounds wait for a commit to begin, since a blind kill rarely lands in one. Some delete `.rmem/` too.
    """
    chance, acknowledged, interrupted = random.Random(seed), set[str](), 0
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        Memory(root).log.init()
        for first in range(0, kills, together):
            writers = [_start(root, number) for number in range(first, min(first + together, kills))]
            try:
                acknowledged |= {writer.stdout.readline().strip() for writer in writers if writer.stdout}
                if chance.random() < 0.2:
                    shutil.rmtree(root / STATE_FOLDER, ignore_errors=True)
                _wait(root, chance)
                if any(writer.poll() is not None for writer in writers):
                    raise RuntimeError("a writer failed before it was killed")
            finally:
                for writer in writers:
                    writer.kill()
                acknowledged |= {mark for writer in writers for mark in writer.communicate()[0].split()}
            interrupted += (root / JOURNAL).exists()
        return audit(root, acknowledged, kills, interrupted)


def _start(root: Path, number: int) -> "subprocess.Popen[str]":
    command = [sys.executable, "-m", "benchmarks.writer_faults", "--write", str(root), str(number)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parent.parent)


def _wait(root: Path, chance: random.Random) -> None:
    if chance.random() < 0.5:
        time.sleep(chance.uniform(0, _LONGEST_WAIT_SECONDS))
        return
    deadline = time.monotonic() + _COMMIT_SECONDS
    while not os.path.lexists(root / JOURNAL) and time.monotonic() < deadline:
        time.sleep(0.0002)
    time.sleep(chance.uniform(0, _LONGEST_WAIT_IN_COMMIT_SECONDS))


def audit(root: Path, acknowledged: set[str], kills: int = 0, interrupted: int = 0) -> Faults:
    """Read a project back and check each session that `payload` made."""
    unrecovered, snapshot = recover(root), Workspace(root).snapshot()
    whole = Counter((mark, record.kind.value) for record in snapshot.current for mark in _MARKED.findall(record.text))
    files = [path for path in (root / "memory").iterdir() if not path.name.startswith(".")]
    present = {mark for path in files for mark in _MARK.findall(path.read_text("utf-8"))}
    return Faults(
        kills=kills,
        interrupted=interrupted,
        acknowledged=len(acknowledged),
        sessions=len(present),
        lost=len(acknowledged - present),
        torn=sum(any(whole[mark, kind] != 1 for kind in _KINDS) for mark in present),
        problems=len(unrecovered) + len(snapshot.problems),
    )


def _write_for_ever(root: str, number: str) -> None:
    """Ends by itself if the parent dies, as the pipe then breaks."""
    log = Memory(root).log
    for index in count():
        log.session(payload(mark := f"w{number}n{index}"))
        print(mark, flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:
        _write_for_ever(*sys.argv[2:])
    print(json.dumps(asdict(kill_writers(int(sys.argv[1]) if sys.argv[1:] else 100))))
