"""Takes away each node and each zone in turn, and schedules their pods again."""

from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from monitoring.errors import InputError
from monitoring.kube import wording
from monitoring.kube.pods import Ref
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.loss.report import Loss, LossReport, LossVerdict, Stranded
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.explain import refusals
from recommendations.scheduler.growth import Growth
from recommendations.scheduler.policies import Policies
from recommendations.scheduler.shapes import is_pinned, why_load_is_unknown
from recommendations.scheduler.simulator import Run, Simulator

ORDERS = 5
Kind = Literal["Node", "Zone"]


def assess_losses(snapshot: Snapshot, policies: Policies, only: Collection[str] = ()) -> LossReport:
    """`only` names the nodes and zones to try; by default, all. A cluster's only zone is not tried."""
    if unknown := why_load_is_unknown(snapshot):
        return LossReport(f"No answer: {unknown}.", declined=True)
    cases: dict[tuple[Kind, str], list[int]] = defaultdict(list)
    zoned = len({node.zone for node in snapshot.nodes if node.zone and not node.virtual}) > 1
    for index, node in enumerate(snapshot.nodes):
        if not node.virtual:
            cases["Node", node.name].append(index)
            if node.zone and (zoned or node.zone in only):
                cases["Zone", node.zone].append(index)
    if missing := sorted(set(only) - {name for _, name in cases}):
        raise InputError(f"There is no node or zone named {missing[0]}.")
    trials = _Trials(snapshot, policies)
    losses = [trials.lose(*case, nodes) for case, nodes in cases.items() if not only or case[1] in only]
    losses.sort(key=lambda loss: (-get_args(LossVerdict).index(loss.verdict), -loss.stranded_pods, loss.name))
    return LossReport(_summary(losses), losses, ORDERS)


class _Trials:
    def __init__(self, snapshot: Snapshot, policies: Policies) -> None:
        self._snapshot, self._policies = snapshot, policies
        self._demand = Demand(snapshot, policies=policies)
        self._present = Simulator(self._demand).as_it_is()

    @cached_property
    def _growth(self) -> Growth:
        alike = Counter((node.pool, node.zone) for node in self._snapshot.nodes)
        return Growth(self._snapshot, self._demand.pods, self._policies, spares=2 * max(alike.values()) + 2)

    def lose(self, kind: Kind, name: str, nodes: list[int]) -> Loss:
        demand = self._demand
        held = [pod for node in nodes for pod in self._present.pods_on(node)]
        leaving = [i for i in held if not (is_pinned(demand.pods[i]) or demand.pods[i].delete_by)]
        restarted = [index for index in leaving if demand.pods[index].controller]
        displaced = [index for index in restarted if index not in demand.unmodelled]
        counts = len(displaced), len(leaving) - len(restarted), len(restarted) - len(displaced)
        pool = self._snapshot.nodes[nodes[0]].pool if kind == "Node" else ""
        rng = np.random.default_rng(0)
        orders = [demand.by_priority(rng.permutation(displaced).tolist()) for _ in range(ORDERS)]
        with self._present.without(nodes, held):
            left = [self._left_over(order, seed) for seed, order in enumerate(orders)]
        worst = max(range(ORDERS), key=lambda number: len(left[number]))
        unsure = len(displaced) < len(restarted)
        if not left[worst]:
            return Loss(kind, name, pool, "unknown" if unsure else "safe", *counts)
        grown = _without(self._growth.start(), nodes, held)
        extra, tied = self._growth.place(grown, orders[worst], [name] if kind == "Zone" else [])
        verdict: LossVerdict = "tied" if tied else "unknown" if unsure else "after-scale-up"
        if not all(added.automatic for added in extra) or not (extra or tied or self._autoscales(nodes)):
            verdict = "short"
        run = _without(self._present.copy(worst), nodes, held)
        run.schedule(orders[worst])
        stranded = _by_workload(run, left[worst], tied={demand.pods[i].workload for i in tied})
        return Loss(kind, name, pool, verdict, *counts, stranded, extra)

    def _left_over(self, order: list[int], seed: int) -> list[int]:
        run = self._present
        run.reseed(seed)
        left: list[int] = run.schedule(order).tolist()
        run.remove(sorted({*order} - {*left}))
        return left

    def _autoscales(self, nodes: list[int]) -> bool:
        return all(self._growth.room[self._snapshot.nodes[node].pool] for node in nodes)


def _without(run: Run, nodes: list[int], pods: list[int]) -> Run:
    run.remove(pods)
    run.lose(nodes)
    return run


def _by_workload(run: Run, pods: list[int], tied: Collection[Ref]) -> list[Stranded]:
    grouped = defaultdict(list)
    for index in pods:
        grouped[run.demand.pods[index].workload].append(index)
    return [
        Stranded(*workload, len(members), refusals(run, members[0])[0].reason, workload in tied)
        for workload, members in sorted(grouped.items(), key=lambda item: -len(item[1]))
    ]


def _summary(losses: list[Loss]) -> str:
    if len(losses) == 1:
        return f"If {losses[0].name} were lost, {losses[0].consequence}"
    sentences = []
    for kind in get_args(Kind):
        verdicts = Counter(loss.verdict for loss in losses if loss.kind == kind)
        tried, failing = wording.count(verdicts.total(), kind.lower()), verdicts["short"] + verdicts["tied"]
        if failing:
            sentences.append(f"{failing:,} of {tried} can't be lost without leaving pods Pending.")
        elif unknown := verdicts["unknown"]:
            sentences.append(f"For {unknown:,} of {tried}, the answer is unknown.")
        elif verdicts:
            wait = ", in some cases after a scale-up" if verdicts["after-scale-up"] else ""
            sentences.append(f"Any one of {tried} can be lost{wait}.")
    if unmodelled := sum(loss.unmodelled for loss in losses if loss.kind == "Node"):
        sentences.append(f"{wording.count(unmodelled, 'pod')} could not be simulated.")
    return " ".join(sentences) or "There are only virtual nodes."
