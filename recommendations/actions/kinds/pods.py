"""Cleaning up hanging pods."""

from collections.abc import Iterator

from monitoring.checks import hanging_pod
from monitoring.checks.pod_symptoms import TERMINATING, symptom_of
from monitoring.kube.pods import Pod
from monitoring.kube.snapshot import Snapshot
from recommendations.actions.kinds.draft import Context, Draft
from recommendations.actions.removing import SPLIT_BRAIN
from recommendations.actions.requests import CleanUp, ForceDelete
from recommendations.actions.steps import Refusal, Remove

FORCE_WARNING = (
    "Force deletion frees a pod's name without the kubelet confirming that its processes have stopped. "
    "They may go on running, and using their volumes."
)


def _hanging(context: Context) -> Iterator[tuple[Pod, str]]:
    settings, snapshot = context.cluster.settings_of(hanging_pod.CHECK), context.snapshot
    for pod in snapshot.pods:
        if symptom := symptom_of(pod, snapshot.at, settings):
            yield pod, symptom.name


def clean_up(request: CleanUp, context: Context) -> Draft:
    steps = [
        _removal(pod, symptom, is_named=bool(request.name))
        for pod, symptom in _hanging(context)
        if request.covers(pod.workload) and request.symptom in ("", symptom)
    ]
    if not steps:
        raise Refusal("No such pod is hanging any more.")
    return Draft(steps)


def _removal(pod: Pod, symptom: str, *, is_named: bool) -> Remove:
    if pod.finished:
        warning = "Its logs go with it. It holds no CPU or memory, so this frees none."
    elif pod.controller:
        warning = f"Its {pod.controller.kind} will make another, which hangs too unless the cause is fixed."
    else:
        warning = "It has no controller, so nothing will replace it."
    text = f"Remove pod {pod.name} ({symptom})"
    step = Remove(
        subject=pod.workload,
        text=text,
        warnings=(warning,),
        pod=pod.name,
        uid=pod.uid,
        unless_ready=not pod.finished,
    )
    if symptom == TERMINATING:
        return step.refused("It has been deleted already. Force deletion is a separate action.")
    if pod.is_static:
        return step.refused("It is a static pod, which only its node's kubelet can remove.")
    if pod.ready:
        return step.refused("It is Ready again.")
    if not (pod.finished or is_named) and (pod.controller is None or pod.spec.has_local_data):
        return step.refused("It has no controller or has local data, so it goes only when asked for by name.")
    return step


def force_delete(request: ForceDelete, context: Context) -> Draft:
    steps = [
        _forced(context.snapshot, pod)
        for pod, symptom in _hanging(context)
        if symptom == TERMINATING and pod.workload == (request.namespace, request.kind, request.name)
    ]
    if not steps:
        raise Refusal("None of its pods is stuck Terminating, and no others are deleted by force.")
    return Draft(steps, [FORCE_WARNING], phrase=f"force {request.name}".lower())


def _forced(snapshot: Snapshot, pod: Pod) -> Remove:
    kept = f"It stays listed until its finalizers go, which this leaves alone: {', '.join(pod.finalizers)}."
    step = Remove(
        subject=pod.workload,
        text=f"Force-delete pod {pod.name}",
        warnings=(kept,) if pod.finalizers else (),
        pod=pod.name,
        uid=pod.uid,
        force=True,
    )
    node = snapshot.node_by_name.get(pod.node)
    if pod.node and pod.controller and pod.controller.kind == "StatefulSet" and not (node and node.ready):
        return step.refused(SPLIT_BRAIN.format(pod.node))
    return step
