"""Creates the demo cluster with a past, through the pipeline that real clusters use."""

from datetime import datetime, timedelta

import numpy as np
from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string
from msgspec.structs import replace

from monitoring import registry
from monitoring.checks.facts import Activity
from monitoring.checks.runtimes import find_runtimes
from monitoring.collecting import history, runtimes, sampling, snapshots
from monitoring.collecting.publish import publish
from monitoring.jobs.queue import job_key
from monitoring.kube.codec import pack
from monitoring.kube.pods import Ref
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster
from monitoring.sources.demo.cluster import demo_snapshot
from monitoring.sources.demo.layout import replicas
from monitoring.sources.demo.usage import demo_samples, tracks
from monitoring.usage.tracks import replay

NAME = "demo"
HISTORY = timedelta(days=30)
STEP = timedelta(minutes=15)
SNAPSHOT_DAYS = 7
RECENT_MINUTES = 15  # enough for the overload check


@transaction.atomic
def create() -> Cluster:
    now = timezone.now()
    cluster = Cluster.objects.create(name=_free_name(), origin=Cluster.Origin.DEMO)
    snapshot = demo_snapshot(now)
    _add_history(cluster, now)
    _add_past_snapshots(cluster, now)
    _add_recent_minutes(cluster, snapshot, now)
    runtimes.record(cluster, snapshot, _activity_so_far(snapshot, now))
    for area in registry.areas():
        for hook in area.demo:
            import_string(hook)(cluster)
    publish(cluster, snapshot, now)
    # That was its first poll. A second one straight away would run every planner twice.
    next_poll = now + timedelta(minutes=cluster.poll_minutes)
    cluster.jobs.create(key=job_key("poll", cluster.pk), kind="poll", finished_at=now, due_at=next_poll)
    return cluster


def _free_name() -> str:
    """A real cluster may well be called demo."""
    taken = set(Cluster.objects.values_list("name", flat=True))
    candidates = [NAME, *(f"{NAME}-{number}" for number in range(2, len(taken) + 2))]
    return next(name for name in candidates if name not in taken)


def _add_history(cluster: Cluster, now: datetime) -> None:
    end = now.replace(minute=0, second=0, microsecond=0)
    seconds = np.arange((end - HISTORY).timestamp(), end.timestamp(), STEP.total_seconds())
    containers, nodes = tracks(seconds, now)
    snapshot = demo_snapshot(now, every_job=True)
    history.backfill(cluster, replay(snapshot, end - HISTORY, STEP.seconds, containers, nodes))


def _add_past_snapshots(cluster: Cluster, now: datetime) -> None:
    """One each day, in turn at noon and while the nightly jobs run."""
    midnight = now.replace(hour=0, minute=5, second=0, microsecond=0)
    for days in range(SNAPSHOT_DAYS, 0, -1):
        at = midnight - timedelta(days=days) + timedelta(hours=12 * (days % 2))
        snapshots.store(cluster, pack(demo_snapshot(at)), at)


def _add_recent_minutes(cluster: Cluster, snapshot: Snapshot, now: datetime) -> None:
    times = [now - timedelta(minutes=ago) for ago in range(RECENT_MINUTES, 0, -1)]
    for sample in demo_samples(times):
        sampling.record(cluster, replace(snapshot, at=sample.at, usage=sample))


def _activity_so_far(snapshot: Snapshot, now: datetime) -> dict[Ref, Activity]:
    """What sampling every minute would have seen of the idle runtimes."""
    idle_hours = {(replica.app.namespace, replica.name): replica.app.idle_hours for replica in replicas()}
    seen = {}
    for runtime in find_runtimes(snapshot):
        if hours := idle_hours[runtime.ref.namespace, runtime.pods[0].name]:
            since = now - timedelta(hours=hours)
            seen[runtime.ref] = Activity(busy_at=since, quiet=((since, now),))
    return seen
