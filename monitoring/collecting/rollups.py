"""Writing rollups to their rows."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TypeVar

from django.db import transaction
from django.utils import timezone

from monitoring.models import Cluster
from monitoring.models.bulk import insert_rows, update_rows
from monitoring.models.usage import UsageDay, UsageSeries
from monitoring.usage.fold import Days
from monitoring.usage.rollup import Rollup
from monitoring.usage.series import Series

T = TypeVar("T")
Merge = Callable[[Rollup, Rollup], Rollup]

BATCH = 500  # series at a time: transactions stay short, and little is in memory


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def known_series(cluster: Cluster, **filters: object) -> dict[Series, int]:
    rows = cluster.usage_series.filter(**filters).values_list("pk", *Series._fields)
    return {Series._make(key): pk for pk, *key in rows}


@transaction.atomic
def series_ids(cluster: Cluster, wanted: Collection[Series]) -> dict[Series, int]:
    """Adds the series that are new."""
    cluster.lock()
    ids = known_series(cluster)
    if new := [series for series in wanted if series not in ids]:
        now = timezone.now()
        insert_rows(
            UsageSeries, ("cluster", "added_at", *Series._fields), ((cluster.pk, now, *key) for key in new)
        )
        ids |= known_series(cluster, pk__gt=max(ids.values(), default=0))
    return ids


def store(cluster: Cluster, rollups: Mapping[Series, Days], merge: Merge = Rollup.replaced_by) -> None:
    """Replaces the hours that these rollups know, so storing them again changes nothing."""
    ids = series_ids(cluster, rollups)
    for batch in batches(list(rollups)):
        fresh = {(ids[series], day): rollup for series in batch for day, rollup in rollups[series].items()}
        with transaction.atomic():
            cluster.lock()
            _merge_into_rows(fresh, merge)


def _merge_into_rows(fresh: dict[tuple[int, int], Rollup], merge: Merge) -> None:
    rows = UsageDay.objects.filter(series__in={key[0] for key in fresh}, day__in={key[1] for key in fresh})
    updates = [
        (merge(Rollup.unpack(packed), fresh.pop((series, day))).compacted().pack(), pk)
        for pk, series, day, packed in rows.values_list("pk", "series", "day", "packed")
        if (series, day) in fresh
    ]
    update_rows(UsageDay, ("packed",), updates)
    insert_rows(
        UsageDay, ("series", "day", "packed"), ((*key, rollup.pack()) for key, rollup in fresh.items())
    )
