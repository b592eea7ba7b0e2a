"""Reading a cluster in full."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from monitoring.collecting.publish import publish
from monitoring.jobs.running import Run, Stopped, explain
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster, Poll

READ_TIMEOUT = timedelta(minutes=5)


def poll(cluster: Cluster, confirm: Callable[[], None] = lambda: None) -> Poll | None:
    cluster.require_pollable()
    started_at = timezone.now()
    try:
        return publish(cluster, _read(cluster, started_at), started_at, confirm=confirm)
    except Stopped:
        raise
    except Exception as error:
        _record_failure(cluster, started_at, explain(error))
        raise


def poll_job(run: Run) -> None:
    run.progress(0.1, "Reading the cluster")
    poll(run.cluster, run.confirm)


def _read(cluster: Cluster, now: datetime) -> Snapshot:
    # Imported here, since each source is slow to load and a poll needs only one.
    if cluster.origin == Cluster.Origin.DEMO:
        from monitoring.sources.demo.cluster import demo_snapshot

        return demo_snapshot(now)
    from monitoring.sources.live import read_cluster

    return read_cluster(cluster.connection, timeout=READ_TIMEOUT)


@transaction.atomic
def _record_failure(cluster: Cluster, started_at: datetime, error: str) -> None:
    if Cluster.objects.filter(pk=cluster.pk).update(error=error):
        seconds = (timezone.now() - started_at).total_seconds()
        cluster.polls.create(started_at=started_at, seconds=seconds, error=error)
