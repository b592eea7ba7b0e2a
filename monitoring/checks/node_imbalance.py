"""Pools in which some nodes carry far more than others."""

from collections.abc import Sequence
from datetime import timedelta
from statistics import fmean
from typing import Annotated, NamedTuple

from msgspec import Meta

from monitoring.checks.base import Check, Finding, Observation, Settings, Severity, Subject, Verdict
from monitoring.checks.exemptions import Exemptions
from monitoring.checks.facts import DeviceActivity, RecentNodeUsage
from monitoring.checks.node_usage import latest_readings, used
from monitoring.checks.phrases import GPU, RESOURCE_NAMES, amount_of, harm_of, listing
from monitoring.checks.scale_down_blocked import ScaleDownSettings, blocked_nodes, is_new
from monitoring.kube.nodes import Node
from monitoring.kube.pods import Pod
from monitoring.kube.resources import CPU, MEMORY, gpus

USAGE, REQUESTS = "usage", "requests"
USAGE_WINDOW = timedelta(minutes=15)
CLEARING_POINTS = 5  # a finding clears this far below where it fires


class ImbalanceSettings(Settings, frozen=True, kw_only=True):
    gap_percent: Annotated[
        int, Meta(ge=10, le=100, description="Percentage points between a pool's fullest and emptiest node.")
    ] = 30
    busy_percent: Annotated[
        int, Meta(ge=10, le=100, description="The fullest node must be at least this full.")
    ] = 60
    warning_percent: Annotated[
        int, Meta(ge=10, le=100, description="With the fullest node under this, the finding is only info.")
    ] = 70
    new_node_minutes: Annotated[
        int, Meta(ge=0, le=1440, description="In an autoscaled pool, nodes younger than this are left out.")
    ] = 30


class Load(NamedTuple):
    percent: float
    node: Node


class Measure(NamedTuple):
    resource: str
    basis: str

    def of_pod(self, observation: Observation, pod: Pod) -> float | None:
        if self.basis == REQUESTS:
            return amount_of(self.resource, pod.requests)
        if self.resource != GPU:
            reading = observation.snapshot.usage.pod(pod.namespace, pod.name)
            return used(reading, self.resource) if reading else None
        if not (held := gpus(pod.requests)):
            return 0
        devices = observation.fact(DeviceActivity)
        activity = devices.by_pod.get((pod.namespace, pod.name)) if devices else None
        return held * activity.gpu_share if activity and activity.gpu_share is not None else None

    def of_node(self, observation: Observation, node: Node) -> float | None:
        snapshot = observation.snapshot
        if self.basis == USAGE and self.resource != GPU:
            readings = latest_readings(observation, node.name, USAGE_WINDOW)
            return fmean([used(reading, self.resource) for reading in readings]) if readings else None
        if not snapshot.knows_node_load:
            return None
        if self.basis == REQUESTS:
            return amount_of(self.resource, snapshot.requested_by_node[node.name])
        amounts = [self.of_pod(observation, pod) for pod in snapshot.pods_by_node[node.name]]
        return None if None in amounts else sum(filter(None, amounts))


MEASURES = [Measure(resource, basis) for basis in (USAGE, REQUESTS) for resource in (CPU, MEMORY, GPU)]


def run(observation: Observation, settings: ImbalanceSettings) -> Verdict:
    if not observation.snapshot.knows("Node"):
        return Verdict.lacking("The nodes are unknown.")
    findings, unknown, missing = [], set(), set()
    for pool, nodes in _comparable_nodes(observation, settings).items():
        for measure in MEASURES:
            subject = Subject("", "Pool", pool, f"{measure.resource}-{measure.basis}")
            having = [node for node in nodes if amount_of(measure.resource, node.allocatable)]
            if len(having) < 2:
                continue
            loads = _loads(observation, measure, having)
            if len(loads) > 1 and (finding := _judge(observation, subject, measure, loads, settings)):
                findings.append(finding)
            elif len(loads) < len(having):
                unknown.add(subject)
                missing.add(_data_behind(measure))
    return Verdict(findings, unknown, f"It lacks {listing(sorted(missing))}." if missing else "")


def _data_behind(measure: Measure) -> str:
    if measure.basis == REQUESTS:
        return "the full list of pods"
    return "GPU metrics" if measure.resource == GPU else "node metrics"


