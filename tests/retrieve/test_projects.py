import shutil

import pytest

from rmem_graph import Memory, RmemError


@pytest.fixture
def other(tmp_path, memory, embedder):
    (folder := tmp_path / "frogs" / "wiki" / "claims").mkdir(parents=True)
    (folder / "C2.md").write_text(
        "---\nstatus: supported\n---\n# Frogs call through the rain\nDenoising keeps their calls."
    )
    (folder.parent.parent / "findings.md").write_text(
        "## [2026-03-01] Hydrophones in puddles failed\nThey clog with mud."
    )
    Memory(tmp_path / "frogs", embedder=embedder).index()
    memory.projects.add(tmp_path / "frogs")
    return tmp_path / "frogs"


def test_projects_are_ranked_together_and_keep_their_own_standing(example, memory, other):
    answer = memory.ask("claim:C2", all_projects=True, kind="claim", limit=2)
    assert {(hit.project, hit.id, hit.path, hit.standing) for hit in answer.hits} == {
        ("project", "claim:C2", "research-wiki/claims/C2.md", "refuted"),
        ("frogs", "claim:C2", "wiki/claims/C2.md", "supported"),
    }
    assert f"{other}/wiki/claims/C2.md:" in answer.text
    assert answer.vector_coverage == 1


def test_a_small_project_s_best_hit_does_not_outrank_a_better_one(example, memory, other):
    assert memory.ask("spectral denoising removed faint calls", all_projects=True).hits[0].project == "project"


def test_tried_looks_in_every_project(example, memory, other):
    assert not memory.tried("put hydrophones in puddles").tried
    best = memory.tried("put hydrophones in puddles", all_projects=True).matches[0]
    assert (best.project, best.path, best.same) == ("frogs", "findings.md", True)


def test_a_missing_project_does_not_fail_the_rest(example, rmem, other):
    shutil.rmtree(other)
    done = rmem("ask", "faint calls", "--all")
    assert "faint" in done.stdout
    assert "Left out frogs" in done.stderr
    assert "missing" in rmem("projects", "list").stdout


def test_adding_twice_renaming_and_removing(memory, other):
    assert len(memory.projects.add(other).projects) == 1
    assert [project.name for project in memory.projects.add(other, name="toads").projects] == ["toads"]
    with pytest.raises(RmemError, match="Did you mean toads"):
        memory.projects.remove("toad")
    assert memory.projects.remove("toads").projects == []
