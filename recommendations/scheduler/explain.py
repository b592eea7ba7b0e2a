"""Why a pod goes where it goes, or nowhere."""

from collections import defaultdict
from typing import get_args

import numpy as np

from monitoring.kube import wording
from monitoring.kube.constraints import Taint
from monitoring.kube.resources import PODS
from recommendations.scheduler.kernel import layout
from recommendations.scheduler.policies import SCORERS
from recommendations.scheduler.preemption import preemptions
from recommendations.scheduler.results import Eviction, Explanation, Filter, Refusal, Victim
from recommendations.scheduler.simulator import Run

_FILTERS: dict[int, tuple[Filter, str]] = {
    layout.VIRTUAL: ("virtual", "virtual node"),
    layout.LOST: ("lost", "lost"),
    layout.CORDONED: ("cordon", "cordoned"),
    layout.UNSELECTED: ("node_affinity", "not matched by the pod's node selector or affinity"),
    layout.PORT_TAKEN: ("host_ports", "host port in use"),
    layout.VOLUME_ELSEWHERE: ("volumes", "out of reach of the pod's volume"),
    layout.SPREAD_KEY_MISSING: ("topology_spread", "no label for the pod's topology spread"),
    layout.SKEWED: ("topology_spread", "would break the pod's topology spread"),
    layout.NO_AFFINITY: ("pod_affinity", "no pod that its affinity requires"),
    layout.ANTI_AFFINITY: ("pod_anti_affinity", "ruled out by the pod's anti-affinity"),
    layout.REPELLED: ("pod_anti_affinity", "ruled out by another pod's anti-affinity"),
}


def explain(run: Run, pod: int) -> Explanation:
    """What the scheduler would make of a pod that arrived now."""
    ranking, nodes = run.rank(pod), run.simulator.nodes
    best = sorted(ranking.best.tolist())
    points = _points(run, pod, best[0]) if best else {}
    return Explanation(refusals(run, pod), len(ranking.nodes), [nodes[node].name for node in best], points)


def refusals(run: Run, pod: int) -> list[Refusal]:
    """Which filter refuses which nodes, the latest filter first, as that is the nearest miss."""
    codes = run.rank(pod).refusals
    found = _taints(run, pod, codes == layout.TAINTED) + _shortages(run, pod, codes == layout.FULL)
    for code in np.unique(codes).tolist():
        if code in _FILTERS:
            found.append(Refusal(*_FILTERS[code], _names(run, codes == code)))
    return sorted(found, key=lambda refusal: (-get_args(Filter).index(refusal.filter), -len(refusal.nodes)))


def reasons(run: Run, pod: int) -> list[str]:
    """Why a pod fits nowhere, a line for each filter."""
    return [str(refusal) for refusal in refusals(run, pod)] or ["there are no nodes"]


def eviction_for(run: Run, pod: int) -> Eviction | None:
    if not (options := preemptions(run, pod)):
        return None
    chosen, demand = options[0], run.demand
    victims = [
        Victim(demand.pods[i].namespace, demand.pods[i].name, demand.priority(i), i in chosen.violations)
        for i in chosen.victims
    ]
    return Eviction(run.simulator.nodes[chosen.node].name, victims)


def _names(run: Run, mask: layout.Flags) -> list[str]:
    names: list[str] = run.simulator.names[mask].tolist()
    return names


def _taints(run: Run, pod: int, mask: layout.Flags) -> list[Refusal]:
    spec = run.demand.pods[pod].spec
    by_taint: dict[Taint, layout.Flags] = defaultdict(lambda: np.zeros_like(mask))
    for taints, having in run.simulator.nodes_by_taints.items():
        if (refused := mask & having).any():
            by_taint[next(t for t in taints if t.repels and not spec.tolerates(t))] |= refused
    return [
        Refusal("taints", f"taint {t} not tolerated", _names(run, nodes)) for t, nodes in by_taint.items()
    ]


def _shortages(run: Run, pod: int, mask: layout.Flags) -> list[Refusal]:
    found = []
    for resource, request in (run.demand.pods[pod].requests | {PODS: 1}).items():
        free = run.free(resource)
        short = mask & (free < request)
        if request and short.any():
            most = max(0, int(free[short].max()))
            amounts = (
                f"needs {wording.amount(resource, request)}, at most {wording.amount(resource, most)} free"
            )
            reason = "no free pod slot" if resource == PODS else f"not enough {resource} ({amounts})"
            found.append(Refusal("resources", reason, _names(run, short), resource, most))
    return found


def _points(run: Run, pod: int, node: int) -> dict[str, int]:
    points = {}
    for scorer, weight in run.demand.policy(pod).weights.items():
        alone = run.rank(pod, np.array([weight * (other == scorer) for other in SCORERS], np.int64))
        points[str(scorer)] = int(alone.scores[alone.nodes == node][0])
    return points
