"""The arrays that the kernel reads and writes.

A *shape* stands for all pods that the scheduler can't tell apart. A *group* is the set of pods that some
selector matches. A *rule* ties a shape to a group over a topology key: affinity, spread or a host port.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
SmallInts = NDArray[np.int32]
Positions = NDArray[np.uint32]  # unsigned, so that indexing by them skips the check for negatives
Codes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Records = NDArray[np.void]

# Resource columns; extended resources follow. CPU and memory come twice, because allocation scores
# count a container without requests as 100m and 200Mi.
SCORED_CPU, SCORED_MEMORY, CPU_COLUMN, MEMORY_COLUMN, SLOTS_COLUMN, STORAGE_COLUMN, FIRST_DEVICE = range(7)

# Why a node refuses a pod, in the order of kube-scheduler's filters: the lowest code is the one reported.
VIRTUAL, LOST, CORDONED, TAINTED, UNSELECTED, PORT_TAKEN, FULL = range(7)
VOLUME_ELSEWHERE, SPREAD_KEY_MISSING, SKEWED, NO_AFFINITY, ANTI_AFFINITY, REPELLED, ACCEPTED = range(7, 14)

# Columns of `Pods.weights`, in the order of `policies.SCORERS`.
LEAST_ALLOCATED, MOST_ALLOCATED, BALANCED, LEAST_USED, FREE_DEVICES = range(5)
TAINTS, NODE_AFFINITY, TOPOLOGY_SPREAD, POD_AFFINITY, IMAGE_LOCALITY = range(5, 10)

NOWHERE = -1  # the node of a pod that has none
NODE_KEY = 0  # the topology key under which every node is its own domain
NO_DOMAIN = 0  # the domain of nodes that lack a topology key

# Values of `State.sized` besides scores.
NO_ROOM, STALE = -1, -2
CACHED_SIZES = 64  # the commonest sizes get a row each; the others share one more, which is never kept

RULE = np.dtype(
    [
        ("refusal", np.int32),  # of a required rule: the code for the nodes that break it
        ("group", np.int32),
        ("key", np.int32),
        ("counted_by", np.int32),  # `key`, except that soft spread over host names counts node by node
        ("scope", np.int32),  # the nodes whose pods count
        ("amount", np.int32),  # a spread's maximum skew, or a preference's weight
        ("min_domains", np.int32),
        ("matches_self", np.int32),
    ]
)

# The ranges run from each field to the next.
SHAPE = np.dtype(
    [
        ("profile", np.int32),  # row of the tables of what never changes between a pod and a node
        ("policy", np.int32),
        ("size", np.int32),  # row of `State.sized`
        ("images", np.int32),  # row of `Nodes.pulled`
        ("required", np.int32),  # in `Pods.rules`
        ("soft_spread", np.int32),
        ("preferred", np.int32),
        ("rules_end", np.int32),
        ("groups", np.int32),  # in `Pods.memberships`
        ("spread_groups", np.int32),  # those that a terminating pod no longer counts in
        ("groups_end", np.int32),
    ]
)


class Pods(NamedTuple):
    shapes: Records
    shape_of: SmallInts  # [pod]
    requests: Ints  # [shape, resource]
    arriving: Ints  # [shape, resource]: `requests` as allocation scores count a pod that is being placed
    rules: Records
    memberships: SmallInts
    weights: Ints  # [policy, scorer]
    resource_weights: Ints  # [policy, resource]


class Nodes(NamedTuple):
    allocatable: Ints  # [node, resource]
    largest: Ints  # [resource]
    search_order: Positions
    search_limit: Ints  # [policy]: the search stops at this many nodes that fit
    refusals: Codes  # [profile, node]
    disliked: SmallInts  # [profile, node]: PreferNoSchedule taints not tolerated
    liked: SmallInts  # [profile, node]: weights of the preferred node affinity
    has_preferences: Flags  # [profile]: whether either of those two rows holds anything
    pulled: Codes  # [images, node]: the image locality score; no rows if no node lists an image
    domains: Positions  # [key, node]
    in_scope: Flags  # [scope, node]
    scope_domains: SmallInts  # [scope]
    group_start: SmallInts  # [group], in `State.hosts`


class State(NamedTuple):
    node_of: SmallInts  # [pod]
    requested: Ints  # [node, resource]
    closed: Codes  # [node]: CORDONED or LOST in this run only, else ACCEPTED
    sized: SmallInts  # [size, node]: resource scores, kept until the node changes
    # For each group, the nodes that hold members and how many: memory grows with pods, not pods x nodes.
    hosts: SmallInts
    host_counts: SmallInts
    group_length: SmallInts
    search_start: Ints  # [1]
    random: NDArray[np.uint64]  # [1]


class Work(NamedTuple):
    """Room for one decision, and its outcome."""

    refusals: Codes  # [node]
    candidates: Positions
    scores: Ints  # [candidate]
    unscored: Positions  # the candidates whose kept resource score is stale
    points: Ints  # [unscored]: an allocation scorer's weighted sum over the resources
    weights: Ints  # [unscored]: and the sum of their weights
    raw: NDArray[np.float64]  # [candidate]: one scorer's figures before they are normalised
    tally: Ints  # [domain]; all zeros between uses
