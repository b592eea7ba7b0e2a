"""Planning again without a poll."""

from monitoring.jobs.queue import enqueue
from monitoring.models import Cluster
from monitoring.registry import job_kinds


def replan(cluster: Cluster) -> None:
    """After rates or prices change. An imported cluster has no next poll to wait for."""
    for kind in job_kinds().values() if cluster.polled_at else ():
        if kind.after_poll and kind.queue == "plan":
            enqueue(kind.name, cluster)
