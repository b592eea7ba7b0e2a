"""Pods that the scheduler can't tell apart, and what it can't be asked about."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from monitoring.kube.constraints import NodeTerm, PodTerm, Spread, Toleration
from monitoring.kube.pods import Pod, PodSpec
from monitoring.kube.record import Labels
from monitoring.kube.resources import CPU, MEMORY, MIB, Resources, total
from monitoring.kube.sizing import pod_peak
from monitoring.kube.snapshot import Snapshot
from recommendations.scheduler.policies import Policies

Terms = tuple[NodeTerm, ...]

_SPREAD_BY_DEFAULT = ("ReplicaSet", "StatefulSet", "ReplicationController")
_ASSUMED_REQUESTS = {CPU: 100, MEMORY: 200 * MIB}


class Profile(NamedTuple):
    """A pod's rules about the nodes themselves, whatever runs on them."""

    node_selector: tuple[tuple[str, str], ...] = ()
    required_terms: Terms | None = None
    preferred_terms: Terms = ()
    tolerations: tuple[Toleration, ...] = ()
    volume_terms: tuple[Terms, ...] = ()


@dataclass(frozen=True, slots=True)
class Shape:
    namespace: str
    spec: PodSpec
    requests: Resources
    labels: Labels  # only those that some selector reads
    siblings: str  # names the controller, if the scheduler spreads its pods by default
    volume_terms: tuple[Terms, ...]
    pinned: bool  # a DaemonSet or static pod that is on its node: it is never scheduled

    @property
    def profile(self) -> Profile:
        if self.pinned:
            return Profile(required_terms=())
        spec = self.spec
        return Profile(
            tuple(spec.node_selector.items()),
            spec.required_node_terms,
            spec.preferred_node_terms,
            spec.tolerations,
            self.volume_terms,
        )

    def scored_requests(self, *, arriving: bool) -> Resources:
        """What allocation scores count: a container without a request is taken to need a little."""
        spec = self.spec
        if not spec.pod_level_requests and all(c.requests.keys() >= {CPU, MEMORY} for c in spec.containers):
            return self.requests
        padded = pod_peak([(c.role, _ASSUMED_REQUESTS | c.requests) for c in spec.containers])
        # kube-scheduler 1.34 scores pod-level requests only once the pod is on a node.
        return total([padded if arriving else padded | spec.pod_level_requests, spec.overhead])


class Volumes:
    """Where each pod's bound volumes can be reached from."""

    def __init__(self, snapshot: Snapshot) -> None:
        volumes = {volume.name: volume for volume in snapshot.volumes}
        self._terms = {
            (claim.namespace, claim.name): volumes[claim.volume].node_terms if claim.volume else None
            for claim in snapshot.claims
            if not claim.volume or claim.volume in volumes
        }

    def terms(self, pod: Pod) -> tuple[Terms, ...]:
        found = (self._terms.get((pod.namespace, claim)) for claim in pod.claims)
        return tuple(terms for terms in found if terms is not None)

    def unknown(self, pod: Pod) -> list[str]:
        return [claim for claim in pod.claims if (pod.namespace, claim) not in self._terms]


def why_unmodelled(pod: Pod, policies: Policies, volumes: Volumes) -> str:
    if pod.spec.scheduler_name not in policies:
        return f"no policy is set for its scheduler, {pod.spec.scheduler_name}"
    if pod.spec.has_resource_claims:
        return "it claims devices through dynamic resource allocation"
    if pod.spec.scheduling_gates:
        return f"it waits at the scheduling gate {pod.spec.scheduling_gates[0]}"
    if pod.claims and (claims := volumes.unknown(pod)):
        return f"the volume of its claim {claims[0]} is unknown"
    return ""


def is_pinned(pod: Pod) -> bool:
    return bool(pod.node) and (pod.is_daemon or pod.is_static)


def shapes_of(pods: Sequence[Pod], volumes: Volumes) -> tuple[list[Shape], list[int]]:
    """The distinct shapes, and each pod's index among them."""
    read = set(_label_keys({id(pod.spec): pod.spec for pod in pods}.values()))
    shapes: list[Shape] = []
    known: dict[Hashable, int] = {}
    shape_of = []
    for pod in pods:
        labels = tuple([item for item in pod.labels.items() if item[0] in read])
        owner = pod.controller
        siblings = f"{owner.kind}/{owner.name}" if owner and owner.kind in _SPREAD_BY_DEFAULT else ""
        terms = volumes.terms(pod) if pod.claims else ()
        resized = None if pod.requests == pod.spec.requests else tuple(pod.requests.items())
        pinned = is_pinned(pod)
        index = known.setdefault(
            (id(pod.spec), pod.namespace, labels, siblings, terms, resized, pinned), len(known)
        )
        if index == len(shapes):
            shapes.append(Shape(pod.namespace, pod.spec, pod.requests, dict(labels), siblings, terms, pinned))
        shape_of.append(index)
    return shapes, shape_of


def _label_keys(specs: Iterable[PodSpec]) -> Iterator[str]:
    for spec in specs:
        terms = (
            spec.required_affinity
            + spec.preferred_affinity
            + spec.required_anti_affinity
            + spec.preferred_anti_affinity
        )
        rules: tuple[PodTerm | Spread, ...] = terms + spec.spread
        for rule in rules:
            yield from rule.match_label_keys
            if rule.selector:
                yield from (requirement.key for requirement in rule.selector.requirements)
        for term in terms:
            yield from term.mismatch_label_keys


def daemon_pods(snapshot: Snapshot) -> list[Pod]:
    """One pod for each DaemonSet, tied to no node: what it would start on a new one."""
    running = {pod.workload: pod for pod in snapshot.pods if pod.is_daemon and not pod.finished}
    pods = []
    for ref, pod in running.items():
        workload = snapshot.workload_by_ref.get(ref)
        template = workload.template if workload and ref.kind == "DaemonSet" else None
        # The controller replaces the template's node affinity with the name of one node.
        terms = template.spec.required_node_terms if template else None
        pods.append(replace(pod, node="", spec=replace(pod.spec, required_node_terms=terms)))
    return pods


def why_load_is_unknown(snapshot: Snapshot) -> str:
    if not snapshot.nodes:
        return "the cluster's nodes are unknown"
    return "" if snapshot.knows_node_load else "not all of the cluster's pods can be seen"
