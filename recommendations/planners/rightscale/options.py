"""What a plan may use, and what it must withstand."""

from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from monitoring.errors import InputError
from recommendations.prices.catalog import InstanceType
from recommendations.prices.naming import family_of


class Commitment(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Instances that are already paid for, by a savings plan or a reservation."""

    instance_type: Annotated[str, Meta(min_length=1)]
    count: Annotated[int, Meta(ge=1, le=100_000)]
    usd_per_hour: Annotated[float, Meta(ge=0, le=100_000)]


class Options(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    policy: Annotated[
        Literal["spread", "binpack", "fair"] | None,
        Meta(description="How the scheduler picks a node. By default, the cluster's own policy."),
    ] = None
    headroom: Annotated[
        float,
        Meta(ge=0, le=0.9, description="Share of each pool left free. 0 also drops the spare node."),
    ] = 0.1
    growth: Annotated[
        float, Meta(ge=0, le=10, description="Plan for this many more pods: 0.5 is 50% more.")
    ] = 0.0
    families: Annotated[
        tuple[str, ...], Meta(description="Use only these families, such as m6a; * is a wildcard.")
    ] = ()
    types: Annotated[tuple[str, ...], Meta(description="Use only these types; * is a wildcard.")] = ()
    exclude_types: Annotated[tuple[str, ...], Meta(description="Never use these; * is a wildcard.")] = ()
    min_vcpu: Annotated[int, Meta(ge=0, description="The smallest node, in vCPUs.")] = 0
    max_vcpu: Annotated[int, Meta(ge=0, description="The largest node, in vCPUs; 0 for no limit.")] = 0
    burstable: Annotated[bool, Meta(description="Allow burstable types.")] = False
    arm: Annotated[bool, Meta(description="Move to ARM. Every image must support it.")] = False
    spot_share: Annotated[
        float | None,
        Meta(description="Share of each pool's nodes bought as spot. By default, pools stay as they are."),
    ] = None
    commitments: Annotated[
        tuple[Commitment, ...], Meta(description="Committed instances: used first, at their price.")
    ] = ()
    any_gpu: Annotated[bool, Meta(description="Allow any GPU model, not only the present one.")] = False
    dedicate: Annotated[
        bool, Meta(description="Use dedicated, tainted groups wherever they are cheaper.")
    ] = False
    max_groups: Annotated[
        int, Meta(ge=1, le=6, description="Node groups per pool; twice as many with dedicated ones.")
    ] = 3
    region: Annotated[str, Meta(description="Region to take prices from. By default, the nodes' own.")] = ""
    zones: Annotated[
        tuple[str, ...], Meta(max_length=10, description="Zones of pools that don't exist yet.")
    ] = ()

    def __post_init__(self) -> None:
        if self.spot_share is not None and not 0 <= self.spot_share <= 1:
            raise InputError("spot_share must be between 0 and 1")
        if 0 < self.max_vcpu < self.min_vcpu:
            raise InputError("min_vcpu is above max_vcpu")

    def allows(self, instance: InstanceType) -> bool:
        return (
            (self.burstable or not instance.burstable)
            and self.min_vcpu * 1000 <= instance.cpu_m <= (self.max_vcpu * 1000 or instance.cpu_m)
            and (not self.families or _named(family_of(instance.name), self.families))
            and (not self.types or _named(instance.name, self.types))
            and not _named(instance.name, self.exclude_types)
        )


DEFAULT_OPTIONS = Options()


def parse_options(values: dict[str, Any]) -> Options:
    """Options from JSON values or a command line, checked."""
    try:
        return msgspec.convert(values, Options, strict=False)
    except msgspec.ValidationError as error:
        cause, _, field = str(error).partition(" - at `$.")
        raise InputError(f"{field.rstrip('`')}: {cause}" if field else cause) from None


def _named(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name.lower(), pattern.strip().lower()) for pattern in patterns)
