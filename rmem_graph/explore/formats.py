"""The graph in other tools' formats. Titles and ids are untrusted, so each format quotes them in its own way."""

import json
import re
import textwrap
from collections.abc import Callable, Sequence
from xml.etree import ElementTree

from indexers.decoding import printable
from rmem_graph.explore.trees import clip
from rmem_graph.results import Ref, Relation, to_json

_NOT_XML = re.compile("[\ufffe\uffff]")
_MERMAID_SYNTAX = re.compile(r"[^\w ,.\u0080-\U0010ffff-]")
_LABEL_CHARS = 80
_LABEL_WIDTH = 30

# kind -> (Graphviz's shape, Mermaid's brackets)
_SHAPES = {
    "paper": ("note", "[{}]"),
    "gap": ("trapezium", "[/{}\\]"),
    "idea": ("ellipse", "([{}])"),
    "experiment": ("hexagon", "{{{{{}}}}}"),
    "claim": ("octagon", "[[{}]]"),
}
_OTHER_SHAPE = ("box", "({})")
_FILLS = {
    **dict.fromkeys(("succeeded", "supported"), "#d5efdd"),
    **dict.fromkeys(("failed", "refuted"), "#fadbd8"),
    **dict.fromkeys(("mixed", "partial", "contested"), "#fcebc5"),
    **dict.fromkeys(("shelved", "superseded", "closed"), "#e4e4e7"),
}
_EDGE_STYLES = {"mention": "dotted", "link": "dashed"}


def _caption(node: Ref) -> list[str]:
    standing = f" ({node.standing})" if node.standing else ""
    return [*textwrap.wrap(clip(node.title, _LABEL_CHARS), _LABEL_WIDTH), clip(node.id, _LABEL_CHARS) + standing]


def _xml_text(value: object) -> str:
    return _NOT_XML.sub("", printable(str(value)))


def _graphml(nodes: Sequence[Ref], edges: Sequence[Relation]) -> str:
    """Written directly, since networkx's writer imports NumPy and passes on characters that XML forbids."""
    root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    graph = ElementTree.Element("graph", edgedefault="directed")
    items = [("node", {"id": node.id}, to_json(node) | {"label": node.title}) for node in nodes]
    for number, edge in enumerate(edges):
        ends = {"id": f"e{number}", "source": edge.from_, "target": edge.to}
        items.append(("edge", ends, to_json(edge) | {"label": edge.type}))
    keys = {}
    for tag, attributes, values in items:
        element = ElementTree.SubElement(graph, tag, {name: _xml_text(text) for name, text in attributes.items()})
        for name, value in values.items():
            if value is not None and name not in ("id", "from", "to"):
                key, value_type = f"{tag}_{name}", "int" if isinstance(value, int) else "string"
                keys[key] = {"id": key, "for": tag, "attr.name": name, "attr.type": value_type}
                ElementTree.SubElement(element, "data", key=key).text = _xml_text(value)
    root.extend([*(ElementTree.Element("key", key) for key in keys.values()), graph])
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, "unicode")


def _dot_text(*lines: str) -> str:
    """Graphviz reads backslash escapes and HTML entities inside quotes."""
    escaped = (_xml_text(line).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join(escaped) + '"'


def _dot(nodes: Sequence[Ref], edges: Sequence[Relation]) -> str:
    lines = [
        "digraph memory {",
        "  rankdir=LR;",
        '  node [style=filled, fontname="Helvetica", fontsize=11];',
        '  edge [fontname="Helvetica", fontsize=9];',
    ]
    for node in nodes:
        look = (
            f'shape={_SHAPES.get(node.kind, _OTHER_SHAPE)[0]}, fillcolor="{_FILLS.get(node.standing or "", "white")}"'
        )
        lines.append(f"  {_dot_text(node.id)} [label={_dot_text(*_caption(node))}, {look}];")
    for edge in edges:
        look = f"label={_dot_text(edge.type)}, style={_EDGE_STYLES.get(edge.origin, 'solid')}"
        lines.append(f"  {_dot_text(edge.from_)} -> {_dot_text(edge.to)} [{look}];")
    return "\n".join([*lines, "}"])


def _mermaid_text(*lines: str) -> str:
    return '"' + "<br>".join(_MERMAID_SYNTAX.sub(lambda m: f"#{ord(m[0])};", printable(line)) for line in lines) + '"'


def _mermaid(nodes: Sequence[Ref], edges: Sequence[Relation]) -> str:
    names = {node.id: f"n{number}" for number, node in enumerate(nodes)}
    lines = ["flowchart LR"]
    for node in nodes:
        shape = _SHAPES.get(node.kind, _OTHER_SHAPE)[1].format(_mermaid_text(*_caption(node)))
        lines.append(f"  {names[node.id]}{shape}" + (f":::{node.standing}" if node.standing in _FILLS else ""))
    for edge in edges:
        arrow = "-.->" if edge.origin in _EDGE_STYLES else "-->"
        lines.append(f"  {names[edge.from_]} {arrow}|{_mermaid_text(edge.type)}| {names[edge.to]}")
    used = {node.standing for node in nodes}
    lines += [f"  classDef {standing} fill:{fill},color:#000" for standing, fill in _FILLS.items() if standing in used]
    return "\n".join(lines)


def _json(nodes: Sequence[Ref], edges: Sequence[Relation]) -> str:
    return json.dumps(to_json({"nodes": nodes, "edges": edges}), ensure_ascii=False, indent=2)


WRITERS: dict[str, Callable[[Sequence[Ref], Sequence[Relation]], str]] = {
    "graphml": _graphml,
    "dot": _dot,
    "mermaid": _mermaid,
    "json": _json,
}
