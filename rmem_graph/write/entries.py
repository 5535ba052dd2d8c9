"""Adding entries to a dated log, at whichever end and heading level the log uses."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import PurePosixPath

from indexers.markdown import heading
from indexers.model import Kind, Record
from rmem_graph.write.edit import Edit
from rmem_graph.write.templates import HEADERS
from rmem_graph.write.text import escaped, lines_of, spliced, with_gap

SECOND = timedelta(seconds=1)


@dataclass(frozen=True, slots=True)
class Entry:
    """`paragraphs` are Markdown; `sections` map sub-headings to plain text."""

    heading: str
    paragraphs: Sequence[str]
    sections: dict[str, str] = field(default_factory=dict)

    def render(self, level: int, *, ruled: bool) -> str:
        sections = [f"{'#' * (level + 1)} {name}\n{escaped(text)}" for name, text in self.sections.items()]
        parts = [f"{'#' * level} {self.heading}", *self.paragraphs, *sections, *["---"] * ruled]
        return "".join(f"{part}\n\n" for part in parts if part)


def unused(moment: datetime, records: Iterable[Record]) -> datetime:
    """`moment`, or the first second after the entries of its minute. Ids count in time order, so none then shifts."""
    for taken in sorted(record.date for record in records if record.date and "T" in record.date):
        if taken[:16] == f"{moment:%Y-%m-%dT%H:%M}" and taken >= f"{moment:%Y-%m-%dT%H:%M:%S}":
            moment = moment.replace(second=int(taken[17:19])) + SECOND
    return moment


def short_time(records: Sequence[Record]) -> str:
    """Now, with seconds only if the minute is taken."""
    moment = unused(datetime.now(), records)
    minute = f"{moment:%Y-%m-%dT%H:%M}"
    taken = any((record.date or "").startswith(minute) for record in records)
    return f"{moment:%Y-%m-%d %H:%M:%S}" if taken else f"{moment:%Y-%m-%d %H:%M}"


def add_entries(edit: Edit, path: str, kind: Kind, entries: Sequence[Entry]) -> None:
    """`entries` come oldest first."""
    text = edit.files.read(path) or HEADERS[PurePosixPath(path).name.casefold()]
    dated = [record for record in edit.records_in(path, kind) if record.date]
    levels = Counter(found[0] for record in dated if (found := heading(record.text.partition("\n")[0])))
    level = min(levels.most_common(1)[0][0], 5) if levels else 2
    rendered = [entry.render(level, ruled=kind is not Kind.FINDING) for entry in entries]
    if dated and str(dated[0].date) > str(dated[-1].date):
        at, first = dated[0].start_line - 1, len(edit.records)
        edit.add_records(path, kind, spliced(text, at, at, lines_of("".join(rendered[::-1]))), at, len(entries))
        edit.records[first:] = reversed(edit.records[first:])
    else:
        edit.add_records(path, kind, with_gap(text) + "".join(rendered), len(lines_of(text)), len(entries))
