"""What the API server adds to a pod that is created from a template, and which quotas then count it."""

from collections.abc import Iterable

from msgspec.structs import replace

from monitoring.kube.pods import PodSpec
from monitoring.kube.policies import LimitRange, Quota
from monitoring.kube.resources import CPU, MEMORY, total
from monitoring.kube.sizing import pod_peak


def with_defaults(spec: PodSpec, limit_ranges: Iterable[LimitRange]) -> PodSpec:
    """The spec as its namespace's limit ranges complete it."""
    containers = spec.containers
    for defaults in limit_ranges:
        if defaults.type == "Container":
            containers = tuple(
                replace(
                    container,
                    requests=defaults.default_limits | defaults.default_requests | container.requests,
                    limits=defaults.default_limits | container.limits,
                )
                for container in containers
            )
    if containers == spec.containers:
        return spec
    requests = pod_peak([(c.role, c.requests) for c in containers]) | spec.pod_level_requests
    limits = {
        name: limit + spec.overhead.get(name, 0)
        for name, limit in pod_peak([(c.role, c.limits) for c in containers]).items()
        if all(name in c.limits for c in containers if c.role != "init")
    }
    return replace(
        spec, containers=containers, requests=total([requests, spec.overhead]), limits=limits | spec.limits
    )


def is_counted_by(quota: Quota, spec: PodSpec) -> bool:
    """Pods are taken to have no deadline, which the snapshot doesn't keep."""
    sized = spec.requests.get(CPU) or spec.requests.get(MEMORY)
    scopes = {"NotBestEffort" if sized else "BestEffort": "", "NotTerminating": ""}
    scopes |= {"PriorityClass": spec.priority_class} if spec.priority_class else {}
    return all(scope.matches(scopes) for scope in quota.scopes)
