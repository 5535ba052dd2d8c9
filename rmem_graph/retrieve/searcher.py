"""A project made ready for one question: its view, its vectors and its model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from indexers.decoding import printable
from indexers.model import Kind
from rmem_graph.errors import RmemError, UsageError
from rmem_graph.graph.filters import Filters
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.index.engine import Engine
from rmem_graph.index.postings import Mask
from rmem_graph.index.store import Vectors
from rmem_graph.index.view import Placed, View
from rmem_graph.retrieve.confidence import is_confident
from rmem_graph.retrieve.ranking import Ranking, rank
from rmem_graph.retrieve.rules import Rules
from rmem_graph.workspace import Workspace

MAX_QUESTION_CHARS = 20_000
MODES = ("hybrid", "keyword", "vector")

_SECONDS_ALONE = 2.0  # spent on the backlog when no service will do it afterwards
_SECONDS_RESIDENT = 0.7
FRESH_CHUNKS = 64  # a backlog this short is an edit just made, and is worth waiting for
_RERANKED = 30


@dataclass(frozen=True, slots=True)
class Searcher:
    view: View
    placed: Placed
    engine: Engine
    coverage: float
    notices: list[str]
    mode: str = "hybrid"
    rules: Rules = field(default_factory=Rules)

    def query_vector(self, text: str) -> Vectors | None:
        """None when meaning cannot be compared."""
        usable = self.mode != "keyword" and len(self.placed.matrix) and text.strip()
        embedder = self.engine.provider.get() if usable else None
        return embedder.embed([text], query=True)[0] if embedder else None

    def word_vectors(self, words: Sequence[str]) -> Vectors:
        """Only for when `query_vector` gives one."""
        embedder = self.engine.provider.get()
        assert embedder
        return self.engine.word_vectors(words, embedder)

    def is_confident(self, ranking: Ranking | None, question: str) -> bool:
        return ranking is not None and is_confident(ranking, question, self.placed.typical_cosine)

    def allowed(self, filters: Filters, *, all_versions: bool = False) -> Mask:
        view = self.view
        if filters == Filters() and not all_versions:
            return view.current
        return np.array(
            [
                filters.admits(record, view.snapshot)
                and (all_versions or record.path not in view.snapshot.outdated)
                and (record.kind is not Kind.SESSION or Kind.SESSION in filters.kinds)
                for record in view.records
            ],
            np.bool_,
        )

    def rank(self, question: str, allowed: Mask | None = None, *, rerank: bool = False) -> Ranking | None:
        """None when there is nothing to search."""
        allowed = self.view.current if allowed is None else allowed
        if not allowed.any():
            return None
        rules = replace(self.rules, keyword=0) if self.mode == "vector" else self.rules
        ranking = rank(self.view, question, self.placed.cosines(self.query_vector(question)), allowed, rules)
        if rerank and len(top := ranking.top(_RERANKED)) > 1:
            logits = self.engine.provider.reranker().score(question, [self.view.text_at(position) for position in top])
            gains = np.zeros_like(ranking.scores)
            gains[top] = (logits - logits.min()) / max(float(logits.std()), 1e-6) * ranking.scores[top].std()
            ranking.add("rerank", gains)
        return ranking


def checked_question(text: str) -> str:
    if len(text) > MAX_QUESTION_CHARS:
        raise UsageError(f"The question has {len(text):,} characters; the limit is {MAX_QUESTION_CHARS:,}. Shorten it.")
    return printable(text)


def open_searcher(
    workspace: Workspace, snapshot: Snapshot, mode: str = "hybrid", *, all_versions: bool = False
) -> Searcher:
    """Index what is needed, but wait for vectors only briefly."""
    if mode not in MODES:
        raise UsageError(f"Unknown mode {mode!r}. Use {', '.join(MODES)}.")
    engine = workspace.engine()
    view = engine.view(snapshot)
    notices = workspace.notices(snapshot)
    if mode != "keyword" and view.chunks:
        embedder = engine.provider.wait(lambda _: None) if mode == "vector" else engine.provider.get()
        if mode == "vector" and not embedder:
            raise RmemError(" ".join(engine.provider.notices()) or 'The model is set to "none"; use --mode keyword.')
        if all_versions:
            engine.queue(old_versions=True)
        if not workspace.resident or mode == "vector":
            engine.embed(_SECONDS_ALONE)
        elif engine.backlog <= FRESH_CHUNKS:
            engine.embed(_SECONDS_RESIDENT)
        notices += engine.provider.notices()
        if embedder and (coverage := engine.coverage(view)) < 1:
            remedy = "the rest is on its way" if workspace.resident else "`rmem index` finishes the rest"
            notices.append(f"{coverage:.0%} of the notes can be searched by meaning so far; {remedy}.")
    if not workspace.resident:
        workspace.save_index()
    return Searcher(view, engine.placed(view), engine, engine.coverage(view), notices + workspace.warnings(), mode)
