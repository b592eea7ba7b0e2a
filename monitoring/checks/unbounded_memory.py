"""Pods that may take all of a node's memory."""

from collections import defaultdict

from monitoring.checks.base import Check, Finding, Observation, Settings, Severity, Verdict
from monitoring.checks.phrases import harm_of, listing
from monitoring.checks.sizing import lasting_containers, sizings, subject_of, verdict_on_workloads
from monitoring.kube import wording
from monitoring.kube.pods import Ref
from monitoring.kube.policies import is_system
from monitoring.kube.resources import MEMORY, MIB
from monitoring.kube.snapshot import Snapshot

UNMEASURED_BYTES = 200 * MIB  # for each pod: the scheduler's own guess for a missing request


def run(observation: Observation, settings: Settings) -> Verdict:
    snapshot = observation.snapshot
    unbounded: dict[Ref, set[str]] = defaultdict(set)
    replicas: dict[Ref, int] = defaultdict(int)
    for workload, spec, count in sizings(snapshot):
        names = [container.name for container in lasting_containers(spec) if not container.limits.get(MEMORY)]
        if names and not spec.pod_level_limits.get(MEMORY):
            unbounded[workload].update(names)
            replicas[workload] += count
    findings = [_finding(snapshot, ref, sorted(names), replicas[ref]) for ref, names in unbounded.items()]
    return verdict_on_workloads(observation, findings)


def _finding(snapshot: Snapshot, workload: Ref, names: list[str], replicas: int) -> Finding:
    in_use = [
        reading.memory_bytes
        for pod in snapshot.pods_by_workload[workload]
        for name, reading in snapshot.usage.pods.get((pod.namespace, pod.name), {}).items()
        if name in names
    ]
    who = f"Container {names[0]} has" if len(names) == 1 else f"Containers {listing(names)} have"
    message = f"{who} no memory limit{f', in {replicas:,} pods' if replicas > 1 else ''}"
    message += ": a leak can use up the node's memory and get other pods killed."
    if in_use:
        message += f" The most that one uses now is {wording.memory(max(in_use))}."
    return Finding(
        subject_of(workload),
        Severity.INFO if is_system(workload.namespace) else Severity.WARNING,
        message,
        "Set a memory limit above the highest peak, or give the namespace a LimitRange with a default limit.",
        {"containers": names, "replicas": replicas, "largest_use_bytes": max(in_use, default=None)},
        harm_of(MEMORY, sum(in_use) or UNMEASURED_BYTES * replicas),
    )


CHECK = Check(
    name="unbounded-memory",
    title="No memory limit",
    summary="A container may take all of its node's memory.",
    settings=Settings,
    run=run,
    fix_page="rightsizing",
)
