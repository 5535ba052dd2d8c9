import errno
import json
import shutil
import subprocess
import sys
import tempfile
from array import array
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import reliability, synthetic
from rmem_graph import Memory, RmemError
from rmem_graph.index.store import FORMAT, Store
from rmem_graph.results import to_json


def entry(number):
    return f"## 2026-03-01 {number // 60:02}:{number % 60:02}\n\n**Session Goal**: Run number {number}\n\n---\n\n"


def test_appending_one_entry_embeds_only_that_entry(write, root, memory, embedder):
    write({"memory/devlog.md": "".join(map(entry, range(500)))})
    assert memory.index().embedded_now == 500
    write({"memory/devlog.md": "".join(map(entry, range(501)))})
    embedder.texts.clear()
    assert Memory(root, embedder=embedder).index().embedded_now == 1
    assert ["Run number 500" in text for text in embedder.texts] == [True]


def test_a_rename_or_an_undone_edit_embeds_nothing(write, root, memory, embedder):
    write({"a.md": "Untitled text.", "b.md": "# B\nFirst."})
    memory.index()
    write({"b.md": "# B\nSecond."})
    memory.index()
    (root / "a.md").rename(root / "c.md")
    write({"b.md": "# B\nFirst."})
    assert Memory(root, embedder=embedder).index().embedded_now == 0


PATHS = [
    "memory/devlog.md",
    "findings.md",
    "wiki/ideas/a.md",
    "wiki/claims/a.md",
    "PLAN.md",
    "PLAN_20260301.md",
    "wiki/graph/edges.jsonl",
]
TEXTS = [
    entry(1),
    entry(1) + entry(2),
    "---\nstatus: failed\n---\n# Rain gate\nSee [[a]].",
    "# Other\nThe Rain gate and claim:a.",
    '{"from": "exp:e", "to": "claim:a", "type": "invalidates"}',
    None,
]


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from(PATHS), st.sampled_from(TEXTS)), min_size=1, max_size=8))
def test_an_incremental_index_equals_a_rebuild(edits):
    def seen(memory):
        pages = [memory.show(record.id) for record in memory.list().records]
        return to_json([pages, memory.ask("rain gate run"), memory.pack().text])

    with tempfile.TemporaryDirectory() as folder:
        root, embedder = Path(folder), synthetic.RandomVectors()
        memory = Memory(root, embedder=embedder)
        for path, text in edits:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text) if text else (root / path).unlink(missing_ok=True)
            memory.index()
        incremental = seen(memory)
        (root / ".rmem").mkdir(exist_ok=True)
        assert reliability.equals_a_rebuild(root)
        assert incremental == seen(Memory(root, embedder=embedder))


def test_a_new_model_re_embeds_even_at_the_same_dimension(write, root, memory, embedder):
    write({"a.md": "Text."})
    memory.index()
    assert Memory(root, embedder=type(embedder)("other")).index().embedded_now == 1
    assert json.loads((root / ".rmem/index/format.json").read_text()) == {"format": FORMAT, "model": "other"}


def test_useful_records_are_embedded_first(write, memory, embedder):
    write({"a.md": "A loose note.", "wiki/papers/p.md": "A paper.", "wiki/gap_map.md": "## G1 — A gap\nx"})
    memory.index()
    assert embedder.texts == ["A gap\nx", "A paper.", "A loose note."]


def test_indexing_shows_progress_with_time_left(example, memory):
    lines = []
    memory.index(progress=lines.append)
    assert lines[0].startswith("Keywords ready")
    assert lines[-1].endswith("0:00 left")


def test_an_interrupted_run_resumes_where_it_stopped(example, embedder, monkeypatch):
    class Interrupted(type(embedder)):
        def embed(self, texts, *, query=False):
            if len(self.texts) > 150:
                raise KeyboardInterrupt
            return super().embed(texts)

    with pytest.raises(KeyboardInterrupt):
        Memory(example, embedder=Interrupted()).index()
    report = Memory(example, embedder=embedder).index()
    assert 0 < report.embedded_now < report.chunks - 50
    assert report.vector_coverage == 1


def test_a_killed_indexer_leaves_an_index_that_heals(tmp_path):
    root = synthetic.write_project(tmp_path / "generated", 100)
    assert reliability.kill_indexers(root, 3) == {"kills": 3, "notes_changed": 0, "unhealed": 0}


@pytest.mark.parametrize(
    "pattern",
    ["index/chunks.lance/data/*", "index/vectors*/data/*", "index/*/_versions/*", "index/format.json", "records.json"],
)
def test_a_damaged_index_heals(example, memory, embedder, pattern):
    memory.index()
    expected = memory.ask("faint calls")
    damaged = list((example / ".rmem").glob(pattern))
    assert damaged
    for path in damaged:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    Memory(example, embedder=embedder).index()
    healed = Memory(example, embedder=embedder)
    assert healed.index().embedded_now == 0
    assert healed.ask("faint calls") == expected


