"""Turns affinity, spread and host ports into rules over groups of pods."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from monitoring.kube.constraints import Spread
from monitoring.kube.nodes import HOSTNAME_LABEL, ZONE_LABEL
from monitoring.kube.snapshot import Snapshot
from recommendations.scheduler.kernel import layout
from recommendations.scheduler.matching import Members, ShapeIndex, narrowed
from recommendations.scheduler.shapes import Profile, Shape

_DEFAULT_SPREAD = (
    Spread(HOSTNAME_LABEL, max_skew=3, required=False),
    Spread(ZONE_LABEL, max_skew=5, required=False),
)
_REQUIRED_AFFINITY_WEIGHT = 1  # how much a running pod's required affinity attracts the pods that it names


class Rule(NamedTuple):
    """One row of `layout.RULE`."""

    refusal: int
    group: int
    key: int
    counted_by: int
    scope: int = 0
    amount: int = 0
    min_domains: int = 0
    matches_self: bool = False


class Scope(NamedTuple):
    """The nodes whose pods count towards a spread. The default is every node."""

    key: int = layout.NODE_KEY
    needed_keys: tuple[int, ...] = ()
    selected_by: Profile | None = None
    tolerated_by: Profile | None = None


class Rules:
    """Every shape's rules, with the groups, topology keys and scopes that they refer to by number."""

    def __init__(self, shapes: Sequence[Shape], snapshot: Snapshot) -> None:
        self.required: list[list[Rule]] = [[] for _ in shapes]
        self.soft_spread: list[list[Rule]] = [[] for _ in shapes]
        self.preferred: list[list[Rule]] = [[] for _ in shapes]
        self.groups: dict[tuple[Members, bool], int] = {}  # the flag marks groups for spreading
        self.keys: dict[str, int] = {"": layout.NODE_KEY}
        self.scopes: dict[Scope, int] = {Scope(): 0}
        self._index = ShapeIndex(shapes, snapshot)
        # The shapes that hold each term, for the rules that running pods impose on newcomers.
        self._holders: dict[tuple[Members, str, int | None], set[int]] = defaultdict(set)
        for number, shape in enumerate(shapes):
            self._add_affinity(number, shape)
            if not shape.pinned:
                self._add_ports(number, shape)
                self._add_spread(number, shape)
        self._add_imposed()
        self.minding_taints = [row for scope, row in self.scopes.items() if scope.tolerated_by]

    def _key(self, label: str) -> int:
        return self.keys.setdefault(label, len(self.keys))

    def _rule(self, refusal: int, members: Members, label: str, amount: int = 0, own: bool = False) -> Rule:
        group = self.groups.setdefault((members, False), len(self.groups))
        return Rule(refusal, group, self._key(label), self._key(label), amount=amount, matches_self=own)

    def _add_ports(self, number: int, shape: Shape) -> None:
        if shape.spec.host_ports:
            rivals = self._index.using(shape.spec.host_ports)
            self.required[number].append(self._rule(layout.PORT_TAKEN, rivals, ""))

    def _add_affinity(self, number: int, shape: Shape) -> None:
        spec, matching = shape.spec, self._index.matching_term
        # What this pod adds to the score of the pods that it names. Terms may repeat, so weights add up.
        pull: dict[tuple[Members, str], int] = defaultdict(int)
        wanted = [matching(term, shape) for term in spec.required_affinity]
        for term, members in zip(spec.required_affinity, wanted, strict=True):
            company = members.intersection(*wanted)  # only a pod that matches every term satisfies any
            rule = self._rule(layout.NO_AFFINITY, company, term.topology_key, own=number in company)
            self.required[number].append(rule)
            pull[members, term.topology_key] += _REQUIRED_AFFINITY_WEIGHT
        for term in spec.required_anti_affinity:
            members = matching(term, shape)
            self.required[number].append(self._rule(layout.ANTI_AFFINITY, members, term.topology_key))
            self._holders[members, term.topology_key, None].add(number)
        for sign, terms in ((1, spec.preferred_affinity), (-1, spec.preferred_anti_affinity)):
            for term in terms:
                members, weight = matching(term, shape), sign * term.weight
                self.preferred[number].append(self._rule(layout.ACCEPTED, members, term.topology_key, weight))
                pull[members, term.topology_key] += weight
        for (members, label), weight in pull.items():
            self._holders[members, label, weight].add(number)

    def _add_imposed(self) -> None:
        for (members, label, weight), holders in self._holders.items():
            refusal, rules = (
                (layout.REPELLED, self.required) if weight is None else (layout.ACCEPTED, self.preferred)
            )
            rule = self._rule(refusal, frozenset(holders), label, weight or 0)
            for number in members:
                rules[number].append(rule)

    def _add_spread(self, number: int, shape: Shape) -> None:
        own = shape.spec.spread
        profile = shape.profile._replace(preferred_terms=(), volume_terms=())
        for spread in own or (_DEFAULT_SPREAD if shape.siblings else ()):
            key = self._key(spread.topology_key)
            selector = narrowed(spread.selector, shape.labels, spread.match_label_keys)
            scope = Scope(
                key,
                tuple(self._key(other.topology_key) for other in own if other.required == spread.required),
                profile if spread.honours_node_affinity else None,
                profile if spread.honours_taints else None,
            )
            members = self._index.spread_with(shape, selector) if own else self._index.siblings(shape)
            per_node = not spread.required and spread.topology_key == HOSTNAME_LABEL
            rule = Rule(
                layout.SKEWED,
                self.groups.setdefault((members, True), len(self.groups)),
                key,
                layout.NODE_KEY if per_node else key,
                self.scopes.setdefault(scope, len(self.scopes)),
                spread.max_skew,
                spread.min_domains,
                selector is not None and selector.matches(shape.labels),
            )
            (self.required if spread.required else self.soft_spread)[number].append(rule)
