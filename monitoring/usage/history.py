"""One series over many days."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np

from monitoring.kube.resources import CPU, MEMORY
from monitoring.usage.histogram import BUCKETS, Floats, Histogram
from monitoring.usage.rollup import FIELDS, Rollup
from monitoring.usage.series import DAY, HOUR, Field

_UNKNOWN_DAY = np.full((FIELDS, 24), np.nan, np.float32)
_PEAKS = {resource: Field.of(resource, "peak") for resource in (CPU, MEMORY)}


def day_of(moment: datetime) -> int:
    return int(moment.timestamp()) // DAY


@dataclass(frozen=True, slots=True)
class History:
    """Whole UTC days, numbered from 1970. In arrays NaN is unknown; single figures use None."""

    first_day: int
    table: Floats  # by field, and by hour since the first day began
    rollups: Mapping[int, Rollup]  # the days that have data

    @classmethod
    def of(cls, rollups: Mapping[int, Rollup], days: range | None = None) -> "History":
        """Spans `days`, or else the first to the last rollup."""
        if days is None:
            days = range(min(rollups, default=0), max(rollups, default=-1) + 1)
        parts = [rollups[day].hourly if day in rollups else _UNKNOWN_DAY for day in days]
        table = np.concatenate(parts, axis=1) if parts else _UNKNOWN_DAY[:, :0]
        return cls(days.start, table, {day: rollups[day] for day in days if day in rollups})

    @property
    def days(self) -> range:
        return range(self.first_day, self.first_day + self.table.shape[1] // 24)

    @property
    def start(self) -> datetime:
        return datetime.fromtimestamp(self.first_day * DAY, UTC)

    def time_of(self, hour: int) -> datetime:
        """When this entry of `hourly` begins."""
        return self.start + timedelta(seconds=int(hour) * HOUR)

    def hourly(self, field: Field) -> Floats:
        row: Floats = self.table[field]
        return row

    def since(self, day: int) -> "History":
        return self.split(day)[1]

    def split(self, day: int) -> "tuple[History, History]":
        """The days before this one, and the rest."""
        day = min(max(day, self.first_day), self.days.stop)
        cut = (day - self.first_day) * 24
        return (
            History(self.first_day, self.table[:, :cut], {d: r for d, r in self.rollups.items() if d < day}),
            History(day, self.table[:, cut:], {d: r for d, r in self.rollups.items() if d >= day}),
        )

    def highest(self, field: Field) -> float | None:
        value = float(np.fmax.reduce(self.table[field], initial=-np.inf))
        return None if value == -np.inf else value

    def peak(self, resource: str) -> float | None:
        return self.highest(_PEAKS[resource])

    @property
    def covered_hours(self) -> float:
        """How much time has readings, however many replicas ran."""
        return float(np.add.reduce(np.fmax(self.table[Field.COVERAGE], 0)))

    @property
    def true_peak_hours(self) -> int:
        return int(np.count_nonzero(self.table[Field.TRUE_PEAKS] == 1))

    def cpu_histogram(self) -> Histogram | None:
        """A container's readings, of all replicas and days."""
        peak = self.peak(CPU)
        if peak is None:
            return None
        keys = np.concatenate([rollup.keys for rollup in self.rollups.values()])
        seconds = np.concatenate([rollup.seconds for rollup in self.rollups.values()])
        return Histogram.merged(keys & (BUCKETS - 1), seconds, peak) if len(keys) else None
