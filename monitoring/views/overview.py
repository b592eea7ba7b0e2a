"""A cluster's first page: what to fix first."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from monitoring.accounts.roles import audiences
from monitoring.views.polls import visible_poll_job
from monitoring.web.access import cluster_for, user_of
from monitoring.web.load import pool_loads
from monitoring.web.menu import fix_links
from monitoring.web.overview import cluster_overview


def cluster_page(request: HttpRequest, cluster: str) -> HttpResponse:
    user, shown = user_of(request), cluster_for(request, cluster)
    overview = cluster_overview(user, shown)
    allowed = audiences(user, shown)
    fixes = fix_links(shown, allowed)
    context = {
        "cluster": shown,
        "title": shown.name,
        "answer": overview.answer,
        "overview": overview,
        "problems": [(problem, fixes.get(problem.check)) for problem in overview.problems],
        "pools": pool_loads(user, shown),
        "allowed": allowed,
        "job": visible_poll_job(user, shown),
    }
    return render(request, "pages/cluster.html", context)
