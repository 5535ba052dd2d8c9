"""`Memory.referee`: the review loop, a round at a time.

A round notes in the state file that it has begun, asks the reviewer, and then writes its log, state and memory in one
transaction. Run again after a crash, it reuses a reply that had already arrived.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count
from typing import Any

from indexers.decoding import decode
from indexers.secrets import mask
from indexers.structured import as_text
from rmem_graph.errors import RmemError, UsageError
from rmem_graph.files import inside, locked
from rmem_graph.graph.filters import many
from rmem_graph.learn import loop_text
from rmem_graph.learn.grouping import model_of
from rmem_graph.learn.history import Loop, is_stale, read_loops, states
from rmem_graph.learn.keeping import as_json, read_object
from rmem_graph.learn.loop_state import Places, State, next_state
from rmem_graph.learn.material import read_material
from rmem_graph.learn.prompts import round_prompt, ruling_prompt
from rmem_graph.learn.recurring import Recurring, recurring
from rmem_graph.learn.replies import read_reply
from rmem_graph.learn.reviewer import TIMEOUT_SECONDS, Review, Reviewer
from rmem_graph.learn.trace_files import Call, earlier_reply
from rmem_graph.reports.ages import now
from rmem_graph.transactions.transaction import Transaction, recover, transaction
from rmem_graph.workspace import Workspace

_MEMORY_CHARS = 20_000


@dataclass(frozen=True, slots=True, kw_only=True)
class RoundResult:
    """`outcome` is `continuing`, `passed` or `capped`."""

    round: int
    max_rounds: int
    threshold: float
    difficulty: str
    score: float
    scale: int
    verdict: str
    action_items: list[str]
    outcome: str
    handed_in: bool
    recurring: list[Recurring]
    trace: str | None
    path: str
    notices: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewStatus:
    """`next_round` is set while a loop is in progress, and `interrupted` if that round began and did not finish."""

    loops: list[Loop]
    recurring: list[Recurring]
    state_path: str | None
    next_round: int | None
    interrupted: bool
    action_items: list[str]
    pending_experiments: list[str]
    notices: list[str]


@dataclass(frozen=True, slots=True)
class _Plan:
    places: Places
    state: State
    call: Call
    notices: list[str]


class Referee:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._root = workspace.root

    def round(
        self,
        files: Sequence[str] = (),
        *,
        difficulty: str | None = None,
        max_rounds: int | None = None,
        threshold: float | None = None,
        skill: str | None = None,
        new_loop: bool = False,
        resume: bool = False,
        reviewer: str | None = None,
        response: str | None = None,
        model: str = "",
        timeout: float = TIMEOUT_SECONDS,
        actions: str = "",
    ) -> RoundResult:
        """Have files reviewed by the reviewer command, or hand in a reviewer's `response` to `prompt`.

        `actions` records what was done since the last round, and is not sent.
        """
        asked = Reviewer.of(self._workspace.config, reviewer, response, timeout)
        settings = {"difficulty": difficulty, "max_rounds": max_rounds, "threshold": threshold, "skill": skill}
        with self._alone():
            plan = self._plan(files, new_loop=new_loop, resume=resume, **settings)
            before, places = plan.state, plan.places
            began = as_text(before.saved.get("round_started"))
            self._begin(places, before, began or now())
            review = self._earlier(plan.call, began) if began and response is None else None
            review = review or asked.ask(
                replace(plan.call, model=model),
                run=as_text(before.saved.get("trace_run")),
                new_run=not before.round and not began,
            )
            state = replace(before, round=before.round + 1)
            with transaction(self._root) as edits:
                done = loop_text.actions_text(actions) if actions.strip() and before.round else ""
                text = loop_text.round_text(state, review, state.outcome(review.reading), now())
                _append(edits, places.log, "# Auto Review\n", done + text)
                if state.difficulty != "medium":
                    _append(edits, places.memory, "# Reviewer Memory\n", loop_text.memory_text(state, review))
                edits.write(places.state, _state_after(state, review, rebutted=False))
            unlogged = ["A loop's first round follows no other, so the actions were not logged."]
            notices = plan.notices + unlogged * (bool(actions.strip()) and not done)
            return self._result(replace(plan, state=state, notices=notices), review)

    def prompt(
        self,
        files: Sequence[str] = (),
        *,
        difficulty: str | None = None,
        max_rounds: int | None = None,
        threshold: float | None = None,
        skill: str | None = None,
        new_loop: bool = False,
        resume: bool = False,
        rebuttal: str | None = None,
    ) -> str:
        """What the next round, or a `rebuttal`, would send. Files and settings default to the running loop's."""
        if rebuttal is not None:
            return self._plan_debate(rebuttal).call.prompt
        settings = {"difficulty": difficulty, "max_rounds": max_rounds, "threshold": threshold, "skill": skill}
        return self._plan(files, new_loop=new_loop, resume=resume, **settings).call.prompt

    def rebut(
        self,
        rebuttal: str,
        *,
        reviewer: str | None = None,
        response: str | None = None,
        model: str = "",
        timeout: float = TIMEOUT_SECONDS,
    ) -> RoundResult:
        """Dispute the last round of a hard or nightmare loop, once. The reviewer rules, and its new score stands."""
        asked = Reviewer.of(self._workspace.config, reviewer, response, timeout)
        with self._alone():
            plan = self._plan_debate(rebuttal)
            state, places = plan.state, plan.places
            review = asked.ask(replace(plan.call, model=model), run=as_text(state.saved.get("trace_run")))
            with transaction(self._root) as edits:
                edits.append(places.log, loop_text.debate_text(state, rebuttal, review, state.outcome(review.reading)))
                _append(edits, places.memory, "# Reviewer Memory\n", loop_text.ruling_memory_text(review))
                edits.write(places.state, _state_after(state, review, rebutted=True))
            return self._result(plan, review)

    def status(self) -> ReviewStatus:
        """The scores of every loop, and where the latest stands."""
        notices = recover(self._root)
        snapshot = self._workspace.snapshot()
        loops = read_loops(snapshot)
        newest = next(iter(states(snapshot)), None)
        saved = newest.fields if newest else {}
        running = saved.get("status") == "in_progress" and not is_stale(saved.get("timestamp"))
        pending = saved.get("pending_experiments")
        faults = [it for it in snapshot.problems if "review" in it.path.rpartition("/")[2].casefold()]
        return ReviewStatus(
            loops=loops,
            recurring=recurring(snapshot, loops[-1], model_of(self._workspace)) if loops else [],
            state_path=newest.path if newest else None,
            next_round=State.read(saved).round + 1 if running else None,
            interrupted=running and "round_started" in saved,
            action_items=list(State.read(saved).open_items),
            pending_experiments=list(map(as_text, pending)) if isinstance(pending, list) else [],
            notices=[*notices, *(f"{it.path}: {it.message}" for it in faults)],
        )

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Two rounds at once would take one number. The project's write lock is not held while a reviewer thinks."""
        with locked(self._workspace.make_state_folder() / "referee.lock", seconds=1):
            yield

    def _plan(self, files: Sequence[str], *, new_loop: bool, resume: bool, **settings: Any) -> _Plan:
        recovered = recover(self._root)
        places = Places.of(self._root)
        state, notices = next_state(self._root, places.state, new_loop=new_loop, resume=resume, has_files=bool(files))
        state = state.with_options(files=many(files), **settings)
        if state.round >= state.max_rounds:
            raise RmemError(
                f"The loop has had {state.round} of {state.max_rounds} rounds. Give --new-loop or more --max-rounds."
            )
        material = read_material(self._root, state.files, reviewer_opens_files=state.difficulty == "nightmare")
        number, memory = state.round + 1, self._memory(places)
        prompt = round_prompt(number, state.max_rounds, state.difficulty, material, state.open_items, memory)
        call = Call(skill=state.skill, purpose=f"round-{number}-review", prompt=prompt, files=tuple(material))
        return _Plan(places, state, call, recovered + notices)

    def _plan_debate(self, rebuttal: str) -> _Plan:
        if not rebuttal.strip():
            raise UsageError("The rebuttal is empty. Say which criticisms are wrong, and where the files show it.")
        notices = recover(self._root)
        places = Places.of(self._root)
        state = State.read(read_object(self._root / places.state)).with_options()
        snapshot = self._workspace.snapshot()
        last = next((loop.rounds[-1] for loop in read_loops(snapshot) if loop.current), None)
        if not last or last.number != state.round or not state.files:
            raise RmemError("There is no round to dispute. Run `rmem referee round --difficulty hard FILES` first.")
        if state.difficulty == "medium":
            raise RmemError("A medium loop hears no rebuttals. Run the next round with --difficulty hard.")
        if state.saved.get("rebutted"):
            raise RmemError(f"Round {state.round} has had its rebuttal. Fix what still stands, and run the next round.")
        material = read_material(self._root, state.files, reviewer_opens_files=state.difficulty == "nightmare")
        prompt = ruling_prompt(
            state.difficulty, material, snapshot.records[last.id].text, mask(rebuttal), self._memory(places)
        )
        call = Call(skill=state.skill, purpose=f"round-{state.round}-rebuttal", prompt=prompt, files=tuple(material))
        return _Plan(places, state, call, notices)

    def _memory(self, places: Places) -> str:
        path = inside(self._root, places.memory)
        return mask(decode(places.memory, path.read_bytes())[0])[-_MEMORY_CHARS:] if path.is_file() else ""

    def _begin(self, places: Places, state: State, when: str) -> None:
        """A new loop keeps the last one's state as a dated copy, for it may hold notes of its own."""
        with transaction(self._root) as edits:
            edits.read(places.log)  # an unusable log should fail before a reviewer is paid
            unused = read_object(self._root / places.state).items() >= {"round": 0, "last_score": None}.items()
            if not state.saved and not unused and (old := edits.read_bytes(places.state)):
                stem = f"{places.state.removesuffix('.json')}_{datetime.now(UTC):%Y%m%d_%H%M%S}"
                names = (f"{stem}{f'_{number}' * (number > 1)}.json" for number in count(1))
                edits.write_bytes(next(name for name in names if not edits.exists(name)), old)
                edits.write_bytes(places.state, None)
            edits.write(places.state, as_json(state.to_save(status="in_progress", round_started=when)))

    def _earlier(self, call: Call, since: str) -> Review | None:
        if not (found := earlier_reply(self._root, call.skill, call.prompt, since)):
            return None
        trace, text, handed_in = found
        notices = [f"The reviewer had replied before the round was interrupted, so {trace} is used."]
        reading, source = read_reply(text, call.prompt), "handed in" if handed_in else "recovered reply"
        return Review(text, reading, source, handed_in, trace, notices) if reading else None

    def _result(self, plan: _Plan, review: Review) -> RoundResult:
        state, reading = plan.state, review.reading
        return RoundResult(
            round=state.round,
            max_rounds=state.max_rounds,
            threshold=state.threshold,
            difficulty=state.difficulty,
            score=reading.score,
            scale=reading.scale,
            verdict=reading.verdict,
            action_items=list(reading.items),
            outcome=state.outcome(reading),
            handed_in=review.handed_in,
            recurring=[it for it in self.status().recurring if it.open],
            trace=review.trace,
            path=plan.places.log,
            notices=plan.notices + review.notices,
        )


def _append(edits: Transaction, path: str, title: str, text: str) -> None:
    edits.append(path, text if edits.read(path).strip() else title + text)


def _state_after(state: State, review: Review, *, rebutted: bool) -> str:
    reading = review.reading
    saved = state.to_save(
        status="in_progress" if state.outcome(reading) == "continuing" else "completed",
        last_score=reading.score if reading.scale == 10 else f"{reading.score:g}/{reading.scale}",
        last_verdict=reading.verdict,
        action_items=list(reading.items),
        handed_in=review.handed_in,
        rebutted=rebutted,
        trace_run=review.run,
    )
    saved.pop("round_started", None)
    return as_json(saved)
