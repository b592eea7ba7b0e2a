"""Sizing for workloads that don't run yet: on a cluster of their own, or added to one."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from monitoring.errors import InputError
from monitoring.kube.constraints import Taint, Toleration
from monitoring.kube.nodes import HOSTNAME_LABEL, ZONE_LABEL, Node
from monitoring.kube.pods import Container, Pod, PodSpec, Ref
from monitoring.kube.record import Labels
from monitoring.kube.resources import CPU, EPHEMERAL_STORAGE, GIB, MEMORY, MIB, Resources, is_gpu
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.workloads import Template, Workload
from recommendations.planners.manifest_pods import pods_of
from recommendations.planners.rightscale.exports import dns_label
from recommendations.planners.rightscale.labels import ARCH_LABEL, GPU_MODEL_LABEL, PURCHASE_LABEL, is_of_pool
from recommendations.planners.rightscale.options import Options
from recommendations.planners.rightscale.sections import IMAGINED

_OS_LABEL = "kubernetes.io/os"
_DISK = 90 * GIB  # what a common 100 GiB disk leaves for pods
_ZONES = ("zone-a", "zone-b", "zone-c")
_NAMELESS = (_OS_LABEL, ARCH_LABEL)


def sized_workload(name: str, replicas: int, requests: Resources, namespace: str = "default") -> Workload:
    """A Deployment from a size preset, for `Snapshot(workloads=...)`."""
    # As the ExtendedResourceToleration admission plugin does, so that it can join a tainted GPU pool.
    tolerations = tuple(Toleration(name, "Exists") for name in requests if is_gpu(name) and requests[name])
    spec = PodSpec((Container("main", requests=requests),), requests, tolerations=tolerations)
    template = Template(spec, {"app": name})
    return Workload(Ref(namespace, "Deployment", name), "apps/v1", template=template, replicas=replicas)


def _system_agent(name: str) -> Workload:
    requests = {CPU: 50, MEMORY: 100 * MIB}
    spec = PodSpec(
        (Container("main", requests=requests),), requests, tolerations=(Toleration(operator="Exists"),)
    )
    return Workload(Ref("kube-system", "DaemonSet", name), template=Template(spec))


# Every cluster runs these on each node, but nobody's manifests list them.
_SYSTEM_AGENTS = tuple(map(_system_agent, ("network-agent", "proxy-agent", "storage-agent")))


def with_additions(cluster: Snapshot | None, manifests: Snapshot, options: Options) -> Snapshot:
    """A snapshot to plan for. Pods that no pool would take get new pools, made from their own rules."""
    pods = pods_of(manifests) + ([] if cluster else pods_of(Snapshot(workloads=_SYSTEM_AGENTS)))
    cluster = cluster or Snapshot()
    if all(pod.is_daemon for pod in pods):
        raise InputError("there is no workload with a replica to plan for")
    nodes = [node for node in cluster.nodes if not node.virtual and not node.control_plane]
    zones = options.zones or sorted({node.zone for node in nodes}) or _named_zones(pods) or _ZONES
    region = next((node.region for node in nodes), options.region)
    new: list[Node] = []
    # Pods that ask for least go first, so that they aren't counted into a pool made for others.
    asking = {id(pod.spec): pod.spec for pod in pods if not pod.is_daemon}.values()
    for spec in sorted(asking, key=lambda spec: (bool(_cards(spec)), len(_wanted_labels(spec)))):
        if not any(_takes(node, spec) for node in (*nodes, *new)):
            new += _new_pool(spec, zones, region, {node.pool for node in (*nodes, *new)})
    added = {workload.ref for workload in manifests.workloads}
    return replace(
        cluster,
        nodes=(*cluster.nodes, *new),
        pods=(*(pod for pod in cluster.pods if pod.workload not in added), *pods),
        workloads=(*(w for w in cluster.workloads if w.ref not in added), *manifests.workloads),
        namespaces=(*manifests.namespaces, *cluster.namespaces),
    )


def _cards(spec: PodSpec) -> list[str]:
    return [name for name, amount in spec.requests.items() if amount and is_gpu(name)]


def _takes(node: Node, spec: PodSpec) -> bool:
    labels = node.labels | {
        key: value for key, value in _wanted_labels(spec).items() if not is_of_pool(node, key)
    }
    return (
        spec.selects(node.name, labels)
        and all(spec.tolerates(taint) for taint in node.taints if taint.repels)
        and all(node.allocatable.get(card) for card in _cards(spec))
    )


def _wanted_labels(spec: PodSpec) -> Labels:
    """Labels that satisfy the selector and the first alternative of the required affinity."""
    required = spec.required_node_terms[0].labels if spec.required_node_terms else ()
    wanted = {r.key: r.values[0] if r.values else "true" for r in required if r.operator in ("In", "Exists")}
    return wanted | spec.node_selector


def _named_zones(pods: Iterable[Pod]) -> list[str]:
    specs = {id(pod.spec): pod.spec for pod in pods}.values()
    return sorted({zone for spec in specs if (zone := _wanted_labels(spec).get(ZONE_LABEL))})


def _new_pool(spec: PodSpec, zones: Sequence[str], region: str, taken: set[str]) -> list[Node]:
    wanted = _wanted_labels(spec)
    labels = {_OS_LABEL: "linux", ARCH_LABEL: "amd64"} | wanted
    own = {
        key: value for key, value in wanted.items() if key not in _NAMELESS and is_of_pool(Node("", ""), key)
    }
    words = [key.rpartition("/")[2] if value in ("", "true") else value for key, value in sorted(own.items())]
    name = dns_label(*dict.fromkeys([*words, *(["gpu"] if _cards(spec) else [])])) or "general"
    while name in taken:
        name += "-new"
    # A pod that both selects a label and tolerates a taint of that key expects a pool of its own.
    taints = tuple(
        Taint(key, "NoSchedule", value)
        for key, value in own.items()
        if any(t.key == key for t in spec.tolerations)
    )
    return [
        Node(
            f"{name}/{zone}",
            name,
            {CPU: 1000, MEMORY: GIB, EPHEMERAL_STORAGE: _DISK} | dict.fromkeys(_cards(spec), 1),
            labels=labels | {HOSTNAME_LABEL: f"{name}/{zone}"} | ({ZONE_LABEL: zone} if zone else {}),
            annotations={IMAGINED: "true"},
            taints=tuple(taint for taint in taints if spec.tolerates(taint)),
            spot=any(
                PURCHASE_LABEL.fullmatch(k) and v.lower() in ("spot", "true", "") for k, v in own.items()
            ),
            region=region,
            zone=zone,
            os=labels[_OS_LABEL],
            arch=labels[ARCH_LABEL],
            gpu_model=next((value for key, value in own.items() if GPU_MODEL_LABEL.fullmatch(key)), ""),
        )
        for zone in zones
    ]
