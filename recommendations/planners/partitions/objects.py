"""The labels, taints, tolerations, PriorityClasses and quotas that realise partitions."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from monitoring.checks.phrases import listing
from monitoring.kube.constraints import Taint
from monitoring.kube.nodes import Node
from monitoring.kube.pods import PodSpec, Ref
from monitoring.kube.policies import is_system
from monitoring.kube.record import Labels
from monitoring.kube.resources import CPU, MEMORY, MIB, Resources, is_gpu, total
from recommendations.planners.partitions.ledger import Ledger, less
from recommendations.planners.partitions.scheme import DEFAULT, KEY, Partition
from recommendations.planners.placement.exports import node_script
from recommendations.planners.placement.kustomize import Files, Json, as_yaml, transformer_files
from recommendations.planners.placement.marks import PARTITION_CLASS_PREFIX, is_own
from recommendations.planners.placement.outcome import why_unpatchable
from recommendations.planners.placement.specs import common_taints, requiring, tolerating, without


def marked(node: Node, partition: Partition) -> Node:
    """Borrowers keep off a lending partition while they fit elsewhere, and nothing bars them."""
    taints = [t for t in node.taints if t.key != KEY and not (partition.lends and t.repels and is_own(t))]
    if partition.name != DEFAULT:
        taints.append(Taint(KEY, "PreferNoSchedule" if partition.lends else "NoSchedule", partition.name))
    return replace(node, labels=node.labels | {KEY: partition.name}, taints=tuple(taints))


def marked_nodes(ledger: Ledger) -> list[Node]:
    attributes: dict[str, Labels] = defaultdict(dict)
    for attribute in ledger.partitioning.scheme.attributes:
        for name in attribute.among(ledger.snapshot.nodes):
            attributes[name] |= attribute.labels
    return [
        marked(replace(node, labels=node.labels | attributes[node.name]), ledger.partitions[home])
        if (home := ledger.home.get(node.name))
        else node
        for node in ledger.snapshot.nodes
    ]


class Realiser:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.nodes = ledger, marked_nodes(ledger)
        self._priorities = {known.name: known.value for known in ledger.snapshot.priority_classes}
        self._taints: dict[str, list[Taint]] = {}
        for name, partition in ledger.partitions.items():
            members = ledger.nodes[name] or [Node("", "")]
            self._taints[name] = common_taints([marked(node, partition) for node in members])
        self.named = [partition for partition in ledger.partitions.values() if partition.name != DEFAULT]

    def priority_of(self, spec: PodSpec) -> int:
        return self._priorities.get(spec.priority_class, 0) if spec.priority is None else spec.priority

    def as_owner(self, spec: PodSpec, partition: Partition) -> PodSpec:
        """A workload whose own class is higher keeps that."""
        label = {KEY: partition.name}
        others = tuple(t for t in spec.tolerations if t.key != KEY)
        spec = without(replace(spec, tolerations=others), lambda wanted: wanted.key == KEY, label)
        spec = tolerating(requiring(spec, label), self._taints[partition.name])
        if self.priority_of(spec) > partition.priority and not spec.priority_class.startswith(
            PARTITION_CLASS_PREFIX
        ):
            return spec
        return replace(spec, priority_class=partition.priority_class, priority=partition.priority)

    def patches(self) -> tuple[dict[Ref, PodSpec], list[str]]:
        """The new templates, and notes on the workloads that get none."""
        ledger, specs, skipped = self.ledger, {}, defaultdict(list)
        barring = [
            Taint(KEY, "NoSchedule", partition.name) for partition in self.named if partition.exclusive
        ]
        for workload in ledger.snapshot.workloads:
            ref, pods = workload.ref, ledger.snapshot.pods_by_workload[workload.ref]
            spec = workload.template.spec if workload.template else pods[0].spec if pods else None
            if spec is None or (pods and pods[0].is_static):
                continue
            if ref.kind == "DaemonSet":
                bare = replace(spec, tolerations=tuple(t for t in spec.tolerations if t.key != KEY))
                if workload.template and (agent := tolerating(bare, barring)) != bare:
                    specs[ref] = agent
            elif partition := ledger.named(ledger.listed.get(ref) or ledger.asked_by(spec)):
                admitted = partition.admits(ledger.partitioning.tenant_of(ref.namespace))
                if (
                    why := why_unpatchable(workload)
                    if admitted
                    else f"its tenant has no share of {partition.name}"
                ):
                    if partition.exclusive:
                        why += f". Without the toleration, {partition.name} refuses its new pods"
                    skipped[why].append(f"{ref.namespace}/{ref.name}")
                else:
                    specs[ref] = self.as_owner(spec, partition)
        return specs, [f"No patch for {listing(names)}: {why}." for why, names in skipped.items()]

    def files(self, specs: dict[Ref, PodSpec]) -> Files:
        snapshot = self.ledger.snapshot
        quotas = [
            quota for partition in self.named if partition.shares for quota in self._quotas(partition, specs)
        ]
        return {
            "nodes.sh": node_script(zip(snapshot.nodes, self.nodes, strict=True)),
            "priority-classes.yaml": as_yaml(map(_priority_class, self.named)),
            "quotas.yaml": as_yaml(quotas) or "# There is nothing for a quota to hold.\n",
            **transformer_files(specs, snapshot, "partitions"),
        }

    def _quotas(self, partition: Partition, specs: dict[Ref, PodSpec]) -> Iterator[Json]:
        """Every namespace gets one, so that a tenant without a share can't take the owners' class."""
        ledger = self.ledger
        allocatable = total(node.allocatable for node in ledger.nodes[partition.name])
        room = {name: value for name, value in allocatable.items() if name in (CPU, MEMORY) or is_gpu(name)}
        room = less(room, total(pod.requests for pod in ledger.fixed[partition.name]))
        asking: dict[str, list[Resources]] = defaultdict(list)
        for pod in [*ledger.owners[partition.name], *ledger.waiting()]:
            if ledger.asks(pod) == partition.name:
                asking[pod.namespace].append(pod.requests)
        active = asking.keys() | {
            ref.namespace for ref, name in ledger.listed.items() if name == partition.name
        }
        active |= {
            ref.namespace for ref, spec in specs.items() if spec.priority_class == partition.priority_class
        }
        names = [namespace.name for namespace in ledger.snapshot.namespaces]
        hard: dict[str, Resources] = {}
        for tenant, percent in partition.shares.items():
            own = [name for name in names if ledger.partitioning.tenant_of(name) == tenant]
            demands = {name: total(asking[name]) for name in [name for name in own if name in active] or own}
            hard |= _split({name: int(value * percent / 100) for name, value in room.items()}, demands)
        for name in names:
            # A share of no nodes is unknown. Zero would refuse the pod that makes the autoscaler add one.
            if hard[name] if name in hard else not is_system(name):
                yield _quota(name, partition, hard.get(name))


def _split(share: Resources, demands: dict[str, Resources]) -> dict[str, Resources]:
    """Each namespace gets what it asks for today, as far as the share goes, and an equal part of the rest."""
    asked = total(demands.values())

    def part(resource: str, demand: int) -> int:
        spare = share[resource] - asked.get(resource, 0)
        return demand + spare // len(demands) if spare >= 0 else share[resource] * demand // asked[resource]

    return {name: {r: part(r, demand.get(r, 0)) for r in share} for name, demand in demands.items()}


def _priority_class(partition: Partition) -> Json:
    return {
        "apiVersion": "scheduling.k8s.io/v1",
        "kind": "PriorityClass",
        "metadata": {"name": partition.priority_class},
        "value": partition.priority,
        "description": f"Owners of the partition {partition.name}. Its quotas count this class.",
    }


def _quota(namespace: str, partition: Partition, hard: Resources | None) -> Json:
    units = {CPU: (1, "m"), MEMORY: (MIB, "Mi")}
    limits = {
        f"requests.{name}": f"{value // size}{suffix}"
        for name, value in (hard or {}).items()
        for size, suffix in [units.get(name, (1, ""))]
    }
    scope = {"scopeName": "PriorityClass", "operator": "In", "values": [partition.priority_class]}
    return {
        "apiVersion": "v1",
        "kind": "ResourceQuota",
        "metadata": {"name": partition.priority_class, "namespace": namespace},
        "spec": {"hard": limits or {"pods": "0"}, "scopeSelector": {"matchExpressions": [scope]}},
    }
