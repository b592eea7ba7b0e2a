"""Pod specs and snapshots as they would be with other sizes."""

from collections.abc import Mapping

from msgspec.structs import replace

from monitoring.kube.pods import Pod, PodSpec, Ref
from monitoring.kube.resources import total
from monitoring.kube.sizing import pod_peak
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.workloads import Workload
from recommendations.planners.rightsize.advice import SIZED, Sizes


def resized_spec(spec: PodSpec, sizes: Mapping[str, Sizes]) -> PodSpec:
    """For a pod without pod-level resources. `sizes` is by container name."""
    containers = tuple(sizes[c.name].applied_to(c) if c.name in sizes else c for c in spec.containers)
    requests = total([pod_peak([(c.role, c.requests) for c in containers]), spec.overhead])
    limits = total([pod_peak([(c.role, c.limits) for c in containers]), spec.overhead])
    bounded = [name for name in SIZED if all(name in c.limits for c in containers if c.role != "init")]
    return replace(
        spec,
        containers=containers,
        requests=spec.requests | {name: requests[name] for name in SIZED if name in requests},
        limits=spec.limits | {name: limits[name] for name in bounded if name in limits},
    )


def resized_snapshot(snapshot: Snapshot, sizes: Mapping[Ref, Mapping[str, Sizes]]) -> Snapshot:
    specs: dict[tuple[Ref, int], PodSpec] = {}  # so that replicas go on sharing one spec

    def spec_for(ref: Ref, spec: PodSpec) -> PodSpec:
        if (ref, id(spec)) not in specs:
            specs[ref, id(spec)] = resized_spec(spec, sizes[ref])
        return specs[ref, id(spec)]

    def pod_for(pod: Pod) -> Pod:
        if pod.workload not in sizes:
            return pod
        spec = spec_for(pod.workload, pod.spec)
        return replace(pod, spec=spec, requests=spec.requests, limits=spec.limits)

    def workload_for(workload: Workload) -> Workload:
        if workload.ref not in sizes or (template := workload.template) is None:
            return workload
        return replace(workload, template=replace(template, spec=spec_for(workload.ref, template.spec)))

    return replace(
        snapshot,
        pods=tuple(map(pod_for, snapshot.pods)),
        workloads=tuple(map(workload_for, snapshot.workloads)),
    )
