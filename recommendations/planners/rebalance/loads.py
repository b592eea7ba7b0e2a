"""The load of nodes and pods, as rows of CPU and memory."""

import numpy as np
from numpy.typing import NDArray

from monitoring.kube.metrics import Reading
from monitoring.kube.nodes import Node
from monitoring.kube.pods import Pod
from monitoring.kube.resources import CPU, MEMORY, NANOCORES_PER_MILLICORE, PODS, Resources, total
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.rebalance.plan import Basis
from recommendations.scheduler.growth import can_take_pods
from recommendations.scheduler.kernel.layout import Flags

Floats = NDArray[np.float64]
Size = tuple[int, int]

_SCALE_DOWN_BELOW = 0.5  # cluster-autoscaler's default utilisation threshold
_KEEP_NODE = ("cluster-autoscaler.kubernetes.io/scale-down-disabled", "karpenter.sh/do-not-disrupt")


def requested(amounts: Resources) -> Size:
    return amounts.get(CPU, 0), amounts.get(MEMORY, 0)


def _used(reading: Reading | None) -> Size | None:
    return (round(reading.cpu_n / NANOCORES_PER_MILLICORE), reading.memory_bytes) if reading else None


class Loads:
    def __init__(self, snapshot: Snapshot, basis: Basis) -> None:
        self._snapshot, self._basis = snapshot, basis
        nodes = snapshot.nodes
        sizes = [self._of_node(node) for node in nodes]
        room = np.array([requested(node.allocatable) for node in nodes], np.float64).reshape(-1, 2)
        self.allocatable: Floats = np.maximum(room, 1).T.copy()  # [resource, node]
        self.before: Floats = np.array([size or (0, 0) for size in sizes], np.float64).reshape(-1, 2).T.copy()
        self.known: Flags = np.array([size is not None for size in sizes], np.bool_) & room.all(axis=1)
        self.usable: Flags = self.known & np.array([can_take_pods(node) for node in nodes], np.bool_)
        self._kept_from = _shares_that_keep_nodes(snapshot)
        held = [requested(snapshot.requested_by_node[node.name]) for node in nodes]
        self._requested: Floats = np.array(held, np.float64).reshape(-1, 2).T

    def _of_node(self, node: Node) -> Size | None:
        if node.virtual:
            return None
        if self._basis == "usage":
            return _used(self._snapshot.usage.nodes.get(node.name))
        return requested(self._snapshot.requested_by_node[node.name])

    def of_pod(self, pod: Pod) -> Size | None:
        if self._basis == "usage":
            return _used(self._snapshot.usage.pod(pod.namespace, pod.name))
        return requested(pod.requests)

    def shares(self, loads: Floats, extra: Size = (0, 0)) -> Floats:
        """Each node's larger share, if it held `extra` too."""
        shares: Floats = np.maximum(
            (loads[0] + extra[0]) / self.allocatable[0], (loads[1] + extra[1]) / self.allocatable[1]
        )
        return shares

    def consolidated(self, pod: Pod) -> Flags:
        """The nodes that an autoscaler would empty even with this pod on them."""
        return self.shares(self._requested, requested(pod.requests)) < self._kept_from


def _shares_that_keep_nodes(snapshot: Snapshot) -> Floats:
    """For each node, the share requested from which its autoscaler leaves it alone."""
    shares = {}
    for name, nodes in snapshot.nodes_by_pool.items():
        pool = snapshot.pool_by_name[name]
        if not pool.consolidates or len(nodes) <= (pool.min_nodes or 1):
            continue
        held = total(snapshot.requested_by_node[node.name] for node in nodes)
        room = total(node.allocatable for node in nodes)
        for node in nodes:
            spare = all(
                held.get(r, 0) <= room.get(r, 0) - node.allocatable.get(r, 0) for r in (CPU, MEMORY, PODS)
            )
            if spare and not any(node.annotations.get(key) == "true" for key in _KEEP_NODE):
                # Karpenter has no threshold: it removes any node whose pods fit elsewhere.
                shares[node.name] = np.inf if pool.autoscaler == "karpenter" else _SCALE_DOWN_BELOW
    return np.array([shares.get(node.name, 0.0) for node in snapshot.nodes], np.float64)
