"""The fleet overview."""

import django_tables2 as tables
from django.http import HttpRequest, HttpResponseBase
from django.template.loader import render_to_string
from django.urls import path

from monitoring.web import columns
from monitoring.web.access import user_of
from monitoring.web.overview import FleetMember, fleet_overview, that_count
from monitoring.web.tables import Listing, render_page

SPOTLIGHT = 3
OF_NODES = ("nodes", "cpu_used", "cpu_requested", "memory_used", "memory_requested")


class FleetTable(tables.Table):  # type: ignore[misc]
    name = columns.WordColumn("Cluster")
    critical = columns.TallyColumn("Critical", accessor="counts__critical", tone="critical")
    warnings = columns.TallyColumn("Warnings", accessor="counts__warning", tone="warning")
    nodes = columns.NumberColumn("Nodes", accessor="load__nodes")
    pods = columns.NumberColumn("Pods", accessor="load__pods")
    cpu_used = columns.ShareColumn("CPU used", accessor="load__cpu__used_share")
    cpu_requested = columns.ShareColumn("CPU requested", accessor="load__cpu__requested_share")
    memory_used = columns.ShareColumn("Memory used", accessor="load__memory__used_share")
    memory_requested = columns.ShareColumn("Memory requested", accessor="load__memory__requested_share")
    polled_at = columns.AgeColumn("Read", default="not yet")

    def render_name(self, record: FleetMember) -> str:
        return render_to_string("pages/fleet_name.html", {"member": record})


def fleet(request: HttpRequest) -> HttpResponseBase:
    overview = fleet_overview(user_of(request))
    # A tenant's users never see nodes, and columns of nothing but "unknown" would look like a fault.
    unseen = () if any(member.load.nodes for member in overview.clusters) else OF_NODES
    context = {
        "title": "All clusters",
        "answer": overview.answer,
        "fleet": overview,
        "spotlight": [member for member in that_count(overview.clusters) if member.worst][:SPOTLIGHT],
        "clusters": Listing(
            request, FleetTable, overview.clusters, title="Clusters", search=["name"], exclude=unseen
        ),
    }
    return render_page(request, "pages/fleet.html", context)


urlpatterns = [path("", fleet, name="fleet")]
