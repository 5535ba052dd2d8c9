import json

import pytest

from rmem_graph import RmemError


def edges(*rows):
    return "\n".join(
        json.dumps(dict(zip(("from", "type", "to", "added", "evidence"), row, strict=False))) for row in rows
    )


def around(memory, name):
    return {(edge.from_, edge.type, edge.to) for edge in memory.show(name).edges}


@pytest.mark.parametrize(
    "link",
    [
        "[[paper:p1]]",
        "[[p1]]",
        "[[gain study]]",
        "[[Adaptive Gain|it]]",
        "[[2603.01499v2]]",
        "[x](../wiki/papers/gain%20study.md#a)",
        "[x](<old/gain study.md>)",
    ],
)
def test_links_resolve_by_id_alias_path_file_name_and_title(write, memory, link):
    write(
        {
            "wiki/papers/gain study.md": "---\nnode_id: paper:p1\ntitle: Adaptive Gain\nexternal_ids: {arxiv: 2603.01499}\n---\nx"
        }
    )
    write({"notes/a.md": f"See {link}."})
    assert around(memory, "note:notes/a.md") == {("note:notes/a.md", "links_to", "paper:p1")}


def test_an_unresolved_link_is_kept_and_resolves_when_its_page_appears(write, memory):
    write({"a.md": "See [[later]]."})
    assert around(memory, "note:a.md") == {("note:a.md", "links_to", "later")}
    write({"research-wiki/ideas/later.md": "An idea."})
    assert around(memory, "note:a.md") == {("note:a.md", "links_to", "idea:later")}


def test_an_id_resolves_in_its_own_wiki_first_and_a_shared_id_lists_both(write, memory):
    for wiki in ("one/research-wiki", "two/research-wiki"):
        write({f"{wiki}/gap_map.md": "## G1 — A gap\nx"})
    write({"two/research-wiki/ideas/a.md": "---\ntarget_gaps: [G1]\n---\nx"})
    assert ("idea:a", "addresses_gap", "gap:G1@two/research-wiki/gap_map.md") in around(memory, "idea:a")
    with pytest.raises(RmemError, match=r"(?s)gap:G1@one.*gap:G1@two"):
        memory.show("gap:G1")


def test_reversed_edges_are_turned_and_unknown_types_kept(write, memory):
    write(
        {
            "wiki/claims/c.md": "x",
            "wiki/experiments/e.md": "x",
            "wiki/graph/edges.jsonl": edges(("e", "tested_by", "c"), ("c", "admires", "e")),
        }
    )
    assert around(memory, "claim:c") == {("claim:c", "tested_by", "exp:e"), ("claim:c", "admires", "exp:e")}


def test_mentions_of_ids_titles_and_coined_names_are_edges(write, memory):
    write(
        {
            "wiki/papers/p.md": "# RainNet: hearing through storms\nx",
            "wiki/claims/C1.md": "x",
            "wiki/ideas/i.md": "# Mix recorded rain\nx",
        }
    )
    write({"a.md": "和RainNet相比，C1 holds; we mix recorded rain.", "b.md": "RainNets and C12 are other things."})
    assert {edge.to for edge in memory.show("note:a.md").edges} == {"paper:p", "claim:C1", "idea:i"}
    assert memory.show("note:b.md").edges == []


def test_the_journal_s_structure_is_in_the_graph(write, memory):
    write(
        {
            "memory/project-overview.md": "## Hypotheses\nH2: rain hurts.",
            "memory/devlog.md": "## 2026-03-01 10:20\nWork.",
            "memory/experiments.csv": "timestamp,experiment_id,hypothesis\n2026-03-01T10:20:31,e1,H2\n",
        }
    )
    assert around(memory, "exp:e1") == {
        ("devlog:2026-03-01T10:20", "logged", "exp:e1"),
        ("overview:memory/project-overview.md", "tested_by", "exp:e1"),
    }


