"""Adding ideas, experiments and claims, updating them, and recording a result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from indexers.model import Kind, Record
from indexers.structured import as_list, as_text
from indexers.wiki import PREFIXES
from rmem_graph.errors import RmemError, UsageError, did_you_mean
from rmem_graph.graph import verdicts
from rmem_graph.reports.evidence import is_page
from rmem_graph.write import pages
from rmem_graph.write.edges import link, unlink
from rmem_graph.write.fields import field_name
from rmem_graph.write.gaps import is_mapped, set_gap_status
from rmem_graph.write.lookup import NotFoundError, find
from rmem_graph.write.shelf import Shelf, pages_in
from rmem_graph.write.text import block, escaped, items, line

# kind -> (the fields that it starts with, the section that its text goes under, its other sections)
_NEW: dict[Kind, tuple[dict[str, str], str, tuple[str, ...]]] = {
    Kind.IDEA: ({"stage": "proposed", "outcome": "pending"}, "Description", ()),
    Kind.EXPERIMENT: ({}, "Setup", ("Results",)),
    Kind.CLAIM: ({"status": "reported"}, "Statement", ()),
}
_STATUS_KEYS = ("outcome", "verdict", "status", "stage")
_IDENTITY = ("type", "node_id", "id")
_LISTS = ("tags", "aliases", "authors", "phases")
_POINTERS = {
    **dict.fromkeys(("based_on", "source_papers"), (Kind.PAPER,)),
    **dict.fromkeys(("tested_by", "invalidated_by"), (Kind.EXPERIMENT,)),
    **dict.fromkeys(("tests", "idea_id"), (Kind.IDEA, Kind.CLAIM)),
    "target_gaps": (Kind.GAP,),
}


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a verdict means for a claim's status, an idea's outcome and the edge to each."""

    claim: str
    idea: str
    edge: str
    opposite: str


OUTCOMES = {
    "yes": Outcome("supported", "positive", "supports", "invalidates"),
    "partial": Outcome("partial", "mixed", "supports", "invalidates"),
    "no": Outcome("invalidated", "negative", "invalidates", "supports"),
}


@dataclass(frozen=True, slots=True)
class Result:
    verdict: str
    evidence: str
    why: str


