"""BEIR-format sets, written out as the notes that a person would keep."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Project:
    """A folder of notes, the questions asked of it, and which document each line of each file came from."""

    files: dict[str, str] = field(default_factory=dict)
    owners: dict[str, dict[int, str]] = field(default_factory=dict)
    documents: dict[str, str] = field(default_factory=dict)
    questions: dict[str, str] = field(default_factory=dict)

    def add(self, path: str, text: str, document: str | None = None) -> None:
        before = self.files.get(path, "")
        first = before.count("\n") + 1
        self.files[path] = f"{before}{text}\n\n"
        if document:
            self.owners.setdefault(path, {}).update(dict.fromkeys(range(first, first + text.count("\n") + 1), document))

    def write(self, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True)
        for path, text in self.files.items():
            if not (root / path).exists() or (root / path).read_text("utf-8") != text:
                (root / path).write_text(text, "utf-8")


def _rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def judgements(folder: Path, split: str) -> dict[str, set[str]]:
    relevant = defaultdict(set)
    for line in (folder / "qrels" / f"{split}.tsv").read_text("utf-8").splitlines()[1:]:
        question, document, score = line.split("\t")
        if int(score) > 0:
            relevant[question].add(document)
    return dict(relevant)


def projects(folder: Path, split: str) -> dict[str, Project]:
    """One project with a note a document; or, for dialogues, one project a conversation, as one dated log.

    Of a question's metadata only the conversation is read, since the rest holds its answer.
    """
    found: dict[str, Project] = defaultdict(Project)
    session = None
    for number, row in enumerate(_rows(folder / "corpus.jsonl")):
        about = row.get("metadata", {})
        project = found[about.get("conversation", "notes")]
        project.documents[row["_id"]] = f"{row['title']}\n{row['text']}".strip()
        if "conversation" not in about:
            title = f"# {row['title']}\n\n" if row["title"] else ""
            project.add(f"{number:06}.md", title + row["text"], row["_id"])
            continue
        if session != (session := (about["conversation"], about["session"])):
            project.add("devlog.md", f"## {about['datetime'][:16].replace('T', ' ')}")
        for turn in [" ".join(row["text"].split())] if "turn" in about else filter(None, row["text"].split("\n")):
            project.add("devlog.md", turn, row["_id"])
    judged = judgements(folder, split)
    for row in _rows(folder / "queries.jsonl"):
        if row["_id"] in judged:
            found[row.get("metadata", {}).get("conversation", "notes")].questions[row["_id"]] = row["text"]
    return dict(found)
