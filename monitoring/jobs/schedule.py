"""When each job is due."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Case, QuerySet, When

from monitoring.jobs.queue import job_key
from monitoring.jobs.running import finish, interval_of
from monitoring.models import Cluster, Job
from monitoring.registry import job_kinds

INTERRUPTED = "The job was interrupted: its worker stopped, or it ran out of time."


def due(now: datetime) -> QuerySet[Job]:
    """Brings the table up to date, and returns what should start, in order."""
    _recover_lost(now)
    _arm_recurring(now)
    waiting = Job.objects.filter(due_at__lte=now, lease=None, kind__in=list(job_kinds()))
    # A newly added cluster's plans must not wait for the demo's.
    demo_last = Case(When(cluster__origin=Cluster.Origin.DEMO, then=1), default=0)
    return waiting.only("kind", "awaited").order_by("-awaited", demo_last, "due_at")


def _recover_lost(now: datetime) -> None:
    expired = Job.objects.filter(lease_until__lt=now)
    for pk in list(expired.values_list("pk", flat=True)):
        with transaction.atomic():
            # A worker in a long transaction looks lost until it commits, so look again under the lock.
            if job := expired.select_for_update().filter(pk=pk).first():
                finish(job, error=INTERRUPTED, lost=True)


def _arm_recurring(now: datetime) -> None:
    clusters = list(Cluster.objects.all())
    wanted: dict[str, tuple[str, Cluster | None, timedelta]] = {}
    for kind in job_kinds().values():
        for cluster in clusters if kind.every_for else [None]:
            if interval := interval_of(kind, cluster):
                wanted[job_key(kind.name, cluster.pk if cluster else None)] = (kind.name, cluster, interval)
    idle = Job.objects.filter(lease=None)
    for key, due_at, lease, failures in Job.objects.filter(once=False).values_list(
        "key", "due_at", "lease", "failures"
    ):
        if (entry := wanted.pop(key, None)) and not lease:
            latest = now + entry[2]
            # Its last turn was cancelled, or the interval has become shorter.
            if due_at is None or (due_at > latest + entry[2] / 10 and not failures):
                idle.filter(key=key, due_at=due_at).update(due_at=latest)
    new = [Job(key=key, kind=name, cluster=cluster, due_at=now) for key, (name, cluster, _) in wanted.items()]
    Job.objects.bulk_create(new, ignore_conflicts=True)
