"""Services: what each holds, and the buttons that scale, quiesce and resume it."""

from typing import Any, get_args

import django_tables2 as tables
from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.html import format_html

from monitoring.accounts.roles import audiences
from monitoring.errors import InputError
from monitoring.jobs.queue import find
from monitoring.kube import wording
from monitoring.models import Cluster
from monitoring.web import cells, columns
from monitoring.web.access import cluster_for, require, user_of
from monitoring.web.forms import submitted
from monitoring.web.settings_form import SettingsForm
from monitoring.web.tables import Listing, render_page
from recommendations.actions.requests import parse_request
from recommendations.actions.rules import rules_of
from recommendations.services import PLANNER, managing
from recommendations.services.definition import SCALABLE, ServiceSpec, Size
from recommendations.services.managing import ServiceView
from recommendations.views.actions.action import open_preview

MEMBERS_PER_PAGE = 100


class ServiceTable(tables.Table):  # type: ignore[misc]
    name = columns.LinkColumn("Service", page="service")
    quiesced = columns.WordColumn("State")
    pods = columns.NumberColumn("Pods", accessor="load__pods")
    cpu = columns.CpuColumn("CPU held", accessor="load__cpu_requested_m")
    memory = columns.MemoryColumn("Memory held", accessor="load__memory_requested_bytes")
    peak = columns.ShareColumn("Week's peak use", accessor="load__peak_share", alarm=False)
    hot_cpu = columns.CpuColumn("CPU on overloaded nodes", accessor="load__overloaded_cpu_m")
    hot_memory = columns.MemoryColumn("Memory there", accessor="load__overloaded_memory_bytes")

    def render_quiesced(self, record: ServiceView) -> str:
        state = cells.pill("Quiesced", "warning") if record.quiesced else cells.pill("Running", "good")
        note = "on a schedule" if record.definition.quiesce_at or record.definition.resume_at else ""
        return format_html('{}<div class="note">{}</div>', state, note)


class NewServiceForm(forms.Form):
    name = forms.SlugField(max_length=63)
    workloads = SettingsForm(ServiceSpec()).fields["workloads"]


def _answer(views: list[ServiceView]) -> str:
    if not views:
        return "A service is a named set of workloads that are scaled or quiesced together."
    if (load := views[0].load) and load.relief:
        freed = f"{wording.cpu(load.overloaded_cpu_m)} and {wording.memory(load.overloaded_memory_bytes)}"
        return f"Nodes are overloaded. Quiescing {views[0].name} would free the most on them: {freed}."
    return f"{sum(view.quiesced for view in views):,} of {wording.count(len(views), 'service')} quiesced."


def _saved(request: HttpRequest, cluster: Cluster, name: str, spec: ServiceSpec) -> HttpResponse:
    managing.save(cluster, name, spec, user_of(request))
    return redirect("service", cluster.name, name)


def services_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    user = user_of(request)
    shown = cluster_for(request, cluster, "admin" if request.method == "POST" else "cluster")
    views = managing.services_of(user, shown)
    form = NewServiceForm(request.POST or None, initial=request.GET.dict())
    if form.is_valid():
        name = form.cleaned_data["name"].lower()
        try:
            if any(view.name == name for view in views):
                raise InputError(f"There is already a service named {name}.")
            return _saved(request, shown, name, ServiceSpec(workloads=tuple(form.cleaned_data["workloads"])))
        except InputError as error:
            form.add_error(None, str(error))
    is_overloaded = any(view.load and view.load.relief for view in views)
    context = {
        "cluster": shown,
        "title": "Services",
        "answer": _answer(views),
        "allowed": audiences(user, shown),
        "form": form,
        "job": (job := find(PLANNER, shown)) and job.awaited and job,
        "suggested": [view for view in views if view.load and view.load.suggestion and not view.quiesced],
        "table": Listing(
            request,
            ServiceTable,
            views,
            title="Ranked by what quiescing would free",
            search=["name"],
            exclude=() if is_overloaded else ("hot_cpu", "hot_memory"),
            empty="No service is defined yet.",
        ),
    }
    return render_page(request, "actions/services.html", context)


def _custom_size(request: HttpRequest, name: str) -> dict[str, Any]:
    counts = {key: value for key, value in request.POST.dict().items() if "/" in key and value}
    if not counts:
        raise InputError("Give at least one workload a number of replicas.")
    return {"action": "scale", "service": name, "size": "custom", "replicas": counts}


def _change(
    request: HttpRequest, cluster: Cluster, name: str, form: SettingsForm[ServiceSpec]
) -> HttpResponse | None:
    require(request, cluster, "admin")
    try:
        if submitted(request, "remove"):
            managing.remove(get_object_or_404(cluster.services, name=name), user_of(request))
            return redirect("services", cluster.name)
        if submitted(request, "custom"):
            return open_preview(
                request, cluster.name, parse_request(_custom_size(request, name), strict=False)
            )
        return _saved(request, cluster, name, form.value) if form.is_valid() else None
    except InputError as error:
        messages.error(request, str(error))
        return None


def service_page(request: HttpRequest, cluster: str, name: str) -> HttpResponse:
    user, shown = user_of(request), cluster_for(request, cluster, "cluster")
    view = managing.service_named(user, shown, name)
    form = SettingsForm(view.definition, submitted(request, "definition"))
    if request.method == "POST" and (response := _change(request, shown, name, form)):
        return response
    members = managing.members_of(user, shown, view.definition)
    state = (
        "It is quiesced, and Resume restores what it had."
        if view.quiesced
        else view.load and view.load.suggestion
    )
    context = {
        "cluster": shown,
        "title": name,
        "answer": state or f"A service of {wording.count(len(members), 'workload')}.",
        "allowed": audiences(user, shown),
        "service": view,
        "page": Paginator(members, MEMBERS_PER_PAGE).get_page(request.GET.get("page")),
        "scalable": SCALABLE,
        "sizes": get_args(Size),
        "form": form,
        "is_on": rules_of(shown).enabled,
    }
    return render(request, "actions/service.html", context)
