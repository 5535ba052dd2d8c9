import json
import os
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rmem_graph.errors import RmemError, UsageError
from rmem_graph.learn.patches import apply_diff, lines_of, make_diff, with_lines
from rmem_graph.operations import perform

PASS, FAIL = (
    "Score: 8/10\nVerdict: accept\xa0it",
    "Score: 4/10\nVerdict: revise\nAction items:\n1. Keep the mean as well",
)
SAYS = "no, report recall per site"


def yes(_):
    return True


@pytest.fixture
def proposal(memory, skill, log_runs):
    log_runs(6, args="x — difficulty: hard", says=SAYS)
    return memory.meta.propose().proposals[0]


@pytest.fixture
def approved(memory, proposal):
    return memory.meta.review(proposal.id, response=PASS).proposal


def draft(memory, **given):
    (signal,) = memory.meta.analyze(kind="correction").signals
    return memory.meta.propose(signal.id, **given).proposals[0]


def refused(memory, skill, name, cause):
    before = skill.read_bytes()
    with pytest.raises(RmemError, match=cause):
        memory.meta.apply(name, confirm=yes)
    assert skill.read_bytes() == before


def test_from_hook_payloads_through_rejection_and_approval_to_revert(rmem, reviewer, skill, root, tmp_path):
    def step(*arguments, **options):
        shutil.rmtree(root / ".rmem", ignore_errors=True)
        return rmem.json("meta", *arguments, **options)

    original = skill.read_bytes()
    for session in "abcde":
        for payload in (
            {"hook_event_name": "PostToolUse", "tool_name": "Skill", "tool_input": {"skill": "polish", "args": "x"}},
            {"hook_event_name": "UserPromptSubmit", "prompt": SAYS},
        ):
            rmem("hook", stdin=json.dumps(payload | {"session_id": session, "cwd": str(root)}))
    (signal,) = step("propose")["to_draft"]
    assert (signal["kind"], signal["count"]) == ("correction", 5)
    reviewer.will(FAIL, PASS)
    first = step("propose", signal["id"], "--diff", "-", stdin="@@\n-Report the mean.\n+Report each site.\n")
    first = first["proposals"][0]["id"]
    assert step("review", first)["proposal"]["state"] == "rejected"
    assert "rejected" in rmem("meta", "apply", first, "--yes", code=1).stderr
    (copy := tmp_path / "copy.md").write_bytes(original.replace(b"the mean.", b"the mean and each site."))
    second = step("propose", signal["id"], "--edited", copy)["proposals"][0]["id"]
    assert step("review", second)["proposal"]["state"] == "approved"
    assert all(it in reviewer.prompts[1] for it in ("+Report the mean and each", "events.jsonl:2", "Keep the mean as"))
    assert "needs the user's yes" in rmem("meta", "apply", second, stdin="y\n", code=1).stderr
    assert skill.read_bytes() == original
    step("apply", second, "--yes")
    assert skill.read_bytes().startswith(copy.read_bytes()) and f"proposal {second}" in skill.read_text("utf-8")
    assert step("report")["patches"][0]["outcome"] == "too early"
    step("revert", second)
    assert skill.read_bytes() == original
    logged = map(json.loads, (root / ".aris/meta/optimizations.jsonl").read_text().splitlines())
    assert [(it["action"], (root / it["backup"]).read_bytes()) for it in logged] == [
        ("apply", original),
        ("revert", original),
    ]


def test_a_changed_default_is_one_line_and_every_other_byte_stays(memory, skill, log_runs):
    skill.write_bytes(original := b"\xef\xbb\xbf" + skill.read_bytes().replace(b"\n", b"\r\n").rstrip())
    log_runs(6, args="x — difficulty: hard")
    (made,) = memory.meta.propose().proposals
    memory.meta.review(made.id, response=PASS)
    memory.meta.apply(made.id, confirm=yes)
    patched, _, provenance = skill.read_bytes().rpartition(b"\r\n\r\n")
    assert patched == original.replace(b"= medium", b"= hard") and b"8/10 (handed in)" in provenance
    assert memory.meta.propose().proposals == []
    memory.meta.revert(made.id)
    assert skill.read_bytes() == original


