"""The soft rules. Each scorer gives 0 to 100, rounded as kube-scheduler rounds: ties decide a great deal."""

import math

import numpy as np

from recommendations.scheduler.kernel.compiled import inner
from recommendations.scheduler.kernel.groups import clear_tally, tally
from recommendations.scheduler.kernel.layout import (
    BALANCED,
    CPU_COLUMN,
    FIRST_DEVICE,
    FREE_DEVICES,
    IMAGE_LOCALITY,
    LEAST_ALLOCATED,
    LEAST_USED,
    MEMORY_COLUMN,
    MOST_ALLOCATED,
    NO_DOMAIN,
    NODE_AFFINITY,
    NODE_KEY,
    POD_AFFINITY,
    TAINTS,
    TOPOLOGY_SPREAD,
    Nodes,
    Pods,
    SmallInts,
    State,
    Work,
)


@inner
def _percent(part: float, whole: float) -> int:
    # Equal to integer division below 90 TB, and several times faster.
    return int(100.0 * part / whole)


@inner
def score_resources(
    pods: Pods, nodes: Nodes, state: State, work: Work, shape: int, count: int, sized: SmallInts
) -> None:
    """The scorers that depend on the pod's size and one node alone, so that `sized` can keep their sum.

    Each takes `count` nodes of `work.unscored` at once, and so looks up its weights and requests only once.
    """
    weights = pods.weights[pods.shapes[shape]["policy"]]
    for at in range(count):
        sized[work.unscored[at]] = 0
    for scorer in (LEAST_ALLOCATED, MOST_ALLOCATED, LEAST_USED):
        if weights[scorer]:
            _weigh_allocation(pods, nodes, state, work, shape, count, scorer)
            for at in range(count):
                sized[work.unscored[at]] += weights[scorer] * int(work.points[at] / max(1, work.weights[at]))
    cpu, memory = pods.requests[shape, CPU_COLUMN], pods.requests[shape, MEMORY_COLUMN]
    if weights[BALANCED] and (cpu or memory):
        for at in range(count):
            node = work.unscored[at]
            sized[node] += weights[BALANCED] * _balance(nodes, state, node, cpu, memory)
    if weights[FREE_DEVICES]:
        for at in range(count):
            node = work.unscored[at]
            sized[node] += weights[FREE_DEVICES] * _free_devices(pods, nodes, state, shape, node)


@inner
def _weigh_allocation(
    pods: Pods, nodes: Nodes, state: State, work: Work, shape: int, count: int, scorer: int
) -> None:
    for at in range(count):
        work.points[at], work.weights[at] = 0, 0
    policy = pods.shapes[shape]["policy"]
    for resource in range(pods.requests.shape[1]):
        weight, request = pods.resource_weights[policy, resource], pods.arriving[shape, resource]
        if weight and (request or resource < FIRST_DEVICE):
            counted = 0 if scorer == LEAST_USED else request
            for at in range(count):
                node = work.unscored[at]
                room = nodes.allocatable[node, resource]
                if room:
                    taken = min(room, state.requested[node, resource] + counted)
                    share = _percent(taken if scorer == MOST_ALLOCATED else room - taken, room)
                    work.points[at] += weight * share
                    work.weights[at] += weight


@inner
def _balance(nodes: Nodes, state: State, node: int, cpu: int, memory: int) -> int:
    cpu_room, memory_room = nodes.allocatable[node, CPU_COLUMN], nodes.allocatable[node, MEMORY_COLUMN]
    if not (cpu_room and memory_room):
        return 100
    cpu_share = min(1.0, (state.requested[node, CPU_COLUMN] + cpu) / cpu_room)
    memory_share = min(1.0, (state.requested[node, MEMORY_COLUMN] + memory) / memory_room)
    return int((1 - abs(cpu_share - memory_share) / 2) * 100)


@inner
def _free_devices(pods: Pods, nodes: Nodes, state: State, shape: int, node: int) -> int:
    """How many of the extended resources that the pod asks for are free, against the largest node's."""
    points, asked = 0, 0
    for resource in range(FIRST_DEVICE, pods.requests.shape[1]):
        if pods.requests[shape, resource]:
            free = nodes.allocatable[node, resource] - state.requested[node, resource]
            points += _percent(free, nodes.largest[resource])
            asked += 1
    return points // asked if asked else 0


