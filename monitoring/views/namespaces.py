"""Namespaces, and one namespace."""

from django.db.models import F, QuerySet, Sum
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404

from monitoring.filters import NamespaceFilter, WorkloadFilter
from monitoring.kube.wording import count, cpu, percent
from monitoring.models import Namespace, Workload
from monitoring.usage.series import Series
from monitoring.views.findings import open_findings
from monitoring.views.history import history
from monitoring.views.tables import LoadTable, WorkloadTable
from monitoring.web import charts, columns
from monitoring.web.access import cluster_for, user_of
from monitoring.web.answers import holding
from monitoring.web.load import UNITS
from monitoring.web.tables import Listing, render_page

LARGEST = 8


class NamespaceTable(LoadTable):
    name = columns.LinkColumn("Namespace", page="namespace")
    tenant = columns.WordColumn("Tenant", accessor="tenant__name")

    class Meta:
        sequence = ["name", "tenant", "..."]
        order_by = "-cpu_requested_m"


def _largest(namespaces: QuerySet[Namespace], resource: str, title: str) -> charts.Chart:
    requested, used = (f"{resource}_{measure}_{UNITS[resource]}" for measure in ("requested", "used"))
    rows = namespaces.filter(**{f"{requested}__gt": 0}).order_by(f"-{requested}", "name")
    top = list(rows.values_list("name", requested, used)[:LARGEST])
    unit, per = charts.UNITS[resource]
    groups = [
        charts.bars(role.capitalize(), [row[0] for row in top], [row[index] for row in top], role, per)
        for index, role in ((1, "requested"), (2, "used"))
        if any(row[index] is not None for row in top)
    ]
    return charts.bar_chart(
        title, unit, groups, note="The largest by requests", empty="No requests are known."
    )


def _answer(namespaces: QuerySet[Namespace]) -> str:
    largest = namespaces.order_by(F("cpu_requested_m").desc(nulls_last=True)).first()
    if largest is None or largest.cpu_requested_m is None:
        return "No pods are known, so neither are requests."
    if not largest.cpu_requested_m:
        return "No namespace requests any CPU."
    total = namespaces.aggregate(total=Sum("cpu_requested_m"))["total"]
    return (
        f"{cpu(total)} requested in {count(namespaces.count(), 'namespace')}; "
        f"{largest.name} holds {percent(largest.cpu_requested_m / total)} of that."
    )


def namespaces_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    shown = cluster_for(request, cluster)
    namespaces = Namespace.objects.visible_to(user_of(request)).filter(cluster=shown).select_related("tenant")
    context = {
        "cluster": shown,
        "title": "Namespaces",
        "answer": _answer(namespaces),
        "charts": [_largest(namespaces, "cpu", "CPU"), _largest(namespaces, "memory", "Memory")],
        "table": Listing(
            request,
            NamespaceTable,
            namespaces,
            title="Namespaces",
            filters=NamespaceFilter,
            empty="No namespaces are known.",
        ),
    }
    return render_page(request, "pages/list.html", context)


def namespace_page(request: HttpRequest, cluster: str, name: str) -> HttpResponseBase:
    user, shown = user_of(request), cluster_for(request, cluster)
    namespace = get_object_or_404(
        Namespace.objects.visible_to(user).select_related("tenant"), cluster=shown, name=name
    )
    workloads = Workload.objects.visible_to(user).filter(cluster=shown, namespace=name)
    context = {
        "cluster": shown,
        "title": name,
        "answer": holding(namespace),
        "namespace": namespace,
        "findings": open_findings(request, shown, namespace=name),
        "history": history(request, shown, Series.of_namespace(name)),
        "workloads": Listing(
            request,
            WorkloadTable,
            workloads,
            title="Workloads",
            filters=WorkloadFilter,
            empty="No workloads are here.",
        ),
    }
    return render_page(request, "pages/namespace.html", context)
