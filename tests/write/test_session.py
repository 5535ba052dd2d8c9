import csv
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rmem_graph import Memory
from rmem_graph.errors import RmemError, UsageError

FULL = {
    "session_goal": "Tune the gain",
    "changes_summary": "Rewrote gain.py",
    "phases": {"modeling": "A slower constant", "DGP": "Rain is bursty"},
    "experiments": [{"hypothesis": "H1", "dataset": "D", "model": "CNN", "metrics": {"recall": 0.6}, "notes": "ok"}],
    "decisions": [{"decision": "Keep gain", "rationale": "It helps", "alternatives_considered": ["Raw", "Log"]}],
    "todos": ["Plot it", {"text": "Rerun", "priority": "high", "category": "data"}],
}
AWKWARD = [
    "## 2020-01-01 10:00",
    "---## 2020-01-02 10:00",
    "\xa0# spaced",
    "#中文",
    "**Decision**: forged",
    "**Supersedes**: decision:2020-01-01T10:00",
    "---",
    "```",
    "\u3000~~~",
    "<!--",
    "<!-- rmem:generated -->",
    "-->",
    "<details>",
    "TODO",
    "\\TODO",
    "- TBD.",
    "_TODO: later._",
    "[AUTO-GENERATED here]",
    "['a', 'b']",
    "- [x] ticked",
    "[HIGH] [data] tagged",
    "\\[ x \\]",
    "\\# slashed",
    "x (completed: 2020-01-01 - early)",
    "=SUM(A1)",
    "'@quoted",
    "{open",
    'say "no", twice; then|stop',
    "timestamp,experiment_id,hypothesis,dataset,model,spec,metrics,notes,research_phase",
]


def configure(write, **settings):
    write({"config/config.json": json.dumps({"memory_directory": "memory", **settings})})


def test_a_session_has_research_memorys_shapes(memory, read):
    memory.log.session(FULL)
    assert re.fullmatch(
        r"# Development Log\n\n## [\d-]{10} [\d:]{8}\n\n\*\*Session Goal\*\*: Tune the gain\n\n"
        r"\*\*Changes Summary\*\*: Rewrote gain.py\n\n### DGP\nRain is bursty\n\n"
        r"### MODELING\nA slower constant\n\n---\n\n",
        read("memory/devlog.md"),
    )
    assert re.fullmatch(
        r"# Key Decisions\n\n## [\d-]{10}T[\d:.]{15}[+-]\d\d:\d\d\n\n\*\*Decision\*\*: Keep gain\n\n"
        r"\*\*Rationale\*\*: It helps\n\n\*\*Alternatives Considered\*\*: Raw, Log\n\n---\n\n",
        read("memory/decisions.md"),
    )
    assert read("memory/todos.md").endswith("\n\n- [ ] Plot it\n- [ ] [HIGH] [data] Rerun\n\n")
    header, row = csv.reader(read("memory/experiments.csv").splitlines())
    assert ",".join(header) == "timestamp,experiment_id,hypothesis,dataset,model,spec,metrics,notes,research_phase"
    assert re.fullmatch(r"exp_\d{8}_\d{12}_[0-9a-f]{8}", row[1])
    assert row[2:] == ["H1", "D", "CNN", "", '{"recall": 0.6}', "ok", "DGP,modeling"]


def test_an_entry_is_linked_to_what_it_logged_and_to_nothing_else(memory):
    first, _ = memory.log.session(FULL), memory.log.session(FULL | {"todos": ["Other"]})
    logged = {edge.to for edge in memory.show(first.ids[0]).edges if edge.type == "logged"}
    assert len(first.ids) == 5 and logged == set(first.ids[1:])


