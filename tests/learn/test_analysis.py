import json
import subprocess
import sys
from itertools import combinations

import pytest

from benchmarks import meta_log
from rmem_graph import Memory
from rmem_graph.errors import UsageError
from rmem_graph.learn import due
from rmem_graph.learn.grouping import group, model_of
from rmem_graph.learn.overrides import settings
from rmem_graph.learn.skills import Default
from rmem_graph.workspace import Workspace


def counts(analysis, kind):
    return [(signal.skill, signal.count) for signal in analysis.signals if signal.kind == kind]


def test_each_pattern_planted_in_50000_events_is_found_with_its_count_and_lines(root):
    truth = meta_log.generate(root, 50_000)
    found = Memory(root).meta.analyze()
    strong = [signal for signal in found.signals if signal.strong]
    assert {(it.kind, it.skill, it.count) for it in strong} == {
        (kind, meta_log.PLANTED[kind][0], len(lines)) for kind, lines in truth.lines.items()
    }
    assert all(it.evidence and {cited.line for cited in it.evidence} <= set(truth.lines[it.kind]) for it in strong)
    assert dict(counts(found, "usage")) == truth.runs
    assert found.torn_lines == truth.torn > 100


def test_nothing_is_proposed_from_noise(root):
    meta_log.generate(root, 20_000, planted=False)
    made = Memory(root).meta.propose()
    assert (made.proposals, made.to_draft, counts(Memory(root).meta.analyze(), "correction")) == ([], [], [])


def test_the_cost_is_linear_in_the_log():
    small, large = (min(meta_log.measure(events)[0] for _ in range(2)) for events in (4000, 32_000))
    assert large < 8 * small * 2.5


def test_too_little_data_gives_a_notice_and_no_signal(rmem, log_runs, skill, root):
    log_runs(4, args="x — difficulty: hard")
    done = rmem("meta", "analyze", "--json")
    assert json.loads(done.stdout)["signals"] == [] and "Too little data: 4 skill runs" in done.stderr
    assert Memory(root).meta.propose().proposals == []


def test_the_example_has_a_signal_of_every_kind(example):
    found = Memory(example).meta.analyze()
    assert counts(found, "override") == counts(found, "correction") == [("auto-review-loop", 3)]
    assert (counts(found, "failure"), len(counts(found, "convergence")), found.runs) == ([("run-experiment", 3)], 1, 5)


def test_an_event_that_two_loggers_wrote_counts_once_with_its_error(root, write, log_runs):
    lines = [
        json.dumps({"ts": f"2026-05-0{day}T10:00:00Z", "session": f"d{day}", **event, **own})
        for day in range(1, 6)
        for event, ours in (
            ({"event": "skill_invoke", "skill": "polish", "args": "x"}, {}),
            ({"event": "tool_failure", "tool": "Bash", "input_summary": "make"}, {"error": "latex: font missing"}),
        )
        for own in ({}, {"by": "rmem", **ours})
    ]
    write({".aris/meta/events.jsonl": ("\ufeff" + "\r\n".join(lines) + '\n[1]\n{"event": {}}\n').encode()})
    found = Memory(root).meta.analyze()
    assert counts(found, "failure") == counts(found, "usage") == [("polish", 5)]
    assert "font missing" in found.signals[0].summary and due.runs_since_optimize(str(root)) == 5


def test_settings_are_read_as_people_type_them():
    defaults = [Default("REVIEWER_DIFFICULTY", "medium", 1), Default("MAX_ROUNDS", "4", 2)]
    wanted = {"REVIEWER_DIFFICULTY": "hard", "MAX_ROUNDS": "6"}
    for args in (
        "Owls: a study — difficulty: hard, max rounds: 6",
        "题目——difficulty：hard，max_rounds=6",
        "owls --difficulty hard --max-rounds=6",
        "difficulty: hard; MAX_ROUNDS: 6",
    ):
        assert settings(args, defaults) == wanted


