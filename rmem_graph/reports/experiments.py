"""Runs side by side."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from indexers.experiments import COLUMNS, parse_metrics
from indexers.model import Kind, Record
from indexers.structured import as_text
from rmem_graph.errors import UsageError, did_you_mean
from rmem_graph.graph.filters import Filters
from rmem_graph.graph.refs import ref_fields
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.reports.evidence import is_page
from rmem_graph.reports.periods import Period, events, nothing
from rmem_graph.reports.results import Comparison, Run
from rmem_graph.reports.wording import counted

_LOWER_IS_BETTER = re.compile(
    r"(?<![a-z])(?:loss|err(?:or)?s?|r?mse|mae|mape|nll|ppl|perplexity|[wc]er|fid|ece|fpr|aic|bic|latency|time|cost"
    r"|regret|seconds|ms|p[ _-]?val(?:ue)?)(?![a-z])|^p$|损失|误差"
)
# `0.61`, `61%`, `0,61` or `0.61 ± 0.02`
_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d{1,3})?) ?%?(?: ?(?:±|\+/?-|\().*)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_MOST_COLUMNS = 5


def _value(given: object) -> float | str:
    text = as_text(given)
    number = _NUMBER.fullmatch(text.replace(",", "") if _THOUSANDS.fullmatch(text) else text)
    return value if number and math.isfinite(value := float(number[1].replace(",", "."))) else text


def _flat(metrics: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, float | str]]:
    for key, given in metrics.items():
        if isinstance(given, Mapping):
            yield from _flat(given, f"{prefix}{key}.")
        elif as_text(given):
            yield f"{prefix}{key}", _value(given)


def _metrics(record: Record) -> dict[str, float | str]:
    """The `metrics` field, and the numeric columns that people add to the table."""
    given = record.fields.get("metrics")
    found = dict(_flat(given if isinstance(given, Mapping) else parse_metrics(as_text(given))))
    extra = {} if is_page(record) else {key: cell for key, cell in record.fields.items() if key not in COLUMNS}
    return found | {key: value for key, value in _flat(extra) if isinstance(value, float) and key not in found}


def _known(name: str, names: list[str]) -> str:
    found = name if name in names else next((other for other in names if other.casefold() == name.casefold()), None)
    if found is None:
        there = f" These runs have {', '.join(names[:30])}." if names else " These runs record no metrics."
        raise UsageError(f"No run has the metric {name!r}.{did_you_mean(name, names) or there}")
    return found


def compare(
    snapshot: Snapshot,
    filters: Filters,
    sort: str | None,
    ascending: bool | None,
    shown: Sequence[str],
    limit: int | None,
) -> Comparison:
    every = snapshot.of_kind(Kind.EXPERIMENT)
    runs = [
        Run(**ref_fields(snapshot, record), metrics=_metrics(record), spec=as_text(record.fields.get("spec")))
        for record in every
        if filters.admits(record, snapshot)
    ]
    if not runs:
        return Comparison(
            metrics=[], sort=sort, ascending=bool(ascending), runs=[], notices=_why_none(snapshot, filters)
        )
    notices = []
    if (measured := [run for run in runs if run.metrics]) and len(measured) < len(runs):
        bare = counted(len(runs) - len(measured), "experiment")
        runs, notices = measured, [f"Left out: {bare} with no metrics (`rmem list --kind experiment`)."]
    names = [name for name, _ in Counter(name for run in runs for name in run.metrics).most_common()]
    sort = _known(sort, names) if sort else None
    ascending = bool(sort and _LOWER_IS_BETTER.search(sort.casefold())) if ascending is None else ascending
    columns = [_known(name, names) for name in shown] or names[:_MOST_COLUMNS]
    columns = list(dict.fromkeys([sort, *columns] if sort else columns))
    if not shown and (hidden := [name for name in names if name not in columns]):
        notices.append(f"Other metrics, for --metric: {', '.join(hidden[:30])}.")
    runs = _sorted(runs, sort, ascending=ascending)[:limit]
    return Comparison(metrics=columns, sort=sort, ascending=ascending, runs=runs, notices=notices)


def _sorted(runs: list[Run], metric: str | None, *, ascending: bool) -> list[Run]:
    """Runs come newest first. Those with no number for the metric go last."""
    if not metric:
        return runs[::-1] if ascending else runs

    def rank(run: Run) -> float:
        value = run.metrics.get(metric)
        return (value if ascending else -value) if isinstance(value, float) else math.inf

    return sorted(runs, key=rank)


def _why_none(snapshot: Snapshot, filters: Filters) -> list[str]:
    period, happened = Period(filters.since, filters.until), events(snapshot, snapshot.of_kind(Kind.EXPERIMENT))
    if not snapshot.of_kind(Kind.EXPERIMENT):
        return ["Runs are read from experiments.csv and the wiki's experiment pages, and there are none."]
    return (
        []
        if any(period.holds(event.when) for event in happened)
        else [nothing(snapshot, period, happened, "experiments")]
    )
