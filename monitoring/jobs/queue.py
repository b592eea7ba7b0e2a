"""Asking for work."""

import uuid
from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from monitoring.encryption import encrypt
from monitoring.models import Cluster, Job, User
from monitoring.models.job import JobAttachment


def job_key(kind: str, cluster_id: int | None, part: str = "") -> str:
    return f"{kind}/{cluster_id or ''}/{part}"


def find(kind: str, cluster: Cluster | None, *, part: str = "") -> Job | None:
    return Job.objects.filter(key=job_key(kind, cluster.pk if cluster else None, part)).first()


@transaction.atomic
def enqueue(
    kind: str,
    cluster: Cluster | None = None,
    arguments: Mapping[str, Any] | None = None,
    *,
    part: str = "",
    by: User | None = None,
) -> Job:
    """Run the cluster's one job of this kind (and `part`) soon; if it is running, once more afterwards."""
    now = timezone.now()
    key = job_key(kind, cluster.pk if cluster else None, part)
    job, _ = Job.objects.get_or_create(key=key, defaults={"kind": kind, "cluster": cluster})
    row = Job.objects.filter(pk=job.pk)
    # This update holds the row, so no worker can claim it before the caller's changes are committed.
    row.update(arguments=arguments or {}, cancelled=False, **({"requested_by": by} if by else {}))
    if by:
        row.filter(awaited=False).update(awaited=True, sent_at=None)  # sent again, to the front of its queue
    row.filter(Q(due_at=None) | Q(due_at__gt=now)).update(due_at=now)
    return row.get()


@transaction.atomic
def ask(
    kind: str,
    cluster: Cluster | None,
    arguments: Mapping[str, Any] | None = None,
    *,
    by: User | None,
    attachment: bytes = b"",
) -> Job:
    """Run a job of its own for one question. The answer is the job's result."""
    job = Job.objects.create(
        key=job_key(kind, cluster.pk if cluster else None, uuid.uuid4().hex),
        kind=kind,
        cluster=cluster,
        arguments=arguments or {},
        once=True,
        requested_by=by,
        awaited=True,
        due_at=timezone.now(),
    )
    if attachment:
        JobAttachment.objects.create(job=job, sealed=encrypt(attachment))
    return job


@transaction.atomic
def cancel(job: Job) -> None:
    """A queued job doesn't start; a running one stops at its next step. A recurring one keeps its rhythm."""
    now = timezone.now()
    row = Job.objects.filter(pk=job.pk)
    row.exclude(lease=None).update(cancelled=True, due_at=None)
    if row.filter(lease=None, due_at__lte=now).update(
        cancelled=True, due_at=None, sent_at=None, awaited=False, finished_at=now
    ):
        JobAttachment.objects.filter(job=job).delete()
    job.refresh_from_db()
