"""From an inventory to groups that hold: each section is searched alone, then all are checked together."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from monitoring.kube.pods import Pod, Ref
from recommendations.planners.rightscale.checking import ClusterCheck, Home, Outcome
from recommendations.planners.rightscale.dedication import Dedication
from recommendations.planners.rightscale.earlier import lead_for
from recommendations.planners.rightscale.exports import dns_label
from recommendations.planners.rightscale.fleet import NodeStock, dedicate
from recommendations.planners.rightscale.inventory import Inventory
from recommendations.planners.rightscale.market import Market, open_market
from recommendations.planners.rightscale.options import Options
from recommendations.planners.rightscale.parts import Mix, Part, as_mix
from recommendations.planners.rightscale.patches import can_patch
from recommendations.planners.rightscale.plan import Group, NoPlanError, Rightscaling
from recommendations.planners.rightscale.search import Search, grown
from recommendations.planners.rightscale.sections import Section
from recommendations.planners.rightscale.trials import Effort
from recommendations.prices.catalog import Catalog

Progress = Callable[[float, str], None]  # the share done, and what is under way

# In the units of `Effort`, of which a core does about 40 million a second.
_BASE_EFFORT, _EFFORT_PER_POD = 150e6, 100e3
_WASTEFUL = 1.25  # a section this far above its bound may gain from dedicated groups
_WORTH_PATCHING = 0.97  # of the section's cost without them
_MOST_TIGHTENINGS = 4


@dataclass
class Draft:
    groups: list[Group]
    dedicated: dict[Ref, str] = field(default_factory=dict)

    @property
    def cost(self) -> float:
        return sum(group.hourly_cost for group in self.groups)


class Drafter:
    def __init__(self, inventory: Inventory, catalog: Catalog, options: Options, effort: Effort) -> None:
        self.inventory, self.options, self.effort = inventory, options, effort
        self.catalog = catalog
        self._stock = NodeStock()
        self._searches: dict[str, Search] = {}
        self._markets: dict[str, Market] = {}
        self.sections = {section.key: section for section in inventory.sections}

    def market(self, section: Section) -> Market | None:
        """None for a section that has no pods, or none that anything could run."""
        if section.pods and section.key not in self._markets:
            self._markets[section.key] = open_market(self.inventory, section, self.catalog, self.options)
        return self._markets[section.key] if section.pods else None

    def draft(
        self, progress: Progress, sections: Sequence[Section], earlier: Rightscaling | None = None
    ) -> tuple[dict[str, Draft], dict[str, Draft]]:
        """By section: the groups that need no patches, and those with dedicated ones where that pays."""
        markets = {section.key: market for section in sections if (market := self.market(section))}
        unused = Counter({c.instance_type.lower(): c.count for c in self.options.commitments})
        progress(0, "Pricing the resources")
        for key, market in sorted(markets.items(), key=lambda item: _commitment_turn(item[1], unused)):
            self._searches[key] = self._begin(market, unused)
        weights = {key: self._searches[key].claim_to_effort() for key in markets}
        effort = _BASE_EFFORT + _EFFORT_PER_POD * sum(len(market.section.pods) for market in markets.values())
        plain, dedicated, done = {}, {}, 0.0
        for key, weight in weights.items():
            search, share = self._searches[key], weight / sum(weights.values())
            step = f"Searching for the nodes of pool {self.sections[key].model.pool}"
            self.announce(progress, step, done, share, share * effort)
            split = self._search(search, share * effort, earlier)
            plain[key], done = self._plain(search), done + share
            if split and split.cost < _WORTH_PATCHING * plain[key].cost:
                dedicated[key] = split
        return plain, dedicated

    def _search(self, search: Search, effort: float, earlier: Rightscaling | None) -> Draft | None:
        """Improves the search's mix, and returns dedicated groups if there are any to be had."""
        lead = earlier and lead_for(search.part.market, self.inventory, earlier.plan)
        if earlier and lead and search.resume(lead, effort):
            return self._dedicated(search, effort) if earlier.dedicated else None
        split = self._dedicated(search, effort)
        # A plan without patches that is far behind won't be shown, so it isn't worth improving.
        if not (split and self.options.dedicate and split.cost * _WASTEFUL < self._plain(search).cost):
            search.improve(effort)
        return split

    def announce(self, progress: Progress, step: str, done: float, share: float, effort: float) -> None:
        """Report a step now and as it goes. It is `share` of the whole, and should take about `effort`."""
        meter, start = self.effort, self.effort.spent

        def report() -> None:
            progress(done + share * min(1.0, (meter.spent - start) / effort), step)

        self.effort.watcher = report
        report()

    def settle(self, drafts: dict[str, Draft]) -> tuple[Draft, Outcome]:
        """All sections together, made safer until they pass."""
        drafts = dict(drafts)
        homes = {ref: name for draft in drafts.values() for ref, name in draft.dedicated.items()}
        check = ClusterCheck(self.inventory, homes, self.options.headroom, self.effort)
        for turns_left in range(_MOST_TIGHTENINGS, -1, -1):
            groups = [group for draft in drafts.values() for group in draft.groups]
            outcome = check.run(groups)
            blamed = [] if outcome.holds else [key for key, _ in check.blamed(outcome)]
            if not (blamed and turns_left) or any(drafts[key].dedicated for key in blamed):
                break
            for key in blamed:
                self._searches[key].tighten()
                drafts[key] = self._plain(self._searches[key])
        groups, outcome = check.settle(groups, self.new_group, outcome=outcome)
        return Draft(groups, homes), outcome

    def new_group(self, home: Home, pod: Pod) -> Group:
        """The cheapest type that can run a pod."""
        section = self.sections[home[0]]
        self.market(section)
        market = self._markets[section.key]
        index = [(own.namespace, own.name) for own in section.pods].index((pod.namespace, pod.name))
        able = np.flatnonzero((market.slots[market.kind_of[index]] > 0) & market.for_sale)
        if not len(able):
            raise NoPlanError(f"pool {market.section.model.pool} needs more than the committed instances")
        offer = market.offers[able[market.prices[able].argmin()]]
        return dedicate(offer, home[1]) if home[1] else offer

    def lower_bound(self, pool: str, groups: Sequence[Group]) -> float:
        own = ((key, self._markets[key]) for key in self._sections_of(pool))
        return sum(market.lower_bound([g for g in groups if g.section == key]).cost for key, market in own)

    def _sections_of(self, pool: str) -> list[str]:
        return [key for key, section in self.sections.items() if section.pods and section.model.pool == pool]

    def _max_groups(self, market: Market, per_pool: int) -> int:
        return max(1, per_pool // len(self._sections_of(market.section.model.pool)))

    def _begin(self, market: Market, unused: Counter[str]) -> Search:
        part = Part(market, np.arange(len(market.section.pods)), self.effort, self._stock)
        _commit(part, unused)
        max_groups = self._max_groups(market, self.options.max_groups)
        search = Search(part, max(1, max_groups - len(part.base)))
        today = _todays_mix(market)
        search.begin([today] if 0 < len(today) <= search.max_groups else [])
        return search

    def _plain(self, search: Search) -> Draft:
        """Where no mix held, one node in each zone: the whole cluster's check adds more or says why not."""
        if search.best is not None:
            return Draft(search.part.groups(search.best))
        market = search.part.market
        group = self.new_group((market.section.key, ""), market.section.pods[0])
        return Draft([replace(group, zones=dict.fromkeys(market.zones, 1))])

    def _dedicated(self, search: Search, effort: float) -> Draft | None:
        part, market = search.part, search.part.market
        if part.base or not search.best:
            return None
        if search.excess() < (1.1 if self.options.dedicate else _WASTEFUL):
            return None
        dedication = Dedication(market, self._patchable, self.effort, self._stock)
        shares = dedication.split(
            self._max_groups(market, 2 * self.options.max_groups),
            effort * (0.9 if self.options.dedicate else 0.3),
        )
        if len(shares) < 2:
            return None
        # The group that stays untainted takes new workloads, so it should be the one with most of them.
        shares.sort(
            key=lambda s: (not dedication.stays_shared(s), -len(dedication.part(s.units).pods), s.offer)
        )
        draft = Draft([])
        for number, share in enumerate(shares):
            own = dedication.part(share.units)
            if not number:
                draft.groups += own.groups(((share.offer, max(share.count, len(market.zones))),))
                continue
            name = self._dedicated_name(market, number)
            draft.groups += [dedicate(group, name) for group in own.groups(((share.offer, share.count),))]
            draft.dedicated |= {market.section.pods[pod].workload: name for pod in own.pods.tolist()}
        return draft

    def _dedicated_name(self, market: Market, number: int) -> str:
        pool = market.section.model.pool
        return dns_label(pool[:50], str(number + 20 * self._sections_of(pool).index(market.section.key)))

    @cached_property
    def _patchable(self) -> set[Ref]:
        """A patch moves every pod of a workload, so they must all be in one section, and free to go."""
        homes = defaultdict(set)
        for section in self.inventory.sections:
            for pod in section.pods:
                homes[pod.workload].add("" if pod.spec.required_affinity else section.key)
        for pod in self.inventory.kept_pods:
            homes[pod.workload].add("")
        workloads = self.inventory.snapshot.workload_by_ref
        return {
            ref
            for ref, keys in homes.items()
            if len(keys) == 1 and "" not in keys and can_patch(workloads.get(ref))
        }


def _commitment_turn(market: Market, unused: Counter[str]) -> tuple[bool, int]:
    """Pools that run the committed types today choose first, and then the largest."""
    runs_them = any(node.instance_type.lower() in unused for node in market.section.nodes)
    return not runs_them, -len(market.section.pods)


def _commit(part: Part, unused: Counter[str]) -> None:
    """Put as many committed instances under the part as it can use."""
    for offer in np.flatnonzero(~part.market.for_sale).tolist():
        name = part.market.offers[offer].instance_type.lower()
        if not unused[name] or not part.market.slots[part.kinds, offer].any():
            continue
        if part.base and part.holds((), 100):
            return
        count = part.least_count_by_totals(offer)
        if part.market.slots[part.kinds, offer].all():
            count = (grown(part, ((offer, 1),), 300) or ((offer, count),))[0][1]
        count = min(count, unused[name])
        unused[name] -= count
        part.build_on(((offer, count),))


def _todays_mix(market: Market) -> Mix:
    """Empty unless all of today's types are on offer."""
    numbers = {offer.instance_type: n for n, offer in enumerate(market.offers) if market.for_sale[n]}
    today: Sequence[Group] = market.section.as_groups
    if not market.section.present or any(group.instance_type not in numbers for group in today):
        return ()
    return as_mix((numbers[group.instance_type], group.count) for group in today)
