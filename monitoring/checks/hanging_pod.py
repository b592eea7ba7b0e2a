"""Pods that are stuck, crashing or dead, and what they still hold."""

from collections import defaultdict
from collections.abc import Sequence

from monitoring.checks.base import Check, Finding, Observation, Severity, Subject, Verdict
from monitoring.checks.phrases import harm_of_holding, holding, holding_numbers
from monitoring.checks.pod_symptoms import (
    CRASH_LOOP,
    NOT_STARTING,
    OOM_KILLED,
    PARTLY_FAILED,
    TERMINATING,
    UNSCHEDULED,
    HangingSettings,
    Symptom,
    symptom_of,
)
from monitoring.checks.sizing import subject_of
from monitoring.kube import wording
from monitoring.kube.pods import Pod
from monitoring.kube.resources import Resources, total
from monitoring.kube.snapshot import Snapshot

TIMED_SYMPTOMS = (TERMINATING, OOM_KILLED, UNSCHEDULED, NOT_STARTING, PARTLY_FAILED)
SERVICE_KINDS = ("Deployment", "StatefulSet", "DeploymentConfig", "Rollout")


def run(observation: Observation, settings: HangingSettings) -> Verdict:
    snapshot, now = observation.snapshot, observation.now
    if not snapshot.knows("Pod"):
        return Verdict.lacking("The pods are unknown.")
    hanging: dict[Subject, list[tuple[Pod, Symptom]]] = defaultdict(list)
    for pod in snapshot.pods:
        if symptom := symptom_of(pod, now, settings):
            hanging[subject_of(pod.workload, symptom.name)].append((pod, symptom))
    findings = [_finding(snapshot, subject, cases) for subject, cases in hanging.items()]
    if now or not snapshot.pods:
        return Verdict(findings)
    unknown = {subject_of(pod.workload, name) for pod in snapshot.pods for name in TIMED_SYMPTOMS}
    return Verdict(findings, unknown - hanging.keys(), "The dump has no timestamps.")


def held_by(snapshot: Snapshot, pod: Pod) -> Resources:
    """The room that other pods would gain if this one went."""
    return pod.requests if pod.holds_room and not _on_dead_node(snapshot, pod) else {}


def _on_dead_node(snapshot: Snapshot, pod: Pod) -> bool:
    node = snapshot.node_by_name.get(pod.node)
    return node is not None and node.ready is False


def _finding(snapshot: Snapshot, subject: Subject, cases: Sequence[tuple[Pod, Symptom]]) -> Finding:
    first, symptom = min(cases, key=lambda case: (-case[1].severity, case[0].name))
    pods = [pod for pod, _ in cases]
    held = total(held_by(snapshot, pod) for pod in pods)
    message = f"Pod {first.name} {symptom.description}"
    if len(pods) > 1:
        message += f" The same goes for {wording.count(len(pods) - 1, 'more pod')}."
    severity = symptom.severity
    if symptom.name == CRASH_LOOP and _is_down(snapshot, first):
        message += " No replica is ready."
        severity = Severity.CRITICAL
    return Finding(
        subject,
        severity,
        f"{message} {_what_is_held(snapshot, pods, held)}",
        symptom.next_step,
        {"symptom": symptom.name, "pods": sorted(pod.name for pod in pods)[:50], "pod_count": len(pods)}
        | holding_numbers(held),
        harm_of_holding(held),
    )


def _is_down(snapshot: Snapshot, pod: Pod) -> bool:
    replicas = snapshot.pods_by_workload[pod.workload]
    return pod.workload.kind in SERVICE_KINDS and not any(replica.ready for replica in replicas)


def _what_is_held(snapshot: Snapshot, pods: Sequence[Pod], held: Resources) -> str:
    holds = "It holds" if len(pods) == 1 else "They hold"
    if amounts := holding(held):
        return f"{holds} {amounts}."
    placed = [pod for pod in pods if pod.holds_room]
    if any(not _on_dead_node(snapshot, pod) for pod in placed):
        return f"{holds} only {wording.count(len(placed), 'pod slot')}, having no requests."
    if placed:
        return f"{holds} room only on a node that is not ready, which no other pod could use."
    if all(pod.finished for pod in pods):
        return f"{holds} nothing: no CPU, memory or pod slot."
    return f"{holds} nothing on a node; only quota is taken."


CHECK = Check(
    name="hanging-pod",
    title="Hanging pod",
    summary="A pod is stuck Terminating or Pending, has failed, crashes in a loop or was OOM-killed.",
    settings=HangingSettings,
    run=run,
)
