"""A pod's requests and limits, as kube-scheduler counts them.

Sums are kept in thousandths and rounded up once at the end, as the scheduler rounds them.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from monitoring.kube.quantities import from_millis, parse_millis
from monitoring.kube.resources import CPU, EPHEMERAL_STORAGE, MEMORY, MOST_PER_POD, Resources, largest, total
from monitoring.kube.wire.meta import Quantities
from monitoring.kube.wire.pods import ContainerReport
from monitoring.kube.wire.specs import Spec, SpecContainer

Millis = dict[str, int]
Role = Literal["app", "sidecar", "init"]

# With no limit a container may take any amount of these. Of a GPU or the like it gets none.
_OPEN_ENDED = (CPU, MEMORY, EPHEMERAL_STORAGE)


class Size(NamedTuple):
    """One container's part."""

    name: str
    role: Role
    requests: Millis
    limits: Millis


def _millis(quantities: Quantities) -> Millis:
    return {name: parse_millis(quantity) for name, quantity in quantities.items()}


def rounded(millis: Millis) -> Resources:
    return {name: min(from_millis(name, amount), MOST_PER_POD) for name, amount in millis.items()}


def _size(container: SpecContainer, role: Role) -> Size:
    limits = _millis(container.resources.limits)
    requests = limits | _millis(container.resources.requests)
    # The kubelet reads a limit of 0 as no limit.
    return Size(container.name, role, requests, {name: limit for name, limit in limits.items() if limit})


def container_sizes(spec: Spec) -> list[Size]:
    first = [_size(c, "sidecar" if c.restart_policy == "Always" else "init") for c in spec.init_containers]
    return first + [_size(container, "app") for container in spec.containers]


def resized(sizes: Sequence[Size], reports: Iterable[ContainerReport], *, infeasible: bool) -> list[Size]:
    """While a resize is under way, a container holds the larger of its old and new size."""
    by_name = {report.name: report for report in reports}
    result = []
    for size in sizes:
        report = by_name.get(size.name)
        if report and report.resources and size.role != "init":
            actual = [_millis(report.resources.requests), _millis(report.allocated_resources or {})]
            requests = largest(actual if infeasible else [size.requests, *actual])
            limits = largest([{} if infeasible else size.limits, _millis(report.resources.limits)])
            size = Size(size.name, size.role, requests, limits)
        result.append(size)
    return result


def pod_peak(parts: Sequence[tuple[Role, Millis]]) -> Millis:
    """An init container runs beside the sidecars declared before it, and the rest run together."""
    if len(parts) == 1:
        return parts[0][1]
    running: Millis = {}
    starting = []
    for role, amount in parts:
        if role == "init":
            starting.append(total([running, amount]))
        else:
            running = total([running, amount])
    return largest([running, *starting])


def _pod_level(quantities: Quantities) -> Millis:
    return {n: v for n, v in _millis(quantities).items() if n in (CPU, MEMORY) or n.startswith("hugepages-")}


def pod_size(spec: Spec, sizes: Sequence[Size]) -> tuple[Resources, Resources]:
    """The whole pod's requests and limits."""
    requests = pod_peak([(size.role, size.requests) for size in sizes])
    limits = {
        name: limit
        for name, limit in pod_peak([(size.role, size.limits) for size in sizes]).items()
        if name not in _OPEN_ENDED or all(name in size.limits for size in sizes if size.role != "init")
    }
    if spec.resources.requests or spec.resources.limits:
        pod_limits = _pod_level(spec.resources.limits)
        requests = pod_limits | requests | _pod_level(spec.resources.requests)
        limits |= {name: limit for name, limit in pod_limits.items() if limit}
    if spec.overhead:
        overhead = _millis(spec.overhead)
        requests = total([requests, overhead])
        limits = {name: limit + overhead.get(name, 0) for name, limit in limits.items()}
    return rounded(requests), rounded(limits)
