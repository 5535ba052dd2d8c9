"""Where a review loop's files are, and which round comes next."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from indexers.structured import as_list, as_text
from rmem_graph.errors import RmemError, UsageError, check_choice
from rmem_graph.files import inside
from rmem_graph.learn.due import utc
from rmem_graph.learn.history import THRESHOLD, is_stale
from rmem_graph.learn.keeping import read_object
from rmem_graph.learn.replies import Reading, accepts
from rmem_graph.learn.trace_files import skill_name
from rmem_graph.reports.ages import now

DIFFICULTIES = ("medium", "hard", "nightmare")
LOOP_SKILL = "rmem-review-loop"
MAX_ROUNDS = 4

_STAGE = "review-stage/"


@dataclass(frozen=True, slots=True)
class Places:
    log: str
    state: str
    memory: str

    @classmethod
    def of(cls, root: Path) -> "Places":
        """`review-stage/`, unless the project keeps its loop at the root. With both, the later state decides."""

        def recency(folder: str) -> tuple[str, bool]:
            when = utc(read_object(inside(root, f"{folder}REVIEW_STATE.json")).get("timestamp"))
            return when, (root / f"{folder}AUTO_REVIEW.md").is_file()

        folder = max((_STAGE, ""), key=recency)
        memories = [f"{place}REVIEWER_MEMORY.md" for place in (folder, "", _STAGE)]
        memory = next((name for name in memories if (root / name).is_file()), memories[0])
        return cls(f"{folder}AUTO_REVIEW.md", f"{folder}REVIEW_STATE.json", memory)


@dataclass(frozen=True, slots=True)
class State:
    """`round` is the last that finished. `saved` is the whole state file, whose other keys are kept."""

    round: int = 0
    difficulty: str = DIFFICULTIES[0]
    max_rounds: int = MAX_ROUNDS
    threshold: float = THRESHOLD
    skill: str = LOOP_SKILL
    files: tuple[str, ...] = ()
    saved: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, saved: Mapping[str, Any]) -> "State":
        def number(key: str, default: float) -> float:
            text = as_text(saved.get(key))
            return float(text) if len(text) < 6 and text.replace(".", "", 1).isdecimal() else default

        difficulty, files = as_text(saved.get("difficulty")), saved.get("files")
        return cls(
            int(number("round", 0)),
            difficulty if difficulty in DIFFICULTIES else DIFFICULTIES[0],
            int(number("max_rounds", MAX_ROUNDS)),
            number("threshold", THRESHOLD),
            as_text(saved.get("skill")) or LOOP_SKILL,
            tuple(map(str, files)) if isinstance(files, list) else (),
            saved,
        )

    @property
    def open_items(self) -> tuple[str, ...]:
        items = self.saved.get("action_items")
        return as_list(items) if isinstance(items, list) else ()

    def with_options(self, **given: Any) -> "State":
        state = replace(self, **{name: value for name, value in given.items() if value not in (None, ())})
        check_choice("difficulty", state.difficulty, DIFFICULTIES)
        if not (0 < state.threshold <= 10 and 0 < state.max_rounds < 1000):
            raise UsageError("The threshold must be above 0 and at most 10, and the rounds from 1 to 999.")
        return replace(state, skill=skill_name(state.skill))

    def outcome(self, reading: Reading) -> str:
        """A reviewer's "ready" means the usual threshold, so it does not end a loop that was asked for more."""
        if reading.out_of_ten >= self.threshold or (accepts(reading.verdict) and self.threshold <= THRESHOLD):
            return "passed"
        return "capped" if self.round >= self.max_rounds else "continuing"

    def to_save(self, **changes: Any) -> dict[str, Any]:
        aris: dict[str, Any] = {"round": 0, "threadId": None, "status": "in_progress", "difficulty": ""}
        aris |= {"last_score": None, "last_verdict": None, "pending_experiments": []}
        own = {name: getattr(self, name) for name in ("round", "difficulty", "max_rounds", "threshold", "skill")}
        return aris | dict(self.saved) | own | {"files": list(self.files), "timestamp": now()} | changes


def next_state(root: Path, path: str, *, new_loop: bool, resume: bool, has_files: bool) -> tuple[State, list[str]]:
    """The next round's starting state, and what to tell the user. With no files named, an idle loop goes on."""
    if new_loop and resume:
        raise UsageError("Give --new-loop or --resume, not both.")
    file = inside(root, path)
    saved = read_object(file)
    if not saved and not new_loop and file.is_file() and file.read_bytes().strip(b" \r\n{}"):
        raise RmemError(f"{path} is not a JSON object. Repair it, or give --new-loop, which keeps a copy of it.")
    if new_loop or not saved:
        return State(), []
    finished, stale = as_text(saved.get("status")) == "completed", is_stale(saved.get("timestamp"))
    if resume or not (finished or (stale and has_files)):
        return State.read(saved), []
    if not stale:
        raise RmemError(
            f"The loop in {path} stopped after round {saved.get('round')} with a score of {saved.get('last_score')}."
            " --new-loop starts another; --resume, with --max-rounds if it was capped, goes on with this one."
        )
    idle = f"The loop in {path} was idle for over a day, so this starts a new one. --resume would have continued it."
    return State(), [] if finished else [idle]
