"""Nodes that are not ready, or that report pressure."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Annotated

from msgspec import Meta

from monitoring.checks.base import Check, Finding, Observation, Settings, Severity, Subject, Verdict
from monitoring.checks.phrases import harm_of, kubectl, sentence
from monitoring.kube import wording
from monitoring.kube.nodes import Node
from monitoring.kube.pods import Condition
from monitoring.kube.resources import CPU
from monitoring.kube.snapshot import Snapshot

# Conditions that are bad when true: what they mean, and what to do. The last two are node-problem-detector's.
TROUBLES = {
    "MemoryPressure": (
        "is short of memory, so the kubelet evicts pods",
        "Raise the memory requests of the pods that use more than they ask for, and give them limits.",
    ),
    "DiskPressure": (
        "is short of disk space, so the kubelet evicts pods",
        "Look for large logs, emptyDir volumes and unused images, or enlarge the node's disk.",
    ),
    "PIDPressure": (
        "is short of process IDs, so the kubelet evicts pods",
        "Find the pod that leaks processes, and set the kubelet's podPidsLimit.",
    ),
    "NetworkUnavailable": ("has no pod network", "Read the log of the network plugin's pod on this node."),
    "KernelDeadlock": ("has a deadlocked kernel", "Drain the node and restart it."),
    "ReadonlyFilesystem": ("has a file system that turned read-only", "Drain the node and check its disk."),
}


class ConditionSettings(Settings, frozen=True, kw_only=True):
    startup_minutes: Annotated[
        int,
        Meta(ge=0, le=1440, description="A node younger than this is still starting, which is only info."),
    ] = 10


def run(observation: Observation, settings: ConditionSettings) -> Verdict:
    snapshot, now = observation.snapshot, observation.now
    if not snapshot.knows("Node"):
        return Verdict.lacking("The nodes are unknown.")
    startup = timedelta(minutes=settings.startup_minutes)
    findings = [finding for node in snapshot.nodes for finding in _findings(snapshot, node, now, startup)]
    silent = {
        Subject("", "Node", node.name)
        for node in snapshot.nodes
        if node.ready is None and not node.conditions
    }
    return Verdict(
        findings, silent, f"No status from {wording.count(len(silent), 'node')}." if silent else ""
    )


def _findings(snapshot: Snapshot, node: Node, now: datetime | None, startup: timedelta) -> Iterator[Finding]:
    starting = bool(now and node.created_at and now - node.created_at < startup)
    for condition in node.conditions:
        if condition.type == "Ready" and condition.status != "True":
            state = "has stopped reporting (NotReady)" if condition.status == "Unknown" else "is NotReady"
            next_step = (
                f"Check the machine and its kubelet; start with {kubectl('describe', 'node', node.name)}."
            )
            severity = Severity.WARNING if node.cordoned else Severity.CRITICAL
            expected = starting or node.draining
        elif condition.type in TROUBLES and condition.status == "True":
            meaning, next_step = TROUBLES[condition.type]
            state, severity = f"{meaning} ({condition.type})", Severity.WARNING
            expected = starting and condition.type == "NetworkUnavailable"
        else:
            continue
        message = f"The node {state}{_lasting(condition, now)}."
        if expected:
            message += " It is being removed." if node.draining else " It has only just joined."
        if snapshot.knows_node_load:
            message += f" It has {wording.count(len(snapshot.pods_by_node[node.name]), 'pod')}."
        if condition.message:
            message += f" It reports: {sentence(condition.message)}"
        yield Finding(
            Subject("", "Node", node.name, condition.type),
            Severity.INFO if expected else severity,
            message,
            next_step,
            {"condition": condition.type, "status": condition.status, "reason": condition.reason},
            harm_of(CPU, node.allocatable.get(CPU, 0)),
        )


def _lasting(condition: Condition, now: datetime | None) -> str:
    if now and condition.since and now - condition.since >= timedelta(minutes=1):
        return f", for {wording.duration(now - condition.since)} now"
    return ""


CHECK = Check(
    name="node-condition",
    title="Node condition",
    summary="A node is NotReady, or reports memory, disk, process or network trouble.",
    settings=ConditionSettings,
    run=run,
)
