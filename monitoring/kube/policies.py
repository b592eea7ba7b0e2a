"""Namespaces, and the objects that limit what may run, move or scale in them."""

from monitoring.kube.constraints import NodeTerm, Requirement, Selector
from monitoring.kube.pods import Ref
from monitoring.kube.record import Labels, Record
from monitoring.kube.resources import Resources


def is_system(namespace: str) -> bool:
    return namespace == "openshift" or namespace.startswith(("kube-", "openshift-"))


class Namespace(Record, frozen=True):
    name: str
    labels: Labels = {}
    annotations: Labels = {}  # only the allow-listed ones


class Budget(Record, frozen=True):
    namespace: str
    name: str
    selector: Selector | None = None
    min_available: str = ""  # a count or a percentage
    max_unavailable: str = ""
    disruptions_allowed: int | None = None  # None while the status is missing or behind the spec
    current_healthy: int | None = None
    desired_healthy: int | None = None
    unhealthy_policy: str = "IfHealthyBudget"

    def covers(self, namespace: str, labels: Labels) -> bool:
        return namespace == self.namespace and self.selector is not None and self.selector.matches(labels)


class UtilisationTarget(Record, frozen=True):
    resource: str
    percent: int
    container: str = ""  # empty for the whole pod


class Hpa(Record, frozen=True):
    name: str
    target: Ref
    max_replicas: int
    min_replicas: int = 1
    utilisation: tuple[UtilisationTarget, ...] = ()


class Quota(Record, frozen=True):
    """Keys are spelled in full (`requests.cpu`, never `cpu`); CPU keys are in millicores."""

    name: str
    namespaces: tuple[str, ...]
    hard: Resources = {}
    used: Resources = {}
    scopes: tuple[Requirement, ...] = ()  # keyed by scope name
    cluster_wide: bool = False  # OpenShift's ClusterResourceQuota


class LimitRange(Record, frozen=True):
    """One entry of a LimitRange."""

    namespace: str
    name: str
    type: str
    min: Resources = {}
    max: Resources = {}
    default_limits: Resources = {}
    default_requests: Resources = {}
    max_ratio: dict[str, float] = {}


class PriorityClass(Record, frozen=True):
    name: str
    value: int
    global_default: bool = False
    preemption_policy: str = ""


class Volume(Record, frozen=True):
    name: str
    node_terms: tuple[NodeTerm, ...] | None = None  # its node affinity, zone labels included
    capacity_bytes: int | None = None
    storage_class: str = ""


class Claim(Record, frozen=True):
    namespace: str
    name: str
    volume: str = ""  # empty until bound
    access_modes: tuple[str, ...] = ()
    requested_bytes: int | None = None
    storage_class: str = ""
