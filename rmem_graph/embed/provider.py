"""Gets a project its embedder, and says why when there is none."""

import os
import platform
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable

from rmem_graph.config import Config
from rmem_graph.embed.model import NO_MODEL, Embedder, ModelSpec
from rmem_graph.embed.runtime import OnnxEmbedder, ReferenceEmbedder, Reranker, best_device, default_threads
from rmem_graph.errors import RmemError
from rmem_graph.processes import python_command, start_detached

_RETRY_SECONDS = 600
_GPU_WORTH_CHUNKS = 1000  # fewer are done on the CPU before torch has loaded


class Provider:
    """Questions always run on the CPU runtime. A GPU takes large backlogs, and is released afterwards."""

    def __init__(self, config: Config, given: Embedder | None = None) -> None:
        self.spec = ModelSpec.of(config.model)
        self.name = given.name if given else self.spec.name
        self.enabled = bool(given) or config.model != NO_MODEL
        self.threads = config.threads or default_threads()
        self.gpu_error: str | None = None
        self._config = config
        self._embedder = given
        self._gpu: Embedder | None = None
        self._no_gpu = bool(given) or config.device == "cpu" or (config.device == "auto" and not _may_have_gpu())
        self._reranker: Reranker | None = None
        self._export: subprocess.Popen[bytes] | None = None
        self._started = 0.0
        self._error: str | None = None
        self._lock = threading.Lock()

    def get(self) -> Embedder | None:
        """The embedder if it is prepared. If not, preparation starts in the background."""
        with self._lock:
            if self._embedder or not self.enabled:
                return self._embedder
            manifest = self.spec.manifest()
            if "runtime" in manifest:
                self._load(manifest["runtime"], manifest["prompts"])
            elif time.time() - max(manifest.get("time", 0), self._started) > _RETRY_SECONDS:
                self._prepare()
            return self._embedder

    def wait(self, say: Callable[[str], None]) -> Embedder | None:
        """The embedder, after preparing it if need be, even when that failed a moment ago."""
        with self._lock:
            if not self._embedder and self.enabled and "runtime" not in self.spec.manifest():
                self._prepare()
        if self._export and self._export.poll() is None:
            say(f"Preparing {self.spec.source}: a download and about a minute, once for all projects")
            self._export.wait()
        return self.get()

    def _prepare(self) -> None:
        if self._export and self._export.poll() is None:
            return
        self._started, self._error = time.time(), None
        try:
            self.spec.folder.mkdir(parents=True, exist_ok=True)
            self._export = start_detached(
                python_command("rmem_graph.embed.export", self.spec.source), str(self.spec.folder / "export.log")
            )
        except OSError as error:
            self._error = f"{error.filename}: {error.strerror}"

    def _load(self, runtime: str, prompts: dict[str, str]) -> None:
        try:
            if runtime.startswith("onnx"):
                self._embedder = OnnxEmbedder(self.name, self.spec.folder, prompts, self.threads)
            else:
                self._embedder = ReferenceEmbedder(self.spec, "cpu")
        except Exception as error:  # runtimes raise their own types for a damaged file; prepare it afresh
            self._error = str(error)[:200]
            if os.access(self.spec.folder, os.W_OK):
                (self.spec.folder / "manifest.json").unlink(missing_ok=True)

    def for_backlog(self, chunks: int) -> Embedder | None:
        """The embedder for this many waiting chunks."""
        cpu = self.get()
        if not chunks:
            self._gpu = None
        elif (
            cpu
            and not self._gpu
            and not self._no_gpu
            and (chunks >= _GPU_WORTH_CHUNKS or self._config.device != "auto")
        ):
            try:
                device = best_device() if self._config.device == "auto" else self._config.device
                self._gpu = ReferenceEmbedder(self.spec, device) if device != "cpu" else None
            except Exception as error:  # torch raises several types for a missing or full GPU
                self.gpu_error = str(error)[:200]
            self._no_gpu = not self._gpu
        return self._gpu or cpu

    def give_up_gpu(self, error: Exception) -> bool:
        """Whether a GPU was in use when `error` happened. The CPU takes over."""
        if not self._gpu:
            return False
        self._gpu, self._no_gpu, self.gpu_error = None, True, str(error)[:200]
        return True

    def gpu_use(self) -> str:
        if self._no_gpu:
            return "no GPU is used"
        return "a GPU is embedding the backlog" if self._gpu else "a GPU will take large backlogs, if torch can use it"

    def reranker(self) -> Reranker:
        with self._lock:
            try:
                self._reranker = self._reranker or Reranker(self._config.reranker)
            except Exception as error:  # as for the embedder
                cause = str(error).partition("\n")[0][:200]
                raise RmemError(
                    f"Cannot load the reranker {self._config.reranker}: {cause}. Go online once, or drop --rerank."
                ) from error
            return self._reranker

    def notices(self) -> list[str]:
        manifest = {} if self._embedder and not isinstance(self._embedder, ReferenceEmbedder) else self.spec.manifest()
        running = self._export is not None and self._export.poll() is None
        notices = (
            [f'The GPU could not be used ({self.gpu_error}), so the CPU is. Set device = "cpu".']
            if self.gpu_error
            else []
        )
        if self._embedder or not self.enabled or "runtime" in manifest:
            if cause := manifest.get("export_error"):
                notices.append(f"{self.spec.source} has no ONNX export ({cause}), so the slower reference runs it.")
        elif running:
            notices.append(
                f"{self.spec.source} is being prepared, once. Until then, answers use keywords and the graph."
            )
        else:
            cause = self._error or manifest.get("error") or f"see {self.spec.folder / 'export.log'}"
            notices.append(
                f"The model {self.spec.source} is not available ({cause}). Answers use keywords and the graph."
                " To get it, run `rmem index` once while online, or set RMEM_MODEL to a folder that holds it."
            )
        return notices


def _may_have_gpu() -> bool:
    """A guess that needs no torch."""
    return bool(shutil.which("nvidia-smi") or shutil.which("rocm-smi")) or (
        sys.platform == "darwin" and platform.machine() == "arm64"
    )
