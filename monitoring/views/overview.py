"""A cluster's first page: what to fix first."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from monitoring.accounts.roles import audiences
from monitoring.models import Node
from monitoring.views.polls import visible_poll_job
from monitoring.web.access import cluster_for, user_of
from monitoring.web.heat_map import glance
from monitoring.web.load import pool_loads, with_node_shares
from monitoring.web.menu import fix_links
from monitoring.web.overview import cluster_overview


def cluster_page(request: HttpRequest, cluster: str) -> HttpResponse:
    user, shown = user_of(request), cluster_for(request, cluster)
    overview = cluster_overview(user, shown)
    allowed = audiences(user, shown)
    fixes = fix_links(shown, allowed)
    nodes = with_node_shares(Node.objects.visible_to(user).filter(cluster=shown))
    measure = "cpu_used" if overview.load.measured_nodes else "cpu_requested"
    context = {
        "cluster": shown,
        "title": shown.name,
        "answer": overview.answer,
        "overview": overview,
        "problems": [(problem, fixes.get(problem.check)) for problem in overview.problems],
        "heat_map": glance(nodes, measure, reverse("nodes", args=[cluster])),
        "pools": pool_loads(user, shown),
        "allowed": allowed,
        "job": visible_poll_job(user, shown),
    }
    return render(request, "pages/cluster.html", context)
