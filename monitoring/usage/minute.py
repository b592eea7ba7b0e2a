"""One reading of a whole cluster, as it waits to be folded. Polls write it without numpy."""

import zlib
from array import array
from collections.abc import Iterable

import msgspec

from monitoring.kube.metrics import Reading
from monitoring.kube.pods import Pod, Ref
from monitoring.kube.resources import CPU, MEMORY, Resources, gpus
from monitoring.kube.snapshot import Snapshot

UNKNOWN = -1

_UNREAD = Reading(UNKNOWN, UNKNOWN)


class Minute(msgspec.Struct, frozen=True, gc=False):
    """Each table is rows of 64-bit integers, which refer to the lists by position."""

    workloads: list[Ref]
    nodes: list[tuple[str, str]]  # name and pool
    containers: list[tuple[int, str]]  # workload and name
    node_table: bytes  # CPU and memory used; CPU, memory and GPUs allocatable
    pod_table: bytes  # workload, node; CPU, memory and GPUs requested
    container_table: bytes  # container; CPU and memory used, requested and limited
    knows_node_load: bool

    def pack(self) -> bytes:
        return zlib.compress(msgspec.msgpack.encode(self), 1)

    @staticmethod
    def unpack(packed: bytes | memoryview) -> "Minute":
        return msgspec.msgpack.decode(zlib.decompress(packed), type=Minute)


def minute_of(snapshot: Snapshot) -> Minute:
    nodes = [node for node in snapshot.nodes if not node.virtual]
    node_numbers = {node.name: number for number, node in enumerate(nodes)}
    node_rows: list[int] = []
    for node in nodes:
        used = snapshot.usage.nodes.get(node.name, _UNREAD)
        node_rows += (used.cpu_n, used.memory_bytes, *_amounts(node.allocatable))

    workloads: dict[Ref, int] = {}
    containers: dict[tuple[int, str], int] = {}
    shapes: dict[tuple[int, int, int], tuple[tuple[int, ...], list[tuple[str, int, tuple[int, ...]]]]] = {}
    pod_rows: list[int] = []
    container_rows: list[int] = []
    for pod in snapshot.pods:
        if not pod.holds_room:
            continue
        workload = workloads.setdefault(pod.workload, len(workloads))
        if (key := (workload, id(pod.spec), id(pod.requests))) not in shapes:
            shapes[key] = _amounts(pod.requests), _declared(pod, workload, containers)
        requested, declared = shapes[key]
        pod_rows += (workload, node_numbers.get(pod.node, UNKNOWN), *requested)
        readings = _readings(snapshot, pod)
        for name, number, sizes in declared:
            used = readings.get(name, _UNREAD)
            container_rows += (number, used.cpu_n, used.memory_bytes, *sizes)
    return Minute(
        list(workloads),
        [(node.name, node.pool) for node in nodes],
        list(containers),
        _table(node_rows),
        _table(pod_rows),
        _table(container_rows),
        snapshot.knows_node_load,
    )


def _amounts(resources: Resources) -> tuple[int, int, int]:
    return resources.get(CPU, 0), resources.get(MEMORY, 0), gpus(resources)


def _declared(
    pod: Pod, workload: int, numbers: dict[tuple[int, str], int]
) -> list[tuple[str, int, tuple[int, ...]]]:
    return [
        (
            container.name,
            numbers.setdefault((workload, container.name), len(numbers)),
            (
                container.requests.get(CPU, UNKNOWN),
                container.requests.get(MEMORY, UNKNOWN),
                container.limits.get(CPU, UNKNOWN),
                container.limits.get(MEMORY, UNKNOWN),
            ),
        )
        for container in pod.spec.containers
        if container.role != "init"
    ]


def _readings(snapshot: Snapshot, pod: Pod) -> dict[str, Reading]:
    """Metrics carry no UID, so a reading older than the pod is of an earlier pod of that name."""
    read_at = snapshot.usage.at
    if read_at and pod.created_at and read_at < pod.created_at:
        return {}
    return snapshot.usage.pods.get((pod.namespace, pod.name), {})


def _table(cells: Iterable[int]) -> bytes:
    return array("q", cells).tobytes()
