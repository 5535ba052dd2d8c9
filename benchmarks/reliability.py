"""Kills, churn and scale: `python -m benchmarks.reliability`. Every process it ends is one that it started."""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

from benchmarks import synthetic, writer_faults
from benchmarks.measuring import call, seconds, service
from rmem_graph import Memory
from rmem_graph.index.store import Store
from rmem_graph.service.address import Address
from rmem_graph.workspace import Workspace

_CHUNKS_PER_EDIT = 3


def _edit(root: Path, rng: random.Random) -> None:
    """Rewrite, add or remove one of twenty notes."""
    path = root / "notes" / "0" / f"edited-{rng.randrange(20)}.md"
    if rng.random() < 0.1:
        path.unlink(missing_ok=True)
    else:
        path.write_text("\n\n".join(["# Edited", *(synthetic.sentence(rng, 12) for _ in range(_CHUNKS_PER_EDIT))]))


def stored(root: Path) -> object:
    """What an index holds once it has been brought up to date: records, edges, chunks, and the live vectors."""
    embedder = synthetic.RandomVectors()
    Memory(root, embedder=embedder).index()
    workspace = Workspace(root, embedder)
    store, snapshot = workspace.engine().store, workspace.snapshot(sessions=True)
    view = workspace.engine().view(snapshot)
    searched = [view.keys[position] for position in view.embedding_order(old_versions=False)]
    terms = {key: values.tolist() for key, values in store.read_terms().items()}
    vectors = {key: row.tobytes() for keys, rows in store.read_vectors() for key, row in zip(keys, rows, strict=True)}
    return dict(snapshot.records), snapshot.all_edges, terms, [vectors[key] for key in searched]


def equals_a_rebuild(root: Path) -> bool:
    healed = stored(root)
    shutil.rmtree(root / ".rmem")
    return healed == stored(root)


def _index_for_ever(root: Path, seed: int) -> None:
    """The process that is killed. It is always indexing, saving or compacting."""
    memory, rng = Memory(root, embedder=synthetic.RandomVectors()), random.Random(seed)
    memory.index()
    print("ready", flush=True)
    for _ in range(10_000):
        (scratch := root / "notes" / "0" / ".scratch").write_text(synthetic.sentence(rng, 200))
        scratch.replace(root / "notes" / "0" / f"churn-{rng.randrange(10)}.md")
        memory.index(rebuild=rng.random() < 0.05)


def kill_indexers(root: Path, kills: int) -> dict[str, int]:
    """After each kill, no note may have changed, and the index must heal to equal a rebuild."""
    rng = random.Random(0)
    notes = {path: path.read_bytes() for path in root.rglob("page-*.md")}
    unhealed = 0
    for seed in range(kills):
        command = [sys.executable, "-m", "benchmarks.reliability", "--victim", str(root), str(seed)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parent.parent) as victim:
            if not victim.stdout or not victim.stdout.readline():
                raise RuntimeError("the indexer failed before it was killed")
            time.sleep(rng.uniform(0, 0.6))
            victim.kill()
        unhealed += not equals_a_rebuild(root)
    return {
        "kills": kills,
        "notes_changed": sum(path.read_bytes() != data for path, data in notes.items()),
        "unhealed": unhealed,
    }


def kills(work: Path, scale: float) -> Iterator[str]:
    root = synthetic.write_project(work / "kills", 250)
    yield f"Killed while indexing: {json.dumps(kill_indexers(root, round(100 * scale)))}"
    yield f"Killed while writing: {writer_faults.kill_writers(round(100 * scale))}"


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _header(*names: str) -> str:
    return _row(*names) + "\n" + _row(*["---"] * len(names))


def _disk(root: Path) -> str:
    sizes = []
    for path in (root / ".rmem").rglob("*"):
        with suppress(FileNotFoundError):  # compaction may be running
            sizes.append(path.stat().st_size)
    return f"{sum(sizes) / 1e6:.1f} MB"


def _memory(address: Address) -> str:
    return f"{psutil.Process(address.pid).memory_info().rss / 1e6:.0f} MB"


def _asking(address: Address, question: str) -> float:
    return seconds(lambda: call(address, "ask", question=question))


def churn(work: Path, scale: float) -> Iterator[str]:
    """Edits under the watcher, with the real model, while questions are asked."""
    root, rng, total = synthetic.indexed_project(work, 1000), random.Random(1), round(2000 * scale)
    latencies: list[float] = []
    done = threading.Event()
    yield _header("Edits", "Index on disk", "Memory", "Open files", "Median question")
    with service(root) as address:

        def keep_asking() -> None:
            for question in synthetic.questions(total * 2):
                if done.wait(0.2):
                    return
                latencies.append(_asking(address, question))

        asker = threading.Thread(target=keep_asking)
        asker.start()
        try:
            for number in range(1, total + 1):
                _edit(root, rng)
                time.sleep(0.1)
                if number % (total // 5) == 0:
                    files, taken = psutil.Process(address.pid).num_fds(), f"{median(latencies) * 1000:.0f} ms"
                    yield _row(f"{number:,}", _disk(root), _memory(address), str(files), taken)
                    latencies.clear()
        finally:
            done.set()
            asker.join()
        call(address, "index")
    store = Store(root / ".rmem" / "index", synthetic.RandomVectors.name)
    kept = set(store.read_terms())
    Memory(root, embedder=synthetic.RandomVectors()).index(rebuild=True)
    yield f"\nThe same chunks as a rebuild: {kept == set(store.read_terms())}"


def growth(work: Path, scale: float) -> Iterator[str]:
    yield _header("Chunks", "Indexing", "Index on disk", "Service start", "Question", "Service memory")
    for chunks in (round(size * scale) for size in (1000, 10_000, 100_000)):
        root = synthetic.write_project(work / f"growth-{chunks}", chunks)
        shutil.rmtree(root / ".rmem", ignore_errors=True)
        indexing = seconds(Memory(root, embedder=synthetic.RandomVectors()).index)
        started = time.perf_counter()
        with service(root) as address:
            start = time.perf_counter() - started
            asked = median(_asking(address, question) for question in synthetic.questions(31))
            times = (f"{indexing:.1f} s", _disk(root), f"{start:.1f} s", f"{asked * 1000:.0f} ms")
            yield _row(f"{chunks:,}", *times, _memory(address))


def main() -> None:
    parts = {part.__name__: part for part in (kills, churn, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("build/reliability"))
    parser.add_argument("--only", nargs="*", choices=list(parts), default=list(parts))
    parser.add_argument("--scale", type=float, default=1, help="0.1 runs a tenth of each")
    parser.add_argument("--victim", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.victim:
        _index_for_ever(Path(options.victim[0]), int(options.victim[1]))
        return
    for name in ("RMEM_NO_SERVICE", "RMEM_MODEL"):
        os.environ.pop(name, None)
    for name in options.only:
        for line in parts[name](options.work.resolve(), options.scale):
            print(line, flush=True)


if __name__ == "__main__":
    main()
