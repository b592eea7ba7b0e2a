"""How far each container's limits are above its requests."""

from django.db.models import F, FloatField, QuerySet
from django.db.models.functions import Cast
from django.http import HttpRequest, HttpResponseBase
from django.utils.text import Truncator

from monitoring.checks.base import Severity
from monitoring.filters import ContainerFilter
from monitoring.kube.wording import count
from monitoring.models import Container, Finding
from monitoring.views.tables import ContainerTable
from monitoring.web import charts
from monitoring.web.access import cluster_for, user_of
from monitoring.web.load import UNITS
from monitoring.web.tables import Listing, render_page

WIDEST = 8
LABEL_LENGTH = 44


def _widest(containers: QuerySet[Container], resource: str, title: str) -> charts.Chart:
    request, limit = (
        F(f"{resource}_{bound}_{UNITS[resource]}") * Cast("replicas", FloatField())
        for bound in ("request", "limit")
    )
    gaps = containers.annotate(held=request, gap=limit - request).filter(gap__gt=0).exclude(role="init")
    top = list(gaps.order_by("-gap", "pk").values_list("workload_name", "name", "held", "gap")[:WIDEST])
    names = [Truncator(f"{rank}. {row[0]} / {row[1]}").chars(LABEL_LENGTH) for rank, row in enumerate(top, 1)]
    unit, per = charts.UNITS[resource]
    groups = [
        charts.bars("Requested", names, [row[2] for row in top], "requested", per),
        charts.bars("Can take beyond that", names, [row[3] for row in top], "limit", per),
    ]
    return charts.bar_chart(
        title,
        unit,
        groups if top else [],
        stacked=True,
        note="The widest gaps, over all replicas",
        empty="No limit is above its request.",
    )


def _answer(containers: QuerySet[Container], risky: int) -> str:
    lacks = {"no CPU or memory request": "request", "no memory limit": "memory-limit"}
    tally = {text: containers.filter(ContainerFilter.LACKS[name]).count() for text, name in lacks.items()}
    if not any(tally.values()) and not containers.exists():
        return "No containers are known."
    warnings = count(risky, "open warning") if risky else "No open warnings"
    gaps = [f"{count(number, 'container')} with {text}" for text, number in tally.items() if number]
    among = f" Also: {', and '.join(gaps)}." if gaps else ""
    return f"{warnings} about limits far above requests.{among}"


def ratios_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    user, shown = user_of(request), cluster_for(request, cluster)
    containers = Container.objects.visible_to(user).filter(cluster=shown)
    findings = (
        Finding.objects.visible_to(user).filter(cluster=shown, check_name="limit-ratio").with_status("open")
    )
    risky = findings.filter(severity__gte=Severity.WARNING).count()
    context = {
        "cluster": shown,
        "title": "Limit ratios",
        "answer": _answer(containers, risky),
        "charts": [_widest(containers, "cpu", "CPU"), _widest(containers, "memory", "Memory")],
        "table": Listing(
            request,
            ContainerTable,
            containers,
            title="Containers by harm",
            filters=ContainerFilter,
            empty="No containers are known.",
        ),
    }
    return render_page(request, "pages/list.html", context)
