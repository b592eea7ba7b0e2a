"""Containers for which the scheduler reserves no CPU or no memory."""

from collections import defaultdict
from collections.abc import Sequence

from monitoring.checks.base import Check, Finding, Observation, Settings, Severity, Verdict
from monitoring.checks.node_usage import used
from monitoring.checks.phrases import RESOURCE_NAMES, harm_of, listing
from monitoring.checks.sizing import lasting_containers, sizings, subject_of, verdict_on_workloads
from monitoring.kube import wording
from monitoring.kube.pods import Ref
from monitoring.kube.policies import is_system
from monitoring.kube.resources import CPU, MEMORY
from monitoring.kube.snapshot import Snapshot

UNMEASURED_HARM = 0.1  # for each pod: the scheduler's own guess for a missing request is 100m


def run(observation: Observation, settings: Settings) -> Verdict:
    snapshot = observation.snapshot
    lacking: dict[Ref, dict[str, list[str]]] = defaultdict(dict)
    replicas: dict[Ref, int] = defaultdict(int)
    for workload, spec, count in sizings(snapshot):
        needed = [resource for resource in (CPU, MEMORY) if not spec.pod_level_requests.get(resource)]
        found = {
            container.name: absent
            for container in lasting_containers(spec)
            if (absent := [resource for resource in needed if not container.requests.get(resource)])
        }
        if found:
            lacking[workload] |= found
            replicas[workload] += count
    findings = [_finding(snapshot, ref, containers, replicas[ref]) for ref, containers in lacking.items()]
    return verdict_on_workloads(observation, findings)


def _finding(snapshot: Snapshot, workload: Ref, containers: dict[str, list[str]], replicas: int) -> Finding:
    by_lack = defaultdict(list)
    for name, resources in containers.items():
        by_lack[" or ".join(RESOURCE_NAMES[resource] for resource in resources)].append(name)
    message = " ".join(_claim(names, lack) for lack, names in by_lack.items())
    use = _unreserved_use(snapshot, workload, containers)
    message += f" The scheduler places {wording.count(replicas, 'pod')} as if that were free"
    amounts = [
        f"{wording.amount(resource, amount)} of {RESOURCE_NAMES[resource]}"
        for resource, amount in use.items()
    ]
    message += f", while {listing(amounts)} {'is' if len(use) == 1 else 'are'} in use." if use else "."
    return Finding(
        subject_of(workload),
        Severity.INFO if is_system(workload.namespace) else Severity.WARNING,
        message,
        "Set requests near typical use, or give the namespace a LimitRange with default requests.",
        {"containers": containers, "replicas": replicas},
        sum(harm_of(resource, amount) for resource, amount in use.items()) or UNMEASURED_HARM * replicas,
    )


def _claim(names: Sequence[str], lack: str) -> str:
    if len(names) == 1:
        return f"Container {names[0]} has no {lack} request."
    return f"Containers {listing(names)} have no {lack} request."


def _unreserved_use(snapshot: Snapshot, workload: Ref, containers: dict[str, list[str]]) -> dict[str, float]:
    use: dict[str, float] = defaultdict(float)
    for pod in snapshot.pods_by_workload[workload]:
        for name, reading in snapshot.usage.pods.get((pod.namespace, pod.name), {}).items():
            for resource in containers.get(name, ()):
                use[resource] += used(reading, resource)
    return use


CHECK = Check(
    name="missing-requests",
    title="Missing requests",
    summary="The scheduler reserves no CPU or no memory for a container.",
    settings=Settings,
    run=run,
    fix_page="rightsizing",
)
