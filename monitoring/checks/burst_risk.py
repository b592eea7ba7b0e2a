"""Nodes whose pods may together burst far beyond what the node has."""

from collections.abc import Sequence
from heapq import nlargest
from typing import Annotated

from msgspec import Meta

from monitoring.checks.base import Check, Finding, Observation, Settings, Severity, Subject, Verdict
from monitoring.checks.node_usage import used
from monitoring.checks.phrases import RESOURCE_NAMES, UNITS, harm_of, listing
from monitoring.kube import wording
from monitoring.kube.nodes import Node
from monitoring.kube.pods import Pod
from monitoring.kube.resources import CPU, MEMORY
from monitoring.kube.snapshot import Snapshot

OUTCOMES = {CPU: "throttling", MEMORY: "OOM kills"}
# Throttling passes, so it ranks one step under OOM kills. Each is a step worse on a busy node.
SEVERITIES = {CPU: (Severity.INFO, Severity.WARNING), MEMORY: (Severity.WARNING, Severity.CRITICAL)}


class BurstSettings(Settings, frozen=True, kw_only=True):
    cpu_percent: Annotated[
        int, Meta(ge=100, description="CPU limits, as a share of allocatable, that are reported.")
    ] = 300
    memory_percent: Annotated[
        int, Meta(ge=100, description="Memory limits, as a share of allocatable, that are reported.")
    ] = 150
    busy_percent: Annotated[
        int,
        Meta(ge=1, le=100, description="On a node that already uses this much, severity is one step higher."),
    ] = 80


def run(observation: Observation, settings: BurstSettings) -> Verdict:
    snapshot = observation.snapshot
    if not snapshot.knows_node_load:
        return Verdict.lacking("It needs the nodes and all of their pods.")
    findings = []
    for node in snapshot.nodes:
        pods = snapshot.pods_by_node[node.name]
        for resource, threshold in ((CPU, settings.cpu_percent), (MEMORY, settings.memory_percent)):
            allocatable = node.allocatable.get(resource)
            limits = sum(ceiling(pod, resource) for pod in pods)
            if allocatable and not node.virtual and 100 * limits >= threshold * allocatable:
                findings.append(_finding(snapshot, node, pods, resource, limits, settings))
    return Verdict(findings)


def ceiling(pod: Pod, resource: str) -> int:
    """The pod's limit. An unbounded pod counts for the least that it is known to be allowed."""
    if limit := pod.limits.get(resource):
        return limit
    allowed = sum(
        container.limits.get(resource) or container.requests.get(resource, 0)
        for container in pod.spec.containers
        if container.role != "init"
    )
    return max(allowed, pod.requests.get(resource, 0))


def _finding(
    snapshot: Snapshot, node: Node, pods: Sequence[Pod], resource: str, limits: int, settings: BurstSettings
) -> Finding:
    allocatable, name, unit = node.allocatable[resource], RESOURCE_NAMES[resource], UNITS[resource]
    gaps = [(ceiling(pod, resource) - pod.requests.get(resource, 0), pod) for pod in pods]
    widest = [(gap, pod) for gap, pod in nlargest(5, gaps, key=lambda pair: pair[0]) if gap > 0]
    unbounded = sum(not pod.limits.get(resource) for pod in pods)
    reading = snapshot.usage.nodes.get(node.name)
    share = used(reading, resource) / allocatable if reading else None
    message = (
        f"Limits allow {'at least ' if unbounded else ''}{wording.amount(resource, limits)} of {name}, "
        f"{wording.percent(limits / allocatable)} of the "
        f"node's {wording.amount(resource, allocatable)}"
        + (f", and {wording.count(unbounded, 'pod has', 'pods have')} no limit" if unbounded else "")
        + f". Bursts at the same time would end in {OUTCOMES[resource]}"
        + ("." if share is None else f"; {wording.percent(share)} is in use now.")
    )
    if widest:
        named = [f"{pod.namespace}/{pod.name} (+{wording.amount(resource, gap)})" for gap, pod in widest[:3]]
        message += f" Most room to burst: {listing(named)}."
    return Finding(
        Subject("", "Node", node.name, resource),
        SEVERITIES[resource][share is not None and 100 * share >= settings.busy_percent],
        message,
        f"Bring those pods' {name} requests and limits closer together, or spread them over more nodes.",
        {
            f"limits_{unit}": limits,
            f"allocatable_{unit}": allocatable,
            "outcome": OUTCOMES[resource],
            "unbounded_pods": unbounded,
            "pods": [
                {"namespace": pod.namespace, "pod": pod.name, f"burst_{unit}": gap} for gap, pod in widest
            ],
        },
        harm_of(resource, min(limits - allocatable, allocatable)),
    )


CHECK = Check(
    name="burst-risk",
    title="Burst risk",
    summary="The limits on a node add up to far more than it has.",
    settings=BurstSettings,
    run=run,
)
