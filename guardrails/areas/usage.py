"""Usage samples and their history."""

from collections.abc import Callable
from datetime import timedelta
from typing import TYPE_CHECKING

from monitoring.checks.facts import DeviceActivity, RecentNodeUsage
from monitoring.registry import Area, JobKind, MenuItem

if TYPE_CHECKING:
    from monitoring.models import Cluster


def _while_polled(interval: timedelta) -> "Callable[[Cluster], timedelta | None]":
    return lambda cluster: interval if cluster.poll_interval and cluster.polled_at else None


def _with_prometheus(cluster: "Cluster") -> timedelta | None:
    # Each turn reads the hours that have ended since the last, so most turns ask nothing.
    connected = any(source.kind == "prometheus" for source in cluster.sources.all())
    return timedelta(minutes=15) if cluster.polled_at and connected else None


AREA = Area(
    jobs=[
        JobKind(
            "sample",
            "Sample usage",
            "monitoring.collecting.sampling.sample_job",
            "sample",
            deadline=timedelta(minutes=2),
            every_for=_while_polled(timedelta(minutes=1)),
            by_the_clock=True,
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
        JobKind(
            "read-prometheus",
            "Read history from Prometheus",
            "monitoring.collecting.prometheus_history.read_job",
            "collect",
            deadline=timedelta(minutes=30),
            every_for=_with_prometheus,
        ),
        JobKind(
            "test-prometheus",
            "Test Prometheus",
            "monitoring.collecting.prometheus.connection_test_job",
            "collect",
            deadline=timedelta(minutes=3),
        ),
        JobKind(
            "trends", "Forecast capacity", "monitoring.collecting.trends.trends_job", "plan", after_poll=True
        ),
    ],
    facts={
        RecentNodeUsage: "monitoring.collecting.sampling.recent_node_usage",
        DeviceActivity: "monitoring.collecting.prometheus.device_activity",
    },
    menu=[MenuItem("Trends", "trends", "Observe"), MenuItem("Prometheus", "prometheus", "Manage", "admin")],
    pages=["monitoring.views.trends"],
    api=["monitoring.api.usage"],
)
