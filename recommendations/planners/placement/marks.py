"""The labels and taints that set nodes apart, and what a pod's spec makes of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from monitoring.kube.constraints import Requirement, Taint
from monitoring.kube.nodes import HOSTNAME_LABEL, Node
from monitoring.kube.pods import PodSpec
from monitoring.kube.pools import POOL_LABELS, STATE_TAINTS
from monitoring.kube.record import Labels
from recommendations.planners.placement.plan import names_a_class
from recommendations.planners.rightscale.exports import is_managed

PARTITION_CLASS_PREFIX = "partition-"  # of the PriorityClasses that are generated
# An image needs these wherever it runs, though Arm and Windows pools are often tainted with them.
PLATFORM_KEYS = frozenset(
    f"{stage}kubernetes.io/{name}" for stage in ("", "beta.") for name in ("os", "arch")
)


def is_lasting(taint: Taint) -> bool:
    return not taint.key.startswith(STATE_TAINTS)


def is_own(taint: Taint) -> bool:
    """Whether an admin put it there, so that a plan may take it away."""
    return is_lasting(taint) and not (is_managed(taint.key) or taint.key.startswith("guardrails.dev/"))


def barring(spec: PodSpec, taints: Iterable[Taint]) -> list[Taint]:
    return [taint for taint in taints if taint.repels and is_lasting(taint) and not spec.tolerates(taint)]


def pool_labels(nodes: Iterable[Node]) -> set[tuple[str, str]]:
    """The labels that say which pool a node is in, rather than what it is like."""
    labels: set[tuple[str, str]] = set()
    for node in nodes:
        naming = {taint.key for taint in node.taints}.union(POOL_LABELS) - PLATFORM_KEYS
        labels.update(
            (key, value)
            for key, value in node.labels.items()
            if key in naming or names_a_class(key) or (value == node.pool and not is_managed(key))
        )
    return {label for label in labels if not label[0].startswith("guardrails.dev/")}  # these lie across pools


def pool_keys(nodes: Iterable[Node]) -> set[str]:
    return {key for key, _ in pool_labels(nodes)}.union(POOL_LABELS)


def attracts(requirement: Requirement) -> bool:
    return requirement.operator in ("In", "Exists")


def as_requirements(labels: Labels) -> tuple[Requirement, ...]:
    return tuple(Requirement(key, "In", (value,)) for key, value in labels.items())


def required_by(spec: PodSpec) -> Iterator[Requirement]:
    yield from as_requirements(spec.node_selector)
    for term in spec.required_node_terms or ():
        yield from term.labels


def wanted_by(spec: PodSpec) -> Iterator[Requirement]:
    yield from required_by(spec)
    for term in spec.preferred_node_terms:
        yield from term.labels


def preference(spec: PodSpec, keys: set[str]) -> tuple[Requirement, ...]:
    """What the heaviest preference for a pool asks for."""
    for term in sorted(spec.preferred_node_terms, key=lambda term: -term.weight):
        if asked := tuple(wanted for wanted in term.labels if wanted.key in keys and attracts(wanted)):
            return asked
    return ()


def spelled(requirements: Iterable[Requirement]) -> str:
    return ", ".join(
        f"{r.key}={r.values[0]}"
        if r.operator == "In" and len(r.values) == 1
        else f"{r.key} {r.operator} {'/'.join(r.values)}".strip()
        for r in requirements
    )


class Fleet:
    """Nodes that can take pods. Those that no spec can tell apart are tried once, not once each."""

    def __init__(self, nodes: Iterable[Node], specs: Iterable[PodSpec]) -> None:
        distinct = {id(spec): spec for spec in specs}.values()
        keys = sorted({wanted.key for spec in distinct for wanted in wanted_by(spec)} - {HOSTNAME_LABEL})
        self.nodes = [node for node in nodes if not node.virtual]
        alike: dict[object, list[Node]] = defaultdict(list)
        for node in self.nodes:
            alike[node.pool, node.taints, node.os, *map(node.labels.get, keys)].append(node)
        self.kinds = list(alike.values())

    def selected_by(self, spec: PodSpec) -> Sequence[list[Node]]:
        """In groups of one pool, with the same taints."""
        by_name = any(term.fields for term in spec.required_node_terms or ()) or any(
            wanted.key == HOSTNAME_LABEL for wanted in required_by(spec)
        )
        groups = [[node] for node in self.nodes] if by_name else self.kinds
        return [group for group in groups if spec.selects(group[0].name, group[0].labels)]

    def open_to(self, spec: PodSpec) -> list[list[Node]]:
        return [group for group in self.selected_by(spec) if not barring(spec, group[0].taints)]
