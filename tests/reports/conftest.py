import json
from datetime import date, timedelta

import pytest


@pytest.fixture
def day():
    """`day(3)` is the date three days ago."""
    return lambda ago: (date.today() - timedelta(ago)).isoformat()


@pytest.fixture
def wiki(write):
    """`wiki({"claim:C1": "status: reported"}, "exp:a supports claim:C1")` writes pages and edges."""

    def write_wiki(pages, *edges):
        for name, fields in pages.items():
            prefix, stem = name.split(":")
            folder = {"exp": "experiments"}.get(prefix, f"{prefix}s")
            write({f"research-wiki/{folder}/{stem}.md": f"---\nnode_id: {name}\n{fields}\n---\n# Page {stem}\nText.\n"})
        rows = (dict(zip(("from", "type", "to", "added"), edge.split(), strict=False)) for edge in edges)
        write({"research-wiki/graph/edges.jsonl": "".join(json.dumps(row) + "\n" for row in rows)})

    return write_wiki


@pytest.fixture
def line_at(root):
    """The text of a cited line."""
    return lambda path, line: (root / path).read_text(encoding="utf-8").split("\n")[int(line) - 1]
