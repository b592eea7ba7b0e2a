"""The two Celery tasks. A message carries only a job's id, so losing or repeating one costs nothing."""

from datetime import timedelta

from celery import shared_task
from django.db.models import Q
from django.utils import timezone

from monitoring.jobs import running, schedule
from monitoring.models import Job
from monitoring.registry import job_kinds

RESEND_AFTER = timedelta(seconds=60)
KILL_MARGIN_SECONDS = 15


@shared_task  # type: ignore[untyped-decorator]
def tick() -> None:
    now, kinds = timezone.now(), job_kinds()
    for job in schedule.due(now).filter(Q(sent_at=None) | Q(sent_at__lt=now - RESEND_AFTER)):
        kind = kinds[job.kind]
        seconds = kind.deadline.total_seconds()
        Job.objects.filter(pk=job.pk, lease=None).update(sent_at=now)
        run.apply_async(
            [job.pk],
            queue=kind.queue,
            priority=0 if job.awaited else 6,  # on Redis, lower goes first
            soft_time_limit=seconds,
            time_limit=seconds + KILL_MARGIN_SECONDS,
        )


@shared_task  # type: ignore[untyped-decorator]
def run(job_id: int) -> None:
    running.execute(job_id)
