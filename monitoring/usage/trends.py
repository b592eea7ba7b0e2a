"""Outlooks: how each daily peak is developing against a capacity, for pools and for anything with a quota."""

from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Literal

import msgspec
import numpy as np

from monitoring.kube.pools import ceiling
from monitoring.kube.resources import CPU, MEMORY, Resources, gpus
from monitoring.kube.snapshot import Snapshot
from monitoring.usage.forecast import DAYS_FOR_TREND, WEEK, forecast
from monitoring.usage.histogram import Floats
from monitoring.usage.history import History, day_of
from monitoring.usage.over_time import Column, with_unknowns
from monitoring.usage.series import CLUSTER, DAY, Field, Series

GPU = "gpu"
FULL_SHARE = 0.95  # the rest is in gaps too small for a pod
HOURS_FOR_A_DAY = 18  # a day with fewer hours known may have missed its peak

Measure = Literal["requested", "used"]
State = Literal["too-early", "no-trend", "growing", "shrinking", "full"]

_PEAKS: dict[tuple[str, Measure], Field] = {
    (CPU, "requested"): Field.CPU_REQUEST_PEAK,
    (CPU, "used"): Field.CPU_PEAK,
    (MEMORY, "requested"): Field.MEMORY_REQUEST_PEAK,
    (MEMORY, "used"): Field.MEMORY_PEAK,
    (GPU, "requested"): Field.GPU_REQUEST_PEAK,
}


class Outlook(msgspec.Struct, frozen=True):
    """Daily peaks in millicores, bytes or GPUs. `peaks` end yesterday; the forecast starts today."""

    resource: str
    measure: Measure
    state: State
    capacity: float | None  # null where nothing bounds it
    first_day: date
    peaks: Column
    week_peak: float | None
    expected: list[float] = []
    low: list[float] = []
    high: list[float] = []
    per_day: float | None = None
    full_in_days: int | None = None
    earliest_full_in_days: int | None = None
    latest_full_in_days: int | None = None


class PoolTrend(msgspec.Struct, frozen=True):
    pool: str
    bound: Literal["nodes", "autoscaler", "none"]  # today's nodes, or the autoscaler's maximum if it has one
    outlooks: list[Outlook]  # the most pressing first


class Trends(msgspec.Struct, frozen=True):
    at: datetime | None
    pools: list[PoolTrend]  # the most pressing first


def trends_of(snapshot: Snapshot, histories: Mapping[Series, History], now: datetime) -> Trends:
    """`histories` has the cluster's and each pool's, over the same days."""
    pools = []
    for pool in snapshot.pools:
        history = histories[Series.of_pool(pool.name)]
        room = ceiling(pool, [node.allocatable for node in snapshot.nodes_by_pool.get(pool.name, [])])
        if found := outlooks(history, histories[CLUSTER], room, now):
            pools.append(
                PoolTrend(
                    pool.name, "nodes" if not pool.autoscaler else "autoscaler" if room else "none", found
                )
            )
    return Trends(now, sorted(pools, key=lambda trend: urgency(trend.outlooks[0])))


def outlooks(
    history: History, cluster: History, capacity: Resources, now: datetime, only: Measure | None = None
) -> list[Outlook]:
    """Of each figure that the history has. The cluster's history says which days were observed."""
    bounds = {CPU: capacity.get(CPU), MEMORY: capacity.get(MEMORY), GPU: gpus(capacity) or None}
    found = [
        _outlook(resource, measure, *_daily_peaks(history, cluster, field, day_of(now)), bounds[resource])
        for (resource, measure), field in _PEAKS.items()
        if only in (None, measure) and history.highest(field)
    ]
    return sorted(found, key=urgency)


def urgency(outlook: Outlook) -> tuple[float, bool, float]:
    """Sorts the most pressing first."""
    share = (outlook.week_peak or 0) / (outlook.capacity or np.inf)
    return (
        np.inf if outlook.full_in_days is None else outlook.full_in_days,
        outlook.state != "growing",
        -share,
    )


def _daily_peaks(history: History, cluster: History, field: Field, today: int) -> tuple[int, Floats]:
    """The first day that is known, and each day's peak from then until yesterday."""
    hours, observed = (one.split(today)[0].hourly(field).reshape(-1, 24) for one in (history, cluster))
    complete = (~np.isnan(observed)).sum(axis=1) >= HOURS_FOR_A_DAY
    peaks = np.where(complete, np.fmax.reduce(hours.astype(np.float64), axis=1), np.nan)
    known = np.flatnonzero(~np.isnan(peaks))
    first = int(known[0]) if len(known) else len(peaks)
    return history.first_day + first, peaks[first:]


def _outlook(
    resource: str, measure: Measure, first_day: int, peaks: Floats, capacity: float | None
) -> Outlook:
    known = peaks[~np.isnan(peaks)]
    week_peak = max(
        (peak for peak in with_unknowns(peaks[-WEEK:].tolist()) if peak is not None), default=None
    )
    start = datetime.fromtimestamp(first_day * DAY, UTC).date()
    outlook = Outlook(
        resource, measure, "too-early", capacity, start, with_unknowns(peaks.tolist()), week_peak
    )
    full = FULL_SHARE * capacity if capacity else np.inf
    changes: dict[str, object] = {}
    if made := forecast(peaks):
        days = made.days_until(full)
        changes |= zip(("earliest_full_in_days", "full_in_days", "latest_full_in_days"), days, strict=True)
        changes |= {name: getattr(made, name).round(2).tolist() for name in ("expected", "low", "high")}
        if made.per_day:
            changes |= {"state": "growing" if made.per_day > 0 else "shrinking", "per_day": made.per_day}
        elif len(known) >= DAYS_FOR_TREND:
            changes["state"] = "no-trend"
    # One busy day is a spike, not a full pool.
    if np.count_nonzero(peaks[-WEEK:] >= full) >= 2:
        changes |= {"state": "full", "full_in_days": 0, "earliest_full_in_days": 0, "latest_full_in_days": 0}
    return msgspec.structs.replace(outlook, **changes)
