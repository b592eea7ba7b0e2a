"""Why pods are Pending, and where a running one would go next."""

from collections import defaultdict
from functools import cached_property

from msgspec.structs import replace

from monitoring.errors import InputError
from monitoring.kube import wording
from monitoring.kube.pods import Pod, Ref
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.placing.reports import Diagnosis, PendingReport
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.explain import eviction_for, explain
from recommendations.scheduler.growth import Growth
from recommendations.scheduler.policies import Policies
from recommendations.scheduler.results import Eviction, Explanation, ExtraNodes
from recommendations.scheduler.shapes import is_pinned, why_load_is_unknown
from recommendations.scheduler.simulator import Simulator

_NODES_NAMED = 10


def diagnose_pending(snapshot: Snapshot, policies: Policies) -> PendingReport:
    if unknown := why_load_is_unknown(snapshot):
        return PendingReport(f"No answer: {unknown}.", declined=True)
    if not any(map(_waits, snapshot.pods)):
        return PendingReport("No pod is waiting for a node.")
    doctor = _Doctor(snapshot, policies)
    demand = doctor.run.demand
    alike: dict[tuple[Ref, int], list[int]] = defaultdict(list)
    for index, pod in enumerate(demand.pods):
        if _waits(pod):
            alike[pod.workload, demand.shape(index)].append(index)
    diagnoses = [_brief(doctor.diagnose(pods)) for pods in sorted(alike.values(), key=len, reverse=True)]
    waiting = wording.count(sum(map(len, alike.values())), "pod is", "pods are")
    stuck = sum(
        len(found.pods) for found in diagnoses if found.explanation and not found.explanation.accepting
    )
    why = f"; {stuck:,} {'fits' if stuck == 1 else 'fit'} nowhere" if stuck else ""
    return PendingReport(f"{waiting} waiting for a node{why}.", diagnoses)


def diagnose_pod(snapshot: Snapshot, policies: Policies, namespace: str, name: str) -> Diagnosis:
    """A pod that has a node is taken off it first."""
    pod = snapshot.pod_by_name.get((namespace, name))
    if pod is None or pod.finished:
        raise InputError(f"There is no unfinished pod {namespace}/{name}.")
    if is_pinned(pod):
        raise InputError(f"{namespace}/{name} is a DaemonSet or static pod, which belongs to {pod.node}.")
    if unknown := why_load_is_unknown(snapshot):
        raise InputError(f"No answer: {unknown}.")
    doctor = _Doctor(snapshot, policies, without=pod)
    return doctor.diagnose(doctor.removed)


def _brief(diagnosis: Diagnosis) -> Diagnosis:
    explanation = diagnosis.explanation
    return replace(diagnosis, explanation=explanation and explanation.naming_at_most(_NODES_NAMED))


def _waits(pod: Pod) -> bool:
    return not (pod.node or pod.finished or pod.delete_by)


class _Doctor:
    def __init__(self, snapshot: Snapshot, policies: Policies, without: Pod | None = None) -> None:
        self._snapshot, self._policies = snapshot, policies
        demand = Demand(snapshot, policies=policies)
        self.removed = [index for index, pod in enumerate(demand.pods) if pod is without]
        self.run = Simulator(demand).as_it_is(without=self.removed)
        self._known: dict[int, tuple[Explanation, Eviction | None]] = {}  # by shape

    @cached_property
    def _growth(self) -> Growth:
        pods = self.run.demand.pods
        return Growth(self._snapshot, pods, self._policies, spares=sum(map(_waits, pods)) + 1)

    def diagnose(self, pods: list[int]) -> Diagnosis:
        demand = self.run.demand
        index, pod = pods[0], demand.pods[pods[0]]
        names = [demand.pods[other].name for other in pods]
        says = next((c.message for c in pod.conditions if c.type == "PodScheduled"), "")
        if why := demand.unmodelled.get(index):
            return Diagnosis(*pod.workload, names, f"Not simulated, since {why}.", scheduler_says=says)
        if (shape := demand.shape(index)) not in self._known:
            found = explain(self.run, index)
            self._known[shape] = found, None if found.accepting else eviction_for(self.run, index)
        explanation, eviction = self._known[shape]
        if explanation.accepting:
            return Diagnosis(*pod.workload, names, _fits(pod, explanation), explanation, scheduler_says=says)
        extra, left = self._growth.place(self._growth.start(without=self.removed), pods)
        answer = _fits_nowhere(explanation, eviction, extra, hopeless=bool(left))
        return Diagnosis(*pod.workload, names, answer, explanation, eviction, extra, says)


def _fits(pod: Pod, explanation: Explanation) -> str:
    ties = len(explanation.best) - 1
    choice = explanation.best[0] + (f", or one of {ties:,} with the same score" if ties else "")
    fits = f"fits on {wording.count(explanation.accepting, 'node')}, and the scheduler would choose {choice}"
    if pod.node:
        return f"It runs on {pod.node}. Started again, it {fits}."
    if pod.claims:
        return f"It {fits}. If it stays Pending, check that its volumes can be provisioned and attached."
    return f"It {fits}. If it stays Pending, check that {pod.spec.scheduler_name} is running."


def _fits_nowhere(
    explanation: Explanation, eviction: Eviction | None, extra: list[ExtraNodes], *, hopeless: bool
) -> str:
    nearest = explanation.refusals[0]
    answer = f"No node accepts it. The nearest miss: {nearest.reason}."
    if eviction:
        return f"{answer} The scheduler can make room by preempting {eviction}."
    if hopeless or not extra:
        return f"{answer} More nodes like the present ones would not help."
    who = "The autoscaler can add" if all(nodes.automatic for nodes in extra) else "It needs"
    return f"{answer} {who} {' and '.join(map(str, extra))}."
