"""Beat hands out the due jobs itself. As a task, that would wait for a slot behind the jobs it handed out."""

import logging
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, get_args

from celery import beat
from django.conf import settings
from django.db import close_old_connections
from django.db.models import Q
from django.utils import timezone
from kombu.connection import Connection

from monitoring import tasks
from monitoring.jobs import schedule
from monitoring.models import Job
from monitoring.registry import JobKind, Queue, job_kinds

logger = logging.getLogger(__name__)

KILL_MARGIN_SECONDS = 15
MOST_PER_TICK = 300  # to each queue, so that sending a backlog of plans delays no sample
RESEND_AFTER = timedelta(hours=1)  # for a queue that is never empty; any sooner, copies would pile up


class Scheduler(beat.Scheduler):  # type: ignore[misc]
    def __init__(self, *arguments: Any, schedule_filename: str, **options: Any) -> None:
        self._sign_of_life = Path(schedule_filename)
        super().__init__(*arguments, **options)

    def tick(self) -> float:
        with suppress(OSError):
            self._sign_of_life.touch()
        try:
            close_old_connections()
            with self.app.connection_for_write() as broker:
                hand_out(broker)
        except Exception as error:  # the database or Redis is away, and the next tick tries again
            logger.error("Jobs could not be handed out: %r", error)
        return settings.TICK_SECONDS


def hand_out(broker: Connection) -> None:
    now, kinds = timezone.now(), job_kinds()
    channel = broker.ensure_connection(max_retries=0).default_channel  # type: ignore[no-untyped-call]
    waiting = Job.objects.filter(lease=None, due_at__lte=now)
    # A job that still waits when its queue is empty has lost its message.
    empty = {name for name in get_args(Queue) if not channel.queue_declare(name).message_count}
    drained = [name for name, kind in kinds.items() if kind.queue in empty]
    lost = Q(kind__in=drained, sent_at__isnull=False) | Q(sent_at__lt=now - RESEND_AFTER)
    waiting.filter(lost).update(sent_at=None)
    sent: Counter[Queue] = Counter()
    for job in schedule.rationed(schedule.due(now).filter(sent_at=None)):
        kind = kinds[job.kind]
        seconds = kind.deadline.total_seconds()
        sent[kind.queue] += 1
        # If the update finds nothing, another beat was first.
        if sent[kind.queue] <= MOST_PER_TICK and waiting.filter(pk=job.pk, sent_at=None).update(sent_at=now):
            tasks.run.apply_async(
                [job.pk],
                connection=broker,
                retry=False,
                queue=kind.queue,
                priority=_priority(job, kind),
                soft_time_limit=seconds,
                time_limit=seconds + KILL_MARGIN_SECONDS,
            )


def _priority(job: Job, kind: JobKind) -> int:
    """Redis has four levels, and the lowest goes first. Long searches wait for all clusters' quick plans."""
    if job.awaited:
        return 0
    if kind.queue != "plan":
        return 3
    return 9 if kind.deadline > JobKind.deadline else 6
