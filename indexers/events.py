"""The ARIS event log: one `session` record for each agent session.

The log only grows, so it is folded in batches: `fold` takes the records so far and the lines that are new.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from indexers.dates import date_in
from indexers.markdown import title_of
from indexers.model import Kind, Parsed, Problem, Record, Source
from indexers.structured import as_text, json_lines

_KEPT = 20  # prompts and failures quoted in one session's summary


def index_events(source: Source) -> Parsed:
    return fold(Parsed(), source.path, source.lines, 1)


def fold(before: Parsed, path: str, lines: Sequence[str], first_line: int) -> Parsed:
    records = {record.id: record for record in before.records}
    batches: dict[str, list[tuple[int, dict[str, Any]]]] = {}
    problems = list(before.problems)
    for number, event in json_lines(lines, first_line):
        if event is None:
            problems = problems or [Problem(path, number, "torn lines are skipped, starting here; delete them")]
        elif session := as_text(event.get("session")):
            batches.setdefault(f"session:{session}", []).append((number, event))
    for session_id, events in batches.items():
        records[session_id] = _summary(session_id, path, records.get(session_id), events)
    return Parsed(list(records.values()), problems=problems)


def _summary(session_id: str, path: str, before: Record | None, events: list[tuple[int, dict[str, Any]]]) -> Record:
    old = before.fields if before else {}
    counts, skills = Counter(old.get("events", {})), Counter(old.get("skills", {}))
    prompts, failures = list(old.get("prompts", [])), list(old.get("failures", []))
    date = before.date if before else None
    for _, event in events:
        name = as_text(event.get("event"))
        counts[name] += 1
        date = date or date_in(event)
        if name == "skill_invoke":
            skills[as_text(event.get("skill"))] += 1
        elif name == "user_prompt" and len(prompts) < _KEPT:
            prompts.append(title_of(as_text(event.get("prompt_preview"))))
        elif name == "tool_failure" and len(failures) < _KEPT:
            failures.append(title_of(as_text([event.get(key) for key in ("tool", "input_summary", "error")])))
    text = [
        f"Events: {as_text(dict(counts))}",
        *([f"Skills: {as_text(dict(skills))}"] if skills else []),
        *(f"- Prompt: {prompt}" for prompt in prompts),
        *(f"- Failure: {failure}" for failure in failures),
    ]
    return Record(
        id=session_id,
        kind=Kind.SESSION,
        title=title_of(f"Session: {next(iter([*prompts, *skills]), '') or session_id.partition(':')[2]}"),
        text="\n".join(text),
        path=path,
        start_line=before.start_line if before else events[0][0],
        end_line=events[-1][0],
        date=date,
        fields={"events": dict(counts), "skills": dict(skills), "prompts": prompts, "failures": failures},
    )
