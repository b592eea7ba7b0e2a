"""Back-fills history from Prometheus, and then refines each hour as it ends."""

import time
from datetime import UTC, datetime

from django.utils import timezone

from monitoring import registry
from monitoring.collecting import oom_kills, rollups, snapshots
from monitoring.collecting.folding import fold_samples
from monitoring.collecting.prometheus import READ_JOB, source_of
from monitoring.errors import ExplainedError
from monitoring.jobs.queue import enqueue
from monitoring.jobs.running import Run, Stopped
from monitoring.models import Source
from monitoring.sources.prometheus.client import Client
from monitoring.sources.prometheus.config import Prometheus
from monitoring.sources.prometheus.survey import confirm_cluster
from monitoring.sources.prometheus.usage import read_usage
from monitoring.usage.rollup import Rollup
from monitoring.usage.series import DAY, HOUR

BACKFILL_DAYS = 14
SETTLE_SECONDS = 120  # for an hour's last scrapes to arrive
TURN_SECONDS = 120  # then a long back-fill queues again, so that other work gets a turn


def read_job(run: Run) -> None:
    if (source := source_of(run.cluster)) is None:
        return
    try:
        _catch_up(run, source)
    except ExplainedError as error:
        _update(source, error=str(error))
        raise


def _catch_up(run: Run, source: Source) -> None:
    cluster, now = run.cluster, int(timezone.now().timestamp())
    end = (now - SETTLE_SECONDS) // HOUR * HOUR
    first = (end // DAY - BACKFILL_DAYS) * DAY
    start = max(first, int(source.read_at.timestamp())) if source.read_at else first
    if start >= end:
        return
    snapshot, turn_ends = snapshots.latest(cluster), time.monotonic() + TURN_SECONDS
    fold_samples(cluster)  # first, or the samples would replace what Prometheus knows better
    with Client(source.config(Prometheus)) as client:
        confirm_cluster(client, snapshot, now)
        for day in range(start // DAY * DAY, end, DAY):
            run.progress((day - first) / (end - first), f"Reading {datetime.fromtimestamp(day, UTC):%-d %B}")
            for window in read_usage(client, snapshot, max(day, start), min(day + DAY, end)):
                _update(source, error="")
                rollups.store(cluster, window.ledger.rollups(), Rollup.refined_by)
                oom_kills.remember(cluster, window.oom_kills, timezone.now())
                _update(source, read_at=datetime.fromtimestamp(window.end, UTC))
                if time.monotonic() > turn_ends and window.end < end:
                    enqueue(READ_JOB, cluster)
                    return
    if end - start > HOUR:
        # Advice should not wait for the next poll to use this much new history.
        for kind in registry.job_kinds().values():
            if kind.after_poll:
                enqueue(kind.name, cluster)


def _update(source: Source, **fields: object) -> None:
    """Stops the job if the source was changed or removed meanwhile."""
    if not Source.objects.filter(pk=source.pk, sealed=source.sealed).update(**fields):
        raise Stopped
