"""Follows a runtime's readings, and says since when it has been idle."""

from datetime import datetime, timedelta
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta
from msgspec.structs import replace

from monitoring.checks.base import Settings, check_selectors
from monitoring.checks.facts import Activity, DeviceActivity, PodActivity
from monitoring.checks.runtimes import Category, RunningRuntime, find_runtimes
from monitoring.kube.metrics import Sample
from monitoring.kube.resources import NANOCORES_PER_MILLICORE, gpus
from monitoring.kube.selectors import parse_selector
from monitoring.kube.snapshot import Snapshot

State = Literal["active", "idle", "idle-by-usage", "unknown"]
GpuState = Literal["", "busy", "idle", "unknown"]  # empty without a GPU

READING_COVERS = timedelta(minutes=1)
UNBROKEN_GAP = timedelta(seconds=100)  # a late sample, but not a missed one
STILL_ACTIVE = timedelta(minutes=5)
MOST_RUNS = 300  # dropping older runs can only understate idle time
A_YEAR = 525_600


class IdleSettings(Settings, frozen=True, kw_only=True):
    notebook_minutes: Annotated[int, Meta(ge=10, le=A_YEAR, description="Idle limit of notebooks.")] = 18 * 60
    rstudio_minutes: Annotated[int, Meta(ge=10, le=A_YEAR, description="Idle limit of RStudio sessions.")] = (
        120
    )
    spark_minutes: Annotated[int, Meta(ge=10, le=A_YEAR, description="Idle limit of Spark applications.")] = (
        30
    )
    other_selectors: Annotated[
        tuple[str, ...], Meta(description="Label selectors for the pods of any other kind of runtime.")
    ] = ()
    other_minutes: Annotated[int, Meta(ge=10, le=A_YEAR, description="Idle limit of those others.")] = 18 * 60
    gpu_warning_minutes: Annotated[
        int,
        Meta(ge=5, le=A_YEAR, description="A runtime with a GPU is reported after this long at the latest."),
    ] = 120
    busy_cpu_m: Annotated[int, Meta(ge=1, description="A pod that uses this many millicores is busy.")] = 50
    busy_gpu_percent: Annotated[int, Meta(ge=1, le=100, description="A GPU used this much is busy.")] = 5
    busy_network_kib: Annotated[
        int, Meta(ge=1, description="A pod that moves this many KiB a second is busy.")
    ] = 100
    coverage_percent: Annotated[
        int, Meta(ge=50, le=100, description="Share of minutes that need a reading for idle by usage.")
    ] = 90

    def __post_init__(self) -> None:
        super().__post_init__()
        check_selectors("other_selectors", self.other_selectors)

    def runtimes_in(self, snapshot: Snapshot) -> list[RunningRuntime]:
        return find_runtimes(snapshot, [parse_selector(text) for text in self.other_selectors])

    def limit_for(self, category: Category) -> timedelta:
        return timedelta(minutes=getattr(self, f"{category}_minutes"))

    def warning_for(self, runtime: RunningRuntime) -> timedelta:
        half = self.limit_for(runtime.category) / 2
        return min(half, timedelta(minutes=self.gpu_warning_minutes)) if gpus(runtime.held) else half


class Idleness(NamedTuple):
    state: State
    since: datetime | None  # set when idle
    last_active: datetime | None  # the latest that it is known to have been in use
    gpu: GpuState


def observe(
    activity: Activity, runtime: RunningRuntime, sample: Sample, now: datetime, settings: IdleSettings
) -> Activity:
    """Takes in one sample of CPU use. Seeing the same sample again changes nothing."""
    readings = [sample.pod(pod.namespace, pod.name) for pod in runtime.pods]
    busy_n = settings.busy_cpu_m * NANOCORES_PER_MILLICORE
    if any(reading and reading.cpu_n >= busy_n for reading in readings):
        return _busy(activity, now)
    # A running pod that uses no memory at all has not been measured.
    if not all(reading and reading.memory_bytes for reading in readings):
        return activity
    at, runs = min(sample.at or now, now), activity.quiet
    latest = runs[-1][1] if runs else activity.busy_at
    if latest and at <= latest:
        return activity
    if runs and at - runs[-1][1] <= UNBROKEN_GAP:
        return replace(activity, quiet=(*runs[:-1], (runs[-1][0], at)))
    return replace(activity, quiet=(*runs[-MOST_RUNS:], (at, at)))


def observe_devices(
    activity: Activity,
    runtime: RunningRuntime,
    devices: DeviceActivity | None,
    at: datetime,
    settings: IdleSettings,
) -> Activity:
    """Takes in GPU and network use, or the fact that there is none to be had."""
    by_pod = devices.by_pod if devices else {}
    seen = [(pod, by_pod.get((pod.namespace, pod.name), PodActivity())) for pod in runtime.pods]
    shares = [found.gpu_share for pod, found in seen if gpus(pod.requests)]
    busiest = max(filter(None, shares), default=0.0)
    gpu_busy = 100 * busiest >= settings.busy_gpu_percent
    activity = replace(activity, gpu_share=busiest if gpu_busy or (shares and None not in shares) else None)
    traffic = max(found.network_bytes_per_second or 0 for _, found in seen)
    return _busy(activity, at) if gpu_busy or traffic >= 1024 * settings.busy_network_kib else activity


def _busy(activity: Activity, at: datetime) -> Activity:
    return replace(activity, busy_at=max(at, activity.busy_at or at), quiet=())


def idleness(
    activity: Activity, runtime: RunningRuntime, now: datetime | None, settings: IdleSettings
) -> Idleness:
    reported = activity.reported_at or runtime.reported_at
    last_active = max(filter(None, (reported, activity.busy_at, runtime.started_at)), default=None)
    gpu = _gpu_state(activity, runtime, settings)
    if now is None:
        return Idleness("unknown", None, last_active, gpu)
    if last_active and now - last_active < STILL_ACTIVE:
        return Idleness("active", None, last_active, gpu)
    if reported:
        return Idleness("idle", last_active, last_active, gpu)
    since = _quiet_since(activity, now, settings.coverage_percent / 100)
    if since and runtime.started_at:
        since = max(since, runtime.started_at)
    if since and now - since >= STILL_ACTIVE - 2 * READING_COVERS:
        return Idleness("idle-by-usage", since, last_active, gpu)
    return Idleness("unknown", None, last_active, gpu)


def _quiet_since(activity: Activity, now: datetime, coverage: float) -> datetime | None:
    """The earliest time since which enough of the minutes have a reading, all of them quiet."""
    since, covered = None, timedelta()
    for start, end in reversed(activity.quiet):
        covered += end - start + READING_COVERS
        if covered >= coverage * (now - start):
            since = start
    return since


def _gpu_state(activity: Activity, runtime: RunningRuntime, settings: IdleSettings) -> GpuState:
    if not gpus(runtime.held):
        # A ResourceClaim is most often for a GPU, and that shows in no request.
        return "unknown" if any(pod.spec.has_resource_claims for pod in runtime.pods) else ""
    if activity.gpu_share is None:
        return "unknown"
    return "busy" if 100 * activity.gpu_share >= settings.busy_gpu_percent else "idle"
