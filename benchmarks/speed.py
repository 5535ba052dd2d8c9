"""Speed, each figure beside its baseline in one run: `python -m benchmarks.speed`.

Run it on an idle machine. It installs memsearch into an environment of its own under --work.
"""

import argparse
import os
import random
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from benchmarks import baselines, hooks, synthetic
from benchmarks.measuring import RMEM, call, run, seconds, service, side_by_side
from rmem_graph.config import DEFAULT_MODEL, Config
from rmem_graph.embed.model import Embedder, ModelSpec
from rmem_graph.embed.provider import Provider
from rmem_graph.embed.runtime import ReferenceEmbedder
from rmem_graph.workspace import Workspace

Row = tuple[str, str, str, str]  # measure, rmem, baseline, ratio

_SAMPLE_CHUNKS = 300
_IDLE_SECONDS = 45


def _row(measure: str, own: float, beside: str, theirs: float) -> Row:
    return measure, f"{own * 1000:,.0f} ms", f"{beside}: {theirs * 1000:,.0f} ms", f"{own / theirs:.2f}×"


@cache
def _reference() -> ReferenceEmbedder:
    return ReferenceEmbedder(ModelSpec.of(DEFAULT_MODEL), "cpu")


@cache
def _shipped() -> Embedder:
    provider = Provider(Config(Path(), device="cpu"))
    return provider.wait(print) or sys.exit(" ".join(provider.notices()))


def _chunk_texts(root: Path) -> list[str]:
    workspace = Workspace(root, synthetic.RandomVectors())
    view = workspace.engine().view(workspace.snapshot())
    return [view.text_at(position) for position in range(len(view.chunks))]


def _memsearch(work: Path, root: Path) -> Callable[[str], object]:
    """memsearch with its local provider, on the same notes."""
    import torch

    programs, home = work / "peers" / "bin", work / "peers" / "home"
    if not (programs / "memsearch").exists():
        run(sys.executable, "-m", "venv", programs.parent)
        run(programs / "pip", "install", f"torch=={torch.__version__.partition('+')[0]}", "memsearch[local]")
    home.mkdir(exist_ok=True)
    options = ("--provider", "local", "--milvus-uri", str(home / "notes.db"))
    if not (home / "indexed").exists():
        run(programs / "memsearch", "index", root / "notes", root / "research-wiki", *options)
        (home / "indexed").touch()
    return lambda question: run(programs / "memsearch", "search", question, *options)


def whole_process(work: Path) -> Iterator[Row]:
    root = synthetic.indexed_project(work, 10_000)
    peer = _memsearch(work, root)
    with service(root):
        ask = {"rmem": lambda question: run(RMEM, "-C", root, "ask", question)}
        taken = side_by_side(
            ask | {"click": lambda _: run(sys.executable, "-c", "import click")}, synthetic.questions(41)
        )
        yield _row("`rmem ask`, service warm, 10k chunks", taken["rmem"], "`import click`", taken["click"])
        theirs = side_by_side({"peer": peer}, synthetic.questions(4))["peer"]
        yield (
            "The same",
            f"{taken['rmem'] * 1000:.0f} ms",
            f"`memsearch search`: {theirs:.1f} s",
            f"{theirs / taken['rmem']:.0f}× faster",
        )
    actions = {
        "rmem": lambda question: run(RMEM, "-C", root, "ask", question, RMEM_NO_SERVICE="1"),
        "import": lambda _: run(sys.executable, "-c", "import sentence_transformers"),
    }
    taken = side_by_side(actions, synthetic.questions(6))
    yield _row("`rmem ask`, no service, 10k chunks", taken["rmem"], "`import sentence_transformers`", taken["import"])


def one_question(work: Path) -> Iterator[Row]:
    for chunks in (10_000, 100_000):
        root = synthetic.indexed_project(work, chunks)

        def rows(root: Path = root) -> Any:
            import pyarrow as pa

            texts = _chunk_texts(root)
            vectors = synthetic.RandomVectors().embed(texts)
            column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
            return pa.table({"id": list(map(str, range(len(texts)))), "text": texts, "vector": column})

        table, questions = baselines.stock_table(work / "stock", f"chunks{chunks}", rows), synthetic.questions(61)
        with service(root) as address:
            # Not in turns: torch's threads keep spinning after a call, which would slow whatever came next.
            own = side_by_side({"": lambda question: call(address, "ask", question=question, limit=10)}, questions)[""]

        def stock(question: str, table: Any = table) -> object:
            return baselines.stock_hybrid(table, question, _reference().embed([question], query=True)[0])

        theirs = side_by_side({"": stock}, questions)[""]
        yield _row(f"One question to the service, {chunks // 1000}k chunks", own, "float32 and stock hybrid", theirs)


