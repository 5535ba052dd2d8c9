"""Proposals on disk: `.aris/meta/proposals/<id>/` holds the diff, its evidence, its reviews and what became of it.

A proposal's id is the start of a digest of its target, that file's bytes and the diff. So an id names one change for
good, and a review, which records the whole digest, cannot be taken for a review of another.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rmem_graph.errors import RmemError, did_you_mean
from rmem_graph.files import inside, locked, write_atomically
from rmem_graph.learn.activity import Cited
from rmem_graph.learn.keeping import digest, private_folder, read_object, read_sealed, write_sealed
from rmem_graph.learn.signals import Signal
from rmem_graph.learn.skills import SkillFile, find_skill
from rmem_graph.reports.ages import now
from rmem_graph.results import to_json

PROPOSALS = ".aris/meta/proposals"
_ID = re.compile(r"[0-9a-f]{10}")


@dataclass(frozen=True, slots=True, kw_only=True)
class PatchReview:
    digest: str
    passed: bool
    score: float
    scale: int
    verdict: str
    action_items: list[str]
    reviewer: str
    handed_in: bool
    trace: str | None
    date: str
    signal_count: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Proposal:
    """`state` is `proposed`, `rejected`, `approved`, `applied`, `reverted`, `stale` or `altered`."""

    id: str
    state: str
    skill: str
    target: str
    shared: bool
    diff: str
    rationale: str
    signal: Signal
    all_projects: bool
    base_sha256: str
    digest: str
    created: str
    review: PatchReview | None
    applied_at: str | None
    reverted_at: str | None
    path: str


def folder_of(root: Path, name: str) -> Path:
    return inside(root, f"{PROPOSALS}/{name}")


@contextmanager
def one_at_a_time(root: Path) -> Iterator[None]:
    with locked(inside(root, private_folder(root, PROPOSALS) / ".lock")):
        yield


def names(root: Path) -> list[str]:
    return sorted(path.name for path in inside(root, PROPOSALS).glob("*") if _ID.fullmatch(path.name))


def _digest(target: str, base: str, diff: bytes) -> str:
    return digest(f"{target}\n{base}\n{digest(diff)}")


def store(
    root: Path, skill: SkillFile, base: bytes, diff: str, signal: Signal, rationale: str, *, all_projects: bool
) -> Proposal:
    """Proposing the same change again refreshes its evidence, and keeps its reviews."""
    data = diff.encode("utf-8", "surrogateescape")
    name = _digest(skill.shown, digest(base), data)[:10]
    with one_at_a_time(root):
        folder = folder_of(root, name)
        about = {"skill": skill.name, "target": skill.shown, "base_sha256": digest(base), "rationale": rationale}
        created = read_object(folder / "proposal.json").get("created") or now()
        write_atomically(folder / "patch.diff", data)
        write_sealed(
            folder / "proposal.json", about | {"created": created, "global": all_projects, "signal": to_json(signal)}
        )
    return load(root, name)


def add_review(root: Path, proposal: Proposal, review: PatchReview, reply: str) -> None:
    folder = folder_of(root, proposal.id)
    stem = f"review-{max((int(path.stem[-3:]) for path in _review_files(folder)), default=0) + 1:03d}"
    write_atomically(folder / f"{stem}.md", reply.encode("utf-8", "replace"))
    write_sealed(folder / f"{stem}.json", to_json(review))


def _review_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("review-[0-9][0-9][0-9].json"))


def load(root: Path, given: str) -> Proposal:
    """By its id or the start of it."""
    found = [name for name in names(root) if given and name.startswith(given)]
    if len(found) != 1:
        remedy = did_you_mean(given, names(root)) or " `rmem meta list` shows their ids."
        raise RmemError(f"{'Several proposals are' if found else 'No proposal is'} named {given!r}.{remedy}")
    try:
        return _load(root, found[0])
    except (KeyError, TypeError, ValueError, FileNotFoundError) as error:
        raise RmemError(f"{PROPOSALS}/{found[0]} is damaged. Delete the folder and propose again.") from error


def load_all(root: Path) -> tuple[list[Proposal], list[str]]:
    """Oldest first, and what is wrong with those that cannot be read."""
    proposals, faults = [], []
    for name in names(root):
        try:
            proposals.append(load(root, name))
        except RmemError as error:
            faults.append(str(error))
    return sorted(proposals, key=lambda proposal: proposal.created), faults


def _load(root: Path, name: str) -> Proposal:
    folder = folder_of(root, name)
    (about, sealed), outcome = read_sealed(folder / "proposal.json"), read_object(folder / "applied.json")
    diff = inside(root, folder / "patch.diff").read_bytes()
    target, base = str(about["target"]), str(about["base_sha256"])
    whole = _digest(target, base, diff)
    skill = find_skill(root, str(about["skill"]))
    unchanged = skill is not None and skill.shown == target and digest(skill.real.read_bytes()) == base
    review, intact = _last_review(folder, whole)
    states = {
        "applied": outcome and not outcome.get("reverted_at") and not unchanged,
        "altered": not (sealed and intact and whole.startswith(name)),
        "stale": not unchanged,
        "reverted": outcome.get("reverted_at"),
        "approved": review and review.passed,
        "rejected": review,
        "proposed": True,
    }
    state = next(state for state, holds in states.items() if holds)
    signal: dict[str, Any] = about["signal"] | {"evidence": [Cited(**it) for it in about["signal"]["evidence"]]}
    return Proposal(
        id=name,
        state=state,
        skill=str(about["skill"]),
        target=target,
        shared=Path(target).is_absolute(),
        diff=diff.decode("utf-8", "surrogateescape"),
        rationale=str(about["rationale"]),
        signal=Signal(**signal),
        all_projects=bool(about["global"]),
        base_sha256=base,
        digest=whole,
        created=str(about["created"]),
        review=review,
        applied_at=str(outcome["applied_at"]) if state == "applied" or outcome.get("reverted_at") else None,
        reverted_at=outcome.get("reverted_at"),
        path=f"{PROPOSALS}/{name}",
    )


def _last_review(folder: Path, whole: str) -> tuple[PatchReview | None, bool]:
    """The latest review, and whether it is as it was written and is of this very diff."""
    if not (files := _review_files(folder)):
        return None, True
    record, sealed = read_sealed(files[-1])
    intact = sealed and record.get("digest") == whole
    return PatchReview(**record) if intact else None, intact
