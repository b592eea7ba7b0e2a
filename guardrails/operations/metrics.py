"""Findings and the product's own health, for Prometheus to scrape."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Min
from django.http import HttpResponse
from django.urls import path
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from rest_framework.request import Request

from monitoring.api.base import Endpoint
from monitoring.checks.base import Severity
from monitoring.models import Cluster, Delivery, Finding, Job, User


def _gauge(
    name: str,
    meaning: str,
    labels: Sequence[str],
    rows: Iterable[tuple[Sequence[str], float | datetime | None]],
) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"guardrails_{name}", meaning, labels=labels)
    for values, value in rows:
        if value is not None:
            family.add_metric(values, value.timestamp() if isinstance(value, datetime) else value)
    return family


@dataclass
class _Visible(Collector):
    user: User

    def collect(self) -> Iterator[GaugeMetricFamily]:
        found = Finding.objects.visible_to(self.user).with_status("open")
        counts = found.values_list("cluster__name", "check_name", "severity").annotate(Count("pk"))
        yield _gauge(
            "open_findings",
            "Findings that are neither snoozed nor resolved.",
            ["cluster", "check", "severity"],
            (
                ([cluster, check, str(Severity(severity))], count)
                for cluster, check, severity, count in counts
            ),
        )
        clusters = list(Cluster.objects.visible_to(self.user).exclude(origin=Cluster.Origin.IMPORT))
        for name, meaning, values in (
            ("poll_timestamp_seconds", "The last published poll.", [c.polled_at for c in clusters]),
            ("sample_timestamp_seconds", "The last usage sample.", [c.sampled_at for c in clusters]),
            ("poll_failing", "1 if the last poll failed.", [bool(c.error) for c in clusters]),
            ("data_stale", "1 if two polls in a row are missing.", [c.is_stale for c in clusters]),
        ):
            yield _gauge(name, meaning, ["cluster"], zip(([c.name] for c in clusters), values, strict=True))
        yield from self._jobs()
        waiting = Delivery.objects.visible_to(self.user).pending()
        meaning = "Alerts and digests that no mail server or channel has taken yet."
        yield _gauge("messages_waiting", meaning, [], [([], waiting.count())])

    def _jobs(self) -> Iterator[GaugeMetricFamily]:
        now, jobs = timezone.now(), Job.objects.visible_to(self.user)
        oldest = jobs.filter(due_at__lte=now, lease=None).values_list("kind").annotate(Min("due_at"))
        waits = (([kind], (now - due_at).total_seconds()) for kind, due_at in oldest)
        yield _gauge("job_wait_seconds", "How long the oldest due job has waited.", ["kind"], waits)
        for name, meaning, chosen in (
            ("jobs_running", "Jobs that a worker holds.", jobs.filter(lease_until__gt=now)),
            ("jobs_failing", "Standing jobs whose last run failed.", jobs.filter(once=False, failures__gt=0)),
        ):
            counts = chosen.values_list("kind").annotate(Count("pk"))
            yield _gauge(name, meaning, ["kind"], (([kind], count) for kind, count in counts))


class Metrics(Endpoint):
    @extend_schema(responses={(200, "text/plain"): str})
    def get(self, request: Request) -> HttpResponse:
        """Open findings, polls and jobs that this token may see, in Prometheus's text format."""
        return HttpResponse(generate_latest(_Visible(self.user)), content_type=CONTENT_TYPE_PLAIN_0_0_4)


urlpatterns = [path("metrics/", Metrics.as_view(), name="metrics")]
