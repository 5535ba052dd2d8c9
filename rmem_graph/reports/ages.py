"""How old something is, from the time that its file states."""

from datetime import UTC, date, datetime

from indexers.dates import date_in, parse_date
from indexers.model import Record

HOUR = 3600
DAY = 24 * HOUR

# Each unit is used from two of it upwards.
_UNITS = (("year", 365 * DAY), ("month", 30 * DAY), ("day", DAY), ("hour", HOUR), ("minute", 60))


def today() -> str:
    return date.today().isoformat()


def now() -> str:
    """As the ARIS tools write a time."""
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


def seconds_since(written: str | None) -> int | None:
    """A time with no zone is taken to be on this machine's clock."""
    for text in (written, parse_date(written)):
        try:
            return int(datetime.now().timestamp() - datetime.fromisoformat(text or "").timestamp())
        except (ValueError, OverflowError, OSError):
            continue
    return None


def days_between(earlier: str, later: str) -> int:
    return (date.fromisoformat(later[:10]) - date.fromisoformat(earlier[:10])).days


def ago(written: str | None) -> str:
    if not written or (seconds := seconds_since(written)) is None:
        return "undated"
    if seconds < -DAY:
        return "in the future"
    if written == parse_date(written) and "T" not in written and seconds < 2 * DAY:
        return "today" if seconds < DAY else "yesterday"
    return next((f"{seconds // size} {unit}s ago" for unit, size in _UNITS if seconds >= 2 * size), "just now")


def dated(when: str | None) -> str:
    """`2026-06-15, 6 months ago`."""
    return f"{when[:10]}, {ago(when[:10])}" if when else "undated"


def touched(record: Record) -> str:
    """When a record was last written or revised, by its own account; empty when it does not say."""
    revised = date_in(record.fields, ("updated", "updated_at", "last_updated", "completed"))
    return max(record.date or "", revised or "")
