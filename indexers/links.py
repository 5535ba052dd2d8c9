"""Relations that a record states: wikilinks, Markdown links and frontmatter fields."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from indexers.markdown import fenced, label, plain, sections, shorten
from indexers.model import Link, Origin, Record
from indexers.structured import as_list, as_text

_WIKILINK = re.compile(r"\[\[([^\[\]\n|#]{1,200})(?:[#|][^\[\]\n]{0,200})?\]\]")
_MARKDOWN_LINK = re.compile(
    r"\]\((?:<([^<>\n]{1,300}\.md)(?:#[^>\n]{0,200})?>|([^()\n#]{1,300}\.md)(?:[# ][^)\n]{0,200})?)\)"
)
_ID = re.compile(r"\b(?:paper|idea|exp|claim|gap|decision|finding):[\w.:-]*[^\W_](?![\w{])")
_INLINE_CODE = re.compile(r"`[^`\n]*`")

# field -> (edge type, whether the record is the edge's target)
_RELATIONS = {
    "based_on": ("inspired_by", False),
    "source_papers": ("inspired_by", False),
    "inspired_by": ("inspired_by", False),
    "target_gaps": ("addresses_gap", False),
    "addresses_gap": ("addresses_gap", False),
    "tested_by": ("tested_by", False),
    "tests": ("tested_by", True),
    "idea_id": ("tested_by", True),
    "supports": ("supports", False),
    "supported_by": ("supports", True),
    "invalidates": ("invalidates", False),
    "invalidated_by": ("invalidates", True),
    "supersedes": ("supersedes", False),
    "superseded_by": ("supersedes", True),
    "extends": ("extends", False),
    "contradicts": ("contradicts", False),
    "refines": ("refines", False),
    "depends_on": ("depends_on", False),
    "uses": ("uses", False),
}


def links_in(record: Record) -> list[Link]:
    return [*_field_links(record), *_connection_links(record), *_body_links(record)]


def _field_links(record: Record) -> Iterator[Link]:
    for key in sorted(record.fields.keys() & _RELATIONS.keys()):
        edge_type, incoming = _RELATIONS[key]
        for other in _named_in(record.fields[key]):
            source, target = (other, record.id) if incoming else (record.id, other)
            yield Link(source, target, edge_type, Origin.FRONTMATTER, record.path, record.start_line)


def _connection_links(record: Record) -> Iterator[Link]:
    """Lines such as `- addresses_gap: G1, G2` in a hand-written Connections section."""
    lines = record.text.split("\n") if "Connections" in record.text else []
    for section in sections(lines):
        for index in range(section.start, section.end) if section.title == "Connections" else ():
            if (found := label(lines[index])) and (relation := _RELATIONS.get(found[0].replace(" ", "_"))):
                for other in (name for name in _named_in(found[1].rstrip(".")) if " " not in name):
                    source, target = (other, record.id) if relation[1] else (record.id, other)
                    yield Link(source, target, relation[0], Origin.LINK, record.path, record.line_at(index))


def _named_in(value: object) -> list[str]:
    """The records that a field names. Where it has grown into a sentence, only the ids in it count."""
    items = [item.strip("`") for item in as_list(value)]
    in_prose = any(" " in item and _ID.search(item) for item in items)
    return _ID.findall(as_text(value)) if in_prose else items


def _body_links(record: Record) -> Iterator[Link]:
    if "[[" not in record.text and ".md" not in record.text:
        return
    lines = record.text.split("\n")
    code = fenced(lines)
    for index, line in enumerate(lines):
        if "[" not in line or index in code:
            continue
        # `[[1, 2]]` is a matrix, not a link.
        targets = [
            name.strip() for name in _WIKILINK.findall(_INLINE_CODE.sub("", line)) if re.search(r"[^\W\d]", name)
        ]
        for bracketed, bare in _MARKDOWN_LINK.findall(line):
            if "://" not in (target := bracketed or bare):
                folder = "" if target.startswith("/") else posixpath.dirname(record.path)
                targets.append(posixpath.normpath(posixpath.join(folder, unquote(target).lstrip("/"))))
        evidence = shorten(plain(line), 160) if targets else ""
        for target in targets:
            yield Link(record.id, target, "links_to", Origin.LINK, record.path, record.line_at(index), evidence)
