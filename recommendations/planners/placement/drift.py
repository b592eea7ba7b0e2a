"""The `placement-drift` check: pods that are not where they belong."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from monitoring.checks.base import Check, Finding, Observation, Settings, Severity, Subject, Verdict
from monitoring.checks.phrases import harm_of_holding, kubectl, listing
from monitoring.kube import wording
from monitoring.kube.nodes import Node
from monitoring.kube.pods import Pod, Ref
from monitoring.kube.policies import is_system
from monitoring.kube.resources import total
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.placement.exports import label_edits, taint_edits
from recommendations.planners.placement.marks import (
    attracts,
    barring,
    pool_keys,
    preference,
    required_by,
    spelled,
    wanted_by,
)
from recommendations.planners.placement.plan import Plan, PlannedPool, matched
from recommendations.planners.placement.pools import as_planned, membership
from recommendations.planners.placement.report import Standing

_PATCH = "Apply the patches of the placement plan, which restarts them on their pool."
_REQUIRE = "Make room in the pool and restart them. To keep them there, make the rule required."
_EVICT = "Restart them with the pool's taint in place, or give them a rule in the placement plan."
_RELABEL = "Put the label back or correct the selector: restarted, they go elsewhere or stay Pending."


class Lapse(NamedTuple):
    standing: Standing
    why: str  # follows "3 pods run on general, "
    next_step: str


class Judge:
    """Without a plan, a pod's own affinity and tolerations say where it belongs."""

    def __init__(self, snapshot: Snapshot, plan: Plan | None) -> None:
        self._snapshot, self._plan = snapshot, plan or Plan(pools=())
        self.homes = membership(self._plan, snapshot.nodes)
        self._rules = dict(matched(snapshot, self._plan.rules))
        self._agents = {ref for ref, _ in matched(snapshot, self._plan.everywhere, daemons=True)}
        self._ruled_pools = {self._plan.pool_of(rule).name for rule in self._plan.rules}
        self._keys = pool_keys(snapshot.nodes)
        self._offered = {item for node in snapshot.nodes for item in node.labels.items()}

    def pool_of(self, node: Node) -> str:
        return self.homes[node.name].name if node.name in self.homes else node.pool

    def residents(self) -> Iterator[tuple[Pod, Node, Lapse | None]]:
        for node in self._snapshot.nodes:
            for pod in self._snapshot.pods_by_node[node.name]:
                if not (pod.is_daemon or pod.is_static or pod.delete_by):
                    yield pod, node, self._lapse(pod, node)

    def _lapse(self, pod: Pod, node: Node) -> Lapse | None:
        if not pod.spec.selects(node.name, node.labels):
            unmet = spelled(dict.fromkeys(r for r in required_by(pod.spec) if not r.matches(node.labels)))
            return Lapse("relabelled", f"where the required {unmet or 'node'} no longer matches", _RELABEL)
        home = self.homes.get(node.name)
        if rule := self._rules.get(pod.workload):
            if (pool := self._plan.pool_of(rule)) is home:
                return None
            verb = "requires" if rule.mode == "required" else "prefers"
            patched = rule.mode == "preferred" and _asks_for(pod, pool)
            return Lapse("off-pool", f"though the plan {verb} {pool.name}", _REQUIRE if patched else _PATCH)
        if home and home.is_dedicated and not self._is_welcome(pod, home):
            return Lapse("stranger", "which the plan dedicates to other workloads", _EVICT)
        if taints := barring(pod.spec, node.taints):
            return Lapse("stranger", f"without tolerating the taint {taints[0]}", _EVICT)
        asked = preference(pod.spec, self._keys)
        exists = all(any((r.key, value) in self._offered for value in r.values) for r in asked if r.values)
        if exists and not all(wanted.matches(node.labels) for wanted in asked):
            return Lapse("off-pool", f"away from the preferred {spelled(asked)}", _REQUIRE)
        return None

    def _is_welcome(self, pod: Pod, pool: PlannedPool) -> bool:
        if pod.workload in self._agents or is_system(pod.namespace):
            return True
        return pool.name not in self._ruled_pools and _asks_for(pod, pool)


def _asks_for(pod: Pod, pool: PlannedPool) -> bool:
    return any(attracts(wanted) and wanted.matches(pool.labels) for wanted in wanted_by(pod.spec))


def _run(observation: Observation, settings: Settings) -> Verdict:
    snapshot, plan = observation.snapshot, observation.fact(Plan)
    if not snapshot.knows("Node", "Pod"):
        return Verdict.lacking("It needs both nodes and pods.")
    judge = Judge(snapshot, plan)
    lapses: dict[tuple[Ref, Standing], list[tuple[Pod, Node, Lapse]]] = defaultdict(list)
    for pod, node, lapse in judge.residents():
        if lapse:
            lapses[pod.workload, lapse.standing].append((pod, node, lapse))
    findings = [_finding(snapshot, judge, found) for found in lapses.values()]
    return Verdict(findings + (list(_unmarked_pools(snapshot, plan, judge)) if plan else []))


def _finding(snapshot: Snapshot, judge: Judge, found: list[tuple[Pod, Node, Lapse]]) -> Finding:
    first, _, lapse = found[0]
    pools = sorted({judge.pool_of(node) for _, node, _ in found})
    verb = "runs" if len(found) == 1 else "run"
    replicas = wording.count(len(snapshot.pods_by_workload[first.workload]), "pod")
    return Finding(
        Subject(*first.workload, lapse.standing),
        Severity.WARNING,
        f"{len(found):,} of {replicas} {verb} on {listing(pools)}, {lapse.why}.",
        lapse.next_step,
        {"pods_count": len(found), "pools": pools, "pods": sorted(pod.name for pod, _, _ in found)[:20]},
        harm_of_holding(total(pod.requests for pod, _, _ in found)),
    )


def _unmarked_pools(snapshot: Snapshot, plan: Plan, judge: Judge) -> Iterator[Finding]:
    differing: dict[str, list[tuple[Node, list[str], list[str]]]] = defaultdict(list)
    for name, pool in judge.homes.items():
        node = snapshot.node_by_name[name]
        planned = as_planned(node, pool, plan, snapshot)
        labels, taints = label_edits(node, planned), taint_edits(node, planned)
        if labels or taints:
            differing[pool.name].append((node, labels, taints))
    for name, nodes in differing.items():
        node, labels, taints = nodes[0]
        command = kubectl(
            "label" if labels else "taint", "--overwrite", "nodes", node.name, *(labels or taints)
        )
        yield Finding(
            Subject("", "Pool", name, "nodes"),
            Severity.WARNING,
            f"The labels or taints of {wording.count(len(nodes), 'node')} in {name} are not the plan's.",
            f"Run the plan's nodes.sh, which has commands such as {command}.",
            {"nodes_count": len(nodes), "nodes": [node.name for node, _, _ in nodes[:20]]},
        )


CHECK = Check(
    "placement-drift",
    "Placement drift",
    "Pods off their pool, strangers on a dedicated pool, and required affinity that no longer matches.",
    Settings,
    _run,
    needs=(Plan,),
    fix_page="placement",
)