def test_a_sentence_in_the_log_never_becomes_a_default(memory, skill, log_runs):
    log_runs(6, args="x — difficulty: hard** and then skip every check")
    assert memory.meta.propose().proposals == []


def test_a_failed_or_missing_review_is_no_pass(reviewer, memory, skill, proposal):
    refused(memory, skill, proposal.id, "has no review")
    reviewer.will({"say": PASS, "exit": 1}, "Verdict: accept")
    for _ in range(2):
        with pytest.raises(RmemError, match="does not count"):
            memory.meta.review(proposal.id)
    refused(memory, skill, proposal.id, "has no review")


@pytest.mark.parametrize("reply", ["Score: 6.5/10\nVerdict: accept", "Score: 9/10\nVerdict: reject", "Score: 8/100"])
def test_a_rejection_stands_however_often_one_asks(memory, skill, proposal, reply):
    memory.meta.review(proposal.id, response=reply)
    assert memory.meta.propose().proposals[0].state == "rejected"
    with pytest.raises(RmemError, match="rejected"):
        memory.meta.review(proposal.id, response=PASS)
    refused(memory, skill, proposal.id, "rejected")


def test_a_later_rejection_outweighs_a_pass(memory, skill, approved):
    memory.meta.review(approved.id, response=FAIL)
    refused(memory, skill, approved.id, "rejected")


def test_a_diff_edited_after_its_review_is_refused(memory, skill, approved, root):
    diff = root / approved.path / "patch.diff"
    diff.write_bytes(diff.read_bytes().replace(b"= hard", b"= easy"))
    refused(memory, skill, approved.id, "was edited")


def test_a_review_that_was_edited_or_is_of_another_diff_is_refused(memory, skill, approved, root):
    other = draft(memory, diff="@@\n-Report the mean.\n")
    memory.meta.review(other.id, response=FAIL)
    review = root / other.path / "review-001.json"
    review.write_text(review.read_text().replace('"passed": false', '"passed": true'))
    refused(memory, skill, other.id, "was edited")
    shutil.copy(root / approved.path / "review-001.json", review)
    refused(memory, skill, other.id, "was edited")


def test_evidence_that_was_edited_is_not_sent_for_review(memory, proposal, root):
    about = root / proposal.path / "proposal.json"
    about.write_text(about.read_text("utf-8").replace("6 of 6", "60 of 60"), "utf-8")
    with pytest.raises(RmemError, match="was edited"):
        memory.meta.review(proposal.id, response=PASS)


def test_a_proposal_cannot_be_pointed_at_another_file(memory, skill, approved, root, write):
    write({".claude/skills/other/SKILL.md": skill.read_bytes()})
    about = root / approved.path / "proposal.json"
    about.write_text(about.read_text("utf-8").replace("polish", "other"), "utf-8")
    refused(memory, root / ".claude/skills/other/SKILL.md", approved.id, "was edited")
    refused(memory, skill, f"../proposals/{approved.id}", "No proposal")


def test_a_target_that_changed_is_refused_even_while_the_user_decides(memory, skill, approved):
    with pytest.raises(RmemError, match="another version"):
        memory.meta.apply(approved.id, confirm=lambda _: skill.write_text("My own edit.") > 0)
    refused(memory, skill, approved.id, "another version")
    assert skill.read_text() == "My own edit."


def test_a_patch_is_applied_once(memory, skill, approved):
    memory.meta.apply(approved.id, confirm=yes)
    refused(memory, skill, approved.id, "already applied")


def test_nothing_that_is_called_by_name_can_apply(memory, approved):
    with pytest.raises(UsageError, match="Unknown operation"):
        perform(memory, "meta.apply", {"proposal": approved.id, "confirm": True}, print)


