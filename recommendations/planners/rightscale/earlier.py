"""Where a search can take up the plan of an earlier hour."""

from typing import NamedTuple

from monitoring.kube.resources import PODS, Resources, total
from recommendations.planners.rightscale.inventory import Inventory
from recommendations.planners.rightscale.market import Market
from recommendations.planners.rightscale.parts import Mix, as_mix
from recommendations.planners.rightscale.plan import Plan


class Lead(NamedTuple):
    mix: Mix  # the earlier one, grown or shrunk with the pool's requests
    excess: float  # the earlier cost, as a multiple of its lower bound
    change: float | None  # of the requests, as a share; None if they are the very same


def lead_for(market: Market, inventory: Inventory, earlier: Plan) -> Lead | None:
    """None if that plan had nothing for these pods, or had types that are no longer on offer."""
    section = market.section
    numbers = {offer.instance_type: n for n, offer in enumerate(market.offers) if market.for_sale[n]}
    groups = [group for group in earlier.groups if group.section == section.key]
    if not groups or any(g.purchase == "committed" or g.instance_type not in numbers for g in groups):
        return None
    pool = next(pool for pool in earlier.pools if pool.name == section.model.pool)
    pods = [pod for other in inventory.sections if other.model.pool == pool.name for pod in other.pods]
    requested = total(pod.requests for pod in pods) | {PODS: len(pods)}
    growth = _growth(pool.requested, requested)
    counts: dict[int, float] = {}
    for group in groups:  # a share of spot nodes is a second group of the same type
        offer = numbers[group.instance_type]
        counts[offer] = counts.get(offer, 0) + group.count * growth
    mix = as_mix((offer, max(1, int(count))) for offer, count in counts.items())
    change = None if requested == pool.requested else abs(growth - 1)
    return Lead(mix, pool.hourly_cost / max(pool.lower_bound, 1e-9), change)


def _growth(before: Resources, now: Resources) -> float:
    ratios = [now.get(name, 0) / amount for name, amount in before.items() if amount and name != PODS]
    return max(ratios, default=now[PODS] / before[PODS])
