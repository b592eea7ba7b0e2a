"""Usage between polls: one reading of the cluster a minute. Polls import this, so it stays clear of numpy."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta

import msgspec
from django.db import transaction
from django.utils import timezone
from msgspec.structs import replace

from monitoring.checks.facts import RECENT_USAGE_SPAN, RecentNodeUsage
from monitoring.collecting import interims, judging, oom_kills, runtimes, snapshots, state
from monitoring.errors import SourceError
from monitoring.jobs.running import Run
from monitoring.kube.metrics import Reading, Sample
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster
from monitoring.usage.minute import minute_of

LEAST_PATIENCE = timedelta(seconds=10)


def record(cluster: Cluster, snapshot: Snapshot) -> None:
    """Keeps this moment's usage and requests for the next fold. One reading a minute counts."""
    if snapshot.at is None:
        return
    oom_kills.remember(cluster, oom_kills.kills_in(snapshot.pods), snapshot.at)
    minute = _minute(snapshot.at)
    # The metrics API repeats its last reading until it has a new one.
    if (
        snapshot.usage.at
        and cluster.usage_samples.filter(read_at=snapshot.usage.at, minute__lt=minute).exists()
    ):
        snapshot = replace(snapshot, usage=Sample())
    nodes, packed = msgspec.msgpack.encode(snapshot.usage.nodes), minute_of(snapshot).pack()
    with transaction.atomic():
        cluster.lock()
        cluster.usage_samples.filter(minute=minute).delete()
        cluster.usage_samples.create(minute=minute, read_at=snapshot.usage.at, nodes=nodes, packed=packed)


def sample_job(run: Run) -> dict[str, float]:
    cluster, now = run.cluster, timezone.now()
    polled_at, polled = cluster.polled_at, snapshots.latest(cluster)
    sample = _read(cluster, polled, now, _patience(run.job.result))
    took = timezone.now() - now
    churn = interims.advance(cluster, polled, sample)
    read = {"NodeMetrics": sample.nodes, "PodMetrics": sample.pods}
    gaps = {kind: gap for kind, gap in polled.gaps.items() if not read.get(kind)}
    polled = replace(polled, at=now, usage=sample, gaps=gaps)
    if sample.at:
        record(cluster, churn.applied_to(polled))
    # A pod that has left the metrics may only be restarting, so its findings wait for a poll.
    current = replace(churn, gone=frozenset()).applied_to(polled)
    runtimes.record(cluster, current)
    verdicts = judging.judge(cluster, current, "sample")
    with transaction.atomic():
        cluster.lock()
        run.confirm()
        state.refresh_node_usage(cluster, sample)
        # Verdicts on the previous poll's nodes and pods would reopen what a newer poll has just resolved.
        if cluster.polled_at == polled_at:
            judging.store_verdicts(cluster, verdicts, now)
    return {"read_seconds": round(took.total_seconds(), 2)}


def _patience(last: dict[str, float] | None) -> timedelta:
    """A quick cluster that starts to hang is given up early, since other clusters' samples wait behind it."""
    if last is None:  # the first sample, or the one after a failure
        return interims.READ_TIMEOUT
    return min(LEAST_PATIENCE + timedelta(seconds=2 * round(last["read_seconds"])), interims.READ_TIMEOUT)


def recent_node_usage(cluster: Cluster, snapshot: Snapshot) -> RecentNodeUsage | None:
    if snapshot.at is None:
        return None
    span = _minute(snapshot.at - RECENT_USAGE_SPAN), _minute(snapshot.at)
    readings = defaultdict(list)
    for minute, nodes in (
        cluster.usage_samples.filter(minute__range=span).order_by("minute").values_list("minute", "nodes")
    ):
        # By our clock, like the snapshot: the cluster's own may be off.
        at = snapshot.at if minute == span[1] else datetime.fromtimestamp(minute * 60, UTC)
        for name, reading in msgspec.msgpack.decode(nodes, type=dict[str, Reading]).items():
            readings[name].append((at, reading))
    return RecentNodeUsage(dict(readings))


def _minute(moment: datetime) -> int:
    return int(moment.timestamp()) // 60


def _read(cluster: Cluster, polled: Snapshot, now: datetime, timeout: timedelta) -> Sample:
    # Imported here, since each source is slow to load and a cluster needs only one.
    if cluster.origin == Cluster.Origin.DEMO:
        from monitoring.sources.demo.usage import demo_sample

        return demo_sample(now)
    from monitoring.sources.live import read_usage

    try:
        return read_usage(cluster.connection, timeout=timeout)
    except SourceError:
        if polled.knows("PodMetrics") or polled.knows("NodeMetrics"):
            raise
        return Sample()  # the pages already say that metrics are missing, and runtimes have other signals
