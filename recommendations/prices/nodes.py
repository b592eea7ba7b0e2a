"""What the nodes of a cluster cost."""

from collections.abc import Iterable

from msgspec.structs import replace

from monitoring.kube.nodes import Node
from monitoring.kube.record import Record
from monitoring.kube.resources import gpus
from recommendations.prices.catalog import Catalog, InstanceType
from recommendations.prices.estimates import DEFAULT_RATES, Rates, size_of
from recommendations.prices.naming import is_sold_without_its_gpus


class NodePrice(Record, frozen=True):
    usd_per_hour: float
    listed: bool  # if not, the price is an estimate from the per-resource rates


def price_node(node: Node, catalog: Catalog | None, rates: Rates = DEFAULT_RATES) -> NodePrice:
    size = size_of(node)
    instance = catalog.find(node.instance_type, node.region) if catalog and not catalog.estimated else None
    if instance is None:
        return NodePrice(rates.price(size), listed=False)
    whole = with_gpus_of(node, instance, rates.gpu_hour)
    price = whole.price(node.spot) or whole.usd_per_hour
    return NodePrice(price, listed=price == instance.price(node.spot))


def with_gpus_of(node: Node, instance: InstanceType, gpu_hour: float) -> InstanceType:
    """The node's type with the cards that it really has, where the list mentions none."""
    cards = gpus(size_of(node))
    if instance.gpus or not cards:
        return instance
    extra = cards * gpu_hour if is_sold_without_its_gpus(instance.name) else 0.0
    spot = instance.spot_usd_per_hour and instance.spot_usd_per_hour + extra
    return replace(instance, gpus=cards, usd_per_hour=instance.usd_per_hour + extra, spot_usd_per_hour=spot)


def price_nodes(
    nodes: Iterable[Node], catalog: Catalog | None, rates: Rates = DEFAULT_RATES
) -> dict[str, NodePrice]:
    """By node name. Virtual nodes are not machines, and are left out."""
    return {node.name: price_node(node, catalog, rates) for node in nodes if not node.virtual}
