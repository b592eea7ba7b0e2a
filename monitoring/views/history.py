"""The history charts of a node, a namespace or a workload."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest

from monitoring.collecting.history import chart_data
from monitoring.kube.resources import CPU, MEMORY
from monitoring.models import Cluster
from monitoring.usage.over_time import UsageOverTime
from monitoring.usage.series import Series
from monitoring.web import charts
from monitoring.web.load import UNITS

PERIODS = {1: "1 day", 7: "7 days", 30: "30 days"}
DEFAULT_DAYS = 7


@dataclass(frozen=True)
class History:
    days: int
    charts: list[charts.Chart]
    periods = PERIODS


def _chart(usage: UsageOverTime, resource: str, title: str, empty: str) -> charts.Chart:
    unit, per = charts.UNITS[resource]
    styles: list[tuple[str, str, dict[str, Any]]] = [
        ("peak", "used", {"width": 0}),
        ("mean", "used", {}),
        ("requested", "requested", {"shape": "hv"}),
        ("allocatable", "text", {"shape": "hv", "dash": "dash", "width": 1}),
    ]
    lines: list[charts.Trace] = []
    for measure, role, style in styles:
        values = getattr(usage, f"{resource}_{measure}_{UNITS[resource]}")
        if all(value is None for value in values):
            continue
        line = charts.line(measure.capitalize(), usage.hours, values, role, per, **style)
        if measure == "peak":
            line |= {"fill": "tozeroy", "fillcolor": "@band"}
        lines.append(line)
    note = "By the hour, in UTC" if usage.has_usage else "Usage is unknown"
    return charts.time_chart(title, unit, lines, note=note if lines else "", empty=empty)


def history(request: HttpRequest, cluster: Cluster, series: Series) -> History:
    """The caller has checked that the user may see the series' subject."""
    days = next((days for days in PERIODS if str(days) == request.GET.get("days")), DEFAULT_DAYS)
    usage = chart_data(cluster, series, days=days)
    if cluster.origin == Cluster.Origin.IMPORT:
        empty = "A dump shows one moment, so it has no history."
    else:
        empty = "No history yet. It builds up by the hour."
    return History(days, [_chart(usage, CPU, "CPU", empty), _chart(usage, MEMORY, "Memory", empty)])
