"""Pods that share their nodes with no others, and whether a mix of types holds them."""

from collections.abc import Iterable
from functools import cached_property
from math import inf, sqrt

import numpy as np
from msgspec.structs import replace

from monitoring.kube.nodes import HOSTNAME_LABEL
from recommendations.planners.rightscale.fleet import NodeStock
from recommendations.planners.rightscale.market import Market, slots
from recommendations.planners.rightscale.plan import Group
from recommendations.planners.rightscale.trials import Effort, Load, Trial
from recommendations.scheduler.kernel.layout import Ints
from recommendations.scheduler.shapes import Shape

Mix = tuple[tuple[int, int], ...]  # offers and their counts, by offer
# The share of orders that a mix may fail in, of the 1% that the whole cluster may. A part of few pods gets
# more of it, since it pays most for safety.
_TOLERATED, _TOLERATED_IF_SMALL = 0.002, 0.004
_EVIDENCE = 3  # failures to wait for, so as to tell a near miss from a hopeless mix


def as_mix(counts: Iterable[tuple[int, int]]) -> Mix:
    merged: dict[int, int] = {}
    for offer, count in counts:
        if count > 0:
            merged[offer] = merged.get(offer, 0) + count
    return tuple(sorted(merged.items()))


def _keeps_apart(shape: Shape) -> bool:
    return bool(shape.spec.host_ports) or any(
        term.topology_key == HOSTNAME_LABEL
        and not (term.namespaces or term.namespace_selector or term.mismatch_label_keys)
        and term.selector is not None
        and term.selector.matches(shape.labels)
        for term in shape.spec.required_anti_affinity
    )


