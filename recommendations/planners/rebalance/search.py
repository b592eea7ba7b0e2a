"""Choosing the evictions, and their order."""

import heapq
from collections.abc import Collection

import numpy as np

from recommendations.planners.rebalance.futures import RETURNS, Futures
from recommendations.planners.rebalance.loads import Loads, Size
from recommendations.planners.rebalance.movable import SPENT, Budgets
from recommendations.planners.rebalance.plan import Move, RebalanceOptions
from recommendations.scheduler.simulator import Run

Movable = dict[int, dict[int, Size]]  # by hot node, then by pod


class Search:
    """Large pods go first: they make for few evictions, and need the other nodes at their emptiest."""

    def __init__(
        self, present: Run, loads: Loads, options: RebalanceOptions, movable: Movable, skip: Collection[int]
    ) -> None:
        self.moves: list[Move] = []
        self.objections: dict[int, str] = {}  # by pod
        self.left = {node: dict(pods) for node, pods in movable.items() if node not in skip}
        self.futures = Futures(present, loads, options.ceiling)
        self._demand, self._nodes = present.demand, present.simulator.nodes
        self._loads, self._options = loads, options
        self._budgets = Budgets(self._demand.snapshot)
        self._settle()
        # A move that needs a budget to refill stalls if a replacement is slow, so those are the last resort.
        if SPENT in self.objections.values():
            self._budgets.refilling = True
            self._settle()

    def _settle(self) -> None:
        while self._sweep():
            pass  # a move can lift the objection to another

    def _sweep(self) -> bool:
        made = len(self.moves)
        self.objections.clear()
        queue = [entry for node in self.left if (entry := self._next_on(node))]
        heapq.heapify(queue)
        while queue:
            _, node, pod = heapq.heappop(queue)
            self._try(node, pod)
            if entry := self._next_on(node):
                heapq.heappush(queue, entry)
        return len(self.moves) > made

    def _next_on(self, node: int) -> tuple[float, int, int] | None:
        """The pod that removes most of the node's excess and, of those that remove it all, the smallest."""
        cpu_room, memory_room = self._loads.allocatable[:, node].tolist()
        shares = self.futures.likeliest[:, node] / self._loads.allocatable[:, node]
        cpu_excess, memory_excess = np.maximum(shares - self._options.ceiling, 0).tolist()
        options = []
        for pod, (cpu, memory) in self.left[node].items():
            relief = min(cpu / cpu_room, cpu_excess) + min(memory / memory_room, memory_excess)
            if relief and pod not in self.objections:
                options.append((-relief, max(cpu / cpu_room, memory / memory_room), pod))
        if not options:
            return None
        _, share, pod = min(options)
        return -share, node, pod

    def _try(self, node: int, pod: int) -> None:
        about, size, cordon = self._demand.pods[pod], self.left[node][pod], False
        objection = self._budgets.why_it_stays(about) or self.futures.objection(pod, size, cordon=False)
        if objection == RETURNS and self._options.by == "usage":
            objection, cordon = self.futures.objection(pod, size, cordon=True), True
        if objection:
            self.objections[pod] = objection
            return
        self._budgets.spend(about)
        del self.left[node][pod]
        destination = self._nodes[self.futures.move(pod, size, cordon=cordon)].name
        self.moves.append(
            Move(
                about.namespace, about.name, about.uid, about.workload, about.node, destination, cordon, *size
            )
        )
