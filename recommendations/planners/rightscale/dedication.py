"""Splitting a section's workloads between tainted groups, each of the one type that suits its pods.

Small pods scatter over every node that they may use, so a huge one that arrives late finds none free.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import ceil, inf

import numpy as np

from monitoring.kube.pods import Ref
from recommendations.planners.rightscale.bound import Floats
from recommendations.planners.rightscale.fleet import NodeStock
from recommendations.planners.rightscale.market import Market
from recommendations.planners.rightscale.parts import Part
from recommendations.planners.rightscale.search import grown
from recommendations.planners.rightscale.shortlist import undominated
from recommendations.planners.rightscale.trials import Effort

_QUICK_ORDERS, _FINAL_ORDERS = 12, 600
_SHARED = 0  # the unit that holds every workload that can't be patched


@dataclass(frozen=True)
class Share:
    """Some units on nodes of one type."""

    units: frozenset[int]
    offer: int
    count: int
    cost: float


class Dedication:
    """A *unit* is workloads with pods of the same kinds: they always go to the same group."""

    def __init__(self, market: Market, patchable: set[Ref], effort: Effort, stock: NodeStock) -> None:
        self._market, self._effort, self._stock = market, effort, stock
        by_workload = defaultdict(list)
        for index, pod in enumerate(market.section.pods):
            by_workload[pod.workload].append(index)
        units: dict[frozenset[int], list[int]] = {frozenset(): []}
        for ref, pods in by_workload.items():
            units.setdefault(frozenset(market.kind_of[pods].tolist() if ref in patchable else ()), []).extend(
                pods
            )
        self._pods = [np.array(pods, np.int64) for pods in units.values()]
        self._offers = undominated(market)
        with np.errstate(divide="ignore"):
            nodes = 1 / market.slots[:, self._offers]
        # [unit, offer]: the nodes that a unit would fill if each node held pods of one kind.
        self._nodes: Floats = np.array([nodes[market.kind_of[pods]].sum(axis=0) for pods in self._pods])
        self._needs: Floats = np.array([market.need(pods) for pods in self._pods])
        self._parts: dict[frozenset[int], Part] = {}
        self._sized: dict[tuple[frozenset[int], int], Share | None] = {}

    def part(self, units: frozenset[int]) -> Part:
        if units not in self._parts:
            pods = np.concatenate([self._pods[unit] for unit in sorted(units)])
            self._parts[units] = Part(self._market, pods, self._effort, self._stock, every_zone=False)
        return self._parts[units]

    def stays_shared(self, share: Share) -> bool:
        return _SHARED in share.units

    def split(self, max_groups: int, effort: float) -> list[Share]:
        """The cheapest split found, or an empty list."""
        limit = self._effort.spent + effort
        shares = self._first_split(max_groups)
        while shares and (better := self._improved(shares, max_groups, limit)):
            shares = better
        final = [self._size(share.units, share.offer, _FINAL_ORDERS, share.count) for share in shares]
        return [share for share in final if share] if all(final) else []

    def _first_split(self, max_groups: int) -> list[Share]:
        """Choose types one at a time, and swap them while that helps, by the estimate alone."""
        prices = self._market.prices[self._offers]
        costs = self._nodes * prices
        costs = np.where(np.isfinite(costs), costs, 1e12)
        rounding = prices * (0.5 + (self._market.headroom > 0))  # each group wastes part of a node

        def extended(kept: tuple[int, ...]) -> tuple[float, tuple[int, ...]]:
            so_far = costs[:, kept].min(axis=1, initial=inf)
            totals = np.minimum(costs, so_far[:, None]).sum(axis=0) + rounding + rounding[list(kept)].sum()
            return round(float(totals.min()), 9), (*kept, int(totals.argmin()))

        best: tuple[float, tuple[int, ...]] = extended(())
        while True:
            chosen = best[1]
            bases = [*combinations(chosen, len(chosen) - 1), *([chosen] if len(chosen) < max_groups else [])]
            if (found := min(map(extended, bases)))[0] >= best[0]:
                break
            best = found
        members = defaultdict(set)
        for unit, choice in enumerate(costs[:, chosen].argmin(axis=1).tolist()):
            if len(self._pods[unit]):
                members[self._offers[chosen[choice]]].add(unit)
        shares = [self._quick(frozenset(units), offer) for offer, units in members.items()]
        return [share for share in shares if share] if all(shares) else []

    def _quick(self, units: frozenset[int], offer: int) -> Share | None:
        if (units, offer) not in self._sized:
            self._sized[units, offer] = (
                self._size(units, offer, _QUICK_ORDERS) if units else Share(units, offer, 0, 0)
            )
        return self._sized[units, offer]

    def _size(self, units: frozenset[int], offer: int, orders: int, at_least: int = 0) -> Share | None:
        part = self.part(units)
        if not self._market.slots[part.kinds, offer].all():
            return None
        mix = grown(part, ((offer, max(at_least, part.least_count(offer))),), orders, 0.005)
        return (mix and Share(units, offer, mix[0][1], part.cost(mix))) or None

    def _floor(self, units: frozenset[int], offer: int) -> float:
        """No group of these units on this type costs less."""
        members, market = list(units), self._market
        if not np.isfinite(self._nodes[members, self._offers.index(offer)]).all():
            return inf
        nodes = (self._needs[members].sum(axis=0) / np.maximum(market.usable[offer], 1e-9)).max()
        return float(ceil(nodes) * market.prices[offer])

    def _improved(self, shares: list[Share], max_groups: int, limit: float) -> list[Share] | None:
        """Try the changes that promise most first. Pods of different sizes can fill each other's gaps."""
        moves = []
        for old, new in self._changes(shares, max_groups):
            if (hope := sum(s.cost for s in old) - sum(self._floor(*target) for target in new)) > 1e-9:
                moves.append((self._promise(old, new), hope, old, new))
        for _, _, old, new in sorted(moves, key=lambda move: (-move[0], -move[1])):
            if not self._effort.is_below(limit):
                break
            if found := self._cheaper(new, sum(share.cost for share in old)):
                return [share for share in shares if share not in old] + [
                    share for share in found if share.units
                ]
        return None

    def _promise(self, old: list[Share], new: list[tuple[frozenset[int], int]]) -> float:
        return sum(self._floor(s.units, s.offer) for s in old) - sum(self._floor(*target) for target in new)

    def _cheaper(self, targets: list[tuple[frozenset[int], int]], cost: float) -> list[Share] | None:
        *others, (units, offer) = targets
        shares = [self._quick(*target) for target in others]
        if not all(shares):
            return None
        left = cost - sum(share.cost for share in shares if share) - 1e-9
        most = int(left / max(self._market.prices[offer], 1e-9))
        if most < 1 or not self.part(units).holds(((offer, most),), _QUICK_ORDERS):
            return None
        last = self._quick(units, offer)
        return [share for share in (*shares, last) if share] if last and last.cost < left else None

    def _changes(
        self, shares: list[Share], max_groups: int
    ) -> Iterator[tuple[list[Share], list[tuple[frozenset[int], int]]]]:
        """Shares, with the units and types that could replace them."""
        for share in shares:
            others = [other for other in shares if other is not share]
            for offer in sorted(self._offers, key=lambda offer: self._floor(share.units, offer))[:4]:
                if offer != share.offer:
                    yield [share], [(share.units, offer)]
            for moved in (*(frozenset([unit]) for unit in sorted(share.units)), share.units):
                rest = share.units - moved, share.offer
                for other in others:
                    yield [share, other], [rest, (other.units | moved, other.offer)]
                if len(shares) < max_groups and rest[0]:
                    costs = self._nodes[list(moved)].sum(axis=0) * self._market.prices[self._offers]
                    yield [share], [rest, (moved, self._offers[int(costs.argmin())])]
