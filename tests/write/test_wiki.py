import json
import re
import subprocess

import pytest
import yaml

from rmem_graph.errors import RmemError, UsageError

HAND = (
    "---\nnode_id: idea:a\n# why\ntitle: A   # short\ntags:\n  - x\nstage: active\n---\n# A\n\n## Connections\nMine.\n"
)


def test_a_new_wiki_has_the_helpers_shapes(memory, read):
    memory.wiki.init()
    memory.wiki.add("idea", "Mix wind", name="wind")
    memory.wiki.add("gap", "Wind is loud")
    memory.wiki.add_edge("wind", "G1", "addresses_gap", evidence="风\nsecond line")
    edge = json.loads(read("research-wiki/graph/edges.jsonl"))
    assert list(edge) == ["from", "to", "type", "evidence", "added"]
    assert list(edge.values())[:4] == ["idea:wind", "gap:G1", "addresses_gap", "风\nsecond line"]
    head = r"# Research Wiki Log\n\n_Append-only timeline._\n"
    assert re.fullmatch(head + r"(- `[\d-]{10}T[\d:]{8}Z` .+\n){4}", read("research-wiki/log.md"))
    assert "## Ideas (1)\n- `idea:wind` — Mix wind" in read("research-wiki/index.md")
    assert "Wind is loud" in read("research-wiki/query_pack.md")


def test_a_verdict_records_everything_in_one_step(memory, read):
    memory.wiki.add("idea", "Mix wind")
    memory.wiki.add("claim", "Wind mixing helps")
    change = memory.wiki.verdict("wind", "no", claims="C1", ideas="mix-wind", evidence="0.68 to 0.61", why="Gusts mask")
    assert [(record.id, record.standing, record.reason) for record in change.records] == [
        ("exp:wind", "failed", "Gusts mask"),
        ("claim:C1", "refuted", "Gusts mask"),
        ("idea:mix-wind", "failed", "Gusts mask"),
    ]
    assert [edge.type for edge in change.edges] == ["tested_by", "invalidates"] * 2
    assert "`exp:wind` invalidates this: 0.68 to 0.61" in read("research-wiki/claims/C1.md")
    assert "Gusts mask" in read("research-wiki/query_pack.md")
    again = memory.wiki.verdict("wind", "no", claims="C1", ideas="mix-wind", evidence="0.68 to 0.61", why="Gusts mask")
    assert again.files == []


@pytest.mark.parametrize(("verdict", "standings"), [("yes", "succeeded supported"), ("partial", "mixed partial")])
def test_a_corrected_verdict_withdraws_the_old_edge(memory, read, verdict, standings):
    memory.wiki.add("claim", "Wind mixing helps")
    memory.wiki.verdict("wind", "no", claims="C1", evidence="a bug")
    change = memory.wiki.verdict("wind", verdict, claims="C1", evidence="fixed")
    assert [record.standing for record in change.records] == standings.split()
    assert "invalidates" not in read("research-wiki/graph/edges.jsonl") and "(a bug)" in read("research-wiki/log.md")


def test_a_verdict_on_a_table_row_leaves_the_row_its_id(example, memory):
    for _ in range(2):
        assert memory.wiki.verdict("run_0304a", "no", why="leak").ids == ["exp:run_0304a-result"]
    assert memory.show("exp:run_0304a").path == "memory/experiments.csv"


@pytest.mark.parametrize(
    ("edge", "message"),
    [
        (("idea:rain-mixng", "G2", "addresses_gap"), "Did you mean idea:rain-mixing"),
        (("idea:rain-mixing", "G2", "adresses_gap"), "Did you mean addresses_gap"),
        (("C1", "exp:pcen", "supports"), "Did you mean --from exp:pcen --to claim:C1"),
        (("C1", "C2", "extends"), "goes from paper to paper"),
        (("C1", "claim:C1", "refines"), "both ends"),
    ],
)
def test_a_wrong_edge_is_explained_and_not_written(example, memory, notes, edge, message):
    before = notes()
    with pytest.raises(RmemError, match=message):
        memory.wiki.add_edge(*edge)
    assert notes() == before


def test_an_edge_is_written_once_and_can_be_forced(example, memory):
    assert memory.wiki.add_edge("C1", "claim:C9", "echoes", force=True).edges[0].to == "claim:C9"
    assert memory.wiki.add_edge("claim:C1", "claim:C9", "echoes", force=True).files == []
    assert memory.wiki.add("claim", "New").ids == ["claim:C10"]


@pytest.mark.parametrize("name", ["../../out", "a/b", "idea:../x", "readme", "skill", "rain-mixing", "claim:x"])
def test_an_unusable_id_writes_nothing(example, memory, notes, name):
    before = notes()
    with pytest.raises(RmemError):
        memory.wiki.add("idea", "Anything", name=name)
    assert notes() == before


def test_a_wiki_outside_the_project_is_refused(root, tmp_path, memory):
    (outside := tmp_path / "outside").mkdir()
    (root / "research-wiki").mkdir()
    (root / "research-wiki/ideas").symlink_to(outside)
    for write in (lambda: memory.wiki.add("idea", "x"), lambda: memory.wiki.init(wiki="../outside")):
        with pytest.raises(RmemError, match="outside the project"):
            write()
    assert not list(outside.iterdir())


