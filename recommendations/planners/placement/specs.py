"""Rewrites a pod spec so that it goes to a pool, and leaves alone what has nothing to do with pools."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from msgspec.structs import replace

from monitoring.kube.constraints import NodeTerm, Requirement, Taint, Toleration
from monitoring.kube.nodes import Node
from monitoring.kube.pods import PodSpec
from monitoring.kube.record import Labels
from recommendations.planners.placement.marks import (
    as_requirements,
    attracts,
    is_lasting,
    is_own,
    pool_keys,
    wanted_by,
)
from recommendations.planners.placement.plan import Mode, Plan, PlannedPool
from recommendations.planners.placement.pools import unbuilt
from recommendations.planners.rightscale.exports import is_managed

_HEAVIEST = 100


def tolerating(spec: PodSpec, taints: Iterable[Taint]) -> PodSpec:
    added = [
        Toleration(taint.key, "Equal" if taint.value else "Exists", taint.value, taint.effect)
        for taint in dict.fromkeys(taints)
        if not spec.tolerates(taint)
    ]
    return replace(spec, tolerations=(*spec.tolerations, *added))


def requiring(spec: PodSpec, labels: Labels) -> PodSpec:
    """Terms are alternatives, so the labels join every one of them."""
    added = as_requirements({k: v for k, v in labels.items() if spec.node_selector.get(k) != v})
    if not added:
        return spec
    terms = spec.required_node_terms or (NodeTerm(),)
    joined = (replace(term, labels=tuple(dict.fromkeys((*term.labels, *added)))) for term in terms)
    return replace(spec, required_node_terms=tuple(dict.fromkeys(joined)))


def without(spec: PodSpec, is_stale: Callable[[Requirement], bool], keeping: Labels) -> PodSpec:
    """Without the stale parts of its node selector and node affinity, but for `keeping` in the selector."""

    def pruned(terms: Iterable[NodeTerm]) -> list[NodeTerm]:
        alive = (term for term in terms if term.labels or term.fields)  # an empty one matches nothing
        return [replace(term, labels=tuple(r for r in term.labels if not is_stale(r))) for term in alive]

    required = pruned(spec.required_node_terms or ())
    # An alternative with nothing left in it accepts every node.
    still_binds = required and all(term.labels or term.fields for term in required)
    return replace(
        spec,
        node_selector={
            key: value
            for key, value in spec.node_selector.items()
            if keeping.get(key) == value or not is_stale(Requirement(key, "In", (value,)))
        },
        required_node_terms=tuple(dict.fromkeys(required)) if still_binds else None,
        preferred_node_terms=tuple(t for t in pruned(spec.preferred_node_terms) if t.labels or t.fields),
    )


class Mover:
    """Knows the pools of today and those of the plan, and so what in a spec belongs to an old one."""

    def __init__(self, plan: Plan, today: Sequence[Node], planned: Sequence[Node]) -> None:
        self._naming_keys = pool_keys(today) | pool_keys(planned)
        self._plan_keys = {key for pool in plan.pools for key in pool.labels if not is_managed(key)}
        self._nodes = [*today, *map(unbuilt, plan.pools)]
        self._members = {
            pool.name: [node for node in planned if node.pool == pool.name] or [unbuilt(pool)]
            for pool in plan.pools
        }
        self._taints_where = cache(self._find_taints)
        self._offers = cache(self._find_offer)
        self._shared_taints = cache(self._find_shared_taints)

    def moved(self, spec: PodSpec, pool: PlannedPool, mode: Mode, hosts: Iterable[Node] = ()) -> PodSpec:
        """`hosts` are the nodes that it runs on today."""
        taints = self._shared_taints(pool.name)
        left = [
            wanted
            for wanted in wanted_by(spec)
            if attracts(wanted) and self._is_stale(wanted, pool) and not self._offers(pool.name, wanted)
        ]
        old_taints = {taint for node in hosts for taint in node.taints if is_own(taint)}
        old_taints.update(*map(self._taints_where, left))
        tolerations = tuple(
            toleration
            for toleration in spec.tolerations
            if not toleration.key
            or any(map(toleration.tolerates, taints))
            or not (any(map(toleration.tolerates, old_taints)) or any(r.key == toleration.key for r in left))
        )
        spec = tolerating(replace(spec, tolerations=tolerations), taints)
        keeping = pool.labels if mode == "required" else {}
        spec = without(spec, lambda wanted: self._is_stale(wanted, pool), keeping)
        if mode == "required" or not pool.labels:
            return requiring(spec, pool.labels)
        term = NodeTerm(as_requirements(pool.labels), weight=_HEAVIEST)
        return replace(spec, preferred_node_terms=(term, *spec.preferred_node_terms))

    def _is_stale(self, wanted: Requirement, pool: PlannedPool) -> bool:
        decisive = wanted.key in pool.labels or wanted.key in self._naming_keys
        if decisive and attracts(wanted):
            return True
        return (decisive or wanted.key in self._plan_keys) and not self._offers(pool.name, wanted)

    def _find_offer(self, pool: str, wanted: Requirement) -> bool:
        return any(wanted.matches(node.labels) for node in self._members[pool])

    def _find_shared_taints(self, pool: str) -> list[Taint]:
        """The plan's, and those that the platform puts on the whole pool, as on spot nodes."""
        first, *others = self._members[pool]
        return [t for t in first.taints if is_lasting(t) and all(t in node.taints for node in others)]

    def _find_taints(self, wanted: Requirement) -> set[Taint]:
        return {t for node in self._nodes if wanted.matches(node.labels) for t in node.taints if is_own(t)}