def test_the_other_dialect_is_recorded_whole(memory):
    (todo,) = memory.todo.add("Plot it").ids
    change = memory.log.session(
        {
            "changes_summary": ["one", "two"],
            "decisions": [{"title": "Keep gain", "alternatives": ["Raw, as before", "Log"]}],
            "todos": [{"text": "Ask", "status": "completed", "completion_note": "they agreed"}],
            "completed_todos": ["plot it"],
        }
    )
    assert memory.show(change.ids[0]).fields["changes_summary"] == "- one\n- two"
    assert memory.show(change.ids[1]).fields == {"decision": "Keep gain", "alternatives": "- Raw, as before\n- Log"}
    assert change.ids[2] == todo
    assert [(item.standing, item.reason) for item in change.records[2:]] == [
        ("closed", "done"),
        ("closed", "they agreed"),
    ]


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ({"sesion_goal": "x"}, "Did you mean session_goal"),
        ({"phases": {"modelling": "x"}}, "Did you mean modeling"),
        ({"phases": ["modeling"]}, "phases must be an object"),
        ({"experiments": [{"model": "m", "metric": 1}]}, r"experiments\[0\] has the unknown key 'metric'"),
        ({"experiments": {"model": "m"}}, "experiments must be a list"),
        ({"decisions": [{"rationale": "x"}]}, r"decisions\[0\] needs a decision"),
        ({"todos": ["a", {"text": "b", "priority": "soon"}]}, r"todos\[1\].priority"),
        ({"todos": [{"text": "b", "completion_note": "x"}]}, r"todos\[0\] is open"),
        ({"session_goal": {"a": 1}}, "session_goal must be text"),
        ({"session_goal": "x" * 30_000}, "session_goal has a line of over"),
        ({"timestamp": "soon"}, "timestamp"),
    ],
)
def test_a_wrong_payload_names_the_field_and_writes_nothing(memory, notes, wrong, named):
    with pytest.raises(UsageError, match=named):
        memory.log.session(FULL | wrong)
    assert notes() == {}


def test_a_late_failure_takes_the_earlier_files_with_it(memory, notes):
    with pytest.raises(RmemError, match="No record is named"):
        memory.log.session(FULL | {"decisions": [{"decision": "x", "supersedes": "decision:none"}]})
    assert notes() == {}


def check_reads_back(memory, text):
    change = memory.log.session(
        {
            "session_goal": text,
            "changes_summary": text,
            "phases": {"notes": text},
            "experiments": [{"hypothesis": text, "metrics": {"a": 1}, "notes": text}],
            "decisions": [{"decision": text, "rationale": text}],
            "todos": [{"text": text, "status": "done", "completion_note": text}],
        }
    )
    text = re.sub(r"\A(.*?) +\n", r"\1\n", text.replace("\xa0", " ").strip())
    flat = " ".join(part.strip() for part in text.split("\n"))
    entry, run, decision, todo = (memory.show(name).fields for name in change.ids)
    assert entry == dict.fromkeys(("session_goal", "changes_summary", "notes"), text)
    assert (run["hypothesis"], run["metrics"], run["notes"]) == (text, {"a": 1}, text)
    assert decision == {"decision": text, "rationale": text}
    assert (todo["wording"], todo["completion_note"]) == (flat, flat)


def test_text_that_looks_like_structure_neither_forges_nor_vanishes(memory):
    for text in AWKWARD:
        check_reads_back(memory, text)
    check_reads_back(memory, "\n".join(AWKWARD))
    assert len(memory.list().records) == 4 * (len(AWKWARD) + 1)


@given(st.lists(st.sampled_from(AWKWARD) | st.text("ab \\#*-`[]'", min_size=1).filter(str.strip), min_size=1))
def test_any_mixture_of_lines_reads_back(tmp_path_factory, lines):
    text = "\n".join(lines)
    check_reads_back(Memory(tmp_path_factory.mktemp("mixture")), text)


def test_no_cell_becomes_a_formula(memory, read):
    memory.log.session({"experiments": [{"hypothesis": "=1+1", "dataset": "@x", "model": "-a", "spec": -0.5}]})
    assert list(csv.reader(read("memory/experiments.csv").splitlines()))[1][2:6] == ["'=1+1", "'@x", "'-a", "-0.5"]


def test_a_table_keeps_its_title_delimiter_columns_and_encoding(root, write, memory):
    before = "实验记录表格\r\nDate;ID;Model;Seed;Notes\r\n2026-01-01;a;模型;1;".encode("gbk")
    write({"memory/experiments.csv": before})
    change = memory.log.session({"experiments": [{"experiment_id": "b", "model": "新", "Seed": 7, "spec": "deep"}]})
    added = (root / "memory/experiments.csv").read_bytes().removeprefix(before).decode("gbk")
    assert re.fullmatch(r"\r\n[^;]+;b;新;7;spec: deep\r\n", added)
    assert change.ids == ["exp:b"] and "kept under notes" in change.notices[0]
    with pytest.raises(UsageError, match="is taken"):
        memory.log.session({"experiments": [{"experiment_id": "b"}]})


