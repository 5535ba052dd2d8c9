"""Group short texts that mean the same: by their words, and then by a model if there is one.

The cost is linear in the number of texts. Equal texts are handled once, a new one is compared with a bounded number
of others, and only the largest groups are embedded.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations, islice
from statistics import fmean

from rmem_graph.embed.model import Embedder
from rmem_graph.index.terms import terms
from rmem_graph.workspace import Workspace

ModelSource = Callable[[], Embedder | None]
Linkage = Callable[[list[float]], float]

# The share of words in common (Dice) that joins two texts.
SAME_WORDS = 0.5
# Models differ in how alike they find unrelated texts, so closeness runs from that level (0) to identity (1).
# `python -m benchmarks.meta_log --calibrate` shows what each value joins.
SAME_MEANING = 0.45
_UNRELATED = (
    "use a larger font in the second figure",
    "the connection to the server was refused",
    "cite the original paper for this method",
    "don't commit before the tests pass",
    "the ablation is missing a baseline",
    "请先把数据备份到另一块硬盘",
)
_MOST_EMBEDDED = 400
_EXAMPLES = 4  # of a group, that later texts are compared with
_PER_TERM = 40
_CONTAINED = 0.6
_CROWDED = 0.22  # a text is seldom this close to most others
_CROWDS = ((60, 0.75), (12, 0.5))  # with this many texts, at least this share is taken to be unrelated to any one
_FILLER = """
    no not again please just only also always never instead don't told said too all each every per use
    error python py exit code bash 不要 不对 请
"""
_IGNORED = frozenset(terms(_FILLER))
_VARYING = re.compile(r"(?<![\w.])(?:[\w.~-]{0,60}/){2,}|\b(?:0x)?(?=[0-9a-f]*\d)[0-9a-f]{6,}\b|\d+(?:[.,:]\d+)*", re.I)
_EXCEPTION = re.compile(r"^[\w.]+(?:Error|Exception): (?=(?:\S+ ){3})")


def model_of(workspace: Workspace) -> ModelSource:
    """The project's embedder, loaded only if something needs it."""
    return lambda: workspace.engine().provider.get()


def shape(text: str) -> str:
    """A text without what varies from one occurrence to the next: numbers, hashes and folders."""
    return " ".join(_VARYING.sub(" ", text[:500]).casefold().split())


def words_of(text: str) -> frozenset[str]:
    """One failure is raised under several exception names, so a message of some length goes without its own."""
    return frozenset(terms(_VARYING.sub(" ", _EXCEPTION.sub("", text[:500])))) - _IGNORED


def group(
    texts: Iterable[str],
    model: ModelSource,
    *,
    words: float = SAME_WORDS,
    meaning: float = SAME_MEANING,
    linkage: Linkage = fmean,
) -> dict[str, int]:
    """The number of each text's group.

    By default a text joins the group that it is closest to on average, so that no group drifts along a chain.
    """
    counts = Counter(texts)
    shapes = {text: shape(text) for text in counts}
    weights: Counter[str] = Counter()
    samples: dict[str, str] = {}
    for text, count in counts.most_common():
        weights[shapes[text]] += count
        samples.setdefault(shapes[text], text)
    ordered = [name for name, _ in weights.most_common()]
    leaders = dict(zip(ordered, _by_words([words_of(samples[name]) for name in ordered], words), strict=True))
    members: dict[int, list[str]] = defaultdict(list)
    for name, leader in leaders.items():
        members[leader].append(name)
    largest = sorted(members, key=lambda leader: -sum(weights[name] for name in members[leader]))[:_MOST_EMBEDDED]
    merged = {}
    if len(largest) > 1 and (embedder := model()):
        each = min(_EXAMPLES, _MOST_EMBEDDED // len(largest))
        examples = {leader: [samples[name][:300] for name in members[leader][:each]] for leader in largest}
        merged = _by_meaning(examples, embedder, meaning, linkage)
    return {text: merged.get(leaders[name], leaders[name]) for text, name in shapes.items()}


def _by_words(bags: Sequence[frozenset[str]], least: float) -> list[int]:
    """For each bag of words, the index of the first bag in its group."""
    leaders: list[int] = []
    members: Counter[int] = Counter()
    holders: dict[str, list[int]] = defaultdict(list)
    for index, bag in enumerate(bags):
        shared = Counter(other for word in bag for other in holders[word])
        likeness, nearest = max(
            (
                (_likeness(count, len(bag), len(bags[other])), -other)
                for other, count in shared.items()
                if count > 1 or bag == bags[other]
            ),
            default=(0, 0),
        )
        leaders.append(leader := leaders[-nearest] if likeness >= least else index)
        members[leader] += 1
        for word in bag if members[leader] <= _EXAMPLES else ():
            if len(holders[word]) < _PER_TERM:
                holders[word].append(index)
    return leaders


def _likeness(shared: int, first: int, second: int) -> float:
    """A message of a few words is like any longer one that holds them all."""
    return max(2 * shared / (first + second), _CONTAINED * (shared == min(first, second) >= 3))


def closeness(texts: Sequence[str], embedder: Embedder) -> list[list[float]]:
    """For each pair of texts: about 0 when they are unrelated, and 1 when they are the same."""
    import numpy as np

    vectors = embedder.embed([*_UNRELATED, *texts])
    anchors, vectors = vectors[: len(_UNRELATED)], vectors[len(_UNRELATED) :]
    unrelated = [float(first @ second) for first, second in combinations(anchors, 2)]
    floor = min(fmean(unrelated), 0.99)
    close = (vectors @ vectors.T - floor) / (1 - floor)
    # Among texts of one register, such as garbled output, all are close. A pair must then stand out from the crowd.
    level = np.quantile(close, next((share for least, share in _CROWDS if len(texts) >= least), 0), axis=1)
    level = np.where(level > _CROWDED, np.minimum(level, 0.9), 0) * (len(texts) >= _CROWDS[-1][0])
    crowd = np.maximum.outer(level, level)
    return list(((close - crowd) / (1 - crowd)).tolist())


def _by_meaning(examples: dict[int, list[str]], embedder: Embedder, least: float, linkage: Linkage) -> dict[int, int]:
    """For each group, given by a few of its texts, the first group that means the same."""
    close = iter(enumerate(closeness([text for texts in examples.values() for text in texts], embedder)))
    groups: dict[int, list[int]] = {}
    merged = {}
    for number, texts in examples.items():
        rows = dict(islice(close, len(texts)))
        links = ((linkage([row[at] for row in rows.values() for at in held]), it) for it, held in groups.items())
        link, nearest = max(links, default=(0, number))
        merged[number] = nearest if link >= least else number
        groups.setdefault(merged[number], []).extend(rows)
    return merged
