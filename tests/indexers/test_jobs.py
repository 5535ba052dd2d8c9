"""Queue and watchdog files become job records; files that only share their names do not."""

import json

import pytest

from indexers.jobs import join_jobs
from indexers.table import index_file, indexer_for

STATE = json.dumps(
    {
        "meta": {"project": "tides", "started": "2026-03-01T08:00:00Z"},
        "phases": [{"name": "train", "depends_on": [], "status": "running"}],
        "jobs": [
            {"id": "s1", "status": "completed", "started": "2026-03-01T08:00:00Z", "completed": "2026-03-01T09:00:00Z"},
            {"id": "s2", "status": "failed_oom", "attempts": 3, "error": "CUDA out of memory"},
            {"id": "s3", "status": "running", "started": "2026-03-01T09:05:00Z", "gpu": 0},
        ],
    },
    indent=2,
)
STATE_PATH = "experiment_queue/20260301T080000Z/queue_state.json"


def read(path, content):
    return index_file(path, (content if isinstance(content, str) else json.dumps(content)).encode())


def test_each_queued_job_is_a_record_that_cites_its_own_lines():
    records = read(STATE_PATH, STATE).records
    assert [(record.id, record.fields["status"], record.date) for record in records] == [
        ("job:20260301T080000Z/s1", "completed", "2026-03-01T09:00:00"),
        ("job:20260301T080000Z/s2", "failed_oom", "2026-03-01T08:00:00"),
        ("job:20260301T080000Z/s3", "running", "2026-03-01T09:05:00"),
    ]
    cited = STATE.split("\n")[records[1].start_line - 1 : records[1].end_line]
    assert json.loads("".join(cited).rstrip(","))["id"] == "s2"
    assert "CUDA out of memory" in records[1].text


def test_a_state_file_cut_anywhere_gives_its_complete_jobs_and_a_problem():
    for end in range(len(STATE)):
        parsed = read(STATE_PATH, STATE[:end])
        assert len(parsed.records) == STATE[:end].partition('"jobs"')[2].count("}")
        assert "half-written" in parsed.problems[0].message


def test_a_half_written_watchdog_status_keeps_what_it_has():
    parsed = read("aris-watchdog/status/big.json", '{"status": "STALLED", "task": "big", "ts": "2026-03-')
    assert [(record.id, record.fields["status"]) for record in parsed.records] == [("job:big", "STALLED")]
    assert parsed.problems


def test_repeated_alerts_fold_into_one_record_a_task():
    lines = [f"[2026-03-01T10:{minute:02}:00] big: DEAD — screen session gone" for minute in range(40)]
    log = "\r\n".join(["[2026-03-01T09:00:00] big: IDLE — GPUs idle", *lines, "[2026-03-01T1"])
    (record,) = read("aris-watchdog/alerts.log", log).records
    assert (record.start_line, record.fields["message"]) == (41, "screen session gone")
    assert [(alert["status"], alert["count"]) for alert in record.fields["alerts"]] == [("IDLE", 1), ("DEAD", 40)]


@pytest.mark.parametrize("path", [".vscode/tasks.json", "data/tasks.json", "ci/status/a.json", "web/manifest.json"])
def test_files_that_only_share_a_name_are_not_claimed(path):
    assert indexer_for(path) is None


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("watchdog/tasks.json", {"version": "2.0.0", "tasks": [{"label": "build"}]}),
        ("watchdog/tasks.json", [{"name": "buy milk"}, 3, None]),
        ("watchdog/status/web.json", {"status": "OK", "uptime": 3}),
        ("watchdog/alerts.log", "disk is nearly full\n"),
        ("queue_state.json", {"jobs": [1, None, {"status": "running"}], "meta": []}),
        ("experiment_queue/a/manifest.json", {"name": "an app", "icons": []}),
    ],
)
def test_other_content_under_a_job_files_name_gives_nothing(path, content):
    parsed = read(path, content)
    assert (parsed.records, parsed.problems) == ([], [])


def test_the_files_about_one_job_join_and_the_newest_is_believed():
    files = {
        "watchdog/tasks.json": [{"name": "big", "type": "training", "session": "tmux1", "gpus": [0]}],
        "watchdog/alerts.log": "[2026-03-01T09:00:00] big: IDLE — GPUs idle\n",
        "watchdog/status/summary.txt": "big: IDLE\n",
        "watchdog/status/big.json": {"status": "OK", "task": "big", "ts": "2026-03-01T09:30:00"},
    }
    (job,) = join_jobs(record for path, content in files.items() for record in read(path, content).records)
    assert (job.path, job.fields["status"], job.fields["session"]) == ("watchdog/status/big.json", "OK", "tmux1")
    assert job.fields["alerts"][0]["count"] == 1 and "message" not in job.fields
    assert join_jobs([job]) == [job]


def test_a_manifest_counts_only_until_the_queue_has_news():
    manifest = {"phases": [{"jobs": [{"id": "s2", "cmd": "a"}]}, {"jobs": [{"id": "s9", "cmd": "b"}]}]}
    planned = read(STATE_PATH.replace("queue_state", "manifest"), manifest).records
    joined = {job.id[-2:]: job.fields["status"] for job in join_jobs(planned + read(STATE_PATH, STATE).records)}
    assert (joined["s2"], joined["s9"]) == ("failed_oom", "submitted")


def test_launch_settings_are_read_as_text():
    (record,) = read("experiment_queue/run1/run_meta.txt", "HOST='gpu3'\nDIR=$(pwd)/x\n").records
    assert record.fields["settings"] == {"HOST": "gpu3", "DIR": "$(pwd)/x"}
