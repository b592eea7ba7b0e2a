"""A search over mixes of instance types, with the simulator as the judge.

A mix that fails shows it within a few orders, and one that holds costs all of them. So the search explores
with few orders, and then looks for a mix that holds in many by raising the price from below.
"""

import random
from collections.abc import Sequence
from math import ceil

from recommendations.planners.rightscale import shortlist
from recommendations.planners.rightscale.parts import Mix, Part, as_mix
from recommendations.planners.rightscale.trials import run_effort

_ELITES = 6  # the cheapest mixes of different types, from which new ones are bred
_PATIENCE_PER_OFFER = 30  # mixes tried in vain before a stage gives up
_FIRST_RAISE, _LAST_RAISE = 0.001, 0.25


def grown(part: Part, mix: Mix, orders: int, precision: float = 0.0) -> Mix | None:
    """About the smallest multiple of a mix that holds; None if a node for every pod doesn't help."""
    nodes = sum(count for _, count in mix)

    def with_more(extra: int) -> Mix:
        return as_mix((offer, count + ceil(extra * count / nodes)) for offer, count in mix)

    too_few, extra = -1, 0
    while not part.holds(with_more(extra), orders):
        if extra > (len(part.pods) + 2) * len(part.market.zones):
            return None
        too_few, extra = extra, max(2 * extra, 1, int(nodes * precision))
    while extra - too_few > max(1, (nodes + extra) * precision):
        middle = (extra + too_few) // 2
        too_few, extra = (too_few, middle) if part.holds(with_more(middle), orders) else (middle, extra)
    return with_more(extra)


class Search:
    def __init__(self, part: Part, max_groups: int, effort: float) -> None:
        self.part, self.max_groups, self.effort = part, max_groups, effort
        self.best: Mix | None = None
        self.orders = 0  # how many `best` has held in
        self._for_sale = shortlist.undominated(part.market)
        self._offers = shortlist.shortlist(part, self._for_sale) if self._for_sale else []
        self._elites: list[Mix] = []
        self._random = random.Random(0)

    def begin(self, known: Sequence[Mix] = ()) -> None:
        """Find some mix that holds, from single types and `known` mixes."""
        part = self.part
        if part.base and part.holds((), 100):
            self.best = ()
            return
        alone = shortlist.best_alone(part, self._for_sale)[:2]
        starts: list[Mix] = [((offer, 1 if part.base else part.least_count(offer)),) for offer in alone]
        if not starts and self._for_sale:
            starts = [as_mix((offer, 1) for offer in shortlist.covering(part, self._for_sale))]
        self.orders = 4
        for start in starts:
            self._keep(grown(part, start, self.orders, 0.03))
        for mix in known:
            if part.holds(mix, self.orders):
                self._keep(mix)

    def improve(self) -> None:
        if not self.best:
            return
        runs = self.effort / self._run_effort()
        self._require(min(40, max(4, int(runs / 150))), 0.02)
        self._explore(0.5, wide=True)
        self._require(min(600, max(30, int(runs / 12))), 0.25)
        self._explore(0.15, wide=False)

    def tighten(self) -> None:
        """The best mix failed elsewhere: find one that is a little safer."""
        if self.best:
            self.part.reject(self.best)
            self._require(self.orders * 3 // 2, 0.08)

    def _run_effort(self) -> int:
        return run_effort(len(self.part.pods), sum(count for _, count in self.part.base + (self.best or ())))

    def _keep(self, mix: Mix | None) -> bool:
        """Note a mix that holds, and say whether it is the best so far."""
        if mix is None:
            return False
        cost = self.part.cost
        by_types = {
            tuple(offer for offer, _ in m): m for m in sorted([*self._elites, mix], key=cost, reverse=True)
        }
        self._elites = sorted(by_types.values(), key=cost)[:_ELITES]
        if better := self.best is None or cost(mix) < cost(self.best):
            self.best = mix
        return better

    def _explore(self, share: float, wide: bool) -> None:
        """Look for cheaper mixes. A wide look also takes dearer ones of other types, to breed from."""
        part, in_vain = self.part, 0
        limit = part.effort.spent + share * self.effort
        while self.best and part.effort.is_below(limit) and in_vain < _PATIENCE_PER_OFFER * len(self._offers):
            cheapest = part.cost(self.best)
            dearest = min(part.cost(self._elites[-1]), cheapest * 1.05) if wide else cheapest
            price = self._random.uniform(cheapest, max(cheapest, dearest)) * (
                1 - 0.02 * self._random.random() ** 3
            )
            mix = self._propose(price)
            in_vain = 0 if mix and part.holds(mix, self.orders) and self._keep(mix) else in_vain + 1

    def _require(self, orders: int, share: float) -> None:
        """Make `best` a mix that holds in this many orders."""
        part, before = self.part, self.best
        self.orders = max(orders, self.orders)
        if not before or part.holds(before, self.orders):
            return
        affordable = share * self.effort / (5 * self._run_effort() + 30_000)
        attempts = int(min(_PATIENCE_PER_OFFER * len(self._offers), max(10, affordable)))
        waiting = list(self._elites)
        for attempt in range(attempts):
            price = part.cost(before) * (
                1 + _FIRST_RAISE * (_LAST_RAISE / _FIRST_RAISE) ** (attempt / attempts)
            )
            mix = waiting.pop(0) if waiting and part.cost(waiting[0]) <= price else self._propose(price)
            if mix and part.holds(mix, self.orders):
                break
            if not part.effort.is_below(float("inf")):
                mix = None
                break
        else:
            mix = None
        self.best = None
        self._keep(mix or grown(part, before, self.orders, 0.01))

    def _propose(self, price: float) -> Mix | None:
        """An untried mix under this price: of a few, the one whose scarcest resource is most plentiful."""
        part, entrants = self.part, self._random.choice((2, 8, 32))
        part.effort.spent += 600 * entrants
        mixes = (
            self._bought(self._mutated(self._random.choice(self._elites)), price) for _ in range(entrants)
        )
        return max((mix for mix in mixes if mix and not part.has_tried(mix)), key=part.plenty, default=None)

    def _mutated(self, mix: Mix) -> dict[int, float]:
        """What to spend on each offer, relative to the others."""
        chance, prices = self._random, self.part.market.offers
        spend = {offer: count * prices[offer].usd_per_hour + 1e-9 for offer, count in mix}
        for _ in range(chance.choice((1, 1, 2, 3))):
            source = chance.choice(list(spend))
            target = chance.choice(self._offers if chance.random() < 0.6 else list(spend))
            full = target not in spend and len(spend) >= self.max_groups
            moved = spend[source] * (1 if full or chance.random() < 0.25 else chance.random() ** 2)
            spend[source] -= moved
            spend[target] = spend.get(target, 0) + moved
            spend = {offer: amount for offer, amount in spend.items() if amount > 0}
        return spend

    def _bought(self, spend: dict[int, float], price: float) -> Mix:
        """Whole nodes for just under the price. The cheapest type takes up what rounding leaves."""
        offers, shares = self.part.market.offers, sum(spend.values())
        left, counts = price * (1 - 1e-9), []
        for offer in sorted(spend, key=lambda offer: -offers[offer].usd_per_hour):
            each = max(offers[offer].usd_per_hour, 1e-9)
            count = min(
                int(left / each), round(left * spend[offer] / shares / each), 2 * len(self.part.pods) + 9
            )
            counts.append((offer, count))
            left, shares = left - count * each, max(shares - spend[offer], 1e-12)
        return as_mix(counts)
