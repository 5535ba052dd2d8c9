"""Generated projects of any size, for measuring time and memory. Their words follow English frequencies."""

import random
import zlib
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cache
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rmem_graph import Memory
from rmem_graph.config import DEFAULT_MODEL

CHUNKS_PER_FILE = 25
BYTES_PER_CHUNK = 340

_DIMENSIONS = 384


@cache
def _vocabulary() -> tuple[list[str], list[float]]:
    from wordfreq import get_frequency_dict

    known = {
        word: share for word, share in get_frequency_dict("en", "small").items() if word.isalpha() and word.isascii()
    }
    return list(known), list(accumulate(known.values()))


def sentence(rng: random.Random, length: int = 15) -> str:
    words, weights = _vocabulary()
    return " ".join(rng.choices(words, cum_weights=weights, k=length)).capitalize() + "."


def questions(count: int) -> list[str]:
    rng = random.Random(7)
    return [f"Why {sentence(rng, 10).lower()[:-1]}?" for _ in range(count)]


def write_project(root: Path, chunks: int) -> Path:
    """Dated notes that link to each other, and one idea page in ten. An existing project is kept."""
    if root.exists():
        return root
    rng = random.Random(chunks)
    files = max(chunks // CHUNKS_PER_FILE, 1)
    for number in range(files):
        paragraphs = [" ".join(sentence(rng) for _ in range(4)) for _ in range(CHUNKS_PER_FILE)]
        paragraphs[-1] += f" See [[page-{rng.randrange(files)}]]."
        body = "".join(
            f"## {sentence(rng, 3)}\n\n" * (index % 5 == 0) + f"{text}\n\n" for index, text in enumerate(paragraphs)
        )
        folder, fields = (
            ("research-wiki/ideas", f"outcome: {rng.choice(['negative', 'pending'])}\n")
            if number % 10 == 0
            else (f"notes/{number // 200}", "")
        )
        path = root / folder / f"page-{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            f"---\ndate: {date(2026, 1, 1) + timedelta(number % 300)}\n{fields}---\n# {sentence(rng, 7)}\n\n{body}",
            "utf-8",
        )
    return root


class RandomVectors:
    """Synthetic vectors under the default model's name. Searching them costs what searching real ones does."""

    name = DEFAULT_MODEL

    def embed(self, texts: Sequence[str], *, query: bool = False) -> NDArray[np.float32]:
        rows = np.stack(
            [np.random.default_rng(zlib.crc32(text.encode())).standard_normal(_DIMENSIONS) for text in texts]
        )
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True), np.float32)


def indexed_project(work: Path, chunks: int) -> Path:
    root = write_project(work / f"chunks-{chunks}", chunks)
    Memory(root, embedder=RandomVectors()).index()
    return root
