"""Everything known of one cluster at one moment."""

from collections import defaultdict
from datetime import datetime
from functools import cached_property
from typing import Literal

import msgspec

from monitoring.kube.metrics import Sample
from monitoring.kube.nodes import Node, Pool
from monitoring.kube.pods import Pod, Ref
from monitoring.kube.policies import Budget, Claim, Hpa, LimitRange, Namespace, PriorityClass, Quota, Volume
from monitoring.kube.record import Labels, Record
from monitoring.kube.resources import PODS, Resources, total
from monitoring.kube.workloads import Workload


class Gap(Record, frozen=True):
    """Why a kind is unknown."""

    cause: Literal["forbidden", "absent", "failed"]
    detail: str = ""


class Snapshot(msgspec.Struct, frozen=True, dict=True, omit_defaults=True):
    at: datetime | None = None  # None for a dump without timestamps
    version: str = ""
    nodes: tuple[Node, ...] = ()
    pools: tuple[Pool, ...] = ()
    namespaces: tuple[Namespace, ...] = ()
    pods: tuple[Pod, ...] = ()
    workloads: tuple[Workload, ...] = ()  # one for every `Pod.workload`, and owners with no pods
    budgets: tuple[Budget, ...] = ()
    hpas: tuple[Hpa, ...] = ()
    quotas: tuple[Quota, ...] = ()
    limit_ranges: tuple[LimitRange, ...] = ()
    priority_classes: tuple[PriorityClass, ...] = ()
    volumes: tuple[Volume, ...] = ()
    claims: tuple[Claim, ...] = ()
    usage: Sample = Sample()
    gaps: dict[str, Gap] = {}  # by Kubernetes kind, such as "PodDisruptionBudget" or "PodMetrics"
    only_namespaces: tuple[str, ...] | None = (
        None  # set when the credentials see, or the dump holds, only these
    )

    def knows(self, *kinds: str) -> bool:
        return not any(kind in self.gaps for kind in kinds)

    @property
    def knows_node_load(self) -> bool:
        """Whether every pod of every node is here, so that totals per node mean something."""
        return self.knows("Node", "Pod") and self.only_namespaces is None

    @cached_property
    def node_by_name(self) -> dict[str, Node]:
        return {node.name: node for node in self.nodes}

    @cached_property
    def pool_by_name(self) -> dict[str, Pool]:
        return {pool.name: pool for pool in self.pools}

    @cached_property
    def namespace_by_name(self) -> dict[str, Namespace]:
        return {namespace.name: namespace for namespace in self.namespaces}

    @cached_property
    def workload_by_ref(self) -> dict[Ref, Workload]:
        return {workload.ref: workload for workload in self.workloads}

    @cached_property
    def pod_by_name(self) -> dict[tuple[str, str], Pod]:
        return {(pod.namespace, pod.name): pod for pod in self.pods}

    @cached_property
    def nodes_by_pool(self) -> dict[str, list[Node]]:
        """Real capacity only: virtual nodes are left out."""
        pools = defaultdict(list)
        for node in self.nodes:
            if not node.virtual:
                pools[node.pool].append(node)
        return dict(pools)

    @cached_property
    def pods_by_node(self) -> dict[str, list[Pod]]:
        """The pods that hold room on each node."""
        held: dict[str, list[Pod]] = {node.name: [] for node in self.nodes}
        for pod in self.pods:
            if pod.holds_room and pod.node in held:
                held[pod.node].append(pod)
        return held

    @cached_property
    def pods_by_workload(self) -> dict[Ref, list[Pod]]:
        """Each workload's unfinished pods."""
        owned: dict[Ref, list[Pod]] = {workload.ref: [] for workload in self.workloads}
        for pod in self.pods:
            if not pod.finished:
                owned.setdefault(pod.workload, []).append(pod)
        return owned

    def budgets_covering(self, namespace: str, labels: Labels) -> list[Budget]:
        if not self.budgets:
            return []
        index = self._budgets_by_label
        likely = sorted(n for label in (None, *labels.items()) for n in index.get((namespace, label), ()))
        return [self.budgets[number] for number in likely if self.budgets[number].covers(namespace, labels)]

    @cached_property
    def _budgets_by_label(self) -> dict[tuple[str, tuple[str, str] | None], list[int]]:
        """Each is filed under the labels that one of its rules asks for, or else under None."""
        index = defaultdict(list)
        for number, budget in enumerate(self.budgets):
            rules = budget.selector.requirements if budget.selector else ()
            rule = next((rule for rule in rules if rule.operator == "In"), None)
            for label in {(rule.key, value) for value in rule.values} if rule else [None]:
                index[budget.namespace, label].append(number)
        return dict(index)

    @cached_property
    def requested_by_node(self) -> dict[str, Resources]:
        """Requests held on each node, pod slots included."""
        return {
            name: total(pod.requests for pod in pods) | {PODS: len(pods)}
            for name, pods in self.pods_by_node.items()
        }
