"""A cluster's partitions, as they are written."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Protocol

import msgspec

from monitoring.checks.phrases import listing
from monitoring.errors import InputError
from monitoring.kube.record import Labels
from monitoring.kube.selectors import parse_selector
from recommendations.planners.placement.marks import PARTITION_CLASS_PREFIX
from recommendations.planners.placement.plan import Match, Written, refuse_repeats, wildcards
from recommendations.planners.placement.typed import check_label, read_typed

KEY = "guardrails.dev/partition"  # of the label and the taint
DEFAULT = "default"
Shares = dict[str, Annotated[float, msgspec.Meta(ge=0)]]  # percent, by tenant


class NodeLike(Protocol):
    """A snapshot's node or a stored one."""

    @property
    def name(self) -> str: ...
    @property
    def pool(self) -> str: ...
    @property
    def labels(self) -> Labels: ...


class NodeSet(Written, frozen=True, kw_only=True):
    """The nodes that any of these fields names."""

    pools: tuple[str, ...] = ()
    nodes: tuple[str, ...] = ()
    selector: str = ""

    @property
    def is_blank(self) -> bool:
        return not (parse_selector(self.selector).requirements or self.pools or self.nodes)

    def among(self, nodes: Iterable[NodeLike]) -> list[str]:
        selector = parse_selector(self.selector)
        return [
            node.name
            for node in nodes
            if wildcards(self.pools).match(node.pool)
            or wildcards(self.nodes).match(node.name)
            or (selector.requirements and selector.matches(node.labels))
        ]


class Partition(NodeSet, frozen=True, kw_only=True):
    name: str
    exclusive: bool = True
    shares: Shares = {}
    workloads: tuple[Match, ...] = ()  # that are to ask for it
    priority: Annotated[int, msgspec.Meta(ge=1, le=10**9)] = 1000

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,38}[a-z0-9])?", self.name):
            rule = "use at most 40 lower-case letters, digits and inner hyphens"
            raise InputError(f"{self.name[:80]!r} can't name a partition; {rule}")
        if self.is_blank != (self.name == DEFAULT):
            raise InputError(
                "default is every node that is in no other partition, so it lists none"
                if self.name == DEFAULT
                else f"say which nodes are in {self.name}, by pools, nodes or selector"
            )
        if self.name == DEFAULT and self.workloads:
            raise InputError("default takes every workload that asks for no partition, so it lists none")
        if (shared := sum(self.shares.values())) > 100 + 1e-9:
            parts = " + ".join(f"{tenant} {share:g}%" for tenant, share in self.shares.items())
            raise InputError(f"the shares of {self.name} add up to {shared:g}%, which is over 100%: {parts}")

    @property
    def lends(self) -> bool:
        return not self.exclusive and self.name != DEFAULT

    @property
    def priority_class(self) -> str:
        return PARTITION_CLASS_PREFIX + self.name

    def admits(self, tenant: str) -> bool:
        """One without shares is open to every tenant."""
        return not self.shares or self.shares.get(tenant, 0) > 0


class Attribute(NodeSet, frozen=True, kw_only=True):
    labels: Labels
    shares: Shares = {}

    def __post_init__(self) -> None:
        for label in self.labels.items():
            check_label(*label)
        if self.shares:
            raise InputError("tenants get shares of partitions, never of attributes, which may overlap")
        if KEY in self.labels:
            raise InputError(f"{KEY} names a node's partition, and can't be an attribute")
        if self.is_blank:
            raise InputError("say which nodes have the attribute, by pools, nodes or selector")


class Scheme(Written, frozen=True, kw_only=True):
    partitions: Annotated[tuple[Partition, ...], msgspec.Meta(max_length=100)] = ()
    attributes: Annotated[tuple[Attribute, ...], msgspec.Meta(max_length=1000)] = ()

    def __post_init__(self) -> None:
        refuse_repeats((partition.name for partition in self.partitions), "partitions")

    @property
    def with_default(self) -> list[Partition]:
        default = next((p for p in self.partitions if p.name == DEFAULT), Partition(name=DEFAULT))
        return [*(partition for partition in self.partitions if partition is not default), default]

    def why_refused(self, nodes: list[NodeLike]) -> str:
        """What makes it impossible on these nodes."""
        homes: dict[str, str] = {}
        for partition in self.partitions:
            members = partition.among(nodes)
            if shared := [name for name in members if name in homes]:
                rivals = listing([*sorted({homes[name] for name in shared}), partition.name])
                return f"{rivals} overlap on {listing(shared)}, and a node is in exactly one partition"
            homes |= dict.fromkeys(members, partition.name)
        values: dict[tuple[str, str], str] = {}
        for attribute in self.attributes:
            for name in attribute.among(nodes):
                for key, value in attribute.labels.items():
                    if (other := values.setdefault((name, key), value)) != value:
                        return f"{name} would need both {key}={other} and {key}={value}"
        return ""


@dataclass(frozen=True)
class Partitioning:
    scheme: Scheme
    tenants: Mapping[str, str] | None = None  # by namespace; without them, each namespace is a tenant

    def tenant_of(self, namespace: str) -> str:
        return namespace if self.tenants is None else self.tenants.get(namespace, "")


def read_scheme(data: bytes | str, source: str) -> Scheme:
    return read_typed(data, source, Scheme)
