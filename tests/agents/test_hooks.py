import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

from rmem_graph.agents import recall as recalling
from rmem_graph.agents.health import recent_failures, record_failure
from rmem_graph.agents.payloads import event_of
from rmem_graph.agents.state import hook_file
from rmem_graph.event_log import LOG
from rmem_graph.pack.budget import estimate_tokens
from rmem_graph.service import control
from rmem_graph.service.address import make_service_folder, service_file, signature
from rmem_graph.service.client import Client
from rmem_graph.smalltalk import has_subject, only_asks

BASH = {"tool_name": "Bash", "tool_input": {"command": "python train.py"}}
DEAD_END = "Let's try focal loss to deal with the class imbalance"
QUESTION = "How much power does the int8 detector draw on the board?"


def imported(root, payload):
    code = "import sys; from rmem_graph.cli import main; main(); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", code, "hook"], input=json.dumps(payload), cwd=root, capture_output=True, text=True
    )
    return set(done.stderr.split())


def test_a_replayed_session_is_briefed_warned_left_in_peace_and_logged(
    example, real_model, service, hook, events, eventually
):
    brief = hook("SessionStart", source="startup", model="some-model")
    assert "72-hour soak test" in brief and "Focal loss" in brief
    eventually(lambda: control.status(str(example))["running"])
    Client(str(example)).call("index")

    warning = hook("UserPromptSubmit", prompt=DEAD_END)
    assert "dead end" in warning and "findings.md:12" in warning and "0.52 to 0.48" in warning
    assert hook("UserPromptSubmit", prompt="thanks, go on") == ""
    assert hook("UserPromptSubmit", prompt="What is a good recipe for sourdough bread?") == ""
    assert "0.74 Wh" in hook("UserPromptSubmit", prompt=QUESTION)
    assert hook("UserPromptSubmit", prompt=QUESTION) == ""
    assert hook("PostToolUse", **BASH, tool_response={"stdout": "done"}) == ""
    assert hook("PostToolUseFailure", **BASH, error="Exit code 1\nCUDA out of memory") == ""
    assert hook("PostToolUse", tool_name="Skill", tool_input={"skill": "rmem-ideate", "args": "wind"}) == ""
    assert hook("SessionStart", source="compact") == brief.replace("5 skill runs", "6 skill runs")
    assert "dead end" in hook("UserPromptSubmit", prompt=DEAD_END)
    assert hook("SessionEnd", reason="logout") == ""

    assert [event["event"] for event in events()] == [
        *("session_start", *["user_prompt"] * 5, "PostToolUse", "tool_failure", "skill_invoke"),
        *("session_start", "user_prompt", "session_end"),
    ]
    assert events()[7]["error"].endswith("CUDA out of memory")
    assert recent_failures(str(example)) == []


@pytest.mark.parametrize(
    "line", ["recall fell by {n} points at the river", "第{n}次实验的召回率下降", "😀" * 30 + "{n}"]
)
def test_the_brief_stays_under_each_agents_cap(write, hook, line):
    entries = (
        f"## [2026-03-{n % 28 + 1:02}] {line.format(n=n)} failed\n\n{line.format(n=n) * 9}\n" for n in range(300)
    )
    write({"findings.md": "\n".join(entries)})
    assert 1000 < len(hook("SessionStart").encode("utf-16-le")) / 2 <= 10_000
    assert 500 < estimate_tokens(hook("SessionStart", "--agent", "codex")) <= 2500


def test_the_brief_mentions_meta_optimize_only_when_it_is_due(example, hook):
    assert "rmem-meta-optimize" in hook("SessionStart")
    (example / ".aris/meta/.last_optimize").write_text("2026-07-01T00:00:00Z")
    assert "rmem-meta-optimize" not in hook("SessionStart")


def test_hooks_import_only_what_they_need(example):
    assert not {"click", "typing", "pathlib", "tomllib"} & imported(example, {"hook_event_name": "PostToolUse", **BASH})
    for payload in ({"hook_event_name": "SessionStart"}, {"hook_event_name": "UserPromptSubmit", "prompt": QUESTION}):
        modules = imported(example, payload)
        assert "rmem_graph.agents.warm" in modules
        assert not {"click", "numpy", "lancedb", "onnxruntime", "torch"} & modules


