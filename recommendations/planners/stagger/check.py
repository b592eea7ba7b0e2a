"""CronJobs that run at the same time."""

from monitoring.checks.base import Check, Finding, Observation, Severity, Subject, Verdict
from monitoring.kube.resources import CPU, MEMORY, total
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.stagger.plan import Peak, PileUpSettings

_WARNING_SHARE = 0.1  # of the cluster's allocatable CPU or memory


def _run(observation: Observation, settings: PileUpSettings) -> Verdict:
    snapshot = observation.snapshot
    if not snapshot.knows("CronJob"):
        return Verdict.lacking("CronJobs could not be read.")
    if sum(workload.schedule is not None for workload in snapshot.workloads) < settings.min_jobs:
        return Verdict()
    if observation.now is None:
        return Verdict.lacking("The time of the dump is unknown.")
    from recommendations.planners.stagger.load import calendar_of

    calendar = calendar_of(snapshot, observation.now, settings.time_zone)
    load, peak = calendar.weights(), calendar.peak()
    if peak.jobs < settings.min_jobs or load.max() < settings.min_peak_ratio * load.mean():
        return Verdict()
    heaviest = sorted(calendar.running_at(peak.at), key=lambda job: -job.weight)[:3]
    names = ", ".join(f"{job.workload.ref.namespace}/{job.workload.ref.name}" for job in heaviest)
    finding = Finding(
        Subject("", "Cluster", "CronJobs"),
        Severity.WARNING if _is_large(peak, snapshot) else Severity.INFO,
        f"{peak.jobs} CronJob runs overlap at {peak.at:%H:%M} UTC, led by {names}. "
        f"Scheduled jobs request up to {peak} at once.",
        "Stagger their schedules.",
        {"jobs": peak.jobs, "cpu_m": peak.cpu_m, "memory_bytes": peak.memory_bytes},
        harm=float(load.max()) / 1000,
    )
    return Verdict([finding])


def _is_large(peak: Peak, snapshot: Snapshot) -> bool:
    room = total(node.allocatable for node in snapshot.nodes if not node.virtual)
    asked = {CPU: peak.cpu_m, MEMORY: peak.memory_bytes}
    return any(name in room and amount >= _WARNING_SHARE * room[name] for name, amount in asked.items())


CHECK = Check(
    "cronjob-pile-up",
    "CronJob pile-up",
    "Scheduled jobs that run at the same time, and so need far more room than they would in turn.",
    PileUpSettings,
    _run,
    cadence="plan",
    fix_page="schedules",
)
