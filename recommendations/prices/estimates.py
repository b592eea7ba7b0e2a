"""Prices where there is no list, as on premises: shapes at per-resource rates."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from monitoring.kube.nodes import Node
from monitoring.kube.record import Record
from monitoring.kube.resources import CPU, GIB, MEMORY, Resources, gpus
from recommendations.prices.catalog import Catalog, InstanceType

HOURS_PER_MONTH = 730
DEFAULT_GPU = "nvidia.com/gpu"
_GENERIC_CORES = (2, 4, 8, 16, 32, 48, 64)
_GENERIC_GIB_PER_CORE = (2, 4, 8)


class _HasRates(Protocol):
    @property
    def usd_per_core_hour(self) -> float: ...
    @property
    def usd_per_gib_hour(self) -> float: ...
    @property
    def usd_per_gpu_hour(self) -> float: ...


class Rates(Record, frozen=True):
    """Dollars an hour. The defaults are OpenCost's."""

    core_hour: float = 0.031611
    gib_hour: float = 0.004237
    gpu_hour: float = 0.95

    @classmethod
    def of(cls, cluster: _HasRates) -> "Rates":
        return cls(cluster.usd_per_core_hour, cluster.usd_per_gib_hour, cluster.usd_per_gpu_hour)

    def price(self, amount: Resources) -> float:
        return (
            amount.get(CPU, 0) / 1000 * self.core_hour
            + amount.get(MEMORY, 0) / GIB * self.gib_hour
            + gpus(amount) * self.gpu_hour
        )


DEFAULT_RATES = Rates()


def size_of(node: Node) -> Resources:
    return node.allocatable | node.capacity


def shape_name(node: Node) -> str:
    """A node's instance type, or else a name made from its size."""
    size = size_of(node)
    cards = f"-{gpus(size)}gpu" if gpus(size) else ""
    return node.instance_type or f"{size.get(CPU, 0) / 1000:g}cpu-{size.get(MEMORY, 0) / GIB:.0f}gib{cards}"


def own_shapes(nodes: Iterable[Node], rates: Rates) -> list[InstanceType]:
    shapes: dict[str, InstanceType] = {}
    for node in nodes:
        size, name = size_of(node), shape_name(node)
        if name not in shapes and size.get(CPU) and size.get(MEMORY):
            shapes[name] = _shape(name, size, node.arch or "amd64", node.gpu_model, rates)
    return list(shapes.values())


def estimated_catalog(nodes: Sequence[Node], rates: Rates) -> Catalog:
    """The shapes of these nodes and common generic ones, which have GPUs only if these nodes don't."""
    architectures = sorted({"amd64", "arm64"} | {node.arch for node in nodes if node.arch})
    generic = [
        _shape(
            f"generic-{cores}cpu-{cores * ratio}gib" + ("" if arch == "amd64" else f"-{arch}"),
            {CPU: cores * 1000, MEMORY: cores * ratio * GIB},
            arch,
            "",
            rates,
        )
        for arch in architectures
        for cores in _GENERIC_CORES
        for ratio in _GENERIC_GIB_PER_CORE
    ]
    if not any(gpus(size_of(node)) for node in nodes):
        sizes = {
            f"generic-{n}gpu": {CPU: n * 12_000, MEMORY: n * 96 * GIB, DEFAULT_GPU: n} for n in (1, 2, 4, 8)
        }
        generic += [_shape(name, size, "amd64", "", rates) for name, size in sizes.items()]
    return Catalog((*generic, *own_shapes(nodes, rates)), estimated=True)


def _shape(name: str, size: Resources, arch: str, gpu_model: str, rates: Rates) -> InstanceType:
    price = rates.price(size)
    return InstanceType(
        name, size[CPU], size[MEMORY], price, price, arch=arch, gpus=gpus(size), gpu_model=gpu_model
    )
