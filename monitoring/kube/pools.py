"""Which pool each node is in, and which autoscaler manages that pool."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from monitoring.kube.nodes import INSTANCE_TYPE_LABEL, Node, Pool
from monitoring.kube.resources import Resources, total

_KARPENTER_LABELS = ("karpenter.sh/nodepool", "karpenter.sh/provisioner-name")
POOL_LABELS = (
    *_KARPENTER_LABELS,
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
    "agentpool",
    "hypershift.openshift.io/nodePool",
    "ibm-cloud.kubernetes.io/worker-pool-name",
    "doks.digitalocean.com/node-pool",
    "kops.k8s.io/instancegroup",
    "worker.gardener.cloud/pool",
)
SAS_CLASS_LABEL = "workload.sas.com/class"
_ROLE_PREFIX = "node-role.kubernetes.io/"
_CANDIDATE_TAINT = "DeletionCandidateOfClusterAutoscaler"
_AUTOSCALER_TAINTS = (_CANDIDATE_TAINT, "ToBeDeletedByClusterAutoscaler")
# These tell a node's state, or are put on for a while; they don't set it apart from its pool.
STATE_TAINTS = ("node.", "karpenter.sh/", *_AUTOSCALER_TAINTS)
_PASSING_TAINTS = (*STATE_TAINTS, "guardrails.dev/", _ROLE_PREFIX)


def machine_set_of(node: Node) -> str:
    """An OpenShift Machine is named after its MachineSet, with a random suffix."""
    machine = node.annotations.get("machine.openshift.io/machine", "").rpartition("/")[2]
    return machine.rpartition("-")[0]


def _without_zone(machine_set: str, zone: str) -> str:
    """A MachineSet spans one zone, so a pool is several, named alike but for the zone."""
    for spelling in (zone, zone.replace("-", ""), zone.rpartition("-")[2]):
        if spelling and machine_set.endswith(f"-{spelling}"):
            return machine_set.removesuffix(f"-{spelling}")
    return machine_set


def _pool_of(node: Node) -> tuple[str, str]:
    """The pool's name, and the label that holds that name if one does."""
    for label in POOL_LABELS:
        if node.labels.get(label):
            return node.labels[label], label
    if node.virtual or node.control_plane:
        return "virtual" if node.virtual else "control-plane", ""
    if machine_set := machine_set_of(node):
        return _without_zone(machine_set, node.zone), ""
    if sas_class := node.labels.get(SAS_CLASS_LABEL):
        return sas_class, SAS_CLASS_LABEL
    # Nothing names the pool, so nodes that can stand in for each other form one.
    roles = sorted(key.removeprefix(_ROLE_PREFIX) for key in node.labels if key.startswith(_ROLE_PREFIX))
    purposes = sorted(
        taint.key.rpartition("/")[2] if taint.value in ("", "true", "present") else taint.value
        for taint in node.taints
        if taint.repels and not taint.key.startswith(_PASSING_TAINTS)
    )
    name = "-".join(filter(None, dict.fromkeys([*roles, *purposes, node.instance_type]))) or "default"
    return name, INSTANCE_TYPE_LABEL if name == node.labels.get(INSTANCE_TYPE_LABEL) else ""


def form_pools(nodes: Iterable[Node], groups: Iterable[Pool]) -> tuple[tuple[Node, ...], tuple[Pool, ...]]:
    """Put each node in its pool. `groups` are what the autoscalers report, under their own names."""
    members: dict[str, list[Node]] = defaultdict(list)
    pools: dict[str, Pool] = {}
    placed = []
    for node in nodes:
        name, label = _pool_of(node)
        placed.append(replace(node, pool=name))
        members[name].append(node)
        pools.setdefault(name, Pool(name, label))
        if label in _KARPENTER_LABELS:
            pools[name] = Pool(name, label, "karpenter", consolidates=True)
        elif any(taint.key in _AUTOSCALER_TAINTS for taint in node.taints):
            pools[name] = Pool(name, label, "cluster-autoscaler", consolidates=True)
    for group in {(group.autoscaler, group.name): group for group in groups}.values():
        if group.autoscaler == "karpenter":
            if group.name in pools and pools[group.name].autoscaler == "karpenter":
                pools[group.name] = group
        elif name := _pool_scaled_by(group.name, members):
            pool = pools[name]
            least = (pool.min_nodes or 0) + (group.min_nodes or 0)
            most = (pool.max_nodes or 0) + (group.max_nodes or 0)
            pools[name] = replace(group, name=name, label=pool.label, min_nodes=least, max_nodes=most)
    return tuple(placed), tuple(pools[name] for name in sorted(pools))


def _pool_scaled_by(group: str, members: dict[str, list[Node]]) -> str:
    """Clouds name a scaling group after its pool, and some name the nodes after the group."""
    stem = group.removesuffix("grp")
    for name, nodes in members.items():
        if any(machine_set_of(node) == group or _is_named_after(node, stem) for node in nodes):
            return name
    return max((name for name in members if f"-{name}-" in f"-{group}-"), key=len, default="")


def _is_named_after(node: Node, stem: str) -> bool:
    return stem.endswith(("-", "-vmss")) and node.name.startswith(stem)


def ceiling(pool: Pool, nodes: list[Resources]) -> Resources:
    """The most that the pool can hold, given its nodes' sizes. What is absent has no known bound."""
    now = total(nodes)
    if not pool.autoscaler:
        return now
    if pool.max_nodes is not None and nodes:
        return {name: amount * max(pool.max_nodes, len(nodes)) // len(nodes) for name, amount in now.items()}
    return pool.limits
