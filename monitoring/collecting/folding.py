"""Folds minute samples into rollups."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec
from django.db import transaction
from django.utils import timezone

from monitoring.collecting import rollups
from monitoring.jobs.running import Run
from monitoring.models import Cluster
from monitoring.models.usage import OpenHour, UsageSample
from monitoring.usage.fold import Days
from monitoring.usage.ledger import Ledger
from monitoring.usage.minute import Minute
from monitoring.usage.series import HOUR, Series
from monitoring.usage.tracks import add_minute

# Long enough for the overload check, and for a sample that is stored after its hour was folded.
KEEP_MINUTES = 60


def fold_job(run: Run) -> None:
    fold_samples(run.cluster)


def fold_samples(cluster: Cluster) -> None:
    """Folds every ended hour that has new samples, however long ago, and refreshes the hour in progress."""
    current = int(timezone.now().timestamp()) // HOUR
    samples: dict[int, list[int]] = defaultdict(list)
    unfolded, newest = set(), 0
    for pk, minute, folded in cluster.usage_samples.order_by("minute").values_list("pk", "minute", "folded"):
        samples[minute // 60].append(pk)
        newest = minute
        if not folded:
            unfolded.add(minute // 60)
    for hour in sorted(unfolded - {current}):
        rollups.store(cluster, _fold(hour, samples[hour]))
        with transaction.atomic():
            UsageSample.objects.filter(pk__in=samples[hour]).update(folded=True)
            OpenHour.objects.filter(cluster=cluster, hour=hour).delete()
    if current in samples:
        _refresh_open_hour(cluster, current, samples[current])
    # Hours go whole, since folding what is left of one would replace it with less.
    cluster.usage_samples.filter(folded=True, minute__lt=(newest - KEEP_MINUTES) // 60 * 60).delete()


def _fold(hour: int, samples: Sequence[int]) -> dict[Series, Days]:
    ledger = Ledger(hour * HOUR, 60, 60)
    for pk in samples:  # one at a time, since each is megabytes in a large cluster
        for minute, packed in UsageSample.objects.filter(pk=pk).values_list("minute", "packed"):
            add_minute(ledger, minute % 60, Minute.unpack(packed))
    return ledger.rollups()


def _refresh_open_hour(cluster: Cluster, hour: int, samples: Sequence[int]) -> None:
    if OpenHour.objects.filter(cluster=cluster, last_sample=max(samples)).exists():
        return
    day, folded = hour // 24, _fold(hour, samples)
    ids = rollups.series_ids(cluster, folded)
    packed = msgspec.msgpack.encode({ids[series]: days[day].pack() for series, days in folded.items()})
    OpenHour.objects.update_or_create(
        cluster=cluster, defaults={"hour": hour, "last_sample": max(samples), "packed": packed}
    )
