"""Cron schedules as the CronJob controller reads them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from monitoring.errors import InputError

_MACROS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_PART = re.compile(r"(?:[*?]|(\w{1,9})(?:-(\w{1,9}))?)(?:/(\d{1,9}))?", re.ASCII)
_ALL_HOURS = frozenset(range(24))
_CLOCK_CHANGE_HOURS = frozenset({23, 0, 1, 2, 3})


@dataclass(frozen=True)
class Cron:
    minutes: frozenset[int]
    hours: frozenset[int]
    days: frozenset[int]
    months: frozenset[int]
    weekdays: frozenset[int]
    either_day: bool  # with both day fields restricted, a match of one is enough
    zone: ZoneInfo
    fields: tuple[str, ...]  # as written
    prefix: str = ""  # the older way to name a zone, as in "TZ=UTC "

    def __str__(self) -> str:
        return self.prefix + " ".join(self.fields)

    def runs_on(self, day: date) -> bool:
        matches = (day.day in self.days, day.isoweekday() % 7 in self.weekdays)
        return day.month in self.months and (any(matches) if self.either_day else all(matches))

    def hour_starts(self, start: datetime, days: int) -> Iterator[int]:
        """The minutes after `start` at which an hour with runs begins. The first may be negative."""
        for minute, day, hour in _local_hours(self.zone, start, days):
            if hour in self.hours and self.runs_on(day):
                yield minute

    def delayed(self, minutes: int, year: int) -> "Cron | None":
        """Every run this much later, or None if no schedule says that and keeps the frequency."""
        carries = {(minute + minutes) // 60 for minute in self.minutes}
        if self.hours == _ALL_HOURS and self._is_daily:
            hours = self.hours
        elif len(carries) > 1 or (max(self.hours) + max(carries) > 23 and not self._is_daily):
            return None
        else:
            hours = frozenset((hour + max(carries)) % 24 for hour in self.hours)
        # The hour in which clocks change is skipped or repeated, so no run moves into or out of it.
        if (
            hours != self.hours
            and (hours | self.hours) & _CLOCK_CHANGE_HOURS
            and _changes_clocks(self.zone, year)
        ):
            return None
        moved = frozenset((minute + minutes) % 60 for minute in self.minutes)
        fields = (
            self.fields[0] if moved == self.minutes else _written(moved, 60),
            self.fields[1] if hours == self.hours else _written(hours, 24),
            *self.fields[2:],
        )
        return replace(self, minutes=moved, hours=hours, fields=fields)

    @property
    def _is_daily(self) -> bool:
        every = (len(self.days) == 31, len(self.weekdays) == 7)
        return len(self.months) == 12 and (any(every) if self.either_day else all(every))


def parse(text: str, zone: str) -> Cron:
    prefix = re.match(r"(?:CRON_)?TZ=(\S+)\s+", text)
    schedule = text[prefix.end() if prefix else 0 :].strip()
    if schedule.startswith("@every"):
        raise InputError("An @every schedule has no fixed times.")
    fields = tuple(_MACROS.get(schedule, schedule).split())
    if len(fields) != 5:
        raise InputError("The schedule does not have five fields.")
    minute, hour, day, month, weekday = fields
    return Cron(
        _values(minute, range(60)),
        _values(hour, range(24)),
        _values(day, range(1, 32)),
        _values(month, range(1, 13), _MONTHS),
        _values(weekday, range(7), _WEEKDAYS),
        not any({"*", "?", "*/1"} & set(field.split(",")) for field in (day, weekday)),
        zone_named(prefix[1] if prefix else zone),
        fields,
        prefix[0] if prefix else "",
    )


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"The time zone {name!r} is unknown.") from None


def _values(field: str, allowed: range, names: tuple[str, ...] = ()) -> frozenset[int]:
    error = InputError(f"{field!r} is not a cron field from {allowed[0]} to {allowed[-1]}.")

    def number(word: str) -> int:
        value = int(word) if word.isdigit() else allowed[names.index(word)] if word in names else -1
        if value not in allowed:
            raise error
        return value

    values: set[int] = set()
    for part in field.lower().split(","):
        if not (match := _PART.fullmatch(part)):
            raise error
        first, last, step = match.groups()
        low = number(first) if first else allowed[0]
        high = number(last) if last else low if first and not step else allowed[-1]
        if high < low or int(step or 1) == 0:
            raise error
        values.update(range(low, high + 1, int(step or 1)))
    return frozenset(values)


def _written(values: frozenset[int], count: int) -> str:
    ordered = sorted(values)
    step = ordered[1] - ordered[0] if len(ordered) > 2 else 0
    if not step or ordered != list(range(ordered[0], ordered[-1] + 1, step)):
        return ",".join(map(str, ordered))
    if step == 1:
        return f"{ordered[0]}-{ordered[-1]}"
    return f"{ordered[0]}-{count - 1 if ordered[-1] + step >= count else ordered[-1]}/{step}"


@lru_cache(maxsize=64)
def _local_hours(zone: ZoneInfo, start: datetime, days: int) -> list[tuple[int, date, int]]:
    """Walking UTC skips and repeats local hours just as the controller does when clocks change."""
    hours = []
    for minute in range(-60, days * 24 * 60, 15):
        local = (start.astimezone(UTC) + timedelta(minutes=minute)).astimezone(zone)
        if local.minute == 0:
            hours.append((minute, local.date(), local.hour))
    return hours


def _changes_clocks(zone: ZoneInfo, year: int) -> bool:
    return datetime(year, 1, 1, tzinfo=zone).utcoffset() != datetime(year, 7, 1, tzinfo=zone).utcoffset()
