import json
import subprocess

import pytest

from rmem_graph.errors import RmemError, UsageError


def test_a_call_is_saved_in_the_aris_layout_and_logged(rmem, root):
    flags = ("--skill", "novelty-check", "--purpose", "first pass", "--model", "m", "--thread-id", "t1")
    saved = rmem.json("trace", "save", *flags, "--prompt", "Is it new?", "--response", "-", stdin="评分：7/10\n")
    folder = (root / saved["path"]).parent
    request, meta, run = (
        json.loads((folder / name).read_text("utf-8"))
        for name in ("001-first-pass.request.json", "001-first-pass.meta.json", "run.meta.json")
    )
    assert (folder / "001-first-pass.response.md").read_text("utf-8") == "评分：7/10\n"
    assert {"call_number", "purpose", "timestamp", "tool", "model", "config", "files_referenced", "prompt"} == {
        *request
    }
    assert (meta["thread_id"], meta["status"], run["run_id"]) == ("t1", "ok", folder.name)
    event = json.loads((root / ".aris/meta/events.jsonl").read_text("utf-8"))
    assert (event["event"], root / event["trace_path"]) == ("review_trace", folder)
    assert [(it["id"], it["score"]) for it in rmem.json("trace", "list")["traces"]] == [(saved["id"], 7)]
    assert "Is it new?" in rmem("trace", "show", saved["id"]).stdout


def test_meta_mode_keeps_lengths_and_no_text_and_off_keeps_nothing(memory, root, monkeypatch):
    monkeypatch.setenv("ARIS_TRACE_MODE", "off")
    assert memory.trace.save(skill="a", purpose="b", prompt="private words").id is None
    assert not list(root.iterdir())
    monkeypatch.setenv("ARIS_TRACE_MODE", "meta")
    saved = memory.trace.save(skill="a", purpose="b", prompt="private words", response="private")
    assert json.loads((root / saved.path).read_text())["prompt_length"] == 13
    assert not [path for path in root.rglob("*") if path.is_file() and b"private" in path.read_bytes()]


def test_calls_saved_at_once_get_a_number_each(rmem, memory):
    line = rmem.line("trace", "save", "--skill", "a", "--purpose", "same", "--response")
    savers = [subprocess.Popen([*line, f"reply {number}"], stdout=subprocess.DEVNULL) for number in range(8)]
    assert [saver.wait() for saver in savers] == [0] * 8
    traces = memory.trace.list().traces
    assert sorted(it.id[-3:] for it in traces) == [f"{number:03d}" for number in range(1, 9)]
    assert len({memory.trace.show(it.id).response for it in traces}) == 8


def test_a_prompt_too_long_for_the_index_is_shown_whole(memory):
    memory.trace.save(skill="a", purpose="b", prompt="word " * 20_000 + "end", response="Score: 5/10")
    page = memory.trace.show()
    assert (len(page.prompt), page.purpose, page.score) == (100_003, "b", 5)


def test_traces_stay_out_of_git(memory, root):
    subprocess.run(["git", "init", "-q", root], check=True)
    memory.trace.save(skill="a", purpose="b", response="c")
    assert not subprocess.run(["git", "-C", root, "status", "--porcelain"], capture_output=True).stdout


def test_a_name_or_a_link_cannot_lead_a_trace_out_of_the_project(memory, root, tmp_path):
    with pytest.raises(UsageError, match="not a skill's name"):
        memory.trace.save(skill="../../../out", purpose="b")
    assert memory.trace.save(skill="a", purpose="../../b").path.endswith("/001-b.response.md")
    (outside := tmp_path / "outside" / "2020-01-01_run01").mkdir(parents=True)
    (root / ".aris/traces/linked").symlink_to(outside.parent)
    with pytest.raises(RmemError, match="outside the project"):
        memory.trace.save(skill="linked", purpose="b")
    memory.trace.prune(keep=0)
    assert list(outside.parent.rglob("*")) == [outside]


def test_prune_deletes_only_the_runs_asked_for(memory, write, root):
    write({f".aris/traces/a/2020-0{month}-01_run01/001-x.response.md": "old" for month in (1, 2, 3)})
    memory.trace.save(skill="a", purpose="b", response="new")
    with pytest.raises(UsageError):
        memory.trace.prune()
    assert len(memory.trace.prune(until="30d", dry_run=True).runs) == 3
    assert [run[-16:-6] for run in memory.trace.prune(until="30d", keep=2).runs] == ["2020-01-01", "2020-02-01"]
    assert len(memory.trace.list().traces) == 2


def test_one_file_may_be_given_without_a_list(memory):
    memory.trace.save(skill="a", purpose="b", response="Score: 5/10", files="paper.tex")
    assert memory.trace.show().files_referenced == ["paper.tex"]
