"""A history as plain lists, for charts and the API."""

import math
from datetime import datetime

import msgspec
import numpy as np

from monitoring.usage.history import History
from monitoring.usage.series import HOUR, Field

Column = list[float | None]


class UsageOverTime(msgspec.Struct, frozen=True):
    """One entry per hour, from the first that is known; null is unknown. Requests and capacity are means."""

    hours: list[datetime]
    coverage: Column
    cpu_mean_m: Column
    cpu_peak_m: Column
    cpu_requested_m: Column
    cpu_limit_m: Column
    cpu_allocatable_m: Column
    cpu_throttled_share: Column
    memory_mean_bytes: Column
    memory_peak_bytes: Column
    memory_requested_bytes: Column
    memory_limit_bytes: Column
    memory_allocatable_bytes: Column
    gpus_requested: Column
    gpus_allocatable: Column
    nodes: Column

    @property
    def is_empty(self) -> bool:
        return not self.hours

    @property
    def has_usage(self) -> bool:
        return any(self.coverage)


_FIELDS = {
    "coverage": Field.COVERAGE,
    "cpu_mean_m": Field.CPU_MEAN,
    "cpu_peak_m": Field.CPU_PEAK,
    "cpu_requested_m": Field.CPU_REQUEST,
    "cpu_limit_m": Field.CPU_LIMIT,
    "cpu_allocatable_m": Field.CPU_ALLOCATABLE,
    "cpu_throttled_share": Field.THROTTLED,
    "memory_mean_bytes": Field.MEMORY_MEAN,
    "memory_peak_bytes": Field.MEMORY_PEAK,
    "memory_requested_bytes": Field.MEMORY_REQUEST,
    "memory_limit_bytes": Field.MEMORY_LIMIT,
    "memory_allocatable_bytes": Field.MEMORY_ALLOCATABLE,
    "gpus_requested": Field.GPU_REQUEST,
    "gpus_allocatable": Field.GPU_ALLOCATABLE,
    "nodes": Field.NODES,
}


def over_time(history: History, start: datetime, end: datetime) -> UsageOverTime:
    first, last = (int((moment - history.start).total_seconds()) // HOUR for moment in (start, end))
    known = np.flatnonzero(~np.isnan(history.table).all(axis=0))
    known = known[(known >= first) & (known <= last)]
    hours = range(known[0], last + 1) if len(known) else range(0)
    table = history.table[:, hours.start : hours.stop].astype(np.float64).round(3)
    columns = {name: with_unknowns(table[field].tolist()) for name, field in _FIELDS.items()}
    return UsageOverTime([history.time_of(hour) for hour in hours], **columns)


def with_unknowns(values: list[float]) -> Column:
    return [None if math.isnan(value) else value for value in values]