def test_naming_the_default_is_no_override_and_a_minority_is_not_strong(memory, log_runs, skill):
    log_runs(4, args="x — difficulty: Medium, max rounds: 4")
    log_runs(3, args="x — max rounds: 6")
    assert [(it.details["value"], it.strong) for it in memory.meta.analyze(kind="override").signals] == [("6", False)]


def test_what_follows_every_skill_is_not_blamed_on_one(memory, log_runs):
    for name in ("polish", "plot"):
        log_runs(4, skill=name, says="don't use emoji anywhere", fails="ssh: connection refused")
    signals = [it for it in memory.meta.analyze().signals if it.kind != "usage"]
    assert [(it.count, it.strong) for it in signals] == [(4, False)] * 4


def test_plateaus_and_oscillation_are_found_in_reviews_and_traces(memory, write):
    loops = [(4, 5, 5, 5), (3, 3, 3.5), (5, 5, 5), (4, 5.5, 4, 5.5), (4, 7)]
    rounds = [f"## Round {number}\nScore: {score}/10\n" for loop in loops for number, score in enumerate(loop, 1)]
    write({"AUTO_REVIEW.md": "".join(rounds)})
    for score in (4, 4, 4):
        memory.trace.save(skill="refine", purpose="review", response=f"Score: {score}/10")
    assert {(it.id.partition(":")[2], it.count, it.strong) for it in memory.meta.analyze().signals} == {
        ("auto-review-loop:rounds", 5, False),
        ("auto-review-loop:plateau", 3, True),
        ("auto-review-loop:oscillation", 1, False),
        ("refine:rounds", 1, False),
        ("refine:plateau", 1, False),
    }


def test_global_reads_the_mirror_and_the_traces_of_other_projects(memory, log_runs, isolated, tmp_path):
    log_runs(5, home=isolated)
    (other := tmp_path / "other").mkdir()
    for _ in range(3):
        Memory(other).trace.save(skill="polish", purpose="review", status="error")
    assert memory.meta.analyze().signals == []
    failure, usage = memory.meta.analyze(all_projects=True).signals
    assert (failure.count, usage.count) == (3, 5)
    assert failure.evidence[0].path.startswith(str(other)) and usage.evidence[0].path.startswith(str(isolated))


def test_the_default_model_joins_most_paraphrases_and_nothing_else(root, real_model):
    pairs = []
    model = model_of(Workspace(root))
    for labels in meta_log.paraphrases().values():
        found = group(labels, model)
        pairs += [(labels[a] == labels[b], found[a] == found[b]) for a, b in combinations(labels, 2)]
    assert pairs.count((False, True)) <= 1 and pairs.count((True, True)) > 1.5 * pairs.count((True, False))


def test_the_default_model_makes_no_pattern_of_noise(root, real_model):
    meta_log.generate(root, 800, planted=False, seed=800)
    assert Memory(root).meta.propose().to_draft == []


def test_runs_are_counted_from_the_last_optimization_with_light_imports(memory, root, log_runs):
    assert due.runs_since_optimize(str(root)) == 0
    log_runs(6)
    assert due.runs_since_optimize(str(root)) == 6
    memory.meta.propose()
    log_runs(2, days=1)
    assert due.runs_since_optimize(str(root)) == 2
    code = "import sys, rmem_graph.learn.due; sys.exit('rmem_graph.workspace' in sys.modules or 'numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_runs_a_whole_day_apart_in_one_session_are_two_runs(root, write):
    times = ("2026-03-01T10:00:00Z", "2026-03-01T10:00:01Z", "2026-03-02T10:00:01Z")
    events = (json.dumps({"ts": ts, "session": "s", "event": "skill_invoke", "skill": "polish"}) for ts in times)
    write({".aris/meta/events.jsonl": "\n".join(events)})
    assert due.runs_since_optimize(str(root)) == 2


def test_a_skill_may_be_named_as_it_is_typed_and_a_period_must_run_forwards(memory, log_runs):
    log_runs(5)
    assert [it.id for it in memory.meta.analyze(skill="/polish").signals] == ["usage:polish"]
    for look in (memory.meta.analyze, memory.trace.list):
        with pytest.raises(UsageError, match="Swap"):
            look(since="2026-05", until="2026-04")
