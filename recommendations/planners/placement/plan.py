"""A placement plan, as it is written."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import translate
from functools import cached_property, lru_cache
from typing import Annotated, Literal, TypeVar

import msgspec

from monitoring.checks.phrases import listing
from monitoring.errors import InputError
from monitoring.kube.constraints import Selector, Taint
from monitoring.kube.pods import Ref
from monitoring.kube.pools import SAS_CLASS_LABEL
from monitoring.kube.quantities import parse_resources
from monitoring.kube.record import Labels
from monitoring.kube.resources import CPU, MEMORY, Resources
from monitoring.kube.selectors import parse_selector
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.workloads import Workload
from recommendations.planners.placement.typed import check_label, read_typed

MAX_NODES = 15_000  # Kubernetes supports 5,000, but hosted clusters go beyond that
Mode = Literal["required", "preferred"]
Provider = Literal["", "aks", "eks", "gke"]
Size = Annotated[int, msgspec.Meta(ge=0, le=MAX_NODES)]


class Written(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    """Part of a file that people write."""


@lru_cache(maxsize=8192)
def wildcards(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)) or "(?!)", re.IGNORECASE)


def refuse_repeats(names: Iterable[str], what: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two {what} are named {repeated[0]}")


class Match(Written, frozen=True, kw_only=True):
    """Some workloads. Every field that is given must match."""

    namespaces: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    selector: str = ""

    def __post_init__(self) -> None:
        if not (self.parsed_selector.requirements or self.namespaces or self.kinds or self.names):
            raise InputError("say which workloads, by namespaces, kinds, names or selector; '*' is any")

    @cached_property
    def parsed_selector(self) -> Selector:
        return parse_selector(self.selector)

    def covers_namespace(self, namespace: str) -> bool:
        return not self.namespaces or bool(wildcards(self.namespaces).match(namespace))

    def covers(self, ref: Ref, labels: Labels) -> bool:
        return (
            (not self.names or bool(wildcards(self.names).match(ref.name)))
            and (not self.kinds or bool(wildcards(self.kinds).match(ref.kind)))
            and self.parsed_selector.matches(labels)
        )

    def __str__(self) -> str:
        what = [", ".join(self.kinds), ", ".join(self.names), self.selector]
        where = f" in {', '.join(self.namespaces)}" if self.namespaces else ""
        return (" ".join(filter(None, what)) or "everything") + where


class Rule(Match, frozen=True, kw_only=True):
    pool: str
    mode: Mode = "required"


class PlannedPool(Written, frozen=True, kw_only=True):
    name: str
    instance_type: str = ""
    size: Size | None = None
    max_size: Size | None = None
    cpu: str = ""  # allocatable on each node, for a type that the cluster doesn't have yet
    memory: str = ""
    nodes: tuple[str, ...] = ()
    # A key given several values is kept so, for the lint to explain.
    label_values: dict[str, tuple[str, ...]] = msgspec.field(default={}, name="labels")
    taints: tuple[Taint, ...] = ()
    dedicated: bool | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[-\w. ]{0,252}", self.name):
            raise InputError(f"{self.name[:80]!r} can't name a pool; use letters, digits and hyphens")
        for key, values in self.label_values.items():
            for value in values or ("",):
                check_label(key, value)
        refuse_repeats((f"{taint.key}:{taint.effect}" for taint in self.taints), "taints")
        if self.max_size is not None and self.max_size < (self.size or 0):
            raise InputError(f"max_size of {self.name} is below its size")
        if len(self.room) == 1:
            raise InputError(f"give {self.name} both cpu and memory, or neither")

    @cached_property
    def labels(self) -> Labels:
        return {key: values[0] if values else "" for key, values in self.label_values.items()}

    @property
    def room(self) -> Resources:
        return parse_resources(
            {name: text for name, text in ((CPU, self.cpu), (MEMORY, self.memory)) if text}
        )

    @cached_property
    def is_dedicated(self) -> bool:
        if self.dedicated is not None:
            return self.dedicated
        return any(taint.repels for taint in self.taints) or any(map(names_a_class, self.labels))


def names_a_class(key: str) -> bool:
    """Whether this is one of the label keys by which people set nodes aside."""
    return key in (SAS_CLASS_LABEL, "dedicated") or key.startswith("workload/")


class Plan(Written, frozen=True, kw_only=True):
    provider: Provider = ""
    pools: Annotated[tuple[PlannedPool, ...], msgspec.Meta(max_length=1000)]
    rules: Annotated[tuple[Rule, ...], msgspec.Meta(max_length=5000)] = ()
    everywhere: tuple[Match, ...] = ()  # agents, which tolerate every pool's taints

    def __post_init__(self) -> None:
        refuse_repeats((pool.name.lower() for pool in self.pools), "pools")
        if sum(pool.size or 0 for pool in self.pools) > MAX_NODES:
            raise InputError(f"the pools add up to more than {MAX_NODES:,} nodes")
        for number, rule in enumerate(self.rules, 1):
            if self.pool(rule.pool) is None:
                names = listing([pool.name for pool in self.pools], 10) or "none"
                raise InputError(f"rule {number} names the pool {rule.pool[:80]!r}, but there are {names}")

    @cached_property
    def _pools(self) -> dict[str, PlannedPool]:
        return {pool.name.lower(): pool for pool in self.pools}

    def pool(self, name: str) -> PlannedPool | None:
        return self._pools.get(name.lower())

    def pool_of(self, rule: Rule) -> PlannedPool:
        return self._pools[rule.pool.lower()]


M = TypeVar("M", bound=Match)


def matched(snapshot: Snapshot, matches: Sequence[M], *, daemons: bool = False) -> Iterator[tuple[Ref, M]]:
    """Each workload with the first match that covers it. Unless `daemons`, a DaemonSet must be asked for."""
    by_namespace: dict[str, list[M]] = {}
    for workload in snapshot.workloads if matches else ():
        ref = workload.ref
        if ref.namespace not in by_namespace:
            by_namespace[ref.namespace] = [m for m in matches if m.covers_namespace(ref.namespace)]
        labels = _labels(snapshot, workload)
        for match in by_namespace[ref.namespace]:
            if match.covers(ref, labels) and (daemons or ref.kind != "DaemonSet" or match.kinds):
                yield ref, match
                break


def _labels(snapshot: Snapshot, workload: Workload) -> Labels:
    if workload.template:
        return workload.labels | workload.template.labels
    pods = snapshot.pods_by_workload[workload.ref]
    return workload.labels | (pods[0].labels if pods else {})


def read_plan(data: bytes | str, source: str) -> Plan:
    return read_typed(data, source, Plan)
