"""Pods, and the spec that they share with their workload's template."""

from datetime import datetime
from typing import Literal, NamedTuple

from monitoring.kube.constraints import HostPort, NodeTerm, PodTerm, Spread, Taint, Toleration
from monitoring.kube.record import Labels, Record
from monitoring.kube.resources import Resources


class Ref(NamedTuple):
    """An object's identity across rollouts and polls. Cluster-wide objects have no namespace."""

    namespace: str
    kind: str
    name: str


class Owner(Record, frozen=True):
    kind: str
    name: str
    uid: str = ""
    api_version: str = ""


class Condition(Record, frozen=True):
    type: str
    status: str
    reason: str = ""
    message: str = ""
    since: datetime | None = None


class Container(Record, frozen=True):
    name: str
    role: Literal["app", "sidecar", "init"] = "app"
    requests: Resources = {}  # a missing request is filled from the limit, in templates too
    limits: Resources = {}
    image: str = ""


class PodSpec(Record, frozen=True):
    """What a pod asks for. Replicas share one object, so `id(spec)` is a cheap key for caching."""

    containers: tuple[Container, ...] = ()  # init containers and sidecars first, as declared
    requests: Resources = {}  # of the whole pod, as the scheduler counts them
    limits: Resources = {}  # of the whole pod; a resource is absent unless all of the pod is bounded
    pod_level_requests: Resources = {}
    pod_level_limits: Resources = {}
    overhead: Resources = {}
    node_selector: Labels = {}
    required_node_terms: tuple[NodeTerm, ...] | None = None
    preferred_node_terms: tuple[NodeTerm, ...] = ()
    required_affinity: tuple[PodTerm, ...] = ()
    preferred_affinity: tuple[PodTerm, ...] = ()
    required_anti_affinity: tuple[PodTerm, ...] = ()
    preferred_anti_affinity: tuple[PodTerm, ...] = ()
    tolerations: tuple[Toleration, ...] = ()
    spread: tuple[Spread, ...] = ()
    host_ports: tuple[HostPort, ...] = ()
    host_network: bool = False
    priority: int | None = None  # templates leave it to `priority_class`
    priority_class: str = ""
    preemption_policy: str = ""
    scheduler_name: str = "default-scheduler"
    scheduling_gates: tuple[str, ...] = ()
    has_resource_claims: bool = False
    has_local_data: bool = False  # an emptyDir or hostPath volume
    grace_seconds: int = 30

    def selects(self, node_name: str, labels: Labels) -> bool:
        """Whether the node selector and the required node affinity allow this node."""
        terms = self.required_node_terms
        return self.node_selector.items() <= labels.items() and (
            terms is None or any(term.matches(node_name, labels) for term in terms)
        )

    def tolerates(self, taint: Taint) -> bool:
        return any(toleration.tolerates(taint) for toleration in self.tolerations)


class Termination(Record, frozen=True):
    reason: str = ""
    exit_code: int | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None


class ContainerStatus(Record, frozen=True):
    name: str
    restarts: int = 0
    running_since: datetime | None = None
    waiting_reason: str = ""
    terminated: Termination | None = None
    last_terminated: Termination | None = None


class Pod(Record, frozen=True):
    namespace: str
    name: str
    spec: PodSpec
    workload: Ref  # the top owner; a group for bare Spark pods and one-off Jobs; else the pod itself
    requests: Resources = {}  # what it holds once placed: `spec.requests`, unless a resize is under way
    limits: Resources = {}
    uid: str = ""
    node: str = ""
    phase: str = "Pending"
    ready: bool = False
    labels: Labels = {}
    annotations: Labels = {}  # only the allow-listed ones
    controller: Owner | None = None
    claims: tuple[str, ...] = ()
    created_at: datetime | None = None
    started_at: datetime | None = None
    delete_by: datetime | None = None  # deletionTimestamp, which includes the grace period
    finalizers: tuple[str, ...] = ()
    reason: str = ""
    message: str = ""
    nominated_node: str = ""
    conditions: tuple[Condition, ...] = ()  # those that are not in their healthy state
    statuses: tuple[ContainerStatus, ...] = ()

    @property
    def finished(self) -> bool:
        return self.phase in ("Succeeded", "Failed")

    @property
    def holds_room(self) -> bool:
        return bool(self.node) and not self.finished

    @property
    def is_daemon(self) -> bool:
        return self.controller is not None and self.controller.kind == "DaemonSet"

    @property
    def is_static(self) -> bool:
        return "kubernetes.io/config.mirror" in self.annotations
