"""Which partition each node is in, which one each pod asks for, and who holds what."""

from collections import defaultdict
from collections.abc import Iterable

from monitoring.checks.phrases import GPU, amount_of
from monitoring.kube.nodes import Node
from monitoring.kube.pods import Pod, PodSpec
from monitoring.kube.resources import CPU, MEMORY, Resources, total
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.partitions.report import Holding
from recommendations.planners.partitions.scheme import DEFAULT, KEY, Partition, Partitioning
from recommendations.planners.placement.marks import Fleet, required_by
from recommendations.planners.placement.plan import matched

SHARED = (CPU, MEMORY, GPU)


def amounts(of: Iterable[Resources]) -> Resources:
    """Their sum, with every vendor's GPUs as one resource."""
    summed = total(of)
    return {resource: amount_of(resource, summed) for resource in SHARED}


def held_by(pods: Iterable[Pod]) -> Resources:
    return amounts(pod.requests for pod in pods)


def less(whole: Resources, *parts: Resources) -> Resources:
    return {name: max(0, value - sum(part.get(name, 0) for part in parts)) for name, value in whole.items()}


class Ledger:
    def __init__(self, snapshot: Snapshot, partitioning: Partitioning) -> None:
        self.snapshot, self.partitioning = snapshot, partitioning
        self.partitions = {partition.name: partition for partition in partitioning.scheme.with_default}
        real = [node for node in snapshot.nodes if not node.virtual]
        # Where nodes that came later make two overlap, the first has them.
        claimed = {name: p.name for p in reversed(self.partitions.values()) for name in p.among(real)}
        self.home = {node.name: claimed.get(node.name, DEFAULT) for node in real}
        self.nodes: dict[str, list[Node]] = {name: [] for name in self.partitions}
        for node in real:
            if node.name in claimed or not node.control_plane:
                self.nodes[self.home[node.name]].append(node)
        owners = {id(match): p.name for p in self.partitions.values() for match in p.workloads}
        matches = [match for partition in self.partitions.values() for match in partition.workloads]
        self.listed = {ref: owners[id(match)] for ref, match in matched(snapshot, matches)}
        templates = [workload.template.spec for workload in snapshot.workloads if workload.template]
        self._fleet = Fleet(real, [*(pod.spec for pod in snapshot.pods), *templates])
        self._asked: dict[int, str] = {}
        self.fixed: dict[str, list[Pod]] = defaultdict(list)
        self.owners: dict[str, list[Pod]] = defaultdict(list)
        self.borrowers: dict[str, list[Pod]] = defaultdict(list)
        for name, nodes in self.nodes.items():
            for pod in (pod for node in nodes for pod in snapshot.pods_by_node[node.name]):
                owns = name == DEFAULT or self.asks(pod) == name
                role = (
                    self.fixed if pod.is_daemon or pod.is_static else self.owners if owns else self.borrowers
                )
                role[name].append(pod)

    def asks(self, pod: Pod) -> str:
        """Empty for a pod that asks for no partition."""
        return self.listed.get(pod.workload) or self.asked_by(pod.spec)

    def asked_by(self, spec: PodSpec) -> str:
        """By the partition's label, or by selecting only nodes that are in it."""
        if id(spec) not in self._asked:
            required = list(required_by(spec))
            names = {value for r in required if r.key == KEY and r.operator == "In" for value in r.values}
            if required and not names:
                names = {self.home[node.name] for group in self._fleet.selected_by(spec) for node in group}
            self._asked[id(spec)] = names.pop() if len(names) == 1 else ""
        return self._asked[id(spec)]

    def named(self, name: str) -> Partition | None:
        """Any but default, which needs no objects."""
        return None if name == DEFAULT else self.partitions.get(name)

    def tenant(self, pod: Pod) -> str:
        return self.partitioning.tenant_of(pod.namespace)

    def waiting(self) -> list[Pod]:
        pods = self.snapshot.pods
        return [
            p
            for p in pods
            if not (p.node or p.finished or p.delete_by or p.is_daemon or p.spec.scheduling_gates)
        ]

    def capacity(self, name: str) -> Resources:
        return less(amounts(node.allocatable for node in self.nodes[name]), held_by(self.fixed[name]))

    def holdings(self, partition: Partition) -> list[Holding]:
        name, capacity = partition.name, self.capacity(partition.name)
        used, borrowed = self._by_tenant(self.owners[name]), self._by_tenant(self.borrowers[name])
        tenants = sorted({*partition.shares, *used, *borrowed})
        shares = {
            tenant: {r: int(capacity[r] * partition.shares.get(tenant, 0) / 100) for r in SHARED}
            for tenant in tenants
        }
        unused = {tenant: less(shares[tenant], used[tenant]) for tenant in tenants}
        # Borrowers take what no one has a share of before they take anyone's.
        claimed = total([*unused.values(), *used.values()])
        lent, lendable = less(held_by(self.borrowers[name]), less(capacity, claimed)), total(unused.values())
        return [
            Holding(
                name,
                tenant,
                partition.shares.get(tenant, 0) if partition.shares else None,
                shares[tenant],
                used[tenant],
                {r: min(lent[r], lendable[r]) * unused[tenant][r] // (lendable[r] or 1) for r in SHARED},
                borrowed[tenant],
            )
            for tenant in tenants
        ]

    def _by_tenant(self, pods: list[Pod]) -> dict[str, Resources]:
        owned = defaultdict(list)
        for pod in pods:
            owned[self.tenant(pod)].append(pod)
        return defaultdict(lambda: held_by(()), {tenant: held_by(own) for tenant, own in owned.items()})
