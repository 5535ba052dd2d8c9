"""Wiki pages that are close but have no edge, each with the command that would add one."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from indexers.model import Kind, Record
from rmem_graph.explore.likeness import Likeness
from rmem_graph.explore.results import Suggestion, Suggestions
from rmem_graph.explore.trees import clip, describe, is_weak
from rmem_graph.graph.refs import ref
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.index.terms import is_wide, terms
from rmem_graph.retrieve.searcher import Searcher

# Never `supports` or `invalidates`: likeness cannot tell which, and either would change a standing.
_TYPES = {
    (Kind.PAPER, Kind.PAPER): "extends",
    (Kind.PAPER, Kind.GAP): "addresses_gap",
    (Kind.IDEA, Kind.GAP): "addresses_gap",
    (Kind.IDEA, Kind.PAPER): "inspired_by",
    (Kind.IDEA, Kind.IDEA): "refines",
    (Kind.IDEA, Kind.CLAIM): "depends_on",
    (Kind.IDEA, Kind.EXPERIMENT): "tested_by",
    (Kind.CLAIM, Kind.EXPERIMENT): "tested_by",
    (Kind.CLAIM, Kind.CLAIM): "refines",
    (Kind.CLAIM, Kind.PAPER): "uses",
    (Kind.EXPERIMENT, Kind.PAPER): "uses",
}
_KINDS = {kind for pair in _TYPES for kind in pair}
_LEAST_SCORE = 0.1
_NAMING_BONUS = 0.15  # one page already names the other
_MOST_PER_PAGE = 3  # so that one busy topic does not fill the list
_SHOWN_WORDS = 4

_Pair = tuple[float, int, int]


def _ties(snapshot: Snapshot, pages: Sequence[Record], *, weak: bool) -> dict[int, list[int]]:
    rows = {page.id: row for row, page in enumerate(pages)}
    ties = defaultdict(list)
    for edge in snapshot.all_edges:
        if is_weak(edge) == weak and edge.source in rows and edge.target in rows:
            ties[rows[edge.source]].append(rows[edge.target])
            ties[rows[edge.target]].append(rows[edge.source])
    return ties


def _close_pairs(
    snapshot: Snapshot, pages: Sequence[Record], likeness: Likeness, rows: Sequence[int], each: int
) -> list[_Pair]:
    """For each of `rows`, the closest pages that it could have an edge with and has none."""
    joined, named = _ties(snapshot, pages, weak=False), _ties(snapshot, pages, weak=True)
    fitting = {
        kind: np.array([(kind, page.kind) in _TYPES or (page.kind, kind) in _TYPES for page in pages], np.bool_)
        for kind in _KINDS
    }
    pairs = {}
    for row in rows:
        scores = likeness.to_all(row)
        scores[named[row]] += _NAMING_BONUS
        scores *= fitting[pages[row].kind]
        scores[[row, *joined[row]]] = 0
        close = np.flatnonzero(scores >= _LEAST_SCORE)
        for other in close[np.argsort(-scores[close], kind="stable")[:each]].tolist():
            pairs[min(row, other), max(row, other)] = round(min(float(scores[other]), 1), 3)
    return sorted(((score, *pair) for pair, score in pairs.items()), key=lambda pair: (-pair[0], pair[1:]))


def _spread(pairs: Sequence[_Pair]) -> list[_Pair]:
    uses: Counter[int] = Counter()
    kept = []
    for pair in pairs:
        if max(uses[pair[1]], uses[pair[2]]) < _MOST_PER_PAGE:
            uses.update(pair[1:])
            kept.append(pair)
    return kept


def _as_written(stems: Sequence[str], page: Record) -> list[str]:
    """The page's own words for some search terms."""
    words = re.findall(r"[^\W\d_]{3,}", f"{page.title} {page.text}".casefold())
    spelled = {found[0]: word for word in reversed(words) if len(found := terms(word)) == 1}
    return [spelled.get(stem, stem) for stem in stems if stem in spelled or is_wide(stem)][:_SHOWN_WORDS]


def _age(page: Record) -> tuple[str, str]:
    return str(page.fields.get("year") or ""), page.date or ""


def _suggestion(snapshot: Snapshot, pages: Sequence[Record], likeness: Likeness, pair: _Pair) -> Suggestion:
    score, row, other = pair
    source, target = sorted((pages[row], pages[other]), key=_age, reverse=True)
    if (source.kind, target.kind) not in _TYPES:
        source, target = target, source
    edge_type = _TYPES[source.kind, target.kind]
    tags = [tag for tag in source.tags if tag in target.tags]
    words = [word for word in _as_written(likeness.shared_terms(row, other), source) if word not in tags]
    reasons = [
        *(
            f"{a.id} names {b.id}"
            for a, b in ((source, target), (target, source))
            if snapshot.graph.has_edge(a.id, b.id)
        ),
        *([f"both tagged {', '.join(tags[:_SHOWN_WORDS])}"] if tags else []),
        *([f"both speak of {', '.join(words)}"] if words else []),
    ]
    evidence = (
        clip("; ".join(reasons), 300) or f"close in {'meaning' if likeness.by_meaning(row, other) else 'wording'}"
    )
    options = ("--from", source.id, "--to", target.id, "--type", edge_type, "--evidence", evidence)
    command = shlex.join(("rmem", "wiki", "add_edge", *options))
    return Suggestion(from_=source.id, to=target.id, type=edge_type, score=score, evidence=evidence, command=command)


def suggest(searcher: Searcher, node: str | None, kinds: Collection[str], limit: int) -> Suggestions:
    snapshot = searcher.view.snapshot
    pages = [record for record in snapshot.current if record.kind in _KINDS and record.path.endswith(".md")]
    likeness = Likeness(searcher, pages)
    rows = [row for row, page in enumerate(pages) if (page.id == node if node else not kinds or page.kind in kinds)]
    if node:
        pairs = _close_pairs(snapshot, pages, likeness, rows, len(pages))
        pairs = [pair for pair in pairs if not kinds or pages[pair[1] + pair[2] - rows[0]].kind in kinds]
    else:
        pairs = _spread(_close_pairs(snapshot, pages, likeness, rows, 2 * _MOST_PER_PAGE))
    found = [_suggestion(snapshot, pages, likeness, pair) for pair in pairs[:limit]]
    lines = ["Close pages with no edge. Each type and direction is a guess; check it before you run the command."]
    for number, item in enumerate(found, 1):
        lines += ["", f"{number}. {describe(snapshot, item.from_)}", f"   {describe(snapshot, item.to)}"]
        lines.append(f"   {item.command}")
    none = (
        "No close pages lack an edge."
        if rows
        else "Only wiki papers, ideas, experiments, claims and gaps are compared."
    )
    return Suggestions(
        suggestions=found,
        nodes=[ref(snapshot, end) for end in dict.fromkeys(end for item in found for end in (item.from_, item.to))],
        text="\n".join(lines if found else [none]) + "\n",
        notices=searcher.notices,
    )
