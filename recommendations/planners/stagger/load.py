"""What CronJobs request, minute by minute."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from statistics import median

import numpy as np

from monitoring.errors import InputError
from monitoring.kube.pods import Ref
from monitoring.kube.resources import CPU, GIB, MEMORY, MIB
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.workloads import Schedule, Workload
from monitoring.usage.histogram import Integers
from recommendations.planners.stagger.cron import Cron, parse
from recommendations.planners.stagger.plan import ASSUMED_RUN_MINUTES, HORIZON_DAYS, MAX_DELAY_MINUTES, Peak

DAY_MINUTES = 24 * 60
_MINUTES = HORIZON_DAYS * DAY_MINUTES
_UNSET_REQUESTS = {CPU: 100, MEMORY: 200 * MIB}  # as the scheduler scores them


@dataclass(frozen=True)
class ScheduledJob:
    workload: Workload
    schedule: Schedule
    cron: Cron
    cpu_m: int
    memory_bytes: int
    run_minutes: int | None
    active: Integers  # the minutes in which it runs
    overlap: Integers  # how many of its runs go on in each of those

    @property
    def weight(self) -> int:
        """CPU and memory as one figure, in which 4 GiB count as a core."""
        return self.cpu_m + self.memory_bytes * 1000 // (4 * GIB)


@dataclass(frozen=True)
class Calendar:
    start: datetime
    jobs: Sequence[ScheduledJob]
    left_out: dict[Ref, str]  # with the reason

    def load(self, amounts: Iterable[int], delays: Sequence[int] = ()) -> Integers:
        """The sum, for each minute, of each running job's amount."""
        total = np.zeros(_MINUTES + MAX_DELAY_MINUTES, np.int64)
        for job, amount, delay in zip(self.jobs, amounts, delays or [0] * len(self.jobs), strict=True):
            total[job.active + delay] += job.overlap * amount
        return total

    def weights(self, delays: Sequence[int] = ()) -> Integers:
        return self.load((job.weight for job in self.jobs), delays)

    def requests(self, delays: Sequence[int] = ()) -> tuple[Integers, Integers]:
        cpu = self.load((job.cpu_m for job in self.jobs), delays)
        return cpu, self.load((job.memory_bytes for job in self.jobs), delays)

    def peak(self, delays: Sequence[int] = ()) -> Peak:
        minute = int(self.weights(delays).argmax())
        cpu, memory = self.requests(delays)
        running = self.load([1] * len(self.jobs), delays)[minute]
        return Peak(int(cpu.max()), int(memory.max()), self.start + timedelta(minutes=minute), int(running))

    def running_at(self, moment: datetime) -> list[ScheduledJob]:
        minute = (moment - self.start) // timedelta(minutes=1)
        return [job for job in self.jobs if minute in job.active]


def calendar_of(snapshot: Snapshot, now: datetime, default_zone: str) -> Calendar:
    """The weeks from today's midnight in UTC."""
    start = now.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    jobs, left_out = [], {}
    for workload in sorted(snapshot.workloads, key=lambda workload: workload.ref):
        if workload.schedule is None:
            continue
        try:
            jobs.append(_scheduled(workload, workload.schedule, start, default_zone))
        except InputError as reason:
            left_out[workload.ref] = str(reason)
    return Calendar(start, jobs, left_out)


def _scheduled(workload: Workload, schedule: Schedule, start: datetime, default_zone: str) -> ScheduledJob:
    if workload.suspended:
        raise InputError("It is suspended.")
    cron = parse(schedule.cron, schedule.time_zone or default_zone)
    minutes = max(math.ceil(median(schedule.run_seconds) / 60), 1) if schedule.run_seconds else None
    running = _runs_by_minute(cron, start, min(minutes or ASSUMED_RUN_MINUTES, _MINUTES))
    if schedule.concurrency_policy != "Allow":
        running = running.clip(max=1)
    active = np.flatnonzero(running)
    if not len(active):
        raise InputError(f"It does not run in the next {HORIZON_DAYS} days.")
    requests = _UNSET_REQUESTS | (workload.template.spec.requests if workload.template else {})
    pods = 1 if workload.replicas is None else workload.replicas
    return ScheduledJob(
        workload,
        schedule,
        cron,
        requests[CPU] * pods,
        requests[MEMORY] * pods,
        minutes,
        active,
        running[active],
    )


def _runs_by_minute(cron: Cron, start: datetime, minutes: int) -> Integers:
    hours = np.fromiter(cron.hour_starts(start, HORIZON_DAYS), np.int64)
    starts = np.add.outer(hours, list(cron.minutes)).ravel()
    begun = np.bincount(starts[(starts >= 0) & (starts < _MINUTES)], minlength=_MINUTES).cumsum()
    ended: Integers = np.concatenate((np.zeros(minutes, np.int64), begun[:-minutes]))
    running: Integers = begun - ended
    return running
