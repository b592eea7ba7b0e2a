"""Rewrites a pod spec so that it goes to a pool, and leaves alone what has nothing to do with pools."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from msgspec.structs import replace

from monitoring.kube.constraints import NodeTerm, Requirement, Taint, Toleration
from monitoring.kube.nodes import Node
from monitoring.kube.pods import PodSpec
from monitoring.kube.record import Labels
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.placement.marks import (
    PLATFORM_KEYS,
    as_requirements,
    attracts,
    is_lasting,
    is_own,
    pool_keys,
    pool_labels,
    required_by,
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


def common_taints(nodes: Sequence[Node]) -> list[Taint]:
    first, *others = nodes
    return [t for t in first.taints if is_lasting(t) and all(t in node.taints for node in others)]


class Mover:
    """Knows the pools of today and those of the plan, and so what in a spec belongs to an old one."""

    def __init__(self, plan: Plan, snapshot: Snapshot, planned: Sequence[Node]) -> None:
        known = [*snapshot.nodes, *planned]
        self._pool_labels, self._naming_keys = pool_labels(known), pool_keys(known)
        self._plan_keys = {key for pool in plan.pools for key in pool.labels if not is_managed(key)}
        self._members = {
            pool.name: [node for node in planned if node.pool == pool.name] or [unbuilt(pool)]
            for pool in plan.pools
        }
        # The plan's, and those that the platform puts on the whole pool, as on spot nodes.
        self._new_taints = {name: common_taints(nodes) for name, nodes in self._members.items()}
        self._plan = plan
        self._nodes = snapshot.nodes
        self._old_taints = {
            name: set(filter(is_own, common_taints(nodes))) for name, nodes in snapshot.nodes_by_pool.items()
        }
        self._taints_where = cache(self._find_taints)
        self._offers = cache(self._find_offer)
        self._names_a_pool = cache(self._find_pool_label)

    def moved(self, spec: PodSpec, pool: PlannedPool, mode: Mode, hosts: Iterable[Node] = ()) -> PodSpec:
        """`hosts` are the nodes that it runs on today."""
        asked, required = as_requirements(pool.labels), set(required_by(spec))
        # One label of several, such as a disk type, is the workload's own need, and stays required.
        needs = required.intersection(asked) if mode == "preferred" and not required >= set(asked) else set()

        def is_stale(wanted: Requirement) -> bool:
            if wanted.key in PLATFORM_KEYS:
                return False
            if self._offers(pool.name, wanted):
                return self._names_a_pool(wanted) or (wanted in asked and wanted not in needs)
            return any(wanted.key in keys for keys in (pool.labels, self._naming_keys, self._plan_keys))

        left = [r for r in wanted_by(spec) if attracts(r) and is_stale(r) and not self._offers(pool.name, r)]
        spec = self._with_tolerations(spec, pool, left, hosts)
        spec = without(spec, is_stale, pool.labels if mode == "required" else {})
        if mode == "required" or not pool.labels:
            return requiring(spec, pool.labels)
        others = (
            term for term in spec.preferred_node_terms if not set(asked) >= {*term.labels, *term.fields}
        )
        return replace(spec, preferred_node_terms=(NodeTerm(asked, weight=_HEAVIEST), *others))

    def _with_tolerations(
        self, spec: PodSpec, pool: PlannedPool, left: list[Requirement], hosts: Iterable[Node]
    ) -> PodSpec:
        """For the new pool, and not for those that it runs on or that `left` asked for."""
        taints = self._new_taints[pool.name]
        old_taints = {taint for node in hosts for taint in self._old_taints.get(node.pool, ())}
        old_taints.update(*map(self._taints_where, left))
        tolerations = tuple(
            toleration
            for toleration in spec.tolerations
            if not toleration.key
            or toleration.key in spec.requests  # a device's taint, which its next pool may get unasked
            or any(map(toleration.tolerates, taints))
            or not (any(map(toleration.tolerates, old_taints)) or any(r.key == toleration.key for r in left))
        )
        return tolerating(replace(spec, tolerations=tolerations), taints)

    def _find_pool_label(self, wanted: Requirement) -> bool:
        return attracts(wanted) and any(wanted.matches({key: value}) for key, value in self._pool_labels)

    def _find_offer(self, pool: str, wanted: Requirement) -> bool:
        return any(wanted.matches(node.labels) for node in self._members[pool])

    def _find_taints(self, wanted: Requirement) -> set[Taint]:
        today = {
            t
            for node in self._nodes
            if wanted.matches(node.labels)
            for t in self._old_taints.get(node.pool, ())
        }
        planned = (t for pool in self._plan.pools if wanted.matches(pool.labels) for t in pool.taints)
        return today.union(filter(is_own, planned))
