"""What each workload's containers ask for, with replicas taken together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from monitoring.checks.base import Finding, Observation, Subject, Verdict
from monitoring.checks.phrases import harm_of
from monitoring.kube.admission import with_defaults
from monitoring.kube.pods import Container, PodSpec, Ref
from monitoring.kube.resources import CPU, MEMORY, Resources
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.workloads import Workload

# A memory burst kills pods, where a CPU burst only slows them.
HARM_WEIGHTS = {CPU: 1, MEMORY: 2}
WHOLE_POD = ""  # the container name under which pod-level resources are listed


class Sizing(NamedTuple):
    """A workload has several of these while its pods differ, as during a rollout."""

    workload: Ref
    spec: PodSpec
    replicas: int


class Ratio(NamedTuple):
    workload: Ref
    container: str
    is_init: bool
    resource: str
    request: int
    limit: int
    replicas: int

    @property
    def times(self) -> float:
        return self.limit / self.request

    @property
    def gap(self) -> int:
        return self.limit - self.request


def burst_harm(resource: str, gap: int, largest_node: Resources) -> float:
    """Of one replica. No burst can take more than a whole node."""
    return HARM_WEIGHTS[resource] * harm_of(resource, min(gap, largest_node.get(resource) or gap))


def largest_node(snapshot: Snapshot) -> Resources:
    return {
        resource: max((node.allocatable.get(resource, 0) for node in snapshot.nodes), default=0)
        for resource in (CPU, MEMORY)
    }


def sizings(snapshot: Snapshot) -> Iterator[Sizing]:
    """From live pods, which show what admission added; from the template where there are none."""
    defaults = defaultdict(list)
    for limit_range in snapshot.limit_ranges:
        defaults[limit_range.namespace].append(limit_range)
    for ref, pods in snapshot.pods_by_workload.items():
        if pods:
            specs: dict[int, list[PodSpec]] = {}
            for pod in pods:
                specs.setdefault(id(pod.spec), []).append(pod.spec)
            for same in specs.values():
                yield Sizing(ref, same[0], len(same))
        elif (workload := snapshot.workload_by_ref[ref]).template and _will_run(workload):
            yield Sizing(
                ref, with_defaults(workload.template.spec, defaults[ref.namespace]), workload.replicas or 1
            )


def _will_run(workload: Workload) -> bool:
    job_is_over = workload.ref.kind == "Job" and bool(workload.uid)  # in a manifest it has no UID yet
    return not (job_is_over or workload.suspended or workload.replicas == 0)


def ratios(snapshot: Snapshot) -> Iterator[Ratio]:
    """Every CPU and memory limit that has a request to compare with."""
    for workload, spec, replicas in sizings(snapshot):
        containers = spec.containers
        if spec.pod_level_limits:
            containers += (Container(WHOLE_POD, "app", spec.pod_level_requests, spec.pod_level_limits),)
        for container in containers:
            for resource in (CPU, MEMORY):
                request, limit = container.requests.get(resource), container.limits.get(resource)
                if request and limit:
                    is_init = container.role == "init"
                    yield Ratio(workload, container.name, is_init, resource, request, limit, replicas)


def lasting_containers(spec: PodSpec) -> list[Container]:
    return [container for container in spec.containers if container.role != "init"]


def verdict_on_workloads(observation: Observation, findings: Sequence[Finding]) -> Verdict:
    """Pods alone, or templates alone, are enough to judge. What can no longer be listed is not gone."""
    snapshot = observation.snapshot
    if not (snapshot.knows("Pod") or snapshot.workloads):
        return Verdict.lacking("The pods are unknown.")
    unseen = {
        subject
        for subject in observation.firing
        if not snapshot.knows("Pod", subject.kind)
        and not (snapshot.knows("Pod") and Ref(*subject[:3]) in snapshot.workload_by_ref)
    } - {finding.subject for finding in findings}
    return Verdict(findings, unseen, "Some pods or workloads could not be listed." if unseen else "")


def subject_of(workload: Ref, aspect: str = "") -> Subject:
    return Subject(workload.namespace, workload.kind, workload.name, aspect)