def test_update_keeps_comments_key_order_and_line_ends(root, write, memory):
    write({"research-wiki/ideas/a.md": HAND.replace("\n", "\r\n").encode()})
    memory.wiki.update("a", {"title": "B: new", "tags": "y, z", "note": "no"})
    expected = HAND.replace("title: A", 'title: "B: new"').replace("# A", "# B: new").replace("\n  - x", ' ["y", "z"]')
    expected = expected.replace("active\n", 'active\nnote: "no"\n')
    assert (root / "research-wiki/ideas/a.md").read_bytes() == expected.replace("\n", "\r\n").encode()
    with pytest.raises(UsageError, match="node_id"):
        memory.wiki.update("a", {"node_id": "idea:b"})


def test_update_handles_a_page_without_frontmatter(write, memory):
    write({"research-wiki/ideas/001_a.md": "# A\n\nnode_id: idea:001\n**Status**: proposed\n"})
    (record,) = memory.wiki.update("idea:001", {"status": "failed", "failure_notes": "Too slow"}).records
    assert (record.id, record.standing, record.reason) == ("idea:001", "failed", "Too slow")
    assert "proposed" not in memory.show("idea:001").text


@pytest.mark.parametrize(
    "gaps",
    [
        "## G1 — Rain\n\n**状态**: open\n\n## G2 — Wind\n",
        "### G1: Rain\nText\n### G2: Wind\n",
        "| ID | Description | Status |\n|---|---|---|\n| G1 | Rain | open |\n| G2 | Wind | open |\n",
        "- G1: Rain (status: open)\n- G2: Wind\n",
        "- **G1** Rain\n- **G2** Wind\n",
    ],
)
def test_a_gap_is_closed_in_any_shape_of_map(write, memory, gaps):
    write({"research-wiki/gap_map.md": gaps})
    memory.wiki.update("G1", {"status": "closed"})
    memory.wiki.add("gap", "Frost", text="## G9 — forged")
    assert [(gap.id, gap.standing) for gap in memory.list(kind="gap").records] == [
        ("gap:G1", "closed"),
        ("gap:G2", "open"),
        ("gap:G3", "open"),
    ]


def test_hand_written_index_connections_and_pack_stay(write, memory, read):
    mine = {"ideas/a.md": HAND, "index.md": "# Mine\nNot auto-generated.\n", "query_pack.md": "My pack\n"}
    write({f"research-wiki/{path}": text for path, text in mine.items()})
    memory.wiki.add("experiment", "Try it", tests="a")
    assert "hand-written" in memory.wiki.rebuild_index().notices[0]
    assert {path: read(f"research-wiki/{path}") for path in mine} == mine
    assert "`idea:a` tested_by this" in read("research-wiki/experiments/try-it.md")


def test_page_text_cannot_forge_fields_or_sections(memory, read):
    title, text = 'x"\n---\noutcome: negative', "## Verdict\nFailed\n<!-- rmem:generated -->\n## Connections\nkept"
    (name,) = memory.wiki.add("idea", title, text=text, fields={"note": "a\u2028\n---\nb: c"}).ids
    memory.wiki.add("experiment", "Run", tests=name)
    page = memory.show(name)
    assert page.standing == "open" and "kept" in page.text and page.fields["note"] == "a\u2028\n---\nb: c"
    assert yaml.safe_load(read(page.path).split("\n---\n")[0])["title"] == 'x" --- outcome: negative'


def test_each_of_two_wikis_keeps_its_own_ids_and_log(memory, read):
    for wiki in ("a/research-wiki", "b/research-wiki"):
        memory.wiki.init(wiki=wiki)
        memory.wiki.add("gap", f"Gap of {wiki}", name="G1", wiki=wiki)
    with pytest.raises(UsageError, match="several wikis"):
        memory.wiki.add("idea", "Mix wind")
    memory.wiki.add("idea", "Mix wind", gaps="G1", wiki="b/research-wiki")
    memory.wiki.update("mix-wind", {"stage": "active"})
    assert json.loads(read("b/research-wiki/graph/edges.jsonl"))["to"] == "gap:G1"
    assert "stage=active" in read("b/research-wiki/log.md") and "mix-wind" not in read("a/research-wiki/log.md")


def test_the_helpers_command_lines_work(example, rmem, read):
    assert rmem("wiki", "stats", "research-wiki/").stdout.splitlines()[1:] == [
        "Papers:      8",
        "Ideas:       7 (3 failed, 1 succeeded)",
        "Experiments: 7",
        "Claims:      5 (2 supported, 1 invalidated)",
        "Edges:       42",
        "Wiki root:   research-wiki",
    ]
    rmem("wiki", "log", example / "research-wiki", "one\n## two")
    assert read("research-wiki/log.md").endswith("` one ## two\n")
    rmem("wiki", "rebuild_query_pack", "research-wiki", "--max-chars", "900")
    assert 400 < len(read("research-wiki/query_pack.md")) <= 900


def test_a_wiki_named_by_its_full_path_belongs_to_the_project_around_it(root, tmp_path, rmem):
    subprocess.run([rmem.executable, "wiki", "init", root / "research-wiki"], cwd=tmp_path, check=True)
    assert (root / "research-wiki/query_pack.md").exists() and [*tmp_path.iterdir()] == [root]
