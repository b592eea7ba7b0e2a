"""When a cluster's data can't be trusted to be fresh."""

from datetime import timedelta

from django.utils import timezone

from monitoring.kube.wording import duration
from monitoring.models import Cluster

FAILURES_IN_A_ROW = 3  # a failed poll is repeated after 1 and then 2 minutes
FIRST_POLL_WITHIN = timedelta(minutes=30)
CALM_FOR = timedelta(minutes=30)


def trouble_of(cluster: Cluster) -> str:
    """A sentence that any tenant may read, or nothing."""
    if cluster.poll_interval is None:
        return ""
    now = timezone.now()
    overdue = cluster.is_stale or (cluster.polled_at is None and now - cluster.created_at > FIRST_POLL_WITHIN)
    if not (overdue or (cluster.error and _keeps_failing(cluster))):
        return ""
    cause = "Its last poll failed" if cluster.error else "It is not being polled"
    if cluster.polled_at is None:
        return f"{cause}, and it has never been read."
    return f"{cause}, so its findings are {duration(now - cluster.polled_at)} old."


def advice_for(cluster: Cluster) -> str:
    """For those who may read the poll history."""
    if cluster.error:
        return f"Check its credentials and its API server. The poll said: {cluster.error[:500]}"
    return "Check that the workers and beat are running."


def failed_lately(cluster: Cluster) -> bool:
    return cluster.polls.filter(started_at__gt=timezone.now() - CALM_FOR).exclude(error="").exists()


def _keeps_failing(cluster: Cluster) -> bool:
    latest = cluster.polls.values_list("error", flat=True)[:FAILURES_IN_A_ROW]
    return sum(map(bool, latest)) == FAILURES_IN_A_ROW