def _comparable_nodes(observation: Observation, settings: ImbalanceSettings) -> dict[str, list[Node]]:
    """Leaves out the nodes that can take no pods, and those that an autoscaler is filling or would remove."""
    snapshot = observation.snapshot
    exemptions = Exemptions(snapshot, settings)
    autoscaled = {pool.name for pool in snapshot.pools if pool.autoscaler}
    blocked = {found.node.name for found in blocked_nodes(observation, ScaleDownSettings())}

    def counts(node: Node) -> bool:
        return not (
            node.ready is False
            or node.cordoned
            or node.draining
            or (
                node.name in blocked
                and snapshot.knows_node_load
                and not _runs_hot(observation, node, settings)
            )
            or (node.pool in autoscaled and is_new(node, observation.now, settings.new_node_minutes))
            or exemptions.cover(Subject("", "Node", node.name))
        )

    return {pool: list(filter(counts, nodes)) for pool, nodes in snapshot.nodes_by_pool.items()}


def _runs_hot(observation: Observation, node: Node, settings: ImbalanceSettings) -> bool:
    """Pods that ask for little and use much make a node look removable while it is the pool's hottest."""
    return any(
        load.percent >= settings.busy_percent
        for resource in (CPU, MEMORY)
        if node.allocatable.get(resource)
        for load in _loads(observation, Measure(resource, USAGE), [node])
    )


def _loads(observation: Observation, measure: Measure, nodes: Sequence[Node]) -> list[Load]:
    """Fullest first."""
    loads = [
        Load(100 * amount / amount_of(measure.resource, node.allocatable), node)
        for node in nodes
        if (amount := measure.of_node(observation, node)) is not None
    ]
    return sorted(loads, key=lambda load: (-load.percent, load.node.name))


def _judge(
    observation: Observation,
    subject: Subject,
    measure: Measure,
    loads: Sequence[Load],
    settings: ImbalanceSettings,
) -> Finding | None:
    slack = CLEARING_POINTS if subject in observation.firing else 0
    coldest = loads[-1]
    floor = max(settings.busy_percent, coldest.percent + settings.gap_percent) - slack
    hot = [load for load in loads if load.percent >= floor]
    if not hot:
        return None
    divisible = any(_a_move_helps(observation, measure, load, coldest) for load in hot)
    if measure.resource == GPU and not divisible:
        return None
    mean = fmean([load.percent for load in loads])
    name = RESOURCE_NAMES[measure.resource]
    message = (
        f"{name[0].upper()}{name[1:]} {'use is' if measure.basis == USAGE else 'requests are'} uneven over "
        f"{len(loads):,} nodes: {listing([f'{load.node.name} ({load.percent:.0f}%)' for load in hot])} "
        f"against {coldest.node.name} ({coldest.percent:.0f}%). The pool averages {mean:.0f}%."
    )
    # In nodes' worth of load to move. Packed GPUs harm nobody, so they get no weight for their price.
    excess = sum(max(load.percent - mean, 0) / 100 for load in hot)
    serious = divisible and hot[0].percent >= settings.warning_percent - slack
    return Finding(
        subject,
        Severity.WARNING if serious else Severity.INFO,
        message,
        _next_step(measure, divisible),
        {
            "resource": measure.resource,
            "basis": measure.basis,
            "highest_percent": round(hot[0].percent, 1),
            "lowest_percent": round(coldest.percent, 1),
            "mean_percent": round(mean, 1),
            "hot_nodes": [load.node.name for load in hot[:20]],
        },
        excess * harm_of(CPU, coldest.node.allocatable.get(CPU, 0) if measure.resource != GPU else 1000),
    )


def _a_move_helps(observation: Observation, measure: Measure, hot: Load, cold: Load) -> bool:
    """False when each pod is so large that moving it would only move the problem."""
    pods = [pod for pod in observation.snapshot.pods_by_node[hot.node.name] if not pod.is_daemon]
    sizes = [size for pod in pods if (size := measure.of_pod(observation, pod))]
    room = (hot.percent - cold.percent) / 100 * amount_of(measure.resource, cold.node.allocatable)
    return not sizes or min(sizes) < room


def _next_step(measure: Measure, divisible: bool) -> str:
    if not divisible:
        return "No single move would even this out, since the pods are too large: split or shrink them."
    if measure.basis == REQUESTS:
        return "Evict a few pods from the fullest nodes; the rebalance plan says which."
    return (
        "The scheduler sees only requests: raise them for the pods that use more than they ask for. "
        "A rebalance plan by usage says which pods to move meanwhile."
    )


CHECK = Check(
    name="node-imbalance",
    title="Node imbalance",
    summary="Some nodes of a pool carry far more CPU, memory or GPU load than others.",
    settings=ImbalanceSettings,
    run=run,
    needs=(RecentNodeUsage, DeviceActivity),
    fix_page="rebalance",
)
