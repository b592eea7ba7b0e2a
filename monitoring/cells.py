"""Numbers and times as people spell them in a table. A ValueError's text continues "the cell ..."."""

import math
import re
import unicodedata
from datetime import UTC, datetime

# 1990 to 2100. Outside this range a number is in another unit, or is no time at all.
EARLIEST, LATEST = 631_152_000, 4_102_444_800

_NO_VALUE = {"", "-", "n/a", "#n/a", "na", "nan", "null", "none"}
_NUMBER = {
    mark: re.compile(rf"[+-]?([1-9]\d{{0,2}}([{group} '\u2019]\d{{3}})+|\d*)([{mark}]\d*)?([eE][+-]?\d+)?")
    for mark, group in (".,", ",.")
}
_DATE = re.compile(r"(\d{1,4})([./-])(\d{1,2})\2(\d{1,4})(?:[T, ]+(\d{1,2})(:.*?))?(?: ?([AP]M))?")


def _plain(cell: str) -> str:
    """A spreadsheet saves a price with its currency sign, and all of ours are in dollars."""
    return unicodedata.normalize("NFKC", cell).strip().strip("$ ")


def _readings(cell: str, marks: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number."""
    return {
        mark: float(re.sub(rf"[^\deE+\-{mark}]", "", cell).replace(",", "."))
        for mark in marks
        if _NUMBER[mark].fullmatch(cell) and re.match(r"[^eE]*\d", cell)
    }


def decimal_mark(cell: str) -> str:
    """The decimal mark that this cell proves its file to use, if it does."""
    readings = _readings(_plain(cell), ".,")
    return next(iter(readings)) if len(readings) == 1 else ""


def number(cell: str, mark: str) -> float:
    cell = _plain(cell)
    if cell.casefold() in _NO_VALUE:
        return math.nan
    values = set(_readings(cell, mark or ".,").values())
    if len(values) > 1:
        raise ValueError(
            "could have a decimal mark or a thousands mark; save numbers without thousands marks"
        )
    if not values and _readings(cell, ".,"):
        raise ValueError(f"does not use the decimal mark {mark!r} as the other numbers do")
    if not values or math.isinf(*values):
        raise ValueError("is not a plain number")
    return values.pop()


def time(cell: str, mark: str) -> float:
    """Seconds since 1970, from a date (UTC unless it names an offset) or a count of s, ms, µs or ns."""
    cell = _plain(cell)
    if readings := _readings(cell, mark or ".,"):
        counts: list[float] = [count / 1000**power for count in readings.values() for power in range(4)]
    else:
        counts = [_date(cell.upper().removesuffix("UTC").strip()).timestamp()]
    for seconds in counts:
        if EARLIEST <= seconds < LATEST:
            return seconds
    raise ValueError("is not a time between 1990 and 2100; use Unix seconds or 2027-01-31T14:00:00Z")


def _date(cell: str) -> datetime:
    if match := _DATE.fullmatch(cell):
        first, mark, second, third, hour_text, rest, half = match.groups()
        hour = int(hour_text or 0)
        if half:
            hour = hour % 12 + (12 if half == "PM" else 0)
        if len(first) == 4:
            day = f"{first}-{second:0>2}-{third:0>2}"
        elif mark == "." and len(third) == 4:
            day = f"{third}-{second:0>2}-{first:0>2}"
        else:
            raise ValueError("could have the day or the month first; write dates as 2027-01-31")
        cell = f"{day}T{hour:02}{(rest or ':00').replace(' ', '')}"
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        raise ValueError("is not a time; use Unix seconds or 2027-01-31T14:00:00Z") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
