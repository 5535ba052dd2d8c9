"""suggest."""

import json
import shlex

import numpy as np
import pytest

from rmem_graph import Memory

ODD_ID = "idea:it's $(odd)"


@pytest.fixture
def pages(write):
    write(
        {
            "research-wiki/papers/owls.md": "---\ntags: [nocturnal]\n---\n# Counting owls\n\nHooting at night.\n",
            "research-wiki/papers/sun.md": "# Solar panels\n\nCharging batteries under cloud.\n",
            "research-wiki/ideas/a.md": f'---\nnode_id: "{ODD_ID}"\ntags: [nocturnal]\n---\n# Hooting owls\n\nA map.\n',
            "research-wiki/ideas/volts.md": "# Photovoltaic budget\n\nEnough electricity?\n",
        }
    )


def pairs(result):
    return [(item.from_, item.type, item.to) for item in result.suggestions]


def test_without_vectors_words_and_tags_find_the_pair_and_the_command_is_quoted(pages, root):
    result = Memory(root).graph.suggest()
    assert pairs(result) == [(ODD_ID, "inspired_by", "paper:owls")]
    (item,) = result.suggestions
    assert "both tagged nocturnal" in item.evidence and "hooting" in item.evidence
    options = ["--from", ODD_ID, "--to", "paper:owls", "--type", "inspired_by", "--evidence", item.evidence]
    assert shlex.split(item.command) == ["rmem", "wiki", "add_edge", *options]


def test_vectors_find_pages_that_share_no_word(pages, root):
    class ByTopic:
        name = "topics"

        def embed(self, texts, *, query=False):
            return np.array([[1, 0] if "owls" in text else [0, 1] for text in texts], np.float32)

    memory = Memory(root, embedder=ByTopic())
    memory.index()
    result = memory.graph.suggest("idea:volts")
    assert pairs(result) == [("idea:volts", "inspired_by", "paper:sun")]
    assert result.suggestions[0].evidence == "close in meaning"


def test_a_pair_with_an_edge_either_way_is_not_suggested(pages, write, root):
    write({"research-wiki/graph/edges.jsonl": json.dumps({"from": "paper:owls", "to": ODD_ID, "type": "relates"})})
    assert Memory(root).graph.suggest().suggestions == []


def test_suggestions_never_change_a_standing_and_respect_limit_and_kind(example, memory):
    result = memory.graph.suggest(limit=8, kind="claim")
    assert 0 < len(result.suggestions) <= 8
    for source, edge_type, target in pairs(result):
        assert edge_type not in ("supports", "invalidates", "contradicts", "supersedes")
        assert "claim" in (source.partition(":")[0], target.partition(":")[0])


def test_the_printed_command_adds_the_edge(example, rmem, root):
    first = Memory(root).graph.suggest().suggestions[0]
    rmem(*shlex.split(first.command)[1:])
    edges = Memory(root).graph.neighbors(first.from_).edges
    assert (first.to, first.type, first.evidence) in {(edge.to, edge.type, edge.evidence) for edge in edges}
