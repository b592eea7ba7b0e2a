"""The stagger planner's settings and result. Nothing here needs numpy."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta

from monitoring.checks.base import Settings
from monitoring.kube import wording
from monitoring.kube.pods import Ref
from monitoring.kube.record import Record
from monitoring.kube.workloads import Release
from recommendations.changes.change import Change
from recommendations.planners.stagger.cron import zone_named

HORIZON_DAYS = 35  # whole weeks, and long enough for every monthly job to run
ASSUMED_RUN_MINUTES = 5
CHART_STEP_MINUTES = 5
MAX_DELAY_MINUTES = 240
CATCH_UP_WARNING = (
    "A CronJob without startingDeadlineSeconds may run once as soon as its schedule changes, "
    "because Kubernetes counts the new time as a missed run."
)


class PileUpSettings(Settings, frozen=True, kw_only=True):
    min_jobs: Annotated[int, Meta(ge=2, description="CronJobs running at once that make a pile-up.")] = 4
    min_peak_ratio: Annotated[
        float, Meta(ge=1, description="How many times their mean load the peak must be.")
    ] = 3
    max_delay_minutes: Annotated[
        int, Meta(ge=0, le=MAX_DELAY_MINUTES, description="The most that staggering may delay a run.")
    ] = 30
    keep_on_time: Annotated[
        tuple[str, ...], Meta(description="CronJobs never to delay, as namespace/name; * is a wildcard.")
    ] = ()
    time_zone: Annotated[
        str, Meta(description="The controller manager's time zone, for CronJobs that name none.")
    ] = "UTC"

    def __post_init__(self) -> None:
        zone_named(self.time_zone)


class Peak(Record, frozen=True):
    """The highest CPU and memory requested at once, and the heaviest moment."""

    cpu_m: int
    memory_bytes: int
    at: datetime
    jobs: int  # running at that moment

    def __str__(self) -> str:
        return f"{wording.cpu(self.cpu_m)} and {wording.memory(self.memory_bytes)}"


class JobPlan(Record, frozen=True):
    workload: Ref
    schedule: str
    time_zone: str
    cpu_m: int | None = None
    memory_bytes: int | None = None
    run_minutes: int | None = None  # None if no run has finished, so that its length is assumed
    in_peak: bool = False
    new_schedule: str = ""
    delay_minutes: int = 0
    earlier_delay_minutes: int = 0  # from plans that have been applied; it counts against the allowance
    note: str = ""
    change: Change | None = None
    release: Release | None = None


class Timeline(Record, frozen=True):
    """The week around the peak. Each entry is the most requested in one step."""

    start: datetime
    cpu_m_before: list[int]
    cpu_m_after: list[int]
    memory_bytes_before: list[int]
    memory_bytes_after: list[int]


class StaggerPlan(Record, frozen=True):
    jobs: list[JobPlan]
    max_delay_minutes: int
    before: Peak | None = None
    after: Peak | None = None
    timeline: Timeline | None = None
    declined: str = ""

    @property
    def changes(self) -> list[Change]:
        return [job.change for job in self.jobs if job.change]

    @property
    def is_applied(self) -> bool:
        return not self.changes and any(job.earlier_delay_minutes for job in self.jobs)

    @property
    def summary(self) -> str:
        if self.before is None or self.after is None:
            return self.declined
        peak = f"Scheduled jobs request up to {self.before} at once."
        if not self.changes:
            return f"{peak} {'The staggered schedules are in place.' if self.is_applied else self.declined}"
        longest = max(job.delay_minutes for job in self.jobs)
        moved = wording.count(len(self.changes), "CronJob")
        return f"{peak} Delaying {moved} by at most {longest} min brings that down to {self.after}."