@pytest.mark.parametrize(
    "stdin",
    [
        b"",
        b"\xff\xfe not json",
        b"[" * 100_000,
        b'{"hook_event_name": ["SessionStart"], "cwd": 7}',
        b'{"hook_event_name": "PostToolUse", "tool_name": null, "tool_input": [1], "cwd": "\\u0000"}',
        b'{"hook_event_name": "UserPromptSubmit", "prompt": "/", "session_id": "../../x\\ud800"}',
        b'{"hook_event_name": "Stop"}',
    ],
    ids=range(7),
)
def test_a_hook_exits_0_and_prints_nothing_on_any_input(example, rmem, stdin):
    done = subprocess.run([rmem.executable, "hook", "--new", "--agent"], input=stdin, cwd=example, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"") and b"Traceback" not in done.stderr


def test_the_project_can_be_named(example, rmem, events):
    rmem("hook", "--new", stdin=json.dumps({"hook_event_name": "SessionEnd", "session_id": "live"}))
    assert [event["event"] for event in events()] == ["session_end"]


def test_outside_a_project_nothing_happens(root, write, isolated, service, hook):
    write({"README.md": "# Just code\n", ".git/HEAD": "ref: refs/heads/main\n"})
    for event in ("SessionStart", "UserPromptSubmit", "PostToolUse"):
        assert hook(event, prompt=QUESTION, **BASH) == ""
    assert sorted(os.listdir(root)) == [".git", "README.md"] and not os.listdir(isolated)


def test_events_go_to_the_project_that_the_agent_started_in(example, tmp_path, monkeypatch, hook, events):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(example / "notes"))
    hook("PostToolUse", **BASH, cwd=str(tmp_path))
    assert events()[0]["input_summary"] == "python train.py"


def test_the_plugin_stands_back_where_the_project_has_the_hooks(example, rmem, hook, events):
    hook("PostToolUse", "--plugin", **BASH)
    rmem("install", "--agent", "claude")
    assert hook("SessionStart", "--plugin") == "" and len(events()) == 1


def test_a_log_that_cannot_be_written_costs_no_context_and_shows_in_doctor(example, hook, memory):
    (example / LOG).unlink()
    (example / LOG).mkdir()
    assert "soak test" in hook("SessionStart")
    hook("SessionEnd")
    hook("SessionEnd")
    failures = recent_failures(str(example))
    assert len(failures) == 2 and all("events.jsonl" in failure for failure in failures)
    assert any("2 times" in failure and "SessionEnd" in failure for failure in failures)
    assert "A hook failed 2 times" in str(memory.doctor())


def test_the_record_of_failures_is_masked_bounded_and_expires(root, monkeypatch):
    for number in range(1000):
        record_failure(str(root), "PostToolUse", ValueError(f"password=hunter{number} " + "x" * 500))
    assert "hunter" not in recent_failures(str(root))[0]
    assert sum(path.stat().st_size for path in Path(hook_file(str(root), "")).iterdir()) < 210_000
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 2 * 86_400)
    assert recent_failures(str(root)) == []


def test_a_prompt_starts_a_cold_service_without_waiting_for_it(example, service, hook, eventually):
    assert hook("UserPromptSubmit", prompt=QUESTION) == ""
    assert eventually(lambda: control.status(str(example))["running"])


def test_a_prompt_does_not_wait_for_a_service_that_only_sends_heartbeats(example, service):
    def beat(connection):
        with connection, suppress(OSError):
            connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
            while not over.wait(0.1):
                connection.sendall(b"{}\n")

    over = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        make_service_folder(str(example))
        address = {"pid": os.getpid(), "port": server.getsockname()[1], "token": "t", "signature": signature()}
        Path(service_file(str(example), "address.json")).write_text(json.dumps(address))
        for _ in range(2):
            threading.Thread(target=lambda: beat(server.accept()[0]), daemon=True).start()
        started = time.monotonic()
        context = recalling.recall(str(example), "claude", {"prompt": DEAD_END})
        over.set()
    assert context == "" and 0.9 < time.monotonic() - started < 3