def embedding(work: Path) -> Iterator[Row]:
    root = synthetic.write_project(work / "twenty-megabytes", 20_000_000 // synthetic.BYTES_PER_CHUNK)
    shutil.rmtree(root / ".rmem", ignore_errors=True)
    _shipped()
    try:
        first = seconds(lambda: run(RMEM, "-C", root, "ask", synthetic.questions(1)[0]))
    finally:
        run(RMEM, "-C", root, "service", "stop")
    texts = _chunk_texts(root)
    sample = random.Random(0).sample(texts, _SAMPLE_CHUNKS)
    tokens = sum(map(len, _reference().model.tokenizer(sample)["input_ids"]))
    embedders = {"rmem": _shipped(), "float32": _reference()}
    taken = side_by_side(
        {name: lambda _, one=one: one.embed(sample) for name, one in embedders.items()}, ["", "", "", ""]
    )
    cosine = float((_shipped().embed(sample) * _reference().embed(sample)).sum(axis=1).mean())
    rates = {name: f"{tokens / spent:,.0f} tokens/s" for name, spent in taken.items()}
    yield (
        f"Embedding, mean cosine {cosine:.3f}",
        rates["rmem"],
        f"float32: {rates['float32']}",
        f"{taken['float32'] / taken['rmem']:.2f}× faster",
    )
    whole = taken["rmem"] * len(texts) / len(sample)
    size = sum(path.stat().st_size for path in root.rglob("*.md")) / 1e6
    yield (
        f"First answer, {size:.0f} MB never indexed",
        f"{first:.1f} s",
        f"embedding it all: {whole:,.0f} s",
        f"{first / whole:.1%}",
    )


def resident(work: Path) -> Iterator[Row]:
    root = synthetic.indexed_project(work, 10_000)
    note, rng = root / "notes" / "0" / "scratch.md", random.Random()
    with service(root) as address:
        delays = []
        for _ in range(11):
            text = synthetic.sentence(rng, 40)
            started = time.perf_counter()
            note.write_text(f"# Scratch\n\n{text}\n")
            while text not in call(address, "ask", question=text, mode="vector", limit=1)["text"]:
                if time.perf_counter() - started > 30:
                    sys.exit("a saved note never became searchable")
            delays.append(time.perf_counter() - started)
            time.sleep(1)
        note.unlink()
        yield (
            "Save to searchable by meaning, 10k chunks",
            f"{median(delays) * 1000:.0f} ms (worst {max(delays) * 1000:.0f})",
            "",
            "",
        )
        for question in synthetic.questions(100):
            call(address, "ask", question=question)
        time.sleep(20)  # the last edit is saved
        process = psutil.Process(address.pid)
        process.cpu_percent()
        time.sleep(_IDLE_SECONDS)
        yield (
            "Service memory at 10k chunks; idle CPU",
            f"{process.memory_info().rss / 1e6:.0f} MB; {process.cpu_percent():.2f}%",
            "",
            "",
        )


def main() -> None:
    parts = {part.__name__: part for part in (whole_process, one_question, embedding, resident)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("build/speed"))
    parser.add_argument("--only", nargs="*", choices=list(parts), default=list(parts))
    parser.add_argument(
        "--hooks", type=Path, metavar="PROJECT", help="also time the agent hooks, on a copy of a project"
    )
    options = parser.parse_args()
    for name in ("RMEM_NO_SERVICE", "RMEM_MODEL"):
        os.environ.pop(name, None)
    print("| Measure | rmem | Beside | Ratio |\n|---|---|---|---|")
    for name in options.only:
        for row in parts[name](options.work.resolve()):
            print(f"| {' | '.join(row)} |", flush=True)
    for timing in hooks.time_hooks(options.hooks) if options.hooks else ():
        print(f"| {' | '.join(_row(timing.name, timing.seconds, timing.baseline, timing.baseline_seconds))} |")


if __name__ == "__main__":
    main()
