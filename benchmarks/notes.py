"""Quality on research projects with labelled questions: `python -m benchmarks.notes examples benchmarks/labels`.

The first folder holds one sub-folder a project; they are copied to --work. In the second, `questions.jsonl` gives each
question's facts as lists of alternative quotations (none if it is unanswerable), `retry.jsonl` gives proposals and the
path of the dead end that each repeats (null if it is new), and `standing.jsonl` gives the standing of pages.
"""

import argparse
import json
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields, replace
from pathlib import Path
from statistics import mean
from typing import Any

from rmem_graph import Memory
from rmem_graph.retrieve.rules import Rules

Row = dict[str, Any]
Figures = Iterator[tuple[str, float]]

_IGNORED = re.compile(r"[*`\s]")


def _found(facts: list[list[str]], text: str) -> float:
    bare = _IGNORED.sub("", text).casefold()
    return mean(any(_IGNORED.sub("", quotation).casefold() in bare for quotation in fact) for fact in facts)


def questions(memory: Memory, rows: list[Row]) -> Figures:
    for row in rows:
        answer = memory.ask(row["question"], budget=4000)
        if not row["facts"]:
            yield "Unanswerable questions flagged", not answer.confident
            continue
        yield "Facts in `ask --budget 4000`", _found(row["facts"], answer.text)
        yield "Facts in `pack QUESTION`", _found(row["facts"], memory.pack(row["question"]).text)
        yield "Answerable questions confident", answer.confident


def retry(memory: Memory, rows: list[Row]) -> Figures:
    for row in rows:
        result = memory.tried(row["proposal"], limit=3)
        if row["path"]:
            yield (
                "Repeats caught by `tried`",
                result.tried and any(match.path == row["path"] for match in result.matches),
            )
        else:
            yield "New ideas passed by `tried`", not result.tried


def standing(memory: Memory, rows: list[Row]) -> Figures:
    pages = {record.path: record.standing for record in memory.list(kind=["idea", "claim"]).records}
    yield from (("Standing right", pages.get(row["path"]) == row["standing"]) for row in rows if row["sure"])


def ablations(memory: Memory, rows: list[Row]) -> Figures:
    for rule in fields(Rules):
        memory._rules = replace(Rules(), **{rule.name: 0})
        for row in (row for row in rows if row["facts"]):
            yield f"without {rule.name}", _found(row["facts"], memory.ask(row["question"], budget=4000).text)
    memory._rules = Rules()


def reranked(memory: Memory, rows: list[Row]) -> Figures:
    for row in (row for row in rows if row["facts"]):
        yield "with --rerank", _found(row["facts"], memory.ask(row["question"], budget=4000, rerank=True).text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--work", type=Path, default=Path("build/notes"))
    parser.add_argument("--ablate", action="store_true", help="add the facts in `ask` without each rule")
    parser.add_argument("--rerank", action="store_true", help="add them with the cross-encoder")
    options = parser.parse_args()
    parts = [(questions, "questions"), (retry, "retry"), (standing, "standing")]
    parts += [(ablations, "questions")] * options.ablate + [(reranked, "questions")] * options.rerank
    figures: dict[str, list[float]] = defaultdict(list)
    for folder in sorted(path for path in options.projects.iterdir() if path.is_dir()):
        if not (copy := options.work / folder.name).exists():
            shutil.copytree(folder, copy)
        memory = Memory(copy)
        memory.index()
        for measure, name in parts:
            rows = map(json.loads, (options.labels / f"{name}.jsonl").read_text("utf-8").splitlines())
            for figure, value in measure(memory, [row for row in rows if row["project"] == folder.name]):
                figures[figure].append(value)
    print("| Figure | Mean | Cases |\n|---|---|---|")
    for figure, values in figures.items():
        print(f"| {figure} | {mean(values):.3f} | {len(values)} |")


if __name__ == "__main__":
    main()
