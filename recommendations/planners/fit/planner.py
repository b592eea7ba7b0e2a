"""Tries new pods on the cluster as it is, in many orders, and then with more nodes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from monitoring.kube import wording
from monitoring.kube.admission import with_defaults
from monitoring.kube.constraints import NodeTerm, Requirement
from monitoring.kube.pods import Pod, PodSpec
from monitoring.kube.resources import total
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.fit.admission import admission_refusals
from recommendations.planners.fit.answer import FitAnswer, FitVerdict, WorkloadFit
from recommendations.planners.fit.question import Question
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.explain import eviction_for, reasons
from recommendations.scheduler.growth import Growth, can_take_pods
from recommendations.scheduler.kernel.layout import NOWHERE
from recommendations.scheduler.policies import Policies
from recommendations.scheduler.results import ExtraNodes
from recommendations.scheduler.shapes import why_load_is_unknown
from recommendations.scheduler.simulator import Run, Simulator

ORDERS = 20
_NODE_SELECTOR_ANNOTATIONS = ("openshift.io/node-selector", "scheduler.alpha.kubernetes.io/node-selector")
_UNCHECKED = {"ResourceQuota": "Quotas", "LimitRange": "Limit ranges"}


def will_it_fit(snapshot: Snapshot, question: Question, policies: Policies) -> FitAnswer:
    if unknown := why_load_is_unknown(snapshot):
        return FitAnswer("unknown", f"No answer: {unknown}.")
    new = list(_as_created(snapshot, question.pods_for(snapshot)))
    arriving = {pod.workload for pod in new}
    replaced = [pod for ref in arriving for pod in snapshot.pods_by_workload.get(ref, ())]
    staying = [pod for pod in snapshot.pods if pod.holds_room and pod.workload not in arriving]
    demand = Demand(snapshot, [*new, *staying], policies)
    queue = [index for index in range(len(new)) if index not in demand.unmodelled]
    run, order, passed = _worst_order(Simulator(demand).as_it_is(), queue)
    left = [index for index in order if run.node_of[index] == NOWHERE]
    extra, tied = list[ExtraNodes](), list[int]()
    if left:
        growth = Growth(snapshot, demand.pods, policies, spares=len(left) + 1)
        extra, tied = growth.place(growth.start(), order)
    refusals = admission_refusals(snapshot, new, replaced)
    verdict: FitVerdict = "fits" if len(queue) == len(new) else "unknown"
    if refusals or (
        left and not passed and (tied or not extra or not all(nodes.automatic for nodes in extra))
    ):
        verdict = "short"
    elif left and verdict == "fits":
        verdict = "after-scale-up" if extra and not tied and all(n.automatic for n in extra) else "tight"
    answer = FitAnswer(
        verdict,
        "",
        _workloads(run, new),
        total(new[index].requests for index in left),
        extra,
        refusals,
        ORDERS,
        passed,
        _notes(snapshot, replaced),
    )
    return replace(answer, summary=_summary(answer, len(new), len(left), len(tied)))


def _as_created(snapshot: Snapshot, pods: Sequence[Pod]) -> Iterator[Pod]:
    """With what admission adds, and a DaemonSet's pod once for each of its nodes."""
    admitted: dict[tuple[int, str], PodSpec] = {}
    for pod in pods:
        if (key := (id(pod.spec), pod.namespace)) not in admitted:
            admitted[key] = _admitted(snapshot, pod.spec, pod.namespace)
        for spec in _one_for_each_node(snapshot, admitted[key]) if pod.is_daemon else [admitted[key]]:
            yield replace(pod, spec=spec, requests=spec.requests, limits=spec.limits)


def _admitted(snapshot: Snapshot, spec: PodSpec, name: str) -> PodSpec:
    spec = with_defaults(spec, (entry for entry in snapshot.limit_ranges if entry.namespace == name))
    annotations = snapshot.namespace_by_name[name].annotations if name in snapshot.namespace_by_name else {}
    pairs = (
        pair.partition("=")
        for key in _NODE_SELECTOR_ANNOTATIONS
        for pair in annotations.get(key, "").split(",")
    )
    imposed = {key.strip(): value.strip() for key, equals, value in pairs if equals}
    return replace(spec, node_selector=imposed | spec.node_selector)


def _one_for_each_node(snapshot: Snapshot, spec: PodSpec) -> list[PodSpec]:
    return [
        replace(
            spec, required_node_terms=(NodeTerm(fields=(Requirement("metadata.name", "In", (node.name,)),)),)
        )
        for node in snapshot.nodes
        if can_take_pods(node)
        and spec.selects(node.name, node.labels)
        and all(spec.tolerates(taint) for taint in node.taints if taint.repels)
    ]


def _worst_order(present: Run, queue: list[int]) -> tuple[Run, list[int], int]:
    """The run that left the most pods over, its order of arrival, and how many runs left none."""
    worst, passed = (-1, present, queue), 0
    for seed in range(ORDERS):
        run, order = present.copy(seed), np.random.default_rng(seed).permutation(queue).tolist()
        left = len(run.schedule(order))
        passed += not left
        if left > worst[0]:
            worst = left, run, order
    return worst[1], worst[2], passed


def _workloads(run: Run, new: Sequence[Pod]) -> list[WorkloadFit]:
    grouped = defaultdict(list)
    for index, pod in enumerate(new):
        grouped[pod.workload].append(index)
    fits = []
    for ref, members in grouped.items():
        left = [index for index in members if run.node_of[index] == NOWHERE]
        fit = WorkloadFit(*ref, len(members), new[members[0]].requests, len(members) - len(left))
        if left and (why := run.demand.unmodelled.get(left[0])):
            fit = replace(fit, reasons=[f"not simulated, since {why}"])
        elif left:
            fit = replace(fit, reasons=reasons(run, left[0]), preemption=eviction_for(run, left[0]))
        fits.append(fit)
    return sorted(fits, key=lambda fit: fit.placed - fit.replicas)


def _notes(snapshot: Snapshot, replaced: Sequence[Pod]) -> list[str]:
    notes = [
        f"{title} are unknown, so were not checked."
        for kind, title in _UNCHECKED.items()
        if not snapshot.knows(kind)
    ]
    if replaced:
        notes.append(
            f"These workloads take the place of {wording.count(len(replaced), 'pod')} of the same name."
        )
    return notes


def _summary(answer: FitAnswer, pods: int, left: int, tied: int) -> str:
    nodes = " and ".join(map(str, answer.extra_nodes))
    waiting = f"{left:,} of {wording.count(pods, 'pod')} would be Pending"
    match answer.verdict:
        case "fits":
            return f"Yes: there is room for {wording.count(pods, 'pod')}, in all {ORDERS} orders tried."
        case "after-scale-up":
            return f"Yes, after a scale-up: {waiting} until the autoscaler adds {nodes}."
        case "tight":
            return f"Only just: it fits in {answer.orders_passed} of {ORDERS} orders. At worst, {waiting}."
        case "unknown":
            return "Unknown: some pods can't be simulated" + (
                f", and {waiting} in any case." if left else "."
            )
    sentences = [f"No: {waiting}." if left else "No: the nodes have room, but the pods would be refused."]
    sentences += [f"It needs {nodes}."] if nodes else []
    sentences += [f"More nodes like the present ones would not help {tied:,} of them."] if tied else []
    return " ".join(sentences + answer.refusals[:1])
