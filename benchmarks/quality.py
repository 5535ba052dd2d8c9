"""Retrieval quality on BEIR-format sets: `python -m benchmarks.quality FOLDER`.

Each set is written out as notes and asked through `Memory` with one configuration. The notes and their vectors are
kept in --work, so a second run embeds nothing.
"""

import argparse
import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import mean

import numpy as np
from numpy.typing import NDArray

from benchmarks import baselines, beir
from benchmarks.chart import draw_quality
from rmem_graph import Memory
from rmem_graph.config import Config
from rmem_graph.embed.model import Embedder
from rmem_graph.embed.provider import Provider
from rmem_graph.retrieve.rules import Rules

# The measure that each set's literature uses. Any other set is scored by nDCG@10.
MEASURES = {"locomo": "R@10", "locomo-sessions": "R@5", "2wiki": "R@5", "musique-100": "R@5"}
ABLATED = ("squash", "neighbour", "record", "named", "time", "latest", "spread", "duplicates")
_DEPTH = 10

Search = Callable[[str], list[str]]


class Remembering:
    """Embeds each question once, however many systems ask it."""

    def __init__(self, embedder: Embedder) -> None:
        self.name = embedder.name
        self._embedder = embedder
        self._question = cache(lambda text: embedder.embed([text], query=True))

    def embed(self, texts: Sequence[str], *, query: bool = False) -> NDArray[np.float32]:
        return self._question(texts[0]) if query and len(texts) == 1 else self._embedder.embed(texts, query=query)


def score(measure: str, ranked: list[str], relevant: set[str]) -> float:
    name, _, depth = measure.partition("@")
    hits = [document in relevant for document in ranked[: int(depth)]]
    if name == "R":
        return sum(hits) / len(relevant)
    ideal = sum(1 / math.log2(rank + 2) for rank in range(min(len(relevant), int(depth))))
    return sum(hit / math.log2(rank + 2) for rank, hit in enumerate(hits)) / ideal


def ask(
    memory: Memory, project: beir.Project, question: str, *, mode: str = "hybrid", rerank: bool = False
) -> list[str]:
    """The documents that the answer quotes, in the order of their passages' scores."""
    hits = memory.ask(question, limit=_DEPTH, mode=mode, rerank=rerank).hits
    quoted = sorted(
        ((passage, hit.path or "") for hit in hits for passage in hit.passages), key=lambda pair: -pair[0].score
    )
    owners = (
        project.owners[path].get(line)
        for passage, path in quoted
        for line in range(passage.start_line, passage.end_line + 1)
    )
    return list(dict.fromkeys(filter(None, owners)))


def systems(
    memory: Memory, project: beir.Project, embedder: Embedder, options: argparse.Namespace
) -> Iterator[tuple[str, Search]]:
    yield "rmem", partial(ask, memory, project)
    if not options.only_rmem:
        yield "BM25 (bm25s)", baselines.bm25(project.documents)
        alone, hybrid = baselines.lancedb_searches(project.documents, embedder, memory.root.with_suffix(".baseline"))
        yield from (("Vectors alone", alone), ("LanceDB hybrid", hybrid))
        yield "without vectors", partial(ask, memory, project, mode="keyword")
        for rule in ("keyword", *ABLATED):
            memory._rules = replace(Rules(), **{rule: 0})
            yield f"without {rule}", partial(ask, memory, project)
        memory._rules = Rules()
    if options.rerank:
        yield "with --rerank", partial(ask, memory, project, rerank=True)


def evaluate(folder: Path, embedder: Embedder, options: argparse.Namespace) -> dict[str, float]:
    measure = MEASURES.get(folder.name, "nDCG@10")
    relevant = beir.judgements(folder, options.split)
    scores: dict[str, list[float]] = {}
    for name, project in list(beir.projects(folder, options.split).items())[options.skip_projects :]:
        root = options.work / folder.name / name
        project.write(root)
        memory = Memory(root, embedder=embedder)
        memory.index()
        questions = list(project.questions.items())[: options.questions]
        for system, search in systems(memory, project, embedder, options):
            scores.setdefault(system, []).extend(score(measure, search(text), relevant[key]) for key, text in questions)
    return {system: round(mean(values), 3) for system, values in scores.items()}


def as_table(results: dict[str, dict[str, float]]) -> str:
    rows = [["", *(f"{name} {MEASURES.get(name, 'nDCG@10')}" for name in results)], ["---"] * (len(results) + 1)]
    for system in next(iter(results.values())):
        rows.append([system, *(f"{scores[system]:.3f}" for scores in results.values())])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds one BEIR folder for each set")
    parser.add_argument("--work", type=Path, default=Path("build/quality"))
    parser.add_argument("--sets", nargs="*", help="by default, all")
    parser.add_argument("--split", default="test")
    parser.add_argument("--model", default="multilingual")
    parser.add_argument("--questions", type=int, help="only the first N of each project")
    parser.add_argument("--skip-projects", type=int, default=0, help="leave out the first N conversations")
    parser.add_argument("--only-rmem", action="store_true", help="no baselines and no ablations")
    parser.add_argument("--rerank", action="store_true", help="add a row with the cross-encoder")
    parser.add_argument("--chart", type=Path, help="write a chart to this SVG or PNG file")
    options = parser.parse_args()
    folders = sorted(path.parent for path in options.folder.glob("*/corpus.jsonl"))
    folders = [folder for folder in folders if not options.sets or folder.name in options.sets]
    if not folders:
        parser.error(
            f"{options.folder} holds no such set; each is a folder with corpus.jsonl, queries.jsonl and qrels/"
        )
    provider = Provider(Config(Path(), model=options.model))
    if not (embedder := provider.wait(print)):
        parser.error(" ".join(provider.notices()))
    results = {}
    for folder in folders:
        results[folder.name] = evaluate(folder, Remembering(embedder), options)
        print(folder.name, json.dumps(results[folder.name]), flush=True)
    print(as_table(results))
    if options.chart:
        draw_quality(results, MEASURES, options.chart)


if __name__ == "__main__":
    main()
