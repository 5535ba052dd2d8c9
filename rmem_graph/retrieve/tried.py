"""`tried`: has this been proposed before, and what came of it?

Two proposals in one field are close as whole texts whether or not they are the same. So the closest attempts are
also compared word by word, by meaning: a repeat finds a counterpart for each of its telling words, and a new idea
does not.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from indexers.markdown import plain, shorten
from indexers.model import Kind
from rmem_graph.embed.runtime import unit
from rmem_graph.graph.refs import ref_fields
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.graph.standing import FALLEN, State
from rmem_graph.graph.statements import REASON_CHARS
from rmem_graph.graph.verdicts import Verdict, of_prose
from rmem_graph.index.attempts import ATTEMPT_KINDS, EVERYDAY_WORDS, Attempt, telling_words
from rmem_graph.index.chunks import units
from rmem_graph.index.postings import Scores
from rmem_graph.index.store import Vectors
from rmem_graph.index.terms import terms
from rmem_graph.index.view import Placed
from rmem_graph.index.words import commonness
from rmem_graph.results import Match, Tried
from rmem_graph.retrieve.confidence import unknown_jargon
from rmem_graph.retrieve.searcher import Searcher

_COMPARED = 12
_SAME = 1.0  # the score at which a match is taken to be the same thing
_RUNNER_UP = 0.12  # unless another scores this much better
_RELATED = 0.75
# The weights of a score. They were fitted on few cases, so they are round; docs/benchmarks.md says on which.
_FOUND = 1.62  # how well the proposal's words are matched by the attempt's
_EXPLAINED = 0.65  # and the other way round
_PROMINENCE = 0.065  # for each standard deviation by which the whole text is closer than the project's others
_DEAD_END = 0.16  # a missed dead end costs more than a needless warning
_JARGON = 0.16  # against each technical term that the notes never use
_SAME_BY_WORDS_ALONE = 0.42
_SHORT_PROPOSAL = 7  # words; with fewer, one chance match is a large share, so more is asked of it
_BREVITY = 0.9
_MOST_PROMINENT = 4


def tried(searcher: Searcher, proposal: str, limit: int) -> Tried:
    view = searcher.view
    scored = sorted(_scores(searcher, proposal).items(), key=lambda item: -item[1])
    bar = max(_SAME, scored[0][1] - _RUNNER_UP) if scored else _SAME
    matches = [
        _match(view.snapshot, view.attempts[index], score, same=score >= bar)
        for index, score in scored[:limit]
        if score >= _RELATED
    ]
    if not any(match.same and match.dead_end for match in matches):
        known = {match.id for match in matches}
        matches += [match for match in _in_notes(searcher, proposal) if match.id not in known]
        matches = sorted(matches, key=lambda match: (not match.same, -match.score))[:limit]
    return Tried(
        proposal=proposal,
        tried=any(match.same for match in matches),
        matches=matches,
        text=describe(matches),
        notices=searcher.notices,
    )


def _in_notes(searcher: Searcher, proposal: str) -> list[Match]:
    """Work that only a devlog or a loose note records: sentences that have a short proposal's telling words."""
    view, asked = searcher.view, telling_words(proposal)
    ranking = replace(searcher, mode="keyword").rank(proposal) if 0 < len(asked) <= _SHORT_PROPOSAL else None
    stems, weights = [terms(word)[0] for word in asked], _weights(searcher, asked)
    found: dict[str, Match] = {}
    for position in ranking.top(_COMPARED) if ranking else ():
        record, chunk = view.record_at(position), view.chunks[position]
        spans = [] if record.kind in ATTEMPT_KINDS else list(units(record.text, chunk.start, chunk.end))
        for (start, end), (_, next_end) in zip(spans, [*spans[1:], *spans[-1:]], strict=True):
            has = set(terms(record.text[start:end]))
            share = float(weights @ np.array([stem in has for stem in stems]))
            said = plain(record.text[start:next_end])
            failed = of_prose(record.text[start:end], said) is Verdict.NEGATIVE
            if share < _RELATED or (record.id in found and found[record.id].same >= failed):
                continue
            fields, line = ref_fields(view.snapshot, record), record.line_at(record.text.count("\n", 0, start))
            fields.update(start_line=line, end_line=line, reason=shorten(said, REASON_CHARS))
            found[record.id] = Match(
                **fields,
                project=view.snapshot.project_of(record.id),
                score=round(_SAME if failed else share * _RELATED, 3),
                what=record.title,
                outcome="failed" if failed else "mentioned",
                same=failed,
                dead_end=failed,
            )
    return list(found.values())


def _weights(searcher: Searcher, words: list[str]) -> Scores:
    """A word tells more the rarer it is, both in the notes and in the language."""
    rarity = [searcher.view.postings.rarity(terms(word)[0]) for word in words]
    weights = np.array(rarity, np.float32) * np.sqrt([7 - np.clip(commonness(word), 2.5, 6) for word in words])
    return np.asarray(weights / max(weights.sum(), 1e-9), np.float32)


def _is_dead(snapshot: Snapshot, attempt: Attempt) -> bool:
    return bool(attempt.option) or snapshot.state(attempt.record.id) in FALLEN


