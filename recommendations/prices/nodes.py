"""What the nodes of a cluster cost."""

from collections.abc import Iterable

from monitoring.kube.nodes import Node
from monitoring.kube.record import Record
from monitoring.kube.resources import gpus
from recommendations.prices.catalog import Catalog
from recommendations.prices.estimates import DEFAULT_RATES, Rates, size_of


class NodePrice(Record, frozen=True):
    usd_per_hour: float
    listed: bool  # if not, the price is an estimate from the per-resource rates


def price_node(node: Node, catalog: Catalog | None, rates: Rates = DEFAULT_RATES) -> NodePrice:
    size = size_of(node)
    instance = catalog.find(node.instance_type, node.region) if catalog and not catalog.estimated else None
    if instance is None:
        return NodePrice(rates.price(size), listed=False)
    price = instance.price(node.spot) or instance.usd_per_hour
    if gpus(size) and not instance.gpus:  # cards attached to a plain machine, as on Google Cloud
        return NodePrice(price + gpus(size) * rates.gpu_hour, listed=False)
    return NodePrice(price, listed=instance.price(node.spot) is not None)


def price_nodes(
    nodes: Iterable[Node], catalog: Catalog | None, rates: Rates = DEFAULT_RATES
) -> dict[str, NodePrice]:
    """By node name. Virtual nodes are not machines, and are left out."""
    return {node.name: price_node(node, catalog, rates) for node in nodes if not node.virtual}
