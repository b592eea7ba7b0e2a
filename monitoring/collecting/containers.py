"""The rows of the ratios page."""

from collections.abc import Iterator
from typing import Any

from monitoring.checks.sizing import burst_harm, largest_node, sizings
from monitoring.kube.metrics import Reading
from monitoring.kube.pods import Container, Ref
from monitoring.kube.resources import CPU, MEMORY, NANOCORES_PER_MILLICORE, Resources
from monitoring.kube.snapshot import Snapshot


def container_rows(snapshot: Snapshot) -> Iterator[dict[str, Any]]:
    """Every field of the `Container` model but its cluster, in one order."""
    largest = largest_node(snapshot)
    # While a workload's pods differ, the size that can do most harm stands for all of them.
    worst: dict[tuple[Ref, str], tuple[float, Container]] = {}
    totals: dict[tuple[Ref, str], tuple[float, int]] = {}
    for workload, spec, replicas in sizings(snapshot):
        for container in spec.containers:
            key, harm = (workload, container.name), _harm(container, largest)
            if key not in worst or harm > worst[key][0]:
                worst[key] = harm, container
            harm_so_far, replicas_so_far = totals.get(key, (0.0, 0))
            totals[key] = harm_so_far + harm * replicas, replicas_so_far + replicas
    for (workload, name), (_, container) in worst.items():
        harm, replicas = totals[workload, name]
        readings = _readings(snapshot, workload, name)
        cpu_n = max((reading.cpu_n for reading in readings), default=None)
        yield {
            "name": name,
            "namespace": workload.namespace,
            "workload_kind": workload.kind,
            "workload_name": workload.name,
            "role": container.role,
            "replicas": replicas,
            "cpu_request_m": container.requests.get(CPU),
            "cpu_limit_m": container.limits.get(CPU),
            "cpu_ratio": _ratio(container, CPU),
            "cpu_used_m": None if cpu_n is None else round(cpu_n / NANOCORES_PER_MILLICORE),
            "memory_request_bytes": container.requests.get(MEMORY),
            "memory_limit_bytes": container.limits.get(MEMORY),
            "memory_ratio": _ratio(container, MEMORY),
            "memory_used_bytes": max((reading.memory_bytes for reading in readings), default=None),
            "harm": harm,
        }


def _harm(container: Container, largest: Resources) -> float:
    return sum(
        burst_harm(resource, max(limit - container.requests.get(resource, 0), 0), largest)
        for resource in (CPU, MEMORY)
        if (limit := container.limits.get(resource))
    )


def _ratio(container: Container, resource: str) -> float | None:
    request, limit = container.requests.get(resource), container.limits.get(resource)
    return limit / request if request and limit else None


def _readings(snapshot: Snapshot, workload: Ref, container: str) -> list[Reading]:
    used = snapshot.usage.pods
    return [
        reading
        for pod in snapshot.pods_by_workload[workload]
        if (reading := used.get((pod.namespace, pod.name), {}).get(container))
    ]
