"""The monthly statement."""

from datetime import date

import django_tables2 as tables
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.utils.html import format_html

from monitoring.accounts.roles import audiences
from monitoring.jobs.queue import find
from monitoring.kube.wording import count, dollars
from monitoring.web import cells, columns
from monitoring.web.access import cluster_for, require, user_of
from monitoring.web.tables import Listing, render_page
from recommendations.tenants import JOB, statements
from recommendations.tenants.statements import Line, MonthlyStatement

_MEANINGS = {"shared": "Namespaces of no tenant, and the nodes' reserve", "idle": "Room that nobody took"}


class LineTable(tables.Table):  # type: ignore[misc]
    title = columns.Column("Charged to")
    namespace = columns.WordColumn("Namespace")
    core_hours = columns.NumberColumn("Core-hours")
    gib_hours = columns.NumberColumn("GiB-hours")
    gpu_hours = columns.NumberColumn("GPU-hours")
    cpu_usd = columns.MoneyColumn("CPU", cents=True)
    memory_usd = columns.MoneyColumn("Memory", cents=True)
    gpu_usd = columns.MoneyColumn("GPU", cents=True)
    total_usd = columns.MoneyColumn("Total", cents=True)
    wasted_usd = columns.MoneyColumn("Of it wasted", cents=True, default=cells.NOTHING)


class SummaryTable(LineTable):
    class Meta:
        orderable = False

    def render_title(self, value: str, record: Line) -> str:
        if record.kind == "total":
            return format_html("<strong>{}</strong>", value)
        return format_html('{}<div class="note">{}</div>', value, _MEANINGS.get(record.kind, ""))


def _month_name(month: str) -> str:
    return f"{date.fromisoformat(f'{month}-01'):%B %Y}"


def _answer(found: MonthlyStatement) -> str:
    measured = found.hours - found.hours_without_data
    if not measured:
        return f"No whole hour of {_month_name(found.month)} has data, so its cost is unknown."
    answer = f"{_month_name(found.month)}: an estimated {dollars(found.total.total_usd, cents=True)}"
    answer += f" for {count(measured, 'hour')}"
    idle = [line.total_usd for line in found.lines if line.kind == "idle"]
    return f"{answer}, of which {dollars(idle[0], cents=True)} is idle room." if idle else f"{answer}."


def _tenant(request: HttpRequest) -> str:
    return request.GET.get("tenant", "").replace("\0", "")


def statement_page(request: HttpRequest, cluster: str, month: str = "") -> HttpResponseBase:
    user, shown = user_of(request), cluster_for(request, cluster)
    if request.method == "POST":
        require(request, shown, "admin")
        statements.restate(shown, month, by=user)
        return redirect("statement", cluster, month)
    months = [summary.month for summary in statements.months(user, shown)]
    context: dict[str, object] = {
        "cluster": shown,
        "title": f"Statement for {_tenant(request)}" if _tenant(request) else "Statements",
        "answer": "The first statement follows the next poll.",
        "allowed": audiences(user, shown),
        "job": find(JOB, shown),
        "months": {one: _month_name(one) for one in months},
    }
    if month or months:
        found = statements.statement_of(user, shown, month or months[0], _tenant(request))
        summary = [*found.lines, found.total] if len(found.lines) > 1 else found.lines
        empty = "Nothing is charged."
        context |= {
            "answer": _answer(found),
            "statement": found,
            "summary": Listing(
                request,
                SummaryTable,
                summary,
                title="Summary",
                empty=empty,
                exclude=["namespace"],
                per_page=200,
            ),
            "detail": Listing(
                request,
                LineTable,
                found.namespaces,
                title="By namespace",
                empty=empty,
                search=["title", "namespace"],
                prefix="namespaces",
            ),
        }
    return render_page(request, "tenants/statement.html", context)


def export_file(request: HttpRequest, cluster: str, month: str) -> HttpResponseBase:
    return statements.export(user_of(request), cluster_for(request, cluster), month, _tenant(request))
