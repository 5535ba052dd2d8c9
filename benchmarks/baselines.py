"""What one gets without rmem: each library as it comes, over whole documents."""

import hashlib
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from rmem_graph.embed.model import Embedder

Search = Callable[[str], list[str]]

_DEPTH = 10
_CHINESE = re.compile(r"[\u4e00-\u9fff]+")


def _with_bigrams(text: str) -> str:
    """bm25s splits on spaces, which Chinese lacks."""
    return _CHINESE.sub(lambda run: f" {' '.join(run[0][i : i + 2] for i in range(len(run[0])))} ", text)


def bm25(documents: Mapping[str, str]) -> Search:
    import bm25s
    import Stemmer

    def tokens(texts: list[str]) -> Any:
        spaced = list(map(_with_bigrams, texts))
        return bm25s.tokenize(spaced, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)

    names, index = list(documents), bm25s.BM25()
    index.index(tokens(list(documents.values())), show_progress=False)
    depth = min(_DEPTH, len(names))
    return lambda question: [names[i] for i in index.retrieve(tokens([question]), k=depth, show_progress=False)[0][0]]


def stock_table(folder: Path, name: str, rows: Callable[[], Any]) -> Any:
    """A table of `id`, `text` and `vector` with LanceDB's default keyword index; made once, then reused."""
    import lancedb
    from lancedb.index import FTS

    database = lancedb.connect(folder)
    table = database.open_table(name) if (folder / f"{name}.lance").exists() else database.create_table(name, rows())
    if not table.list_indices():
        table.create_index("text", config=FTS())
    return table


def stock_hybrid(table: Any, question: str, vector: Any) -> list[str]:
    """Reciprocal rank fusion, LanceDB's default. A quoted phrase would raise, so quotes are removed."""
    query = table.search(query_type="hybrid").vector(vector).text(question.replace('"', " "))
    return list(query.limit(_DEPTH).to_arrow()["id"].to_pylist())


def lancedb_searches(documents: Mapping[str, str], embedder: Embedder, folder: Path) -> tuple[Search, Search]:
    """Vectors alone, and the stock hybrid query."""

    def rows() -> list[dict[str, Any]]:
        vectors = embedder.embed(list(documents.values()))
        return [
            {"id": name, "text": text, "vector": vector}
            for (name, text), vector in zip(documents.items(), vectors, strict=True)
        ]

    table = stock_table(folder, hashlib.sha256(repr((embedder.name, documents)).encode()).hexdigest()[:16], rows)

    def alone(question: str) -> list[str]:
        return list(table.search(embedder.embed([question], query=True)[0]).limit(_DEPTH).to_arrow()["id"].to_pylist())

    return alone, lambda question: stock_hybrid(table, question, embedder.embed([question], query=True)[0])
