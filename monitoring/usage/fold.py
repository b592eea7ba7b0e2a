"""Turns timestamped readings into daily rollups, for many series at once."""

from collections.abc import Mapping

import numpy as np

from monitoring.kube.resources import CPU, MEMORY
from monitoring.usage.histogram import Floats, Integers, bucket_of
from monitoring.usage.rollup import FIELDS, NEWEST_FLAG, Rollup
from monitoring.usage.series import DAY, HOUR, Field

Days = dict[int, Rollup]  # by days since 1970, in UTC

_KEYS = 2 * NEWEST_FLAG


def fold(
    series: Integers,
    at: Integers,
    cpu_m: Floats | Integers,
    memory_bytes: Floats | Integers,
    *,
    interval: float | Floats | Integers,
    figures: Mapping[Field, Floats] | None = None,
    per_replica: bool = True,
) -> dict[int, Days]:
    """The rollups of each series number.

    The arrays have one entry per reading, in any order, with NaN for unknown. `at` is in Unix seconds, and
    `interval` is how many seconds a reading stands for. A series' readings in one interval are its replicas.
    `figures` adds further fields, or better peaks. Without `per_replica` the readings are totals, which get
    no histograms.
    """
    if not len(at):
        return {}
    at = at.astype(np.int64, copy=False)
    day = at // DAY
    first_day, span = int(day.min()), int(np.ptp(day)) + 1
    rows, row = _ranks(series.astype(np.int64) * span + (day - first_day))
    cell = row * 24 + at % DAY // HOUR
    usage = {CPU: np.asarray(cpu_m, np.float64), MEMORY: np.asarray(memory_bytes, np.float64)}
    columns = {Field.of(name, "peak"): values for name, values in usage.items()}
    columns |= {Field.of(name, "mean"): values for name, values in usage.items()}

    hourly = np.full((len(rows), FIELDS, 24), np.nan, np.float32)
    for field, values in {**columns, **(figures or {})}.items():
        hourly[:, field] = (_peaks if field.is_peak else _means)(cell, values, len(rows))
    read = ~(np.isnan(usage[CPU]) & np.isnan(usage[MEMORY]))
    seconds = np.broadcast_to(np.asarray(interval, np.float64), at.shape)
    hourly[:, Field.COVERAGE], replicas = _coverage(cell[read], at[read], seconds[read], len(rows))
    keys: Integers = np.empty(0, np.int64)
    weights = keys
    if per_replica:
        hourly[:, Field.REPLICAS] = replicas
        last_hour = 23 - (replicas[:, ::-1] > 0).argmax(axis=1)
        keys, weights = _histograms(
            row * _KEYS + (cell % 24 == last_hour[row]) * NEWEST_FLAG, usage[CPU], seconds
        )

    bounds = keys.searchsorted(np.arange(len(rows) + 1) * _KEYS).tolist()
    keys = keys % _KEYS
    folded: dict[int, Days] = {}
    for index, code in enumerate(rows.tolist()):
        entries = slice(bounds[index], bounds[index + 1])
        days = folded.setdefault(code // span, {})
        days[first_day + code % span] = Rollup(hourly[index], keys[entries], weights[entries])
    return folded


def _ranks(codes: Integers) -> tuple[Integers, Integers]:
    """The distinct codes, and each entry's place among them. Counting beats sorting where codes are dense."""
    if codes.max(initial=0) > 4 * len(codes):
        return np.unique(codes, return_inverse=True)
    present = np.bincount(codes) > 0
    return np.flatnonzero(present), (present.cumsum() - 1)[codes]


def _peaks(cell: Integers, values: Floats, rows: int) -> Floats:
    exact = np.full(rows * 24, np.nan)
    np.fmax.at(exact, cell, np.asarray(values, np.float64))
    stored = exact.astype(np.float32)
    return np.where(stored < exact, np.nextafter(stored, np.float32(np.inf)), stored).reshape(rows, 24)


def _means(cell: Integers, values: Floats, rows: int) -> Floats:
    known = ~np.isnan(values)
    if not known.all():
        cell, values = cell[known], values[known]
    return _ratio(np.bincount(cell, values, rows * 24), np.bincount(cell, minlength=rows * 24))


def _coverage(cell: Integers, at: Integers, seconds: Floats, rows: int) -> tuple[Floats, Floats]:
    """Each hour's share with readings, and its readings per interval."""
    _, first = np.unique(cell * HOUR + (at % HOUR / seconds).astype(np.int64), return_index=True)
    covered = np.bincount(cell[first], seconds[first], rows * 24)
    coverage = np.where(covered > 0, np.minimum(covered / HOUR, 1), np.nan)
    return coverage.reshape(rows, 24), _ratio(np.bincount(cell, seconds, rows * 24), covered)


def _ratio(sums: Floats | Integers, counts: Floats | Integers) -> Floats:
    ratio: Floats = np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0)
    return ratio.reshape(-1, 24)


def _histograms(base: Integers, cpu: Floats, seconds: Floats) -> tuple[Integers, Integers]:
    """Sorted keys, each holding its row, and the seconds that they weigh."""
    known = ~np.isnan(cpu)
    keys, entry = _ranks(base[known] + bucket_of(cpu[known]))
    return keys, np.ceil(np.bincount(entry, seconds[known])).astype(np.int64)
