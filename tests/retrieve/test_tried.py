"""Most dead ends never reach a wiki, so these projects have none."""

import pytest

from rmem_graph import Memory

STAGE_FILES = {
    "findings.md": """
        # Findings
        ## [2026-03-01] Curriculum ordering did not help
        Sorting the training sentences from short to long left BLEU at 27.1.
        - Root cause: long sentences arrive after the learning rate has decayed.
        ## [2026-03-09] 回译数据增强失败
        用单语数据做回译来扩充训练集，BLEU 反而下降，因为合成句子噪声太大。
        ## [2026-03-12] Checkpoint averaging works
        Averaging the last five checkpoints adds 0.4 BLEU.
        """,
    "idea-stage/IDEA_REPORT.md": """
        # Idea report
        ## Eliminated ideas
        | Idea | Reason |
        |---|---|
        | Character-level decoder without subwords | Decoding is six times slower |
        """,
}
MEMORY_FILES = {
    "memory/decisions.md": """
        ## 2026-03-01T10:20:00
        **Decision**: Estimate with a stacked event study
        **Rationale**: Opening dates are staggered
        **Alternatives Considered**:
        - Synthetic control for each street: too few donor streets
        ## 2026-03-05T09:00:00
        **Decision**: 放弃用手机信令数据估计人流
        **Rationale**: 基站太稀疏，分不清相邻街道
        """,
    "memory/experiments.csv": "timestamp,experiment_id,model,notes\n2026-03-02,e1,Instrumental variable from old tram routes,Abandoned: the first stage is weak\n",
}
CASES = [
    (
        STAGE_FILES,
        "Use a curriculum: order training sentences from short to long",
        "failed",
        "learning rate has decayed",
    ),
    (STAGE_FILES, "用回译做数据增强，扩充训练集", "failed", "噪声太大"),
    (STAGE_FILES, "Try a character-level decoder", "rejected", "six times slower"),
    (MEMORY_FILES, "Build a synthetic control for each street", "rejected", "too few donor streets"),
    (MEMORY_FILES, "用手机信令数据来估计人流", "rejected", "基站太稀疏"),
    (MEMORY_FILES, "Use the old tram routes as an instrumental variable", "failed", "first stage is weak"),
]


@pytest.fixture(params=["model", "no model"])
def asked(request, root):
    if request.param == "model":
        request.getfixturevalue("real_model")
    return Memory(root)


@pytest.mark.parametrize(("files", "proposal", "outcome", "why"), CASES)
def test_a_repeat_is_caught_with_what_happened_and_why(write, asked, files, proposal, outcome, why):
    write(files)
    asked.index()
    result = asked.tried(proposal)
    best = result.matches[0]
    assert (result.tried, best.dead_end, best.outcome) == (True, True, outcome)
    assert why in best.reason
    assert f"{best.path}:{best.start_line}" in result.text


@pytest.mark.parametrize("files", [STAGE_FILES, MEMORY_FILES])
def test_a_new_idea_passes(write, asked, files):
    write(files)
    asked.index()
    for proposal in ("Distil the ensemble into a quantised student for phones", "采访店主了解经营困难"):
        assert not asked.tried(proposal).tried, proposal


@pytest.mark.parametrize(("files", "proposal", "outcome", "why"), CASES[:5])
def test_the_pack_holds_the_same_dead_ends(write, memory, files, proposal, outcome, why):
    write(files)
    assert why in memory.pack().text.partition("## Dead ends")[2].partition("\n## ")[0]


def test_a_scooped_idea_is_called_scooped(example):
    assert Memory(example).tried("wake the network with a cheap energy trigger").matches[0].outcome == "scooped"


@pytest.mark.parametrize(
    ("path", "text", "proposal"),
    [
        (
            "memory/devlog.md",
            "## 2026-03-01 10:20\nFitted donors. Synthetic control failed: the fit is poor.",
            "synthetic control",
        ),
        ("IDEA_REPORT.md", "# Ideas\n### Idea 2: Token dropping — ELIMINATED\nBLEU fell by 4.", "token dropping"),
        ("findings.md", "## [2026-03-01] 지식 증류 실패\n성능 향상이 없었다.", "지식 증류"),
        ("findings.md", "## [2026-03-01] Curriculum learning\nIt made things worse.", "curriculum learning"),
    ],
)
def test_a_failure_is_found_wherever_it_is_written(write, root, path, text, proposal):
    write({path: text})
    best = Memory(root).tried(proposal).matches[0]
    assert (best.same, best.dead_end, best.path) == (True, True, path)


def test_good_news_and_data_cleaning_are_no_dead_ends(write, memory):
    write({"findings.md": "## [2026-03-01] Quantization does not hurt accuracy\nAdopted."})
    write(
        {
            "memory/decisions.md": "## 2026-03-01\n**Decision**: Drop observations with missing wages\n## 2026-03-02\n**Decision**: Stop after 10 epochs"
        }
    )
    assert "Dead ends" not in memory.pack().text


def test_one_shared_word_is_not_the_same_idea(real_model, write, root):
    write(STAGE_FILES)
    memory = Memory(root)
    memory.index()
    assert not any(
        memory.tried(proposal).tried
        for proposal in ("speculative decoder", "knowledge distillation", "sentence dropping")
    )
