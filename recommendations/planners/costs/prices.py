"""Node prices, split into what a millicore, a byte and a GPU cost in each pool."""

from collections.abc import Sequence

import msgspec

from monitoring.checks.phrases import GPU, amount_of
from monitoring.kube.nodes import Node
from monitoring.kube.resources import CPU, GIB, MEMORY
from recommendations.prices.catalog import Catalog
from recommendations.prices.estimates import DEFAULT_RATES, Rates, size_of
from recommendations.prices.nodes import price_node

RESOURCES = (CPU, MEMORY, GPU)
BILLING_UNITS = (1000, GIB, 1)  # a core, a GiB and a GPU


class UnitPrices(msgspec.Struct, frozen=True):
    """Dollars an hour for each allocatable unit of each of `RESOURCES`."""

    usable: list[float]
    reserved: list[float]  # for what the nodes keep back for the system


def at_rates(rates: Rates) -> UnitPrices:
    hourly = (rates.core_hour, rates.gib_hour, rates.gpu_hour)
    return UnitPrices([rate / unit for rate, unit in zip(hourly, BILLING_UNITS, strict=True)], [0.0] * 3)


def unit_prices(nodes: Sequence[Node], catalog: Catalog | None, rates: Rates) -> UnitPrices:
    """Each node's price is split in the proportion of the rates. Without a list, these are the rates."""
    usable, reserved, room = [0.0] * 3, [0.0] * 3, [0] * 3
    for node in nodes:
        size = size_of(node)
        weights = rates if rates.price(size) else DEFAULT_RATES
        scale = price_node(node, catalog, rates).usd_per_hour / (weights.price(size) or 1)
        for index, (resource, rate) in enumerate(zip(RESOURCES, at_rates(weights).usable, strict=True)):
            allocatable = amount_of(resource, node.allocatable)
            usable[index] += scale * rate * allocatable
            reserved[index] += scale * rate * (amount_of(resource, size) - allocatable)
            room[index] += allocatable
    plain = at_rates(rates).usable
    return UnitPrices(
        [cost / units if units else rate for cost, units, rate in zip(usable, room, plain, strict=True)],
        [cost / (units or 1) for cost, units in zip(reserved, room, strict=True)],
    )
