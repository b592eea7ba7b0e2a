"""Which namespaces should have a quota, and how much their quotas let them request."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from monitoring.kube.policies import Quota, is_system
from monitoring.kube.resources import CPU, MEMORY, Resources, is_gpu
from monitoring.kube.snapshot import Snapshot


@dataclass(frozen=True)
class TenantNamespaces:
    names: frozenset[str]


def request_key(resource: str) -> str:
    return f"requests.{resource}"


def resource_of(key: str) -> str:
    """The resource that a quota's key counts, such as `cpu` for `limits.cpu`."""
    return key.removeprefix("requests.").removeprefix("limits.")


def bounds_of(quotas: Iterable[Quota]) -> Resources:
    """The most CPU, memory and GPUs that can be requested under all of these at once.

    A quota on limits bounds requests too. One with scopes bounds nothing, since other pods escape it.
    """
    bounds: Resources = {}
    for quota in quotas:
        for key, hard in () if quota.scopes else quota.hard.items():
            if (resource := resource_of(key)) in (CPU, MEMORY) or is_gpu(resource):
                bounds[resource] = min(hard, bounds.get(resource, hard))
    return bounds


def quotas_by_namespace(snapshot: Snapshot) -> defaultdict[str, list[Quota]]:
    found = defaultdict(list)
    for quota in snapshot.quotas:
        for namespace in quota.namespaces:
            found[namespace].append(quota)
    return found


def governed(snapshot: Snapshot, of_tenants: Collection[str]) -> set[str]:
    """Tenants' namespaces and, in a cluster that uses quotas at all, every other with pods or a quota."""
    others = set()
    if any(bounds_of([quota]) for quota in snapshot.quotas):
        others = {pod.namespace for pod in snapshot.pods if not pod.finished} | set(
            quotas_by_namespace(snapshot)
        )
    return {name for name in others.union(of_tenants) if not is_system(name)}
