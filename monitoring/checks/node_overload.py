"""Nodes that stay near the end of their CPU or memory."""

from collections.abc import Sequence
from datetime import timedelta
from statistics import fmean
from typing import Annotated, Any

from msgspec import Meta

from monitoring.checks.base import Check, Finding, Observation, Settings, Severity, Subject, Verdict
from monitoring.checks.facts import RecentNodeUsage
from monitoring.checks.node_usage import latest_readings, used
from monitoring.checks.phrases import RESOURCE_NAMES, UNITS, harm_of, listing
from monitoring.kube import wording
from monitoring.kube.nodes import Node
from monitoring.kube.resources import CPU, MEMORY
from monitoring.kube.snapshot import Snapshot

ENOUGH_READINGS = 0.9  # of the window's minutes
OUTCOMES = {CPU: "its pods are being slowed", MEMORY: "evictions and OOM kills are close"}


class OverloadSettings(Settings, frozen=True, kw_only=True):
    overload_percent: Annotated[
        int, Meta(ge=1, le=100, description="Use of allocatable CPU or memory that counts as overload.")
    ] = 90
    minutes: Annotated[int, Meta(ge=1, le=30, description="How long every reading must be that high.")] = 10
    clear_percent: Annotated[int, Meta(ge=1, le=100, description="The finding clears under this use.")] = 80

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.clear_percent > self.overload_percent:
            raise ValueError("clear_percent must not be above overload_percent")


def run(observation: Observation, settings: OverloadSettings) -> Verdict:
    snapshot = observation.snapshot
    if not snapshot.knows("Node"):
        return Verdict.lacking("The nodes are unknown.")
    window = timedelta(minutes=settings.minutes)
    nodes = [node for node in snapshot.nodes if not node.virtual]
    series = [latest_readings(observation, node.name, window) for node in nodes]
    if nodes and not any(series):
        return Verdict.lacking("There are no node metrics.")
    needed = ENOUGH_READINGS * settings.minutes
    # Waiting for a full window would hide a hot node in a dump, or in a cluster that was just added.
    just_started = all(len(readings) < needed for readings in series)
    findings, unknown = [], set()
    for node, readings in zip(nodes, series, strict=True):
        enough = len(readings) >= needed
        for resource in (CPU, MEMORY):
            subject = Subject("", "Node", node.name, resource)
            allocatable = node.allocatable.get(resource)
            if not readings or not allocatable:
                unknown.add(subject)
                continue
            percents = [100 * used(reading, resource) / allocatable for reading in readings]
            high = min(percents) >= settings.overload_percent
            lingers = subject in observation.firing and percents[-1] >= settings.clear_percent
            if lingers or (high and (enough or just_started)):
                findings.append(_finding(snapshot, node, resource, percents, enough, settings))
            elif high:
                unknown.add(subject)
    unread = {subject.name for subject in unknown}
    return Verdict(
        findings, unknown, f"Too few readings of {wording.count(len(unread), 'node')}." if unread else ""
    )


def _finding(
    snapshot: Snapshot,
    node: Node,
    resource: str,
    percents: Sequence[float],
    enough: bool,
    settings: OverloadSettings,
) -> Finding:
    allocatable, mean, name = node.allocatable[resource], fmean(percents), RESOURCE_NAMES[resource]
    message = (
        f"{name[0].upper()}{name[1:]} is at {percents[-1]:.0f}% of {wording.amount(resource, allocatable)}"
    )
    if enough:
        message += f" and averaged {mean:.0f}% over {settings.minutes} min: {OUTCOMES[resource]}."
    else:
        basis = "one reading" if len(percents) == 1 else f"{len(percents)} readings"
        message += f". This rests on {basis}, so it may be a short burst."
    over = pods_over_request(snapshot, node.name, resource)
    unit = UNITS[resource]
    pods: list[dict[str, Any]] = [
        {"namespace": namespace, "pod": pod, f"used_{unit}": round(use), f"requested_{unit}": request}
        for namespace, pod, use, request in over[:5]
    ]
    if over:
        named = [
            f"{namespace}/{pod} (uses {wording.amount(resource, use)}, requests "
            f"{wording.amount(resource, request) if request else 'none'})"
            for namespace, pod, use, request in over[:3]
        ]
        message += f" Furthest above their requests: {listing(named)}."
    next_step = (
        f"Raise those pods' {name} requests to what they use, so that the scheduler stops crowding them; "
        "until then, move some pods to a cooler node."
        if over
        else "Move some pods to a cooler node, or add a node to the pool."
    )
    return Finding(
        Subject("", "Node", node.name, resource),
        Severity.CRITICAL if enough and mean >= settings.overload_percent else Severity.WARNING,
        message,
        next_step,
        {"used_percent": round(percents[-1], 1), "readings": len(percents), "pods": pods},
        harm_of(resource, allocatable * mean / 100),
    )


def pods_over_request(snapshot: Snapshot, node: str, resource: str) -> list[tuple[str, str, float, int]]:
    """(namespace, pod, use, request) of the node's pods that use more than they ask for, worst first."""
    over = []
    for pod in snapshot.pods_by_node[node]:
        reading = snapshot.usage.pod(pod.namespace, pod.name)
        request = pod.requests.get(resource, 0)
        if reading and used(reading, resource) > request:
            over.append((pod.namespace, pod.name, used(reading, resource), request))
    return sorted(over, key=lambda row: row[3] - row[2])


CHECK = Check(
    name="node-overload",
    title="Node overload",
    summary="A node stays near the end of its CPU or memory.",
    settings=OverloadSettings,
    run=run,
    cadence="sample",
    needs=(RecentNodeUsage,),
    fix_page="rebalance",
)
