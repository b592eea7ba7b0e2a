"""Whose history a request asks for, and whether its user may see that."""

from django.http import Http404, HttpRequest

from monitoring.accounts.roles import audiences
from monitoring.errors import InputError
from monitoring.kube.pods import Ref
from monitoring.models import Cluster, Namespace
from monitoring.usage.series import CLUSTER, Series
from monitoring.web.access import require, user_of


def series_for(
    request: HttpRequest,
    cluster: Cluster,
    *,
    pool: str = "",
    node: str = "",
    namespace: str = "",
    kind: str = "",
    name: str = "",
    container: str = "",
) -> Series:
    """The whole cluster, if nothing is named. What no longer exists still has its history."""
    if sum(map(bool, (pool, node, namespace))) > 1:
        raise InputError("Name only one of pool, node and namespace.")
    if (kind or name or container) and not (namespace and kind and name):
        raise InputError("A workload is named by namespace, kind and name together.")
    if not namespace:
        require(request, cluster, "cluster")
        return Series.of_pool(pool) if pool else Series.of_node(node) if node else CLUSTER
    if "cluster" not in audiences(user_of(request), cluster) and not (
        Namespace.objects.visible_to(user_of(request)).filter(cluster=cluster, name=namespace).exists()
    ):
        raise Http404
    if not kind:
        return Series.of_namespace(namespace)
    workload = Ref(namespace, kind, name)
    return Series.of_container(workload, container) if container else Series.of_workload(workload)