@pytest.fixture
def recall(root, monkeypatch):
    """The prompt hook over given answers, so that its own rules show apart from the ranking's."""

    def call(*, texts=(), confident=True, same=False, **payload):
        record = {"kind": "finding", "title": "Wind", "path": "findings.md", "start_line": 3, "date": None}
        record["score"] = 4
        passages = [{"text": text, "start_line": 4} for text in texts]
        hits = [record | {"id": "finding:1", "standing": "failed", "passages": passages}]
        hits.append(hits[0] | {"id": "finding:2", "score": 2, "passages": [{"text": "Far behind", "start_line": 9}]})
        match = record | {"id": "idea:a", "what": "Fans", "outcome": "failed", "reason": "Loud", "dead_end": True}
        answers = {"ask": {"confident": confident, "hits": hits}, "tried": {"matches": [match | {"same": same}]}}
        monkeypatch.setattr(recalling, "ask_quickly", lambda *_: answers)
        return recalling.recall(str(root), "claude", {"prompt": "wind noise", "session_id": "live"} | payload)

    return call


def test_a_session_gets_each_passage_once_and_another_session_gets_it_too(recall):
    assert "[finding, failed] Wind (finding:1, findings.md:3)" in recall(texts=["Gusts **mask** calls."])
    second = recall(texts=["Gusts mask calls.", "Foam helps."])
    assert "Foam helps" in second and "Gusts" not in second and "Far behind" not in second
    assert recall(texts=["Foam helps."]) == ""
    assert "Foam helps" in recall(texts=["Foam helps."], session_id="other")


def test_what_the_brief_said_is_not_repeated(example, hook, recall):
    hook("SessionStart")
    assert recall(texts=["Flash firmware 0.4.2 and run the 72-hour soak test"]) == ""


def test_weak_matches_and_prompts_from_the_system_get_nothing(recall):
    assert recall(texts=["Foam helps."], confident=False) == ""
    assert recall(texts=["Foam helps."], source="system") == ""
    assert recall(texts=["Foam helps."], prompt="/rmem-query wind noise") == ""
    assert "Foam" in recall(texts=["Foam helps."], prompt="/run-experiment wind noise")


def test_a_warning_comes_first_and_survives_the_cap(recall):
    context = recall(texts=[f"{n}风" * 300 for n in range(9)], same=True)
    assert context.startswith("Warning") and "Fans. Reason: Loud" in context and estimate_tokens(context) < 2500
    assert recall(same=True) == ""


@pytest.mark.parametrize(
    "prompt", ["thanks, go on", "Yes please!", "OK, let's do option 2", "好的，谢谢，继续", "👍", ""]
)
def test_small_talk_is_not_searched(prompt):
    assert not has_subject(prompt)


@pytest.mark.parametrize("prompt", ["try denoising", "what about C3?", "试试合成鸟鸣", "ok, now add focal loss"])
def test_a_short_prompt_with_a_subject_is_searched(prompt):
    assert has_subject(prompt)


def test_a_question_about_facts_is_no_proposal():
    assert only_asks("Why is the River site the worst?")
    assert not any(
        map(only_asks, ("What if we denoise first?", "why not use focal loss", "How odd. Denoise it first."))
    )


@pytest.mark.parametrize(
    ("agent", "payload", "expected"),
    [
        ("claude", {"prompt": "/review rain — rounds: 2"}, {"command": "/review", "args": "rain — rounds: 2"}),
        ("claude", {"tool_name": "Edit", "tool_input": {"file_path": "/a.py"}}, {"input_summary": "/a.py"}),
        ("claude", {"tool_name": "mcp__codex__codex", "tool_input": {"prompt": "Hi"}}, {"event": "codex_call"}),
        ("claude", {**BASH, "tool_response": "Exit code 1"}, {"event": "PostToolUse"}),
        ("codex", {"prompt": "$rmem-ideate wind"}, {"event": "slash_command", "command": "/rmem-ideate"}),
        ("codex", {**BASH, "tool_response": "Exit code: 2\nno file"}, {"error": "Exit code: 2\nno file"}),
        ("codex", {**BASH, "tool_response": {"exit_code": 1, "stderr": "oom"}}, {"error": "Exit code 1\noom"}),
        ("codex", {**BASH, "tool_response": "Exit code: 0\nfine"}, {"event": "PostToolUse"}),
        (
            "codex",
            {"tool_name": "apply_patch", "tool_input": {"command": "*** Begin Patch\n*** Update File: a.py\n+x"}},
            {"input_summary": "a.py"},
        ),
    ],
)
def test_payloads_become_aris_events(agent, payload, expected):
    name = "UserPromptSubmit" if "prompt" in payload else "PostToolUse"
    assert event_of({"hook_event_name": name, **payload}, agent).items() >= expected.items()