class Part:
    """All of a section's pods, or those of one dedicated group."""

    def __init__(
        self, market: Market, pods: Ints, effort: Effort, stock: NodeStock, every_zone: bool = True
    ) -> None:
        self.market, self.pods, self.effort = market, pods, effort
        self.base: Mix = ()  # committed nodes, which every mix comes on top of
        self.need = market.need(pods)
        self.kinds, self.replicas = np.unique(market.kind_of[pods], return_counts=True)
        self.spare = int(market.headroom > 0)
        zones = len(market.zones) if every_zone or self._has_rules else 1
        self.least_nodes = max(zones, self._most_kept_apart() + self.spare)
        self._stock = stock
        self._load = Load(market.demand, pods, market.daemons, bool(self.spare), effort)
        self._seeds: list[
            int
        ] = []  # orders that broke one mix are likely to break the next, so they go first
        self._failures: dict[Mix, dict[int, int]] = {}  # how many endings failed, by seed
        self._rejected: set[Mix] = set()
        self._risks: dict[Mix, float] = {}
        self.endings = min(10, 1 + len(pods) // 150)

    def _most_kept_apart(self) -> int:
        """The most replicas of one workload that each need a node of their own."""
        demand = self.market.demand
        shapes, replicas = np.unique(demand.arrays.shape_of[self.pods], return_counts=True)
        counts = zip(shapes.tolist(), replicas.tolist(), strict=True)
        return max((count for shape, count in counts if _keeps_apart(demand.shapes[shape])), default=1)

    @cached_property
    def _has_rules(self) -> bool:
        """Whether anything but room can keep one of these pods off a node that suits it."""
        demand = self.market.demand
        shapes = demand.arrays.shapes[demand.arrays.shape_of[self.pods]]
        tied_to_zones = not self.market.zones_allowed[self.kinds].all()
        return tied_to_zones or bool((shapes["required"] < shapes["soft_spread"]).any())

    @cached_property
    def _zone_weights(self) -> list[float]:
        """Each zone's share of the demand, which zonal volumes can tilt."""
        allowed = self.market.zones_allowed[self.kinds]
        load = (self.market.sizes[self.kinds] / np.maximum(self.need, 1)).max(axis=1) * self.replicas
        weights: list[float] = (
            (load @ (allowed / allowed.sum(axis=1, keepdims=True)) + 1e-9).round(9).tolist()
        )
        return weights

    def cost(self, mix: Mix) -> float:
        return sum(self.market.offers[offer].usd_per_hour * count for offer, count in mix)

    @cached_property
    def _shares(self) -> list[list[float]]:
        """[resource][offer]: how much of the need one node meets."""
        asked = self.need > 0
        shares: list[list[float]] = (self.market.usable[:, asked] / self.need[asked]).T.tolist()
        return shares

    def spare_shares(self, mix: Mix) -> list[float]:
        """For each resource, what the mix and the base have beyond the need, as a share of it."""
        nodes = self.base + mix
        return [sum([shares[offer] * count for offer, count in nodes]) - 1 for shares in self._shares]

    def has_enough(self, mix: Mix) -> bool:
        nodes = sum([count for _, count in self.base + mix])
        return nodes >= self.least_nodes and min(self.spare_shares(mix)) > -1e-12

    def build_on(self, committed: Mix) -> None:
        self.base += committed
        self._failures, self._rejected = {}, set()

    def least_count_by_totals(self, offer: int) -> int:
        return int(np.ceil((self.need / np.maximum(self.market.usable[offer], 1e-9)).max()))

    def least_count(self, offer: int) -> int:
        """No fewer nodes of this one type could hold the pods."""
        by_slots = (self.replicas / np.maximum(self.market.slots[self.kinds, offer], 1e-9)).max()
        return max(self.least_nodes, self.least_count_by_totals(offer), int(np.ceil(by_slots)) + self.spare)

    def sure_count(self, offer: int) -> int | None:
        """This many nodes of one type hold the pods in any order: each has a slot for the largest."""
        market = self.market
        if self._has_rules or not market.slots[self.kinds, offer].all():
            return None
        each = slots(market.sizes[self.kinds].max(axis=0, keepdims=True), market.free[[offer]])[0, 0]
        return max(self.least_count(offer), int(np.ceil(len(self.pods) / each)) + self.spare)

    def groups(self, mix: Mix) -> list[Group]:
        """The mix and the base. Each group is spread evenly, and its odd nodes go where there is least."""
        market, weights = self.market, self._zone_weights
        size = {
            offer: max(1e-9, min(shares[offer] for shares in self._shares)) for offer, _ in self.base + mix
        }
        even = min(weights) / sum(weights)
        filled, groups = [0.0] * len(weights), []
        for offer, count in sorted(self.base + mix, key=lambda item: -size[item[0]]):
            each = int(count * even + 1e-6)
            counts, filled = [each] * len(weights), [amount + each * size[offer] for amount in filled]
            for _ in range(count - each * len(weights)):
                # With equal weights, no zone gets a second odd node of a group.
                open_zones = (
                    z
                    for z, weight in enumerate(weights)
                    if counts[z] < count * weight / sum(weights) - 1e-6 or not filled[z]
                )
                zone = min(open_zones, key=lambda z: (round(filled[z] / weights[z], 9), -weights[z]))
                counts[zone] += 1
                filled[zone] += size[offer]
            zones = {zone: count for zone, count in zip(market.zones, counts, strict=True) if count}
            groups.append(replace(market.offers[offer], zones=zones))
        return groups

    def has_tried(self, mix: Mix) -> bool:
        return mix in self._failures or mix in self._rejected

    def reject(self, mix: Mix) -> None:
        self._rejected.add(mix)

    def holds(self, mix: Mix, orders: int) -> bool:
        """Whether so many arrival orders leave pods over no more often than is tolerated."""
        if mix in self._rejected or not self.could_hold(mix):
            self._rejected.add(mix)
            return False
        failures = self._failures.setdefault(mix, {})
        if len(mix) == 1 and mix[0][1] >= (self.sure_count(mix[0][0]) or inf) and not self.base:
            return True
        self._seeds += range(len(self._seeds), orders)
        seeds, tolerated = (
            self._seeds[:orders],
            int(orders * (_TOLERATED * self.endings + _TOLERATED_IF_SMALL)),
        )
        failed, left_over = sum(failures.values()), 0
        if failed <= tolerated and (untried := [seed for seed in seeds if seed not in failures]):
            trial = Trial(self._load, self._stock.cells(self.groups(mix)))
            for seed, lefts in trial.outcomes(untried, self.endings):
                failures[seed] = len(lefts)
                failed, left_over = failed + len(lefts), left_over + sum(map(len, lefts))
                if lefts and failed <= tolerated + 1:
                    self._seeds.remove(seed)
                    self._seeds.insert(0, seed)
                if failed > max(tolerated, _EVIDENCE):
                    break
            self._risks[mix] = sqrt(failed * max(failed, left_over)) / (len(failures) * self.endings)
        return failed <= tolerated

    def risk(self, mix: Mix) -> float:
        """How badly a tried mix did. It grows with both the orders that failed and the pods left over."""
        return self._risks.get(mix, inf if mix in self._rejected else 0.0)

    def could_hold(self, mix: Mix) -> bool:
        if not self.has_enough(mix):
            return False
        offers, counts = zip(*self.base, *mix, strict=True)
        room = self.market.slots[np.ix_(self.kinds, offers)]
        return bool((room @ counts - self.spare * room.max(axis=1) >= self.replicas).all())
