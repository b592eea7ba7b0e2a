"""OOM kills, remembered after the pod is gone: samples rarely show the peak that caused one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from django.conf import settings

from monitoring.kube.pods import Pod
from monitoring.kube.resources import MEMORY
from monitoring.models import Cluster
from monitoring.models.usage import StoredOomKill
from monitoring.usage.series import OomKill, Series


def kills_in(pods: Iterable[Pod]) -> Iterator[tuple[Series, OomKill]]:
    for pod in pods:
        for status in pod.statuses:
            for end in (status.terminated, status.last_terminated):
                if end and end.reason == "OOMKilled" and end.finished_at:
                    limits = next((c.limits for c in pod.spec.containers if c.name == status.name), {})
                    limit = limits.get(MEMORY, pod.spec.pod_level_limits.get(MEMORY))
                    yield Series.of_container(pod.workload, status.name), OomKill(end.finished_at, limit)


def remember(cluster: Cluster, kills: Iterable[tuple[Series, OomKill]], now: datetime) -> None:
    oldest = now - timedelta(days=settings.HISTORY_DAYS)
    rows = [
        StoredOomKill(
            cluster=cluster, **series.workload._asdict(), container=series.container, **kill._asdict()
        )
        for series, kill in kills
        if kill.at >= oldest
    ]
    StoredOomKill.objects.bulk_create(rows, ignore_conflicts=True)


def oom_kills(cluster: Cluster) -> dict[Series, list[OomKill]]:
    """Each container's kills in retained history, oldest first."""
    kills = defaultdict(list)
    rows = cluster.oom_kills.order_by("at").values_list(
        "namespace", "kind", "name", "container", "at", "limit_bytes"
    )
    for namespace, kind, name, container, at, limit_bytes in rows:
        kills[Series("container", namespace, kind, name, container)].append(OomKill(at, limit_bytes))
    return dict(kills)
