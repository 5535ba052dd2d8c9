"""`pack`: choose what to assemble and where it goes."""

import math
from pathlib import Path

from rmem_graph.pack import file
from rmem_graph.pack.assembly import project_pack, topic_pack
from rmem_graph.pack.budget import Budget, estimate_tokens
from rmem_graph.pack.profiles import shares_of
from rmem_graph.results import Pack
from rmem_graph.workspace import Workspace

_TITLES = {"default": "Query pack", "resume": "Where the work stands"}


def make_pack(
    workspace: Workspace,
    budget: Budget,
    topic: str | None = None,
    profile: str | None = None,
    *,
    write: bool = False,
    out: Path | None = None,
    force: bool = False,
    quiet: bool = False,
) -> Pack:
    """`write` puts the default pack in its place. A pack with a topic or a profile goes only to `out`.

    `quiet` leaves the project's notices for a caller who will show them.
    """
    shares = shares_of(profile or "default", workspace.config.profiles)
    snapshot = workspace.snapshot(sessions="sessions" in shares)
    write = (
        write
        and not (topic or profile or out)
        and bool(snapshot.records or file.default_path(workspace).parent.is_dir())
    )
    header_cost = file.header_cost(budget) if write or out else 0
    room = budget.chars - header_cost
    notices = [] if topic or quiet else workspace.notices(snapshot)
    if topic:
        from rmem_graph.retrieve.searcher import checked_question, open_searcher

        topic = checked_question(topic)
        searcher = open_searcher(workspace, snapshot)
        notices = list(searcher.notices)
        pack = topic_pack(searcher, topic, shares if profile else None, budget, room)
    else:
        title = _TITLES.get(profile or "default", f"Query pack for {profile}")
        pack = project_pack(snapshot, title, shares, budget, room)
    text = file.header(budget, pack.text) + pack.text if header_cost and room >= 0 else pack.text
    if not pack.text:
        notices.append("The budget is too small for a pack; give it a few hundred characters at least.")
    elif out:
        notices += file.write_to(out, text, force=force)
    elif write:
        out, said = file.write_default(workspace, text, budget, force=force)
        notices += said
    path = out.relative_to(workspace.root) if out and out.is_relative_to(workspace.root) else out
    return Pack(
        text=text,
        path=path.as_posix() if path and pack.text else None,
        budget=budget.chars,
        used=len(text),
        tokens=math.ceil(estimate_tokens(text)),
        omitted=pack.omitted,
        spent=pack.spent,
        notices=notices,
    )


def refresh_pack(workspace: Workspace) -> None:
    """Bring the default pack up to date, if the project has opted in."""
    if budget := file.kept_budget(workspace):
        make_pack(workspace, budget, write=True, quiet=True)
