import subprocess
from datetime import date

import pytest
import yaml

from rmem_graph.errors import RmemError, UsageError


def test_init_creates_files_that_hold_no_records(memory, notes, root):
    memory.log.init()
    expected = {"memory/devlog.md", "memory/experiments.csv", "findings.md", "research-wiki/query_pack.md"}
    assert expected <= notes().keys() and (root / "research-wiki/papers").is_dir()
    assert memory.list().records == []
    assert memory.log.init().files == []


def test_init_overwrites_nothing(example, memory, notes, write):
    write({"research-wiki/index.md": "# Mine\n", "research-wiki/query_pack.md": "My pack\n", "memory/todos.md": ""})
    before = notes()
    assert "by hand" in memory.log.init().notices[0]
    assert notes() == before


def test_a_write_refreshes_the_pack_once_the_project_keeps_one(memory, read, root):
    memory.log.note("Before")
    assert not list(root.rglob("query_pack.md"))
    memory.log.init()
    memory.log.finding("Mixup on spectrograms", verdict="failed", why="It blurs short calls")
    assert "It blurs short calls" in read("research-wiki/query_pack.md")


def test_a_long_note_is_titled_by_its_first_line(memory):
    page = memory.show(memory.log.note("Gain drifts\nby 3 dB a week", phase="Modeling").ids[0])
    assert (page.title, page.phases, page.fields["modeling"]) == (
        "Gain drifts",
        ["modeling"],
        "Gain drifts\nby 3 dB a week",
    )


def test_a_decision_supersedes_another(memory):
    (old,) = memory.log.decision("Use log-mel").ids
    (new,) = memory.log.decision("Use PCEN", why="Nine points", supersedes=old).ids
    assert (memory.show(old).standing, memory.show(new).standing) == ("superseded", "current")
    with pytest.raises(RmemError, match="not a decision"):
        memory.log.decision("x", supersedes=memory.log.note("n").ids)


def test_a_finding_has_the_verdict_that_it_was_given(write, memory):
    write({"notes/findings.md": "# Findings\n\n## [YYYY-MM-DD] Example: topic\n- text\n"})
    (found,) = memory.log.finding("-5 dB helps", "Verdict: succeeded", verdict="failed", why="It clips").records
    assert (found.title, found.standing, found.reason) == ("-5 dB helps", "failed", "It clips")
    assert found.path == "notes/findings.md" and memory.log.finding("Again").records[0].date != found.date


def test_a_checkpoint_records_state_and_commit_and_works_as_a_date(example, memory):
    git = ["git", "-C", example, "-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    for arguments in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "start"]):
        subprocess.run([*git, *arguments], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    page = memory.show(memory.log.checkpoint("pre-2020-03-01 (b)", tag="milestone").ids[0])
    assert page.fields["git_commit"].startswith(commit) and "Stage: paper-writing" in page.fields["project_state"]
    assert (page.title, page.tags, page.date[:10]) == ("pre-2020-03-01 (b)", ["milestone"], date.today().isoformat())
    assert page.id in [record.id for record in memory.list(since="pre-2020-03-01 (b)").records]
    with pytest.raises(RmemError, match="exists"):
        memory.log.checkpoint("pre-2020-03-01 (b)")


def test_stage_changes_only_its_fields(write, memory, read):
    layout = "# Rules\nstage: not this\n\n## Pipeline Status\n\n```yaml\n# keep\n{}\nidea: a: b\n{}\n```\n\n## End\n"
    write({"AGENTS.md": layout.format("stage: idea  # one word", "active_tasks:\n  - old\nlast_updated: 2020-01-01")})
    memory.log.stage("training", fields={"active_tasks": ["run: 1"], "next": "score"})
    tail = f'active_tasks:\n  - "run: 1"\nlast_updated: {date.today()}\nnext: score'
    assert read("AGENTS.md") == layout.format("stage: training  # one word", tail)


def test_stage_follows_bare_bullets(write, memory, read):
    write({"CLAUDE.md": "## Pipeline Status\n- **Stage**: idea\n- **Next**: read\n\nProse stays.\n"})
    memory.log.stage("review")
    assert read("CLAUDE.md") == (
        f"## Pipeline Status\n- **Stage**: review\n- **Next**: read\n- last_updated: {date.today()}\n\nProse stays.\n"
    )


@pytest.mark.parametrize("text", ["a: b # c", "```", "no", 'say "x"', """it's "x" \\ y""", "## Pipeline Status"])
def test_a_new_status_section_is_yaml_and_reads_back(memory, read, text):
    (name,) = memory.log.stage("idea", fields={"next": text}).ids
    assert memory.show(name).fields["next"] == text
    assert yaml.safe_load("\n".join(read("CLAUDE.md").splitlines()[3:-1]))["next"].strip() == text


def test_an_output_gets_a_dated_copy_and_a_row_in_the_manifests_own_columns(write, memory, read, root):
    write({"PLAN.md": "Plan\n", "MANIFEST.md": "| 文件 | 时间 | 描述 |\n|---|---|---|\n| a | b | c |\n\nFooter\n"})
    copies = [memory.log.output("PLAN.md", description="x|y").files[0] for _ in range(2)]
    assert len(set(copies)) == 2 and [read(copy) for copy in copies] == ["Plan\n"] * 2
    lines = read("MANIFEST.md").splitlines()
    assert lines[3].startswith(f"| PLAN.md | {date.today()}") and "x\\|y" in lines[3] and lines[-1] == "Footer"
    assert memory.show(f"note:{copies[0]}").standing == "superseded"
    (root.parent / "other.md").write_text("x")
    with pytest.raises(RmemError, match="outside the project"):
        memory.log.output("../other.md")


def test_a_todo_keeps_its_id_when_it_is_ticked(memory):
    (name,) = memory.todo.add("Run five seeds", priority="HIGH", category="robustness").ids
    assert memory.todo.add("run five  seeds").files == []
    (done,) = memory.todo.done("seeds five", note="stable").records
    assert (done.id, done.standing, done.reason) == (name, "closed", "stable")
    assert memory.show(name).tags == ["high", "robustness"]


def test_an_unclear_todo_is_not_guessed(write, memory, notes):
    write({"TODO.md": "- [ ] Plot recall\n- [ ] Plot energy\n"})
    before = notes()
    with pytest.raises(RmemError, match="names 2 records"):
        memory.todo.done("plot")
    with pytest.raises(RmemError, match="Did you mean Plot recall"):
        memory.todo.done("Plot recal1")
    with pytest.raises(UsageError, match="empty"):
        memory.todo.add(" \n")
    assert notes() == before


def test_the_short_forms_run_from_the_command_line(rmem, memory):
    assert rmem.json("log", "stage", "training", "idea=rain", "--next", "score")["ids"] == ["status:CLAUDE.md"]
    assert memory.show("status:CLAUDE.md").fields.items() >= {"idea": "rain", "next": "score"}.items()
    assert "[finding, failed" in rmem("log", "finding", "Mixup", "-", "--verdict", "no", stdin="It blurs").stdout
