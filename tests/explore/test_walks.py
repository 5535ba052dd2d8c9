"""neighbors, path, why, impact and clusters."""

import json
import subprocess
import sys

import pytest

from rmem_graph.errors import RmemError, UsageError


def ids(result):
    return [node.id for node in result.nodes]


@pytest.fixture
def wiki(write):
    """`wiki("exp:a supports claim:b 2026-01-02", …)` writes the edges and a page for each end but `…:missing`."""

    def write_wiki(*statements):
        edges = [dict(zip(("from", "type", "to", "added"), line.split(), strict=False)) for line in statements]
        write({"research-wiki/graph/edges.jsonl": "\n".join(map(json.dumps, edges))})
        for node in {edge[end] for edge in edges for end in ("from", "to")}:
            kind, name = node.replace("exp:", "experiment:").split(":")
            if name != "missing":
                write({f"research-wiki/{kind}s/{name}.md": f"---\nnode_id: {node}\n---\n# Page {name}\n\nText.\n"})

    return write_wiki


def test_a_node_is_named_by_id_alias_or_words_of_its_title(example, memory):
    for name in ("claim:C2", "C2", "leaves calls intact"):
        assert ids(memory.graph.neighbors(name))[0] == "claim:C2"


def test_neighbors_reach_as_deep_as_asked_in_both_directions(wiki, memory):
    wiki("idea:a inspired_by paper:p", "idea:a tested_by exp:e", "exp:e supports claim:c")
    assert ids(memory.graph.neighbors("paper:p")) == ["paper:p", "idea:a"]
    two = memory.graph.neighbors("paper:p", depth=2)
    assert ids(two) == ["paper:p", "idea:a", "exp:e"]
    assert sorted(edge.type for edge in two.edges) == ["inspired_by", "tested_by"]
    assert "└─ inspired idea:a" in two.text and "   └─ tested by exp:e" in two.text


def test_neighbors_of_one_kind_keep_only_the_records_that_lead_to_them(wiki, memory):
    wiki("idea:a inspired_by paper:p", "idea:b inspired_by paper:p", "idea:a tested_by exp:e")
    assert ids(memory.graph.neighbors("paper:p", depth=2, kind="experiments")) == ["paper:p", "idea:a", "exp:e"]
    assert ids(memory.graph.neighbors("idea:a", type="tested_by")) == ["idea:a", "exp:e"]
    assert "No neighbour passes" in memory.graph.neighbors("idea:a", kind="gap").text


def test_a_name_that_only_an_edge_knows_can_be_explored(wiki, memory):
    wiki("idea:a inspired_by paper:missing")
    result = memory.graph.neighbors("paper:missing")
    assert [(node.id, node.kind) for node in result.nodes] == [("paper:missing", "unresolved"), ("idea:a", "idea")]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"name": "claim:C22"}, RmemError, "Did you mean claim:C2"),
        ({"name": " "}, UsageError, "Name a record"),
        ({"name": "C2", "depth": 0}, UsageError, "depth must be"),
        ({"name": "C2", "type": "suports"}, UsageError, "Did you mean supports"),
        ({"name": "C2", "kind": "papyrus"}, UsageError, "Unknown kind"),
    ],
)
def test_bad_arguments_get_a_remedy(example, memory, arguments, error, message):
    with pytest.raises(error, match=message):
        memory.graph.neighbors(**arguments)


def test_a_path_prefers_stated_edges_to_a_report_that_names_everything(wiki, write, memory):
    wiki("idea:a inspired_by paper:p", "idea:a tested_by exp:e", "exp:e supports claim:c")
    write({"report.md": "# Report\n\nFrom paper:p to claim:c.\n", "alone.md": "# Alone\n\nNothing else.\n"})
    assert ids(memory.graph.path("paper:p", "claim:c")) == ["paper:p", "idea:a", "exp:e", "claim:c"]
    assert [edge.type for edge in memory.graph.path("report.md", "claim:c").edges] == ["mentions"]
    assert ids(memory.graph.path("claim:c", "claim:c")) == ["claim:c"]
    none = memory.graph.path("alone.md", "claim:c")
    assert (none.nodes, none.edges) == ([], []) and "No chain" in none.text


