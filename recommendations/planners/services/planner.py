"""A service's load, judged against the room in the pools that it runs in."""

from collections.abc import Collection, Mapping, Sequence

from monitoring.checks.phrases import holding, listing
from monitoring.kube import wording
from monitoring.kube.pods import Ref
from monitoring.kube.record import Record
from monitoring.kube.resources import CPU, GIB, MEMORY, NANOCORES_PER_MILLICORE, Resources, gpus, total
from monitoring.kube.snapshot import Snapshot

TIGHT_FROM = 0.8  # of a pool's CPU or memory, requested
LOW_USE_UP_TO = 0.4  # of its requests, at the week's peak: half its replicas would still do
LARGE = {CPU: 2000, MEMORY: 8 * GIB}


class ServiceLoad(Record, frozen=True):
    """What quiescing it would free. Figures of use are None where they are unknown."""

    workloads: int
    pods: int
    cpu_requested_m: int
    memory_requested_bytes: int
    gpus: int
    peak_share: float | None  # of its requests, for the fuller of CPU and memory
    overloaded_cpu_m: int | None  # what its pods use on overloaded nodes
    overloaded_memory_bytes: int | None
    relief: float  # that use as a share of those nodes, for the resource that each is short of
    suggestion: str


def tight_pools(snapshot: Snapshot) -> set[str]:
    tight = set()
    for pool, nodes in snapshot.nodes_by_pool.items() if snapshot.knows_node_load else ():
        held = total(snapshot.requested_by_node[node.name] for node in nodes)
        room = total(node.allocatable for node in nodes)
        if any(held.get(r, 0) >= TIGHT_FROM * room[r] for r in (CPU, MEMORY) if room.get(r)):
            tight.add(pool)
    return tight


def service_load(
    snapshot: Snapshot,
    members: Sequence[Ref],
    peaks: Mapping[Ref, Resources],
    overloaded: Collection[tuple[str, str]],
) -> ServiceLoad:
    """`peaks` holds the workloads with enough history, and `overloaded` pairs of node and resource."""
    pods = [pod for ref in members for pod in snapshot.pods_by_workload[ref] if pod.holds_room]
    held, running = total(pod.requests for pod in pods), {pod.workload for pod in pods}
    share = None
    if running and running <= peaks.keys() and all(held.get(r) for r in (CPU, MEMORY)):
        share = max(sum(peaks[ref][r] for ref in running) / held[r] for r in (CPU, MEMORY))
    hot = {node for node, _ in overloaded if node in snapshot.node_by_name}
    readings = [(pod.node, snapshot.usage.pod(pod.namespace, pod.name)) for pod in pods if pod.node in hot]
    uses = [
        (node, {CPU: round(found.cpu_n / NANOCORES_PER_MILLICORE), MEMORY: found.memory_bytes})
        for node, found in readings
        if found
    ]
    used, is_known = total(use for _, use in uses), bool(uses) or not readings
    relief = sum(
        use[r] / max(snapshot.node_by_name[node].allocatable.get(r, 0), 1)
        for node, use in uses
        for r in use
        if (node, r) in overloaded
    )
    pools = {node.pool for pod in pods if (node := snapshot.node_by_name.get(pod.node))}
    short = pools & (tight_pools(snapshot) | {snapshot.node_by_name[node].pool for node in hot})
    return ServiceLoad(
        len(members),
        len(pods),
        held.get(CPU, 0),
        held.get(MEMORY, 0),
        gpus(held),
        share,
        used.get(CPU, 0) if is_known else None,
        used.get(MEMORY, 0) if is_known else None,
        relief,
        _suggestion(held, share, sorted(short)) if len(pods) > len(running) else "",
    )


def _suggestion(held: Resources, share: float | None, short: list[str]) -> str:
    is_large = any(held.get(resource, 0) >= least for resource, least in LARGE.items())
    if not (short and is_large) or share is None or share > LOW_USE_UP_TO:
        return ""
    return (
        f"Scale it down: it holds {holding(held)} and used at most {wording.percent(share)} of that in the "
        f"last week, while room is short in the {'pool' if len(short) == 1 else 'pools'} {listing(short)}."
    )
