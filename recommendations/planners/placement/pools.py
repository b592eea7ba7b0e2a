"""Which nodes are in each pool of a plan, and what they look like once it is carried out."""

from collections.abc import Sequence
from itertools import cycle, islice

from msgspec.structs import replace

from monitoring.kube.constraints import Taint
from monitoring.kube.nodes import HOSTNAME_LABEL, INSTANCE_TYPE_LABEL, Node
from monitoring.kube.pools import POOL_LABELS
from monitoring.kube.record import Labels
from monitoring.kube.resources import PODS
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.placement.marks import is_lasting, is_own
from recommendations.planners.placement.plan import Plan, PlannedPool, wildcards
from recommendations.planners.rightscale.exports import is_managed

_DEFAULT_POD_SLOTS = 110


def carries(node: Node, pool: PlannedPool) -> bool:
    return bool(pool.labels) and pool.labels.items() <= node.labels.items()


def membership(plan: Plan, nodes: Sequence[Node]) -> dict[str, PlannedPool]:
    """By node name. A node that the plan has no pool for is absent."""
    return {node.name: pool for node in nodes if not node.virtual and (pool := _pool_of(plan, node))}


def _pool_of(plan: Plan, node: Node) -> PlannedPool | None:
    for pool in plan.pools:
        if pool.nodes and wildcards(pool.nodes).match(node.name):
            return pool
    carried = (pool for pool in plan.pools if carries(node, pool))
    closest = max(carried, key=lambda pool: len(pool.labels), default=None)
    named = plan.pool(node.pool)
    if named and closest and named.labels and named.labels.items() < closest.labels.items():
        return closest
    return named or closest


def as_planned(node: Node, pool: PlannedPool, plan: Plan, snapshot: Snapshot) -> Node:
    """With the pool's labels and taints, and without those of a pool that it leaves."""
    replaced = {(taint.key, taint.effect) for taint in pool.taints}
    undeclared = [taint for taint in node.taints if (taint.key, taint.effect) not in replaced]
    dropped = [taint for taint in undeclared if is_own(taint) and _is_a_pools(taint, node, plan, snapshot)]
    kept = [taint for taint in undeclared if taint not in dropped]
    left = {key for other in plan.pools if other is not pool and carries(node, other) for key in other.labels}
    if pool is not plan.pool(node.pool):
        left |= {taint.key for taint in dropped}
    labels = {key: value for key, value in node.labels.items() if key not in left or is_managed(key)}
    settable = {key: value for key, value in pool.labels.items() if not is_managed(key)}
    return replace(node, pool=pool.name, labels=labels | settable, taints=(*kept, *pool.taints))


def _is_a_pools(taint: Taint, node: Node, plan: Plan, snapshot: Snapshot) -> bool:
    """A taint on a few nodes, such as for maintenance, is no business of the plan."""
    return any(taint in pool.taints for pool in plan.pools) or all(
        taint in peer.taints for peer in snapshot.nodes_by_pool[node.pool]
    )


def planned_nodes(plan: Plan, snapshot: Snapshot) -> list[Node]:
    """The cluster's nodes, with each pool at its size. New nodes of unknown size have no allocatable."""
    homes = membership(plan, snapshot.nodes)
    nodes = [node for node in snapshot.nodes if node.name not in homes]
    for pool in plan.pools:
        members = [
            as_planned(node, pool, plan, snapshot)
            for node in snapshot.nodes
            if homes.get(node.name) is pool and _is_of_type(node, pool)
        ]
        least = pool.size or 0
        if pool.size is None:  # as many as today, and at least one to try the rules on
            least = max(1, sum(home is pool for home in homes.values()))
        most = pool.max_size if pool.max_size is not None else least
        members.sort(key=lambda node: -len(snapshot.pods_by_node[node.name]))
        nodes += members[:most] + _new_nodes(pool, min(least, most) - len(members), members, snapshot)
    return nodes


def _is_of_type(node: Node, pool: PlannedPool) -> bool:
    """A node of another type is replaced."""
    return not (pool.instance_type and node.instance_type) or _same_type(node, pool)


def _same_type(node: Node, pool: PlannedPool) -> bool:
    return bool(node.instance_type) and node.instance_type.lower() == pool.instance_type.lower()


def _new_nodes(pool: PlannedPool, count: int, members: list[Node], snapshot: Snapshot) -> list[Node]:
    models = {node.zone: node for node in members} or {
        node.zone: _adopted(node, pool, snapshot) for node in snapshot.nodes if _same_type(node, pool)
    }
    nodes = []
    for number, model in enumerate(islice(cycle(models.values() or [unbuilt(pool)]), max(count, 0)), 1):
        name = f"{pool.name}-new-{number}"
        labels = model.labels | {HOSTNAME_LABEL: name}
        taints = tuple(filter(is_lasting, model.taints))
        fresh = replace(model, name=name, labels=labels, taints=taints, uid="", conditions=(), ready=True)
        nodes.append(
            replace(fresh, cordoned=False, draining=False, allocatable=model.allocatable | pool.room)
        )
    return nodes


def _adopted(node: Node, pool: PlannedPool, snapshot: Snapshot) -> Node:
    """A node of the pool's type from another pool, with only what the platform gave it."""
    labels = {
        key: pool.name if key in POOL_LABELS else value
        for key, value in node.labels.items()
        if is_managed(key) or all(other.labels.get(key) == value for other in snapshot.nodes)
    }
    return replace(node, pool=pool.name, labels=labels | pool.labels, taints=pool.taints, control_plane=False)


def unbuilt(pool: PlannedPool) -> Node:
    """A node of this pool, as far as the plan alone describes it."""
    labels: Labels = {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}
    labels |= {INSTANCE_TYPE_LABEL: pool.instance_type} if pool.instance_type else {}
    room = pool.room and pool.room | {PODS: _DEFAULT_POD_SLOTS}
    return Node(pool.name, pool.name, room, labels=labels | pool.labels, taints=pool.taints)
