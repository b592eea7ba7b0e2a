"""Reading usage history, for planners, pages and the API. The hour in progress is always included."""

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime, timedelta

import msgspec
from django.utils import timezone

from monitoring.collecting import rollups
from monitoring.collecting.folding import fold_samples
from monitoring.models import Cluster
from monitoring.models.usage import OpenHour, UsageDay
from monitoring.usage.history import History, day_of
from monitoring.usage.ledger import Ledger
from monitoring.usage.over_time import UsageOverTime, over_time
from monitoring.usage.rollup import Rollup
from monitoring.usage.series import Level, Series


def backfill(cluster: Cluster, ledger: Ledger) -> None:
    """Replaces the hours that the ledger covers; it never adds to them."""
    rollups.store(cluster, ledger.rollups())


def container_histories(
    cluster: Cluster, now: datetime, days: int | None = None
) -> Iterator[tuple[Series, History]]:
    """For jobs, since it first folds the newest samples. Only a batch is in memory at a time."""
    fold_samples(cluster)
    return _read(cluster, rollups.known_series(cluster, level="container"), now, days)


def level_histories(
    cluster: Cluster, level: Level, now: datetime, days: int | None = None
) -> dict[Series, History]:
    """Every namespace, pool or node that has history, those that are gone too."""
    return dict(_read(cluster, rollups.known_series(cluster, level=level), now, days))


def histories(
    cluster: Cluster, wanted: Collection[Series], now: datetime, days: int | None = None
) -> dict[Series, History]:
    """A history for each of these series, empty if nothing is known of it."""
    filters = {
        f"{field}__in": {getattr(one, field) for one in wanted} for field in ("level", "namespace", "name")
    }
    known = rollups.known_series(cluster, **filters)
    found = dict(_read(cluster, {series: known[series] for series in wanted if series in known}, now, days))
    return {series: found.get(series) or History.of({}, _span(now, days)) for series in wanted}


def chart_data(cluster: Cluster, series: Series, days: int = 7) -> UsageOverTime:
    now = cluster.now or timezone.now()
    return over_time(histories(cluster, [series], now, days)[series], now - timedelta(days=days), now)


def _span(now: datetime, days: int | None) -> range | None:
    """Today, and this many whole days before it."""
    return None if days is None else range(day_of(now) - days, day_of(now) + 1)


def _read(
    cluster: Cluster, ids: Mapping[Series, int], now: datetime, days: int | None
) -> Iterator[tuple[Series, History]]:
    span = _span(now, days)
    open_day, open_hour = _open_hour(cluster)
    rows = UsageDay.objects.filter(day__gte=span.start) if span else UsageDay.objects.all()
    for batch in rollups.batches(list(ids.items())):
        loaded: dict[int, dict[int, bytes | memoryview]] = {pk: {} for _, pk in batch}
        for pk, day, packed in rows.filter(series__in=loaded).values_list("series", "day", "packed"):
            loaded[pk][day] = packed
        for series, pk in batch:
            # Unpacked one series at a time, so that it is still in the processor's cache when it is used.
            by_day = {day: Rollup.unpack(packed) for day, packed in loaded[pk].items()}
            if pk in open_hour:
                newest = Rollup.unpack(open_hour[pk])
                by_day[open_day] = by_day[open_day].replaced_by(newest) if open_day in by_day else newest
            if by_day:
                yield series, History.of(by_day, span)


def _open_hour(cluster: Cluster) -> tuple[int, dict[int, memoryview]]:
    row = OpenHour.objects.filter(cluster=cluster).values_list("hour", "packed").first()
    return (row[0] // 24, msgspec.msgpack.decode(row[1], type=dict[int, memoryview])) if row else (0, {})
