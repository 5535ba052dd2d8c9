"""Run the checks, and show the few faults above the many suggestions."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path

from indexers.markdown import plain
from indexers.table import OWN_OUTPUT
from rmem_graph.errors import UsageError, did_you_mean
from rmem_graph.files import backup_name, inside, write_atomically
from rmem_graph.reports import checks, neglect
from rmem_graph.reports.checks import Fault, Project
from rmem_graph.reports.evidence import reasons_to_ideate
from rmem_graph.reports.items import bullet
from rmem_graph.reports.results import Finding, Item, Lint
from rmem_graph.reports.wording import counted
from rmem_graph.workspace import Workspace

ERROR, WARNING, NOTE = "error", "warning", "note"

_REPORT = "LINT_REPORT.md"
_HEADER = f"{OWN_OUTPUT}lint -->\n"
_SHOWN = {ERROR: 10, WARNING: 10, NOTE: 2}


@dataclass(frozen=True, slots=True)
class Rule:
    severity: str
    check: Callable[[Project], Iterable[Fault]]


# The gravest first, which is the order of the findings.
RULES = {
    "duplicate-id": Rule(ERROR, checks.duplicate_ids),
    "dangling-id": Rule(ERROR, checks.dangling_ids),
    "status-conflict": Rule(ERROR, checks.status_conflicts),
    "duplicate-paper": Rule(WARNING, checks.duplicate_papers),
    "reversed-edge": Rule(WARNING, checks.reversed_edges),
    "rests-on-refuted": Rule(WARNING, checks.refuted_foundations),
    "contradiction": Rule(WARNING, checks.contradictions),
    "unreadable": Rule(WARNING, checks.unreadable),
    "stale-wiki": Rule(WARNING, checks.stale_wiki),
    "several-wikis": Rule(NOTE, neglect.several_wikis),
    "handwritten-pack": Rule(NOTE, neglect.handwritten_packs),
    "unrecorded-outcome": Rule(NOTE, neglect.unrecorded_outcomes),
    "stale-claim": Rule(NOTE, neglect.stale_claims),
    "untested-idea": Rule(NOTE, neglect.idle_ideas),
    "broken-link": Rule(NOTE, checks.broken_links),
    "unknown-edge-type": Rule(NOTE, neglect.unknown_types),
    "id-differs-from-file": Rule(NOTE, neglect.renamed_pages),
    "orphan": Rule(NOTE, neglect.orphans),
    "missing-connection": Rule(NOTE, neglect.missing_connections),
    "sparse-page": Rule(NOTE, neglect.sparse_pages),
}


def lint(workspace: Workspace, only: Sequence[str], *, full: bool, write: bool) -> Lint:
    for name in only:
        if name not in RULES:
            raise UsageError(f"Unknown rule {name!r}.{did_you_mean(name, list(RULES)) or ' Use ' + ', '.join(RULES)}")
    snapshot = workspace.snapshot()
    project = Project(workspace.root, snapshot)
    findings = [
        Finding(rule=name, severity=rule.severity, **asdict(fault))
        for name, rule in RULES.items()
        if name in only or not only
        for fault in rule.check(project)
    ]
    ideation = [] if only else reasons_to_ideate(snapshot)
    path, notices = _write(workspace.root, _text(findings, ideation, whole=True)) if write else (None, [])
    return Lint(
        findings=findings,
        ideation=ideation,
        passed=not any(only or finding.severity != NOTE for finding in findings),
        path=path,
        text=_text(findings, ideation, whole=full or bool(only)),
        notices=workspace.notices(snapshot) + notices,
    )


def _text(findings: list[Finding], ideation: list[Item], *, whole: bool) -> str:
    totals = ", ".join(counted(sum(finding.severity == level for finding in findings), level) for level in _SHOWN)
    blocks = [f"# Lint\n{totals if findings else 'Nothing to repair'}."]
    blocks += [_block(list(group), whole=whole) for _, group in groupby(findings, lambda finding: finding.rule)]
    if ideation:
        blocks.append("\n".join(["## Time for new ideas: `rmem pack --for ideation`", *map(bullet, ideation)]))
    return "\n\n".join(blocks) + "\n"


def _block(found: list[Finding], *, whole: bool) -> str:
    """The findings of one rule. A fix that they share is said once."""
    rule, severity = found[0].rule, found[0].severity
    shown = found if whole else found[: _SHOWN[severity]]
    one_fix = len({finding.fix for finding in shown}) == 1
    lines = [f"## {rule}: {counted(len(found), severity)}", *[f"Fix: {shown[0].fix}"] * one_fix]
    for finding in shown:
        lines += [
            f"- {plain(finding.message)} ({finding.path}:{finding.line})",
            *[f"  Fix: {finding.fix}"] * (not one_fix),
        ]
    if len(shown) < len(found):
        lines.append(f"- and {len(found) - len(shown)} more: `rmem lint --rule {rule}`")
    return "\n".join(lines)


def _write(root: Path, text: str) -> tuple[str, list[str]]:
    """A report that someone else wrote is kept beside the new one."""
    name = f"research-wiki/{_REPORT}" if (root / "research-wiki").is_dir() else _REPORT
    path, notices = inside(root, name), [f"Wrote {name}."]
    if path.is_file() and not (before := path.read_bytes()).startswith(OWN_OUTPUT.encode()):
        copy = backup_name(path)
        write_atomically(copy, before)
        notices.append(f"The previous file is kept as {copy.name}.")
    write_atomically(path, (_HEADER + text).encode())
    return name, notices
