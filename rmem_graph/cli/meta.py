"""`meta`: learn from the logs, and patch skills through the gate."""

import sys
from typing import IO, TYPE_CHECKING, Any

import click

from rmem_graph.cli.inputs import TEXT_FILE, text_of
from rmem_graph.cli.options import client, json_option, options, period_options
from rmem_graph.cli.output import Json, emit, place, table, warn
from rmem_graph.cli.reviewing import numbered, print_prompt_of, reviewer_options, score
from rmem_graph.errors import RmemError
from rmem_graph.reports.wording import counted

if TYPE_CHECKING:
    from rmem_graph.learn.proposals import Proposal

_KINDS = {
    "override": "Defaults that keep being changed",
    "correction": "What users keep saying",
    "failure": "What keeps failing",
    "convergence": "Review loops",
    "usage": "Usage",
}
_NEXT = {
    "proposed": "Next: rmem meta review {id}",
    "approved": "Next, if you agree: rmem meta apply {id}",
    "rejected": "Next: revise it, and submit it with rmem meta propose {signal[id]} --edited FILE",
    "applied": "To undo it: rmem meta revert {id}",
    "reverted": "To apply it again: rmem meta apply {id}",
    "stale": "The skill has changed since. Propose the patch again.",
    "altered": "Its files were edited, so it cannot be reviewed or applied.",
}
_SHOWN_PER_KIND = 8

_scope = options(
    click.option("--global", "all_projects", is_flag=True, help="Read the log of all your projects."), period_options
)
_proposal_id = click.argument("proposal", metavar="ID")


@click.group("meta")
def meta_command() -> None:
    """Learn from how skills are used, and patch them with approval.

    \b
    rmem meta analyze
    """


@meta_command.command()
@click.option("--skill", metavar="NAME", help="Only this skill's signals.")
@click.option("--kind", type=click.Choice(list(_KINDS)), help="Only this kind, and every signal of it.")
@_scope
@json_option
def analyze(as_json: bool, **choice: Any) -> None:
    """Find patterns in the events, traces and reviews.

    \b
    rmem meta analyze --global --since 30d
    """
    most = None if choice["kind"] else _SHOWN_PER_KIND
    emit(client().memory.meta.analyze(**choice), lambda found: _analysis(found, most), as_json=as_json)


def _signal(signal: Json) -> str:
    head = f"- {signal['skill'] or 'outside any skill'}: {signal['summary']}"
    first = signal["evidence"][0]
    lines = [str(it["line"]) for it in signal["evidence"][1:5] if it["path"] == first["path"]]
    cited = ", ".join([place(first), *lines, *["…"] * (signal["count"] > len(lines) + 1)])
    return f"{head}\n    {cited}" + (f"\n    strong: {signal['id']}" if signal["strong"] else "")


def _analysis(found: Json, most: int | None) -> str:
    torn = f"; {counted(found['torn_lines'], 'torn line')} skipped" if found["torn_lines"] else ""
    read = (
        counted(found["events"], "event"),
        counted(found["runs"], "skill run"),
        counted(found["loops"], "review loop"),
    )
    blocks = [f"{', '.join(read)}{torn}."]
    for kind, title in _KINDS.items():
        if signals := [it for it in found["signals"] if it["kind"] == kind]:
            left = len(signals) - len(signals[:most])
            more = [f"- and {left:,} more: rmem meta analyze --kind {kind}"] if left else []
            blocks.append("\n".join([f"## {title}", *map(_signal, signals[:most]), *more]))
    if any(it["strong"] for it in found["signals"]):
        blocks.append("A strong signal can carry a patch: rmem meta propose")
    elif found["enough_data"]:
        blocks.append("No signal is strong enough to carry a patch.")
    return "\n\n".join(blocks)


@meta_command.command()
@click.argument("signal", required=False)
@click.option("--diff", type=TEXT_FILE, metavar="FILE", help="Your draft, as a unified diff; - is stdin.")
@click.option("--edited", type=TEXT_FILE, metavar="FILE", help="Your draft, as an edited copy of the SKILL.md.")
@click.option("--why", default="", metavar="TEXT", help="Why this change answers the signal.")
@_scope
@json_option
def propose(signal: str | None, diff: IO[bytes] | None, edited: IO[bytes] | None, as_json: bool, **given: Any) -> None:
    """Turn strong signals into small patches. No skill is changed.

    \b
    rmem meta propose override:auto-review-loop:reviewer_difficulty
    """
    made = client().memory.meta.propose(signal, diff=text_of(diff), edited=text_of(edited), **given)
    emit(made, _proposed, as_json=as_json)


def _proposed(made: Json) -> str:
    blocks = list(map(_proposal, made["proposals"]))
    if made["to_draft"]:
        how = "Edit a copy of the skill, then: rmem meta propose SIGNAL --edited COPY"
        blocks.append("\n".join(["## Needs a drafted patch", *map(_signal, made["to_draft"]), how]))
    return "\n\n".join(blocks) or "Nothing to propose."


def _judged(review: Json) -> str:
    by = "handed in, not run by rmem" if review["handed_in"] else f"by {review['reviewer']}"
    head = ", ".join(filter(None, (score(review), review["verdict"], by)))
    return f"Review: {head}\n{numbered(review['action_items'])}".strip()


