"""A search over mixes of instance types, with the simulator as the judge.

A mix that fails shows it within a few orders, and one that holds costs all of them. So the search explores
with few orders, and then looks for a mix that holds in many by raising the price from below.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from math import inf

from recommendations.planners.rightscale import shortlist
from recommendations.planners.rightscale.breeding import Breeder
from recommendations.planners.rightscale.earlier import Lead
from recommendations.planners.rightscale.parts import Mix, Part, as_mix
from recommendations.planners.rightscale.trials import run_effort

_PARENTS = 8
_REACH = 4  # strides up in price, by the time that a stage has had its share of the effort
_PATIENCE_PER_OFFER = 12  # litters tried in vain before a stage gives up
_MOST_ENDINGS = 1500
_SHARE_WHEN_RESUMED = 0.1  # of a whole search's effort; more as the requests change
_SLIP = 1.04  # how much further above the bound than before a resumed search may end


def grown(part: Part, mix: Mix, orders: int, precision: float = 0.0) -> Mix | None:
    """About the smallest multiple of a mix that holds; None if a node for every pod doesn't help."""
    nodes = sum(count for _, count in mix)

    def with_more(extra: int) -> Mix:
        ends = pairwise(extra * before // nodes for before in accumulate((n for _, n in mix), initial=0))
        return as_mix(
            (offer, count + end - start) for (offer, count), (start, end) in zip(mix, ends, strict=True)
        )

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
    def __init__(self, part: Part, max_groups: int) -> None:
        self.part, self.max_groups = part, max_groups
        self.effort = 0.0
        self.best: Mix | None = None
        self.orders = max(2, 8 // part.endings)  # how many `best` has held in
        self._for_sale = shortlist.undominated(part.market)
        offers = shortlist.shortlist(part, self._for_sale) if self._for_sale else []
        self._breeder = Breeder(part, offers, max_groups)
        self._patience = _PATIENCE_PER_OFFER * len(offers)
        self._parents: list[
            Mix
        ] = []  # the safest mixes at about the price being tried, all of different types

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
        found = [grown(part, start, self.orders, 0.03) for start in starts]
        found += [mix for mix in known if part.holds(mix, self.orders)]
        self._parents = sorted(filter(None, found), key=part.cost)
        self.best = next(iter(self._parents), None)

    def excess(self) -> float:
        """The best mix's cost as a multiple of the lower bound."""
        return (
            self.part.cost(self.best) / max(self.part.market.lower_bound(()).cost, 1e-9) if self.best else 1
        )

    def claim_to_effort(self) -> float:
        """More where more money could be saved, and somewhat more where each order takes longer."""
        excess = self.excess()
        wasted = self.part.cost(self.best or ()) / max(excess, 1) * min(0.2, max(0.01, excess - 1))
        return float((wasted + 1e-6) ** 0.5 * self._run_effort() ** 0.25)

    def _run_effort(self) -> int:
        nodes = sum(count for _, count in self.part.base + (self.best or ()))
        return run_effort(len(self.part.pods), nodes, self.part.endings)

    def _orders_for(self, effort: float) -> int:
        return min(_MOST_ENDINGS // self.part.endings, max(20, int(effort / self._run_effort() / 14)))

    def resume(self, lead: Lead, effort: float) -> bool:
        """A short search around an earlier mix, to a whole one's test. False if it is no match for one."""
        before = self.best, self.orders, self._parents
        if not self.best or len(lead.mix) > self.max_groups:
            return False
        self.best, orders = lead.mix, self._orders_for(effort)
        if lead.change is None:
            self.orders = orders
        else:
            self.effort = effort * min(1, _SHARE_WHEN_RESUMED + lead.change)
            self._parents = [lead.mix, *self._parents]
            self._lower_the_price(0.2)
            self._raise_the_bar(orders, 0.5)
            if self.best and self.part.cost(lead.mix) < self.part.cost(self.best):
                self.best = self._first_holding([lead.mix]) or self.best
            self._lower_the_price(0.3)
        self.effort = effort
        if self.best and self.part.could_hold(self.best) and self.excess() <= lead.excess * _SLIP:
            return True
        self.best, self.orders, self._parents = before
        return False

    def improve(self, effort: float) -> None:
        if not self.best:
            return
        self.effort, orders = effort, self._orders_for(effort)
        self._lower_the_price(0.15)
        if self.part.endings > 1:  # long runs make the full test dear, so an easier one narrows the field
            self._raise_the_bar(max(6, orders // 15), 0.1)
            self._lower_the_price(0.3)
        self._raise_the_bar(orders, 0.3 if self.part.endings > 1 else 0.8)
        self._lower_the_price(0.2)

    def tighten(self) -> None:
        """The best mix failed elsewhere: find one that is a little safer."""
        if self.best:
            self.part.reject(self.best)
            self._raise_the_bar(self.orders * 3 // 2, 0.12)
            self._lower_the_price(0.05)

    def _stride(self, mix: Mix) -> float:
        """A change of price that makes a difference: a tenth of what the mix wastes."""
        return 0.1 * max(0.05, 1 - 1 / (1 + min(self.part.spare_shares(mix))))

    def _try(self, anchor: Mix, price: float) -> Mix | None:
        """One litter under this price, and the first of it that holds."""
        part = self.part
        for mix in self._breeder.litter([*self._parents, anchor], price):
            holds = part.holds(mix, self.orders)
            riskiest_first = sorted([*self._parents, mix], key=part.risk, reverse=True)
            by_types = {tuple(offer for offer, _ in parent): parent for parent in riskiest_first}
            self._parents = sorted(by_types.values(), key=part.risk)[:_PARENTS]
            if holds:
                return mix
        return None

    def _lower_the_price(self, share: float) -> None:
        part, in_vain = self.part, 0
        limit = part.effort.spent + share * self.effort
        while self.best and part.effort.is_below(limit) and in_vain < self._patience:
            cost, in_vain = part.cost(self.best), in_vain + 1
            self._parents = [parent for parent in self._parents if part.cost(parent) < cost]
            price = cost * (1 - self._stride(self.best) * self._breeder.random.random() ** 2)
            if found := self._try(self.best, price):
                self.best, in_vain = found, 0

    def _raise_the_bar(self, orders: int, share: float) -> None:
        """Make `best` hold in this many orders, raising its price as slowly as the effort allows."""
        part, before, start = self.part, self.best, self.part.effort.spent
        self.orders = max(orders, self.orders)
        if not before or part.holds(before, self.orders):
            return
        # The plainest cure is one more node, or one larger. Each such mix is tried when its price comes.
        ladder, reach = self._breeder.with_one_more(before), _REACH * self._stride(before)
        if ladder and part.cost(ladder[-1]) < part.cost(before) * (1 + self._stride(before) / 4):
            ladder = []  # among so many nodes, one is too few to matter
        found = None
        for step in range(1, 4 * self._patience):
            done = max(step / self._patience / 2, (part.effort.spent - start) / max(1, share * self.effort))
            if found or done > 1.5 or not part.effort.is_below(inf):
                break
            price = part.cost(before) * (1 + reach * done**1.5)
            found = self._first_holding(m for m in ladder if part.cost(m) <= price) or self._try(
                before, price
            )
        self.best = found or self._first_holding(ladder) or grown(part, before, self.orders, 0.005)

    def _first_holding(self, mixes: Iterable[Mix]) -> Mix | None:
        return next((mix for mix in mixes if self.part.holds(mix, self.orders)), None)
