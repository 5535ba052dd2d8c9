from textwrap import dedent

import pytest

from indexers.model import Dialect
from indexers.table import index_file

DEVLOG = """\
# Development Log

## 2026-03-01 10:20

**Session Goal**: 检查雨声的影响

**Changes Summary**: ['cut clips', 'fix labels']

### MODELING
Recall fell in rain.

### dgp
Calls are rare.

---
"""
HEADER = "timestamp,experiment_id,hypothesis,dataset,model,metrics,notes,research_phase\n"
ROW = '2026-03-01T10:20:00,e1,H1,clips,cnn,"{""recall"": 0.5}",雨天更差,modeling\n'


def read(path, text, **dialect):
    return index_file(path, text if isinstance(text, bytes) else dedent(text).encode(), Dialect(**dialect))


def test_a_devlog_entry_is_one_cited_record():
    (entry,) = read("memory/devlog.md", DEVLOG).records
    assert (entry.id, entry.title, entry.date) == ("devlog:2026-03-01T10:20", "检查雨声的影响", "2026-03-01T10:20:00")
    assert (entry.start_line, entry.end_line, entry.phases) == (3, 13, ("modeling", "DGP"))
    assert entry.fields["changes_summary"] == "cut clips; fix labels"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, line_end):
    saved = DEVLOG.replace("\n", line_end).encode(encoding)
    assert read("memory/devlog.md", saved) == read("memory/devlog.md", DEVLOG)


def test_western_and_mixed_encodings_are_read():
    assert "Müller’s café" in read("a.md", "Müller’s café".encode("cp1252")).records[0].text
    mixed = "第一行是正常的\n".encode() + "第二行来自别的编辑器\n".encode("gbk")
    assert read("a.md", mixed).records[0].text == "第一行是正常的\n第二行来自别的编辑器"


@pytest.mark.parametrize(
    ("heading", "date", "title"),
    [
        ("[2026-06-04] 🎯 Aim", "2026-06-04", "🎯 Aim"),
        ("2026-07-02 · Rerun", "2026-07-02", "Rerun"),
        ("2026-04-10 ~10:30 UTC Rerun", "2026-04-10T10:30:00", "Rerun"),
        ("2026-08-08 22:5x JST Rerun", "2026-08-08T22:50:00", "Rerun"),
        ("2026/3/1 Rerun", "2026-03-01", "Rerun"),
        ("2026年3月1日 重跑", "2026-03-01", "重跑"),
        ("March 1st, 2026: Rerun", "2026-03-01", "Rerun"),
        ("25/03/2026 Rerun", "2026-03-25", "Rerun"),
        ("Rerun (2026-03-01)", "2026-03-01", "Rerun"),
    ],
)
def test_dates_are_read_in_every_spelling(heading, date, title):
    (finding,) = read("findings.md", f"## {heading}\nText.\n").records
    assert (finding.date, finding.title) == (date, title)


def test_a_date_that_reads_two_ways_is_reported_not_guessed():
    parsed = read("findings.md", "## 03/04/2026 Rerun\nText.\n")
    assert parsed.records[0].date is None
    assert "YYYY-MM-DD" in parsed.problems[0].message
    settled = read("findings.md", "## 03/04/2026 Rerun\nText.\n## 25/04/2026 Again\nText.\n")
    assert [record.date for record in settled.records] == ["2026-04-03", "2026-04-25"]


def test_glued_entries_are_both_kept_and_numbered_oldest_first():
    records = read("memory/devlog.md", "## 2026-03-01 10:20\nfirst\n---## 2026-03-01 10:20\nsecond\n").records
    assert [(record.id, record.title) for record in records] == [
        ("devlog:2026-03-01T10:20", "first"),
        ("devlog:2026-03-01T10:20-2", "second"),
    ]


def test_ids_survive_a_new_entry_at_the_top_of_a_newest_first_log():
    log = "## [2026-03-02] b\nx\n## [2026-03-01] a\nx\n"
    ids = {record.title: record.id for record in read("findings.md", "## [2026-03-02] c\nx\n" + log).records}
    assert ids == {"a": "finding:2026-03-01", "b": "finding:2026-03-02", "c": "finding:2026-03-02-2"}


