"""A price list."""

from functools import cached_property

import msgspec

from monitoring.kube.record import Record


class InstanceType(Record, frozen=True):
    name: str
    cpu_m: int
    memory_bytes: int
    usd_per_hour: float
    spot_usd_per_hour: float | None = None
    region: str = ""  # empty for every region
    arch: str = "amd64"
    gpus: int = 0
    gpu_model: str = ""
    burstable: bool = False
    # The list's own figures, where it has them.
    allocatable_cpu_m: int | None = None
    allocatable_memory_bytes: int | None = None
    max_pods: int | None = None

    def price(self, spot: bool) -> float | None:
        return self.spot_usd_per_hour if spot else self.usd_per_hour


class Catalog(msgspec.Struct, frozen=True, dict=True, omit_defaults=True):
    types: tuple[InstanceType, ...] = ()
    estimated: bool = False  # made from per-resource rates, not from a vendor's prices
    gpu_hour: float = 0.0  # the estimate for a card that is billed apart from its machine

    @cached_property
    def _by_region(self) -> dict[str, dict[str, InstanceType]]:
        regions: dict[str, dict[str, InstanceType]] = {}
        for instance in self.types:
            regions.setdefault(instance.region.lower(), {})[instance.name.lower()] = instance
        everywhere = regions.get("", {})
        return {region: everywhere | types for region, types in regions.items()}

    @property
    def regions(self) -> list[str]:
        return sorted(region for region in self._by_region if region)

    def covers(self, region: str) -> bool:
        return region.lower() in self._by_region or "" in self._by_region

    def in_region(self, region: str) -> dict[str, InstanceType]:
        """The types on offer, by lower-case name. A list of one region stands in for any other."""
        regions = self._by_region
        if len(regions) == 1:
            return next(iter(regions.values()))
        return regions.get(region.lower()) or regions.get("", {})

    def find(self, name: str, region: str) -> InstanceType | None:
        return self.in_region(region).get(name.lower())
