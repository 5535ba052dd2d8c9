"""The sections that describe a whole project. Each is a pure function of the snapshot."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, zip_longest

from indexers.markdown import plain, shorten
from indexers.model import Kind, Record
from indexers.structured import as_text
from rmem_graph.graph.dead_ends import DeadEnd
from rmem_graph.graph.mentions import is_bookkeeping
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.graph.standing import State, evidence_for
from rmem_graph.graph.statements import criticism, gist, named_parts, part_named, upshot
from rmem_graph.graph.structure import centrality, communities
from rmem_graph.pack.budget import Section
from rmem_graph.pack.lines import cite, entry, forms, name
from rmem_graph.reports.present import aim, open_todos, pipeline_status

_LIMITATION = re.compile(r"limitation|局限|不足")
_OPEN_QUESTIONS = re.compile(r"open (?:question|unknown|problem)|unresolved|开放问题|待解决")
_NOTHING = re.compile(r"(?i)(?:none|nothing|n/a|无|暂无)\W*")
_STATUS_KEYS = ("stage", "idea", "training_status", "next")
_CLAIM_ORDER = (State.CONTESTED, State.SUPPORTED, State.PARTIAL, State.UNTESTED)
_DEAD_END_SIZES = ((48, 0), (60, 120), (100, 220), (200, 320))
_PROSE_SIZES = ((0, 200), (0, 320), (0, 600))


def direction(snapshot: Snapshot) -> Section:
    items = [forms("", "", item.text, f"({item.path}:{item.line})", _PROSE_SIZES) for item in aim(snapshot)]
    if status := pipeline_status(snapshot):
        state = "; ".join(f"{key}: {text}" for key in _STATUS_KEYS if (text := as_text(status.fields.get(key))))
        head = f"Status on {status.date[:10]}:" if status.date else "Status:"
        items.insert(1, forms(head, "", state, cite(status), _PROSE_SIZES))
    for record in snapshot.of_kind(Kind.DEVLOG, Kind.FINDING)[:1]:
        items.append([f"- Latest: {form[2:]}" for form in entry(snapshot, record, dated=True)])
    return Section("Direction", items, "rmem resume")


def dead_end_forms(end: DeadEnd) -> list[str]:
    head = " ".join(filter(None, (name(end.record), f"[{end.how}]")))
    citation = cite(end.record, end.line)
    # At a pinch, an id that says what it is stands alone.
    speaks = (
        end.what == end.record.title
        and end.record.kind is not Kind.FINDING
        and re.search(r"[^\W\d_]{4}", end.record.id.partition(":")[2])
    )
    shortest = (
        f"- {head}"
        if speaks
        else forms(head, end.what, "", "" if name(end.record) else citation, _DEAD_END_SIZES[:1])[0]
    )
    return [shortest, *forms(head, end.what, end.why, citation, _DEAD_END_SIZES[1:])]


def dead_ends(snapshot: Snapshot) -> Section:
    return Section(
        "Dead ends", [dead_end_forms(end) for end in snapshot.dead_ends], "rmem pack --for dead-ends --budget 100000"
    )


def _by_centrality(snapshot: Snapshot, records: Iterable[Record]) -> list[Record]:
    weights = centrality(snapshot)
    return sorted(records, key=lambda record: -weights.get(record.id, 0))


def claims(snapshot: Snapshot) -> Section:
    items = []
    ranked = _by_centrality(snapshot, snapshot.of_kind(Kind.CLAIM))
    # One of each standing in turn, so that a short pack does not show only the good news.
    groups = ([record for record in ranked if snapshot.state(record.id) is state] for state in _CLAIM_ORDER)
    for record in filter(None, chain.from_iterable(zip_longest(*groups))):
        evidence = evidence_for(snapshot.incoming(record.id), snapshot.records)
        sides = {
            side: ", ".join(item.edge.source for item in evidence if item.in_favour is favour)
            for side, favour in (("against", False), ("for", True))
        }
        detail = "; ".join(f"{side}: {ids}" for side, ids in sides.items() if ids)
        items.append(entry(snapshot, record, detail, standing=True))
    return Section("Claims", items, "rmem list --kind claim")


def ideas(snapshot: Snapshot) -> Section:
    live = [
        record for record in snapshot.of_kind(Kind.IDEA) if snapshot.state(record.id) in (State.OPEN, State.SUCCEEDED)
    ]
    items = [entry(snapshot, record, gist(record), standing=True) for record in _by_centrality(snapshot, live)]
    return Section("Live ideas", items, "rmem list --kind idea")


def decision_forms(snapshot: Snapshot, record: Record) -> list[str]:
    replaced = snapshot.state(record.id) is State.SUPERSEDED
    return entry(
        snapshot, record, snapshot.standings[record.id].reason if replaced else as_text(record.fields.get("rationale"))
    )


def decisions(snapshot: Snapshot) -> Section:
    current = [record for record in snapshot.of_kind(Kind.DECISION) if snapshot.state(record.id) is State.CURRENT]
    return Section("Decisions", [decision_forms(snapshot, record) for record in current], "rmem list --kind decision")


def gaps(snapshot: Snapshot) -> Section:
    items = []
    for record in snapshot.current:
        if record.kind is Kind.GAP and snapshot.state(record.id) is State.OPEN:
            work = [edge.source for edge in snapshot.incoming(record.id) if edge.source.startswith("idea:")]
            tried = ", ".join(f"{other} [{snapshot.state(other) or 'no page'}]" for other in dict.fromkeys(work))
            items.append(entry(snapshot, record, tried and f"ideas: {tried}"))
    return Section("Open gaps", items, "rmem list --kind gap")


def papers(snapshot: Snapshot) -> Section:
    # Many wikis have no edges at all. Mentions then decide, except those in traces, which a clone lacks.
    cited = Counter(edge.target for edge in snapshot.all_edges if not edge.source.startswith("trace:"))
    ranked = _by_centrality(snapshot, sorted(snapshot.of_kind(Kind.PAPER), key=lambda record: -cited[record.id]))
    ranked.sort(key=lambda record: snapshot.state(record.id) is State.SUPERSEDED)
    return Section("Key papers", [entry(snapshot, record, gist(record)) for record in ranked], "rmem list --kind paper")


def clusters(snapshot: Snapshot) -> Section:
    """Papers that the graph groups together; where it has no edges, those that share their commonest tag."""
    ranked = _by_centrality(snapshot, snapshot.of_kind(Kind.PAPER))
    community = {node: number for number, members in enumerate(communities(snapshot)) for node in members}
    tags = Counter(tag for record in ranked for tag in record.tags)
    telling = {tag: count for tag, count in tags.items() if 1 < count < len(ranked)}
    groups = defaultdict(list)
    for record in ranked:
        groups[
            community.get(record.id, max(record.tags, key=lambda tag: telling.get(tag, 0), default=record.id))
        ].append(record)
    items = []
    for members in sorted((group for group in groups.values() if len(group) > 1), key=len, reverse=True):
        shared = Counter(tag for record in members for tag in record.tags if tag in telling)
        topic = plain(", ".join(tag for tag, _ in shared.most_common(3))) or shorten(members[0].title, 50)
        items.append(
            [
                f"- {topic} ({len(members)} papers): {', '.join(record.id for record in members[:shown])}"
                for shown in (2, 4, 8)
            ]
        )
    return Section("Paper clusters", items, "rmem graph clusters")


def chains(snapshot: Snapshot) -> Section:
    """From a paper's limitation, through the idea that it inspired, to how that turned out."""
    items, used = [], set[str]()
    inspired = [
        edge
        for edge in snapshot.edges
        if edge.type == "inspired_by" and edge.source in snapshot.records and edge.target in snapshot.records
    ]
    for edge in sorted(inspired, key=lambda edge: snapshot.state(edge.source) is State.OPEN):
        paper, standing = snapshot.records[edge.target], snapshot.standings.get(edge.source)
        if standing and not used & {edge.source, edge.target} and (limit := part_named(paper, _LIMITATION)):
            used |= {edge.source, edge.target}
            result = f"{edge.source} → {standing.state}" + (f" ({standing.by})" if standing.by else "")
            items.append(
                [
                    f"- {paper.id}: {shorten(limit.text, size)} {cite(paper, limit.line)} → {result}"
                    for size in (80, 140, 240)
                ]
            )
    return Section("From limitation to result", items, "rmem graph why ID")


