"""A plan's groups in the forms that create nodes."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import yaml

from monitoring.kube.nodes import INSTANCE_TYPE_LABEL, ZONE_LABEL
from monitoring.kube.record import Labels
from monitoring.kube.resources import CPU, MEMORY, MIB
from recommendations.hcl import tfvars
from recommendations.planners.rightscale.plan import Group, Plan
from recommendations.prices.naming import provider_of

Json = dict[str, Any]

# Set by the kubelet or the platform, which refuse them from anyone else.
_MANAGED_LABEL = re.compile(
    r"(?!node-(role|restriction)\.)([^/]*\.)?(kubernetes\.io|k8s\.io|k8s\.aws|amazonaws\.com|eksctl\.io"
    r"|karpenter\.sh|azure\.com|cloud\.google\.com|gke\.io|openshift\.io)/.*|agentpool"
)
_NODE_CLASSES = {
    "azure": ("karpenter.azure.com", "AKSNodeClass"),
    "gce": ("karpenter.k8s.gcp", "GCENodeClass"),
    "aws": ("karpenter.k8s.aws", "EC2NodeClass"),
}
_MACHINE_FIELDS: dict[str, tuple[str, Json]] = {
    "aws": ("instanceType", {"spotMarketOptions": {}}),
    "azure": ("vmSize", {"spotVMOptions": {}}),
    "gce": ("machineType", {"preemptible": True}),
}


def terraform(plan: Plan) -> str:
    """A `node_groups` variable, for a .tfvars file."""
    groups = {
        group.name: {
            "pool": group.pool,
            "instance_type": group.instance_type,
            "capacity_type": "SPOT" if group.purchase == "spot" else "ON_DEMAND",
            "min_size": group.min_count,
            "max_size": group.count,
            "desired_size": group.count,
            "zones": {zone: count for zone, count in group.zones.items() if zone},
            "labels": _own_labels(group),
            "taints": _taints(group),
        }
        for group in plan.groups
    }
    return tfvars({"node_groups": groups})


def karpenter(plan: Plan) -> str:
    """One NodePool per group, limited to the group's size."""
    return _documents("Set nodeClassRef to your own node class.", map(_node_pool, plan.groups))


def machine_sets(plan: Plan) -> str:
    """One merge patch per group and zone."""
    patches = (
        _machine_set(group, zone, count) for group in plan.groups for zone, count in group.zones.items()
    )
    return _documents("Apply each patch to a copy of the pool's MachineSet in that zone.", patches)


EXPORTS: dict[str, Callable[[Plan], str]] = {
    "terraform": terraform,
    "karpenter": karpenter,
    "machineset": machine_sets,
}


def is_managed(label: str) -> bool:
    return bool(_MANAGED_LABEL.fullmatch(label))


def dns_label(*parts: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", "-".join(parts).lower())[:63].strip("-")


def _documents(comment: str, documents: Iterable[Json]) -> str:
    return f"# {comment}\n" + "---\n".join(
        yaml.safe_dump(document, sort_keys=False) for document in documents
    )


def _own_labels(group: Group) -> Labels:
    return {key: value for key, value in sorted(group.labels.items()) if not is_managed(key)}


def _taints(group: Group) -> list[Json]:
    return [{"key": taint.key, "value": taint.value, "effect": taint.effect} for taint in group.taints]


def _node_pool(group: Group) -> Json:
    api_group, kind = _NODE_CLASSES[provider_of(group.instance_type) or "aws"]
    required = {
        INSTANCE_TYPE_LABEL: [group.instance_type],
        ZONE_LABEL: [zone for zone in group.zones if zone],
        "karpenter.sh/capacity-type": ["spot" if group.purchase == "spot" else "on-demand"],
    }
    spec = {
        "nodeClassRef": {"group": api_group, "kind": kind, "name": "default"},
        "requirements": [{"key": k, "operator": "In", "values": v} for k, v in required.items() if v],
        "taints": _taints(group),
    }
    return {
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodePool",
        "metadata": {"name": group.name},
        "spec": {
            **({"weight": 50} if group.purchase == "committed" else {}),
            "limits": {"cpu": f"{group.count * group.capacity[CPU] / 1000:.10g}"},
            "template": {"metadata": {"labels": _own_labels(group)}, "spec": spec},
        },
    }


def _machine_set(group: Group, zone: str, count: int) -> Json:
    machine: Json = {"numCPUs": group.capacity[CPU] // 1000, "memoryMiB": group.capacity[MEMORY] // MIB}
    if provider := provider_of(group.instance_type):
        field, spot = _MACHINE_FIELDS[provider]
        machine = {field: group.instance_type} | (spot if group.purchase == "spot" else {})
    name = dns_label(group.name[: 62 - len(zone)], zone)
    owner = {"machine.openshift.io/cluster-api-machineset": name}
    spec = {
        "metadata": {"labels": _own_labels(group)},
        "taints": _taints(group),
        "providerSpec": {"value": machine},
    }
    return {
        "apiVersion": "machine.openshift.io/v1beta1",
        "kind": "MachineSet",
        "metadata": {"name": name, "namespace": "openshift-machine-api"},
        "spec": {
            "replicas": count,
            "selector": {"matchLabels": owner},
            "template": {"metadata": {"labels": dict(owner)}, "spec": spec},
        },
    }