def test_an_index_deleted_under_a_running_process_is_written_again(example, memory, embedder):
    memory.index()
    shutil.rmtree(example / ".rmem")
    memory.index()
    assert Memory(example, embedder=embedder).index().embedded_now == 0
    assert (example / ".rmem/.gitignore").read_text() == "*\n"


def test_a_newer_format_is_left_alone_until_the_user_rebuilds(write, root, memory, embedder):
    write({"a.md": "Text.", ".rmem/index/format.json": json.dumps({"format": FORMAT + 1})})
    with pytest.raises(RmemError, match=r"newer rmem.*--rebuild"):
        memory.ask("text")
    assert json.loads((root / ".rmem/index/format.json").read_text())["format"] == FORMAT + 1
    assert memory.index(rebuild=True).chunks == 1


def test_the_terms_of_format_1_do_not_change():
    """The index stores these numbers. If they must change, raise FORMAT and drop the chunks table of older ones."""
    from rmem_graph.index.terms import packed_term_ids, term_id, terms

    found = terms("Regularised RainNet runs: MCIB_v1.3 雨声模型")
    assert found == ["regular", "rainnet", "rain", "net", "run", "mcib", "v1", "3", "mcib_v1.3", "雨声", "声模", "模型"]
    for text in ("Regularised RainNet runs: MCIB_v1.3", "Café ﬁt —x 雨声"):
        assert array("I", packed_term_ids(text)).tolist() == [term_id(term) for term in terms(text)]
    assert (FORMAT, term_id("run")) == (1, 1349952704)


def test_a_read_only_project_keeps_its_index_in_the_cache(example, isolated, memory):
    example.chmod(0o555)
    try:
        assert memory.ask("faint calls").hits
        assert not (example / ".rmem").exists()
        assert list(isolated.glob("**/projects/*/index/format.json"))
    finally:
        example.chmod(0o755)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a file-size limit")
def test_a_disk_that_takes_no_more_still_answers_and_loses_nothing(example, rmem):
    import resource

    def run(*arguments):
        limit = (2000, 2000)
        return subprocess.run(
            rmem.line(*arguments),
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
        )

    before = (example / "memory/devlog.md").read_bytes()
    asked, indexed, logged = run("ask", "faint calls"), run("index"), run("log", "note", "One more.")
    assert (asked.returncode, indexed.returncode, logged.returncode) == (0, 1, 1)
    assert "faint" in asked.stdout
    assert "could not be saved" in asked.stderr
    assert "Traceback" not in indexed.stderr + logged.stderr
    assert rmem.json("index")["problems"] == []
    assert (example / "memory/devlog.md").read_bytes() == before


def test_the_index_stays_small_over_many_edits(write, root, memory):
    for number in range(60):
        write({"a.md": f"Edit {number}."})
        memory.index()
    assert len(list((root / ".rmem/index").rglob("*"))) < 150
    assert len(Store(root / ".rmem/index", "tiny").read_terms()) == 1


def test_the_space_of_old_vectors_is_given_back(root, monkeypatch):
    monkeypatch.setattr("rmem_graph.index.store._SPARE_VECTORS", 100)
    memory, sizes = Memory(root, embedder=synthetic.RandomVectors()), []
    for draft in range(7):
        (root / "a.md").write_text(
            "".join(f"# Part {part}\n\nDraft {draft} of part {part}.\n\n" for part in range(100))
        )
        assert memory.index().embedded_now == 100
        sizes.append(sum(path.stat().st_size for path in (root / ".rmem/index").rglob("*.lance") if path.is_file()))
    assert max(sizes) < 2.5 * sizes[0]


def test_a_failed_compaction_shows_in_doctor(write, memory, monkeypatch):
    from lancedb.table import LanceTable

    def fail(*_, **__):
        raise OSError(errno.EIO, "input/output error")

    monkeypatch.setattr(LanceTable, "optimize", fail)
    for number in range(20):
        write({"a.md": f"Edit {number}."})
        memory.index()
    (fault,) = [check for check in memory.doctor().checks if not check.ok]
    assert "Compaction failed" in fault.remedy


def test_hosts_that_share_a_project_and_an_index_never_corrupt_it(example, tmp_path, rmem, monkeypatch, write):
    monkeypatch.setenv("RMEM_INDEX_DIR", str(tmp_path / "scratch"))
    hosts = []
    for number in range(4):
        write({f"host{number}.md": f"Written on host {number}."})
        monkeypatch.setenv("RMEM_CACHE_DIR", str(tmp_path / f"cache{number}"))
        hosts.append(subprocess.Popen(rmem.line("index"), stdout=subprocess.DEVNULL))
    assert [host.wait() for host in hosts] == [0] * 4
    rmem("index")
    (folder,) = (tmp_path / "scratch").glob("*/index")
    shared = set(Store(folder, "none").read_terms())
    rmem("index", "--rebuild")
    assert shared == set(Store(folder, "none").read_terms()) != set()
    assert not (example / ".rmem").exists()