def questions(snapshot: Snapshot) -> Section:
    """Of a file of review rounds only the newest counts, since it restates whatever is still open."""
    rounds = sorted(
        snapshot.of_kind(Kind.REVIEW), key=lambda it: (it.date or "", as_text(it.fields.get("round")).zfill(4))
    )
    newest = {record.path: record for record in rounds}
    asking = [*snapshot.of_kind(Kind.OVERVIEW, Kind.IDEA, Kind.CLAIM, Kind.NOTE), *reversed(newest.values())]
    items = [
        forms("", "", quote.text, cite(record, quote.line), ((0, 140), (0, 240), (0, 400)))
        for record in asking
        if snapshot.state(record.id) not in (State.FAILED, State.SHELVED, State.REFUTED)
        and _OPEN_QUESTIONS.search(record.text.lower())
        for part, quote in named_parts(record)
        if _OPEN_QUESTIONS.match(part.lstrip("0123456789. ")) and not _NOTHING.fullmatch(quote.text)
    ]
    items += [forms("todo:", record.title, "", cite(record)) for record in open_todos(snapshot)]
    return Section("Open questions", items, 'rmem ask "open questions"')


def findings(snapshot: Snapshot) -> Section:
    held = [record for record in snapshot.of_kind(Kind.FINDING) if snapshot.state(record.id) is not State.FAILED]
    return Section("Findings", [entry(snapshot, record, gist(record)) for record in held], "rmem list --kind finding")


