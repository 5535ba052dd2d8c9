"""The brief for someone coming back, and the running work in it."""

import json
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone

import pytest

from rmem_graph.sources.job_folders import read_job_folders


def section(memory, title):
    return memory.resume().text.partition(f"## {title}\n")[2].partition("\n\n")[0]


def hours_ago(hours, zone=UTC):
    return (datetime.now(zone) - timedelta(hours=hours, minutes=1)).isoformat()


def test_the_brief_follows_the_recovery_order_and_cites_lines_that_open(memory, example, line_at):
    text = memory.resume().text
    wanted = ["Status", "Contract", "Recent work", "Latest review", "Open todos", "Running and failed work", "Plan"]
    assert re.findall(r"^## (.*)", text, re.MULTILINE)[:7] == wanted and "## Dead ends" in text
    assert all(line_at(*place).strip() for place in re.findall(r"\((\S+):(\d+)\)$", text, re.MULTILINE))


@pytest.mark.parametrize("budget", [900, 2000, 4000])
def test_a_small_brief_keeps_its_budget_and_the_stage(memory, example, budget):
    text = memory.resume(budget=budget).text
    assert len(text) <= budget and "paper-writing" in text


def test_each_step_has_a_reason_and_a_task_that_two_files_ask_for_appears_once(memory, example):
    steps = section(memory, "Plan").splitlines()
    assert all(" — " in step for step in steps)
    assert ["soak test" in step for step in steps] == [True] + [False] * (len(steps) - 1)


def test_the_latest_review_goes_by_the_dates_inside_the_files(memory, write):
    stale = {"round": 4, "status": "in_progress", "pending_experiments": ["old run"], "timestamp": "2026-01-09"}
    write(
        {
            "review-stage/AUTO_REVIEW.md": "## Round 1 (2026-02-01)\nScore: 3/10\n## Round 4 (2026-01-09)\nScore: 7/10",
            "REVIEW_STATE.json": json.dumps(stale),
        }
    )
    assert "3/10" in section(memory, "Latest review")
    assert not re.search("7/10|old run|abandoned", memory.resume().text)


@pytest.mark.parametrize(("hours", "abandoned"), [(23, False), (25, True)])
def test_a_review_loop_in_progress_for_over_a_day_is_abandoned(memory, write, hours, abandoned):
    state = {"round": 2, "status": "in_progress", "pending_experiments": ["five seeds"], "timestamp": hours_ago(hours)}
    write({"review-stage/REVIEW_STATE.json": json.dumps(state)})
    assert ("abandoned" in section(memory, "Latest review")) is abandoned
    assert "five seeds" in section(memory, "Plan")


def test_a_status_that_the_work_has_outrun_is_flagged_and_a_deadline_is_not_activity(memory, write, day):
    write(
        {
            "CLAUDE.md": f"## Pipeline Status\nstage: pilot\nactive_tasks: []\nlast_updated: {day(40)}\n",
            "findings.md": f"## [{day(10)}] The pilot is over\nText.\n",
            "deadline.md": f"# Submit by {day(-60)}\nText.\n",
        }
    )
    status = section(memory, "Status")
    assert "30 more days" in status and f"Last activity ({day(10)}, 10 days ago)" in status
    assert "Active tasks" not in status


def test_a_project_with_only_stage_files_gets_a_status_and_a_plan(memory, write, day):
    rows = "".join(f"| R{number} | Seed {number} | BLOCKED |\n" for number in range(1, 30))
    write(
        {
            "README.md": "# Tides\nPredicting tides from one gauge.\n",
            "refine-logs/EXPERIMENT_TRACKER.md": f"# Tracker {day(5)}\n| ID | Purpose | Status |\n|-|-|-|\n{rows}",
            "LOG.md": f"# Log {day(4)}\n**Status**: waiting for data\n## Next steps\n- [x] Ask\n- [ ] Fetch the data\n",
            "OLD.md": f"# Old {day(90)}\n## Next steps\n- Buy a gauge\n",
        }
    )
    assert "waiting for data" in section(memory, "Status") and "one gauge" in section(memory, "Status")
    assert re.findall(r"^- (.*?) —", section(memory, "Plan"), re.MULTILINE) == ["Look into R1", "Fetch the data"]
    assert "26 BLOCKED" in section(memory, "Running and failed work")


def test_jobs_state_their_age_and_a_failure_leads_the_plan(memory, write):
    jobs = [
        {"id": "a", "status": "running", "started": hours_ago(72)},
        {"id": "b", "status": "failed_oom", "completed": hours_ago(5, timezone(timedelta(hours=9))), "error": "OOM"},
    ]
    write({"experiment_queue/r1/queue_state.json": json.dumps({"jobs": jobs}), "todos.md": "- [ ] [HIGH] Write\n"})
    work = section(memory, "Running and failed work")
    assert "r1/b: failed_oom, 5 hours ago" in work and "r1/a: running, 3 days ago" in work and "may have ended" in work
    assert section(memory, "Plan").startswith("- Look into r1/b")


@pytest.fixture
def watchdog(tmp_path):
    (folder := tmp_path / "any name").joinpath("status").mkdir(parents=True)
    (folder / "alerts.log").write_text(f"[{hours_ago(3)}] big: DEAD — screen session gone\n" * 50, encoding="utf-8")
    (folder / "status/big.json").write_text("")
    (folder / "tasks.json").write_text('{"version": "2.0.0"}')
    return folder


def test_a_named_folder_is_read_with_its_alerts_folded(rmem, watchdog):
    report = rmem.json("report", "jobs", "--jobs", watchdog)
    (job,) = report["jobs"]
    assert (job["state"], job["alerts"][0]["count"], job["age_seconds"] // 3600) == ("gone", 50, 3)
    assert job["path"] == (watchdog / "alerts.log").as_posix() and "half-written" in report["notices"][0]
    assert "finished or crashed" in report["text"]


def test_job_folders_skip_symlinks_and_unrelated_files_and_report_a_missing_folder(watchdog, tmp_path):
    (watchdog / "status/link.json").symlink_to(watchdog / "alerts.log")
    found = read_job_folders([str(watchdog), str(tmp_path / "gone")])
    assert [path.rpartition("/")[2] for path in found] == ["alerts.log", "big.json", "gone"]
    assert "not a folder" in found[(tmp_path / "gone").as_posix()].problems[0].message


def test_the_brief_imports_nothing_heavy(example):
    code = "import sys, rmem_graph; rmem_graph.Memory(sys.argv[1]).resume(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code, example], capture_output=True, text=True, check=True).stdout
    assert not {"networkx", "numpy", "lancedb", "torch"} & set(loaded.split())
