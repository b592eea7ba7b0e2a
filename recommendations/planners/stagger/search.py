"""Chooses a delay for each job, so that the highest load is as low as it can find."""

from collections.abc import Sequence

from monitoring.usage.histogram import Integers
from recommendations.planners.stagger.load import Calendar, ScheduledJob

_PASSES = 3


def choose_delays(calendar: Calendar, allowed: Sequence[Sequence[int]]) -> list[int]:
    """`allowed` holds each job's possible delays, ascending from 0."""
    jobs, delays = calendar.jobs, [0] * len(calendar.jobs)
    movable = sorted((i for i in range(len(jobs)) if len(allowed[i]) > 1), key=lambda i: -jobs[i].weight)
    # The first pass packs into the room that the fixed jobs leave; later ones mend its early choices.
    load = calendar.weights()
    for index in movable:
        _add(load, jobs[index], 0, -1)
    for turn in range(_PASSES):
        before = delays.copy()
        for index in movable:
            job = jobs[index]
            if turn:
                _add(load, job, delays[index], -1)
            delays[index] = min(allowed[index], key=lambda delay: _crowding(load, job, delay))
            _add(load, job, delays[index], 1)
        if turn and delays == before:
            break
    # A delay that does nothing for the peak is a change for no gain.
    peak = load.max()
    for index in movable:
        job = jobs[index]
        _add(load, job, delays[index], -1)
        delays[index] = next(delay for delay in allowed[index] if _crowding(load, job, delay)[0] <= peak)
        _add(load, job, delays[index], 1)
    return delays


def _add(load: Integers, job: ScheduledJob, delay: int, sign: int) -> None:
    load[job.active + delay] += job.overlap * (sign * job.weight)


def _crowding(load: Integers, job: ScheduledJob, delay: int) -> tuple[int, int]:
    """The highest and the total load while the job would run."""
    met = load[delay:][job.active] + job.overlap * job.weight
    return int(met.max()), int(met.sum())
