"""Can we lose this node, or this zone?"""

import django_tables2 as tables
from django.http import HttpRequest, HttpResponseBase
from django.utils.html import format_html, format_html_join

from monitoring.web import cells, columns
from monitoring.web.access import cluster_for, user_of
from monitoring.web.tables import Listing, render_page
from recommendations.planners.loss.report import Loss, LossReport
from recommendations.scheduling import answers
from recommendations.views.scheduling.frame import context_of

WORKLOADS_SHOWN = 20
VERDICTS = {
    "safe": ("Yes", "good"),
    "after-scale-up": ("After a scale-up", "info"),
    "unknown": ("Unknown", "warning"),
    "tied": ("No: pods are tied to it", "warning"),
    "short": ("No: too few nodes", "critical"),
}


class ZoneTable(tables.Table):  # type: ignore[misc]
    name = columns.WordColumn("Zone")
    verdict = columns.WordColumn("Can it be lost?")
    stranded_pods = columns.NumberColumn("Pending")
    gone = columns.NumberColumn("Never restarted")
    consequence = columns.ProseColumn("What would happen", orderable=False)

    def render_verdict(self, value: str) -> str:
        return cells.pill(*VERDICTS[value])

    def render_consequence(self, value: str, record: Loss) -> str:
        if len(record.stranded) < 2:
            return value
        rows = ((w.namespace, w.name, w.pods, w.reason) for w in record.stranded[:WORKLOADS_SHOWN])
        items = format_html_join("", "<li>{}/{}, {} Pending: {}</li>", rows)
        details = '{}<details class="note"><summary>{} workloads</summary><ul class="mb-0">{}</ul></details>'
        return format_html(details, value, len(record.stranded), items)


class NodeTable(ZoneTable):
    name = columns.LinkColumn("Node", page="node")
    pool = columns.WordColumn("Pool")

    class Meta:
        sequence = ("name", "pool", "...")


def loss_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    shown = cluster_for(request, cluster, "cluster")
    progress = answers.hourly(user_of(request), shown, "loss", LossReport)
    context = context_of(request, shown, "Node or zone loss", progress)
    if (report := progress.answer) and report.losses:
        zones, nodes = ([loss for loss in report.losses if loss.kind == kind] for kind in ("Zone", "Node"))
        one_zone = "The nodes are not spread over zones, so losing theirs loses them all."
        context |= {
            "counts": [
                (title, sum(loss.verdict == verdict for loss in nodes), tone)
                for verdict, (title, tone) in VERDICTS.items()
                if verdict != "unknown" or any(loss.verdict == verdict for loss in nodes)
            ],
            "zones": Listing(request, ZoneTable, zones, title="Zones", prefix="zones", empty=one_zone),
            "nodes": Listing(request, NodeTable, nodes, title="Nodes", search=["name", "pool"]),
        }
    return render_page(request, "scheduling/loss.html", context)
