import re
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rmem_graph import Memory, UsageError

FILLER = {f"filler/{n}.md": f"# Topic {n}\nGeneral remarks about recorder {n} and its housing." for n in range(20)}


def ids(answer):
    return [hit.id for hit in answer.hits]


@pytest.mark.parametrize(
    "needle",
    ["DEC-0054", "10-20", "claim:C7", "MCIB_v1.3", "H2", "2603.01499", '"a phrase"', "MI", "DiT", "模型", "모델"],
)
def test_punctuation_short_words_and_wide_scripts_find_their_text(write, memory, needle):
    write(FILLER | {"a.md": f"这个{needle}을很好。", "b.md": "DEC-0055 10-30 MCIB_v1.4 H3 2603.01500"})
    assert memory.ask(needle, mode="keyword").hits[0].path == "a.md"


def test_no_question_raises_and_no_budget_is_exceeded(example, memory):
    @settings(max_examples=120)
    @given(
        st.text(st.characters(), max_size=60)
        | st.sampled_from(["", "in 13月", "last 999 months", "' OR 1=1 --", "rain 雨"]),
        st.integers(1, 3000),
    )
    def check(question, budget):
        assert len(memory.ask(question, budget=budget).text) <= budget
        assert isinstance(memory.tried(question).tried, bool)

    check()


def test_an_overlong_question_is_refused(memory):
    with pytest.raises(UsageError, match="20,000"):
        memory.ask("x" * 20_001)


def test_filters_apply_before_ranking(write, memory):
    write(
        {
            f".aris/traces/r/2026-03-01_run01/{n:03}-a.response.md": "".join(
                f"Threshold threshold {n} {m}.\n\n" for m in range(100)
            )
            for n in range(100)
        }
    )
    write(
        {
            "memory/decisions.md": "".join(
                f"## 2026-03-0{n}\n**Decision**: Raise, after a long debate, threshold {n}\n" for n in range(1, 6)
            )
        }
    )
    assert len(memory.ask("threshold", kind="decision", mode="keyword").hits) == 5


def test_each_filter_narrows(example, memory):
    def found(**filters):
        hits = memory.ask("recall", limit=50, **filters).hits
        assert hits
        return hits

    assert {hit.standing for hit in found(standing="failed")} == {"failed"}
    assert {hit.path for hit in found(path="memory/dev*")} == {"memory/devlog.md"}
    assert {hit.date[:7] for hit in found(since="2026-05", until="2026-05")} == {"2026-05"}
    assert all("modeling" in memory.show(hit.id).phases for hit in found(phase="MODELING"))
    assert {hit.kind for hit in found(tag="invented")} == {"paper"}


def test_one_long_file_cannot_fill_the_results(write, memory):
    write(
        {
            "long.md": "".join(f"Gain gain gain {n}.\n\n" for n in range(500)),
            "short.md": "The gain is set once a day by hand.",
        }
    )
    assert [hit.path for hit in memory.ask("gain", limit=2).hits] == ["long.md", "short.md"]


def test_passages_are_verbatim_and_their_lines_open(example, memory):
    for budget in (None, 3000):
        for hit in memory.ask("recall in rain at the river", budget=budget).hits:
            lines = (example / hit.path).read_text("utf-8").split("\n")
            for passage in hit.passages if hit.path.endswith(".md") else ():
                assert passage.text in "\n".join(lines[passage.start_line - 1 : passage.end_line])


def test_odd_paths_are_cited_as_they_are(write, root, rmem):
    path = '笔记 #1/it\'s 100% "done".md'
    write({path: "Rain hides calls."})
    assert f"{path}:1" in rmem("ask", "rain", "--path", "笔记 #1").stdout


def test_an_id_in_the_question_puts_its_record_on_top(example, memory):
    assert ids(memory.ask("what about recall, rain and claim:C5?"))[0] == "claim:C5"


def test_a_linked_record_is_found_without_sharing_a_word(write, memory):
    write(
        FILLER
        | {
            "wiki/ideas/i.md": "---\nbased_on: [paper:p]\n---\n# Quiet gating\nGate the quiet frames.",
            "wiki/papers/p.md": "# Zebra\nStripes.",
        }
    )
    second = memory.ask("quiet gating", mode="keyword", explain=True).hits[1]
    assert (second.id, second.via[0].type) == ("paper:p", "inspired_by")
    assert sum(second.signals.values()) == pytest.approx(second.score, abs=0.01)