@inner
def add_relative_scores(pods: Pods, nodes: Nodes, state: State, work: Work, shape: int, found: int) -> None:
    """The scorers that depend on more than the pod's size. Most are normalised over the candidates."""
    about = pods.shapes[shape]
    weights = pods.weights[about["policy"]]
    if nodes.has_preferences[about["profile"]]:
        _add_node_preferences(nodes, work, about["profile"], found, weights[TAINTS], weights[NODE_AFFINITY])
    else:
        for at in range(found):
            work.scores[at] += 100 * weights[TAINTS]
    if len(nodes.pulled):
        for at in range(found):
            work.scores[at] += weights[IMAGE_LOCALITY] * nodes.pulled[about["images"], work.candidates[at]]
    if weights[TOPOLOGY_SPREAD] and about["soft_spread"] < about["preferred"]:
        _add_spread(pods, nodes, state, work, about, found, weights[TOPOLOGY_SPREAD])
    if weights[POD_AFFINITY] and about["preferred"] < about["rules_end"]:
        _add_pod_affinity(pods, nodes, state, work, about, found, weights[POD_AFFINITY])


@inner
def _add_node_preferences(
    nodes: Nodes, work: Work, profile: int, found: int, taint_weight: int, affinity_weight: int
) -> None:
    disliked, liked = nodes.disliked[profile], nodes.liked[profile]
    most_disliked, most_liked = 1, 1
    for at in range(found):
        most_disliked = max(most_disliked, disliked[work.candidates[at]])
        most_liked = max(most_liked, liked[work.candidates[at]])
    for at in range(found):
        node = work.candidates[at]
        work.scores[at] += taint_weight * (100 - _percent(disliked[node], most_disliked))
        work.scores[at] += affinity_weight * _percent(liked[node], most_liked)


@inner
def _add_spread(
    pods: Pods, nodes: Nodes, state: State, work: Work, about: np.void, found: int, weight: int
) -> None:
    # A candidate is outside the scope only if it lacks one of the keys; it then scores 0.
    scored = nodes.in_scope[pods.rules[about["soft_spread"]]["scope"]]
    for at in range(found):
        work.raw[at] = 0.0
    for index in range(about["soft_spread"], about["preferred"]):
        _add_crowding(nodes, state, work, pods.rules[index], found)
    low, high = 1 << 40, 0
    for at in range(found):
        if scored[work.candidates[at]]:
            crowding = int(work.raw[at] + 0.5)
            low, high = min(low, crowding), max(high, crowding)
    for at in range(found):
        if scored[work.candidates[at]]:
            crowding = int(work.raw[at] + 0.5)
            work.scores[at] += weight * (_percent(high + low - crowding, high) if crowding > low else 100)


@inner
def _add_crowding(nodes: Nodes, state: State, work: Work, rule: np.void, found: int) -> None:
    per_pod = (
        math.log(_count_domains(nodes, work, rule, found) + 2) if state.group_length[rule["group"]] else 0.0
    )
    tally(nodes, state, work, rule)
    labelled, domains = nodes.domains[rule["key"]], nodes.domains[rule["counted_by"]]
    tolerance = rule["amount"] - 1
    for at in range(found):
        node = work.candidates[at]
        if labelled[node] != NO_DOMAIN:
            work.raw[at] += work.tally[domains[node]] * per_pod + tolerance
    clear_tally(nodes, state, work, rule)


@inner
def _count_domains(nodes: Nodes, work: Work, rule: np.void, found: int) -> int:
    domains, scored = nodes.domains[rule["counted_by"]], nodes.in_scope[rule["scope"]]
    count = 0
    if rule["counted_by"] == NODE_KEY:
        for at in range(found):
            count += scored[work.candidates[at]]
        return count
    for at in range(found):
        node = work.candidates[at]
        if scored[node] and not work.tally[domains[node]]:
            work.tally[domains[node]] = 1
            count += 1
    for at in range(found):
        work.tally[domains[work.candidates[at]]] = 0
    return count


@inner
def _add_pod_affinity(
    pods: Pods, nodes: Nodes, state: State, work: Work, about: np.void, found: int, weight: int
) -> None:
    for at in range(found):
        work.raw[at] = 0.0
    for index in range(about["preferred"], about["rules_end"]):
        rule = pods.rules[index]
        if tally(nodes, state, work, rule):
            domains = nodes.domains[rule["key"]]
            for at in range(found):
                work.raw[at] += rule["amount"] * work.tally[domains[work.candidates[at]]]
            clear_tally(nodes, state, work, rule)
    low, high = math.inf, -math.inf
    for at in range(found):
        low, high = min(low, work.raw[at]), max(high, work.raw[at])
    if high > low:
        for at in range(found):
            work.scores[at] += weight * int(100 * ((work.raw[at] - low) / (high - low)))
