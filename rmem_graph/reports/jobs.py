"""Running and failed work: queue and watchdog jobs, and the rows of an experiment tracker."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from indexers.jobs import join_jobs
from indexers.markdown import plain, table_rows
from indexers.model import Kind, Record
from indexers.structured import as_text
from rmem_graph.graph.refs import ref_fields
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.reports.ages import DAY, ago, dated, seconds_since, touched
from rmem_graph.reports.items import cited, markdown
from rmem_graph.reports.results import Alert, Item, Job, Jobs, Part
from rmem_graph.reports.wording import counted

FAILED, STALLED, GONE, RUNNING, WAITING = "failed", "stalled", "gone", "running", "waiting"
UNKNOWN, COMPLETED = "unknown", "completed"
TROUBLED = (FAILED, STALLED, GONE)

# state -> (its heading, the statuses that mean it), the most pressing first
_STATES = {
    FAILED: ("Failed", r"fail\w*|error|crashed|oom|失败"),
    STALLED: ("Stuck, slow or idle", r"stuck|stalled|slow|idle|blocked|阻塞"),
    GONE: ("Session gone: finished or crashed", r"dead"),
    RUNNING: ("Running", r"running|ok|in[ _]progress|进行中|运行中"),
    WAITING: ("Waiting", r"pending|queued|todo|planned|not[ _](?:submitted|started|run)|待运行|未开始"),
    COMPLETED: ("Completed", r"completed?|done|pass(?:ed)?|finished|已?完成"),
    UNKNOWN: ("Submitted, with no news here", r"(?!)"),
}
_STATUS_COLUMNS = ("status", "状态")
_PURPOSE_COLUMNS = ("purpose", "description", "experiment", "name", "目的", "描述")
_NO_JOBS = (
    "No queue or watchdog files were found. They usually live on the GPU server: name their folder with --jobs DIR,"
    " or with job_folders in your own config.toml."
)
_MOST_SHOWN = 20


@dataclass(frozen=True, slots=True)
class Work:
    """A job, a tracker's row or an experiment page. `status` is its own word for `state`."""

    name: str
    status: str
    state: str
    item: Item

    @property
    def is_job(self) -> bool:
        return self.item.id.startswith("job:")


def state_of(status: str) -> str:
    fits = (state for state, (_, words) in _STATES.items() if re.match(rf"\W*(?:{words})\b", status.casefold()))
    return next(fits, UNKNOWN)


def _in_order(records: Iterable[Record]) -> list[Record]:
    jobs = [job for job in join_jobs(records) if job.kind is Kind.JOB and "status" in job.fields]
    jobs.sort(key=lambda job: job.date or "", reverse=True)
    return sorted(jobs, key=lambda job: list(_STATES).index(state_of(job.fields["status"])))


def _item(job: Record) -> Item:
    fields = job.fields
    state, time = state_of(fields["status"]), fields.get("time")
    details = [as_text(fields.get("message"))]
    if state == GONE:
        details.append("it may have finished or crashed")
    if state in (RUNNING, WAITING) and (seconds_since(time) or 0) > DAY:
        details.append("nothing newer is recorded, so it may have ended")
    if str(fields.get("attempts", 0)) not in ("0", "1"):
        details.append(f"{fields['attempts']} attempts")
    details += [
        f"{counted(alert['count'], alert['status'] + ' alert')}, the first {ago(alert['first'])}"
        for alert in fields.get("alerts", ())
    ]
    project = f" of {fields['project']}" if "project" in fields else ""
    return cited(job, f"{fields['name']}{project}: {fields['status']}, {ago(time)}", as_text(details))


def running_work(snapshot: Snapshot) -> list[Work]:
    """The jobs, most pressing first; then what trackers and experiment pages say is unfinished."""
    jobs = _in_order(snapshot.of_kind(Kind.JOB))
    work = [Work(job.fields["name"], job.fields["status"], state_of(job.fields["status"]), _item(job)) for job in jobs]
    trackers = [record for record in snapshot.of_kind(Kind.NOTE) if "tracker" in record.path.casefold()]
    noted = [row for tracker in trackers for row in _tracked(tracker)]
    for record in sorted(snapshot.of_kind(Kind.EXPERIMENT), key=touched, reverse=True):
        status = as_text(record.fields.get("status"))
        if not snapshot.state(record.id) and state_of(status) in (STALLED, RUNNING, WAITING):
            item = cited(record, f"{record.id}: {status} ({dated(touched(record))})", record.title)
            noted.append(Work(record.id, status, state_of(status), item))
    return work + sorted(noted, key=lambda row: list(_STATES).index(row.state))


def _tracked(tracker: Record) -> Iterable[Work]:
    for index, row in table_rows(tracker.text.split("\n")):
        status = plain(next((row[key] for key in _STATUS_COLUMNS if key in row), ""))
        if (state := state_of(status)) not in (UNKNOWN, GONE) and status.casefold() != "ok":
            name = plain(next(iter(row.values())))
            purpose = next((row[key] for key in _PURPOSE_COLUMNS if row.get(key, name) != name), "")
            item = cited(tracker, f"{name}: {status} ({dated(tracker.date)})", purpose, tracker.line_at(index))
            yield Work(name, status, state, item)


def jobs_report(snapshot: Snapshot, others: Iterable[Record], notices: list[str]) -> Jobs:
    """`others` are the records of folders that the snapshot may not cover."""
    records = _in_order([*snapshot.of_kind(Kind.JOB), *others])
    jobs = [
        Job(
            **ref_fields(snapshot, record),
            name=record.fields["name"],
            status=record.fields["status"],
            state=state_of(record.fields["status"]),
            message=as_text(record.fields.get("message")),
            age_seconds=seconds_since(record.fields.get("time")),
            alerts=[Alert(**alert) for alert in record.fields.get("alerts", ())],
        )
        for record in records
    ]
    parts = [
        Part(title, items)
        for state, (title, _) in _STATES.items()
        if (items := [_item(record) for record in records if state_of(record.fields["status"]) == state])
    ]
    noted = [work.item for work in running_work(snapshot) if not work.is_job and work.state != COMPLETED]
    parts += [Part("Unfinished in trackers and experiment pages", noted)] * bool(noted)
    lead = "Ages come from the timestamps in the files." if jobs else _NO_JOBS
    return Jobs(jobs=jobs, noted=noted, text=markdown("Jobs", lead, parts, _MOST_SHOWN), notices=notices)
