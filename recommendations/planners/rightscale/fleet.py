"""Groups as nodes that the simulator can fill."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from monitoring.kube.nodes import HOSTNAME_LABEL, Node
from recommendations.planners.rightscale.patches import dedicated_taint
from recommendations.planners.rightscale.plan import DEDICATED_KEY, Group
from recommendations.scheduler.kernel.layout import ACCEPTED, Flags
from recommendations.scheduler.simulator import Simulator

SECTION_LABEL = "guardrails.dev/section"  # on simulated nodes only


def new_node(group: Group, zone: str, number: int = 0) -> Node:
    name = f"{group.section}/{group.dedicated}/{group.instance_type}/{group.purchase}/{zone}/{number}"
    labels = {**group.labels, **group.zone_labels[zone], HOSTNAME_LABEL: name, SECTION_LABEL: group.section}
    return Node(name, group.pool, group.allocatable, labels=labels, taints=group.taints, zone=zone)


def dedicate(group: Group, name: str) -> Group:
    labels, taints = group.labels | {DEDICATED_KEY: name}, (*group.taints, dedicated_taint(name))
    return replace(group, dedicated=name, labels=labels, taints=taints)


def accepting(simulator: Simulator, pods: Sequence[int]) -> Flags:
    """[pod, node]: whether the node's labels, taints and zone allow the pod, whatever runs there."""
    arrays = simulator.demand.arrays
    profiles = arrays.shapes["profile"][arrays.shape_of[np.asarray(pods, np.intp)]]
    accepted: Flags = simulator.arrays.refusals[profiles] == ACCEPTED
    return accepted


class NodeStock:
    """Hands out the nodes of groups, making each only once: a search tries thousands of similar fleets."""

    def __init__(self) -> None:
        self._made: dict[tuple[str, ...], list[Node]] = {}

    def cells(self, groups: Sequence[Group]) -> list[list[Node]]:
        """The nodes of each group in each of its zones."""
        return [self._nodes(group, zone, count) for group in groups for zone, count in group.zones.items()]

    def _nodes(self, group: Group, zone: str, count: int) -> list[Node]:
        key = group.section, group.dedicated, group.instance_type, group.purchase, zone
        made = self._made.setdefault(key, [])
        made.extend(new_node(group, zone, number) for number in range(len(made), count))
        return made[:count]
