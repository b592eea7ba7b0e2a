"""New mixes to try, made by changing good ones."""

import random
from collections.abc import Sequence
from operator import truediv

from recommendations.planners.rightscale.parts import Mix, Part, as_mix

_LITTER, _PICKED = 16, 3
_FRESH, _EVEN = 0.2, 0.3  # shares of the litters; less for many pods, where one node matters little
_EFFORT_PER_MIX = 700


class Breeder:
    def __init__(self, part: Part, offers: Sequence[int], max_groups: int) -> None:
        self._part, self._offers, self._max_groups = part, offers, max_groups
        self._prices = [max(offer.usd_per_hour, 1e-9) for offer in part.market.offers]
        self.random = random.Random(0)

    def litter(self, parents: Sequence[Mix], price: float) -> list[Mix]:
        """A few untried mixes under this price: those with most to spare."""
        part = self._part
        size = self.random.choice((_PICKED * 2, _LITTER, _LITTER * 2))
        part.effort.spend(_EFFORT_PER_MIX * size)
        # Some litters start afresh, and some have the same nodes in every zone: mutations rarely get there.
        fresh = self.random.random() < _FRESH / part.endings
        step = len(part.market.zones) if self.random.random() < _EVEN / part.endings else 1
        spends = (self._fresh() if fresh else self._mutated(self.random.choice(parents)) for _ in range(size))
        mixes = dict.fromkeys(self._bought(spend, price, step) for spend in spends)
        untried = [mix for mix in mixes if mix and not part.has_tried(mix) and part.has_enough(mix)]
        # Pods strand more of one resource than of another. A good parent shows in what proportion.
        spare = [max(share, 1e-9) for share in part.spare_shares(self.random.choice(parents[:3]))]
        wanted = [min(share, 3 * min(spare)) for share in spare]
        return sorted(untried, key=lambda mix: -min(map(truediv, part.spare_shares(mix), wanted)))[:_PICKED]

    def with_one_more(self, mix: Mix) -> list[Mix]:
        """The mix with a node added, or with one replaced by a dearer one. Cheapest first."""
        counts, found = dict(mix), []
        for offer in self._offers:
            for removed in (None, *(other for other in counts if self._prices[other] < self._prices[offer])):
                changed = counts | {offer: counts.get(offer, 0) + 1}
                if removed is not None:
                    changed[removed] -= 1
                found.append(as_mix(changed.items()))
        return sorted((mix for mix in found if len(mix) <= self._max_groups), key=self._part.cost)

    def _fresh(self) -> dict[int, float]:
        offers = self.random.choices(self._offers, k=self.random.randint(1, min(2, self._max_groups)))
        return {offer: self.random.random() + 0.05 for offer in offers}

    def _mutated(self, mix: Mix) -> dict[int, float]:
        """What to spend on each offer, relative to the others."""
        chance = self.random
        spend = {offer: count * self._prices[offer] for offer, count in mix}
        for _ in range(chance.choice((1, 1, 2, 3))):
            source = chance.choice(list(spend))
            target = chance.choice(self._offers if chance.random() < 0.6 else list(spend))
            moved = spend[source] * (1 if chance.random() < 0.25 else chance.random() ** 2)
            if target not in spend and len(spend) >= self._max_groups and moved < spend[source]:
                # There is no room for another group, so the smallest one joins the source.
                smallest = min(spend, key=spend.__getitem__)
                if smallest == source:
                    moved = spend[source]
                else:
                    spend[source] += spend.pop(smallest)
            spend[source] -= moved
            spend[target] = spend.get(target, 0) + moved
            spend = {offer: amount for offer, amount in spend.items() if amount > 0}
        return spend

    def _bought(self, spend: dict[int, float], price: float, step: int) -> Mix:
        """Nodes, `step` at a time, for just under the price. The cheapest type takes what rounding leaves."""
        left, shares, counts = price * (1 - 1e-9), sum(spend.values()), []
        most = len(self._part.pods) + 2
        for offer in sorted(spend, key=self._prices.__getitem__, reverse=True):
            each = self._prices[offer] * step
            count = min(
                int(left / each), int(left * spend[offer] / shares / each + self.random.random()), most
            )
            counts.append((offer, count * step))
            left, shares = left - count * each, max(shares - spend[offer], 1e-12)
        return as_mix(counts)
