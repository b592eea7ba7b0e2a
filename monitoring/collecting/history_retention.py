"""Deletes usage history that is past its retention."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Exists, OuterRef
from django.utils import timezone

from monitoring.collecting import snapshots
from monitoring.jobs.running import Run
from monitoring.models import Cluster
from monitoring.models.usage import UsageDay
from monitoring.usage.series import DAY

SUMMARY_LEVELS = ("namespace", "pool", "cluster")


def expire_job(run: Run) -> None:
    for cluster in Cluster.objects.all():
        expire(cluster)


def expire(cluster: Cluster) -> None:
    # Ages count from the last poll, so an imported or unreachable cluster keeps what it has.
    if (polled := cluster.observed_at) is None:
        return
    newest = min(polled, timezone.now())
    today = int(newest.timestamp()) // DAY
    days = UsageDay.objects.filter(series__cluster=cluster)
    days.filter(day__lt=today - settings.SUMMARY_HISTORY_DAYS, series__level__in=SUMMARY_LEVELS).delete()
    days.filter(day__lt=today - settings.HISTORY_DAYS).exclude(series__level__in=SUMMARY_LEVELS).delete()
    cluster.oom_kills.filter(at__lt=newest - timedelta(days=settings.HISTORY_DAYS)).delete()
    cluster.interims.filter(after__lt=newest - snapshots.DAILY_FOR).delete()
    # A new series has no row until its first hour ends.
    cluster.usage_series.filter(added_at__lt=timezone.now() - timedelta(days=1)).exclude(
        Exists(UsageDay.objects.filter(series=OuterRef("pk")))
    ).delete()
