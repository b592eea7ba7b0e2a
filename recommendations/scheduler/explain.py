"""Why a pod goes where it goes, or nowhere."""

from collections import defaultdict

import msgspec
import numpy as np

from monitoring.kube import wording
from monitoring.kube.resources import PODS
from recommendations.scheduler.kernel import layout
from recommendations.scheduler.policies import SCORERS
from recommendations.scheduler.simulator import Run

_FILTERS = {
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


class Refusal(msgspec.Struct, frozen=True):
    filter: str
    reason: str
    nodes: list[str]
    resource: str = ""  # for the `resources` filter: which one is short
    most_free: int | None = None  # and the most that any of these nodes has free

    def __str__(self) -> str:
        return f"{wording.count(len(self.nodes), 'node')}: {self.reason}"


class Explanation(msgspec.Struct, frozen=True):
    refusals: list[Refusal]  # a node appears under its first failing filter, and for each resource it lacks
    accepting: int
    best: list[str]  # the nodes that tie for the top score
    points: dict[str, int]  # each scorer's weighted share of the first of them


def explain(run: Run, pod: int) -> Explanation:
    """What the scheduler would make of a pod that arrived now."""
    ranking, nodes = run.rank(pod), run.simulator.nodes
    best = sorted(ranking.best.tolist())
    points = _points(run, pod, best[0]) if best else {}
    return Explanation(refusals(run, pod), len(ranking.nodes), [nodes[node].name for node in best], points)


def refusals(run: Run, pod: int) -> list[Refusal]:
    """Which filter refuses which nodes, the commonest first."""
    codes = run.rank(pod).refusals
    found = _taints(run, pod, codes == layout.TAINTED) + _shortages(run, pod, codes == layout.FULL)
    for code in np.unique(codes).tolist():
        if code in _FILTERS:
            found.append(Refusal(*_FILTERS[code], _names(run, codes == code)))
    return sorted(found, key=lambda refusal: -len(refusal.nodes))


def _names(run: Run, mask: layout.Flags) -> list[str]:
    return [run.simulator.nodes[node].name for node in np.flatnonzero(mask).tolist()]


def _taints(run: Run, pod: int, mask: layout.Flags) -> list[Refusal]:
    spec, by_taint = run.demand.pods[pod].spec, defaultdict(list)
    for index in np.flatnonzero(mask).tolist():
        node = run.simulator.nodes[index]
        by_taint[next(t for t in node.taints if t.repels and not spec.tolerates(t))].append(node.name)
    return [Refusal("taints", f"taint {taint} not tolerated", names) for taint, names in by_taint.items()]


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
