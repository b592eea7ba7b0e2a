"""The hard rules: which nodes refuse a pod, and why."""

import numpy as np

from recommendations.scheduler.kernel.compiled import inner
from recommendations.scheduler.kernel.groups import clear_tally, tally
from recommendations.scheduler.kernel.layout import (
    CPU_COLUMN,
    NO_AFFINITY,
    NO_DOMAIN,
    SKEWED,
    SPREAD_KEY_MISSING,
    Nodes,
    Pods,
    State,
    Work,
)


@inner
def has_room(pods: Pods, nodes: Nodes, state: State, shape: int, node: int) -> bool:
    for resource in range(CPU_COLUMN, pods.requests.shape[1]):
        request = pods.requests[shape, resource]
        if request and request > nodes.allocatable[node, resource] - state.requested[node, resource]:
            return False
    return True


@inner
def refuse(pods: Pods, nodes: Nodes, state: State, work: Work, shape: int) -> None:
    """Fill `work.refusals` by every filter but room, which the search checks as it goes."""
    about = pods.shapes[shape]
    fixed = nodes.refusals[about["profile"]]
    for node in range(len(fixed)):
        work.refusals[node] = min(fixed[node], state.closed[node])
    for index in range(about["required"], about["soft_spread"]):
        rule = pods.rules[index]
        if rule["refusal"] == SKEWED:
            _refuse_skew(nodes, state, work, rule)
        elif rule["refusal"] == NO_AFFINITY:
            exempt = rule["matches_self"] != 0 and _is_first_of_its_group(pods, nodes, state, work, about)
            _refuse_without_company(nodes, state, work, rule, exempt)
        else:
            _refuse_company(nodes, state, work, rule)


@inner
def _refuse_company(nodes: Nodes, state: State, work: Work, rule: np.void) -> None:
    if tally(nodes, state, work, rule):
        domains = nodes.domains[rule["key"]]
        for node in range(len(domains)):
            if work.tally[domains[node]]:
                work.refusals[node] = min(work.refusals[node], rule["refusal"])
        clear_tally(nodes, state, work, rule)


@inner
def _refuse_without_company(nodes: Nodes, state: State, work: Work, rule: np.void, exempt: bool) -> None:
    tally(nodes, state, work, rule)
    domains = nodes.domains[rule["key"]]
    for node in range(len(domains)):
        if domains[node] == NO_DOMAIN or not (exempt or work.tally[domains[node]]):
            work.refusals[node] = min(work.refusals[node], NO_AFFINITY)
    clear_tally(nodes, state, work, rule)


@inner
def _is_first_of_its_group(pods: Pods, nodes: Nodes, state: State, work: Work, about: np.void) -> bool:
    occupied = 0
    for index in range(about["required"], about["soft_spread"]):
        rule = pods.rules[index]
        if rule["refusal"] == NO_AFFINITY:
            occupied += tally(nodes, state, work, rule)
            clear_tally(nodes, state, work, rule)
    return occupied == 0


@inner
def _refuse_skew(nodes: Nodes, state: State, work: Work, rule: np.void) -> None:
    occupied = tally(nodes, state, work, rule)
    smallest = clear_tally(nodes, state, work, rule)
    if occupied < max(nodes.scope_domains[rule["scope"]], rule["min_domains"]):
        smallest = 0
    most = smallest + rule["amount"] - rule["matches_self"]
    tally(nodes, state, work, rule)
    domains = nodes.domains[rule["key"]]
    for node in range(len(domains)):
        if domains[node] == NO_DOMAIN:
            work.refusals[node] = min(work.refusals[node], SPREAD_KEY_MISSING)
        elif work.tally[domains[node]] > most:
            work.refusals[node] = min(work.refusals[node], SKEWED)
    clear_tally(nodes, state, work, rule)
