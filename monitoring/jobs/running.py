"""Claiming a job, holding its lease while it runs, and recording how it ended."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import msgspec
from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from monitoring.encryption import decrypt
from monitoring.errors import ExplainedError
from monitoring.models import Cluster, Job
from monitoring.models.job import JobAttachment
from monitoring.registry import JobKind, job_kinds

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=60)
FIRST_RETRY = timedelta(minutes=1)
SLOWEST_RETRY = timedelta(minutes=10)  # unless the job's own interval is longer
TRIES_WHEN_LOST = 3


class Stopped(Exception):
    """The job was cancelled, or now belongs to another worker."""


@dataclass(frozen=True)
class Run:
    """What a job's function receives."""

    job: Job

    @property
    def cluster(self) -> Cluster:
        if self.job.cluster is None:
            raise ValueError(f"{self.job.kind} needs a cluster")
        return self.job.cluster

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(self.job.arguments)

    @property
    def attachment(self) -> bytes:
        return decrypt(self.job.attachment.sealed)

    def progress(self, share: float, step: str = "") -> None:
        self._write(progress=share, step=step)

    def confirm(self) -> None:
        """Call inside the transaction that publishes, so that a stopped job publishes nothing."""
        self._write()

    def _write(self, **fields: object) -> None:
        if not _held(self.job).filter(cancelled=False).update(lease_until=timezone.now() + LEASE, **fields):
            raise Stopped


def _held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, lease=job.lease)


def interval_of(kind: JobKind, cluster: Cluster | None) -> timedelta | None:
    return kind.every_for(cluster) if kind.every_for and cluster else kind.every


def execute(job_id: int) -> None:
    """Runs the job, unless it isn't due or another worker has it."""
    if (job := _claim(job_id)) is None:
        return
    kind = job_kinds()[job.kind]
    try:
        with _renewing(job, until=timezone.now() + kind.deadline):
            result = msgspec.to_builtins(import_string(kind.function)(Run(job)), str_keys=True)
    except Stopped:
        finish(job)
    except ExplainedError as error:
        finish(job, error=explain(error))
    except (OperationalError, InterfaceError):
        # A restart or a full disk is no fault of the job. When its lease runs out, it is tried again.
        logger.exception("The database failed job %s", job.key)
    except Exception as error:
        if Job.objects.filter(pk=job.pk).exists():  # else its cluster was removed while it ran
            logger.exception("Job %s failed", job.key)
            finish(job, error=explain(error))
    else:
        finish(job, result=result)


def explain(error: Exception) -> str:
    """What users may read: an unexpected error's own text can hold secrets."""
    if isinstance(error, ExplainedError):
        return str(error)
    return f"An unexpected {type(error).__name__}; the server's log has the details."


def _claim(job_id: int) -> Job | None:
    now, lease = timezone.now(), uuid.uuid4()
    Job.objects.filter(pk=job_id, lease=None, due_at__lte=now).update(
        lease=lease,
        lease_until=now + LEASE,
        due_at=None,
        sent_at=None,
        started_at=now,
        progress=0,
        step="",
        cancelled=False,
    )
    return Job.objects.select_related("cluster").filter(pk=job_id, lease=lease).first()


@contextmanager
def _renewing(job: Job, until: datetime) -> Iterator[None]:
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(LEASE.total_seconds() / 4) and timezone.now() < until:
            with suppress(DatabaseError):  # three more turns remain before the lease runs out
                _held(job).update(lease_until=timezone.now() + LEASE)
            connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def expire_lease(job_id: int) -> None:
    """For a worker known to be dead: the next tick takes its job back without waiting."""
    Job.objects.filter(pk=job_id).exclude(lease=None).update(lease_until=timezone.now())


@transaction.atomic
def finish(job: Job, *, result: object = None, error: str = "", lost: bool = False) -> None:
    if (current := _held(job).select_for_update().first()) is None:
        return
    current.failures = current.failures + 1 if error else 0
    asked_again = current.due_at is not None
    current.due_at = current.due_at or _next_turn(current, lost=lost)
    current.awaited = current.awaited and (asked_again or lost)
    current.lease = current.lease_until = None
    current.finished_at, current.result, current.error = timezone.now(), result, error
    current.save()
    if current.due_at is None:
        JobAttachment.objects.filter(job=job).delete()
    _log(current, current.finished_at - (current.started_at or current.finished_at))


def _log(job: Job, took: timedelta) -> None:
    outcome = "cancelled" if job.cancelled else "failed" if job.error else "done"
    fields = {"job": job.pk, "kind": job.kind, "outcome": outcome, "seconds": round(took.total_seconds(), 3)}
    fields["cluster"] = job.cluster.name if job.cluster else None
    level = logging.WARNING if job.error and not job.once else logging.INFO
    logger.log(
        level, "%s for %s: %s", job.kind, job.cluster or "the site", job.error or outcome, extra=fields
    )


def _next_turn(job: Job, *, lost: bool) -> datetime | None:
    now, kind = timezone.now(), job_kinds().get(job.kind)
    if lost and not job.cancelled and job.failures < TRIES_WHEN_LOST:
        return now
    if job.once or kind is None or (interval := interval_of(kind, job.cluster)) is None:
        return None
    if job.failures:
        backoff: timedelta = FIRST_RETRY * 2 ** min(job.failures - 1, 12)
        return now + min(backoff, max(interval, SLOWEST_RETRY))
    started = job.started_at or now
    if kind.by_the_clock:
        past_the_mark = timedelta(seconds=started.timestamp() % interval.total_seconds())
        interval = max(interval - past_the_mark, interval / 4)
    return max(started + interval, now)
