"""Shared fixtures. Tests use real files, real LanceDB and real subprocesses; most use a tiny embedder."""

import json
import os
import shutil
import subprocess
import sys
import time
import zlib
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from rmem_graph import Memory
from rmem_graph.config import DEFAULT_MODEL
from rmem_graph.embed.model import ModelSpec
from rmem_graph.index.terms import terms
from rmem_graph.places import cache_folder
from rmem_graph.processes import python_command
from rmem_graph.service import control

EXAMPLE = Path(__file__).parent.parent / "examples" / "birdsong"
RMEM = str(Path(sys.executable).with_name("rmem"))
MODELS = Path(cache_folder(), "models")
HF_HOME = os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


class TinyEmbedder:
    """Hashes words into a small vector, and remembers which texts it was given."""

    def __init__(self, name="tiny"):
        self.name = name
        self.texts = []

    def embed(self, texts, *, query=False):
        if not query:
            self.texts += texts
        vectors = np.full((len(texts), 2048), 1e-3, np.float32)
        for row, text in enumerate(texts):
            for term in terms(text):
                vectors[row, zlib.crc32(f"{self.name}{term}".encode()) % 2048] += 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """A home of its own for each test, with no model and no service unless it asks for them."""
    home = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(("RMEM_", "XDG_", "ARIS_", "CLAUDE_"))]:
        monkeypatch.delenv(name)
    for name, value in {
        "HOME": home,
        "USERPROFILE": home,
        "HF_HOME": HF_HOME,
        "RMEM_MODEL": "none",
        "RMEM_NO_SERVICE": 1,
    }.items():
        monkeypatch.setenv(name, str(value))
    return home


@pytest.fixture
def root(tmp_path):
    """The folder of the project under test, empty at first."""
    (folder := tmp_path / "project").mkdir()
    return folder


@pytest.fixture
def write(root):
    """`write({"notes/a.md": text or bytes})`. Text is dedented."""

    def write_files(files):
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())

    return write_files


@pytest.fixture
def example(root):
    """Fills the project with a copy of the example."""
    shutil.copytree(EXAMPLE, root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".rmem", "query_pack.md"))
    return root


@pytest.fixture
def embedder():
    return TinyEmbedder()


@pytest.fixture
def memory(root, embedder):
    return Memory(root, embedder=embedder)


@pytest.fixture
def real_model(isolated, monkeypatch):
    """The default model, prepared once in the developer's own cache."""
    MODELS.mkdir(parents=True, exist_ok=True)
    Path(cache_folder()).mkdir(parents=True, exist_ok=True)
    Path(cache_folder(), "models").symlink_to(MODELS)
    monkeypatch.delenv("RMEM_MODEL")
    spec = ModelSpec.of(DEFAULT_MODEL)
    if "runtime" not in spec.manifest():
        subprocess.run(python_command("rmem_graph.embed.export", DEFAULT_MODEL), check=True, capture_output=True)
    assert "runtime" in spec.manifest(), spec.manifest()
    return spec


@pytest.fixture
def service(root, isolated, monkeypatch):
    """Lets commands start the project's service, and stops it afterwards."""
    monkeypatch.delenv("RMEM_NO_SERVICE")
    yield
    control.stop(str(root.resolve()))


class Command:
    """The installed `rmem`, run on the project. It must exit with `code`, and never shows a traceback."""

    executable = RMEM

    def __init__(self, root):
        self.root = root

    def line(self, *arguments):
        return [RMEM, "-C", str(self.root), *map(str, arguments)]

    def __call__(self, *arguments, code=0, stdin=""):
        done = subprocess.run(self.line(*arguments), input=stdin, capture_output=True, encoding="utf-8", timeout=300)
        assert "Traceback" not in done.stderr and "Error: unexpected" not in done.stderr, done.stderr
        assert done.returncode == code, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


@pytest.fixture
def rmem(root):
    return Command(root)


@pytest.fixture
def eventually():
    """`eventually(condition)` waits until it is true, and returns its value."""

    def wait(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, "the condition never held"
            time.sleep(0.05)
        return value

    return wait
