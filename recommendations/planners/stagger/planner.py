"""Staggered schedules, with the peak before and after."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from fnmatch import fnmatchcase

from msgspec.structs import replace

from monitoring.kube.pods import Ref
from monitoring.kube.policies import is_system
from monitoring.kube.snapshot import Snapshot
from monitoring.usage.histogram import Integers
from recommendations.changes.change import Change, Edit, Target
from recommendations.planners.stagger.cron import Cron
from recommendations.planners.stagger.load import DAY_MINUTES, Calendar, ScheduledJob, calendar_of
from recommendations.planners.stagger.plan import (
    CHART_STEP_MINUTES,
    HORIZON_DAYS,
    JobPlan,
    Peak,
    PileUpSettings,
    StaggerPlan,
    Timeline,
)
from recommendations.planners.stagger.search import choose_delays

_LEAST_GAIN = 0.1


def stagger(
    snapshot: Snapshot, now: datetime, settings: PileUpSettings, previous: StaggerPlan | None = None
) -> StaggerPlan:
    """Runs are only ever delayed: an earlier run might come before its input is ready."""
    allowance = settings.max_delay_minutes
    if not snapshot.knows("CronJob"):
        return StaggerPlan([], allowance, declined="CronJobs could not be read.")
    calendar = calendar_of(snapshot, now, settings.time_zone)
    left_out = [
        JobPlan(ref, schedule.cron, schedule.time_zone or settings.time_zone, note=reason)
        for ref, reason in calendar.left_out.items()
        if (schedule := snapshot.workload_by_ref[ref].schedule)
    ]
    if not calendar.jobs:
        return StaggerPlan(left_out, allowance, declined="No CronJob is due to run.")
    earlier = {job.workload: job for job in previous.jobs} if previous else {}
    before = calendar.peak()
    in_peak = {job.workload.ref for job in calendar.running_at(before.at)}
    rows = [_row(job, job.workload.ref in in_peak, settings, earlier) for job in calendar.jobs]
    options = [
        _options(job.cron, 0 if row.note else allowance - row.earlier_delay_minutes, now.year)
        for job, row in zip(calendar.jobs, rows, strict=True)
    ]
    delays = choose_delays(calendar, [list(choices) for choices in options])
    after, declined = calendar.peak(delays), ""
    if not _is_better(before, after):
        delays, after = [0] * len(delays), before
        declined = (
            f"No delays of up to {allowance} minutes were found that lower the peak by {_LEAST_GAIN:.0%}."
        )
    rows = [
        _moved(row, job, choices[delay], delay) if delay else row
        for row, job, choices, delay in zip(rows, calendar.jobs, options, delays, strict=True)
    ]
    return StaggerPlan(
        rows + left_out, allowance, before, after, _timeline(calendar, before, delays), declined
    )


def _row(
    job: ScheduledJob, in_peak: bool, settings: PileUpSettings, earlier: Mapping[Ref, JobPlan]
) -> JobPlan:
    ref, written = job.workload.ref, job.schedule.cron
    applied = 0
    if old := earlier.get(ref):
        applied = old.earlier_delay_minutes
        applied = {old.schedule: applied, old.new_schedule: applied + old.delay_minutes}.get(written, 0)
    note = ""
    if is_system(ref.namespace):
        note = "System jobs are not moved."
    elif job.workload.operator:
        note = f"Its {job.workload.operator.kind} would put the schedule back."
    elif any(fnmatchcase(f"{ref.namespace}/{ref.name}", pattern) for pattern in settings.keep_on_time):
        note = "It is kept on time."
    return JobPlan(
        ref,
        written,
        job.cron.zone.key,
        job.cpu_m,
        job.memory_bytes,
        job.run_minutes,
        in_peak,
        earlier_delay_minutes=applied,
        note=note,
        release=job.workload.release,
    )


def _options(cron: Cron, allowance: int, year: int) -> dict[int, Cron]:
    """Each distinct schedule within the allowance, by its delay."""
    options = {0: cron}
    for delay in range(1, allowance + 1):
        if (moved := cron.delayed(delay, year)) is None:
            continue
        if (moved.minutes, moved.hours) == (cron.minutes, cron.hours):
            break
        options[delay] = moved
    return options


def _is_better(before: Peak, after: Peak) -> bool:
    shares = (after.cpu_m / (before.cpu_m or 1), after.memory_bytes / (before.memory_bytes or 1))
    return max(shares) <= 1 and min(shares) <= 1 - _LEAST_GAIN


def _moved(row: JobPlan, job: ScheduledJob, cron: Cron, delay: int) -> JobPlan:
    change = Change(Target.of(job.workload), (Edit(("spec", "schedule"), row.schedule, str(cron)),))
    return replace(row, new_schedule=str(cron), delay_minutes=delay, change=change)


def _timeline(calendar: Calendar, peak: Peak, delays: Sequence[int]) -> Timeline:
    first_day = min(max((peak.at - calendar.start).days - 3, 0), HORIZON_DAYS - 7)

    def week(load: Integers) -> list[int]:
        shown = load[first_day * DAY_MINUTES : (first_day + 7) * DAY_MINUTES]
        return [int(most) for most in shown.reshape(-1, CHART_STEP_MINUTES).max(axis=1)]

    (cpu, memory), (cpu_after, memory_after) = calendar.requests(), calendar.requests(delays)
    start = calendar.start + timedelta(days=first_day)
    return Timeline(start, week(cpu), week(cpu_after), week(memory), week(memory_after))
