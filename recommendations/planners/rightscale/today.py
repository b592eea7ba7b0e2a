"""What the nodes that a plan replaces cost, and whether they are enough."""

from collections import Counter, defaultdict

from msgspec.structs import replace

from recommendations.planners.rightscale.checking import ClusterCheck
from recommendations.planners.rightscale.inventory import Inventory
from recommendations.planners.rightscale.options import Options
from recommendations.planners.rightscale.trials import Effort
from recommendations.prices.catalog import Catalog
from recommendations.prices.estimates import Rates
from recommendations.prices.nodes import price_node
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.simulator import Simulator

_ORDERS = 100


def present_costs(
    inventory: Inventory, catalog: Catalog, rates: Rates, options: Options
) -> tuple[dict[str, float], list[str]]:
    """Each pool's cost, and the nodes that the list has no price for. Commitments count here too."""
    committed = {commitment.instance_type.lower(): commitment for commitment in options.commitments}
    used, costs, unpriced = Counter[str](), defaultdict[str, float](float), []
    for node in (node for section in inventory.sections for node in section.present):
        name = node.instance_type.lower()
        if name in committed and not node.spot and used[name] < committed[name].count:
            used[name] += 1
            costs[node.pool] += committed[name].usd_per_hour
            continue
        price = price_node(replace(node, region=options.region or node.region), catalog, rates)
        costs[node.pool] += price.usd_per_hour
        if not price.listed and not catalog.estimated:
            unpriced.append(node.name)
    return dict(costs), unpriced


def waiting_for_room(inventory: Inventory) -> int:
    """How many of the pods that the plan places have no node today, and would find none."""
    waiting = [pod for section in inventory.sections for pod in section.pods if not pod.node]
    if not waiting:
        return 0
    snapshot = inventory.snapshot
    demand = Demand(
        snapshot, [*waiting, *(pod for pod in snapshot.pods if pod.holds_room)], inventory.policies
    )
    nodes = [*inventory.kept_nodes, *(node for section in inventory.sections for node in section.present)]
    return len(Simulator(demand, nodes).as_it_is().schedule(range(len(waiting))))


def passes_the_plans_test(inventory: Inventory, headroom: float, effort: Effort) -> bool:
    groups = [group for section in inventory.sections if section.present for group in section.as_groups]
    check = ClusterCheck(inventory, {}, headroom, effort)
    return max(check.shortfalls(groups).values(), default=0) <= 1 and check.run(groups, _ORDERS).holds
