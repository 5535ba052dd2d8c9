"""The model runtimes: ONNX Runtime for CPUs, and sentence-transformers as the reference and for GPUs."""

import os
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rmem_graph.embed.model import MAX_TOKENS, ModelSpec

_MAX_THREADS = 8


def default_threads() -> int:
    """All cores of a small machine, half of a laptop's, and never more than eight of a shared server's."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, max(2, cores // 2), _MAX_THREADS)


def lower_priority() -> None:
    """Let the calling thread yield to interactive work. Only Linux gives threads a priority of their own."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)


def unit(vectors: Any) -> NDArray[np.float32]:
    matrix = np.nan_to_num(np.asarray(vectors, dtype=np.float32))
    return np.asarray(matrix / np.maximum(np.linalg.norm(matrix, axis=-1, keepdims=True), 1e-9), dtype=np.float32)


def open_session(path: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


class OnnxEmbedder:
    """One unpadded, single-threaded call a text, spread over a pool: faster on CPUs than padded batches.

    A text's vector then does not depend on its batch. A question runs on its caller's thread, ahead of the pool.
    """

    def __init__(self, name: str, folder: Path, prompts: dict[str, str], threads: int) -> None:
        from tokenizers import Tokenizer

        self.name = name
        self._prompts = prompts
        self._session = open_session(folder / "model.onnx")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._pool = ThreadPoolExecutor(threads, "rmem-embed", lower_priority)

    def _run(self, text: str) -> Any:
        ids = np.array([self._tokenizer.encode(text).ids or [0]], dtype=np.int64)
        return self._session.run(None, {"ids": ids})[0][0]

    def embed(self, texts: Sequence[str], *, query: bool = False) -> NDArray[np.float32]:
        prompted = [self._prompts["query" if query else "document"] + text.strip() for text in texts]
        spread = map if query and len(texts) == 1 else self._pool.map
        return unit(list(spread(self._run, prompted)))


class ReferenceEmbedder:
    """sentence-transformers in float32. Models saved as bfloat16 run six times slower on most CPUs as they load."""

    def __init__(self, spec: ModelSpec, device: str) -> None:
        import torch
        from sentence_transformers import SentenceTransformer

        self.name = spec.name
        options: dict[str, Any] = {
            "device": device,
            "trust_remote_code": False,
            "model_kwargs": {"dtype": torch.float32},
        }
        try:
            self.model = SentenceTransformer(spec.source, local_files_only=True, **options)
        except Exception:  # not downloaded, or only in part; loaders raise many types for that
            self.model = SentenceTransformer(spec.source, **options)
        self.model.max_seq_length = min(self.model.max_seq_length or MAX_TOKENS, MAX_TOKENS)
        known = self.model.prompts
        default = known.get(self.model.default_prompt_name or "") or ""
        self.prompts = {
            "query": known.get("query") or default,
            "document": known.get("document") or known.get("passage") or known.get("corpus") or default,
        }
        self._turn = threading.Lock()

    def embed(self, texts: Sequence[str], *, query: bool = False) -> NDArray[np.float32]:
        prompt = self.prompts["query" if query else "document"]
        with self._turn:
            return unit(self.model.encode([text.strip() for text in texts], prompt=prompt, show_progress_bar=False))


def best_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


class Reranker:
    """A cross-encoder, which reads question and passage together."""

    def __init__(self, model: str) -> None:
        from sentence_transformers import CrossEncoder

        self._model = CrossEncoder(model, trust_remote_code=False, max_length=MAX_TOKENS)
        self._turn = threading.Lock()

    def score(self, question: str, passages: Sequence[str]) -> NDArray[np.float32]:
        with self._turn:
            pairs = [(question, passage) for passage in passages]
            return np.asarray(self._model.predict(pairs, batch_size=8, show_progress_bar=False), dtype=np.float32)
