"""The simulator: compile pods into a `Demand`, pair it with nodes, and start as many runs as needed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitoring.kube.constraints import Taint
from monitoring.kube.nodes import Node
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.kernel import cycle, layout
from recommendations.scheduler.kernel.layout import NOWHERE, Codes, Flags, Ints, SmallInts
from recommendations.scheduler.node_tables import count_domains, tabulate

Indices = Sequence[int] | SmallInts | Ints


class Ranking(NamedTuple):
    """What every node makes of one pod."""

    refusals: Codes  # [node]
    nodes: SmallInts  # those that accept it, in the order of the search
    scores: Ints  # in the order of `nodes`

    @property
    def best(self) -> SmallInts:
        """The nodes that tie for the top score. The scheduler takes one of them at random."""
        best: SmallInts = self.nodes[self.scores == self.scores.max(initial=0)]
        return best

    def could_choose(self, unwanted: Flags, limit: int) -> bool:
        """Whether a search that scores any `limit` successive nodes might end on one of these."""
        rivals = self.scores[unwanted[self.nodes]]
        if not len(rivals):
            return False
        better = np.flatnonzero(self.scores > rivals.max())
        if not len(better):
            return True
        longest_gap = max(better[0] + len(self.nodes) - better[-1], (better[1:] - better[:-1]).max(initial=0))
        return bool(longest_gap > limit)


class Simulator:
    """A demand on one set of nodes, by default its snapshot's. A node is its index in `nodes`.

    Each of `daemons` (see `daemon_pods`) starts with a copy on every node that its rules allow, except
    on the first `existing` nodes, which have their own.
    """

    def __init__(
        self,
        demand: Demand,
        nodes: Sequence[Node] | None = None,
        daemons: Sequence[int] = (),
        existing: int = 0,
    ) -> None:
        self.demand = demand
        self.nodes = demand.snapshot.nodes if nodes is None else nodes
        self.node_index = {node.name: index for index, node in enumerate(self.nodes)}
        self.arrays = tabulate(demand, self.nodes, daemons)
        # Keeping the run would make a cycle, which holds the snapshot until the collector comes by.
        self._empty = self._blank_state()
        run = Run(self, self._empty)
        for pod in daemons:
            profile = demand.arrays.shapes[demand.shape(pod)]["profile"]
            hosts = existing + np.flatnonzero(self.arrays.refusals[profile, existing:] == layout.ACCEPTED)
            run.hold(np.full(len(hosts), pod), hosts, 1)

    @cached_property
    def names(self) -> NDArray[np.object_]:
        return np.array([node.name for node in self.nodes], object)

    @cached_property
    def nodes_by_taints(self) -> dict[tuple[Taint, ...], Flags]:
        having: dict[tuple[Taint, ...], Flags] = defaultdict(lambda: np.zeros(len(self.nodes), np.bool_))
        for index, node in enumerate(self.nodes):
            having[node.taints][index] = True
        return having

    def search_limit(self, pod: int) -> int:
        """How many of the nodes that accept this pod its scheduler scores."""
        return int(self.arrays.search_limit[self.demand.arrays.shapes["policy"][self.demand.shape(pod)]])

    def start(self, seed: int = 0) -> "Run":
        """A run on empty nodes. Runs share nothing that changes, so each may have its own thread."""
        return Run(self, self._empty).copy(seed)

    def as_it_is(self, seed: int = 0, without: Iterable[int] = ()) -> "Run":
        """A run with every pod on the node that it names, but for those left out."""
        run, pods = self.start(seed), self.demand.pods
        hosts = np.array([self.node_index.get(pod.node, NOWHERE) for pod in pods], np.int32)
        hosts[list(without)] = NOWHERE
        bound = np.flatnonzero(hosts != NOWHERE)
        run.bind(bound, hosts[bound])
        for pod in bound.tolist():
            if pods[pod].delete_by:
                run.terminate(pod)
        return run

    def _blank_state(self) -> layout.State:
        count, starts = len(self.nodes), self.arrays.group_start
        return layout.State(
            node_of=np.full(len(self.demand.pods), NOWHERE, np.int32),
            requested=np.zeros_like(self.arrays.allocatable),
            closed=np.full(count, layout.ACCEPTED, np.uint8),
            sized=np.full((layout.CACHED_SIZES + 1, count), layout.STALE, np.int32),
            hosts=np.zeros(starts[-1], np.int32),
            host_counts=np.zeros(starts[-1], np.int32),
            group_length=np.zeros(len(starts), np.int32),
            search_start=np.zeros(1, np.int64),
            random=np.zeros(1, np.uint64),
        )


class Run:
    """Where the pods are in one imagined history."""

    def __init__(self, simulator: Simulator, state: layout.State, terminating: Iterable[int] = ()) -> None:
        self.simulator = simulator
        self.demand = simulator.demand
        self.state = state
        self.node_of = state.node_of  # [pod]; NOWHERE until placed
        self.terminating = set(terminating)
        count = len(simulator.nodes)
        self._arrays = self.demand.arrays, simulator.arrays, state
        self._work = layout.Work(
            refusals=np.empty(count, np.uint8),
            candidates=np.empty(count, np.uint32),
            scores=np.empty(count, np.int64),
            unscored=np.empty(count, np.uint32),
            points=np.empty(count, np.int64),
            weights=np.empty(count, np.int64),
            raw=np.empty(count, np.float64),
            tally=np.zeros(count + 1, np.int64),
        )

    def copy(self, seed: int | None = None) -> "Run":
        """An independent run from here on. A seed gives it its own tie-breaks and start of the search."""
        state = layout.State._make(array.copy() for array in self.state)
        run = Run(self.simulator, state, self.terminating)
        if seed is not None:
            run.reseed(seed)
        return run

    def reseed(self, seed: int) -> None:
        state = self.state
        state.random[:] = np.random.SeedSequence(seed).generate_state(1, np.uint64)
        state.search_start[:] = int(state.random[0]) % max(1, len(state.closed))

    def free(self, resource: str) -> Ints:
        """Allocatable less requested on each node, for one of `demand.resources`."""
        column = self.demand.resources.index(resource, layout.CPU_COLUMN)
        return self.simulator.arrays.allocatable[:, column] - self.state.requested[:, column]

    def schedule(self, pods: Indices, stop_early: bool = False) -> SmallInts:
        """Place pods that have no node, in this order, and return those left without one.

        Like the real scheduler, it tries those again for as long as others get placed. `stop_early`
        ends the run at the first pod that no later one can help; the untried pods are returned too.
        """
        queue = np.ascontiguousarray(pods, np.int32)
        while True:
            gave_up = not cycle.schedule(*self._arrays, self._work, queue, stop_early)
            waiting: SmallInts = queue[self.node_of[queue] == NOWHERE]
            if gave_up or len(waiting) in (0, len(queue)):
                return waiting
            queue = waiting

    def rank(self, pod: int, weights: Ints | None = None) -> Ranking:
        """Filter and score every node, changing nothing. `weights` replace the policy's."""
        (pods, nodes, state), work = self._arrays, self._work
        if weights is not None:
            pods = pods._replace(weights=np.tile(weights, (len(pods.weights), 1)))
            state = state._replace(sized=np.full_like(state.sized, layout.STALE))
        found = cycle.rank(pods, nodes, state, work, self.demand.shape(pod), len(work.refusals))
        return Ranking(
            work.refusals.copy(), work.candidates[:found].astype(np.int32), work.scores[:found].copy()
        )

    def hold(self, pods: Indices, nodes: Indices, change: int) -> None:
        """Add or take away what these pods hold on these nodes, without recording where they are."""
        shapes = self.demand.arrays.shape_of[np.asarray(pods, np.intp)]
        cycle.hold_all(*self._arrays, shapes, np.ascontiguousarray(nodes, np.int32), change, change)

    def bind(self, pods: Indices, nodes: Indices) -> None:
        """Put pods that have no node on these nodes, whether they fit or not."""
        self.hold(pods, nodes, 1)
        self.node_of[np.asarray(pods, np.intp)] = nodes

    def remove(self, pods: Indices) -> None:
        """Take placed pods off their nodes."""
        for pod in self.terminating.intersection(pods):
            self.terminate(pod, False)
        indices = np.asarray(pods, np.intp)
        self.hold(indices, self.node_of[indices], -1)
        self.node_of[indices] = NOWHERE

    def terminate(self, pod: int, terminating: bool = True) -> None:
        """A terminating pod keeps its room and its affinity, but no longer counts towards a spread."""
        if terminating != (pod in self.terminating):
            self.terminating ^= {pod}
            shape, node = self.demand.arrays.shape_of[pod : pod + 1], self.node_of[pod : pod + 1]
            cycle.hold_all(*self._arrays, shape, node, 0, -1 if terminating else 1)

    def replace(self, pod: int, *, overlap: bool, onto: int | None = None) -> int:
        """Evict a placed pod, and return the node of its replacement, which takes over its index.

        With `overlap`, the old pod still holds its room while the scheduler decides. `onto` overrules that.
        """
        shape, old = self.demand.arrays.shape_of[pod : pod + 1], self.node_of[pod : pod + 1].copy()
        cycle.hold_all(*self._arrays, shape, old, 0 if overlap else -1, -1)
        self.node_of[pod] = NOWHERE
        if onto is None:
            cycle.schedule(*self._arrays, self._work, np.array([pod], np.int32), False)
        else:
            self.bind([pod], [onto])
        if overlap:
            cycle.hold_all(*self._arrays, shape, old, -1, 0)
        return int(self.node_of[pod])

    def rank_replacement(self, pod: int, *, overlap: bool) -> Ranking:
        """What `replace` would choose from, changing nothing."""
        shape, old = self.demand.arrays.shape_of[pod : pod + 1], self.node_of[pod : pod + 1]
        room = 0 if overlap else 1
        cycle.hold_all(*self._arrays, shape, old, -room, -1)
        ranking = self.rank(pod)
        cycle.hold_all(*self._arrays, shape, old, room, 1)
        return ranking

    def pods_on(self, node: int) -> list[int]:
        return np.flatnonzero(self.node_of == node).tolist()

    def hide_from_spread(self, hidden: Flags) -> None:
        """Until the next call, topology spread takes no account of these nodes. Copies don't inherit this."""
        pods, nodes = self.demand.arrays, self.simulator.arrays
        in_scope = nodes.in_scope.copy()
        in_scope[1:] &= ~hidden  # the first scope is that of affinity and ports
        in_scope[self.demand.rules.minding_taints] &= self.state.closed != layout.LOST
        domains = count_domains(self.demand, nodes.domains, in_scope)
        self._arrays = pods, nodes._replace(in_scope=in_scope, scope_domains=domains), self.state

    def lose(self, nodes: Indices) -> None:
        """As in an outage, they stay listed, with a taint. Only a spread that honours taints forgets them."""
        self.close(nodes, layout.LOST)
        if self.demand.rules.minding_taints:
            self.hide_from_spread(np.zeros(len(self.state.closed), np.bool_))

    @contextmanager
    def without(self, nodes: list[int], pods: list[int]) -> Iterator[None]:
        """Loses nodes and the pods on them for a while, which costs less than a copy of a large cluster."""
        arrays, closed, hosts = self._arrays, self.state.closed[nodes], self.node_of[pods]
        terminating = self.terminating.intersection(pods)
        self.remove(pods)
        self.lose(nodes)
        yield
        self._arrays, self.state.closed[nodes] = arrays, closed
        self.bind(pods, hosts)
        for pod in terminating:
            self.terminate(pod)

    def close(self, nodes: Indices, why: int = layout.CORDONED) -> None:
        """Refuse new pods on these nodes; `layout.ACCEPTED` opens them again."""
        self.state.closed[np.asarray(nodes, np.intp)] = why
