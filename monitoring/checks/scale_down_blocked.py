"""Underused nodes that their autoscaler is not allowed to remove."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Annotated, NamedTuple

from msgspec import Meta

from monitoring.checks.base import Check, Finding, Observation, Settings, Severity, Subject, Verdict
from monitoring.checks.phrases import GPU, amount_of, harm_of_holding, holding, listing
from monitoring.kube import wording
from monitoring.kube.nodes import Node
from monitoring.kube.pods import Pod
from monitoring.kube.policies import Budget
from monitoring.kube.resources import CPU, MEMORY, gpus
from monitoring.kube.snapshot import Snapshot

SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict"
SCALE_DOWN_DISABLED = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt"
AUTOSCALERS = {"karpenter": "Karpenter", "cluster-autoscaler": "the cluster autoscaler"}


class ScaleDownSettings(Settings, frozen=True, kw_only=True):
    underused_percent: Annotated[
        int, Meta(ge=1, le=100, description="A node with less than this requested could be removed.")
    ] = 50
    new_node_minutes: Annotated[
        int, Meta(ge=0, le=1440, description="A node younger than this is still filling up.")
    ] = 30


class Blocker(NamedTuple):
    cause: str
    remedy: str


class BlockedNode(NamedTuple):
    node: Node
    autoscaler: str
    requested_share: float
    blockers: list[Blocker]


def is_new(node: Node, now: datetime | None, minutes: int) -> bool:
    return bool(now and node.created_at and now - node.created_at < timedelta(minutes=minutes))


def blocked_nodes(observation: Observation, settings: ScaleDownSettings) -> Iterator[BlockedNode]:
    snapshot = observation.snapshot
    for pool in snapshot.pools:
        nodes = snapshot.nodes_by_pool.get(pool.name, [])
        if not pool.autoscaler or len(nodes) <= (pool.min_nodes or 0):
            continue
        for node in nodes:
            if (
                node.draining
                or node.ready is False
                or is_new(node, observation.now, settings.new_node_minutes)
            ):
                continue
            share = _requested_share(snapshot, node)
            if share is None or 100 * share >= settings.underused_percent:
                continue
            if blockers := list(_blockers(snapshot, node, pool.autoscaler)):
                yield BlockedNode(node, pool.autoscaler, share, blockers)


def _requested_share(snapshot: Snapshot, node: Node) -> float | None:
    """As the cluster autoscaler measures it: a GPU node by its GPUs alone."""
    requested = snapshot.requested_by_node[node.name]
    shares = [
        amount_of(resource, requested) / allocatable
        for resource in ((GPU,) if gpus(node.allocatable) else (CPU, MEMORY))
        if (allocatable := amount_of(resource, node.allocatable))
    ]
    return max(shares, default=None)


def _blockers(snapshot: Snapshot, node: Node, autoscaler: str) -> Iterator[Blocker]:
    opt_out = DO_NOT_DISRUPT if autoscaler == "karpenter" else SCALE_DOWN_DISABLED
    if node.annotations.get(opt_out) == "true":
        yield Blocker(f"the node is annotated {opt_out}", f"remove the node's {opt_out} annotation")
    for pod in snapshot.pods_by_node[node.name]:
        if pod.is_daemon or pod.is_static or pod.delete_by:
            continue
        covering = snapshot.budgets_covering(pod.namespace, pod.labels)
        unbudgeted = not covering and snapshot.knows("PodDisruptionBudget")
        if blocker := _budget_blocker(covering) or _pod_blocker(pod, autoscaler, unbudgeted):
            yield blocker._replace(cause=f"{pod.namespace}/{pod.name} {blocker.cause}")


def _budget_blocker(covering: Sequence[Budget]) -> Blocker | None:
    if len(covering) > 1:
        return Blocker("is under more than one disruption budget", "leave each pod under one budget")
    if covering and covering[0].disruptions_allowed == 0:
        return Blocker(
            f"is under budget {covering[0].name}, which allows no disruption",
            "add a replica or relax the budget",
        )
    return None


def _pod_blocker(pod: Pod, autoscaler: str, unbudgeted: bool) -> Blocker | None:
    if autoscaler == "karpenter":
        if pod.annotations.get(DO_NOT_DISRUPT) == "true":
            return Blocker(f"is annotated {DO_NOT_DISRUPT}", "stop the pod or remove its annotation")
        return None
    safe = pod.annotations.get(SAFE_TO_EVICT)
    mark_safe = f"annotate pods that may be restarted with {SAFE_TO_EVICT}=true"
    if safe == "true":
        return None
    if safe == "false":
        return Blocker("is annotated safe-to-evict=false", "stop the pod or remove its annotation")
    if pod.controller is None:
        return Blocker("has no controller", mark_safe)
    if pod.spec.has_local_data and f"{SAFE_TO_EVICT}-local-volumes" not in pod.annotations:
        return Blocker("keeps data in an emptyDir or hostPath volume", mark_safe)
    if pod.namespace == "kube-system" and unbudgeted:
        return Blocker("is a system pod without a disruption budget", "give system pods a disruption budget")
    return None


def run(observation: Observation, settings: ScaleDownSettings) -> Verdict:
    snapshot = observation.snapshot
    if not snapshot.knows_node_load:
        return Verdict.lacking("It needs the nodes and all of their pods.")
    findings = [_finding(blocked) for blocked in blocked_nodes(observation, settings)]
    if snapshot.knows("PodDisruptionBudget") or not any(pool.autoscaler for pool in snapshot.pools):
        return Verdict(findings)
    unknown = {Subject("", "Node", node.name) for node in snapshot.nodes}
    return Verdict(
        findings, unknown - {finding.subject for finding in findings}, "Disruption budgets are unknown."
    )


def _finding(blocked: BlockedNode) -> Finding:
    node, causes = blocked.node, [blocker.cause for blocker in blocked.blockers]
    remedies = list(dict.fromkeys(blocker.remedy for blocker in blocked.blockers))
    return Finding(
        Subject("", "Node", node.name),
        Severity.WARNING,
        f"Only {wording.percent(blocked.requested_share)} of this node ({holding(node.allocatable)}) is "
        f"requested, but {AUTOSCALERS[blocked.autoscaler]} can't remove it: {listing(causes)}.",
        f"To let the node go, {'; '.join(remedies)}.",
        {"requested_percent": round(100 * blocked.requested_share, 1), "blockers": causes[:20]},
        harm_of_holding(node.allocatable) * (1 - blocked.requested_share),
    )


CHECK = Check(
    name="scale-down-blocked",
    title="Scale-down blocked",
    summary="An autoscaler can't remove an underused node.",
    settings=ScaleDownSettings,
    run=run,
)
