"""Whether a move is safe wherever the scheduler has sent the earlier ones."""

from typing import NamedTuple

import numpy as np

from recommendations.planners.rebalance.loads import Floats, Loads, Size
from recommendations.planners.rebalance.movable import overlaps
from recommendations.scheduler.kernel import layout
from recommendations.scheduler.node_tables import CORDON
from recommendations.scheduler.simulator import Ranking, Run

# Among many nodes, one choice changes little for the next, so fewer futures tell as much.
FUTURES, FUTURES_OF_MANY_NODES, MANY_NODES = 16, 6, 400

RETURNS = "the scheduler would put it back"
OVERHEATS = "it could push another node over the ceiling"
STRANDED = "no other node accepts it"
UNDONE = "an autoscaler's consolidation would undo the move"
UNMEASURED = "it could land on a node that is leaving, or whose load is unknown"


class _Future(NamedTuple):
    run: Run
    loads: Floats


class Futures:
    """Histories that share their evictions, and differ in the scheduler's random choices.

    The first always takes a top-scored node, and is the one that the plan shows.
    """

    def __init__(self, present: Run, loads: Loads, ceiling: float) -> None:
        self._loads, self._ceiling = loads, ceiling
        self._demand = present.demand
        count = FUTURES if len(loads.known) < MANY_NODES else FUTURES_OF_MANY_NODES
        self._all = [_Future(present.copy(seed), loads.before.copy()) for seed in range(count)]
        self.likeliest = self._all[0].loads

    def objection(self, pod: int, size: Size, *, cordon: bool) -> str:
        """Why the pod must not be evicted now, if some choice open to the scheduler would be a bad one."""
        about, first = self._demand.pods[pod], self._all[0].run
        if cordon and about.spec.tolerates(CORDON):
            return RETURNS
        source, limit = int(first.node_of[pod]), first.simulator.search_limit(pod)
        returning = np.arange(len(self._loads.usable)) == source
        consolidated = self._loads.consolidated(about)
        always_bad = returning | consolidated | ~self._loads.usable
        for future in self._all:
            ranking = self._rank(future.run, pod, cordon)
            if not len(ranking.nodes):
                return STRANDED
            overheated = self._loads.shares(future.loads, size) > self._ceiling
            if ranking.could_choose(always_bad | overheated, limit):
                causes = {RETURNS: returning, OVERHEATS: overheated, UNDONE: consolidated}
                return next(
                    (why for why, bad in causes.items() if ranking.could_choose(bad, limit)), UNMEASURED
                )
        return ""

    def move(self, pod: int, size: Size, *, cordon: bool) -> int:
        """Evict the pod in every future, and return its likeliest destination."""
        first, overlap = self._all[0].run, overlaps(self._demand.pods[pod])
        source = int(first.node_of[pod])
        best = self._rank(first, pod, cordon).best
        likeliest = int(best[self._loads.shares(self.likeliest)[best].argmin()])
        for run, loads in self._all:
            run.state.closed[source] = layout.CORDONED if cordon else layout.ACCEPTED
            destination = run.replace(pod, overlap=overlap, onto=likeliest if run is first else None)
            run.state.closed[source] = layout.ACCEPTED
            loads[:, source] -= size
            loads[:, destination] += size
        return likeliest

    def waiting_pods_that_fit(self) -> int:
        demand = self._demand
        waiting = [i for i, pod in enumerate(demand.pods) if not pod.node and i not in demand.unmodelled]
        return len(waiting) - len(self._all[0].run.copy().schedule(waiting))

    def _rank(self, run: Run, pod: int, cordon: bool) -> Ranking:
        source = run.node_of[pod]
        run.state.closed[source] = layout.CORDONED if cordon else layout.ACCEPTED
        ranking = run.rank_replacement(pod, overlap=overlaps(self._demand.pods[pod]))
        run.state.closed[source] = layout.ACCEPTED
        return ranking
