"""The embedded job runner. Each job gets a child process, so that a large poll never stalls a page."""

import logging
import multiprocessing
import threading
import time
from collections import Counter
from dataclasses import dataclass
from multiprocessing.process import BaseProcess

from django.db import close_old_connections
from django.utils import timezone

from guardrails.child import work
from monitoring.jobs import running, schedule
from monitoring.models import Job
from monitoring.registry import JobKind, Queue, job_kinds

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.25
PAUSE_AFTER_ERROR_SECONDS = 5
SLOTS: dict[Queue, int] = {"sample": 4, "collect": 3, "plan": 2, "act": 2, "notify": 1}


@dataclass(frozen=True)
class Child:
    process: BaseProcess
    kind: JobKind
    kill_at: float


class Runner(threading.Thread):
    def __init__(self) -> None:
        super().__init__(name="job-runner", daemon=True)
        # Forking this process would copy the web server's threads and open connections.
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(["guardrails.child"])
        self._children: dict[int, Child] = {}
        self._stopping = threading.Event()
        # A database restored from production may name messages that would hold their jobs' turns forever.
        Job.objects.exclude(sent_at=None).update(sent_at=None)

    def run(self) -> None:
        while not self._stopping.wait(TICK_SECONDS):
            try:
                self._collect_children()
                self._start_due_jobs()
            except Exception:  # if this thread ended, pages would be served while nothing is polled
                logger.exception("Jobs could not be started")
                close_old_connections()
                self._stopping.wait(PAUSE_AFTER_ERROR_SECONDS)

    def stop(self) -> None:
        self._stopping.set()
        self.join()
        for job_id, child in self._children.items():
            child.process.kill()
            child.process.join()
            running.expire_lease(job_id)

    def _collect_children(self) -> None:
        for job_id, child in list(self._children.items()):
            if time.monotonic() > child.kill_at:
                child.process.kill()
            if not child.process.is_alive():
                if child.process.exitcode:
                    running.expire_lease(job_id)
                del self._children[job_id]

    def _start_due_jobs(self) -> None:
        kinds = job_kinds()
        busy = Counter(child.kind.queue for child in self._children.values())
        for job in schedule.rationed(schedule.due(timezone.now())):
            kind = kinds[job.kind]
            # Someone who is waiting gets a spare slot rather than a place behind the hourly work.
            if job.pk in self._children or busy[kind.queue] >= SLOTS[kind.queue] + job.awaited:
                continue
            process = self._context.Process(target=work, args=(job.pk,), daemon=True)
            process.start()
            self._children[job.pk] = Child(process, kind, time.monotonic() + kind.deadline.total_seconds())
            busy[kind.queue] += 1
