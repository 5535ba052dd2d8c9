"""`Memory.meta`: find what the logs say about skills, and patch a skill once a reviewer and the user agree."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from indexers.secrets import mask
from rmem_graph.errors import RmemError, UsageError, check_choice, did_you_mean
from rmem_graph.learn import drafting, gate, proposals
from rmem_graph.learn.analysis import Analysis, analyze, gather
from rmem_graph.learn.due import META_SKILL
from rmem_graph.learn.effects import Effect, effect
from rmem_graph.learn.patches import apply_diff, lines_of
from rmem_graph.learn.prompts import patch_prompt
from rmem_graph.learn.proposals import PatchReview, Proposal
from rmem_graph.learn.replies import refuses
from rmem_graph.learn.reviewer import TIMEOUT_SECONDS, Reviewer
from rmem_graph.learn.signals import KINDS, Signal
from rmem_graph.learn.skills import find_skill, require_skill
from rmem_graph.learn.trace_files import Call, skill_name
from rmem_graph.pack.budget import Budget
from rmem_graph.pack.making import make_pack
from rmem_graph.reports.ages import now
from rmem_graph.workspace import Workspace

_PACK_CHARS = 3000


@dataclass(frozen=True, slots=True, kw_only=True)
class Proposals:
    """`to_draft` are the strong signals for which no patch can be computed."""

    proposals: list[Proposal]
    to_draft: list[Signal]
    notices: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class ProposalListing:
    proposals: list[Proposal]
    notices: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class ProposalChange:
    proposal: Proposal
    notices: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Effects:
    patches: list[Effect]
    notices: list[str]


class Meta:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._root = workspace.root

    def analyze(
        self,
        *,
        skill: str | None = None,
        kind: str | None = None,
        all_projects: bool = False,
        since: str | None = None,
        until: str | None = None,
    ) -> Analysis:
        """Signals from events, traces and reviews, each with its counts and the lines behind it."""
        if kind:
            check_choice("kind", kind, KINDS)
        skill = skill_name(skill) if skill else None
        found = analyze(gather(self._workspace, all_projects=all_projects, since=since, until=until))
        wanted = [it for it in found.signals if skill in (None, it.skill) and kind in (None, it.kind)]
        return replace(found, signals=wanted)

    def propose(
        self,
        signal: str | None = None,
        *,
        diff: str | None = None,
        edited: str | None = None,
        why: str = "",
        all_projects: bool = False,
        since: str | None = None,
        until: str | None = None,
    ) -> Proposals:
        """Record a patch for a strong signal: a unified `diff`, the whole `edited` skill, or else a computed one.

        With no signal, every patch that can be computed. No skill is changed.
        """
        drafted = (diff is not None) + (edited is not None)
        if drafted > 1 or (drafted and not signal):
            raise UsageError("Give one draft, as a diff or an edited copy, and the id of the signal that supports it.")
        found = self.analyze(all_projects=all_projects, since=since, until=until)
        strong = [it for it in found.signals if it.strong]
        chosen = [_strong_signal(found, signal)] if signal else list(filter(drafting.is_computable, strong))
        made = [self._propose(it, diff, edited, why, all_projects) for it in chosen]
        if found.enough_data:
            gate.mark_optimized(self._root)
        answered = {it.signal.id for it in proposals.load_all(self._root)[0] if it.state == "applied"}
        left = [] if signal else [it for it in strong if it not in chosen and it.id not in answered]
        missing = sorted({it.skill or "" for it in left if not find_skill(self._root, it.skill or "")})
        notices = [f"{name} has a strong signal, but no installed SKILL.md to patch." for name in missing]
        to_draft = [it for it in left if it.skill not in missing]
        return Proposals(proposals=made, to_draft=to_draft, notices=found.notices + notices)

    def list(self) -> ProposalListing:
        """Every proposal, oldest first."""
        found, faults = proposals.load_all(self._root)
        return ProposalListing(proposals=found, notices=faults)

    def show(self, proposal: str) -> Proposal:
        return proposals.load(self._root, proposal)

    def prompt(self, proposal: str) -> str:
        """What `review` sends, for an agent that reaches its reviewer another way."""
        return self._prompt(self._reviewable(proposal))

    def review(
        self,
        proposal: str,
        *,
        reviewer: str | None = None,
        response: str | None = None,
        model: str = "",
        timeout: float = TIMEOUT_SECONDS,
    ) -> ProposalChange:
        """Have the diff and its evidence judged by the reviewer command, or hand in a reviewer's `response`."""
        found = self._reviewable(proposal)
        call = Call(skill=META_SKILL, purpose=f"review-{found.id}", prompt=self._prompt(found), model=model)
        reply = Reviewer.of(self._workspace.config, reviewer, response, timeout).ask(call)
        reading = reply.reading
        review = PatchReview(
            digest=found.digest,
            passed=reading.out_of_ten >= gate.PASS_MARK and not refuses(reading.verdict),
            score=reading.score,
            scale=reading.scale,
            verdict=reading.verdict,
            action_items=[*reading.items],
            reviewer=reply.reviewer,
            handed_in=reply.handed_in,
            trace=reply.trace,
            date=now(),
            signal_count=found.signal.count,
        )
        with proposals.one_at_a_time(self._root):
            proposals.add_review(self._root, self._reviewable(found.id), review, reply.text)
        return ProposalChange(proposal=self.show(found.id), notices=reply.notices)

    def apply(self, proposal: str, *, confirm: Callable[[Proposal], bool]) -> ProposalChange:
        """Patch the skill, if the review passed, the file is unchanged, and `confirm` gets the user's yes.

        It takes a function so that no request from outside the process can stand in for the user.
        """
        return ProposalChange(proposal=gate.apply(self._root, proposal, confirm), notices=[])

    def revert(self, proposal: str, *, force: bool = False) -> ProposalChange:
        """Restore the skill's bytes. `force` does so even after other edits, and keeps a copy of them."""
        reverted, notices = gate.revert(self._root, proposal, force=force)
        return ProposalChange(proposal=reverted, notices=notices)

    def report(self) -> Effects:
        """Each applied patch with its signal before and after."""
        found, faults = proposals.load_all(self._root)
        applied = [it for it in found if it.applied_at]
        studies = {scope: gather(self._workspace, all_projects=scope) for scope in {it.all_projects for it in applied}}
        return Effects(patches=[effect(studies[it.all_projects], it) for it in applied], notices=faults)

    def _propose(self, signal: Signal, diff: str | None, edited: str | None, why: str, all_projects: bool) -> Proposal:
        skill = require_skill(self._root, signal.skill or "")
        base = skill.real.read_bytes()
        before = lines_of(base)
        if diff is not None:
            after = apply_diff(before, diff)
        elif edited is not None:
            after = lines_of(edited.encode("utf-8", "replace"))
        else:
            after = drafting.with_default(before, signal)
            why = why or f"Most runs ask for {signal.details['value']}, so it should be the default."
        checked = drafting.checked_diff(skill, before, after)
        return proposals.store(self._root, skill, base, checked, signal, mask(why), all_projects=all_projects)

    def _reviewable(self, name: str) -> Proposal:
        """Asking until a reviewer says yes is no review. A rejection stands until the evidence has doubled."""
        found = self.show(name)
        gate.refuse(found, "applied", "stale", "altered")
        if found.review and not found.review.passed and found.signal.count < 2 * found.review.signal_count:
            gate.refuse(replace(found, state="rejected"), "rejected")
        return found

    def _prompt(self, proposal: Proposal) -> str:
        skill = require_skill(self._root, proposal.skill).real.read_bytes()
        context = make_pack(self._workspace, Budget(_PACK_CHARS, None), profile="meta").text
        earlier = [it for it in self.list().proposals if it.signal.id == proposal.signal.id and it.id != proposal.id]
        objections = [item for it in earlier if it.review and not it.review.passed for item in it.review.action_items]
        return patch_prompt(proposal, "\n".join(lines_of(skill)), context, objections)


def _strong_signal(analysis: Analysis, name: str) -> Signal:
    known = {signal.id: signal for signal in analysis.signals}
    if name not in known:
        remedy = did_you_mean(name, list(known)) or " `rmem meta analyze` shows their ids."
        raise RmemError(" ".join([f"No signal is named {name!r}.{remedy}", *analysis.notices]))
    if not known[name].strong:
        raise RmemError(f"{name} is too weak to carry a patch: {known[name].summary}. Wait for more runs.")
    return known[name]
