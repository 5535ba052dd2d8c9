"""The ARIS event log: one `session` record for each agent session.

The log only grows, so it is folded in batches: `fold` takes the records so far and the lines that are new.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from indexers.dates import date_in
from indexers.event_twins import Numbered, count_once, settled
from indexers.markdown import title_of
from indexers.model import Kind, Parsed, Problem, Record, Source
from indexers.structured import as_text, json_lines

CARRIED = "rmem:carried"  # the field in which one batch leaves its state for the next

_KEPT = 20  # prompts and failures quoted in one session's summary


def index_events(source: Source) -> Parsed:
    return fold(Parsed(), source.path, source.lines, 1)


def fold(before: Parsed, path: str, lines: Sequence[str], first_line: int) -> Parsed:
    records = {record.id: record for record in before.records}
    batches: dict[str, list[Numbered]] = {}
    problems = list(before.problems)
    for number, event in json_lines(lines, first_line):
        if event is None:
            problems = problems or [Problem(path, number, "torn lines are skipped, starting here; delete them")]
        elif session := as_text(event.get("session")):
            batches.setdefault(f"session:{session}", []).append((number, event))
    for session_id, events in batches.items():
        records[session_id] = _summary(session_id, path, records.get(session_id), events)
    return Parsed(list(records.values()), problems=problems)


def _tally(before: Mapping[str, Any], events: Sequence[Numbered]) -> dict[str, Any]:
    counts, skills = Counter(before.get("events", {})), Counter(before.get("skills", {}))
    prompts, failures = list(before.get("prompts", [])), list(before.get("failures", []))
    for _, event in count_once(events):
        name = as_text(event.get("event"))
        counts[name] += 1
        if name == "skill_invoke":
            skills[as_text(event.get("skill"))] += 1
        elif name == "user_prompt" and len(prompts) < _KEPT:
            prompts.append(title_of(as_text(event.get("prompt_preview"))))
        elif name == "tool_failure" and len(failures) < _KEPT:
            failures.append(title_of(as_text([event.get(key) for key in ("tool", "input_summary", "error")])))
    return {"events": dict(counts), "skills": dict(skills), "prompts": prompts, "failures": failures}


def _summary(session_id: str, path: str, before: Record | None, new: list[Numbered]) -> Record:
    """The last events may yet get a twin from the other logger, so they are carried to the next batch."""
    counted, waiting = before.fields[CARRIED] if before else ({}, [])
    events = [(number, event) for number, event in (*waiting, *new)]
    cut = settled(events)
    counted = _tally(counted, events[:cut])
    fields = _tally(counted, events[cut:])
    text = [
        f"Events: {as_text(fields['events'])}",
        *([f"Skills: {as_text(fields['skills'])}"] if fields["skills"] else []),
        *(f"- Prompt: {prompt}" for prompt in fields["prompts"]),
        *(f"- Failure: {failure}" for failure in fields["failures"]),
    ]
    about = next(iter([*fields["prompts"], *fields["skills"]]), "") or session_id.partition(":")[2]
    return Record(
        id=session_id,
        kind=Kind.SESSION,
        title=title_of(f"Session: {about}"),
        text="\n".join(text),
        path=path,
        start_line=before.start_line if before else new[0][0],
        end_line=new[-1][0],
        date=(before.date if before else None) or next(filter(None, (date_in(event) for _, event in new)), None),
        fields=fields | {CARRIED: [counted, [list(item) for item in events[cut:]]]},
    )
