"""What a node of a given type leaves for pods, after the kubelet's and the system's share."""

from collections.abc import Sequence
from math import ceil, inf

from monitoring.kube.nodes import Node
from monitoring.kube.resources import CPU, EPHEMERAL_STORAGE, GIB, MEMORY, MIB, PODS, Resources, is_gpu
from recommendations.prices.catalog import InstanceType
from recommendations.prices.estimates import DEFAULT_GPU, shape_name
from recommendations.prices.naming import provider_of

Tiers = Sequence[tuple[float, float]]  # the size of each tier, and the share of it that is reserved

_CPU_TIERS: Tiers = ((1000, 0.06), (1000, 0.01), (2000, 0.005), (inf, 0.0025))
_AKS_CPU_TIERS: Tiers = ((1000, 0.06), (1000, 0.04), (2000, 0.02), (inf, 0.01))
_GKE_MEMORY_TIERS: Tiers = ((4 * GIB, 0.25), (4 * GIB, 0.2), (8 * GIB, 0.1), (112 * GIB, 0.06), (inf, 0.02))
_EVICTION_THRESHOLD = 100 * MIB
# The kernel and hypervisor keep part of the advertised memory. Karpenter assumes 7.5% on EC2.
_VISIBLE_MEMORY = {"aws": 0.925, "azure": 0.975, "gce": 0.975}
# EKS counts addresses per network interface. These are the usual results, by the most cores they apply to.
_EKS_MAX_PODS = ((1, 8), (2, 29), (8, 58), (29, 110), (inf, 234))
_DEFAULT_MAX_PODS = 110
_OPENSHIFT_LABEL = "node.openshift.io/os_id"


def allocatable(instance: InstanceType, pool_nodes: Sequence[Node] = ()) -> Resources:
    """The room on a new node of this type in the pool of `pool_nodes`.

    Live figures beat formulas. Between live figures and the list's own, the smaller wins.
    """
    listed = _listed(instance)
    alike = [node for node in pool_nodes if shape_name(node).lower() == instance.name.lower()]
    if live := _least(alike):
        return live | {name: min(value, live.get(name, value)) for name, value in listed.items()}
    pool = _least(pool_nodes)
    room = _by_formula(instance, pool_nodes, pool) | listed
    if EPHEMERAL_STORAGE in pool:  # the disk is the pool's choice, not the type's
        room[EPHEMERAL_STORAGE] = pool[EPHEMERAL_STORAGE]
    if instance.gpus:
        whole_cards = (name for name in pool if is_gpu(name) and name.endswith("/gpu"))
        room[next(whole_cards, DEFAULT_GPU)] = instance.gpus
    return room


def _listed(instance: InstanceType) -> Resources:
    figures = {
        CPU: instance.allocatable_cpu_m,
        MEMORY: instance.allocatable_memory_bytes,
        PODS: instance.max_pods,
    }
    return {name: value for name, value in figures.items() if value is not None}


def _least(nodes: Sequence[Node]) -> Resources:
    """The smallest figure of each resource. A device that is still starting reports 0, which says nothing."""
    least: Resources = {}
    for node in nodes:
        for name, value in node.allocatable.items():
            if value:
                least[name] = min(value, least.get(name, value))
    return least


def _by_formula(instance: InstanceType, pool_nodes: Sequence[Node], pool: Resources) -> Resources:
    provider = provider_of(instance.name)
    openshift = any(_OPENSHIFT_LABEL in node.labels for node in pool_nodes)
    pods = instance.max_pods or pool.get(PODS, _DEFAULT_MAX_PODS)
    if provider == "aws" and not openshift and instance.max_pods is None:
        pods = next(limit for cores, limit in _EKS_MAX_PODS if instance.cpu_m <= cores * 1000)
    memory = int(instance.memory_bytes * _VISIBLE_MEMORY.get(provider, 1.0))
    if openshift:
        kept_cpu, kept_memory = 500, GIB
    elif provider == "aws":
        kept_cpu, kept_memory = _tiered(instance.cpu_m, _CPU_TIERS), (11 * pods + 255) * MIB
    elif provider == "azure":
        kept_cpu, kept_memory = (
            _tiered(instance.cpu_m, _AKS_CPU_TIERS),
            min((20 * pods + 50) * MIB, memory // 4),
        )
    else:
        kept_cpu = _tiered(instance.cpu_m, _CPU_TIERS)
        kept_memory = max(255 * MIB, _tiered(instance.memory_bytes, _GKE_MEMORY_TIERS))
    kept_memory += _EVICTION_THRESHOLD
    if openshift or not provider:  # there the admin sets what is reserved, for the whole pool
        kept_cpu = max(kept_cpu, _least_reserved(pool_nodes, CPU))
        kept_memory = max(kept_memory, _least_reserved(pool_nodes, MEMORY))
    return {CPU: max(0, instance.cpu_m - kept_cpu), MEMORY: max(0, memory - kept_memory), PODS: pods}


def _least_reserved(nodes: Sequence[Node], resource: str) -> int:
    known = (node for node in nodes if resource in node.capacity and resource in node.allocatable)
    return min((node.capacity[resource] - node.allocatable[resource] for node in known), default=0)


def _tiered(amount: float, tiers: Tiers) -> int:
    reserved = 0.0
    for size, share in tiers:
        reserved += min(amount, size) * share
        amount = max(0, amount - size)
    return ceil(round(reserved, 6))
