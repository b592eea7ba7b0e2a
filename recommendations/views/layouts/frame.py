"""What the placement and partition pages share: tabs, trials and generated files."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from monitoring.models import Cluster
from monitoring.web.access import cluster_for, user_of
from recommendations.layouts import store
from recommendations.scheduling import answers
from recommendations.views.scheduling.frame import context_of


def frame(
    request: HttpRequest, cluster: Cluster, kind: str, shape: type, tabs: dict[str, str]
) -> dict[str, Any]:
    """`?job=` shows a trial in place of what is saved."""
    user, trial = user_of(request), request.GET.get("job", "")
    layout = store.layout_of(user, cluster, kind)
    if trial:
        progress: answers.Progress[Any] = answers.asked(user, cluster, f"{kind}-trial", trial, shape)
    else:
        progress = answers.hourly(user, cluster, kind, shape)
        tabs = tabs | ({"files": "Generated files"} if layout else {})
    tab = request.GET.get("tab", "")
    context = context_of(request, cluster, kind.capitalize(), progress) | {
        "layout": layout,
        "trial": progress.job if trial else None,
        "tabs": tabs,
        "tab": tab if tab in tabs else next(iter(tabs)),
        "edit_url": reverse(f"{kind}-plan", args=[cluster.name]),
    }
    if context["tab"] == "files" and (files := store.files_of(user, cluster, kind)):
        name = request.GET.get("file", "")
        name = name if name in files else next(iter(files))
        download_url = reverse(f"{kind}-files", args=[cluster.name])
        context |= {"files": list(files), "file": name, "content": files[name], "download_url": download_url}
    return context


def download(request: HttpRequest, cluster: str, kind: str) -> HttpResponse:
    return store.archive_response(user_of(request), cluster_for(request, cluster, "cluster"), kind)
