"""Writing a session to the devlog, the experiments table, the decisions and the todos."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from indexers.markdown import BULLET, title_of
from indexers.model import Kind
from rmem_graph.errors import RmemError
from rmem_graph.graph.identity import bare_id
from rmem_graph.write.checklist import add_todos
from rmem_graph.write.edit import Edit
from rmem_graph.write.entries import SECOND, Entry, add_entries, unused
from rmem_graph.write.lookup import find
from rmem_graph.write.payload import Decision, Session
from rmem_graph.write.rows import add_rows
from rmem_graph.write.settings import EPOCH, Settings
from rmem_graph.write.text import escaped, labelled

_SPLITS_A_LIST = re.compile(r"[,;，；、()（）]")
_MOST_INLINE_CHARS = 300


def write_session(edit: Edit, session: Session, settings: Settings) -> None:
    """Everything gets the same time, which is what links a devlog entry to its runs, decisions and todos."""
    devlog, decisions = edit.in_memory("devlog.md"), edit.in_memory("decisions.md")
    moment = session.moment or (datetime.now().astimezone() if settings.auto_timestamp else None)
    if moment:
        moment = moment.astimezone(UTC) if settings.timestamp_format == EPOCH else moment
        moment = unused(moment, [*edit.records_in(devlog, Kind.DEVLOG), *edit.records_in(decisions, Kind.DECISION)])
    if session.goal or session.changes or session.phases:
        add_entries(edit, devlog, Kind.DEVLOG, [_devlog_entry(session, moment)])
    if session.experiments:
        add_rows(edit, settings, session.experiments, moment, list(session.phases))
    if session.decisions:
        step = timedelta(microseconds=1) if settings.timestamp_format == "ISO8601" else SECOND
        entries = [
            _decision_entry(edit, decision, settings.stamp(moment + index * step if moment else None))
            for index, decision in enumerate(session.decisions)
        ]
        add_entries(edit, decisions, Kind.DECISION, entries)
    if session.todos:
        add_todos(edit, session.todos, moment)


def _devlog_entry(session: Session, moment: datetime | None) -> Entry:
    return Entry(
        f"{moment:%Y-%m-%d %H:%M:%S}" if moment else title_of(session.goal) or "Session",
        labelled({"Session Goal": session.goal, "Changes Summary": session.changes}),
        {name.upper(): text for name, text in session.phases.items()},
    )


def _decision_entry(edit: Edit, decision: Decision, stamp: str) -> Entry:
    if decision.title and stamp.isdecimal():  # seconds since the epoch read as a date only when they stand alone
        heading, title = stamp, decision.title
    else:
        heading, title = " — ".join(filter(None, (stamp, decision.title))) or title_of(decision.text), ""
    fields = {
        "Title": title,
        "Decision": decision.text,
        "Rationale": decision.rationale,
        "Alternatives Considered": _inline(decision.alternatives),
        "Final Choice": decision.final_choice,
        "Supersedes": ", ".join(_superseded(edit, decision.supersedes)),
    }
    return Entry(heading, labelled(fields))


def _inline(options: str | list[str]) -> str | list[str]:
    """research-memory's commas where they read back, else bullets."""
    if isinstance(options, str):
        return options
    plain = not any(_SPLITS_A_LIST.search(item) or BULLET.match(item) or escaped(item) != item for item in options)
    return ", ".join(options) if plain and sum(map(len, options)) <= _MOST_INLINE_CHARS else options


def _superseded(edit: Edit, names: Sequence[str]) -> list[str]:
    snapshot = edit.workspace.snapshot() if names else None
    found = [find(snapshot, name, (Kind.DECISION,)) for name in names] if snapshot else []
    if wrong := next((record for record in found if record.kind is not Kind.DECISION), None):
        raise RmemError(f"{wrong.id} is not a decision. `rmem list --kind decision` shows those that can be replaced.")
    return [bare_id(record) if record.path == edit.in_memory("decisions.md") else record.id for record in found]
