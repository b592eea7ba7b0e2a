"""What the minute samples learn between two polls: which pods and nodes have come, and which have gone."""

from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from monitoring.kube.metrics import Sample
from monitoring.kube.nodes import Node
from monitoring.kube.pods import Pod
from monitoring.kube.record import Record
from monitoring.kube.resources import CPU, GIB, MEMORY, gpus
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.workloads import Workload

PodName = tuple[str, str]


class Churn(Record, frozen=True):
    """How one moment differs from the last poll."""

    pods: tuple[Pod, ...] = ()
    workloads: tuple[Workload, ...] = ()
    gone: frozenset[PodName] = frozenset()
    nodes: tuple[Node, ...] | None = None  # all of them, once they have been read again

    def applied_to(self, polled: Snapshot) -> Snapshot:
        dropped = self.gone | {(pod.namespace, pod.name) for pod in self.pods}
        kept = [pod for pod in polled.pods if (pod.namespace, pod.name) not in dropped]
        return replace(
            polled,
            pods=(*kept, *self.pods),
            workloads=(*polled.workloads, *self.workloads),
            nodes=polled.nodes if self.nodes is None else self.nodes,
        )


class Interim(msgspec.Struct, frozen=True):
    latest: Churn = Churn()
    busiest: Churn = Churn()
    busiest_demand: float | None = None
    sampled_nodes: frozenset[str] | None = None

    def nodes_changed(self, polled: Snapshot, sample: Sample) -> bool:
        before = polled.usage.nodes.keys() if self.sampled_nodes is None else self.sampled_nodes
        return bool(sample.nodes) and sample.nodes.keys() != before

    def strangers(self, polled: Snapshot, sample: Sample) -> list[PodName]:
        """Pods to fetch: those never seen, and those that have started since the poll."""
        known = {(pod.namespace, pod.name) for pod in self.latest.pods}
        known.update(
            name for name, pod in polled.pod_by_name.items() if pod.holds_room and pod.phase == "Running"
        )
        return sorted(sample.pods.keys() - known)

    def after(
        self,
        polled: Snapshot,
        sample: Sample,
        new_pods: Iterable[Pod] = (),
        new_workloads: Iterable[Workload] = (),
        nodes: tuple[Node, ...] | None = None,
    ) -> "Interim":
        latest = self.latest if nodes is None else replace(self.latest, nodes=nodes)
        if sample.pods:
            latest = _followed(latest, polled, sample, new_pods, new_workloads)
        demand = _demand(latest.applied_to(polled))
        highest = _demand(polled) if self.busiest_demand is None else self.busiest_demand
        sampled_nodes = frozenset(sample.nodes) or self.sampled_nodes
        return Interim(
            latest, latest if demand > highest else self.busiest, max(demand, highest), sampled_nodes
        )


def _followed(
    churn: Churn, polled: Snapshot, sample: Sample, new_pods: Iterable[Pod], new_workloads: Iterable[Workload]
) -> Churn:
    listed = polled.nodes if churn.nodes is None else churn.nodes
    silent = {node.name for node in listed} - sample.nodes.keys() if sample.nodes else set()

    def has_ended(pod: Pod) -> bool:
        # A node that reports nothing says nothing about its pods.
        return (pod.namespace, pod.name) not in sample.pods and pod.node not in silent

    arrived = {(pod.namespace, pod.name): pod for pod in (*churn.pods, *new_pods)}
    pods = tuple(pod for pod in arrived.values() if not has_ended(pod))
    # A pod that never had readings, such as one in a crash loop, holds its requests until the next poll.
    seen = (polled.usage.pods.keys() | arrived.keys() | churn.gone) & polled.pod_by_name.keys()
    gone = frozenset(name for name in seen if has_ended(arrived.get(name) or polled.pod_by_name[name]))
    owners = {pod.workload for pod in pods} - polled.workload_by_ref.keys()
    workloads = {w.ref: w for w in (*churn.workloads, *new_workloads) if w.ref in owners}
    return Churn(pods, tuple(workloads.values()), gone, churn.nodes)


def _demand(snapshot: Snapshot) -> float:
    """One figure for comparing moments, in cores, weighing memory and GPUs roughly as they are priced."""
    held = [pod.requests for pod in snapshot.pods if pod.holds_room]
    return sum(r.get(CPU, 0) / 1000 + r.get(MEMORY, 0) / (8 * GIB) + 30 * gpus(r) for r in held)
