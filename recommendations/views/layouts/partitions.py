"""Who has which share of each partition, and who uses it?"""

from typing import Any

import django_tables2 as tables
from django.http import HttpRequest, HttpResponseBase

from monitoring.checks.phrases import RESOURCE_NAMES
from monitoring.kube.resources import Resources
from monitoring.web import cells, columns
from monitoring.web.access import cluster_for
from monitoring.web.charts import Chart, bar_chart, bars
from monitoring.web.tables import Listing, render_page
from recommendations.planners.partitions.report import Holding, PartitionReport, PartitionUse, spelled
from recommendations.views.layouts.frame import frame

TABS = {"shares": "Shares and lending", "limits": "What Kubernetes can't enforce"}


class AmountsColumn(columns.PhraseColumn):
    def __init__(self, title: str, field: str) -> None:
        super().__init__(title, order_by=f"{field}__cpu")

    def raw(self, value: Resources) -> str:
        return spelled(value)

    def render(self, value: Resources) -> str:
        return spelled(value) if any(value.values()) else cells.NOTHING


class PartitionTable(tables.Table):  # type: ignore[misc]
    name = columns.WordColumn("Partition")
    kind = columns.WordColumn("Kind")
    nodes = columns.NumberColumn("Nodes")
    capacity = AmountsColumn("Capacity", "capacity")
    used = AmountsColumn("Used by owners", "used")
    lent = AmountsColumn("Lent", "lent")
    attributes = columns.Column("Attributes", orderable=False)
    gain = columns.PhraseColumn("Lending", orderable=False)

    def render_attributes(self, value: list[str]) -> str:
        return ", ".join(value)


class HoldingTable(tables.Table):  # type: ignore[misc]
    partition = columns.WordColumn("Partition")
    tenant = columns.WordColumn("Tenant", default="no tenant")
    share_text = columns.WordColumn("Share", order_by="percent")
    used = AmountsColumn("Used", "used")
    over = columns.WordColumn("Over its share", orderable=False)
    lent = AmountsColumn("Lent", "lent")
    borrowed = AmountsColumn("Borrowed", "borrowed")

    def render_over(self, record: Holding) -> str:
        names = ", ".join(RESOURCE_NAMES[resource] for resource in record.over)
        return cells.pill(names, "warning") if names else cells.NOTHING


class BorrowerTable(tables.Table):  # type: ignore[misc]
    pod = columns.WordColumn("Pod")
    namespace = columns.LinkColumn("Namespace", page="namespace")
    partition = columns.WordColumn("Partition")
    node = columns.LinkColumn("Preempted on", page="node")
    goes_to = columns.LinkColumn("Restarts on", page="node", default="nowhere")
    breaks_budget = columns.WordColumn("Disruption budget")

    def render_breaks_budget(self, value: bool) -> str:
        return cells.pill("broken", "warning") if value else cells.NOTHING


def _chart(partitions: list[PartitionUse], resource: str) -> Chart:
    shown = [partition for partition in partitions if partition.capacity[resource]]
    parts = (("Used by owners", "used", "used"), ("Lent", "lent", "warning"), ("Idle", "idle", "band"))
    groups = [
        bars(
            title,
            [p.name for p in shown],
            [getattr(p, part)[resource] / p.capacity[resource] for p in shown],
            role,
            0.01,
        )
        for title, part, role in parts
    ]
    title = f"Requested {RESOURCE_NAMES[resource]}"
    return bar_chart(title, "%", groups, stacked=True, note="Of each partition's capacity.")


def _shares(request: HttpRequest, report: PartitionReport) -> dict[str, Any]:
    return {
        "charts": [_chart(report.partitions, resource) for resource in ("cpu", "memory")],
        "partitions": Listing(
            request, PartitionTable, report.partitions, title="Partitions", prefix="partitions"
        ),
        "holdings": Listing(
            request, HoldingTable, report.holdings, title="Tenants", search=["partition", "tenant"]
        ),
        "preempted": Listing(
            request,
            BorrowerTable,
            report.preempted,
            title="Borrowers that go when the owners ask for their whole shares",
            empty="No borrower would be preempted.",
            prefix="preempted",
            per_page=20,
        ),
    }


def partitions_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    context = frame(request, cluster_for(request, cluster, "cluster"), "partitions", PartitionReport, TABS)
    if (report := context["result"]) and report.partitions and context["tab"] == "shares":
        context |= _shares(request, report)
    return render_page(request, "layouts/partitions.html", context)
