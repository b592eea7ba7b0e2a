"""From a snapshot to a rebalance plan."""

from collections import Counter

import numpy as np

from monitoring.errors import InputError
from monitoring.kube import wording
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.rebalance.futures import OVERHEATS, RETURNS
from recommendations.planners.rebalance.loads import Floats, Loads
from recommendations.planners.rebalance.movable import PINNED, Movability
from recommendations.planners.rebalance.plan import NodeLoad, RebalanceOptions, RebalancePlan, Unfixed
from recommendations.planners.rebalance.search import Movable, Search
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.policies import DEFAULT_POLICIES, Policies
from recommendations.scheduler.shapes import why_load_is_unknown
from recommendations.scheduler.simulator import Run, Simulator

_WORTHWHILE = 0.5  # a node that stays hot is worth evictions if they remove this much of its excess
MOST_NODES = 1000  # in one plan, since each move is weighed against every node
_LATER = "hotter nodes come first"
_NOT_WORTHWHILE = "moving it would leave the node far over the ceiling"
_OTHER_RESOURCE = "it holds none of the resource that is over"


def plan_rebalance(
    snapshot: Snapshot, options: RebalanceOptions, policies: Policies = DEFAULT_POLICIES
) -> RebalancePlan:
    for name in options.allow_pods:
        namespace, _, pod = name.partition("/")
        if (namespace, pod) not in snapshot.pod_by_name:
            raise InputError(f"There is no pod {name}. Name it as NAMESPACE/POD.")
    if missing := _missing_data(snapshot, options):
        return RebalancePlan(options, f"No plan: {missing}.", declined=True)
    loads = Loads(snapshot, options.by)
    before = loads.shares(loads.before)
    hot = np.flatnonzero(loads.known & (before > options.ceiling)).tolist()
    if not hot:
        summary = (
            f"No node is over {wording.percent(options.ceiling)} by {options.by}; nothing needs to move."
        )
        return RebalancePlan(options, summary, nodes=_node_loads(snapshot, loads, before, before))
    present = Simulator(Demand(snapshot, policies=policies)).as_it_is()
    movable, staying = _sort_out(present, loads, options, hot)
    search = _search(present, loads, options, movable, staying)
    after = loads.shares(search.futures.likeliest)
    unfixed = [
        Unfixed(snapshot.nodes[node].name, float(after[node]), _reasons(present, search, node, staying))
        for node in sorted(hot, key=lambda node: -after[node])
        if after[node] > options.ceiling
    ]
    return RebalancePlan(
        options,
        _summary(options, len(hot), int(loads.known.sum()), len(search.moves), len(unfixed)),
        search.moves,
        unfixed,
        _node_loads(snapshot, loads, before, after),
        _notes(snapshot, options, search, unfixed),
    )


def _missing_data(snapshot: Snapshot, options: RebalanceOptions) -> str:
    gap = snapshot.gaps.get("PodDisruptionBudget")
    if unknown := why_load_is_unknown(snapshot):
        return unknown
    if gap and gap.cause != "absent":
        return "disruption budgets could not be read, so no eviction is known to be safe"
    if options.by == "usage" and not (snapshot.usage.nodes and snapshot.usage.pods):
        return "a plan by usage needs node and pod metrics"
    return ""


def _sort_out(
    present: Run, loads: Loads, options: RebalanceOptions, hot: list[int]
) -> tuple[Movable, dict[int, str]]:
    """The hot nodes' pods that may move, and why each of the others stays."""
    demand = present.demand
    movability = Movability(demand.snapshot, options)
    movable: Movable = {node: {} for node in hot}
    staying = {}
    shares = loads.shares(loads.before)
    later = dict.fromkeys(sorted(hot, key=lambda node: -shares[node])[MOST_NODES:], _LATER)
    for node in hot:
        for index in present.pods_on(node):
            pod = demand.pods[index]
            size = loads.of_pod(pod)
            reason = movability.why_it_stays(pod) or demand.unmodelled.get(index) or later.get(node)
            if reason or size is None:
                staying[index] = reason or "its usage is unknown"
            else:
                movable[node][index] = size
    return movable, staying


def _search(
    present: Run, loads: Loads, options: RebalanceOptions, movable: Movable, staying: dict[int, str]
) -> Search:
    """Searches again without the nodes for which evictions achieve little, adding their pods to `staying`."""
    excess = loads.shares(loads.before) - options.ceiling
    skip: set[int] = set()
    while True:
        search = Search(present, loads, options, movable, skip)
        remaining = loads.shares(search.futures.likeliest) - options.ceiling
        futile = [
            node
            for node, pods in search.left.items()
            if len(pods) < len(movable[node]) and remaining[node] > (1 - _WORTHWHILE) * excess[node]
        ]
        if not futile:
            return search
        skip.update(futile)
        staying |= {
            pod: search.objections.get(pod, _NOT_WORTHWHILE) for node in futile for pod in movable[node]
        }


def _reasons(present: Run, search: Search, node: int, staying: dict[int, str]) -> dict[str, int]:
    reasons = Counter(staying[pod] for pod in present.pods_on(node) if pod in staying)
    reasons.update(search.objections.get(pod, _OTHER_RESOURCE) for pod in search.left.get(node, ()))
    return dict(sorted(reasons.items(), key=lambda item: (item[0] == PINNED, -item[1])))


def _node_loads(snapshot: Snapshot, loads: Loads, before: Floats, after: Floats) -> list[NodeLoad]:
    return [
        NodeLoad(node.name, node.pool, round(float(before[index]), 4), round(float(after[index]), 4))
        for index, node in enumerate(snapshot.nodes)
        if loads.known[index]
    ]


def _summary(options: RebalanceOptions, hot: int, nodes: int, moves: int, unfixed: int) -> str:
    state = f"{hot:,} of {wording.count(nodes, 'node')} {'is' if hot == 1 else 'are'} over"
    state += f" {wording.percent(options.ceiling)} by {options.by}"
    if not moves:
        return f"{state}, and no safe move helps."
    moving = f"{state}; moving {wording.count(moves, 'pod')}"
    if unfixed == hot:
        return f"{moving} eases that, but does not fix it."
    return f"{moving} fixes {hot - unfixed:,} of them." if unfixed else f"{moving} fixes it."


def _notes(
    snapshot: Snapshot, options: RebalanceOptions, search: Search, unfixed: list[Unfixed]
) -> list[str]:
    notes = []
    misled = any(RETURNS in node.reasons or OVERHEATS in node.reasons for node in unfixed)
    if options.by == "usage" and misled:
        notes.append(
            "Requests must be corrected first: the scheduler sees only requests, and by those the nodes that "
            "are busy look as good as any."
        )
    elif any(move.cordon for move in search.moves):
        notes.append(
            "The busy nodes look free to the scheduler, and will fill again until requests are corrected."
        )
    if search.moves and (waiting := search.futures.waiting_pods_that_fit()):
        notes.append(f"{wording.count(waiting, 'Pending pod')} would then find a node, and add to its load.")
    if search.moves and not snapshot.knows("PodDisruptionBudget"):
        notes.append(
            "The dump holds no disruption budgets. If the cluster has any, they may refuse an eviction."
        )
    return notes
