"""Lint finds each fault, gives its fix, and keeps faults above suggestions."""

import pytest

from rmem_graph.errors import RmemError, UsageError


def flagged(memory, rule):
    return [finding.id for finding in memory.report.lint(rule=rule).findings]


def test_a_sound_wiki_has_no_findings(memory, wiki):
    wiki({"claim:C1": "status: supported", "exp:a": "verdict: yes"}, "exp:a supports claim:C1")
    result = memory.report.lint()
    assert (result.findings, result.passed) == ([], True)
    assert "Nothing to repair" in result.text


def test_a_missing_id_is_reported_once_with_a_guess(memory, wiki):
    pages = {"idea:warm-start": "", "exp:a": "", "exp:b": "based_on: a remark in the meeting"}
    wiki(pages, "idea:warm-start tested_by exp:a", "idea:warmstart tested_by exp:a", "idea:warmstart tested_by exp:b")
    (finding,) = memory.report.lint(rule="dangling-id").findings
    assert (finding.id, finding.path, finding.line) == ("idea:warmstart", "research-wiki/graph/edges.jsonl", 2)
    assert "Did you mean idea:warm-start" in finding.fix


def test_an_id_is_a_duplicate_only_within_one_wiki_or_table(memory, wiki, write):
    wiki({"idea:a": "", "idea:b": ""})
    write(
        {
            "research-wiki/ideas/copy.md": "---\nnode_id: idea:a\n---\nAgain.\n",
            "old/research-wiki/ideas/b.md": "---\nnode_id: idea:b\n---\nAnother wiki.\n",
            "memory/experiments.csv": "timestamp,experiment_id,model\n2026-01-01,r1,a\n2026-01-02,r1,b\n",
        }
    )
    assert sorted(flagged(memory, "duplicate-id")) == ["exp:r1", "idea:a"]
    assert flagged(memory, "several-wikis") == ["idea:b"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ('arxiv: "2401.01234"', 'external_ids:\n  arxiv: "2401.01234v2"'),
        ("doi: 10.1/AB", "doi: 10.1/ab"),
        ("title: Tides, at Last!", "title: tides at last"),
    ],
)
def test_a_paper_entered_twice_is_found(memory, wiki, first, second):
    wiki({"paper:a": first, "paper:b": second, "paper:c": "doi: null", "paper:d": "doi: null"})
    assert flagged(memory, "duplicate-paper") == ["paper:b"]


def test_reversed_edges_and_unknown_types_are_found(memory, wiki):
    wiki({"claim:C1": "", "exp:a": ""}, "exp:a tested_by claim:C1", "exp:a suports claim:C1")
    assert flagged(memory, "reversed-edge") == ["exp:a"]
    assert "Did you mean supports" in memory.report.lint(rule="unknown-edge-type").findings[0].fix


def test_evidence_against_a_status_and_evidence_on_both_sides_are_found(memory, wiki):
    pages = {"claim:C1": "status: supported", "claim:C2": "status: contested", "exp:a": "", "exp:b": ""}
    wiki(pages, "exp:a invalidates claim:C1", "exp:a invalidates claim:C2", "exp:b supports claim:C2")
    assert flagged(memory, "status-conflict") == ["claim:C1"]
    assert flagged(memory, "contradiction") == ["claim:C2"]


def test_only_live_work_is_flagged_for_resting_on_a_refuted_claim(memory, wiki, write):
    pages = {"claim:C1": "status: invalidated", "claim:C2": "", "idea:far": "", "idea:dead": "outcome: negative"}
    edges = ("claim:C2 depends_on claim:C1", "idea:far depends_on claim:C2", "claim:C2 depends_on idea:far")
    wiki(pages, *edges, "idea:dead depends_on claim:C1")
    write({"research_contract.md": "# Contract\n## Core Claims\n1. claim:C1 holds.\n"})
    found = {finding.id: finding.message for finding in memory.report.lint(rule="rests-on-refuted").findings}
    assert set(found) == {"claim:C2", "idea:far", "overview:research_contract.md"}
    assert "through claim:C2" in found["idea:far"]


def test_a_wider_claim_falls_with_a_refuted_one_and_a_narrower_need_not(memory, wiki):
    pages = {"claim:C1": "status: invalidated", "claim:wide": "", "claim:narrow": ""}
    wiki(pages, "claim:wide generalizes claim:C1", "claim:narrow refines claim:C1")
    assert flagged(memory, "rests-on-refuted") == ["claim:wide"]


