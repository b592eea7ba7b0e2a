"""Amounts of resources: CPU in millicores, everything else in bytes or whole units."""

from collections.abc import Iterable

# A resource that is not set is absent, which is not the same as 0.
Resources = dict[str, int]

CPU = "cpu"
MEMORY = "memory"
PODS = "pods"
EPHEMERAL_STORAGE = "ephemeral-storage"

MIB = 2**20
GIB = 2**30
NANOCORES_PER_MILLICORE = 1_000_000
# The API server takes a limit of 8Ei, and two of those overflow a 64-bit total. No node has 256 TiB.
MOST_PER_POD = 2**48


def total(amounts: Iterable[Resources]) -> Resources:
    result: Resources = {}
    for amount in amounts:
        for name, value in amount.items():
            result[name] = result.get(name, 0) + value
    return result


def largest(amounts: Iterable[Resources]) -> Resources:
    """The most of each resource."""
    result: Resources = {}
    for amount in amounts:
        for name, value in amount.items():
            result[name] = max(value, result.get(name, 0))
    return result


def is_gpu(resource: str) -> bool:
    return resource.endswith(("/gpu", "/gpu.shared")) or resource.startswith(
        ("nvidia.com/mig-", "gpu.intel.com/i915", "gpu.intel.com/xe")
    )


def gpus(amount: Resources) -> int:
    return sum(value for name, value in amount.items() if is_gpu(name))
