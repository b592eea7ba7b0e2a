"""A pool's nodes, split so that each part can be replaced by nodes of one description."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from zlib import crc32

from msgspec.structs import replace

from monitoring.kube.constraints import Taint
from monitoring.kube.nodes import Node
from monitoring.kube.pods import Pod
from monitoring.kube.record import Labels
from monitoring.kube.resources import gpus
from recommendations.planners.rightscale import labels
from recommendations.planners.rightscale.plan import Group
from recommendations.prices.estimates import shape_name, size_of

IMAGINED = "guardrails.dev/imagined"  # annotates a node that only describes a pool that is yet to be made
_PASSING_TAINTS = (
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "karpenter.sh/",
    "ToBeDeletedByClusterAutoscaler",
    "DeletionCandidateOfClusterAutoscaler",
)


@dataclass(eq=False)
class Section:
    """Nodes of one pool that differ only in type and zone. Most pools are one section."""

    key: str
    nodes: list[Node]
    pods: list[Pod] = field(default_factory=list)

    @property
    def model(self) -> Node:
        return self.nodes[0]

    @property
    def present(self) -> list[Node]:
        return [node for node in self.nodes if IMAGINED not in node.annotations]

    @cached_property
    def zone_labels(self) -> dict[str, Labels]:
        by_zone = defaultdict(list)
        for node in self.nodes:
            by_zone[node.zone].append(node)
        return {
            zone: {key: value for key, value in labels.shared_labels(nodes).items() if labels.is_of_zone(key)}
            for zone, nodes in sorted(by_zone.items())
        }

    @cached_property
    def blank(self) -> Group:
        """What every group that replaces these nodes has in common."""
        shared = labels.shared_labels(self.nodes)
        own = {key: value for key, value in shared.items() if labels.is_of_pool(self.model, key)}
        return Group(
            pool=self.model.pool,
            instance_type="",
            usd_per_hour=0.0,
            purchase="spot" if self.model.spot else "on-demand",
            labels=own,
            taints=_lasting_taints(self.model),
            zone_labels=self.zone_labels,
            section=self.key,
        )

    @cached_property
    def as_groups(self) -> list[Group]:
        """Today's nodes, unpriced."""
        by_type = defaultdict(list)
        for node in self.nodes:
            by_type[shape_name(node)].append(node)
        return [
            replace(
                self.blank,
                instance_type=name,
                zones=dict(Counter(node.zone for node in nodes)),
                capacity=size_of(nodes[0]),
                allocatable=nodes[0].allocatable,
                labels=self.blank.labels | labels.live_type_labels(nodes[0]),
            )
            for name, nodes in by_type.items()
        ]


def split_into_sections(nodes: Iterable[Node], required_keys: set[str]) -> list[Section]:
    pools = defaultdict(list)
    for node in sorted(nodes, key=lambda node: node.name):
        pools[node.pool].append(node)
    sections = []
    for pool, members in sorted(pools.items()):
        telling = _telling_keys(members, required_keys)
        kinds: dict[str, dict[str, list[Node]]] = defaultdict(lambda: defaultdict(list))
        for node in members:
            cards = gpus(size_of(node)) > 0, node.gpu_model
            kind = node.os, node.arch, node.spot, cards, sorted(map(str, _lasting_taints(node)))
            kinds[repr(kind)][repr([(key, node.labels.get(key)) for key in telling])].append(node)
        for name, by_labels in kinds.items():
            # Keys tie a plan to other snapshots, so one relabelled node must not change that of the rest.
            commonest = max(by_labels.values(), key=len)
            for own, alike in by_labels.items():
                described = name if alike is commonest else name + own
                sections.append(Section(f"{pool}/{crc32(described.encode()):08x}", alike))
    return sections


def _telling_keys(nodes: Sequence[Node], required_keys: set[str]) -> list[str]:
    """The labels that pods ask for and that only some of these nodes share."""
    differing = required_keys - labels.shared_labels(nodes).keys()
    return sorted(
        key for key in differing if any(key in node.labels and labels.is_of_pool(node, key) for node in nodes)
    )


def _lasting_taints(node: Node) -> tuple[Taint, ...]:
    return tuple(taint for taint in node.taints if not taint.key.startswith(_PASSING_TAINTS))
