import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexers.event_twins import count_once, settled
from rmem_graph.config import load_config
from rmem_graph.errors import RmemError
from rmem_graph.event_log import LOG, append_event, event_mode

TOKEN = "hf_" + "a1B2" * 8
FAILURE = {"session": "s", "event": "tool_failure", "tool": "Bash", "input_summary": "make", "error": "no rule"}


def logged(folder):
    return [json.loads(line) for line in (folder / LOG).read_bytes().splitlines()]


def line(second=0, **fields):
    return {"ts": f"2026-06-01T10:{second // 60:02}:{second % 60:02}Z", "session": "s", "tool": "Bash", **fields}


def test_an_event_goes_to_the_project_and_the_mirror_with_secrets_masked(root, isolated):
    append_event(str(root), FAILURE | {"input_summary": "x" * 280 + f" {TOKEN}", "error": f"bad {TOKEN}\ud800"})
    (local,), (mirrored,) = logged(root), logged(isolated)
    assert mirrored == local | {"project": "project"}
    assert "hf_" not in json.dumps(local) and local["error"].startswith("bad ‹masked›")


def test_a_long_error_keeps_its_first_and_last_lines(root):
    append_event(str(root), FAILURE | {"error": "Exit code 1\n" + "step\n" * 99_999 + "CUDA out of memory"})
    error = logged(root)[0]["error"]
    assert error.startswith("Exit code 1") and error.endswith("CUDA out of memory") and len(error) <= 1000


@pytest.mark.parametrize("rules", [None, "backups"])
def test_git_does_not_see_the_log(root, write, rules):
    subprocess.run(["git", "init", "-q", root], check=True)
    write({".aris/meta/.gitignore": rules} if rules else {})
    append_event(str(root), FAILURE)
    status = subprocess.run(["git", "status", "-suall"], cwd=root, capture_output=True, text=True).stdout
    assert status == ("?? .aris/meta/.gitignore\n" if rules else "")


def test_meta_keeps_no_text_and_off_writes_nothing(root, isolated, monkeypatch):
    monkeypatch.setenv("RMEM_EVENTS", "off")
    append_event(str(root), FAILURE)
    assert not list(root.iterdir()) and not list(isolated.iterdir())
    monkeypatch.setenv("RMEM_EVENTS", "meta")
    append_event(str(root), FAILURE)
    assert set(logged(root)[0]) == {"ts", "session", "event", "tool", "by"}


@pytest.mark.parametrize(
    "project",
    [b"", b'# events = "off"', b'events = "off"\r\n', b"  events='off' # private", 'events = "off"'.encode("utf-16")],
)
def test_the_mode_is_the_one_that_the_config_gives(root, write, tmp_path, monkeypatch, project):
    monkeypatch.setenv("RMEM_CONFIG_DIR", str(tmp_path))
    (tmp_path / "config.toml").write_text('events = "meta"\n')
    write({"rmem.toml": project})
    assert load_config(root).root == root  # the setting is one that the full parser accepts too
    assert event_mode(str(root)) != "full"


@pytest.mark.parametrize("setting", ['events = "none"', "events = off", "events = false"])
def test_a_misspelt_mode_logs_nothing(root, write, setting):
    write({"rmem.toml": setting})
    with pytest.raises(RmemError, match=r"rmem\.toml"):
        append_event(str(root), FAILURE)
    assert not (root / LOG).exists()


def test_a_link_out_of_the_project_is_not_followed(root, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (root / ".aris").symlink_to(outside)
    with pytest.raises(RmemError, match="outside the project"):
        append_event(str(root), FAILURE)
    assert not list(outside.iterdir())


def test_parallel_writers_lose_nothing_even_after_a_torn_line(root, write):
    write({LOG: '{"ts": "2026-'})
    code = "import sys; from rmem_graph.event_log import append_event\n"
    code += "for n in range(50): append_event(sys.argv[1], {'session': sys.argv[2], 'n': n, 'error': 'e' * 900})"
    writers = [subprocess.Popen([sys.executable, "-c", code, root, str(name)]) for name in range(6)]
    assert [writer.wait() for writer in writers] == [0] * 6
    events = [json.loads(text) for text in (root / LOG).read_text().splitlines()[1:] if text]
    assert len({(event["session"], event["n"]) for event in events}) == len(events) == 300


@pytest.mark.parametrize("order", [1, -1])
def test_twins_count_once_and_keep_the_error_text(order):
    theirs = line(0, event="tool_failure", input_summary=f"login {TOKEN[:9]}")
    ours = line(1, event="tool_failure", input_summary="login ‹masked› && train", error="denied", by="rmem")
    assert count_once([(1, theirs), (2, ours)][::order]) == [(2, ours)]


def test_a_failed_skill_is_a_failure_although_aris_calls_it_a_run():
    theirs = line(event="skill_invoke", tool="Skill", skill="plot", args="fast")
    ours = line(event="tool_failure", tool="Skill", skill="plot", error="unknown skill", by="rmem")
    assert count_once([(1, theirs), (2, ours)]) == [(2, ours | {"args": "fast"})]


@pytest.mark.parametrize(
    "other",
    [{}, {"by": "rmem", "session": "t"}, {"by": "rmem", "input_summary": "pwd"}, line(59, by="rmem"), {"ts": None}],
)
def test_repeats_and_different_events_are_not_twins(other):
    first = line(event="PostToolUse", input_summary="ls")
    assert len(count_once([(1, first), (2, first | other)])) == 2


@given(st.lists(st.tuples(st.integers(0, 6), st.booleans(), st.sampled_from("ab")), max_size=30), st.integers(1, 5))
def test_reading_in_batches_gives_the_same_events(steps, size):
    events, second = [], 0
    for number, (pause, ours, text) in enumerate(steps):
        second += pause
        events.append((number, line(second, event="PostToolUse", input_summary=text, by="rmem" if ours else None)))
    done, carried = [], []
    for start in range(0, len(events), size):
        carried += events[start : start + size]
        cut = settled(carried)
        done, carried = done + count_once(carried[:cut]), carried[cut:]
    assert done + count_once(carried) == count_once(events)