def test_neglected_pages_are_found(memory, wiki, write, day):
    pages = {
        "claim:old": f"status: reported\nadded: {day(15)}",
        "claim:new": f"status: reported\nadded: {day(14)}",
        "idea:idle": "stage: proposed",
        "idea:tried": "stage: proposed",
        "idea:gone": "stage: archived\noutcome: pending",
        "exp:a": "",
        **{f"paper:{name}": f"tags: [{tags}]" for name, tags in {"a": "x, y", "b": "x, y", "c": "x, z"}.items()},
    }
    wiki(pages, "idea:tried tested_by exp:a", "paper:a extends paper:c", "claim:old refines claim:new")
    write({"research-wiki/papers/thin.md": "# Thin\n## Method\n_TODO._\n## Results\n## Limits\n_TODO._\n"})
    assert flagged(memory, "stale-claim") == ["claim:old"]
    assert flagged(memory, "untested-idea") == ["idea:idle"]
    assert flagged(memory, "unrecorded-outcome") == ["idea:gone"]
    assert flagged(memory, "missing-connection") == ["paper:b"]
    assert flagged(memory, "sparse-page") == ["paper:thin"]
    assert flagged(memory, "orphan") == ["idea:gone", "idea:idle", "paper:b", "paper:thin"]


def test_a_wiki_is_stale_once_the_work_has_left_it_behind(memory, wiki, write, day):
    wiki({"idea:a": f"added: {day(90)}"})
    write({"findings.md": f"## [{day(60)}] A result\nText.\n"})
    assert "30 more days" in memory.report.lint(rule="stale-wiki").findings[0].message
    write({"research-wiki/log.md": f"# Log\n- `{day(62)}T10:00:00Z` revised idea:a\n"})
    assert not flagged(memory, "stale-wiki")


def test_files_around_the_wiki_are_checked(memory, wiki, write):
    wiki({"idea:a": ""})
    write(
        {
            "research-wiki/query_pack.md": "# My own digest\n",
            "research-wiki/ideas/002_long.md": "---\nnode_id: idea:002\n---\n[a](../gone.md) [b](../query_pack.md)\n",
            "research-wiki/graph/edges.jsonl": '{"from": "idea:a", "to',
        }
    )
    found = {finding.rule: finding for finding in memory.report.lint().findings}
    assert {"handwritten-pack", "id-differs-from-file", "unreadable"} <= set(found)
    assert "research-wiki/gone.md" in found["broken-link"].message
    assert all(finding.fix for finding in found.values())


def test_many_suggestions_do_not_bury_one_fault(memory, wiki):
    wiki({f"paper:p{number}": "" for number in range(60)}, "paper:p0 extends paper:nowhere")
    result = memory.report.lint()
    assert result.findings[0].rule == "dangling-id" and len(result.findings) == 60
    assert len(result.text.splitlines()) < 20 and "rmem lint --rule orphan" in result.text
    assert "paper:p59" in memory.report.lint(full=True).text


def test_ideation_is_suggested_by_what_happened_since_the_last_idea(memory, wiki, write, day):
    pages = {f"paper:p{number}": f"added: {day(9)}" for number in range(5)}
    pages |= {f"idea:i{number}": f"added: {day(20)}\nupdated: {day(8)}\noutcome: negative" for number in range(3)}
    wiki(pages, f"paper:p0 contradicts paper:p1 {day(9)}")
    said = [item.text for item in memory.report.lint().ideation]
    assert [text.split(" since")[0] for text in said] == [
        "5 papers were added",
        "3 ideas failed",
        "paper:p0 contradicts paper:p1",
    ]
    wiki({"idea:fresh": f"added: {day(1)}"}, f"paper:p0 contradicts paper:p1 {day(9)}")
    assert memory.report.lint().ideation == []
    write({"research-wiki/gap_map.md": "## G1 — Nobody measures neap tides\nText.\n"})
    assert [item.id for item in memory.report.lint().ideation] == ["gap:G1"]


def test_the_report_is_not_read_back_and_keeps_another_tools_report(memory, wiki, write, root):
    wiki({"idea:a": ""})
    write({"research-wiki/LINT_REPORT.md": "# Mine\n"})
    before = memory.list().records
    for _ in range(2):
        assert memory.report.lint(write=True).path == "research-wiki/LINT_REPORT.md"
    assert (root / "research-wiki/LINT_REPORT.md").read_text(encoding="utf-8").startswith("<!-- rmem ")
    assert [path.read_text() for path in root.glob("research-wiki/*.bak")] == ["# Mine\n"]
    assert memory.list().records == before


def test_the_report_is_not_written_through_a_symlink_out_of_the_project(memory, root, tmp_path):
    (root / "LINT_REPORT.md").symlink_to(tmp_path / "outside.md")
    with pytest.raises(RmemError, match="outside the project"):
        memory.report.lint(write=True)
    assert not (tmp_path / "outside.md").exists()


def test_an_unknown_rule_gets_a_suggestion(memory):
    with pytest.raises(UsageError, match="Did you mean orphan"):
        memory.report.lint(rule="orphans")


def test_strict_fails_on_faults_and_on_notes_only_when_asked_for(rmem, wiki):
    wiki({"idea:a": ""})
    rmem("lint", "--strict")
    rmem("lint", "--strict", "--rule", "orphan", code=1)
    wiki({}, "idea:a tested_by exp:none")
    assert {"rule", "id", "path", "line", "message", "fix"} <= set(rmem.json("lint", "--report")["findings"][0])
    rmem("lint", "--strict", code=1)
