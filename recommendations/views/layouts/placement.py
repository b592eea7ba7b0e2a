"""Where do workloads belong, and are they there?"""

import django_tables2 as tables
from django.http import HttpRequest, HttpResponseBase

from monitoring.web import cells, columns
from monitoring.web.access import cluster_for
from monitoring.web.tables import Listing, render_page
from recommendations.planners.placement.report import Landing, Review
from recommendations.views.layouts.frame import frame

TABS = {"topology": "Topology", "lint": "Lint", "preview": "Preview"}
TONES = {"error": "critical", "warning": "warning", "info": "info"}


class ProblemTable(tables.Table):  # type: ignore[misc]
    level = columns.WordColumn("Level")
    lint = columns.WordColumn("Lint")
    about = columns.Column("About")
    message = columns.ProseColumn("Problem", orderable=False)
    fix = columns.ProseColumn("Fix", orderable=False)

    def render_level(self, value: str) -> str:
        return cells.pill(value, TONES[value])

    def render_fix(self, value: str) -> str:
        return cells.prose(value)


class LandingTable(tables.Table):  # type: ignore[misc]
    name = columns.SubjectColumn("Workload")
    pool = columns.WordColumn("Pool", default="no rule")
    mode = columns.WordColumn("Rule")
    changes = columns.WordColumn("Patch")
    where = columns.Column("Would land")
    pending = columns.TallyColumn("Pending", tone="critical")
    drifting = columns.TallyColumn("Would drift", tone="warning")
    elsewhere = columns.Column("Could drift to")
    note = columns.Column("Note", orderable=False)

    def render_changes(self, record: Landing) -> str:
        return cells.pill("changes it", "info") if record.changes else cells.NOTHING


def placement_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    context = frame(request, cluster_for(request, cluster, "cluster"), "placement", Review, TABS)
    if review := context["result"]:
        if context["tab"] == "lint":
            title = "Problems in the plan" if review.preview else "Problems in the cluster as it is"
            context["table"] = Listing(
                request, ProblemTable, review.problems, title=title, empty="None.", search=["lint", "about"]
            )
        elif context["tab"] == "preview" and review.preview:
            context["table"] = Listing(
                request,
                LandingTable,
                review.preview.landings,
                title="Where workloads would land",
                empty="No rule matches a workload.",
                search=["namespace", "name", "pool"],
            )
    return render_page(request, "layouts/placement.html", context)
