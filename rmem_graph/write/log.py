"""`memory.log`."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from indexers.markdown import title_of
from indexers.model import Kind
from indexers.structured import as_text
from rmem_graph.errors import UsageError
from rmem_graph.workspace import Workspace
from rmem_graph.write import rows, templates
from rmem_graph.write.checkpoints import add_checkpoint
from rmem_graph.write.edit import Change, Edit, editing
from rmem_graph.write.entries import Entry, add_entries, short_time
from rmem_graph.write.fields import field_name
from rmem_graph.write.outputs import record_output
from rmem_graph.write.payload import Decision, Session, session_of
from rmem_graph.write.session import write_session
from rmem_graph.write.settings import Settings
from rmem_graph.write.shelf import Shelf
from rmem_graph.write.status import AGENT_FILES, set_status, statuses
from rmem_graph.write.text import block, choice, escaped, items, labelled, line

_VERDICTS = {
    **dict.fromkeys(("succeeded", "yes", "positive"), "succeeded"),
    **dict.fromkeys(("mixed", "partial"), "mixed"),
    **dict.fromkeys(("failed", "no", "negative"), "failed"),
}


class Log:
    """Each call is one transaction, and refreshes the pack if the project keeps one."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def init(self) -> Change:
        """Create the missing memory, wiki and stage files, and keep a pack from now on. Nothing is overwritten."""
        with editing(self._workspace) as edit:
            missing = {edit.in_memory(name): text for name, text in templates.MEMORY.items()}
            missing[rows.table_path(edit)] = rows.header(edit, Settings.of(edit.config))
            missing |= {_stage_file(edit, path): text for path, text in templates.STAGE.items()}
            if not any((edit.files.root / name).exists() for name in AGENT_FILES):
                missing[AGENT_FILES[0]] = templates.AGENT_FILE
            for path, text in missing.items():
                if not (edit.files.root / path).exists():
                    edit.files.write(path, text)
            return Shelf(edit, None).create().finish(opt_in=True)

    def session(self, payload: Mapping[str, Any]) -> Change:
        """Record research-memory's payload in the devlog, the experiments, the decisions and the todos."""
        with editing(self._workspace) as edit:
            settings, table = Settings.of(edit.config), rows.table_layout(edit)
            write_session(edit, session_of(payload, settings, table.columns if table else ()), settings)
            return edit.finish()

    def note(self, text: str, *, title: str | None = None, phase: str | None = None) -> Change:
        """A devlog entry. Its title is the first line unless one is given."""
        text, title = block(text, "The note", required=True), line(title, "title")
        goal = title or (text if "\n" not in text and title_of(text) == text else title_of(text.partition("\n")[0]))
        if phase:
            phases = Settings.of(self._workspace.config).phases
            return self._write(Session(goal, phases={choice(phase, "phase", phases): text}))
        return self._write(Session(goal, "" if goal == text else text))

    def decision(
        self,
        text: str,
        *,
        why: str | None = None,
        alternatives: str | Sequence[str] = (),
        supersedes: str | Sequence[str] = (),
    ) -> Change:
        """A decision. Its `alternatives` become dead ends; the decisions that it `supersedes` are labelled so."""
        decision = Decision(
            block(text, "The decision", required=True),
            rationale=block(why, "why"),
            alternatives=items(alternatives, "alternatives"),
            supersedes=items(supersedes, "supersedes"),
        )
        return self._write(Session(decisions=[decision]))

    def finding(self, title: str, text: str = "", *, verdict: str | None = None, why: str | None = None) -> Change:
        """An entry in findings.md. Without a `verdict` (succeeded, mixed or failed), its wording decides."""
        title = line(title, "The title", required=True)
        outcome = labelled(
            {"Verdict": choice(verdict, "verdict", _VERDICTS) if verdict else "", "Reason": block(why, "why")}
        )
        paragraphs = [escaped(block(text, "text")), *outcome]
        with editing(self._workspace) as edit:
            path = _stage_file(edit, "findings.md")
            heading = f"[{short_time(edit.records_in(path, Kind.FINDING))}] {title}"
            add_entries(edit, path, Kind.FINDING, [Entry(heading, paragraphs)])
            return edit.finish()

    def checkpoint(
        self, name: str, *, purpose: str | None = None, context: str | None = None, tag: str | None = None
    ) -> Change:
        """The project's state and git commit, under a name that then works wherever a date does."""
        given = line(name, "The name", required=True), block(purpose, "purpose"), block(context, "context")
        with editing(self._workspace) as edit:
            add_checkpoint(edit, *given, line(tag, "tag"))
            return edit.finish()

    def stage(self, stage: str | None = None, *, fields: Mapping[str, str | Sequence[str]] | None = None) -> Change:
        """Set the stage and other fields of Pipeline Status, and its `last_updated`. The rest stays as it is."""
        given = ({} if stage is None else {"stage": line(stage, "stage", required=True)}) | dict(fields or {})
        values = {
            field_name(key): items(value, key) if isinstance(value, list | tuple) else line(value, key)
            for key, value in given.items()
        }
        if not values:
            raise UsageError("Give a stage, or a field such as next.")
        with editing(self._workspace) as edit:
            set_status(edit, values)
            return edit.finish()

    def output(
        self, path: str, *, description: str | None = None, skill: str | None = None, stage: str | None = None
    ) -> Change:
        """Keep a dated copy of one of the project's files, and list it in MANIFEST.md."""
        given = line(path, "The file", required=True), line(description, "description"), line(skill, "skill")
        with editing(self._workspace) as edit:
            current = next((as_text(status.fields.get("stage")) for status in statuses(edit)), "")
            record_output(edit, *given, line(stage or current, "stage"))
            return edit.finish()

    def _write(self, session: Session) -> Change:
        with editing(self._workspace) as edit:
            write_session(edit, session, Settings.of(edit.config))
            return edit.finish()


def _stage_file(edit: Edit, usual: str) -> str:
    """Where the project keeps a stage file: in its usual place, or in the one other place that has it."""
    name = PurePosixPath(usual).name
    others = [path for path in edit.workspace.snapshot().files if PurePosixPath(path).name.casefold() == name]
    near = [path for path in others if path.count("/") <= 1]
    return near[0] if len(near) == 1 and not (edit.files.root / usual).exists() else usual