def checked_fields(shelf: Shelf, given: Mapping[str, object]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for name, value in given.items():
        if (key := field_name(name)) in _IDENTITY:
            raise UsageError(f"{key} cannot be set: edges know the page by it.")
        if key in _LISTS or key in _POINTERS or isinstance(value, list | tuple):
            listed = items(value, key) if isinstance(value, list | tuple) else list(as_list(line(value, key)))
            kinds, snapshot = _POINTERS.get(key), shelf.edit.workspace.snapshot()
            fields[key] = [find(snapshot, item, kinds, shelf.folder).id for item in listed] if kinds else listed
        else:
            fields[key] = pages.Prose(line(value, key, required=True)) if key == "title" else block(value, key)
        if key in _STATUS_KEYS[:3] and (text := as_text(fields[key])) and not verdicts.of_status(text):
            shelf.edit.notices += [f"{key}: {text} is kept, but gives no verdict."] * (not verdicts.is_closed(text))
    return fields


def add_page(shelf: Shelf, kind: Kind, name: str, title: str, text: str, fields: Mapping[str, object]) -> Record:
    taken = pages.taken_ids(shelf)
    if name:
        name = pages.checked_name(kind, name)
        if not pages.is_free(shelf, kind, name, taken):
            raise RmemError(f"{PREFIXES[kind]}:{name} exists already. `rmem wiki update` changes it.")
    else:
        for page in pages_in(shelf.edit.workspace.snapshot(), shelf.folder):
            if page.kind is kind and page.title.casefold() == title.casefold():
                raise RmemError(f"{page.id} has this title already. To add another, give it an --id.")
        wanted = pages.next_number(shelf, kind, "C") if kind is Kind.CLAIM else pages.words_of(title)
        name = pages.free_name(shelf, kind, wanted, taken)
    start, first, others = _NEW[kind]
    body = {first: escaped(text), **dict.fromkeys(others, "")}
    return pages.create_page(shelf, kind, name, title, {**start, **fields}, body)


def update(shelf: Shelf, record: Record, fields: Mapping[str, object]) -> None:
    if is_mapped(record):
        if list(fields) != ["status"]:
            raise UsageError(f"A gap has only a status. For anything else, edit {record.path}:{record.start_line}.")
        set_gap_status(shelf, record, line(fields["status"], "status", required=True))
        return
    if not is_page(record) and record.kind is not Kind.GAP:
        raise RmemError(f"{record.id} is not a wiki page. Edit {record.path}:{record.start_line}.")
    known = dict.fromkeys((*record.fields, *_STATUS_KEYS, "failure_notes"))
    for key in fields:
        if key not in known and (guess := did_you_mean(key, [name for name in known if name[0] == key[0]])):
            shelf.edit.notices.append(f"{record.id} had no field {key}; it is added.{guess}")
    # `updated` tells whether a page has taken in its evidence, so only a new status moves it.
    judged = fields.keys() & set(_STATUS_KEYS) and "updated" not in fields
    pages.set_fields(shelf, record, {**fields, "updated": date.today().isoformat()} if judged else fields)
    shelf.touched |= {record.id, *(str(item) for key in fields.keys() & _POINTERS for item in as_list(fields[key]))}


def subjects(shelf: Shelf, names: Sequence[str], kind: Kind) -> list[Record]:
    found = [find(shelf.edit.workspace.snapshot(), name, (kind,), shelf.folder) for name in names]
    if wrong := next((record for record in found if record.kind is not kind), None):
        raise RmemError(f"{wrong.id} is no {kind}. `rmem list --kind {kind}` shows them.")
    return list({record.id: record for record in found}.values())


def record_result(shelf: Shelf, name: str, title: str, result: Result, judged: Sequence[Record]) -> None:
    run, outcome = _experiment(shelf, name, title), OUTCOMES[result.verdict]
    pages.set_fields(shelf, run, _judgement(run, "verdict", result.verdict, result))
    for text in filter(None, (result.evidence, result.why if result.verdict == "yes" else "")):
        pages.add_to_section(shelf, run, "Results", text)
    for page in judged:
        unlink(shelf, run, outcome.opposite, page)
    for page in judged:
        link(shelf, page, "tested_by", run)
        link(shelf, run, outcome.edge, page, result.evidence or result.why)
        key, status = ("status", outcome.claim) if page.kind is Kind.CLAIM else ("outcome", outcome.idea)
        fields = _judgement(page, key, status, result)
        fields |= {"stage": "tested"} if as_text(page.fields.get("stage")) == "proposed" else {}
        pages.set_fields(shelf, page, fields)
    if shelf.edit.files.changed:
        shelf.log(f"verdict: {run.id} {result.verdict}" + "".join(f", on {page.id}" for page in judged))


def _experiment(shelf: Shelf, name: str, title: str) -> Record:
    """Its page, which is created if need be. A row of the experiments table keeps its id, and gets one beside it."""
    try:
        known = find(shelf.edit.workspace.snapshot(), name, (Kind.EXPERIMENT,), shelf.folder)
    except NotFoundError:
        known = None
    if known and known.kind is Kind.EXPERIMENT and is_page(known):
        if title:
            pages.set_fields(shelf, known, {"title": pages.Prose(title)})
        return known
    if known and known.kind is Kind.EXPERIMENT:
        beside = f"{known.id.partition('@')[0]}-result"
        if beside in shelf.edit.workspace.snapshot().records:
            return _experiment(shelf, beside, title)
        return add_page(shelf, Kind.EXPERIMENT, beside, title or known.title, f"The run {known.id}.", {})
    if " " in name:
        return add_page(shelf, Kind.EXPERIMENT, "", title or name, "", {})
    return add_page(shelf, Kind.EXPERIMENT, name, title or name.removeprefix("exp:"), "", {})


def _judgement(page: Record, key: str, status: str, result: Result) -> dict[str, object]:
    """Every field that states a verdict is set, or an old one would outrank the new. Earlier reasons are kept."""
    stale = [name for name in _STATUS_KEYS[:3] if verdicts.of_status(as_text(page.fields.get(name)))]
    fields: dict[str, object] = dict.fromkeys((key, *stale), status)
    reason, earlier = result.why or result.evidence, as_text(page.fields.get("failure_notes"))
    if result.verdict != "yes" and reason not in earlier:
        fields["failure_notes"] = pages.Prose(f"{reason} Earlier: {earlier}" if earlier else reason)
    return fields | {"updated": date.today().isoformat()}
