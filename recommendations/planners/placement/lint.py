"""Faults in a plan, or in a cluster as it is."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from monitoring.checks.phrases import listing
from monitoring.kube.nodes import Node
from monitoring.kube.pods import PodSpec, Ref
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.placement import daemonsets
from recommendations.planners.placement.draft import provider_of
from recommendations.planners.placement.lint_pools import Fault, lint_pools, stacking_advice
from recommendations.planners.placement.marks import (
    Fleet,
    attracts,
    barring,
    pool_keys,
    preference,
    required_by,
    spelled,
)
from recommendations.planners.placement.outcome import Outcome, specs_today
from recommendations.planners.placement.plan import Plan
from recommendations.planners.placement.pools import unbuilt
from recommendations.planners.placement.report import LEVELS, Problem
from recommendations.planners.rightscale.exports import is_managed

_BLOCKING = ("unstackable-labels", "unlabelled-pool")


def blocks_generation(problems: list[Problem]) -> bool:
    """Whether generated files would not do what the plan says."""
    return any(problem.lint in _BLOCKING for problem in problems)


def lint_cluster(snapshot: Snapshot, described: Plan) -> list[Problem]:
    """`described` is from `describe`. The provider has accepted its pools' names."""
    nodes = list(snapshot.nodes)
    workloads = _lint_workloads(specs_today(snapshot), nodes, pool_keys(nodes)) if nodes else ()
    return _worst_first([*lint_pools(described, "", nodes), *workloads])


def lint_plan(outcome: Outcome) -> list[Problem]:
    """The cluster as the plan would leave it, workloads without a rule included."""
    plan, snapshot = outcome.plan, outcome.snapshot
    built = {node.pool for node in outcome.nodes}
    nodes = outcome.nodes + [unbuilt(p) for p in plan.pools if p.name not in built and p.max_size]
    keys = pool_keys(nodes) | {key for pool in plan.pools for key in pool.labels}
    specs = specs_today(snapshot) | outcome.specs
    if not snapshot.nodes:  # the others may be meant for nodes that the plan doesn't list
        specs = {ref: spec for ref, spec in specs.items() if ref in outcome.specs or ref.kind == "DaemonSet"}
    pools = lint_pools(plan, plan.provider or provider_of(snapshot), snapshot.nodes)
    return _worst_first([*pools, *_lint_rules(outcome, nodes), *_lint_workloads(specs, nodes, keys)])


def _worst_first(problems: list[Problem]) -> list[Problem]:
    return sorted(problems, key=lambda problem: LEVELS.index(problem.level))


def _named(refs: list[Ref]) -> str:
    return listing([f"{ref.namespace}/{ref.name}" for ref in refs])


def _lint_rules(outcome: Outcome, nodes: list[Node]) -> Iterator[Problem]:
    used = {id(rule) for rule in outcome.rules.values()}
    for number, rule in enumerate(outcome.plan.rules, 1):
        if id(rule) in used:
            continue
        about, pool = f"rule {number}", outcome.plan.pool_of(rule)
        if outcome.snapshot.workloads:
            fix = "Check its spelling, move it above a wider rule, or supply the manifests."
            yield Problem("unused-rule", "warning", about, f"No workload is left for it: {rule}.", fix)
        # With no workload to try, the rule is judged by itself.
        if rule.mode == "required" and not any(node.pool == pool.name for node in nodes):
            yield Problem("no-node", "error", about, f"{pool.name} has no node.", "Give the pool a size.")
        others = [node for node in nodes if node.pool != pool.name]
        if rule.mode == "preferred" and (fault := _drift(pool.name, others)):
            yield Problem(fault[0], fault[1], about, *fault[2:])
    by_reason = defaultdict(list)
    for ref, why in outcome.unpatched.items():
        by_reason[why].append(ref)
    for why, refs in by_reason.items():
        cause, _, fix = why.partition("; ")
        yield Problem("no-patch", "info", _named(refs), f"No patch: {cause}.", f"{fix[0].upper()}{fix[1:]}.")


def _lint_workloads(specs: Mapping[Ref, PodSpec], nodes: list[Node], keys: set[str]) -> Iterator[Problem]:
    fleet = Fleet(nodes, specs.values())
    faults: dict[Fault, list[Ref]] = defaultdict(list)
    for ref, spec in specs.items():
        if fault := _daemon_fault(spec, fleet) if ref.kind == "DaemonSet" else _fault(spec, fleet, keys):
            faults[fault].append(ref)
    for (lint, level, message, fix), refs in faults.items():
        yield Problem(lint, level, _named(refs), message, fix)


def _daemon_fault(spec: PodSpec, fleet: Fleet) -> Fault | None:
    exclusion = daemonsets.exclusion_of(spec, fleet)
    return exclusion and ("daemonset-excluded", "warning", f"It {exclusion}.", daemonsets.FIX)


def _fault(spec: PodSpec, fleet: Fleet, keys: set[str]) -> Fault | None:
    selected = [group[0] for group in fleet.selected_by(spec)]
    required = list(dict.fromkeys(required_by(spec)))
    if not selected:
        return _unmatched(spec, fleet) if required else None
    reachable = [node for node in selected if not barring(spec, node.taints)]
    if not reachable:
        taints = sorted({str(taint) for node in selected for taint in barring(spec, node.taints)})
        message = f"Every node that it may use has a taint that it does not tolerate: {listing(taints)}."
        return "missing-toleration", "error", message, "Give it a rule, which generates the toleration."
    if asked := preference(spec, keys):
        others = [node for node in reachable if not all(wanted.matches(node.labels) for wanted in asked)]
        return _drift(spelled(asked), others)
    return None


def _drift(preferred: str, others: list[Node]) -> Fault | None:
    pools = sorted({node.pool for node in others if not any(taint.repels for taint in node.taints)})
    if not pools:
        return None
    message = f"It only prefers {preferred}, so it can drift to the untainted {listing(pools)}."
    return "can-drift", "warning", message, "Make the rule required, or taint those pools."


def _unmatched(spec: PodSpec, fleet: Fleet) -> Fault:
    required = list(dict.fromkeys(required_by(spec)))
    message = f"No node has what it requires: {spelled(required)}."
    for wanted in required:
        others = [r for r in required if r is not wanted]
        if attracts(wanted) and wanted.values and not is_managed(wanted.key) and any(map(attracts, others)):
            # The nodes that it is meant for spend this key on someone else.
            near = (
                group[0].labels for group in fleet.kinds if all(r.matches(group[0].labels) for r in others)
            )
            if taken := next((labels[wanted.key] for labels in near if wanted.key in labels), None):
                advice = stacking_advice(wanted.key, [taken, *wanted.values])
                fix = f"Those nodes have {wanted.key}={taken}. {advice}"
                return "no-node", "error", message, fix
    return "no-node", "error", message, "Label the nodes, give the pool a size, or drop the requirement."