def experiments(snapshot: Snapshot) -> Section:
    items = []
    for record in snapshot.of_kind(Kind.EXPERIMENT):
        detail = as_text([record.fields.get("metrics"), record.fields.get("notes")])
        detail = detail or (quote.text if (quote := upshot(record)) else gist(record))
        items.append(entry(snapshot, record, detail, standing=True, dated=True))
    return Section("Experiments", items, "rmem report experiments")


def failed_runs(snapshot: Snapshot) -> Section:
    """Those that no dead end already cites."""
    cited = {standing.by for standing in snapshot.standings.values()}
    failed = [
        run
        for run in snapshot.of_kind(Kind.EXPERIMENT)
        if snapshot.state(run.id) is State.FAILED and run.id not in cited
    ]
    items = [entry(snapshot, run, as_text(run.fields.get("notes")) or gist(run)) for run in failed]
    return Section("Failed experiments", items, "rmem list --kind experiment --standing failed")


def reviews(snapshot: Snapshot) -> Section:
    items = []
    for record in snapshot.of_kind(Kind.REVIEW):
        said = quote.text if (quote := criticism(record)) else gist(record)
        items.append(entry(snapshot, record, as_text([record.fields.get("verdict"), said]), dated=True))
    return Section("Reviews", items, "rmem list --kind review")


def traces(snapshot: Snapshot) -> Section:
    items = [entry(snapshot, record, gist(record)) for record in snapshot.of_kind(Kind.TRACE)]
    return Section("Reviewer calls", items, "rmem list --kind trace")


def sessions(snapshot: Snapshot) -> Section:
    found = sorted(
        (record for record in snapshot.records.values() if record.kind is Kind.SESSION),
        key=lambda record: record.date or "",
        reverse=True,
    )
    items = [
        entry(snapshot, record, as_text([record.fields["skills"], record.fields["failures"]]), dated=True)
        for record in found
    ]
    return Section("Agent sessions", items, "rmem list --kind session")


def notes(snapshot: Snapshot) -> Section:
    """Fills the room that a project with few structured records leaves."""
    items = [
        entry(snapshot, record, gist(record), dated=True)
        for record in snapshot.of_kind(Kind.NOTE, Kind.DEVLOG)
        if not is_bookkeeping(record)
    ]
    return Section("Notes", items, "rmem list --kind note,devlog")