def test_why_gives_evidence_in_time_order_back_to_papers_and_gaps(wiki, memory):
    wiki(
        "exp:late invalidates claim:c 2026-05-01",
        "exp:early supports claim:c 2026-01-01",
        "claim:c tested_by exp:running 2026-06-01",
        "idea:a tested_by exp:early",
        "idea:a inspired_by paper:p",
        "idea:a addresses_gap gap:g",
        "idea:other inspired_by paper:p",
    )
    result = memory.graph.why("claim:c")
    assert set(ids(result)) == {"claim:c", "exp:early", "exp:late", "exp:running", "idea:a", "paper:p", "gap:g"}
    assert [edge.type for edge in result.edges[:3]] == ["supports", "invalidates", "tested_by"]
    assert "1 for, 1 against, 1 with no verdict" in result.text
    assert result.text.index("2026-01-01 FOR") < result.text.index("2026-05-01 AGAINST")


def test_why_shows_what_replaced_a_decision(example, memory):
    assert "AGAINST: superseded by decision:2026-04-03T09:40" in memory.graph.why("decision:2026-03-12T10:20").text


def test_impact_follows_dependence_forwards_only_and_counts_the_support_that_is_left(wiki, memory):
    wiki(
        "exp:e supports claim:alone",
        "exp:e supports claim:backed",
        "exp:other supports claim:backed",
        "idea:a depends_on claim:alone",
        "exp:e uses paper:p",
        "exp:e invalidates idea:dead",
        "idea:b depends_on idea:dead",
    )
    result = memory.graph.impact("exp:e")
    assert set(ids(result)) == {"exp:e", "claim:alone", "claim:backed", "idea:a", "idea:dead"}
    assert "no other support" in result.text and "still supported by exp:other" in result.text
    assert "idea:dead" in result.text.partition("open again")[2]


def test_impact_lists_records_that_only_name_it_apart(example, memory):
    result = memory.graph.impact("exp:denoise")
    assert "decision:2026-04-03T09:40" in {node.id for node in result.mentions} - set(ids(result))


def test_cycles_and_very_long_chains_end(wiki, memory):
    wiki(*(f"claim:n{n} depends_on claim:n{(n + 1) % 1100}" for n in range(1100)))
    for result in (memory.graph.why("claim:n0"), memory.graph.impact("claim:n0")):
        assert len(result.nodes) == 1100
        assert len(result.text.splitlines()) < 30 and "--json has them all" in result.text


def test_clusters_are_named_by_what_their_members_share(example, memory):
    found = memory.graph.clusters().clusters
    rain = next(cluster for cluster in found if "idea:denoise-first" in cluster.members)
    assert "rain" in rain.name and rain.central[0].id == "gap:G1"
    assert sum(cluster.size for cluster in found) == len({node for cluster in found for node in cluster.members})


def test_an_empty_project_has_empty_answers(memory):
    assert memory.graph.clusters().clusters == []
    assert memory.graph.suggest().suggestions == []
    assert json.loads(memory.graph.export().text) == {"nodes": [], "edges": []}


def test_the_commands_print_trees_and_the_promised_json(example, rmem):
    assert "└─" in rmem("graph", "impact", "leaves", "calls", "intact").stdout
    for command in (("neighbors", "C2"), ("path", "G1", "C3"), ("why", "C4")):
        result = rmem.json("graph", *command)
        assert {"id", "kind", "title", "path", "start_line", "standing"} <= result["nodes"][0].keys()
        assert {"from", "to", "type", "evidence", "date"} <= result["edges"][0].keys()
        assert {edge[end] for edge in result["edges"] for end in ("from", "to")} == {n["id"] for n in result["nodes"]}
    assert "No record is named" in rmem("graph", "why", "no such thing", code=1).stderr


def test_walking_the_graph_needs_neither_index_nor_model(example):
    code = (
        "import sys; from rmem_graph import Memory; g = Memory(sys.argv[1]).graph;"
        "g.why('C2'); g.path('G1', 'C3'); g.clusters(); g.export(format='graphml');"
        "print(sorted({'numpy', 'lancedb', 'scipy'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", code, example], capture_output=True, text=True).stdout == "[]\n"