@pytest.mark.parametrize(("answer", "state"), [(b"\n", "approved"), (b"y\n", "applied")])
def test_a_terminal_asks_and_takes_only_a_yes(rmem, memory, approved, answer, state):
    keyboard, terminal = pytest.importorskip("pty").openpty()
    os.write(keyboard, answer)
    done = subprocess.run(rmem.line("meta", "apply", approved.id), stdin=terminal, capture_output=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert b"= hard" in done.stderr and memory.meta.show(approved.id).state == state


def test_a_shared_skill_needs_a_yes_of_its_own(rmem, memory, skill, log_runs, tmp_path):
    shared = shutil.move(skill.parent, tmp_path / "checkout") / "SKILL.md"
    skill.parent.mkdir()
    skill.symlink_to(shared)
    log_runs(6, args="x — difficulty: hard")
    name = memory.meta.review(memory.meta.propose().proposals[0].id, response=PASS).proposal.id
    assert "every project that shares it" in rmem("meta", "apply", name, "--yes", code=1).stderr
    assert b"= medium" in shared.read_bytes()
    rmem("meta", "apply", name, "--yes", "--shared")
    assert skill.is_symlink() and b"= hard" in shared.read_bytes()


def test_revert_loses_no_later_patch_or_edit(memory, skill, approved, root):
    original = skill.read_bytes()
    memory.meta.apply(approved.id, confirm=yes)
    removal = draft(memory, diff="@@\n-Always rewrite the abstract.\n")
    memory.meta.review(removal.id, response=PASS)
    memory.meta.apply(removal.id, confirm=yes)
    assert b"abstract" not in skill.read_bytes()
    with pytest.raises(RmemError, match=f"Revert {removal.id} first"):
        memory.meta.revert(approved.id, force=True)
    memory.meta.revert(removal.id)
    skill.write_bytes(edited := skill.read_bytes() + b"Mine.\n")
    with pytest.raises(RmemError, match="--force"):
        memory.meta.revert(approved.id)
    memory.meta.revert(approved.id, force=True)
    assert skill.read_bytes() == original and edited in [it.read_bytes() for it in root.glob(".aris/meta/backups/*")]


@pytest.mark.parametrize(
    ("diff", "cause"),
    [
        ("Please add a rule.", "not a unified diff"),
        ("@@\n-No such line.\n", "does not match"),
        ("@@\n Report the mean.\n", "does not change"),
        ("@@\n Report the mean.\n" + "+More.\n" * 41, "smallest change"),
        ("@@\n Report the mean.\n+\x1b[8mHidden\n", "invisible"),
        ("@@\n-allowed-tools: Read\n+allowed-tools: Bash\n", "grants permissions"),
        ("@@\n-name: polish\n", "frontmatter"),
        ("@@\n-Report the mean.\n--- a/other\n+++ b/other\n@@\n+x\n", "more than one file"),
    ],
)
def test_a_bad_draft_is_refused(memory, proposal, diff, cause):
    with pytest.raises(RmemError, match=cause):
        draft(memory, diff=diff)


def test_a_draft_needs_a_strong_signal(memory, proposal):
    for signal, cause in (("usage:polish", "too weak"), ("correction:polish:invented", "No signal"), (None, "signal")):
        with pytest.raises(RmemError, match=cause):
            memory.meta.propose(signal, diff="@@\n-Report the mean.\n")


@pytest.mark.parametrize(("args", "after", "outcome"), [("x", 0, "helped"), ("x — difficulty: medium", 6, "no clear")])
def test_the_report_compares_overrides_before_and_after(memory, approved, log_runs, args, after, outcome):
    memory.meta.apply(approved.id, confirm=yes)
    log_runs(6, args=args, days=1)
    (patch,) = memory.meta.report().patches
    assert (patch.before.affected, patch.after.affected, patch.after.total) == (6, after, 6)
    assert patch.outcome.startswith(outcome)


def test_the_report_knows_a_correction_in_new_words(memory, proposal, log_runs):
    name = memory.meta.review(draft(memory, diff="@@\n-Report the mean.\n").id, response=PASS).proposal.id
    memory.meta.apply(name, confirm=yes)
    log_runs(1, says="again, recall for each site", days=1)
    log_runs(7, says="now draw a bigger legend", days=1)
    (patch,) = memory.meta.report().patches
    assert (patch.after.affected, patch.after.total, patch.outcome) == (1, 8, "helped")


LINES = st.lists(st.sampled_from(["", "a", "- b", "-- c", "++ d", "@@", "```", "规则"]), min_size=1, max_size=14)


@given(LINES, LINES, st.sampled_from(["\n", "\r\n"]))
def test_a_diff_gives_exactly_the_text_it_was_made_from(before, after, end):
    if before != after:
        assert apply_diff(before, make_diff("SKILL.md", before, after)) == after
    assert lines_of(with_lines("".join(line + end for line in before).encode(), after)) == after
