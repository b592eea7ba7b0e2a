"""When each job is due."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Case, F, Q, QuerySet, When

from monitoring.jobs.queue import job_key
from monitoring.jobs.running import finish, interval_of
from monitoring.models import Cluster, Job
from monitoring.registry import job_kinds

INTERRUPTED = "The job was interrupted: its worker stopped, the database failed, or it ran out of time."
HANGS_AFTER = timedelta(seconds=5)
HANGING_PER_SLOT = 10


def due(now: datetime) -> QuerySet[Job]:
    """Brings the table up to date, and returns what should start, in order."""
    _recover_lost(now)
    _arm_recurring(now)
    waiting = Job.objects.filter(due_at__lte=now, lease=None, kind__in=list(job_kinds()))
    # A newly added cluster's plans must not wait for the demo's.
    demo_last = Case(When(cluster__origin=Cluster.Origin.DEMO, then=1), default=0)
    return waiting.only("kind", "awaited").order_by("-awaited", demo_last, "due_at", "pk")


def rationed(jobs: QuerySet[Job]) -> Iterator[Job]:
    """Holds back the jobs that would take the slots of all the others."""
    if not jobs:
        return
    kinds = job_kinds()
    under_way = Job.objects.exclude(lease=None, sent_at=None)
    limits = {name: kind.at_once for name, kind in kinds.items() if kind.at_once}
    busy = Counter(under_way.filter(kind__in=list(limits)).values_list("kind", flat=True))
    # Those that failed slowly take turns. A share of them, so that a fleet is soon back after an outage.
    hanging = Job.objects.filter(
        Q(finished_at__gt=F("started_at") + HANGS_AFTER) | Q(lease__isnull=False),
        kind__in=[name for name, kind in kinds.items() if kind.every_for],
        failures__gt=0,
        awaited=False,
    )
    kind_of = dict(hanging.values_list("pk", "kind"))
    turns = {name: max(1, count // HANGING_PER_SLOT) for name, count in Counter(kind_of.values()).items()}
    retrying = Counter((hanging & under_way).values_list("kind", flat=True))
    for job in jobs:
        taken, allowed = (retrying, turns) if job.pk in kind_of else (busy, limits)
        taken[job.kind] += 1
        if job.kind not in allowed or taken[job.kind] <= allowed[job.kind]:
            yield job


def _recover_lost(now: datetime) -> None:
    expired = Job.objects.filter(lease_until__lt=now)
    for pk in list(expired.values_list("pk", flat=True)):
        with transaction.atomic():
            # A worker in a long transaction looks lost until it commits, so look again under the lock.
            if job := expired.select_for_update().filter(pk=pk).first():
                finish(job, error=INTERRUPTED, lost=True)


def _arm_recurring(now: datetime) -> None:
    clusters = list(Cluster.objects.only("origin", "poll_minutes", "polled_at").prefetch_related("sources"))
    wanted: dict[str, tuple[str, Cluster | None, timedelta]] = {}
    for kind in job_kinds().values():
        for cluster in clusters if kind.every_for else [None]:
            if interval := interval_of(kind, cluster):
                wanted[job_key(kind.name, cluster.pk if cluster else None)] = (kind.name, cluster, interval)
    idle = Job.objects.filter(lease=None)
    standing = Job.objects.filter(once=False, kind__in={name for name, _, _ in wanted.values()})
    for key, due_at, lease, failures in standing.values_list("key", "due_at", "lease", "failures"):
        if (entry := wanted.pop(key, None)) and not lease:
            latest = now + entry[2]
            # Its last turn was cancelled, or the interval has become shorter.
            if due_at is None or (due_at > latest + entry[2] / 10 and not failures):
                idle.filter(key=key, due_at=due_at).update(due_at=latest)
    new = [Job(key=key, kind=name, cluster=cluster, due_at=now) for key, (name, cluster, _) in wanted.items()]
    Job.objects.bulk_create(new, ignore_conflicts=True)