def _scores(searcher: Searcher, proposal: str) -> dict[int, float]:
    """By index into the view's attempts."""
    view, placed = searcher.view, searcher.placed
    asked = telling_words(proposal)
    if not asked or not view.attempts:
        return {}
    query = searcher.query_vector(proposal)
    embedded = (placed.attempt_rows >= 0) & (query is not None)
    scores = _by_words_alone(searcher, asked, np.flatnonzero(~embedded).tolist())
    if query is None or not len(indexes := np.flatnonzero(embedded)) or not len(placed.sample):
        return scores
    dead = [
        _is_dead(view.snapshot, view.attempts[i]) and view.attempts[i].record.kind is not Kind.EXPERIMENT
        for i in indexes
    ]
    whole = _PROMINENCE * _prominence(
        placed, placed.matrix[placed.attempt_rows[indexes]], query
    ) + _DEAD_END * np.array(dead)
    # A small project lacks most words, so lacking one says less.
    size = float(np.clip(np.log10(len(view.chunks)) - 2, 0.3, 1))
    whole -= _JARGON * size * min(unknown_jargon(proposal, view), 1.5)
    brevity = _BREVITY * max(1 - len(asked) / _SHORT_PROPOSAL, 0)
    closest = [place for place in np.argsort(-whole, kind="stable")[:_COMPARED] if whole[place] > 0]
    for place, aligned in zip(
        closest, _alignments(searcher, asked, [view.attempts[indexes[p]] for p in closest]), strict=True
    ):
        scores[int(indexes[place])] = float(whole[place]) + aligned - brevity
    return scores


def _prominence(placed: Placed, vectors: Vectors, query: Vectors) -> Scores:
    """After taking out what all of the project's texts have in common, which is its field."""
    asked = unit(query - placed.centre)
    background = unit(placed.sample - placed.centre) @ asked
    prominence = (unit(vectors - placed.centre) @ asked - background.mean()) / max(background.std(), 0.05)
    return np.asarray(np.minimum(prominence, _MOST_PROMINENT))


def _alignments(searcher: Searcher, asked: list[str], attempts: list[Attempt]) -> Iterator[float]:
    if not attempts:
        return
    neutral = searcher.word_vectors(EVERYDAY_WORDS).mean(axis=0)
    vectors, weights = unit(searcher.word_vectors(asked) - neutral), _weights(searcher, asked)
    for attempt in attempts:
        words = attempt.words or EVERYDAY_WORDS[:1]
        likeness = vectors @ unit(searcher.word_vectors(words) - neutral).T
        found, explained = likeness.max(axis=1) @ weights, likeness.max(axis=0) @ _weights(searcher, words)
        yield float(_FOUND * found + _EXPLAINED * explained)


def _by_words_alone(searcher: Searcher, asked: list[str], indexes: list[int]) -> dict[int, float]:
    """The share of the proposal's words that an attempt has, or of the attempt's title that the proposal has."""
    stems = [terms(word)[0] for word in asked]
    weights = _weights(searcher, asked)
    scores = {}
    for index in indexes:
        attempt = searcher.view.attempts[index]
        has = set(terms(attempt.text))
        if sum(held := [stem in has for stem in stems]) >= min(2, len(stems)):
            title = telling_words(attempt.text.partition("\n")[0])
            explained = float(_weights(searcher, title) @ np.array([terms(word)[0] in stems for word in title]))
            scores[index] = (2 * float(weights @ np.array(held)) + explained) / 3 * _SAME / _SAME_BY_WORDS_ALONE
    return scores


def _match(snapshot: Snapshot, attempt: Attempt, score: float, *, same: bool) -> Match:
    record, option = attempt.record, attempt.option
    fields = ref_fields(snapshot, record)
    standing = snapshot.standings.get(record.id)
    outcome = standing.state.value if standing else "recorded"
    if option:
        fields.update(start_line=option.line, end_line=option.line, reason=option.why or None)
        outcome = option.how
    elif standing and standing.state is State.FAILED and record.kind is Kind.IDEA:
        scooped = (standing.by or "").startswith(
            "paper:"
        ) or "scoop" in f"{standing.raw} {standing.reason[:40]}".casefold()
        outcome = "scooped" if scooped else outcome
    elif standing and standing.state not in FALLEN and record.kind is Kind.DECISION:
        fields.update(reason=shorten(str(record.fields.get("rationale", "")), REASON_CHARS) or None)
    elif not standing:
        fields.update(reason=shorten(attempt.text.partition("\n")[2], REASON_CHARS) or None)
    return Match(
        **fields,
        project=snapshot.project_of(record.id),
        score=round(score, 3),
        what=option.what if option else record.title,
        outcome=outcome,
        same=same,
        dead_end=_is_dead(snapshot, attempt),
    )


def describe(matches: list[Match]) -> str:
    """The verdict, then each match: when, what happened, why, and where it is written."""
    same = [match for match in matches if match.same]
    if not same:
        lines = ["Not clearly. The closest earlier work:" if matches else "No record of this."]
    elif same[0].outcome in (State.MIXED, State.CONTESTED):
        lines = ["Yes: this was tried, with mixed results."]
    elif any(match.dead_end for match in same):
        lines = ["Yes: this looks like a dead end."]
    else:
        lines = ["Yes: this looks like work that is already recorded."]
    for number, match in enumerate(same or matches[:3], 1):
        label = ", ".join(filter(None, (match.project, match.kind, match.outcome, (match.date or "")[:10])))
        lines += ["", f"{number}. {match.what} [{label}]", *([f"   {match.reason}"] if match.reason else [])]
        lines.append(
            f"   {match.path}:{match.start_line}" + f"  {match.id}" * (not match.id.endswith(f":{match.path}"))
        )
    return "\n".join(lines) + "\n"
