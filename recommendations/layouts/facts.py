"""The stored plan and partitions, as the checks and planners take them."""

from monitoring.accounts.tenants import tenant_finder
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster
from recommendations.models import Layout
from recommendations.planners.partitions.scheme import Partitioning, read_scheme
from recommendations.planners.placement.plan import Plan, read_plan


def _text(cluster: Cluster, kind: str) -> str | None:
    return Layout.objects.filter(cluster=cluster, kind=kind).values_list("text", flat=True).first()


def plan(cluster: Cluster, snapshot: Snapshot) -> Plan | None:
    text = _text(cluster, "placement")
    return read_plan(text, "The plan") if text else None


def partitioning(cluster: Cluster, snapshot: Snapshot) -> Partitioning | None:
    text = _text(cluster, "partitions")
    return partitioning_of(cluster, snapshot, text) if text else None


def partitioning_of(cluster: Cluster, snapshot: Snapshot, text: str) -> Partitioning:
    find, names = tenant_finder(cluster), dict(cluster.tenants.values_list("pk", "name"))
    tenants = {ns.name: names[pk] for ns in snapshot.namespaces if (pk := find(ns.name, ns.labels))}
    return Partitioning(read_scheme(text, "The partitions"), tenants)
