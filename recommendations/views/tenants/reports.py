"""What each tenant requests, uses, wastes and costs."""

from collections.abc import Sequence
from dataclasses import replace

import django_tables2 as tables
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from django.utils.html import format_html

from monitoring.accounts.roles import audiences
from monitoring.checks.phrases import listing
from monitoring.jobs.queue import find
from monitoring.kube import wording
from monitoring.models import Tenant
from monitoring.web import cells, charts, columns
from monitoring.web.access import cluster_for, user_of
from monitoring.web.tables import Listing, render_page
from monitoring.web.trend_charts import forecast_chart
from monitoring.web.usual_week import week_maps
from recommendations.models import TenantReport
from recommendations.planners.costs.tenant import TenantForecast
from recommendations.tenants import JOB, quotas
from recommendations.tenants.reports import forecast_of, history_of, report_of, tenant_for, visible_tenants
from recommendations.views.tenants.quotas import quota_listing

_CHARTED_TENANTS = 15
_CHARTED_QUOTAS = 4


class TenantTable(tables.Table):  # type: ignore[misc]
    name = columns.Column("Tenant")
    contact = columns.Column("Contact", visible=False)
    cpu_requested = columns.CpuColumn("CPU requested", accessor="report__cpu_requested_m")
    cpu_used = columns.CpuColumn("CPU used", accessor="report__cpu_used_m")
    cpu_wasted = columns.CpuColumn("CPU wasted", accessor="report__cpu_wasted_m", visible=False)
    memory_requested = columns.MemoryColumn("Memory requested", accessor="report__memory_requested_bytes")
    memory_used = columns.MemoryColumn("Memory used", accessor="report__memory_used_bytes")
    memory_wasted = columns.MemoryColumn(
        "Memory wasted", accessor="report__memory_wasted_bytes", visible=False
    )
    gpus = columns.NumberColumn("GPUs", accessor="report__gpus_requested")
    cost = columns.MoneyColumn("Cost a month", accessor="report__usd_per_month")
    wasted = columns.MoneyColumn("Wasted", accessor="report__wasted_usd_per_month")
    outlook = columns.Column("Quota", accessor="report__outlook", order_by="report__full_in_days")

    class Meta:
        order_by = ["-cost"]

    def render_name(self, record: Tenant) -> str:
        return format_html(
            '<a href="{}">{}</a><div class="note">{}</div>',
            reverse("tenant", args=[self.cluster_name, record.name]),
            record.name,
            listing([namespace.name for namespace in record.members.all()]) or "No namespace yet",
        )

    def render_outlook(self, value: str, record: Tenant) -> str:
        report = report_of(record)
        return cells.pill(value, "warning") if report and report.full_in_days is not None else value


def _cost_sentence(reports: Sequence[TenantReport]) -> str:
    costs = [report.usd_per_month for report in reports if report.usd_per_month is not None]
    wasted = [report.wasted_usd_per_month for report in reports if report.wasted_usd_per_month is not None]
    if not costs:
        return "The cost is not known yet."
    unused = (
        f", of which {wording.dollars(sum(wasted))} is for requests that go unused" if any(wasted) else ""
    )
    return f"An estimated {wording.dollars(sum(costs))} a month{unused}."


def _cost_chart(tenants: Sequence[Tenant]) -> charts.Chart | None:
    costs = [
        (tenant.name, report.usd_per_month, report.wasted_usd_per_month or 0)
        for tenant in tenants
        if (report := report_of(tenant)) and report.usd_per_month
    ]
    if len(costs) < 2:
        return None
    names, totals, wasted = zip(*sorted(costs, key=lambda row: -row[1])[:_CHARTED_TENANTS], strict=True)
    rest = [total - unused for total, unused in zip(totals, wasted, strict=True)]
    groups = [
        charts.bars("Used or unmeasured", names, rest, "used"),
        charts.bars("Wasted", names, wasted, "warning"),
    ]
    note = "At the pace of the last 7 days; shared and idle cost are on the statement"
    return charts.bar_chart("Cost a month", "$", groups, stacked=True, note=note)


def tenants_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    shown = cluster_for(request, cluster)
    tenants = list(visible_tenants(user_of(request), shown))
    reports = [report for tenant in tenants if (report := report_of(tenant))]
    context = {
        "cluster": shown,
        "title": "Tenants",
        "answer": f"{wording.count(len(tenants), 'tenant')}. {_cost_sentence(reports)}"
        if tenants
        else "A tenant is a team's namespaces. Add one to see what it takes and costs.",
        "allowed": audiences(user_of(request), shown),
        "job": find(JOB, shown),
        "costs": _cost_chart(tenants),
        "report": next(iter(reports), None),
        "table": Listing(
            request,
            TenantTable,
            tenants,
            title="Tenants",
            empty="No tenants yet.",
            search=["name", "contact"],
        ),
    }
    return render_page(request, "tenants/list.html", context)


def _quota_charts(forecast: TenantForecast) -> list[charts.Chart]:
    drawn = [(one, forecast_chart(one.outlook)) for one in forecast.quotas[:_CHARTED_QUOTAS]]
    return [replace(chart, title=f"{listing(one.namespaces)}: {chart.title}") for one, chart in drawn]


def tenant_page(request: HttpRequest, cluster: str, name: str) -> HttpResponseBase:
    user, shown = user_of(request), cluster_for(request, cluster)
    tenant = tenant_for(user, shown, name)
    report, forecast, history = report_of(tenant), forecast_of(tenant), history_of(tenant)
    members = [namespace.name for namespace in tenant.members.all()]
    answer = _cost_sentence([report] if report else [])
    if report and report.full_in_days is not None:
        answer += f" The quota of {listing(forecast.quotas[0].namespaces)} is {report.outlook.lower()}."
    is_one_quota = len(members) == 1 and any(outlook.capacity for outlook in forecast.together)
    drawn = [*map(forecast_chart, forecast.together), *([] if is_one_quota else _quota_charts(forecast))]
    context = {
        "cluster": shown,
        "title": tenant.name,
        "answer": answer,
        "allowed": audiences(user, shown),
        "job": find(JOB, shown),
        "tenant": tenant,
        "members": members,
        "report": report,
        "forecasts": [drawn[start : start + 2] for start in range(0, len(drawn), 2)],
        "table": quota_listing(request, quotas.plans(user, shown, [*members, *tenant.namespaces])),
    }
    context |= week_maps(request, history)
    return render_page(request, "tenants/tenant.html", context)
