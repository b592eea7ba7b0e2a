"""The scheduling cycle: filter, score, choose, bind."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from recommendations.scheduler.kernel.compiled import entry, inner
from recommendations.scheduler.kernel.filters import has_room, refuse
from recommendations.scheduler.kernel.groups import count_member
from recommendations.scheduler.kernel.layout import (
    ACCEPTED,
    CACHED_SIZES,
    FULL,
    NO_AFFINITY,
    NO_ROOM,
    SKEWED,
    STALE,
    Nodes,
    Pods,
    SmallInts,
    State,
    Work,
)
from recommendations.scheduler.kernel.scorers import add_relative_scores, score_resources

# numba compiles a function again for each width of integer that it is called with.
_wide = cast(Callable[[Any], int], np.int64)


@entry
def rank(pods: Pods, nodes: Nodes, state: State, work: Work, shape: int, limit: int) -> int:
    """Score the first `limit` nodes that accept the shape into `work`, and return how many there are."""
    refuse(pods, nodes, state, work, shape)
    size = pods.shapes[shape]["size"]
    sized, count = state.sized[size], len(nodes.search_order)
    if size == CACHED_SIZES:
        for node in range(count):
            sized[node] = STALE
    position, found, unscored = state.search_start[0], 0, 0
    for _ in range(count):
        node = nodes.search_order[np.uint64(position)]
        refusal, score = work.refusals[node], sized[node]
        if score == STALE and refusal > FULL and not has_room(pods, nodes, state, shape, node):
            score = sized[node] = NO_ROOM
        if score == NO_ROOM:
            work.refusals[node] = min(refusal, FULL)
        elif refusal == ACCEPTED:
            if found == limit:
                break
            work.candidates[np.uint64(found)] = work.unscored[np.uint64(unscored)] = node
            found, unscored = found + 1, unscored + (score == STALE)
        position = position + 1 if position + 1 < count else 0
    state.search_start[0] = position
    score_resources(pods, nodes, state, work, shape, unscored, sized)
    for at in range(found):
        work.scores[at] = sized[work.candidates[at]]
    add_relative_scores(pods, nodes, state, work, shape, found)
    return found


@inner
def _hold(pods: Pods, nodes: Nodes, state: State, shape: int, node: int, room: int, spread: int) -> None:
    about = pods.shapes[shape]
    for index in range(about["groups"], about["groups_end"]):
        change = room if index < about["spread_groups"] else spread
        if change:
            count_member(nodes, state, pods.memberships[index], node, change)
    for resource in range(pods.requests.shape[1]):
        state.requested[node, resource] += room * pods.requests[shape, resource]
    for size in range(CACHED_SIZES):
        state.sized[size, node] = STALE


@entry
def hold_all(
    pods: Pods, nodes: Nodes, state: State, shapes: SmallInts, hosts: SmallInts, room: int, spread: int
) -> None:
    """Add (1) or take away (-1) pods. A terminating one holds its `room`, but is out of every `spread`."""
    for at in range(len(shapes)):
        _hold(pods, nodes, state, _wide(shapes[at]), _wide(hosts[at]), room, spread)


@entry
def schedule(pods: Pods, nodes: Nodes, state: State, work: Work, queue: SmallInts, stop_early: bool) -> bool:
    """Place the queue's pods in turn, and say whether all were tried."""
    for pod in queue:
        shape = _wide(pods.shape_of[pod])
        found = rank(pods, nodes, state, work, shape, nodes.search_limit[pods.shapes[shape]["policy"]])
        if found:
            node = _choose(state, work, found)
            state.node_of[pod] = node
            _hold(pods, nodes, state, shape, node, _wide(1), _wide(1))
        elif stop_early and not _later_pods_may_help(work):
            return False
    return True


@inner
def _later_pods_may_help(work: Work) -> bool:
    curable = 0
    for refusal in work.refusals:
        curable += (refusal == SKEWED) + (refusal == NO_AFFINITY)
    return curable > 0


@inner
def _choose(state: State, work: Work, found: int) -> int:
    best, ties = 0, 0
    for at in range(found):
        best = max(best, work.scores[at])
    for at in range(found):
        if work.scores[at] == best:
            work.candidates[ties] = work.candidates[at]
            ties += 1
    # Knuth's linear congruential generator; its high bits are the random ones.
    state.random[0] = state.random[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return _wide(work.candidates[_wide(state.random[0] >> np.uint64(33)) % ties])
