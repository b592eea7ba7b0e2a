"""Random arrival orders on a fleet, and the budget that they are paid from."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from math import inf

import numpy as np

from monitoring.kube.nodes import Node
from monitoring.kube.resources import CPU
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.kernel.layout import Ints, SmallInts
from recommendations.scheduler.simulator import Run, Simulator

# Effort is counted in nodes looked at for a pod. Setting up costs as much as this many looks.
_PER_POD, _PER_RUN, _PER_FLEET, _PER_NODE = 15, 5_000, 25_000, 120
_PER_REPORT = 40_000_000
_THREADS = min(4, os.cpu_count() or 1)
_RUNS_ALONE, _BATCH, _WORTH_A_THREAD = 6, 8, 30_000  # most fleets that fail do so at once


@dataclass
class Effort:
    """Counts work, not time, so that the same input gives the same plan. The clock is only a fallback."""

    deadline: float = inf  # by time.monotonic
    spent: int = 0
    watcher: Callable[[], None] | None = None  # called about once a second of work
    ran_out_of_time: bool = field(default=False, init=False)

    def spend(self, amount: int) -> None:
        reports_due = (self.spent + amount) // _PER_REPORT - self.spent // _PER_REPORT
        self.spent += amount
        if reports_due and self.watcher:
            self.watcher()

    def is_below(self, limit: float) -> bool:
        if self.spent < limit and time.monotonic() > self.deadline:
            self.ran_out_of_time = True
        return self.spent < limit and not self.ran_out_of_time


def _ending_length(pods: int) -> int:
    return int(2.5 * pods**0.5)


def run_effort(pods: int, nodes: int, endings: int = 1) -> int:
    placed = pods + (endings - 1) * _ending_length(pods)
    return placed * (_PER_POD + min(nodes, 60 + nodes // 2)) + _PER_RUN + (endings - 1) * _PER_RUN // 2


@dataclass(frozen=True)
class Load:
    """What a fleet must hold."""

    demand: Demand
    pods: Ints
    daemons: Sequence[int]
    spare_node: bool  # whether it must also do so after losing any one node
    effort: Effort
    kept_nodes: Sequence[Node] = ()
    kept_pods: Sequence[int] = ()


class Trial:
    """One fleet. With a spare node, the orders take turns at which nodes are missing."""

    def __init__(self, load: Load, cells: Sequence[Sequence[Node]]) -> None:
        """Each of `cells` holds nodes that are alike."""
        self._load = load
        self._nodes = [*load.kept_nodes, *(node for cell in cells for node in cell)]
        self._losses = [*(_losses(cells) if load.spare_node else ()), set[str]()]
        self._starts: dict[int, Run] = {}

    def outcomes(self, seeds: Sequence[int], endings: int = 1) -> Iterator[tuple[int, list[SmallInts]]]:
        """Each seed, with the pods left over in each ending of its order that fails.

        It is the last pods that fail, so several endings of one order say nearly as much as several orders.
        Long series of long runs use several cores.
        """
        each = run_effort(len(self._load.pods), len(self._nodes), endings)
        alone = _RUNS_ALONE if each > _WORTH_A_THREAD else len(seeds)
        for seed in seeds[:alone]:
            self._load.effort.spend(each)
            yield seed, self._failures(self._start_for(seed), seed, endings)
        if not (rest := seeds[alone:]):
            return
        with ThreadPoolExecutor(_THREADS) as threads:
            for at in range(0, len(rest), _BATCH):
                batch = rest[at : at + _BATCH]
                runs = [
                    threads.submit(self._failures, self._start_for(seed), seed, endings) for seed in batch
                ]
                self._load.effort.spend(each * len(batch))
                yield from zip(batch, [run.result() for run in runs], strict=True)

    def _start_for(self, seed: int) -> Run:
        return self.start(seed % len(self._losses))

    def _failures(self, start: Run, seed: int, endings: int) -> list[SmallInts]:
        chance, run = np.random.default_rng(seed), start.copy(seed)
        order = chance.permutation(self._load.pods)
        if endings == 1:
            return [left] if len(left := run.schedule(order)) else []
        cut = len(order) - _ending_length(len(order))
        waiting = run.schedule(order[:cut])
        lefts = (
            run.copy().schedule(np.append(waiting, chance.permutation(order[cut:]))) for _ in range(endings)
        )
        return [left for left in lefts if len(left)]

    def start(self, loss: int = -1) -> Run:
        """The fleet before any pod arrives; by default with all its nodes. Copy it before use."""
        if loss not in self._starts:
            load = self._load
            nodes = [node for node in self._nodes if node.name not in self._losses[loss]]
            load.effort.spend(_PER_FLEET + _PER_NODE * len(nodes))
            simulator = Simulator(load.demand, nodes, load.daemons)
            run = self._starts[loss] = simulator.start()
            if load.kept_pods:
                run.bind(
                    load.kept_pods, [simulator.node_index[load.demand.pods[p].node] for p in load.kept_pods]
                )
        return self._starts[loss]


def _losses(cells: Sequence[Sequence[Node]]) -> list[set[str]]:
    """Sets of one node from each pool, largest first, that between them take one from every cell."""
    pools: dict[str, list[str]] = {}
    for cell in sorted(filter(None, cells), key=lambda cell: -cell[0].allocatable.get(CPU, 0)):
        pools.setdefault(cell[0].pool, []).append(cell[0].name)
    turns = max(map(len, pools.values()), default=0)
    return [{names[turn % len(names)] for names in pools.values()} for turn in range(turns)]
