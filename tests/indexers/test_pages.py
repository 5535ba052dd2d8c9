import json

import pytest

from indexers.secrets import MASK, mask
from indexers.table import index_file, indexer_for


def read(path, text):
    return index_file(path, text.encode())


def test_frontmatter_values_stay_strings():
    (page,) = read("research-wiki/experiments/a.md", "---\nverdict: no\ntitle: 2024-01-05\nid: 001\n---\nBody.").records
    assert (page.id, page.title, page.fields["verdict"]) == ("exp:001", "2024-01-05", "no")


def test_broken_yaml_still_gives_the_fields_and_the_body():
    parsed = read("research-wiki/ideas/a.md", "---\ntitle: Gates: a study\nstage: failed\n---\nThe body.")
    assert (parsed.records[0].title, parsed.records[0].fields["stage"]) == ("Gates: a study", "failed")
    assert "The body." in parsed.records[0].text
    assert (parsed.problems[0].line, "YAML" in parsed.problems[0].message) == (1, True)


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("---\nname: By name\n---\n# By heading\nx", "By name"),
        ("# By heading\nx", "By heading"),
        ("status: open\nx", "by-stem"),
    ],
)
def test_a_title_falls_back_to_name_heading_and_stem(text, title):
    assert read("research-wiki/claims/by-stem.md", text).records[0].title == title


def test_lines_of_a_record_are_lines_of_its_file():
    text = "---\ntype: paper\n---\n# T\n## Method\n_TODO._\n<!-- a\ncomment -->\nReal text.\n"
    (page,) = read("research-wiki/papers/p.md", text).records
    assert page.text.split("\n").index("Real text.") + page.start_line == 9
    assert "TODO" not in page.text
    assert "comment" not in page.text


@pytest.mark.parametrize(
    "text",
    [
        "## G1 — Rain\n**Status**: resolved\n\n### G2: Wind\n".replace("###", "##"),
        "| Gap | Summary | Status |\n|---|---|---|\n| G1 | Rain | resolved |\n| G2 | Wind | |\n",
        "- **G1**: Rain\n  Status: resolved\n- G2: Wind\n",
        "## G1 — Rain\n**状态**: resolved\n## G2 — Wind\n",
    ],
)
def test_gap_maps_are_read_in_every_shape(text):
    gaps = read("research-wiki/gap_map.md", text).records
    assert [(gap.id, gap.title, gap.fields["status"]) for gap in gaps] == [
        ("gap:G1", "Rain", "resolved"),
        ("gap:G2", "Wind", ""),
    ]


def test_a_torn_edge_line_is_reported_and_the_others_are_kept():
    parsed = read(
        "w/graph/edges.jsonl",
        '{"from": "a", "to"\n{"from": "a", "to": "b", "type": "uses", "note": "why", "ts": "2026-03-01"}\n',
    )
    assert [(link.type, link.evidence, link.date, link.line) for link in parsed.links] == [
        ("uses", "why", "2026-03-01", 2)
    ]
    assert parsed.problems[0].line == 1


def test_node_link_edges_are_read():
    text = json.dumps({"nodes": [], "links": [{"source": "a", "target": "b", "type": "extends"}]})
    assert [(link.source, link.target) for link in read("w/graph/edges.json", text).links] == [("a", "b")]


def test_pipeline_status_need_not_be_yaml():
    text = "# P\nRules.\n## Pipeline Status\nstage: training  # or review\nnext: fix: idea #3\nlast_updated: 2026-03-01\n## Other\nx"
    note, status = read("CLAUDE.md", text).records
    assert (status.fields["stage"], status.fields["next"], status.date) == ("training", "fix: idea #3", "2026-03-01")
    assert "training" not in note.text


def test_headings_in_a_raw_response_start_no_round():
    text = "## Round 1 (2026-03-01)\n- **Score**: 5.5 / 10\n<details>\n## Round 9\nScore: 9/10\n</details>\n## Round 2 (2026-03-02)\nScore: 4/6\n"
    rounds = read("review-stage/AUTO_REVIEW.md", text).records
    assert [(r.fields["round"], r.fields["score"], r.fields["scale"]) for r in rounds] == [(1, 5.5, 10), (2, 4, 6)]


def test_a_raw_event_stream_gives_only_the_last_message():
    events = [{"type": "tool", "output": "noise"}, {"item": {"type": "agent_message", "text": "Too few seeds."}}]
    (trace,) = read(".aris/traces/review/2026-03-01_run01/raw.jsonl", "\n".join(map(json.dumps, events))).records
    assert (trace.text, trace.start_line) == ("Too few seeds.", 2)


@pytest.mark.parametrize(
    "path", ["train.py", "results.json", "research-wiki/query_pack.md", "skills/x/SKILL.md", "data.csv"]
)
def test_what_is_not_memory_has_no_indexer(path):
    assert indexer_for(path) is None


@pytest.mark.parametrize(
    ("before", "secret"),
    [
        ("key ", "sk-" + "a1" * 12),
        ("", "hf_" + "Ab" * 15),
        ("", "ghp_" + "x1" * 16),
        ("WANDB_API_KEY=", "0f" * 20),
        ("**Password**: ", "hunter"),
        ("the password is ", "tiger99"),
        ("服务器密码：", "Tiger99"),
        ("postgres://lab:", "s3cret"),
        ("sshpass -p ", "tiger99"),
        ("Authorization: Bearer ", "abc123" * 4),
    ],
)
def test_secrets_are_masked_as_files_are_read(before, secret):
    text = read("a.md", f"{before}{secret}{'@db' * before.endswith('lab:')} end").records[0].text
    assert secret not in text
    assert MASK in text


@pytest.mark.parametrize(
    "text",
    [
        "max_tokens: 4096",
        "token: subword units",
        "the secret key is a rotation",
        "api_key=$OPENAI_KEY",
        "risk-adjusted-return-2024-model",
        "password reset flow",
    ],
)
def test_ordinary_text_is_not_masked(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    "text",
    [
        '[\n{"from": "a",\n"to": "b", "type": "invalidates"}\n]',
        '{"from": "a", "to": "b", "type": "Invalidates.",}',
        '{"from": "a", "to": "b", "type": "invalidates"}\0',
    ],
)
def test_an_edge_survives_a_slip_of_the_hand(text):
    parsed = read("w/graph/edges.jsonl", text)
    assert ([(link.source, link.type) for link in parsed.links], parsed.problems) == ([("a", "invalidates")], [])


def test_hand_written_connections_are_edges():
    links = read(
        "wiki/ideas/a.md", "Text.\n## Connections\n- addresses_gap: G1, G2\n- supports: the wider argument"
    ).links
    assert [(link.type, link.target) for link in links] == [("addresses_gap", "G1"), ("addresses_gap", "G2")]


def test_a_gap_s_status_is_never_its_title():
    (gap,) = read("wiki/gap_map.md", "| ID | Gap | Status |\n|---|---|---|\n| G4 | Wind | not addressed |").records
    assert gap.title == "Wind"
