"""A cluster as a plan would leave it."""

from dataclasses import dataclass

from msgspec.structs import replace

from monitoring.kube.nodes import Node
from monitoring.kube.pods import PodSpec, Ref
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.workloads import Workload
from recommendations.planners.placement.plan import Plan, Rule, matched
from recommendations.planners.placement.pools import planned_nodes
from recommendations.planners.placement.specs import Mover, tolerating


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    snapshot: Snapshot  # of today
    nodes: list[Node]
    rules: dict[Ref, Rule]
    specs: dict[Ref, PodSpec]  # the new template of every workload that gets a patch
    unpatched: dict[Ref, str]  # why a workload that has a rule gets none

    def changes(self, ref: Ref) -> bool:
        template = self.snapshot.workload_by_ref[ref].template
        return template is not None and self.specs.get(ref, template.spec) != template.spec


def with_manifests(snapshot: Snapshot, manifests: Snapshot | None) -> Snapshot:
    """What is in git takes the place of what runs, since that is what the patches are applied to."""
    if manifests is None:
        return snapshot
    workloads = snapshot.workload_by_ref | {w.ref: w for w in manifests.workloads if w.template}
    return replace(snapshot, workloads=tuple(workloads[ref] for ref in sorted(workloads)))


def specs_today(snapshot: Snapshot) -> dict[Ref, PodSpec]:
    """Each workload's template, or else the spec of one of its pods."""
    specs = {}
    for workload in snapshot.workloads:
        pods = snapshot.pods_by_workload[workload.ref]
        if workload.template:
            specs[workload.ref] = workload.template.spec
        elif pods and not (pods[0].is_daemon or pods[0].is_static):
            specs[workload.ref] = pods[0].spec
    return specs


def hosts_of(snapshot: Snapshot, ref: Ref) -> list[Node]:
    return [node for pod in snapshot.pods_by_workload[ref] if (node := snapshot.node_by_name.get(pod.node))]


def why_unpatchable(workload: Workload) -> str:
    if workload.operator:
        return f"its operator would undo a patch; set this in its {workload.operator.kind}"
    if workload.template:
        return ""
    if workload.ref.kind == "Pod" or not workload.api_version:
        return "its pods have no template in the cluster; set this in what launches them"
    return "its pod template is unknown; supply its manifest"


def outcome_of(plan: Plan, snapshot: Snapshot) -> Outcome:
    nodes = planned_nodes(plan, snapshot)
    mover = Mover(plan, snapshot, nodes)
    rules = dict(matched(snapshot, plan.rules))
    agents = {ref for ref, _ in matched(snapshot, plan.everywhere, daemons=True)}
    every_taint = [taint for pool in plan.pools for taint in pool.taints]
    specs, unpatched = {}, {}
    for ref in sorted(rules.keys() | agents):
        workload = snapshot.workload_by_ref[ref]
        if why := why_unpatchable(workload):
            unpatched[ref] = why
        elif workload.template and (rule := rules.get(ref)):
            hosts = hosts_of(snapshot, ref)
            specs[ref] = mover.moved(workload.template.spec, plan.pool_of(rule), rule.mode, hosts)
        elif workload.template:
            specs[ref] = tolerating(workload.template.spec, every_taint)
    return Outcome(plan, snapshot, nodes, rules, specs, unpatched)