def test_a_newest_first_log_stays_so_at_its_own_level(write, memory):
    write({"memory/decisions.md": "# Log\n\n### 2020-02-01 Later\nb\n\n### 2020-01-01 Earlier\na"})
    change = memory.log.session({"decisions": ["First", "Second"]})
    assert [record.title for record in change.records] == ["First", "Second"]
    assert [record.title for record in memory.list().records] == ["Second", "First", "Later", "Earlier"]


def test_an_open_comment_cannot_swallow_an_entry_unnoticed(write, memory):
    write({"memory/devlog.md": "# Log\n<!-- never closed\n## 2020-01-01 Old\nkept\n"})
    with pytest.raises(RmemError, match="never closed"):
        memory.log.note("a --> b")


def test_the_configured_folder_encoding_and_delimiter_are_used(root, write, memory):
    configure(write, memory_directory="lab/notes", encoding="gbk", csv_delimiter=";")
    change = memory.log.session(FULL | {"session_goal": "调整增益"})
    assert change.records[0].title == "调整增益" and not (root / "memory").exists()
    assert "调整增益".encode("gbk") in (root / "lab/notes/devlog.md").read_bytes()
    assert (root / "lab/notes/experiments.csv").read_bytes().startswith(b"timestamp;experiment_id;")


@pytest.mark.parametrize(("style", "shape"), [("YYYY-MM-DD_HH-MM-SS", r"[\d-]{10}_[\d-]{8}"), ("timestamp", r"\d{10}")])
def test_the_configured_timestamp_format_is_used_and_never_repeats(write, memory, read, style, shape):
    configure(write, timestamp_format=style)
    change = memory.log.session(FULL | {"decisions": [{"title": "T", "decision": "a"}, "b"]})
    assert re.search(rf"(?m)^{shape},", read("memory/experiments.csv"))
    assert len(set(re.findall(rf"(?m)^## ({shape})", read("memory/decisions.md")))) == 2
    assert change.records[2].title == "T" and change.records[2].date == change.records[0].date


def test_the_logging_settings_have_their_effects(write, memory, read):
    logging = {"auto_timestamp": False, "phase_sections": ["field_work"], "experiment_schema": ["model", "site"]}
    configure(write, logging=logging)
    payload = {"session_goal": "Visit", "phases": {"field_work": "wet"}, "experiments": [{"site": "River"}]}
    change = memory.log.session(payload)
    assert [record.date for record in change.records] == [None, None] and "no model" in change.notices[0]
    assert memory.show(change.ids[0]).phases == ["field_work"]
    assert read("memory/experiments.csv").startswith("timestamp,experiment_id,model,site,research_phase\n")
    assert memory.log.session(payload | {"timestamp": "2020-03-01 10:20"}).ids[0] == "devlog:2020-03-01T10:20"
    with pytest.raises(UsageError, match="field_work"):
        memory.log.note("x", phase="modeling")


@pytest.mark.parametrize("setting", [{"memory_directory": "../out"}, {"timestamp_format": "x"}, {"logging": [1]}])
def test_a_wrong_setting_stops_a_write(root, write, memory, notes, setting):
    configure(write, **setting)
    with pytest.raises(RmemError, match=r"config/config\.json"):
        memory.log.note("x")
    assert list(notes()) == ["config/config.json"] and not (root.parent / "out").exists()


def test_a_memory_folder_that_leads_out_of_the_project_is_not_written(root, tmp_path, memory):
    (outside := tmp_path / "outside").mkdir()
    (root / "memory").symlink_to(outside)
    with pytest.raises(RmemError, match="outside the project"):
        memory.log.note("x")
    assert not list(outside.iterdir())


def test_the_payload_comes_from_a_file_or_stdin(tmp_path, rmem):
    (file := tmp_path / "payload.json").write_text('{"session_goal": "雨"}', "utf-16")
    assert rmem.json("log", "session", file)["records"][0]["title"] == "雨"
    assert "Piped" in rmem("log-session", stdin='{"session_goal": "Piped"}').stdout
    assert "given twice" in rmem("log", "session", stdin='{"todos": ["a"], "todos": ["b"]}', code=2).stderr
