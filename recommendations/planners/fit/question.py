"""What is to be fitted: manifests, or replicas of one size."""

from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from monitoring.errors import InputError
from monitoring.kube.constraints import NodeTerm, Requirement, Toleration
from monitoring.kube.nodes import Node
from monitoring.kube.pods import Container, Pod, PodSpec, Ref
from monitoring.kube.policies import PriorityClass
from monitoring.kube.quantities import parse_quantity
from monitoring.kube.resources import CPU, MEMORY, MIB, is_gpu
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.workloads import Template, Workload
from recommendations.planners.manifest_pods import MAX_PODS, pods_of


class Size(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    replicas: Annotated[int, Meta(ge=1, le=MAX_PODS, description="How many pods.")] = 1
    cpu: Annotated[str, Meta(title="CPU", description="Each pod's request and limit, such as 500m or 2.")] = (
        ""
    )
    memory: Annotated[str, Meta(description="Each pod's request and limit, such as 4Gi.")] = ""
    gpus: Annotated[int, Meta(ge=0, le=1024, title="GPUs", description="For each pod.")] = 0
    pool: Annotated[str, Meta(description="Run only on this pool, tolerating its taints.")] = ""

    def __post_init__(self) -> None:
        self.amounts()

    def amounts(self) -> dict[str, int]:
        given = {CPU: self.cpu.strip(), MEMORY: self.memory.strip()}
        amounts = {name: parse_quantity(name, text) for name, text in given.items() if text}
        if any(amount < 0 for amount in amounts.values()):
            raise InputError("CPU and memory can't be negative.")
        if 0 < amounts.get(MEMORY, 0) < MIB:
            raise InputError(f"Memory {self.memory} is less than 1Mi. Give a unit, as in 512Mi or 4Gi.")
        return amounts


class Question(NamedTuple):
    pods: list[Pod]  # from manifests, or else
    size: Size
    namespace: str
    priority_classes: tuple[PriorityClass, ...] = ()  # those that the manifests bring

    @classmethod
    def of(cls, manifests: Snapshot | None, size: Size, namespace: str = "") -> "Question":
        """`namespace` takes the place of `default`, where objects that name none belong."""
        namespace = namespace.strip() or "default"
        if size != Size() if manifests else not (size.amounts() or size.gpus):
            raise InputError("Give either manifests, or replicas with their CPU, memory or GPUs.")
        if manifests is None:
            return cls([], size, namespace)
        pods = [_moved(_with_named_claims(manifests, pod), namespace) for pod in pods_of(manifests)]
        if not pods:
            raise InputError("The manifests hold no pod, and no workload with replicas.")
        return cls(pods, size, namespace, manifests.priority_classes)

    def pods_for(self, snapshot: Snapshot) -> list[Pod]:
        return self.pods or pods_of(Snapshot(workloads=(_sized(snapshot, self.size, self.namespace),)))


def _with_named_claims(manifests: Snapshot, pod: Pod) -> Pod:
    template = manifests.workload_by_ref[pod.workload].template
    return replace(pod, claims=template.claims) if template else pod


def _moved(pod: Pod, namespace: str) -> Pod:
    if pod.namespace != "default":
        return pod
    return replace(pod, namespace=namespace, workload=pod.workload._replace(namespace=namespace))


def _sized(snapshot: Snapshot, size: Size, namespace: str) -> Workload:
    nodes = snapshot.nodes_by_pool.get(size.pool, []) if size.pool else list(snapshot.nodes)
    if size.pool and not nodes:
        raise InputError(f"There is no pool {size.pool}. The pools are {', '.join(snapshot.nodes_by_pool)}.")
    amounts, tolerations = size.amounts(), []
    if size.gpus:
        offered = (
            name for node in nodes for name, count in node.allocatable.items() if count and is_gpu(name)
        )
        gpu = next(offered, "nvidia.com/gpu")
        amounts[gpu] = size.gpus
        tolerations.append(Toleration(gpu, "Exists"))  # as the ExtendedResourceToleration plugin adds
    spec = PodSpec((Container("main", requests=amounts, limits=amounts),), amounts, amounts)
    terms = None
    if size.pool:
        shared = set.intersection(*(set(node.taints) for node in nodes))
        tolerations += [Toleration(taint.key, value=taint.value) for taint in shared]
        terms = (_term_for(snapshot.pool_by_name[size.pool].label, nodes),)
    spec = replace(spec, tolerations=tuple(tolerations), required_node_terms=terms)
    return Workload(
        Ref(namespace, "Deployment", "(new pods)"), template=Template(spec), replicas=size.replicas
    )


def _term_for(pool_label: str, nodes: list[Node]) -> NodeTerm:
    """A pool that no label names is told by the labels that all of its nodes have, but for their zone."""
    first = nodes[0].labels
    keys = [pool_label] if pool_label else [key for key in first if not key.endswith(("/hostname", "/zone"))]
    shared = [key for key in keys if all(node.labels.get(key) == first[key] for node in nodes)]
    return NodeTerm(tuple(Requirement(key, "In", (first[key],)) for key in shared))
