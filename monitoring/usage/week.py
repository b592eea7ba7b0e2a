"""The usual week: a history's mean for each hour of each weekday."""

from datetime import tzinfo

import msgspec
import numpy as np

from monitoring.usage.history import History
from monitoring.usage.over_time import Column, with_unknowns
from monitoring.usage.series import Field


class UsualWeek(msgspec.Struct, frozen=True):
    """Seven rows from Monday, of 24 hours each; null is unknown."""

    time_zone: str
    cpu_used_m: list[Column]
    cpu_requested_m: list[Column]
    memory_used_bytes: list[Column]
    memory_requested_bytes: list[Column]


def usual_week(history: History, zone: tzinfo) -> UsualWeek:
    times = [history.time_of(hour).astimezone(zone) for hour in range(24 * len(history.days))]
    slots = np.array([time.weekday() * 24 + time.hour for time in times], np.int64)

    def means(field: Field) -> list[Column]:
        values = history.hourly(field)
        known = ~np.isnan(values)
        counts = np.bincount(slots[known], minlength=7 * 24)
        found = np.bincount(slots[known], values[known], 7 * 24) / np.where(counts, counts, np.nan)
        return [with_unknowns(day) for day in found.round(2).reshape(7, 24).tolist()]

    fields = Field.CPU_MEAN, Field.CPU_REQUEST, Field.MEMORY_MEAN, Field.MEMORY_REQUEST
    return UsualWeek(str(zone), *map(means, fields))
