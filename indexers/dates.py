"""Dates in the spellings that notes use, normalised to ISO strings that sort in time order."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
DATE_KEYS = ("date", "timestamp", "ts", "created", "created_at", "added", "updated", "updated_at", "last_updated")

_YEAR = r"(?P<y>(?:19|20)\d\d)"
_TIME = (
    r"(?:(?:T|_|,?\s{1,3}~?)(?P<H>\d\d?)(?::|(?<=_\d\d)-)(?P<M>\d[\dx])(?:[:-](?P<S>\d\d)(?:\.\d+)?)?"
    r"(?:\s?(?P<half>[ap]m)\b)?(?:Z|[+-]\d\d:?\d\d|\s(?-i:UTC|GMT|[A-Z]{1,2}[SD]T)\b)?)?"
)
_SPELLINGS = [
    re.compile(r"(?<![\d.])" + pattern, re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}\s?[-/.年년]\s?(?P<m>\d\d?)\s?[-/.月월]\s?(?P<d>\d\d?)(?!\d)[日일]?{_TIME}",
        rf"(?P<d>\d\d?)(?:st|nd|rd|th)?[ -](?P<m>{MONTH_NAME})\.?,?[ -]{_YEAR}(?!\d){_TIME}",
        rf"\b(?P<m>{MONTH_NAME})\.? (?P<d>\d\d?)(?:st|nd|rd|th)?,? {_YEAR}(?!\d){_TIME}",
        rf"(?P<a>\d\d?)(?P<mark>[/.-])(?P<b>\d\d?)(?P=mark){_YEAR}(?!\d){_TIME}",
        rf"{_YEAR}(?P<m>[01]\d)(?P<d>[0-3]\d)(?:[_T-](?P<H>[0-2]\d)(?P<M>[0-5]\d)(?P<S>[0-5]\d)?Z?)?(?!\d)",
    )
]
_ANY_YEAR = re.compile(r"(?:19|20)\d\d")
_EPOCH = re.compile(r"1\d{9}(?:\.\d+)?")
_EITHER_WAY = re.compile(r"(?<![\d.])(\d\d?)[/-](\d\d?)[/-](?:19|20)\d\d(?!\d)")


def find_date(text: str, day_first: bool | None = None) -> tuple[str, int, int] | None:
    """The first date in `text` and its span. `03/04/2026` counts only when `day_first` says how to read it."""
    if _EPOCH.fullmatch(text.strip()):
        return datetime.fromtimestamp(float(text), UTC).strftime("%Y-%m-%dT%H:%M:%S"), 0, len(text)
    if not _ANY_YEAR.search(text):
        return None
    matches = (match for spelling in _SPELLINGS for match in spelling.finditer(text))
    for match in sorted(matches, key=lambda match: match.start()):
        if date := _normalise(match.groupdict(), day_first):
            return date, match.start(), match.end()
    return None


def _normalise(parts: dict[str, Any], day_first: bool | None) -> str | None:
    month, day = parts.get("m"), parts.get("d")
    if parts.get("a"):
        first, second = int(parts["a"]), int(parts["b"])
        if first > 12 or second > 12 or first == second:
            day_first = first > 12
        elif parts["mark"] == ".":
            day_first = True
        if day_first is None:
            return None
        day, month = (first, second) if day_first else (second, first)
    elif month and not month.isdigit():
        month = MONTHS.index(month[:3].casefold()) + 1
    hour = int(parts["H"] or 0)
    if parts.get("half"):
        hour = hour % 12 + (12 if parts["half"].lower() == "pm" else 0)
    minute = int((parts["M"] or "0").lower().replace("x", "0"))
    try:
        moment = datetime(int(parts["y"]), int(month or 0), int(day or 0), hour, minute, int(parts["S"] or 0))
    except ValueError:
        return None
    return moment.isoformat() if parts["H"] else moment.date().isoformat()


def parse_date(value: object, day_first: bool | None = None) -> str | None:
    found = find_date(str(value)[:300], day_first) if value else None
    return found[0] if found else None


def date_in(fields: Mapping[str, Any], keys: tuple[str, ...] = DATE_KEYS) -> str | None:
    """The date under the first of `keys` that holds one."""
    return next(filter(None, (parse_date(fields.get(key)) for key in keys)), None)


def day_comes_first(text: str) -> bool | None:
    """Whether a file writes `25/03/2026` or `03/25/2026`; None when its dates do not tell, or disagree."""
    pairs = [(int(first) > 12, int(second) > 12) for first, second in _EITHER_WAY.findall(text)]
    telling = {first for first, second in pairs if first != second}
    return telling.pop() if len(telling) == 1 else None


def ambiguity(text: str) -> str | None:
    """What to tell the user about a date that reads two ways."""
    match = _EITHER_WAY.search(text)
    return f"the date {match[0]} could be day or month first; write it as YYYY-MM-DD" if match else None
