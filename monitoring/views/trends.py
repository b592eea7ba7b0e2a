"""When each pool will be full, and what the usual week looks like."""

from typing import Any

import django_tables2 as tables
from django.http import HttpRequest, HttpResponseBase
from django.urls import path
from django.utils.html import format_html
from django.utils.http import urlencode

from monitoring.accounts.roles import audiences
from monitoring.collecting import trends
from monitoring.jobs import queue
from monitoring.kube import wording
from monitoring.models import Namespace
from monitoring.usage.forecast import DAYS_FOR_TREND, HORIZON_DAYS
from monitoring.usage.trends import PoolTrend, Trends
from monitoring.views.prometheus import connection_test_result, prometheus_page
from monitoring.web import cells, columns
from monitoring.web.access import cluster_for, user_of
from monitoring.web.series_access import series_for
from monitoring.web.tables import Listing, render_page
from monitoring.web.trend_charts import forecast_chart, title_of, verdict_of, when_full
from monitoring.web.usual_week import week_maps

SOON_DAYS = 14
BOUNDS = {"nodes": "Today's nodes", "autoscaler": "The autoscaler's maximum", "none": "No maximum is known"}


class OutlookTable(tables.Table):  # type: ignore[misc]
    pool = columns.WordColumn("Pool")
    outlook = columns.Column("Outlook")
    full_in_days = columns.NumberColumn("Days until full", visible=False)
    figure = columns.Column("Tightest")
    peak_share = columns.ShareColumn("Last week's peak")
    growth = columns.Column("Change a week", orderable=False)
    bound = columns.Column("Capacity")

    def render_pool(self, value: str) -> str:
        return format_html('<a href="?{}">{}</a>', urlencode({"of": f"pool/{value}"}), value)

    def render_outlook(self, value: str, record: dict[str, Any]) -> str:
        days = record["full_in_days"]
        return value if days is None else cells.pill(value, "critical" if days <= SOON_DAYS else "warning")


def _row(trend: PoolTrend) -> dict[str, object]:
    first = trend.outlooks[0]
    share = first.week_peak / first.capacity if first.capacity and first.week_peak is not None else None
    change = (
        first.per_day
        and f"{'+' if first.per_day > 0 else ''}{wording.amount(first.resource, first.per_day * 7)}"
    )
    return {
        "pool": trend.pool,
        "outlook": verdict_of(first),
        "full_in_days": first.full_in_days,
        "figure": title_of(first),
        "peak_share": share,
        "growth": change or ("none" if first.state == "no-trend" else None),
        "bound": BOUNDS[trend.bound],
    }


def _answer(found: Trends) -> str:
    firsts = {trend.pool: trend.outlooks[0] for trend in found.pools}
    full = [pool for pool, outlook in firsts.items() if outlook.state == "full"]
    filling = [
        (pool, outlook)
        for pool, outlook in firsts.items()
        if outlook.full_in_days is not None and pool not in full
    ]
    sentences = (
        [f"Already full at {'its' if len(full) == 1 else 'their'} peaks: {', '.join(full)}."] if full else []
    )
    sentences += [
        f"Pool {pool} will be full {when_full(outlook)}, by {title_of(outlook).replace('Memory', 'memory')}."
        for pool, outlook in filling[:1]
    ]
    if sentences:
        return " ".join(sentences)
    if all(outlook.state == "too-early" for outlook in firsts.values()):
        return f"It takes {DAYS_FOR_TREND} days of history to tell a trend. Prometheus can supply them today."
    return f"No pool is on course to be full within {HORIZON_DAYS} days."


def trends_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    user, shown = user_of(request), cluster_for(request, cluster)
    sees_pools = "cluster" in audiences(user, shown)
    found = trends.stored_trends(shown) if sees_pools else Trends(None, [])
    namespaces = (
        Namespace.objects.visible_to(user)
        .filter(cluster=shown)
        .order_by("name")
        .values_list("name", flat=True)
    )
    choices = {"cluster/": "The whole cluster"} if sees_pools else {}
    choices |= {f"pool/{pool}": f"Pool {pool}" for pool in sorted(trend.pool for trend in found.pools)}
    choices |= {f"namespace/{name}": f"Namespace {name}" for name in namespaces}
    chosen = request.GET["of"] if request.GET.get("of") in choices else next(iter(choices), "")
    level, _, name = chosen.partition("/")
    context: dict[str, Any] = {
        "cluster": shown,
        "title": "Trends",
        "answer": _answer(found) if sees_pools else "When your namespaces are busy, by hour of the week.",
        "choices": choices,
        "chosen": chosen,
    }
    if chosen:
        series = series_for(request, shown, **({level: name} if name else {}))
        context |= week_maps(request, trends.recent_weeks(shown, series))
    if sees_pools:
        charted = next(
            (trend for trend in found.pools if f"pool/{trend.pool}" == chosen), next(iter(found.pools), None)
        )
        context |= {
            "job": None if found.at else queue.find(trends.JOB, shown),
            "computed_at": found.at,
            "charted": charted,
            "forecasts": [forecast_chart(outlook) for outlook in charted.outlooks] if charted else [],
            "pools": Listing(
                request,
                OutlookTable,
                list(map(_row, found.pools)),
                title="Pools",
                empty="No pool has a history yet.",
            ),
        }
    return render_page(request, "pages/trends.html", context)


urlpatterns = [
    path("clusters/<str:cluster>/trends/", trends_page, name="trends"),
    path("clusters/<str:cluster>/prometheus/", prometheus_page, name="prometheus"),
    path("clusters/<str:cluster>/prometheus/tests/<int:pk>/", connection_test_result, name="prometheus-test"),
]
