"""Usage samples and their history."""

from collections.abc import Callable
from datetime import timedelta
from typing import TYPE_CHECKING

from monitoring.checks.facts import RecentNodeUsage
from monitoring.registry import Area, JobKind

if TYPE_CHECKING:
    from monitoring.models import Cluster


def _while_polled(interval: timedelta) -> "Callable[[Cluster], timedelta | None]":
    return lambda cluster: interval if cluster.poll_interval and cluster.polled_at else None


AREA = Area(
    jobs=[
        JobKind(
            "sample",
            "Sample usage",
            "monitoring.collecting.sampling.sample_job",
            "sample",
            deadline=timedelta(minutes=2),
            every_for=_while_polled(timedelta(minutes=1)),
        ),
        JobKind(
            "fold",
            "Fold usage samples",
            "monitoring.collecting.folding.fold_job",
            "collect",
            every_for=_while_polled(timedelta(minutes=5)),
            after_poll=True,
        ),
        JobKind(
            "expire-history",
            "Delete old history",
            "monitoring.collecting.history_retention.expire_job",
            "plan",
            every=timedelta(days=1),
        ),
    ],
    facts={RecentNodeUsage: "monitoring.collecting.sampling.recent_node_usage"},
)
