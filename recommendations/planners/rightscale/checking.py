"""The whole cluster on a whole fleet: the test that every plan must pass, and the cure when it doesn't."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from msgspec.structs import replace

from monitoring.kube.pods import Pod, PodSpec, Ref
from recommendations.planners.rightscale.bound import Floats
from recommendations.planners.rightscale.fleet import NodeStock, accepting, new_node
from recommendations.planners.rightscale.inventory import Inventory, workload_name
from recommendations.planners.rightscale.market import free_room, slots
from recommendations.planners.rightscale.patches import dedicated_spec
from recommendations.planners.rightscale.plan import Group, NoPlanError
from recommendations.planners.rightscale.trials import Effort, Load, Trial
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.explain import refusals
from recommendations.scheduler.kernel.layout import CPU_COLUMN
from recommendations.scheduler.simulator import Simulator

# A fleet passes once it has been through ORDERS, and ORDERS_PER_FAILURE more for each failure but the first.
ORDERS, ORDERS_PER_FAILURE, _MOST_FAILURES = 300, 100, 6
_FIRST_SEED = 1_000_000  # apart from the orders that the search has seen
_MOST_CURES = 40

Home = tuple[str, str]  # a section, and a dedicated name or ""


@dataclass(frozen=True)
class Outcome:
    tried: int
    failures: list[list[int]]  # the pods left over in each order that failed
    holds: bool


class ClusterCheck:
    def __init__(
        self, inventory: Inventory, dedicated: Mapping[Ref, str], headroom: float, effort: Effort
    ) -> None:
        self._headroom = headroom
        self._homes: list[Home] = [
            (section.key, dedicated.get(pod.workload, ""))
            for section in inventory.sections
            for pod in section.pods
        ]
        moving = _patched([pod for section in inventory.sections for pod in section.pods], dedicated)
        kept = inventory.kept_pods
        self._demand = Demand(inventory.snapshot, [*moving, *kept, *inventory.daemons], inventory.policies)
        first_daemon = len(moving) + len(kept)
        self._load = Load(
            self._demand,
            np.arange(len(moving)),
            range(first_daemon, len(self._demand.pods)),
            headroom > 0,
            effort,
            inventory.kept_nodes,
            range(len(moving), first_daemon),
        )
        arrays = self._demand.arrays
        self._sizes = arrays.requests[arrays.shape_of[: len(moving)], CPU_COLUMN:].astype(float)
        self._stock = NodeStock()
        self._next_seed = _FIRST_SEED

    def left_over(self, groups: Sequence[Group], seeds: Sequence[int]) -> Iterator[list[int]]:
        """The pods that find no node in each seed's order."""
        for _, failed in Trial(self._load, self._stock.cells(groups)).outcomes(seeds):
            yield failed[0].tolist() if failed else []

    def run(self, groups: Sequence[Group], orders: int = ORDERS) -> Outcome:
        """Every call uses new orders, so that no fleet passes by having been fitted to them."""
        seeds = range(self._next_seed, self._next_seed + orders + _MOST_FAILURES * ORDERS_PER_FAILURE)
        self._next_seed = seeds.stop
        failures: list[list[int]] = []
        for tried, left in enumerate(self.left_over(groups, seeds), 1):
            failures += [left] if left else []
            if len(failures) > min(_MOST_FAILURES, 2 + tried // 80):
                return Outcome(tried, failures, holds=False)
            if tried >= orders + max(0, len(failures) - (orders >= ORDERS)) * ORDERS_PER_FAILURE:
                break
        return Outcome(tried, failures, holds=True)

    def shortfalls(self, groups: Sequence[Group]) -> dict[Home, float]:
        """By what factor each home's nodes must grow to leave the headroom free. It may be below 1."""
        simulator = self._samples([(group, next(iter(group.zones))) for group in groups])
        usable = free_room(simulator) - self._headroom * simulator.arrays.allocatable[:, CPU_COLUMN:]
        supply: dict[Home, Floats] = defaultdict(lambda: np.zeros(self._sizes.shape[1]))
        for group, room in zip(groups, np.maximum(usable, 0), strict=True):
            supply[group.section, group.dedicated] += group.count * room
        members = defaultdict(list)
        for pod, home in enumerate(self._homes):
            members[home].append(pod)
        return {
            home: float((self._sizes[pods].sum(axis=0) / np.where(supply[home], supply[home], np.inf)).max())
            for home, pods in members.items()
        }

    def blamed(self, outcome: Outcome) -> dict[Home, list[int]]:
        """The pods left over, for the homes that failed in most orders."""
        failures = Counter(
            home for left in outcome.failures for home in dict.fromkeys(self._homes[p] for p in left)
        )
        worst = [home for home, count in failures.items() if count == max(failures.values())]
        return {
            home: max(
                ([pod for pod in left if self._homes[pod] == home] for left in outcome.failures), key=len
            )
            for home in (worst if max(failures.values()) > 1 else worst[:1])
        }

    def settle(
        self,
        groups: Sequence[Group],
        new_group: Callable[[Home, Pod], Group],
        orders: int = ORDERS,
        outcome: Outcome | None = None,
    ) -> tuple[list[Group], Outcome]:
        """Add nodes until the fleet passes. `new_group` supplies a type for a pod that fits none of them."""
        groups, cures = list(groups), Counter[Home]()
        while True:
            if outcome is None:
                groups = self._with_headroom(groups)
                outcome = self.run(groups, ORDERS if cures else orders)
            if outcome.holds:
                return groups, outcome
            for home, pods in self.blamed(outcome).items():
                shares = self._sizes[pods] / np.maximum(self._sizes[pods].max(axis=0), 1)
                largest = pods[int(shares.sum(axis=1).argmax())]
                cures[home] += 1
                nodes = sum(group.count for group in groups if (group.section, group.dedicated) == home)
                if cures[home] > _MOST_CURES or nodes > 4 * (self._homes.count(home) + 2) + len(self._homes):
                    raise self._no_plan(groups, largest)
                # Nearly holding takes one more node. Failing again and again takes ever larger steps.
                extra = 1 + int(nodes * min(0.25, 0.004 * 2 ** (cures[home] - 1)))
                groups = self._with_room_for(groups, home, largest, extra, new_group)
            outcome = None

    def _samples(self, cells: Sequence[tuple[Group, str]]) -> Simulator:
        return Simulator(self._demand, [new_node(group, zone) for group, zone in cells], self._load.daemons)

    def _with_headroom(self, groups: list[Group]) -> list[Group]:
        factors = self.shortfalls(groups)
        return [
            _added(group, list(group.zone_labels), ceil(group.count * (factor - 1)), groups)
            if (factor := factors.get((group.section, group.dedicated), 0)) > 1 + 1e-9
            else group
            for group in groups
        ]

    def _with_room_for(
        self,
        groups: list[Group],
        home: Home,
        pod: int,
        extra: int,
        new_group: Callable[[Home, Pod], Group],
    ) -> list[Group]:
        own = [g for g in groups if (g.section, g.dedicated) == home and g.purchase != "committed"]
        if not (cells := self._able(own, pod)):
            group = new_group(home, self._demand.pods[pod])
            groups, cells = [*groups, group], self._able([group], pod)
        if not cells:
            raise self._no_plan(groups, pod)
        group = min((group for group, _ in cells), key=lambda group: group.usd_per_hour)
        zones = [zone for other, zone in cells if other is group]
        return [_added(group, zones, extra, groups) if other is group else other for other in groups]

    def _able(self, groups: Sequence[Group], pod: int) -> list[tuple[Group, str]]:
        cells = [(group, zone) for group in groups for zone in group.zone_labels]
        simulator = self._samples(cells)
        able = accepting(simulator, [pod])[0] & (slots(self._sizes[[pod]], free_room(simulator))[0] > 0)
        return [cells[index] for index in np.flatnonzero(able)]

    def _no_plan(self, groups: Sequence[Group], pod: int) -> NoPlanError:
        run = Trial(self._load, self._stock.cells(groups)).start().copy()
        left = run.schedule(self._load.pods).tolist()
        pod = left[0] if left and pod not in left else pod
        reasons = "; ".join(refusal.reason for refusal in refusals(run, pod)[:2]) if left else ""
        name = workload_name(self._demand.pods[pod])
        return NoPlanError(f"more nodes don't help {name}: {reasons or 'other pods can take its room first'}")


def _added(group: Group, zones: Sequence[str], extra: int, fleet: Sequence[Group]) -> Group:
    """More nodes, each in the zone where its home has fewest."""
    counts, home = Counter(group.zones), Counter[str]()
    for other in fleet:
        if (other.section, other.dedicated) == (group.section, group.dedicated):
            home.update(other.zones)
    for _ in range(extra if group.purchase != "committed" else 0):
        zone = min(zones, key=lambda zone: home[zone])
        counts[zone] += 1
        home[zone] += 1
    return replace(group, zones=dict(sorted(counts.items())))


def _patched(pods: Sequence[Pod], dedicated: Mapping[Ref, str]) -> list[Pod]:
    specs: dict[tuple[int, str], PodSpec] = {}
    patched = []
    for pod in pods:
        if name := dedicated.get(pod.workload):
            if (key := (id(pod.spec), name)) not in specs:
                specs[key] = dedicated_spec(pod.spec, name)
            pod = replace(pod, spec=specs[key])
        patched.append(pod)
    return patched
