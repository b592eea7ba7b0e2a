"""The plan that describes a cluster as it is."""

from collections import defaultdict

from monitoring.kube.constraints import Requirement
from monitoring.kube.nodes import Node
from monitoring.kube.pods import PodSpec, Ref
from monitoring.kube.record import Labels
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.placement.kustomize import Json, as_yaml
from recommendations.planners.placement.marks import (
    Fleet,
    attracts,
    is_own,
    pool_keys,
    preference,
    required_by,
    wanted_by,
)
from recommendations.planners.placement.outcome import hosts_of, specs_today
from recommendations.planners.placement.plan import Mode, Plan, Provider, read_plan
from recommendations.planners.rightscale.exports import dns_label, is_managed
from recommendations.planners.rightscale.labels import shared_labels

_PROVIDERS: dict[str, Provider] = {
    "agentpool": "aks",
    "kubernetes.azure.com/agentpool": "aks",
    "eks.amazonaws.com/nodegroup": "eks",
    "cloud.google.com/gke-nodepool": "gke",
}
_NOTE = "# The first rule that matches a workload decides its pool. * is a wildcard.\n"


def provider_of(snapshot: Snapshot) -> Provider:
    return next((p for node in snapshot.nodes for key, p in _PROVIDERS.items() if key in node.labels), "")


def draft(snapshot: Snapshot) -> str:
    specs = specs_today(snapshot)
    keys = _telling_keys(snapshot, list(specs.values()))
    pools = _pools(snapshot, list(specs.values()), keys)
    rules = _rules(snapshot, specs, keys, {pool["name"] for pool in pools})
    plan = {"provider": provider_of(snapshot), "pools": pools, "rules": rules}
    return _NOTE + as_yaml([{k: v for k, v in plan.items() if v != ""}], default_flow_style=None)


def describe(snapshot: Snapshot) -> Plan:
    """The draft's pools, without its rules."""
    specs = list(specs_today(snapshot).values())
    pools = _pools(snapshot, specs, _telling_keys(snapshot, specs))
    return read_plan(as_yaml([{"pools": pools}]), "the cluster's pools")


def _labels(nodes: list[Node], keys: set[str], asked: set[Requirement], snapshot: Snapshot) -> Labels:
    """The platform's label is listed only if workloads use it, or the pool's own don't set it apart."""
    labels = {key: value for key, value in shared_labels(nodes).items() if key in keys}
    own = {k: v for k, v in labels.items() if not is_managed(k) or Requirement(k, "In", (v,)) in asked}
    carriers = sum(own.items() <= node.labels.items() for node in snapshot.nodes)
    return own if own and carriers == len(nodes) else labels


def _pools(snapshot: Snapshot, specs: list[PodSpec], keys: set[str]) -> list[Json]:
    asked = {wanted for spec in specs for wanted in wanted_by(spec)}
    return [
        _pool(name, nodes, _labels(nodes, keys, asked, snapshot), snapshot)
        for name, nodes in sorted(snapshot.nodes_by_pool.items())
        if not all(node.control_plane and node.taints for node in nodes)
    ]


def _telling_keys(snapshot: Snapshot, specs: list[PodSpec]) -> set[str]:
    """Those that name pools, and those that workloads require and that differ only from pool to pool."""
    asked = {r.key for spec in specs for r in required_by(spec) if attracts(r) and not is_managed(r.key)}
    return pool_keys(snapshot.nodes) | {
        key
        for key in asked
        if len({node.labels.get(key) for node in snapshot.nodes}) > 1
        and all(
            len({node.labels.get(key) for node in nodes}) == 1 for nodes in snapshot.nodes_by_pool.values()
        )
    }


def _pool(name: str, nodes: list[Node], labels: Labels, snapshot: Snapshot) -> Json:
    types, scaling = {node.instance_type for node in nodes}, snapshot.pool_by_name[name]
    taints = dict.fromkeys(taint for node in nodes for taint in node.taints if is_own(taint))
    fields = {
        "name": name,
        "instance_type": types.pop() if len(types) == 1 else "",
        "size": scaling.min_nodes if scaling.autoscaler else len(nodes),
        "max_size": scaling.max_nodes,
        "labels": labels or {"guardrails.dev/pool": dns_label(name)},
        "taints": [str(taint) for taint in taints if all(taint in node.taints for node in nodes)],
    }
    return {field: value for field, value in fields.items() if value not in ("", None, [])}


def _rules(snapshot: Snapshot, specs: dict[Ref, PodSpec], keys: set[str], pools: set[str]) -> list[Json]:
    fleet = Fleet(snapshot.nodes, specs.values())
    homes: dict[str, dict[tuple[str, Mode] | None, list[Ref]]] = defaultdict(lambda: defaultdict(list))
    for ref, spec in specs.items():
        if ref.kind != "DaemonSet":
            home = _home(spec, fleet, keys, {node.pool for node in hosts_of(snapshot, ref)})
            homes[ref.namespace][home if home and home[0] in pools else None].append(ref)
    return [rule for namespace, groups in homes.items() for rule in _namespace_rules(namespace, groups)]


def _home(spec: PodSpec, fleet: Fleet, keys: set[str], hosts: set[str]) -> tuple[str, Mode] | None:
    selected = [group[0] for group in fleet.selected_by(spec)]
    if any(r.key in keys and attracts(r) for r in required_by(spec)) and len({n.pool for n in selected}) == 1:
        return selected[0].pool, "required"
    if asked := preference(spec, keys):
        preferred = {node.pool for node in selected if all(r.matches(node.labels) for r in asked)}
    else:  # it has only a toleration to show where it belongs
        named = [toleration for toleration in spec.tolerations if toleration.key]
        invited = {
            n.pool for n in selected for t in filter(is_own, n.taints) if any(x.tolerates(t) for x in named)
        }
        preferred = hosts if hosts <= invited else set()
    return (min(preferred), "preferred") if len(preferred) == 1 else None


def _namespace_rules(namespace: str, groups: dict[tuple[str, Mode] | None, list[Ref]]) -> list[Json]:
    """Where every workload has a pool, the commonest needs no names, and so covers those yet to come."""
    homes = sorted(filter(None, groups), key=lambda home: (len(groups[home]), home))
    rules = []
    for home in homes:
        names = {ref.name for ref in groups[home]}
        shared = any(ref.name in names for other in groups if other != home for ref in groups[other])
        which: Json = {"kinds": sorted({ref.kind for ref in groups[home]})} if shared else {}
        which = {} if home == homes[-1] and None not in groups else which | {"names": sorted(names)}
        rules.append({"namespaces": [namespace], **which, "pool": home[0], "mode": home[1]})
    return rules
