"""Selectors, affinity and taints: the rules on where a pod may run."""

from collections.abc import Mapping

from monitoring.kube.record import Record


class Requirement(Record, frozen=True):
    key: str
    operator: str
    values: tuple[str, ...] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        value = labels.get(self.key)
        match self.operator:
            case "In":
                return value in self.values
            case "NotIn":
                return value not in self.values
            case "Exists":
                return value is not None
            case "DoesNotExist":
                return value is None
            case "Gt" | "Lt" if value is not None:
                try:
                    difference = int(value) - int(self.values[0])
                except (ValueError, IndexError):
                    return False
                return difference > 0 if self.operator == "Gt" else difference < 0
        return False


class Selector(Record, frozen=True):
    """A label selector. An empty one matches everything; a null one is `None` and matches nothing."""

    requirements: tuple[Requirement, ...] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(requirement.matches(labels) for requirement in self.requirements)


class NodeTerm(Record, frozen=True):
    """One alternative of a node affinity. An empty term matches nothing."""

    labels: tuple[Requirement, ...] = ()
    fields: tuple[Requirement, ...] = ()
    weight: int = 0

    def matches(self, node_name: str, labels: Mapping[str, str]) -> bool:
        return (
            bool(self.labels or self.fields)
            and all(requirement.matches(labels) for requirement in self.labels)
            and all(requirement.matches({"metadata.name": node_name}) for requirement in self.fields)
        )


class PodTerm(Record, frozen=True):
    """One rule of pod affinity or anti-affinity."""

    topology_key: str
    selector: Selector | None = None
    namespaces: tuple[str, ...] = ()
    namespace_selector: Selector | None = None
    match_label_keys: tuple[str, ...] = ()
    mismatch_label_keys: tuple[str, ...] = ()
    weight: int = 0


class Spread(Record, frozen=True):
    topology_key: str
    max_skew: int = 1
    required: bool = True
    selector: Selector | None = None
    match_label_keys: tuple[str, ...] = ()
    min_domains: int = 1
    honours_node_affinity: bool = True
    honours_taints: bool = False


class Taint(Record, frozen=True):
    key: str
    effect: str
    value: str = ""

    @property
    def repels(self) -> bool:
        return self.effect in ("NoSchedule", "NoExecute")

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"


class Toleration(Record, frozen=True):
    key: str = ""
    operator: str = "Equal"
    value: str = ""
    effect: str = ""
    seconds: int | None = None

    def tolerates(self, taint: Taint) -> bool:
        if self.effect not in ("", taint.effect) or self.key not in ("", taint.key):
            return False
        return self.operator == "Exists" or (self.operator == "Equal" and self.value == taint.value)


class HostPort(Record, frozen=True):
    port: int
    protocol: str = "TCP"
    ip: str = ""  # empty for every address
