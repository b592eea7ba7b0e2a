"""Forecasts, computed after each poll, and the usual week."""

import msgspec
from django.db import transaction
from django.utils import timezone

from monitoring.collecting import snapshots
from monitoring.collecting.history import histories
from monitoring.jobs.running import Run
from monitoring.models import Cluster, StoredTrends
from monitoring.time_zones import zone_of
from monitoring.usage.forecast import WINDOW_DAYS
from monitoring.usage.history import History
from monitoring.usage.series import CLUSTER, Series
from monitoring.usage.trends import Trends, trends_of
from monitoring.usage.week import UsualWeek, usual_week

JOB = "trends"
WEEK_DAYS = 28  # the days that make up the usual week


def trends_job(run: Run) -> None:
    cluster = run.cluster
    snapshot, now = snapshots.latest(cluster), cluster.now or timezone.now()
    wanted = [CLUSTER, *(Series.of_pool(pool.name) for pool in snapshot.pools)]
    packed = msgspec.msgpack.encode(trends_of(snapshot, histories(cluster, wanted, now, WINDOW_DAYS), now))
    with transaction.atomic():
        run.confirm()
        StoredTrends.objects.update_or_create(cluster=cluster, defaults={"packed": packed})


def stored_trends(cluster: Cluster) -> Trends:
    packed = StoredTrends.objects.filter(cluster=cluster).values_list("packed", flat=True).first()
    return msgspec.msgpack.decode(packed, type=Trends) if packed else Trends(None, [])


def recent_weeks(cluster: Cluster, series: Series) -> History:
    return histories(cluster, [series], cluster.now or timezone.now(), WEEK_DAYS)[series]


def week_of(cluster: Cluster, series: Series, time_zone: str = "UTC") -> UsualWeek:
    return usual_week(recent_weeks(cluster, series), zone_of(time_zone))
