"""Splitting a section's workloads between tainted groups, each of the one type that suits its pods.

Small pods scatter over every node that they may use, so a huge one that arrives late finds none free.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import combinations
from math import ceil, inf
from typing import NamedTuple

import numpy as np

from monitoring.kube.pods import Ref
from recommendations.planners.rightscale.bound import Floats
from recommendations.planners.rightscale.fleet import NodeStock
from recommendations.planners.rightscale.market import Market
from recommendations.planners.rightscale.parts import Part, as_mix
from recommendations.planners.rightscale.search import grown
from recommendations.planners.rightscale.shortlist import undominated
from recommendations.planners.rightscale.trials import Effort

_QUICK_ENDINGS, _FINAL_ENDINGS = 80, 700
_DIVISIONS = (1, 2, 3, 4, 6, 8, 12)
_SMALL_POD_WASTE, _NEVER = 1.08, 1e9
_SHARED = 0  # the unit that holds every workload that can't be patched


@dataclass(frozen=True)
class Share:
    """Some units on nodes of one type."""

    units: frozenset[int]
    offer: int
    count: int
    cost: float


class Move(NamedTuple):
    old: list[Share]
    new: list[tuple[frozenset[int], int]]  # units and their offer
    key: Hashable  # the same for moves that are much alike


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
        self._in_vain = Counter[Hashable]()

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
        final = [self._size(share.units, share.offer, _FINAL_ENDINGS, share.count) for share in shares]
        return [share for share in final if share] if all(final) else []

    def _slot_costs(self) -> Floats:
        """[unit, offer x division]: what a unit costs on nodes cut into so many equal slots.

        Pods that each fit one slot can't block each other, so this holds in any order.
        """
        market = self._market
        fitting = market.slots[:, self._offers]
        shares = [np.where(fitting >= division, 1 / division, _NEVER) for division in _DIVISIONS]
        # Many small pods share a node with little waste, whatever their sizes.
        shares[-1] = np.where(fitting >= _DIVISIONS[-1], _SMALL_POD_WASTE / np.maximum(fitting, 1), _NEVER)
        per_pod = np.hstack(shares) * np.tile(market.prices[self._offers] + 1e-6, len(_DIVISIONS))
        return np.array([per_pod[market.kind_of[pods]].sum(axis=0) for pods in self._pods])

    def _first_split(self, max_groups: int) -> list[Share]:
        """Choose types one at a time, and swap them while that helps, by the estimate alone."""
        costs, offers = self._slot_costs(), self._offers * len(_DIVISIONS)
        # Each group wastes part of a node.
        rounding = self._market.prices[offers] * (0.5 + (self._market.headroom > 0))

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
                members[chosen[choice]].add(unit)
        shares = [self._quick(frozenset(units), offers[choice]) for choice, units in members.items()]
        return [share for share in shares if share] if all(shares) else []

    def _quick(self, units: frozenset[int], offer: int) -> Share | None:
        if (units, offer) not in self._sized:
            self._sized[units, offer] = (
                self._size(units, offer, _QUICK_ENDINGS) if units else Share(units, offer, 0, 0)
            )
        return self._sized[units, offer]

    def _size(self, units: frozenset[int], offer: int, endings: int, at_least: int = 0) -> Share | None:
        part = self.part(units)
        if not self._market.slots[part.kinds, offer].all():
            return None
        mix = grown(part, ((offer, max(at_least, part.least_count(offer))),), endings // part.endings, 0.005)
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
        for move in self._moves(shares, max_groups):
            floor = sum(self._floor(*target) for target in move.new)
            if floor < sum(share.cost for share in move.old) - 1e-9:
                moves.append((floor - sum(self._floor(share.units, share.offer) for share in move.old), move))
        # What didn't help before probably won't now.
        for _, move in sorted(moves, key=lambda item: (self._in_vain[item[1].key], round(item[0], 9))):
            if not self._effort.is_below(limit):
                break
            if found := self._cheaper(move):
                return [share for share in (*shares, *found) if share.units and share not in move.old]
            self._in_vain[move.key] += 1
        return None

    def _cheaper(self, move: Move) -> list[Share] | None:
        """The largest group is sized only if it holds at the most that it may cost."""
        *others, (units, offer) = sorted(move.new, key=lambda new: sum(len(self._pods[u]) for u in new[0]))
        shares = [share for target in others if (share := self._quick(*target))]
        left = sum(share.cost for share in move.old) - sum(share.cost for share in shares) - 1e-9
        most, part = int(left / max(self._market.prices[offer], 1e-9)), self.part(units)
        if len(shares) < len(others) or not part.holds(
            as_mix([(offer, most)]), _QUICK_ENDINGS // part.endings
        ):
            return None
        fewer = most
        while fewer > most - 3 and part.holds(as_mix([(offer, fewer - 1)]), _QUICK_ENDINGS // part.endings):
            fewer -= 1
        last = self._quick(units, offer) if fewer == most - 3 else None
        count = min(fewer, last.count) if last else fewer
        return [*shares, Share(units, offer, count, part.cost(((offer, count),)))]

    def _moves(self, shares: list[Share], max_groups: int) -> Iterator[Move]:
        for share in shares:
            for offer in sorted(self._offers, key=lambda offer: self._floor(share.units, offer))[:4]:
                if offer != share.offer:
                    yield Move([share], [(share.units, offer)], (share.offer, offer))
            for moved in dict.fromkeys((*(frozenset([unit]) for unit in sorted(share.units)), share.units)):
                rest = share.units - moved, share.offer
                for other in shares:
                    if other is not share:
                        yield Move(
                            [share, other], [rest, (other.units | moved, other.offer)], (moved, other.offer)
                        )
                if len(shares) < max_groups and rest[0]:
                    costs = self._nodes[list(moved)].sum(axis=0) * self._market.prices[self._offers]
                    offer = self._offers[int(costs.argmin())]
                    yield Move([share], [rest, (moved, offer)], (moved, offer))
