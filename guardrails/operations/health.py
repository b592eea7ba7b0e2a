"""Health checks, which need no login and so name no cluster."""

from datetime import datetime, timedelta

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.utils import timezone

from monitoring.models import Cluster, Job
from monitoring.registry import job_kinds

STALLED_AFTER = timedelta(minutes=2)
_NO_DATABASE = "The database is unreachable or not migrated."


def _answer(problems: list[str]) -> JsonResponse:
    return JsonResponse({"status": " ".join(problems) or "ok"}, status=503 if problems else 200)


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        Cluster.objects.exists()
    except DatabaseError:
        return _answer([_NO_DATABASE])
    return _answer([])


@login_not_required
def readyz(request: HttpRequest) -> JsonResponse:
    try:
        return _answer(_stalls(timezone.now()))
    except DatabaseError:
        return _answer([_NO_DATABASE])


def _stalls(now: datetime) -> list[str]:
    """A queue has stalled when a job waits in it and nothing has started or is running: busy is not dead."""
    queue_of = {name: kind.queue for name, kind in job_kinds().items()}
    jobs, since = Job.objects.filter(kind__in=list(queue_of)), now - STALLED_AFTER
    active = jobs.filter(lease_until__gt=now) | jobs.filter(started_at__gt=since)
    working = {queue_of[kind] for kind in active.values_list("kind", flat=True).distinct()}
    waiting = jobs.filter(due_at__lt=since, lease=None) | jobs.filter(lease_until__lt=since)
    stalled = sorted({queue_of[kind] for kind in waiting.values_list("kind", flat=True).distinct()} - working)
    if stalled and not working and not waiting.exclude(sent_at=None).exists():
        return ["No job is being handed out: check beat and Redis."]
    return [f"No worker takes the jobs of the {queue} queue." for queue in stalled]