def test_an_edge_s_evidence_can_be_found(write, memory):
    write(
        FILLER
        | {
            "wiki/graph/edges.jsonl": '{"from": "paper:a", "to": "paper:b", "type": "contradicts", "note": "finds no zebra crossing"}'
        }
    )
    assert "no zebra crossing" in memory.ask("zebra").text


def test_time_in_a_question_selects_by_date(write, memory):
    days = {"old": date(2025, 3, 9), "middle": date.today() - timedelta(8), "new": date.today()}
    write(
        FILLER
        | {"findings.md": "".join(f"## [{day}] Score\nThe score was {n}.\n" for n, day in enumerate(days.values()))}
    )
    for question, when in [
        ("score in March 2025", "old"),
        ("2025年3月的 score", "old"),
        ("the latest score", "new"),
        ("score today", "new"),
    ]:
        assert memory.ask(question).hits[0].date == str(days[when]), question
    assert memory.ask("score last week").hits[2].date == str(days["old"])


def test_standing_in_a_question_selects_by_standing(example, memory):
    assert set(ids(memory.ask("which claims still hold?"))[:2]) == {"claim:C1", "claim:C3"}
    assert {hit.standing for hit in memory.ask("哪些想法失败了？", limit=3).hits} <= {"failed", "shelved"}


def test_a_fallen_hit_arrives_with_what_overturned_it(example, memory):
    answer = memory.ask("decision:2026-03-12T10:20")
    assert answer.hits[0].overturned_by.id == "decision:2026-04-03T09:40"
    assert "superseded by decision:2026-04-03T09:40" in answer.text
    assert memory.ask("claim:C2").hits[0].overturned_by.id == "exp:denoise"


def test_copies_collapse_but_a_different_number_does_not(write, memory):
    text = "The detector reached a recall of 0.61 on the river site in heavy rain."
    write({"a.md": text, "b.md": text + " Indeed.", "c.md": text.replace("0.61", "0.42")})
    assert len(memory.ask("recall on the river").hits) == 2


def test_a_budget_picks_the_answering_row_with_its_header(write, memory):
    rows = "".join(f"| site{n} | 0.{n + 10} |\n" for n in range(60))
    write(FILLER | {"a.md": f"# Recall\n| place | recall |\n|---|---|\n{rows}"})
    text = memory.ask("site47", budget=110, mode="keyword").text
    assert re.search(r"(?s)\| place \| recall \|.*\| site47 \| 0\.57 \|", text)


def test_a_chunk_with_no_vector_yet_is_not_punished(write, memory):
    write(FILLER)
    memory.index()
    write({"new.md": "A zebra walked past the recorder.", **{f"more/{n}.md": f"Backlog {n}." for n in range(100)}})
    memory._workspace.resident = True  # so that asking does not embed the backlog
    answer = memory.ask("zebra recorder")
    assert (answer.hits[0].path, answer.vector_coverage < 0.5) == ("new.md", True)


def test_template_text_never_ranks(write, memory):
    write({"wiki/papers/p.md": "# P\n## Method\n_TODO._\n", "findings.md": "## [YYYY-MM-DD] Example: todo list\nx"})
    assert "TODO" not in memory.ask("todo example method").text + memory.pack().text


def test_confidence_follows_whether_the_notes_cover_it(real_model, example):
    memory = Memory(example)
    memory.index()
    for question in ["Why did we give up on denoising?", "为什么放弃降噪？", "what is claim:C4?"]:
        assert memory.ask(question).confident, question
    for question in ["Did an LSTM beat the CNN?", "What should I cook for dinner tonight?"]:
        assert memory.ask(question).text.startswith("Nothing matches well"), question


def test_rerank_reorders_by_the_cross_encoder(real_model, write, root):
    write(
        {
            "a.md": "Why did the battery fail? Nobody has asked why the battery did fail.",
            "b.md": "The battery failed because water got into the housing.",
        }
        | FILLER
    )
    hits = Memory(root).ask("Why did the battery fail?", rerank=True, explain=True).hits
    gains = {hit.path: hit.signals.get("rerank", 0) for hit in hits}
    assert gains["b.md"] > max(gain for path, gain in gains.items() if path.startswith("filler"))
