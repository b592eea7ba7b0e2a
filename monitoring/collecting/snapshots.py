"""Stored snapshots: every hour's for a week, then one a day."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.conf import settings

from monitoring.errors import ExplainedError
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster, StoredSnapshot

HOURLY_FOR = timedelta(days=7)
DAILY_FOR = max(timedelta(days=settings.SNAPSHOT_DAYS), HOURLY_FOR)


def latest(cluster: Cluster) -> Snapshot:
    stored = cluster.snapshots.order_by("-taken_at", "-pk").first()
    if stored is None:
        raise ExplainedError(f"{cluster.name} has not been polled yet.")
    return stored.open()


def since(cluster: Cluster, start: datetime) -> Iterator[Snapshot]:
    """Oldest first, and one at a time in memory."""
    for pk in list(
        cluster.snapshots.filter(taken_at__gte=start).order_by("taken_at").values_list("pk", flat=True)
    ):
        if stored := StoredSnapshot.objects.filter(pk=pk).first():
            yield stored.open()


def store(cluster: Cluster, packed: bytes, taken_at: datetime) -> None:
    cluster.snapshots.create(taken_at=taken_at, packed=packed)
    kept: set[str] = set()
    surplus = []
    for pk, at in cluster.snapshots.order_by("-taken_at", "-pk").values_list("pk", "taken_at"):
        age = taken_at - at
        period = f"{at:%F %H}" if age <= HOURLY_FOR else f"{at:%F}"
        if period in kept or age > DAILY_FOR:
            surplus.append(pk)
        kept.add(period)
    StoredSnapshot.objects.filter(pk__in=surplus).delete()