def _described(proposal: Json) -> str:
    lines = (
        f"## Proposal {proposal['id']} ({proposal['state']}): {proposal['target']}",
        f"Evidence: {proposal['signal']['summary']}",
        proposal["rationale"] and f"Reason: {proposal['rationale']}",
        f"\n{proposal['diff']}",
        proposal["review"] and _judged(proposal["review"]),
    )
    return "\n".join(filter(None, lines))


def _proposal(proposal: Json) -> str:
    shared = "The skill is outside this project, and other projects may share it.\n" * proposal["shared"]
    return f"{_described(proposal)}\n{shared}{_NEXT[proposal['state']].format(**proposal)}"


@meta_command.command("list")
@json_option
def list_proposals(as_json: bool) -> None:
    """List the proposals and their states.

    \b
    rmem meta list
    """
    emit(client().memory.meta.list(), _listing, as_json=as_json)


def _listing(found: Json) -> str:
    rows = [
        (it["id"], it["created"][:10], it["state"], score(it["review"]) if it["review"] else "-", it["signal"]["id"])
        for it in found["proposals"]
    ]
    return table(rows) or "No proposal yet. `rmem meta propose` makes them."


@meta_command.command()
@_proposal_id
@json_option
def show(proposal: str, as_json: bool) -> None:
    """Show a proposal's diff, evidence and review.

    \b
    rmem meta show 3fa9c1
    """
    emit(client().memory.meta.show(proposal), _proposal, as_json=as_json)


@meta_command.command()
@_proposal_id
@reviewer_options
@json_option
def review(proposal: str, response: IO[bytes] | None, print_prompt: bool, as_json: bool, **asking: Any) -> None:
    """Send a proposal's diff and evidence to the reviewer.

    \b
    rmem meta review 3fa9c1 --reviewer "codex exec"
    """
    meta = client().memory.meta
    if print_prompt:
        print_prompt_of(meta.prompt(proposal), as_json)
    else:
        emit(meta.review(proposal, response=text_of(response), **asking), _reviewed, as_json=as_json)


def _reviewed(change: Json) -> str:
    proposal = change["proposal"]
    step = _NEXT[proposal["state"]].format(**proposal)
    return f"Proposal {proposal['id']} is {proposal['state']}.\n{_judged(proposal['review'])}\n{step}"


@meta_command.command()
@_proposal_id
@click.option("--yes", is_flag=True, help="Do not ask. For an agent whose own permission prompt asks the user.")
@click.option("--shared", is_flag=True, help="With --yes, allow a skill that other projects share.")
@json_option
def apply(proposal: str, yes: bool, shared: bool, as_json: bool) -> None:
    """Patch the skill, after a passing review and your yes.

    \b
    rmem meta apply 3fa9c1
    """
    change = client().memory.meta.apply(proposal, confirm=lambda found: _confirm(found, yes=yes, shared=shared))
    emit(change, _changed, as_json=as_json)


def _confirm(proposal: "Proposal", *, yes: bool, shared: bool) -> bool:
    from rmem_graph.results import to_json

    warn(_described(to_json(proposal)) + "\n")
    if proposal.shared:
        warn(f"Warning: {proposal.target} is outside this project. The change reaches every project that shares it.")
    if yes and (shared or not proposal.shared):
        return True
    if not sys.stdin.isatty():
        flags = "--yes --shared" if proposal.shared else "--yes"
        raise RmemError(f"Applying needs the user's yes. Run this at a terminal, or once they agree, add {flags}.")
    return click.confirm(f"Change {proposal.target}?", default=False, err=True)


@meta_command.command()
@_proposal_id
@click.option("--force", is_flag=True, help="Even if the skill was edited since. A copy of those edits is kept.")
@click.option("--yes", is_flag=True, hidden=True, expose_value=False)
@json_option
def revert(proposal: str, force: bool, as_json: bool) -> None:
    """Restore a patched skill, byte for byte.

    \b
    rmem meta revert 3fa9c1
    """
    emit(client().memory.meta.revert(proposal, force=force), _changed, as_json=as_json)


def _changed(change: Json) -> str:
    proposal = change["proposal"]
    done = f"{'Patched' if proposal['state'] == 'applied' else 'Restored'} {proposal['target']}."
    return f"{done}\n{_NEXT[proposal['state']].format(**proposal)}"


@meta_command.command()
@json_option
def report(as_json: bool) -> None:
    """Show whether each applied patch helped.

    \b
    rmem meta report
    """
    emit(client().memory.meta.report(), _report, as_json=as_json)


def _effect(patch: Json) -> str:
    def rate(part: Json) -> str:
        share = f" ({part['affected'] / part['total']:.0%})" if part["total"] else ""
        return f"{part['affected']:,} of {counted(part['total'], patch['unit'])}{share}"

    reverted = f", reverted {patch['reverted_at'][:10]}" if patch["reverted_at"] else ""
    return (
        f"## {patch['skill']}: {patch['outcome']}\n"
        f"Proposal {patch['proposal']}, applied {patch['applied_at'][:10]}{reverted}\n{patch['summary']}\n"
        f"  before  {rate(patch['before'])}\n  after   {rate(patch['after'])}"
    )


def _report(found: Json) -> str:
    return "\n\n".join(map(_effect, found["patches"])) or "No patch has been applied."
