"""Wiki pages: papers, ideas, experiments and claims."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from indexers.links import links_in
from indexers.markdown import first_line, label, title_of
from indexers.model import Kind, Parsed, Source
from indexers.notes import index_note, note
from indexers.structured import as_text

PREFIXES = {Kind.PAPER: "paper", Kind.IDEA: "idea", Kind.EXPERIMENT: "exp", Kind.CLAIM: "claim", Kind.GAP: "gap"}
FOLDERS = {f"{kind}s": kind for kind in PREFIXES}

_BY_NAME = {name: kind for kind, prefix in PREFIXES.items() for name in (prefix, kind.value)}
_ARXIV = re.compile(r"\d{4}\.\d{4,5}|[a-z-]+(?:\.[A-Z]{2})?/\d{7}")
_LEADING_NUMBER = re.compile(r"(?:(?:idea|exp|claim)[_-])?([A-Z]{0,2}\d{1,3})[_-]")
_BODY_FIELDS = {"status", "stage", "outcome", "verdict", "node_id", "tags"}
_HEAD_LINES = 15


def index_page(source: Source) -> Parsed:
    """A page's kind is that of its id, else of its folder, else its `type`. With none of these it is a note."""
    parsed = note(source)
    record = parsed.records[0]
    lines = record.text.split("\n")
    fields = dict(record.fields) or {
        found[0]: found[1].strip("`")
        for line in lines[:_HEAD_LINES]
        if (found := label(line)) and found[0] in _BODY_FIELDS
    }
    stated = as_text(fields.get("node_id") or fields.get("id"))
    folders = [FOLDERS[part] for part in PurePosixPath(source.path.casefold()).parts[:-1] if part in FOLDERS]
    by_type = _BY_NAME.get(as_text(fields.get("type")).casefold())
    kind = (_BY_NAME.get(stated.partition(":")[0]) if ":" in stated else None) or (folders[-1] if folders else by_type)
    if not kind or not source.text.strip() or source.stem.casefold() in ("readme", "index", "template", "_template"):
        return index_note(source)
    prefix = PREFIXES[kind]
    name = stated or source.stem
    title = record.title
    if title.casefold() in (kind.value, "summary"):
        title = title_of(as_text(fields.get("statement")) or first_line(lines)) or source.stem
    aliases = [*record.aliases, f"{prefix}:{source.stem}", *_external_ids(fields)]
    if number := _LEADING_NUMBER.match(source.stem):
        aliases.append(f"{prefix}:{number[1]}")
    record = replace(
        record,
        id=name if ":" in name else f"{prefix}:{name}",
        kind=kind,
        title=title,
        fields=fields,
        aliases=tuple(aliases),
    )
    return Parsed([record], links_in(record), parsed.problems)


def _external_ids(fields: dict[str, object]) -> list[str]:
    nested = fields.get("external_ids")
    ids = fields | (nested if isinstance(nested, dict) else {})
    arxiv = _ARXIV.search(as_text(ids.get("arxiv") or ids.get("arxiv_id")))
    doi = as_text(ids.get("doi"))
    return [*([f"arxiv:{arxiv[0]}"] if arxiv else []), *([f"doi:{doi}"] if doi else [])]


def index_markdown(source: Source) -> Parsed:
    """Markdown outside the wiki's folders is a page only when its frontmatter gives it a page's id."""
    is_page = source.text.startswith("---") and re.search(
        r"(?m)^node_id: *[\"']?(?:paper|idea|exp|claim|gap):", source.text[:2000]
    )
    return index_page(source) if is_page else index_note(source)
