"""`bootstrap` and `query` keep research-memory's keys and obey its settings."""

import json

import pytest

from rmem_graph import Memory


@pytest.fixture
def configure(write):
    return lambda **groups: write({"config/config.json": json.dumps(groups)})


def test_bootstrap_prints_research_memorys_keys(rmem, example):
    result = json.loads(rmem("bootstrap").stdout)
    assert result["project_context"] == (example / "memory/project-overview.md").read_text(encoding="utf-8")
    assert len(result["recent_progress"]) == 5 and result["recent_progress"][-1].startswith("## 2026-06-15 16:30")
    assert "- [ ] [HIGH] [infra] Flash firmware 0.4.2 and run the 72-hour soak test" in result["current_todos"]
    assert "soak test" in result["work_plan_suggestions"][0] and result["timestamp"].endswith("+00:00")


def test_bootstrap_obeys_its_settings(memory, example, configure):
    configure(bootstrap={"recent_entries_count": 2, "include_todos": False, "suggest_work_plan": False})
    result = memory.report.bootstrap()
    assert (len(result.recent_progress), result.current_todos, result.work_plan_suggestions) == (2, [], [])


def test_an_unusable_setting_is_named_and_its_default_is_used(memory, example, configure):
    configure(bootstrap={"recent_entries_count": "many"})
    result = memory.report.bootstrap()
    assert len(result.recent_progress) == 5 and "bootstrap.recent_entries_count" in result.notices[0]


def test_query_gives_a_row_as_research_memory_does_with_no_model(rmem, example):
    arguments = ("--type", "experiments", "--phase", "robustness", "--from-date", "2026-04-01", "--limit", "1")
    result = json.loads(rmem("query", "--question", "pink noise", *arguments).stdout)
    (match,) = result["matches"]
    assert (match["source"], match["row_number"], match["content"]) == ("experiments", 8, "Experiment: run_0414b - H1")
    assert list(match["context"]) == ["timestamp", "hypothesis", "dataset", "model", "metrics", "notes"]
    assert json.loads(match["context"]["metrics"])["recall_rain"] == 0.45 and match["relevance"] > 0
    assert result["summary"] == "Found 1 relevant entries for 'pink noise'" and result["timestamp"]


def test_query_cites_the_matching_line(memory, example, line_at):
    match = memory.report.query("rebooting firmware on a low battery", type="devlog").matches[0]
    assert match.source == "devlog" and match.content == line_at(match.path, match.line_number)
    assert "rebooted" in match.content and "### INFRA" in match.context


def test_query_finds_nothing_for_nonsense(example):
    assert Memory(example).report.query("zyzzyva quux").matches == []


def test_without_vectors_every_match_holds_a_word_of_the_question(example):
    memory = Memory(example)
    matches = memory.report.query("cicadas", limit=50).matches
    assert matches and all("cicada" in memory.show(match.id).text.casefold() for match in matches)


def test_query_obeys_its_settings(memory, example, configure):
    configure(search={"max_results": 2, "context_lines": 0})
    matches = memory.report.query("rain", type="devlog").matches
    assert len(matches) == 2 and all(match.context == match.content for match in matches)
    configure(search={"include_context": False})
    assert not any(match.context for match in memory.report.query("rain").matches)
