"""`install` and `uninstall`: plan for every agent first, so that one bad file stops it all, then write."""

import subprocess
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from indexers.decoding import decode
from rmem_graph.agents.plan import LINKED, Change, Plan
from rmem_graph.agents.state import hook_file
from rmem_graph.agents.targets import TARGETS, Target, rmem_command, shipped_skills
from rmem_graph.errors import UsageError
from rmem_graph.event_log import LOG, event_mode
from rmem_graph.files import locked, write_atomically
from rmem_graph.pack import file as pack_file
from rmem_graph.pack.budget import Budget
from rmem_graph.pack.making import make_pack
from rmem_graph.workspace import Workspace

# What install did about the pack, in a project that had not opted in: a new file, or only the opting in.
_CREATED, _OPTED_IN = "created", "opted in"


@dataclass(frozen=True, slots=True, kw_only=True)
class Installation:
    agents: list[str]
    dry_run: bool
    changes: list[Change]
    next_steps: list[str]
    notices: list[str]


def install(
    workspace: Workspace, agents: Sequence[str] = (), *, dry_run: bool = False, force: bool = False
) -> Installation:
    """With no `agents`: those already installed, else all. `force` also replaces edits, after keeping a backup."""
    if workspace.root == Path.home().resolve():
        raise UsageError(f"{workspace.root} is your home folder, not a project. Name the project's folder with -C.")
    (command, notices), skills = rmem_command(), shipped_skills()
    with _turn(workspace, dry_run):
        targets = [TARGETS[name] for name in dict.fromkeys(agents)] or _installed(workspace) or [*TARGETS.values()]
        plans = [Plan(workspace.root, target, force=force) for target in targets]
        budget, pack = pack_file.kept_budget(workspace), pack_file.default_path(workspace)
        earlier = max((Plan(workspace.root, target).before.pack for target in _installed(workspace)), default="")
        for plan in plans:
            plan.reach(skills, plan.target.entries(command))
            plan.after.pack = earlier or ("" if budget else _OPTED_IN if pack.exists() else _CREATED)
            plan.writes[plan.manifest_path] = plan.after.content()
        changes = [change for plan in plans for change in plan.changes]
        shown, action = _shown(workspace, pack), "updated" if pack.exists() else "added"
        if not dry_run:
            _apply(plans)
            made = make_pack(workspace, budget or Budget(workspace.config.budget), write=True)
            notices, shown = notices + made.notices, made.path or ""
    if shown and not budget:
        changes.append(Change(agent=None, action=action, path=shown, why="rmem keeps it current"))
    changed = {change.agent for change in changes if change.action != "kept"}
    steps = [target.next_step for target in targets if target.name in changed and not dry_run]
    if any(change.action == "kept" and change.why != LINKED for change in changes):
        steps.append("`rmem install --force` puts rmem's version in place of what was kept, and saves yours beside it.")
    names, notices = [target.name for target in targets], _log_notices(workspace) + notices
    return Installation(agents=names, dry_run=dry_run, changes=changes, next_steps=steps, notices=notices)


def uninstall(workspace: Workspace, agents: Sequence[str] = (), *, dry_run: bool = False) -> Installation:
    """Remove what the manifests list, unless it was edited. Notes, the event log and the index stay."""
    with _turn(workspace, dry_run):
        installed = _installed(workspace)
        plans = [Plan(workspace.root, target) for target in installed if not agents or target.name in agents]
        for plan in plans:
            plan.reach({}, {})
            plan.writes[plan.manifest_path] = None
        changes = [change for plan in plans for change in plan.changes]
        if plans and len(plans) == len(installed) and plans[0].before.pack:
            changes += _withdraw_pack(workspace, plans[0])
        if not dry_run:
            _apply(plans)
    names = [plan.target.name for plan in plans]
    return Installation(agents=names, dry_run=dry_run, changes=changes, next_steps=[], notices=[])


def _log_notices(workspace: Workspace) -> list[str]:
    """Ignoring a file does nothing once git tracks it."""
    with suppress(OSError, subprocess.SubprocessError):
        listed = subprocess.run(["git", "ls-files", LOG], cwd=workspace.root, capture_output=True, timeout=10)
        if listed.stdout and event_mode(str(workspace.root)) != "off":
            return [f"Git tracks {LOG}, where prompts and commands are logged. To stop that: git rm --cached {LOG}"]
    return []


def _turn(workspace: Workspace, dry_run: bool) -> AbstractContextManager[None]:
    return nullcontext() if dry_run else locked(hook_file(str(workspace.root), "install.lock"))


def _installed(workspace: Workspace) -> list[Target]:
    return [target for target in TARGETS.values() if (workspace.root / target.manifest).is_file()]


def _shown(workspace: Workspace, path: Path) -> str:
    return (path.relative_to(workspace.root) if path.is_relative_to(workspace.root) else path).as_posix()


def _withdraw_pack(workspace: Workspace, plan: Plan) -> list[Change]:
    """Opt out again, and remove the pack if install made it and nobody has edited it."""
    path, budget = pack_file.default_path(workspace), pack_file.kept_budget(workspace)
    plan.writes[workspace.state_folder() / pack_file.OPT_IN] = None
    if not budget or not path.is_file():
        return []
    header, newline, body = decode(path.name, path.read_bytes())[0].partition("\n")
    if header + newline != pack_file.header(budget, body):
        return []
    if plan.before.pack != _CREATED:
        return [Change(agent=None, action="kept", path=_shown(workspace, path), why="there was a pack before")]
    plan.writes[path] = None
    return [Change(agent=None, action="removed", path=_shown(workspace, path))]


def _apply(plans: Sequence[Plan]) -> None:
    """All or nothing: when a write fails, those before it are undone."""
    undo: dict[Path, bytes | None] = {}
    try:
        for path, content in (write for plan in plans for write in plan.writes.items()):
            if (before := path.read_bytes() if path.exists() else None) != content:
                _write({path: content})
                undo.setdefault(path, before)
    except BaseException:
        _write(undo)
        raise
    for folder in (folder for plan in plans for folder in plan.spare_folders()):
        with suppress(OSError):  # it holds something
            folder.rmdir()


def _write(contents: Mapping[Path, bytes | None]) -> None:
    for path, content in contents.items():
        if content is None:
            path.unlink(missing_ok=True)
        else:
            write_atomically(path, content)
