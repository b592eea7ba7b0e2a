"""How full nodes, pools and namespaces are. Pages and the API both read these."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, FloatField, Q, QuerySet, Sum
from django.db.models.functions import Cast, NullIf

from monitoring.kube.resources import CPU, MEMORY
from monitoring.models import Cluster, Namespace, Node, Pool, User

UNITS = {CPU: "m", MEMORY: "bytes"}  # as the columns of state rows end


def share(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None


@dataclass(frozen=True)
class Totals:
    """Of one resource, in millicores or bytes. None is unknown."""

    allocatable: int | None
    requested: int | None
    used: int | None
    limit: int | None
    unbounded_pods: int | None  # these add nothing to `limit`
    requested_share: float | None  # of allocatable
    used_share: float | None  # of what the measured nodes can allocate
    limit_share: float | None


@dataclass(frozen=True)
class Load:
    nodes: int | None
    measured_nodes: int | None
    pods: int | None
    gpus_allocatable: int | None
    gpus_requested: int | None
    cpu: Totals
    memory: Totals


@dataclass(frozen=True)
class PoolLoad:
    name: str
    autoscaler: str
    min_nodes: int | None
    max_nodes: int | None
    load: Load


def ratio(part: str, whole: str) -> Any:
    return Cast(part, FloatField()) / NullIf(Cast(whole, FloatField()), 0.0)


def with_node_shares(nodes: QuerySet[Node]) -> QuerySet[Node]:
    """Adds cpu_used_share, memory_requested_share and so on: shares of allocatable."""
    shares = {
        f"{resource}_{measure}_share": ratio(f"{resource}_{measure}_{unit}", f"{resource}_allocatable_{unit}")
        for resource, unit in UNITS.items()
        for measure in ("used", "requested", "limit")
    }
    return nodes.annotate(**shares)


def _sums(*, of_nodes: bool) -> dict[str, Any]:
    columns = ["pods", "gpus_requested", *(["gpus_allocatable"] if of_nodes else [])]
    sums: dict[str, Any] = {}
    for resource, unit in UNITS.items():
        columns += [f"{resource}_{measure}_{unit}" for measure in ("requested", "used", "limit")]
        columns.append(f"{resource}_unbounded_pods")
        if of_nodes:
            measured = ~Q(**{f"{resource}_used_{unit}": None})
            columns.append(f"{resource}_allocatable_{unit}")
            sums[f"{resource}_measured"] = Sum(f"{resource}_allocatable_{unit}", filter=measured)
    if of_nodes:
        sums |= {"nodes": Count("pk"), "measured_nodes": Count("cpu_used_m")}
    return sums | {f"sum_{column}": Sum(column) for column in columns}


def _totals(row: dict[str, Any], resource: str) -> Totals:
    measures = ("allocatable", "requested", "used", "limit")
    allocatable, requested, used, limit = (row.get(f"sum_{resource}_{m}_{UNITS[resource]}") for m in measures)
    unbounded = row.get(f"sum_{resource}_unbounded_pods")
    shares = (
        share(requested, allocatable),
        share(used, row.get(f"{resource}_measured")),
        share(limit, allocatable),
    )
    return Totals(allocatable, requested, used, limit, unbounded, *shares)


def _load(row: dict[str, Any]) -> Load:
    counts = ("nodes", "measured_nodes", "sum_pods", "sum_gpus_allocatable", "sum_gpus_requested")
    nodes, measured, pods, gpus, gpus_requested = (row.get(name) for name in counts)
    return Load(nodes, measured, pods, gpus, gpus_requested, _totals(row, CPU), _totals(row, MEMORY))


def _real_nodes(user: User) -> QuerySet[Node]:
    return Node.objects.visible_to(user).filter(virtual=False)


def cluster_loads(user: User, clusters: list[Cluster]) -> dict[int, Load]:
    """By cluster id: the load on its nodes or, if those are hidden or unknown, of the visible namespaces."""
    rows: dict[int, dict[str, Any]] = {cluster.pk: {} for cluster in clusters}
    namespaces = Namespace.objects.visible_to(user).filter(cluster__in=clusters).values("cluster")
    rows |= {row["cluster"]: row for row in namespaces.annotate(**_sums(of_nodes=False))}
    nodes = _real_nodes(user).filter(cluster__in=clusters).values("cluster")
    for row in nodes.annotate(**_sums(of_nodes=True)):
        if row["sum_pods"] is not None or rows[row["cluster"]].get("sum_pods") is None:
            rows[row["cluster"]] = row
    return {pk: _load(row) for pk, row in rows.items()}


def pool_loads(user: User, cluster: Cluster) -> list[PoolLoad]:
    """The pools that have nodes, largest first."""
    pools = {pool.name: pool for pool in Pool.objects.visible_to(user).filter(cluster=cluster)}
    rows = _real_nodes(user).filter(cluster=cluster).values("pool").annotate(**_sums(of_nodes=True))
    found = []
    for row in rows.order_by("-nodes", "pool"):
        pool = pools.get(row["pool"], Pool())
        found.append(PoolLoad(row["pool"], pool.autoscaler, pool.min_nodes, pool.max_nodes, _load(row)))
    return found
