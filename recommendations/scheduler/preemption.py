"""Which pods of lower priority would be evicted to make room for one that fits nowhere."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from monitoring.kube.pods import Pod
from recommendations.scheduler.demand import priority_class
from recommendations.scheduler.kernel import layout
from recommendations.scheduler.simulator import Run

_CURED_BY_EVICTION = (layout.PORT_TAKEN, layout.FULL, layout.SKEWED, layout.ANTI_AFFINITY, layout.REPELLED)
_FEWEST_CANDIDATES = 100  # kube-scheduler stops at this many, or a tenth of the nodes if that is more


class Preemption(NamedTuple):
    node: int
    victims: list[int]  # the most important first
    violations: list[int]  # the victims whose disruption budget this breaks
    score: int  # the policy's score of the node without them


def preemptions(run: Run, pod: int) -> list[Preemption]:
    """The equally good ways to make room, of which the scheduler takes one. The run is left as it was."""
    demand = run.demand
    spec = demand.pods[pod].spec
    named = priority_class(spec, demand.snapshot)
    if "Never" in (spec.preemption_policy, named and named.preemption_policy):
        return []
    if demand.priority(pod) <= demand.lowest_priority:
        return []
    trial = run.copy()
    nodes = np.flatnonzero(np.isin(run.rank(pod).refusals, _CURED_BY_EVICTION)).tolist()
    options: list[Preemption] = []
    for node in nodes:
        if option := _fewest_victims(trial, pod, node):
            options.append(option)
            if len(options) >= most_candidates(len(nodes)) and not option.violations:
                break
    by_harm = demand.policy(pod).like_kube_scheduler
    costs = [_harm(run, option) if by_harm else (-option.score, *_harm(run, option)) for option in options]
    least = min(costs, default=None)
    return [option for option, cost in zip(options, costs, strict=True) if cost == least]


def most_candidates(nodes: int) -> int:
    return min(nodes, max(_FEWEST_CANDIDATES, nodes // 10))


def _started(pod: Pod) -> float:
    return pod.started_at.timestamp() if pod.started_at else math.inf


def _fewest_victims(run: Run, pod: int, node: int) -> Preemption | None:
    """Evict every lesser pod, then take back as many as possible, protected and important ones first."""
    demand = run.demand
    priority = demand.priority(pod)
    lesser = [other for other in run.pods_on(node) if demand.priority(other) < priority]
    if not lesser:
        return None
    lesser.sort(key=lambda other: (-demand.priority(other), _started(demand.pods[other])))
    terminating = run.terminating.intersection(lesser)

    def take_back(other: int) -> None:
        run.bind([other], [node])
        run.terminate(other, other in terminating)

    run.remove(lesser)
    option, evicted = None, lesser
    if run.rank(pod).refusals[node] == layout.ACCEPTED:
        protected = _beyond_budget(run, lesser)
        for other in sorted(lesser, key=lambda other: other not in protected):
            take_back(other)
            if run.rank(pod).refusals[node] != layout.ACCEPTED:
                run.remove([other])
        evicted = [other for other in lesser if run.node_of[other] == layout.NOWHERE]
        ranking = run.rank(pod)
        score = int(ranking.scores[ranking.nodes == node][0])
        option = Preemption(node, evicted, [other for other in evicted if other in protected], score)
    for other in evicted:
        take_back(other)
    return option if evicted else None


def _beyond_budget(run: Run, pods: list[int]) -> set[int]:
    """The pods whose eviction, in this order, a budget would no longer allow."""
    spent: Counter[tuple[str, str]] = Counter()
    beyond = set()
    for index in pods:
        pod = run.demand.pods[index]
        for budget in run.demand.snapshot.budgets_covering(pod.namespace, pod.labels):
            # Unlike the eviction API, the scheduler takes an empty selector to cover nothing.
            if budget.selector and budget.selector.requirements:
                spent[budget.namespace, budget.name] += 1
                if spent[budget.namespace, budget.name] > (budget.disruptions_allowed or 0):
                    beyond.add(index)
    return beyond


def _harm(run: Run, option: Preemption) -> tuple[float, ...]:
    priorities = [run.demand.priority(victim) for victim in option.victims]
    return (
        len(option.violations),
        priorities[0],
        sum(priority + 2**31 for priority in priorities),  # made positive, so that more victims weigh more
        len(priorities),
        -_started(run.demand.pods[option.victims[0]]),
    )
