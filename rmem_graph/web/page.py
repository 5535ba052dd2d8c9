"""The page as one document. Its policy names its own script and style by hash, and allows nothing else."""

import base64
import hashlib
import json
from dataclasses import dataclass
from importlib.resources import files
from string import Template
from typing import Any

# Joined in this order into one script, so each may use what those before it define.
_SCRIPTS = (
    "dom",
    "look",
    "state",
    "source",
    "filters",
    "choose",
    "layout",
    "canvas",
    "graph",
    "panel",
    "boards",
    "app",
)
_STYLES = ("theme", "frame", "graph", "reading")


@dataclass(frozen=True, slots=True)
class Document:
    html: str
    policy: str


def _static(name: str) -> str:
    return (files("rmem_graph.web") / "static" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def document(embedded: dict[str, Any] | None = None) -> Document:
    """With `embedded` data the page stands alone and may not connect to anything; without, only to its service."""
    script = "\n".join(_static(f"{name}.js") for name in _SCRIPTS)
    style = "\n".join(_static(f"{name}.css") for name in _STYLES)
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; "
        f"""connect-src '{"none" if embedded else "self"}'; base-uri 'none'; form-action 'none'"""
    )
    data = json.dumps(embedded, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    html = Template(_static("page.html")).substitute(policy=policy, style=style, data=data, script=script)
    return Document(html, policy)
