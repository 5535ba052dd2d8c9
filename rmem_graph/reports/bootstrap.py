"""research-memory's `bootstrap`."""

from datetime import UTC, datetime

from indexers.decoding import decode
from indexers.model import Kind, Record
from indexers.secrets import mask
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.reports.plan import plan
from rmem_graph.reports.present import aim
from rmem_graph.reports.results import Bootstrap
from rmem_graph.reports.settings import settings
from rmem_graph.workspace import Workspace

_STEPS = 5


def _context(workspace: Workspace, snapshot: Snapshot) -> tuple[str, list[str]]:
    """The overview as it is written, even while it is only a template; failing that, what says what the aim is."""
    path = f"{workspace.config.memory_directory}/project-overview.md"
    if path in snapshot.files:
        text = decode(path, (workspace.root / path).read_bytes(), workspace.config.dialect.encoding)[0]
        return mask(text), [f"{path}:1"]
    if overviews := snapshot.of_kind(Kind.OVERVIEW):
        return overviews[0].text.strip(), _places(overviews[:1])
    items = aim(snapshot)
    return "".join(item.text for item in items), [f"{item.path}:{item.line}" for item in items]


def _places(records: list[Record]) -> list[str]:
    return [f"{record.path}:{record.start_line}" for record in records]


def bootstrap(workspace: Workspace) -> Bootstrap:
    snapshot = workspace.snapshot()
    chosen, notices = settings(workspace.config.journal, "bootstrap")
    context, context_places = _context(workspace, snapshot)
    entries = (snapshot.of_kind(Kind.DEVLOG) or snapshot.of_kind(Kind.FINDING))[: chosen["recent_entries_count"]][::-1]
    todos = [record for record in snapshot.current if record.kind is Kind.TODO and chosen["include_todos"]]
    steps = [step.item for step in plan(snapshot)[:_STEPS]] if chosen["suggest_work_plan"] else []
    return Bootstrap(
        project_context=context,
        recent_progress=[f"{record.text}\n\n---\n\n" for record in entries],
        current_todos=[record.text for record in todos],
        work_plan_suggestions=[f"{item.text} — {item.detail}" for item in steps],
        timestamp=datetime.now(UTC).isoformat(),
        sources={
            "project_context": context_places,
            "recent_progress": _places(entries),
            "current_todos": _places(todos),
            "work_plan_suggestions": [f"{item.path}:{item.line}" for item in steps],
        },
        notices=notices + workspace.notices(snapshot),
    )
