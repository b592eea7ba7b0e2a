"""Which labels a new node takes from its pool, and which come with its type, zone or name."""

import re
from collections.abc import Iterable, Iterator, Sequence

from monitoring.kube.nodes import HOSTNAME_LABEL, INSTANCE_TYPE_LABEL, Node
from monitoring.kube.pods import PodSpec
from monitoring.kube.record import Labels
from recommendations.prices.catalog import InstanceType
from recommendations.prices.naming import family_of

ARCH_LABEL = "kubernetes.io/arch"
PURCHASE_LABEL = re.compile(
    r".*/(capacity-?type|gke-spot|gke-preemptible|(scaleset)?priority|interruptible-instance)", re.I
)
GPU_MODEL_LABEL = re.compile(r"nvidia\.com/gpu\.(product|family|memory|compute\..*)|(.*[/-])?accelerator")
_OF_TYPE = re.compile(
    r".*/(instance-type|machine-family|sku-.*)|karpenter\.k8s\.aws/instance-.*|nvidia\.com/gpu\.count"
)
_OF_ZONE = re.compile(r".*[/.-]zone(-id)?")


def is_of_zone(key: str) -> bool:
    return bool(_OF_ZONE.fullmatch(key))


def is_of_pool(node: Node, key: str) -> bool:
    names_the_node = key == HOSTNAME_LABEL or node.labels.get(key) == node.name != node.pool
    return not (names_the_node or is_of_zone(key) or _OF_TYPE.fullmatch(key))


def shared_labels(nodes: Sequence[Node]) -> Labels:
    first, *others = (node.labels for node in nodes)
    return {key: value for key, value in first.items() if all(other.get(key) == value for other in others)}


def live_type_labels(node: Node) -> Labels:
    return {key: value for key, value in node.labels.items() if _OF_TYPE.fullmatch(key)}


def type_labels(instance: InstanceType, present: Node) -> Labels:
    """The labels that a platform derives from the type, of those that it put on a present node."""
    family = family_of(instance.name)
    derived = {
        "beta.kubernetes.io/instance-type": instance.name,
        "beta.kubernetes.io/arch": instance.arch,
        "cloud.google.com/machine-family": family,
        "karpenter.k8s.aws/instance-family": family,
        "karpenter.k8s.aws/instance-category": re.split(r"\d", family)[0],
        "karpenter.k8s.aws/instance-generation": "".join(re.findall(r"\d+", family)[:1]),
        "karpenter.k8s.aws/instance-size": instance.name.partition(".")[2],
        "karpenter.k8s.aws/instance-cpu": str(instance.cpu_m // 1000),
    }
    known = {key: value for key, value in derived.items() if key in present.labels}
    return known | {INSTANCE_TYPE_LABEL: instance.name, ARCH_LABEL: instance.arch}


def required_keys(specs: Iterable[PodSpec]) -> set[str]:
    """The node labels that decide whether these pods can run."""
    return {key for spec in {id(spec): spec for spec in specs}.values() for key in _required_keys(spec)}


def _required_keys(spec: PodSpec) -> Iterator[str]:
    yield from spec.node_selector
    for term in spec.required_node_terms or ():
        yield from (requirement.key for requirement in term.labels)
    yield from (term.topology_key for term in spec.required_affinity + spec.required_anti_affinity)
    yield from (spread.topology_key for spread in spec.spread if spread.required)
