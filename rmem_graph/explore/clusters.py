"""Communities of the graph, each named by what its members share and the others lack."""

import re
from collections import Counter
from collections.abc import Sequence

from indexers.model import Record
from rmem_graph.explore.results import Cluster, Clusters
from rmem_graph.explore.trees import clip, describe
from rmem_graph.graph.refs import ref
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.graph.structure import communities
from rmem_graph.reports.wording import counted

_CENTRAL = 3
_NAME_WORDS = 3
_TAG_WEIGHT = 2  # a tag was chosen to name a topic; a title's word was not
_WORD = re.compile(r"[A-Za-z\u00c0-\u024f][A-Za-z0-9\u00c0-\u024f-]{2,}|[\u4e00-\u9fff]{2,6}")
_FILLER = """
    about across after all and any are before between but can does for from has have how into its more not off one
    only our out over per than that the their then this through too two under use using via was what when where which
    while why with within without claim exp experiment gap idea paper
"""
_FILLER_WORDS = frozenset(_FILLER.split())


def _words(record: Record) -> dict[str, int]:
    titled = {word: 1 for word in _WORD.findall(record.title.casefold()) if word not in _FILLER_WORDS}
    return titled | {tag.casefold(): _TAG_WEIGHT for tag in record.tags}


def _name(members: Sequence[Record], everywhere: Counter[str]) -> str:
    weights: Counter[str] = Counter()
    holders: Counter[str] = Counter()
    for record in members:
        weights.update(words := _words(record))
        holders.update(words.keys())
    shared = [word for word in weights if holders[word] > 1]
    chosen: list[str] = []
    for word in sorted(shared, key=lambda word: (-weights[word] * holders[word] / everywhere[word], word)):
        if len(chosen) < _NAME_WORDS and not any(word[:5] in other or other[:5] in word for other in chosen):
            chosen.append(word)
    return clip(", ".join(chosen) if len(chosen) > 1 else members[0].title, 70)


def clusters(snapshot: Snapshot) -> Clusters:
    groups = [[snapshot.records[node] for node in group] for group in communities(snapshot)]
    everywhere = Counter(word for group in groups for record in group for word in _words(record))
    found, lines = [], []
    for number, group in enumerate(groups, 1):
        name, central = _name(group, everywhere), [ref(snapshot, record.id) for record in group[:_CENTRAL]]
        found.append(Cluster(name=name, size=len(group), central=central, members=[record.id for record in group]))
        kinds = Counter(record.kind.value for record in group).most_common()
        lines.append(f"{number}. {name} [{', '.join(counted(n, kind) for kind, n in kinds)}]")
        lines += [f"{'└─' if item is central[-1] else '├─'} {describe(snapshot, item.id)}" for item in central]
        lines.append("")
    text = "\n".join(lines) or "No records are joined by edges yet. `rmem graph suggest` proposes some.\n"
    return Clusters(clusters=found, text=text)
