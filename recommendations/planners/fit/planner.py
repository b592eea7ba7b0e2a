"""Tries new pods on the cluster as it is, in many orders, and then with more nodes."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from monitoring.kube import wording
from monitoring.kube.pods import Pod
from monitoring.kube.resources import total
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.fit.admission import admission_refusals
from recommendations.planners.fit.answer import FitAnswer, FitVerdict, WorkloadFit
from recommendations.planners.fit.creation import as_created, with_existing_claims
from recommendations.planners.fit.question import Question
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.explain import eviction_for, reasons
from recommendations.scheduler.growth import Growth
from recommendations.scheduler.kernel.layout import NOWHERE
from recommendations.scheduler.policies import Policies
from recommendations.scheduler.results import ExtraNodes
from recommendations.scheduler.shapes import why_load_is_unknown
from recommendations.scheduler.simulator import Run, Simulator

ORDERS = 20
_UNCHECKED = {"ResourceQuota": "Quotas", "LimitRange": "Limit ranges"}


def will_it_fit(snapshot: Snapshot, question: Question, policies: Policies) -> FitAnswer:
    if unknown := why_load_is_unknown(snapshot):
        return FitAnswer("unknown", f"No answer: {unknown}.")
    if question.priority_classes:
        snapshot = replace(snapshot, priority_classes=snapshot.priority_classes + question.priority_classes)
    asked = question.pods_for(snapshot)
    new = list(with_existing_claims(snapshot, as_created(snapshot, asked)))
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
        _notes(snapshot, asked, replaced),
    )
    return replace(answer, summary=_summary(answer, len(new), len(left), len(tied)))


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


def _notes(snapshot: Snapshot, asked: Sequence[Pod], replaced: Sequence[Pod]) -> list[str]:
    notes = [
        f"{title} are unknown, so were not checked."
        for kind, title in _UNCHECKED.items()
        if not snapshot.knows(kind)
    ]
    if not snapshot.knows("PersistentVolumeClaim") and any(pod.claims for pod in (*asked, *replaced)):
        notes.append("Volumes are unknown, so their zones were not checked.")
    if snapshot.namespaces and snapshot.knows("Namespace"):
        absent = sorted({pod.namespace for pod in asked} - snapshot.namespace_by_name.keys())
        notes += [f"There is no namespace {name} yet, so no quota applies to it." for name in absent]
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
