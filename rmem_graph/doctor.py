"""`doctor`: what rmem found, what it runs on, and how to mend what is wrong."""

import os
from collections import Counter
from dataclasses import dataclass, field

from rmem_graph.agents.health import recent_failures
from rmem_graph.errors import RmemError
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.index.engine import Engine
from rmem_graph.service import control
from rmem_graph.service.address import service_file
from rmem_graph.service.client import service_allowed
from rmem_graph.workspace import NO_NOTES, Workspace

_MOST_DETAILS = 12


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    ok: bool
    summary: str
    remedy: str | None = None
    details: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Diagnosis:
    ok: bool
    checks: list[Check]


def diagnose(workspace: Workspace) -> Diagnosis:
    snapshot = workspace.snapshot(sessions=True)
    engine = workspace.engine()
    checks = [_sources(workspace, snapshot), _skipped(workspace), _problems(snapshot), _links(snapshot), _model(engine)]
    try:
        checks += [_vectors(engine, snapshot), _index(workspace, engine, snapshot)]
    except RmemError as error:
        checks.append(Check("index", False, "cannot be opened", str(error)))
    checks += [*_service(workspace), _hooks(workspace)]
    return Diagnosis(all(check.ok for check in checks), checks)


def _first(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_DETAILS
    return lines[:_MOST_DETAILS] + [f"and {more} more"] * (more > 0)


def _sources(workspace: Workspace, snapshot: Snapshot) -> Check:
    if not snapshot.records:
        return Check("sources", False, "none", NO_NOTES.format(root=workspace.root))
    kinds = Counter(record.kind for record in snapshot.records.values())
    folders = Counter(f"{path.partition('/')[0]}/" if "/" in path else "./" for path in snapshot.files)
    details = [", ".join(f"{name} {number}" for name, number in counted.most_common()) for counted in (folders, kinds)]
    return Check(
        "sources",
        True,
        f"{len(snapshot.records):,} records in {len(snapshot.files):,} files under {workspace.root}",
        None,
        details,
    )


def _skipped(workspace: Workspace) -> Check:
    skipped = sorted(workspace.catalog.skipped.items())
    unreadable = any(why.startswith("cannot") for _, why in skipped)
    remedy = (
        "Check the permissions of what cannot be read."
        if unreadable
        else "To index one of these, name it under `include` in rmem.toml."
    )
    return Check(
        "skipped",
        not unreadable,
        str(len(skipped) or "nothing"),
        remedy if skipped else None,
        _first([f"{path}: {why}" for path, why in skipped]),
    )


def _problems(snapshot: Snapshot) -> Check:
    lines = [f"{found.path}:{found.line or 1}: {found.message}" for found in snapshot.problems]
    remedy = "What could be read is indexed. `rmem index --no-vectors` lists every problem."
    return Check("problems", not lines, str(len(lines) or "none"), remedy if lines else None, _first(lines))


def _links(snapshot: Snapshot) -> Check:
    dangling = sum(
        edge.source not in snapshot.records or edge.target not in snapshot.records for edge in snapshot.edges
    )
    remedy = "`rmem lint` names them. Each resolves when its page appears."
    return Check(
        "graph", True, f"{len(snapshot.edges):,} stated edges, {dangling} unresolved", remedy if dangling else None
    )


def _model(engine: Engine) -> Check:
    provider = engine.provider
    if not provider.enabled:
        return Check("model", True, 'set to "none", so answers use keywords and the graph')
    ready = provider.get()
    manifest = provider.spec.manifest()
    agreement = f" (cosine {manifest['cosine']} to the reference)" if "cosine" in manifest else ""
    runtime = (
        f"{manifest.get('runtime', 'given by the caller')}{agreement}, {provider.threads} threads"
        if ready
        else "not ready"
    )
    notices = provider.notices()
    return Check("model", not notices, f"{provider.name}: {runtime}", " ".join(notices) or None, [provider.gpu_use()])


def _vectors(engine: Engine, snapshot: Snapshot) -> Check:
    coverage = engine.coverage(engine.view(snapshot))
    remedy = "The service fills them in; `rmem index` waits until it is done." if engine.backlog else None
    return Check("vectors", True, f"{coverage:.0%} of chunks, {engine.backlog:,} waiting", remedy)


def _index(workspace: Workspace, engine: Engine, snapshot: Snapshot) -> Check:
    if not workspace.resident:
        workspace.save_index()
    about, folder = engine.store.about(), engine.store.folder
    size = sum(os.path.getsize(path) for path in folder.rglob("*") if path.is_file())
    saved = f"{size / 1e6:.1f} MB, format {about['format']}" if about else "not saved yet"
    summary = f"{len(engine.view(snapshot).chunks):,} chunks, {saved}, in {folder}"
    if failures := workspace.warnings():
        return Check("index", False, summary, failures[0])
    if cause := about.get("compaction_error"):
        return Check(
            "index", False, summary, f"Compaction failed ({cause}), so it will grow. Run `rmem index --rebuild`."
        )
    return Check(
        "index",
        True,
        summary,
        details=[f"{name} was damaged and is rebuilt from the notes" for name in engine.store.dropped],
    )


def _hooks(workspace: Workspace) -> Check:
    if failures := recent_failures(str(workspace.root)):
        return Check("hooks", False, "failed in the last day", "Mend the cause; the agent was not disturbed.", failures)
    return Check("hooks", True, "no failure in the last day")


def _service(workspace: Workspace) -> list[Check]:
    root = str(workspace.root)
    if not service_allowed():
        summary = "off (RMEM_NO_SERVICE is set, or sockets are forbidden); each command opens the index itself"
        return [Check("service", True, summary), Check("watcher", True, "off; each command scans the files")]
    status = control.status(root)
    if not status["running"]:
        remedy = f"Run `rmem service start`. If that fails, {service_file(root, 'log')} says why."
        return [Check("service", False, "not running, so questions are slow", remedy)]
    remedy = status["error"] and f"{status['error']} `rmem service logs` has more."
    return [
        Check("service", True, f"process {status['pid']}, up for {status['uptime_seconds']} s"),
        Check("watcher", not remedy, f"by {status['watcher']}, with a periodic rescan", remedy),
    ]