def test_a_reviewer_call_s_three_files_are_one_record(write, memory):
    call = ".aris/traces/review/2026-03-01_run01/001-novelty"
    write(
        {
            f"{call}.request.json": '{"prompt": "Is it new?"}',
            f"{call}.response.md": "Hardly.",
            f"{call}.meta.json": '{"model": "m"}',
        }
    )
    (record,) = memory.list().records
    page = memory.show("trace:review/2026-03-01_run01/001")
    assert (record.path, page.text, page.fields["prompt"], page.fields["model"]) == (
        f"{call}.response.md",
        "Hardly.",
        "Is it new?",
        "m",
    )


@pytest.mark.parametrize(
    ("names", "current"),
    [
        (["PLAN.md", "PLAN_20260302_101500.md"], ["PLAN.md"]),
        (["PLAN_20260301.md", "PLAN_20260302_1015.md", "PLAN_20260302_1015_2.md"], ["PLAN_20260302_1015_2.md"]),
        (["meeting_20260301.md", "meeting_20260308.md"], ["meeting_20260301.md", "meeting_20260308.md"]),
    ],
)
def test_only_the_current_version_is_searched(write, memory, names, current):
    write({name: f"Budget {number}." for number, name in enumerate(names)})
    assert sorted(hit.path for hit in memory.ask("budget").hits) == current
    assert len(memory.ask("budget", all_versions=True).hits) == len(names)


@pytest.mark.parametrize(
    ("kind", "fields", "standing"),
    [
        ("idea", "stage: archived\noutcome: pending", "shelved"),
        ("idea", "status: DEAD", "failed"),
        ("idea", "stage: stopped_for_low_novelty", "shelved"),
        ("idea", "stage: active_partial", "open"),
        ("idea", "outcome: positive_with_caveats", "mixed"),
        ("idea", "stage: archived\noutcome: negative", "failed"),
        ("idea", "title: Hard Negative Mining\nstage: proposed", "open"),
        ("idea", "status: 已放弃", "shelved"),
        ("claim", "status: strongly_supported", "supported"),
        ("claim", "status: not supported", "refuted"),
        ("claim", "status: unverified", "untested"),
        ("claim", "status: partially supported", "partial"),
        ("experiment", "verdict: no", "failed"),
        ("experiment", "verdict: kill", "failed"),
        ("experiment", "status: completed", None),
        ("experiment", "status: not_submitted", None),
    ],
)
def test_status_words_give_the_standing(write, memory, kind, fields, standing):
    write({f"research-wiki/{kind}s/a.md": f"---\n{fields}\n---\nText."})
    assert memory.list().records[0].standing == standing


@pytest.mark.parametrize(
    ("page", "evidence", "standing"),
    [
        ("status: proposed", [("supports", "2026-03-01")], "supported"),
        ("status: proposed", [("invalidates", "2026-03-01")], "refuted"),
        ("status: proposed", [("supports", "2026-03-01"), ("invalidates", "2026-04-01")], "contested"),
        ("status: supported\nupdated: 2026-02-01", [("invalidates", "2026-03-01")], "refuted"),
        ("status: supported\nupdated: 2026-05-01", [("invalidates", "2026-03-01")], "contested"),
        ("status: invalidated", [("supports", "2026-03-01"), ("invalidates", "2026-04-01")], "refuted"),
    ],
)
def test_evidence_is_weighed_in_time_order(write, memory, page, evidence, standing):
    write({"wiki/claims/c.md": f"---\n{page}\n---\nText."})
    write(
        {
            "wiki/graph/edges.jsonl": edges(
                *((f"exp:e{n}", side, "claim:c", date) for n, (side, date) in enumerate(evidence))
            )
        }
    )
    assert memory.show("claim:c").standing == standing


