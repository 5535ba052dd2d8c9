"""A record as HTML that runs nothing and loads nothing: raw HTML stays text, and an image is only its caption."""

import posixpath
import re
from collections.abc import Callable, Sequence
from functools import cache
from html import escape
from typing import Any
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from indexers.markdown import heading, plain
from indexers.model import Record
from indexers.structured import as_text

Resolver = Callable[[str], str | None]

_EXTERNAL = re.compile(r"https?://|mailto:", re.IGNORECASE)
_NAME = re.compile(
    r"\[\[([^\[\]\n|#]{1,200})(?:#[^\[\]\n|]{0,200})?(?:\|([^\[\]\n]{0,200}))?\]\]"
    r"|\b(?:paper|idea|exp|claim|gap|decision|finding):[A-Za-z0-9_.:-]*[A-Za-z0-9]"
)
_FOLDING = re.compile(r"(?m)^\s*(?:</?details>|</?summary>)+|</summary>\s*$")
_FIELD = re.compile(r"[\w-]+:")


def _node_link(node: str) -> str:
    return f'<a href="#/graph?node={quote(node, safe="", errors="replace")}" data-node="{escape(node)}">'


def _linked(text: str, resolve: Resolver) -> str:
    parts, end = [], 0
    for match in _NAME.finditer(text):
        if node := resolve(match[1] or match[0]):
            parts += [escape(text[end : match.start()]), _node_link(node), escape(match[2] or match[1] or match[0])]
            parts.append("</a>")
            end = match.end()
    return "".join([*parts, escape(text[end:])])


def _text(_: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    token = tokens[index]
    html = escape(token.content) if env.get("in_link") else _linked(token.content, env["resolve"])
    return f"<code>{html}</code>" if token.type == "code_inline" else html


def _link_open(_: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    target = str(tokens[index].attrGet("href"))
    env["in_link"] = True
    if _EXTERNAL.match(target):
        return f'<a href="{escape(target)}" target="_blank" rel="noopener noreferrer" title="{escape(target)}">'
    file = unquote(target.partition("#")[0])
    node = file and env["resolve"](posixpath.normpath(posixpath.join(env["folder"], file)).lstrip("/"))
    return _node_link(node) if node else "<a>"


def _link_close(_: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    env["in_link"] = False
    return "</a>"


def _image(_: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    return f'<span class="muted">[image: {escape(tokens[index].content or str(tokens[index].attrGet("src")))}]</span>'


def _cell(_: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    """Without the inline style for alignment, which the page's policy forbids."""
    return f"<{tokens[index].tag}>"


_RULES = {
    "text": _text,
    "code_inline": _text,
    "link_open": _link_open,
    "link_close": _link_close,
    "image": _image,
    "th_open": _cell,
    "td_open": _cell,
}


@cache
def _parser(*, breaks: bool) -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": False, "linkify": False, "breaks": breaks})
    for name, rule in _RULES.items():
        parser.add_render_rule(name, rule)
    return parser


def render(text: str, resolve: Resolver, folder: str = "", *, breaks: bool = False) -> str:
    """`resolve` turns an id, a wikilink or a path into the id of a record to link to."""
    return str(_parser(breaks=breaks).render(_FOLDING.sub("", text), {"resolve": resolve, "folder": folder}))


def render_record(record: Record, resolve: Resolver) -> str:
    """Without the title, which the panel shows above it. Labelled lines keep their line breaks."""
    lines = record.text.split("\n")
    first = next((index for index, line in enumerate(lines) if heading(line)), None)
    if first is not None and plain(lines[first]).endswith(record.title):
        del lines[first]
    for index, line in enumerate(lines):
        field = _FIELD.match(line)
        if field and as_text(record.fields.get(field[0][:-1].casefold())):
            lines[index] = f"\n**{field[0]}**{line[field.end() :]}"
        elif re.match(r"\*\*[^*]{1,60}(?:\*\*[:：]|[:：]\*\*)", line):
            lines[index] = f"\n{line}"
    return render("\n".join(lines), resolve, posixpath.dirname(record.path), breaks=not record.path.endswith(".md"))