@pytest.mark.parametrize(
    "entry",
    [
        "## 2026-03-01T10:20:00\n**Decision**: Use PCEN\n**Rationale**: keeps calls\n**Alternatives Considered**: Log-mel, Gating (too slow)\n",
        "## 2026-03-01 10:20 — Use PCEN\n**Decision**\nUse PCEN\n\n**Rationale**\nkeeps calls\n\n**Alternatives**\n- Log-mel\n- Gating — too slow\n- PCEN (chosen)\n",
    ],
)
def test_both_decision_dialects_give_the_rejected_alternatives(entry):
    (decision,) = read("memory/decisions.md", entry).records
    assert (decision.id, decision.title, decision.fields["rationale"]) == (
        "decision:2026-03-01T10:20",
        "Use PCEN",
        "keeps calls",
    )
    assert [(option.what, option.why) for option in decision.rejected] == [("Log-mel", ""), ("Gating", "too slow")]


def test_template_entries_and_comments_are_not_findings():
    text = "# Findings\n<!-- add entries below -->\n## [YYYY-MM-DD] Example: loss diverged\n- lr too high\n"
    assert read("findings.md", text).records == []


@pytest.mark.parametrize(
    "table",
    [
        HEADER + ROW,
        "Runs of March\n\n" + HEADER + ",,,,,,,\n" + ROW + "\n",
        (HEADER + ROW).replace(",", ";"),
        (HEADER + ROW).replace(",", "\t"),
        HEADER.upper().replace("_", " ") + ROW,
        HEADER + ROW.replace('"{""recall"": 0.5}"', "{recall: 0.5}"),
        (HEADER + ROW).encode("gbk"),
    ],
)
def test_an_experiment_row_reads_like_a_clean_one(table):
    parsed = read("memory/experiments.csv", table)
    (row,) = parsed.records
    assert (row.id, row.date, row.phases, parsed.problems) == ("exp:e1", "2026-03-01T10:20:00", ("modeling",), [])
    assert (row.fields["metrics"], row.fields["notes"]) == ({"recall": 0.5}, "雨天更差")


def test_glued_rows_and_unquoted_metrics_are_repaired():
    glued = (
        HEADER + '2026-03-01T10:20:00,e1,H1,d,m,{"a":1,"b":2},n,robustness2026-03-02T00:55:35,e2,H1,d,m,,n,writing\n'
    )
    first, second = read("memory/experiments.csv", glued).records
    assert (first.fields["metrics"], first.phases) == ({"a": 1, "b": 2}, ("robustness",))
    assert (second.id, second.date) == ("exp:e2", "2026-03-02T00:55:35")
    assert 'metrics: {"a":1,"b":2}' in first.text


def test_a_table_pasted_with_its_code_fence_gains_no_row():
    parsed = read("memory/experiments.csv", f"```csv\n{HEADER}{ROW}```\n")
    assert ([record.id for record in parsed.records], parsed.problems) == (["exp:e1"], [])


def test_a_stray_quote_does_not_swallow_the_rows_after_it():
    parsed = read("memory/experiments.csv", HEADER + '2026-03-01,e0,H1,"open,m,,n,notes\n' + ROW)
    assert [record.id for record in parsed.records] == ["exp:e0", "exp:e1"]
    assert parsed.problems[0].line == 2


def test_a_todo_keeps_its_id_when_it_is_done():
    (before,) = read("memory/todos.md", "### 2026-03-01\n- [ ] [HIGH] [data] Label the clips\n").records
    (after,) = read("memory/todos.md", "- [x] Label the clips (completed: 2026-03-04 - all 612)\n").records
    assert before.id == after.id
    assert (before.tags, before.date, after.fields["completion_note"]) == (("high", "data"), "2026-03-01", "all 612")


def test_a_checkpoint_is_named_and_dated():
    (record,) = read(
        "memory/checkpoints.md", "## Checkpoint: first draft (2026-03-01 10:20)\n**Purpose**: freeze\n"
    ).records
    assert (record.title, record.date) == ("first draft", "2026-03-01T10:20:00")
