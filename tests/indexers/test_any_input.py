"""Fuzzing, and input past each limit."""

import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexers import limits
from indexers.table import index_file, indexer_for
from rmem_graph.graph.snapshot import resolve
from rmem_graph.index.chunks import chunk_record

EXAMPLE = Path(__file__).parents[2] / "examples" / "birdsong"
SAMPLES = {
    path: file.read_text("utf-8")
    for file in sorted(EXAMPLE.rglob("*.*"))
    if indexer_for(path := file.relative_to(EXAMPLE).as_posix()) and "/papers/" not in path
} | {
    "w/graph/edges.json": '{"links": [{"source": "a", "target": "b"}]}',
    "experiment_queue/1/queue_state.json": '{"jobs": [{"id": "a"}]}',
}
PIECES = [
    *(
        "\n",
        "\n\n",
        "---\n",
        "```\n",
        "## ",
        "# ",
        "| ",
        "|---|",
        '"',
        ",",
        "{",
        "}",
        "[",
        "]",
        "[[",
        "]]",
        "**",
        ": ",
        "- [x] ",
    ),
    *(
        "<!--",
        "-->",
        "<details>\n",
        "2026-13-45",
        "2026-03-01 99:99",
        "G1",
        "Round 1",
        "中文",
        "\x1b[2J",
        "\x00",
        "&a ",
        "*a",
        "\\ud800",
    ),
    *("null", "[]", "1e999", "²", "İ", "Score: 1/0", "## Eliminated ideas\n", "? [a]\n", "\u2028"),
]


def assert_readable(path, data):
    parsed = index_file(path, data)
    for record in resolve({path: parsed}).records.values():
        assert 1 <= record.start_line <= record.end_line <= len(data.splitlines()) + 1
        assert "\x1b" not in record.text + record.title
        assert all(chunk.embedded(record).encode() is not None for chunk in chunk_record(record))


@settings(max_examples=600)
@given(
    st.sampled_from(sorted(SAMPLES)),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 60), st.sampled_from(PIECES)), max_size=8),
)
def test_a_mangled_file_never_crashes_its_indexer(path, edits):
    text = SAMPLES[path]
    for place, length, piece in edits:
        start = int(place * len(text))
        text = text[:start] + piece + text[start + length :]
    assert_readable(path, text.encode())


@settings(max_examples=300)
@given(
    st.sampled_from(sorted(SAMPLES)),
    st.binary(max_size=200) | st.lists(st.sampled_from(PIECES)).map("".join).map(str.encode),
)
def test_arbitrary_bytes_never_crash_an_indexer(path, data):
    assert_readable(path, data)


@pytest.mark.parametrize(
    "piece", ["[", "[[a", "*", " ", "a:", "|", "<!--\n", "```\n", "1", "token ", "-", "(", "<details>\n", "{,", "a-"]
)
def test_repetition_takes_linear_time(piece):
    line = piece * (45_000 // len(piece) // (5 if "\n" in piece else 1))
    started = time.process_time()
    for path in (
        "a.md",
        "memory/decisions.md",
        "memory/experiments.csv",
        "research-wiki/ideas/a.md",
        "research-wiki/gap_map.md",
    ):
        assert_readable(path, f"notes,metrics\n## 2026-03-01\n**Alternatives**: {line}\n- {line}\n{line}".encode())
    assert time.process_time() - started < 20  # quadratic behaviour takes minutes here


def test_an_overlong_line_is_skipped_and_named():
    parsed = index_file("a.md", b"kept\n" + b"x" * (limits.MAX_LINE_CHARS + 1) + b"\nalso kept")
    assert (parsed.records[0].text, parsed.problems[0].line) == ("kept\n\nalso kept", 2)


@pytest.mark.skipif(sys.platform != "linux", reason="needs an address-space limit")
def test_bombs_are_refused_under_a_memory_cap():
    script = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))
from indexers.table import index_file
laughs = "a0: &a0 [x, x]\\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\\n" for n in range(1, 12))
for path, text in [
    ("a.md", f"---\\n{laughs}---\\nbody"),
    ("a.md", "---\\na: &a [*a]\\n---\\nbody"),
    ("a.md", "---\\na: " + "[" * 20000 + "]" * 20000 + "\\n---\\nbody"),
    ("REVIEW_STATE.json", "[\\n" * 200000),
    ("w/graph/edges.jsonl", "[" * 40000),
]:
    print(len(index_file(path, text.encode()).problems))
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
        == ["1"] * 5
    )
