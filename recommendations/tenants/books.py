"""What one run of the tenants job works from."""

from datetime import datetime
from fnmatch import fnmatchcase

import msgspec

from monitoring.accounts.tenants import tenant_finder
from monitoring.collecting.history import histories, level_histories
from monitoring.kube import wording
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster, Tenant
from monitoring.usage.series import CLUSTER
from recommendations.models import Statement
from recommendations.planners.costs.billing import Histories, Prices
from recommendations.planners.costs.prices import UnitPrices, unit_prices
from recommendations.prices.catalog import Catalog
from recommendations.prices.estimates import Rates
from recommendations.prices.nodes import price_nodes
from recommendations.pricing.lists import catalog_of
from recommendations.tenants.managing import owners_of


class Books:
    """Today's tenants and prices. Namespaces and pools that are gone keep those last seen."""

    def __init__(self, cluster: Cluster, snapshot: Snapshot, now: datetime) -> None:
        self.cluster, self.snapshot, self.now = cluster, snapshot, now
        self.tenants = {tenant.pk: tenant for tenant in cluster.tenants.all()}
        self.present = owners_of(cluster, snapshot)
        self._find = tenant_finder(cluster)
        self._last_owners: dict[str, int | None] = {}
        pools: dict[str, UnitPrices] = {}
        self.statements = Statement.objects.filter(cluster=cluster)
        for owners, prices in self.statements.order_by("month").values_list("owners", "pool_prices"):
            self._last_owners |= owners
            pools |= msgspec.convert(prices, dict[str, UnitPrices])
        catalog, rates = catalog_of(cluster), Rates.of(cluster)
        pools |= {name: unit_prices(nodes, catalog, rates) for name, nodes in snapshot.nodes_by_pool.items()}
        machines = [node for node in snapshot.nodes if not node.virtual]
        self.prices = Prices(pools, unit_prices(machines, catalog, rates), snapshot.only_namespaces is None)
        self.basis = _basis(snapshot, catalog, rates)

    def tenant_of(self, namespace: str) -> Tenant | None:
        if namespace in self.present:
            return self.tenants.get(self.present[namespace] or 0)
        # Of a namespace that is gone, only the name can still be matched.
        by_name = self.tenants.get(self._find(namespace, {}) or 0)
        if by_name and any(fnmatchcase(namespace, pattern) for pattern in by_name.namespaces):
            return by_name
        return self.tenants.get(self._last_owners.get(namespace) or 0)

    def histories(self, end: datetime, days: int) -> Histories:
        """The day of `end`, and this many before it."""
        pools = level_histories(self.cluster, "pool", end, days)
        namespaces = level_histories(self.cluster, "namespace", end, days)
        return Histories(
            histories(self.cluster, [CLUSTER], end, days)[CLUSTER],
            {series.name: history for series, history in pools.items()},
            {series.namespace: history for series, history in namespaces.items()},
        )


def _basis(snapshot: Snapshot, catalog: Catalog | None, rates: Rates) -> str:
    if catalog is None or catalog.estimated:
        return (
            f"Estimates, at ${rates.core_hour:g} a core-hour, ${rates.gib_hour:g} a GiB-hour "
            f"and ${rates.gpu_hour:g} a GPU-hour."
        )
    basis = "Estimates, at the node prices of the cluster's price list."
    if unlisted := sum(not price.listed for price in price_nodes(snapshot.nodes, catalog, rates).values()):
        basis += f" It lacks a full price for {wording.count(unlisted, 'node')}, so the rates fill in."
    return basis
