"""What never changes between a set of pods and a set of nodes, as the kernel's arrays."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from monitoring.kube.constraints import NodeTerm, Requirement, Taint, Toleration
from monitoring.kube.nodes import Node
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.images import locality_scores
from recommendations.scheduler.kernel import layout
from recommendations.scheduler.kernel.layout import Flags, Positions
from recommendations.scheduler.rules import Scope
from recommendations.scheduler.shapes import Profile

CORDON = Taint("node.kubernetes.io/unschedulable", "NoSchedule")
_NAME_KEY = ""  # no label has this key, so it stands for the node's name


def tabulate(demand: Demand, nodes: Sequence[Node], daemons: Sequence[int]) -> layout.Nodes:
    masks, count = _Masks(nodes), len(nodes)
    rows = [[node.allocatable.get(name, 0) for name in demand.resources] for node in nodes]
    allocatable = np.array(rows, np.int64).reshape(count, len(demand.resources))
    shape = len(demand.profiles), count
    refusals, disliked, liked = (
        np.empty(shape, np.uint8),
        np.zeros(shape, np.int32),
        np.zeros(shape, np.int32),
    )
    for profile, row in demand.profiles.items():
        refusals[row] = masks.refusals(profile)
        for taint, tainted in masks.untolerated(profile.tolerations):
            if not taint.repels:
                disliked[row] += tainted
        for term in profile.preferred_terms:
            liked[row] += term.weight * masks.any_term((term,))
    domains = np.array([masks.values(label)[0] for label in demand.rules.keys], np.uint32)
    in_scope = np.array([masks.in_scope(scope, domains) for scope in demand.rules.scopes], np.bool_)
    most_hosts = np.minimum(demand.group_sizes + 1, count)  # a replacement may overlap its old pod
    for pod in daemons:
        most_hosts[demand.groups(pod)] = count
    return layout.Nodes(
        allocatable,
        allocatable.max(axis=0, initial=1),
        _search_order(nodes),
        np.array(
            [search_limit(count) if p.like_kube_scheduler else count for p in demand.policies], np.int64
        ),
        refusals,
        disliked,
        liked,
        (disliked + liked).sum(axis=1) > 0,
        locality_scores(list(demand.image_sets), nodes),
        domains,
        in_scope,
        count_domains(demand, domains, in_scope),
        np.concatenate(([0], most_hosts.cumsum())).astype(np.int32),
    )


def count_domains(demand: Demand, domains: Positions, in_scope: Flags) -> layout.SmallInts:
    scopes = demand.rules.scopes.items()
    return np.array(
        [np.count_nonzero(np.bincount(domains[s.key][in_scope[row]])) for s, row in scopes], np.int32
    )


def search_limit(nodes: int) -> int:
    """kube-scheduler's default for percentageOfNodesToScore."""
    return min(nodes, max(100, nodes * max(5, 50 - nodes // 125) // 100))


def _search_order(nodes: Sequence[Node]) -> Positions:
    """As a freshly started scheduler lists them: by name, taking the zones in turn."""
    zones = defaultdict(list)
    for _, index in sorted((node.name, index) for index, node in enumerate(nodes)):
        zones[nodes[index].region, nodes[index].zone].append(index)
    return np.array([i for turn in zip_longest(*zones.values()) for i in turn if i is not None], np.uint32)


class _Masks:
    """Evaluates a rule for all nodes at once, asking it about each distinct label value and taint once."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._nodes = nodes
        self._values: dict[str, tuple[Positions, dict[str | None, int]]] = {}
        self._met: dict[Requirement, Flags] = {}
        self._virtual = np.array([node.virtual for node in nodes], np.bool_)
        self._cordoned = np.array([node.cordoned for node in nodes], np.bool_)
        self._tainted: dict[Taint, Flags] = defaultdict(lambda: self._everywhere(False))
        for index, node in enumerate(nodes):
            for taint in node.taints:
                self._tainted[taint][index] = True

    def _everywhere(self, value: bool) -> Flags:
        return np.full(len(self._nodes), value)

    def values(self, key: str) -> tuple[Positions, dict[str | None, int]]:
        """Each node's value of a label as a number, and the numbers by value."""
        if key not in self._values:
            numbers: dict[str | None, int] = {None: layout.NO_DOMAIN}
            values = [node.name if key == _NAME_KEY else node.labels.get(key) for node in self._nodes]
            self._values[key] = (
                np.array([numbers.setdefault(v, len(numbers)) for v in values], np.uint32),
                numbers,
            )
        return self._values[key]

    def _meeting(self, requirement: Requirement) -> Flags:
        if requirement not in self._met:
            of_node, numbers = self.values(requirement.key)
            met = np.zeros(len(numbers), np.bool_)
            # Trying only the listed values keeps one local volume on each of many nodes linear.
            for value in numbers.keys() & requirement.values if requirement.operator == "In" else numbers:
                met[numbers[value]] = requirement.matches({} if value is None else {requirement.key: value})
            self._met[requirement] = met[of_node]
        return self._met[requirement]

    def any_term(self, terms: Sequence[NodeTerm]) -> Flags:
        matched = self._everywhere(False)
        for term in terms:
            by_name = [Requirement(_NAME_KEY, field.operator, field.values) for field in term.fields]
            if masks := [self._meeting(requirement) for requirement in (*term.labels, *by_name)]:
                matched |= np.logical_and.reduce(masks)
        return matched

    def _selected(self, profile: Profile) -> Flags:
        terms = profile.required_terms
        selected = self._everywhere(True) if terms is None else self.any_term(terms)
        for key, value in profile.node_selector:
            selected &= self._meeting(Requirement(key, "In", (value,)))
        return selected

    def untolerated(self, tolerations: Sequence[Toleration]) -> list[tuple[Taint, Flags]]:
        return [item for item in self._tainted.items() if not any(t.tolerates(item[0]) for t in tolerations)]

    def _repelling(self, profile: Profile) -> Flags:
        repelling = self._everywhere(False)
        for taint, tainted in self.untolerated(profile.tolerations):
            if taint.repels:
                repelling |= tainted
        return repelling

    def refusals(self, profile: Profile) -> layout.Codes:
        codes = np.full(len(self._nodes), layout.ACCEPTED, np.uint8)
        for terms in profile.volume_terms:
            codes[~self.any_term(terms)] = layout.VOLUME_ELSEWHERE
        codes[~self._selected(profile)] = layout.UNSELECTED
        codes[self._repelling(profile)] = layout.TAINTED
        if not any(toleration.tolerates(CORDON) for toleration in profile.tolerations):
            codes[self._cordoned] = layout.CORDONED
        codes[self._virtual] = layout.VIRTUAL
        return codes

    def in_scope(self, scope: Scope, domains: Positions) -> Flags:
        inside = self._selected(scope.selected_by) if scope.selected_by else self._everywhere(True)
        if scope.tolerated_by:
            inside &= ~self._repelling(scope.tolerated_by)
        for key in scope.needed_keys:
            inside &= domains[key] != layout.NO_DOMAIN
        return inside