def test_a_page_that_its_evidence_contradicts_shows_both(write, memory):
    write(
        {
            "wiki/claims/c.md": "---\nstatus: supported\n---\nText.",
            "wiki/graph/edges.jsonl": edges(("exp:e", "invalidates", "claim:c", "2026-03-01", "recall fell")),
        }
    )
    page = memory.show("claim:c")
    assert (page.reason, page.reason_at) == (
        "exp:e invalidates it: recall fell (the page says status: supported)",
        "wiki/graph/edges.jsonl:1",
    )


def test_a_paper_scoops_an_idea_and_an_idea_only_proposes_a_claim(write, memory):
    write({f"wiki/{path}.md": "Text." for path in ("papers/p", "ideas/i", "claims/c")})
    write({"wiki/graph/edges.jsonl": edges(("paper:p", "invalidates", "idea:i"), ("idea:i", "supports", "claim:c"))})
    assert memory.show("idea:i").reason.startswith("scooped by paper:p")
    assert memory.show("claim:c").standing == "untested"


@pytest.mark.parametrize(
    "page",
    [
        "failure_notes: The gate cut quiet calls.\n---\nText.",
        "---\n## What killed it\nThe gate cut quiet calls.",
        "---\nText.\n\n**Lesson:** The gate cut quiet calls.",
        "---\n## Key risks\nThe gate cut quiet calls.",
        "---\n**verdict:** `no` · **confidence:** `high`\n## Reasoning\nThe gate cut quiet calls.",
        "---\n**verdict:** `no` · **confidence:** `high`\n## Results\nThe gate cut quiet calls.",
        "---\n## 失败原因\nThe gate cut quiet calls.",
    ],
)
def test_the_reason_is_found_wherever_it_is_written(write, memory, page):
    write({"wiki/ideas/i.md": f"---\nstage: failed\n{page}"})
    assert memory.show("idea:i").reason == "The gate cut quiet calls."


def test_a_reason_wrapped_over_lines_is_quoted_whole(write, memory):
    write({"wiki/ideas/i.md": "---\nstage: failed\n---\nA gate.\nWe gave it\nup because it cut\nquiet calls.\nMore."})
    assert memory.show("idea:i").reason == "We gave it up because it cut quiet calls."


@pytest.mark.parametrize(
    ("entry", "standing"),
    [
        ("Label smoothing did not help\nx", "failed"),
        ("Label smoothing\nNo measurable gain over three seeds.", "failed"),
        ("标签平滑\n试了三次，没有提升。", "failed"),
        ("Gating\n- Status: abandoned", "failed"),
        ("Fixed the loader that failed on long clips\nx", "succeeded"),
        ("Hard negative mining schedule\nThree failure modes are listed.", None),
    ],
)
def test_a_finding_s_verdict_comes_from_its_words(write, memory, entry, standing):
    write({"findings.md": f"## [2026-03-01] {entry}"})
    assert memory.list().records[0].standing == standing


def test_unresolved_is_not_resolved(write, memory):
    write(
        {
            "wiki/gap_map.md": "## Unresolved gaps\n### G1: a\nx\n## Resolved gaps\n### G2: b\nx\n### G3: c\n**Status**: partially addressed"
        }
    )
    assert [record.standing for record in memory.list(kind="gap").records] == ["open", "closed", "open"]


def test_list_filters_on_any_field(example, memory):
    assert [record.id for record in memory.list(kind="claims", standing="refuted").records] == ["claim:C2"]
    assert len(memory.list(where={"tags": "invented"}).records) == 8
    assert {record.date[:7] for record in memory.list(since="2026-04", until="2026-04").records} == {"2026-04"}


def test_a_stale_state_file_at_the_root_is_superseded(write, memory):
    write(
        {
            "REVIEW_STATE.json": '{"timestamp": "2026-03-01"}',
            "review-stage/REVIEW_STATE.json": '{"timestamp": "2026-04-01"}',
        }
    )
    assert [record.standing for record in memory.list().records] == ["superseded", None]
