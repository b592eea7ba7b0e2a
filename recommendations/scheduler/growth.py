"""Adding nodes like a pool's own until pods that fit nowhere do, as an autoscaler would."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from msgspec.structs import replace

from monitoring.kube.nodes import HOSTNAME_LABEL, Node, Pool
from monitoring.kube.pods import Pod
from monitoring.kube.resources import CPU, total
from monitoring.kube.snapshot import Snapshot
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.kernel import layout
from recommendations.scheduler.policies import Policies
from recommendations.scheduler.results import ExtraNodes
from recommendations.scheduler.shapes import daemon_pods
from recommendations.scheduler.simulator import Indices, Run, Simulator

MOST_NEW_NODES = 5000  # as many as Kubernetes supports


def can_take_pods(node: Node) -> bool:
    return not (node.virtual or node.cordoned or node.draining or node.ready is False)


def room_to_grow(pool: Pool, nodes: Sequence[Node]) -> int | None:
    """How many nodes the pool's autoscaler may add. None if it has one whose maximum is unknown."""
    if pool.autoscaler != "karpenter":
        return (
            max(0, pool.max_nodes - len(nodes))
            if pool.max_nodes is not None
            else None
            if pool.autoscaler
            else 0
        )
    used = total(node.capacity for node in nodes)
    room = [
        (limit - used.get(name, 0)) // size
        for name, limit in pool.limits.items()
        if (size := max(node.capacity.get(name, 0) for node in nodes))
    ]
    return max(0, min(room, default=MOST_NEW_NODES))


class Growth:
    """The snapshot's nodes, and up to `spares` more for each kind of node, held back until they are needed.

    `pods` keep their indices, so a question asked of a plain run can be asked again here.
    """

    def __init__(self, snapshot: Snapshot, pods: Sequence[Pod], policies: Policies, spares: int) -> None:
        models = _models(snapshot, pods)
        # One more than can be used: a pod that only this copy accepts needs more nodes than were imagined.
        copies = range(min(spares, max(1, MOST_NEW_NODES // max(1, len(models)))) + 1)
        nodes = [*snapshot.nodes, *(_copy(model, number) for number in copies for model in models)]
        self._last_copies = len(nodes) - len(models)
        daemons = daemon_pods(snapshot)
        demand = Demand(snapshot, [*pods, *daemons], policies)
        self._existing = len(snapshot.nodes)
        self._simulator = Simulator(demand, nodes, range(len(pods), len(demand.pods)), self._existing)
        self.room = {
            name: room_to_grow(snapshot.pool_by_name[name], members)
            for name, members in snapshot.nodes_by_pool.items()
        }
        self._pools = np.array([node.pool for node in nodes])
        self._zones = np.array([node.zone for node in nodes])
        self._as_it_is = self._simulator.as_it_is()
        self._as_it_is.close(range(self._existing, len(nodes)))

    def start(self, without: Sequence[int] = ()) -> Run:
        run = self._as_it_is.copy()
        run.remove([pod for pod in without if run.node_of[pod] != layout.NOWHERE])
        return run

    def place(
        self, run: Run, pods: Indices, lost_zones: Collection[str] = ()
    ) -> tuple[list[ExtraNodes], list[int]]:
        """Schedule the pods, adding nodes as needed. Returns those nodes, and the pods that none helps."""
        spare = ~np.isin(self._zones, list(lost_zones))
        spare[: self._existing] = False
        run.hide_from_spread(unborn := np.arange(len(spare)) >= self._existing)
        added: Counter[str] = Counter()
        hopeless: set[int] = set()
        outgrown: dict[int, str] = {}  # by shape: the pool that ran out of imagined nodes
        waiting = run.schedule(pods).tolist()
        for pod in waiting:
            shape = run.demand.shape(pod)
            if shape in hopeless or shape in outgrown or not len(run.schedule([pod])):
                continue
            if (node := self._node_for(run, pod, spare, added)) is None:
                hopeless.add(shape)
                continue
            added[pool := self._simulator.nodes[node].pool] += 1
            if node >= self._last_copies:
                outgrown[shape] = pool
                continue
            run.close([node], layout.ACCEPTED)
            run.bind([pod], [node])
            spare[node] = unborn[node] = False
            run.hide_from_spread(unborn)
        left = [
            p for p in waiting if run.node_of[p] == layout.NOWHERE and run.demand.shape(p) not in outgrown
        ]
        extra = [ExtraNodes(p, n, self.room[p], p in outgrown.values()) for p, n in sorted(added.items())]
        return extra, run.schedule(left).tolist()

    def _node_for(self, run: Run, pod: int, spare: layout.Flags, added: Counter[str]) -> int | None:
        held_back = np.flatnonzero(spare)
        run.close(held_back, layout.ACCEPTED)
        suitable = spare & (run.rank(pod).refusals == layout.ACCEPTED)
        run.close(held_back)
        growing = [pool for pool, room in self.room.items() if added[pool] < (room or 0)]
        for choice in (suitable & np.isin(self._pools, growing), suitable):
            if choice.any():
                return int(choice.argmax())
        return None


def _models(snapshot: Snapshot, pods: Sequence[Pod]) -> list[Node]:
    """One node of each kind that the pods can tell apart."""
    specs = {id(pod.spec): pod.spec for pod in pods}.values()
    read = {key for spec in specs for key in spec.node_selector}
    read |= {need.key for spec in specs for term in spec.required_node_terms or () for need in term.labels}
    keys = sorted(read - {HOSTNAME_LABEL})
    kinds = {
        (
            node.pool,
            node.zone,
            node.capacity.get(CPU),
            node.instance_type,
            node.taints,
            *map(node.labels.get, keys),
        ): node
        for node in snapshot.nodes
        if can_take_pods(node)
    }
    return [node for node in kinds.values() if not node.control_plane] or list(kinds.values())


def _copy(model: Node, number: int) -> Node:
    name = f"{model.name}+{number}"
    return replace(model, name=name, labels=model.labels | {HOSTNAME_LABEL: name}, images={})
