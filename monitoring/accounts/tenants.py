"""Which tenant each namespace belongs to."""

from collections.abc import Callable
from fnmatch import fnmatchcase

from monitoring.kube.record import Labels
from monitoring.kube.selectors import parse_selector
from monitoring.models import Cluster, Namespace


def tenant_finder(cluster: Cluster) -> Callable[[str, Labels], int | None]:
    """A namespace has one tenant: named exactly, else by wildcard, else by label; the oldest wins a tie."""
    tenants = list(cluster.tenants.order_by("pk"))
    exact = {name: tenant.pk for tenant in reversed(tenants) for name in tenant.namespaces}
    patterns = [(pattern, tenant.pk) for tenant in tenants for pattern in tenant.namespaces if "*" in pattern]
    selectors = [
        (parse_selector(tenant.selector), tenant.pk) for tenant in tenants if tenant.selector.strip()
    ]

    def find(name: str, labels: Labels) -> int | None:
        return (
            exact.get(name)
            or next((pk for pattern, pk in patterns if fnmatchcase(name, pattern)), None)
            or next((pk for selector, pk in selectors if selector.matches(labels)), None)
        )

    return find


def assign_namespaces(cluster: Cluster) -> None:
    """Call after a tenant changes; a poll does it by itself."""
    find = tenant_finder(cluster)
    namespaces = list(Namespace.objects.filter(cluster=cluster))
    for namespace in namespaces:
        namespace.tenant_id = find(namespace.name, namespace.labels)
    Namespace.objects.bulk_update(namespaces, ["tenant"], batch_size=200)
