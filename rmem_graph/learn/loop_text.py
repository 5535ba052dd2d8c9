"""A round as `AUTO_REVIEW.md` and `REVIEWER_MEMORY.md` record it. No reply can end its round or start another."""

import re
from collections.abc import Sequence

from indexers.decoding import printable
from indexers.markdown import fenced
from indexers.secrets import mask
from rmem_graph.learn.loop_state import State
from rmem_graph.learn.reviewer import Review

_OUTCOMES = {
    "passed": "passed in round {round}",
    "capped": "capped after {round} rounds without reaching {threshold:g}/10",
    "continuing": "continuing",
}


def _clean(text: str) -> str:
    text = mask(printable(text.replace("\r\n", "\n").replace("\r", "\n"))).strip()
    return re.sub(r"(?i)<(?=/?details|!--)", "&lt;", text)


def _folded(summary: str, text: str) -> str:
    lines = _clean(text).split("\n")
    code = fenced(lines)
    body = (line if at in code else re.sub(r"^(\s*)(?=```|~~~)", r"\1\\", line) for at, line in enumerate(lines))
    return "\n".join(["<details>", f"<summary>{summary}</summary>", "", *body, "", "</details>"])


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in _clean(text).split("\n"))


def _score(review: Review) -> str:
    return f"{review.reading.score:g}/{review.reading.scale}"


def _source(review: Review) -> str:
    return f"{review.reviewer} ({review.trace})" if review.trace else review.reviewer


def _status(state: State, outcome: str) -> str:
    return f"- Loop: {_OUTCOMES[outcome].format(round=state.round, threshold=state.threshold)}"


def _section(*blocks: str | Sequence[str]) -> str:
    return "".join(f"\n{block if isinstance(block, str) else chr(10).join(block)}\n" for block in blocks if block)


def round_text(state: State, review: Review, outcome: str, when: str) -> str:
    items = [f"{number}. {_clean(item)}" for number, item in enumerate(review.reading.items, 1)]
    return _section(
        f"## Round {state.round} ({when})",
        "### Assessment",
        [
            f"- Score: {_score(review)}",
            f"- Verdict: {_clean(review.reading.verdict) or 'none given'}",
            f"- Reviewer: {_source(review)}",
            f"- Difficulty: {state.difficulty}",
            f"- Skill: {state.skill}",
            f"- Files: {' '.join(_clean(', '.join(state.files)).split())}",
        ],
        "### Key Criticisms" * bool(items),
        items,
        "### Reviewer Raw Response",
        _folded("Full response", review.text),
        "### Status",
        _status(state, outcome),
    )


def actions_text(actions: str) -> str:
    return _section("### Actions Taken", _quoted(actions))


def debate_text(state: State, rebuttal: str, review: Review, outcome: str) -> str:
    return _section(
        "### Debate Transcript",
        _quoted(rebuttal),
        _folded("The reviewer's ruling", review.text),
        [
            f"- Score after rebuttal: {_score(review)}",
            f"- Verdict after rebuttal: {_clean(review.reading.verdict) or 'none given'}",
            f"- Ruled by: {_source(review)}",
            _status(state, outcome),
        ],
    )


def memory_text(state: State, review: Review) -> str:
    notes = dict(review.reading.memory)
    notes.setdefault("Unresolved", "; ".join(item.rstrip(".") for item in review.reading.items) or "none")
    lines = [f"- **{name}**: {_clean(note)}" for name, note in notes.items()]
    return _section(f"## Round {state.round} — Score: {_score(review)}", lines)


def ruling_memory_text(review: Review) -> str:
    left = _clean("; ".join(item.rstrip(".") for item in review.reading.items)) or "nothing"
    return f"- **After the rebuttal**: {_score(review)}; still asked for: {left}\n"
