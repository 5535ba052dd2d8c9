"""graph export."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from xml.etree import ElementTree

import networkx as nx
import pytest

from rmem_graph.errors import UsageError

TITLE = '<script>x</script> "]; click n0 "javascript:x" &lt; `a` %%{init}%% \\N 雨\\'
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def odd(example, write):
    edge = {"from": "idea:odd", "to": 'paper:"<b>\\', "type": '"|<i>', "evidence": "a\x01b\ufffe]]>"}
    write({"research-wiki/ideas/odd.md": f"---\ntitle: {json.dumps(TITLE)}\n---\nText.\n"})
    with (example / "research-wiki/graph/edges.jsonl").open("a") as file:
        file.write(json.dumps(edge) + "\n")


def test_graphml_loads_in_networkx_with_the_same_nodes_and_edges(odd, memory):
    data = json.loads(memory.graph.export().text)
    graph = nx.parse_graphml(memory.graph.export(format="graphml").text, force_multigraph=True)
    assert graph.is_directed()
    assert dict(graph.nodes(data="title")) == {node["id"]: node["title"] for node in data["nodes"]}
    assert Counter(graph.edges(data="type")) == Counter((e["from"], e["to"], e["type"]) for e in data["edges"])
    assert graph.nodes["claim:C2"]["standing"] == "refuted" and graph.nodes["claim:C2"]["start_line"] == 1
    assert len(data["edges"]) == len(memory._workspace.snapshot().all_edges)


def test_dot_renders_in_graphviz_with_titles_as_text(odd, memory):
    if not shutil.which("dot") and not os.environ.get("CI"):
        pytest.skip("Graphviz's dot is not installed")
    export = memory.graph.export(format="dot")
    drawn = subprocess.run(["dot", "-Tsvg"], input=export.text.encode(), capture_output=True, check=True).stdout
    picture = ElementTree.fromstring(drawn)
    groups = Counter(group.get("class") for group in picture.iter(f"{SVG}g"))
    assert (groups["node"], groups["edge"]) == (export.nodes, export.edges)
    words = " ".join(text.text for text in picture.iter(f"{SVG}text"))
    assert "<script>x</script>" in words and "&lt;" in words and "\\N" in words
    assert not [element for element in picture.iter() if element.tag in (f"{SVG}a", f"{SVG}script", f"{SVG}image")]


def test_mermaid_labels_hold_no_syntax(odd, memory):
    lines = memory.graph.export("idea:odd", format="mermaid").text.splitlines()
    label = r'"(?:[\w ,.…-]|#\d+;|<br>)*"'
    assert lines[0] == "flowchart LR" and len(lines) == 4
    assert all(re.fullmatch(rf"  n\d[(\[]+{label}[)\]]+|  n0 -->\|{label}\| n1", line) for line in lines[1:])


def test_an_export_around_a_node_has_the_edges_among_its_neighbours(example, memory):
    data = json.loads(memory.graph.export("claim:C2", kind=["idea", "experiment"]).text)
    assert {n["id"] for n in data["nodes"]} == {
        "claim:C2",
        "exp:denoise",
        "idea:denoise-first",
        "idea:clean-clip-teacher",
    }
    assert ("idea:denoise-first", "exp:denoise") in {(edge["from"], edge["to"]) for edge in data["edges"]}
    with pytest.raises(UsageError, match="Use graphml"):
        memory.graph.export(format="png")


def test_out_takes_its_format_from_the_suffix_and_never_replaces_a_note(example, rmem, tmp_path):
    rmem("graph", "export", "--out", tmp_path / "all.graphml")
    assert "claim:C2" in nx.read_graphml(tmp_path / "all.graphml")
    before = (example / "findings.md").read_bytes()
    assert "project's notes" in rmem("graph", "export", "--out", example / "findings.md", code=1).stderr
    assert (example / "findings.md").read_bytes() == before
