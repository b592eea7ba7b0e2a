"""The few offers, out of a thousand, that are worth simulating."""

import numpy as np

from recommendations.planners.rightscale.bound import Floats, cheapest_cover
from recommendations.planners.rightscale.market import Market
from recommendations.planners.rightscale.parts import Part

_BEST_VALUE, _BEST_ALONE, _LARGEST_KINDS = 16, 5, 4
_FAIR_VALUE = 0.85  # of the best offer's, for the best offer of each size


def undominated(market: Market) -> list[int]:
    """The offers for sale that no other beats or equals in price, room and the pods that it can run."""
    able = market.slots > 0
    kept: list[int] = []
    for offer in np.lexsort((-market.free[:, 0], market.prices)).tolist():
        if market.for_sale[offer] and able[:, offer].any():
            roomier = np.array(kept, int)[(market.free[kept] >= market.free[offer]).all(axis=1)]
            if not (able[:, roomier] >= able[:, [offer]]).all(axis=0).any():
                kept.append(offer)
    return kept


def best_alone(part: Part, offers: list[int]) -> list[int]:
    """The offers that could run every pod, by a guess at what that would cost."""
    market = part.market
    largest = market.sizes[part.kinds].max(axis=0)

    def guess(offer: int) -> float:
        # A node is full once the pod that arrives doesn't fit, which strands about half a large one.
        room = np.maximum(market.usable[offer] - largest / 2, 1e-9)
        return float(market.prices[offer] * max(part.least_count(offer), np.ceil((part.need / room).max())))

    return sorted((offer for offer in offers if market.slots[part.kinds, offer].all()), key=guess)


def shortlist(part: Part, offers: list[int]) -> list[int]:
    """The linear programme prices each resource, and so tells what each offer is worth for its price."""
    market, prices = part.market, np.maximum(part.market.prices[offers], 1e-9)
    worth = cheapest_cover(prices, market.usable[offers], part.need).resource_prices
    value: Floats = market.usable[offers] @ worth / prices
    by_value = np.argsort(-value.round(9), kind="stable").tolist()
    by_size: dict[int, int] = {}
    for index in by_value:
        if value[index] >= _FAIR_VALUE * value.max():
            by_size.setdefault(int(market.free[offers[index], 0]).bit_length(), index)
    with np.errstate(divide="ignore"):
        per_pod = prices / market.slots[part.kinds][:, offers]
    cheapest = per_pod.argmin(axis=1)
    for_largest = cheapest[np.argsort(-per_pod.min(axis=1), kind="stable")[:_LARGEST_KINDS]].tolist()
    chosen = [*by_value[:_BEST_VALUE], *by_size.values(), *for_largest]
    return list(dict.fromkeys([*best_alone(part, offers)[:_BEST_ALONE], *(offers[i] for i in chosen)]))


def covering(part: Part, offers: list[int]) -> list[int]:
    """A few offers that between them can run every pod, for when no single one can."""
    able = part.market.slots[part.kinds][:, offers] > 0
    chosen = []
    while able.any():
        best = int(able.sum(axis=0).argmax())
        chosen.append(offers[best])
        able = able[~able[:, best]]
    return chosen
