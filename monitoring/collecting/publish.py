"""The one way in for a snapshot, whether polled, imported or generated."""

from collections.abc import Callable
from datetime import datetime

import msgspec
from django.db import transaction
from django.utils import timezone

from monitoring import registry
from monitoring.collecting import judging, runtimes, sampling, snapshots, state
from monitoring.jobs.queue import enqueue
from monitoring.kube.codec import pack
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster, Poll


def publish(
    cluster: Cluster,
    snapshot: Snapshot,
    read_at: datetime | None = None,
    *,
    note: str = "",
    confirm: Callable[[], None] = lambda: None,
) -> Poll | None:
    """Publishes all of it or none. Returns None if a later reading was published meanwhile."""
    read_at = read_at or timezone.now()
    if cluster.polled_at and cluster.polled_at > read_at:
        return None
    # Usage and runtime activity are recorded every minute anyway, and the checks read them.
    sampling.record(cluster, snapshot)
    runtimes.record(cluster, snapshot)
    verdicts = judging.judge(cluster, snapshot, "sample", "poll")
    tables = state.tables_of(cluster, snapshot)
    packed = pack(snapshot)
    with transaction.atomic():
        judging.lock_for_verdicts(cluster)
        confirm()
        if cluster.polled_at and cluster.polled_at > read_at:
            return None
        snapshots.store(cluster, packed, read_at)
        state.replace(cluster, tables)
        judging.store_verdicts(cluster, verdicts, read_at)
        _describe(cluster, snapshot, read_at)
        for kind in registry.job_kinds().values():
            if kind.after_poll:
                enqueue(kind.name, cluster)
        return cluster.polls.create(
            started_at=read_at,
            seconds=(timezone.now() - read_at).total_seconds(),
            nodes=len(snapshot.nodes) if snapshot.knows("Node") else None,
            pods=len(snapshot.pods) if snapshot.knows("Pod") else None,
            gaps=cluster.gaps,
            note=note,
        )


def _describe(cluster: Cluster, snapshot: Snapshot, read_at: datetime) -> None:
    Cluster.objects.filter(pk=cluster.pk).update(
        polled_at=read_at,
        observed_at=snapshot.at,
        sampled_at=snapshot.usage.at,
        version=snapshot.version,
        gaps=msgspec.to_builtins(snapshot.gaps),
        only_namespaces=snapshot.only_namespaces,
        error="",
    )
    cluster.refresh_from_db()
