"""Pods from manifests, as a cluster would create them."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from monitoring.kube.admission import with_defaults
from monitoring.kube.constraints import NodeTerm, Requirement
from monitoring.kube.pods import Pod, PodSpec
from monitoring.kube.snapshot import Snapshot
from recommendations.scheduler.growth import can_take_pods

_NODE_SELECTOR_ANNOTATIONS = ("openshift.io/node-selector", "scheduler.alpha.kubernetes.io/node-selector")


def as_created(snapshot: Snapshot, pods: Sequence[Pod]) -> Iterator[Pod]:
    """With what admission adds, and a DaemonSet's pod once for each of its nodes."""
    admitted: dict[tuple[int, str], PodSpec] = {}
    for pod in pods:
        if (key := (id(pod.spec), pod.namespace)) not in admitted:
            admitted[key] = _admitted(snapshot, pod.spec, pod.namespace)
        spec = admitted[key]
        created = replace(pod, spec=spec, requests=spec.requests, limits=spec.limits)
        yield from _one_for_each_node(snapshot, created) if pod.is_daemon else [created]


def with_existing_claims(snapshot: Snapshot, pods: Iterable[Pod]) -> Iterator[Pod]:
    """A claim that is yet to be made ties a pod to no node. A StatefulSet's pod gets its forerunner's."""
    existing = {(claim.namespace, claim.name) for claim in snapshot.claims}
    for pod in pods:
        running = snapshot.pod_by_name.get((pod.namespace, pod.name))
        inherited = running.claims if running and pod.workload.kind == "StatefulSet" else ()
        claims = dict.fromkeys(pod.claims + inherited)
        yield replace(pod, claims=tuple(claim for claim in claims if (pod.namespace, claim) in existing))


def _admitted(snapshot: Snapshot, spec: PodSpec, name: str) -> PodSpec:
    spec = with_defaults(spec, (entry for entry in snapshot.limit_ranges if entry.namespace == name))
    annotations = snapshot.namespace_by_name[name].annotations if name in snapshot.namespace_by_name else {}
    pairs = (
        pair.partition("=")
        for key in _NODE_SELECTOR_ANNOTATIONS
        for pair in annotations.get(key, "").split(",")
    )
    imposed = {key.strip(): value.strip() for key, equals, value in pairs if equals}
    return replace(spec, node_selector=imposed | spec.node_selector)


def _one_for_each_node(snapshot: Snapshot, pod: Pod) -> Iterator[Pod]:
    spec = pod.spec
    for node in filter(can_take_pods, snapshot.nodes):
        if spec.selects(node.name, node.labels) and all(spec.tolerates(t) for t in node.taints if t.repels):
            only_here = NodeTerm(fields=(Requirement("metadata.name", "In", (node.name,)),))
            yield replace(
                pod,
                name=f"{pod.workload.name}-{node.name}",
                spec=replace(spec, required_node_terms=(only_here,)),
            )
