"""Which containers should be resized, and each namespace's profile."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Sum
from django.db.models.functions import Abs
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.urls import path

from monitoring.accounts.roles import audiences
from monitoring.errors import InputError
from monitoring.jobs.queue import find
from monitoring.kube.resources import CPU, MEMORY
from monitoring.web import charts
from monitoring.web.access import cluster_for, require, user_of
from monitoring.web.tables import Listing, render_page
from recommendations.filters import RecommendationFilter
from recommendations.planners.rightsize.advice import label
from recommendations.planners.rightsize.profiles import PROFILES
from recommendations.rightsizing import PLANNER
from recommendations.rightsizing.exports import csv_rows, export
from recommendations.rightsizing.profiles import choose_profile, visible_profiles
from recommendations.rightsizing.reading import Rows, totals_of, visible_advice
from recommendations.views.advice import advice_page
from recommendations.views.rightsizing_tables import HIDDEN_COLUMNS, AdviceTable, ProfileTable

_TABS = {
    "open": ("To resize", "Nothing needs resizing."),
    "done": ("Done", "No container matches its advice yet."),
    "declined": ("No advice", "The planner has declined no container."),
}
_CHARTED_NAMESPACES = 6


class _AdviceListing(Listing):
    rows: Rows

    def raw_rows(self) -> Iterator[list[Any]]:
        return csv_rows(self.rows)


class _ProfileForm(forms.Form):
    namespace = forms.ChoiceField()
    profile = forms.ChoiceField(choices=[(name, name.capitalize()) for name in PROFILES])


def _freed_charts(rows: Rows) -> Iterator[charts.Chart]:
    sums = rows.values("namespace").annotate(cpu=Sum("cpu_freed_m"), memory=Sum("memory_freed_bytes"))
    by_namespace: list[Any] = list(sums.order_by("namespace"))
    for resource in (CPU, MEMORY) if by_namespace else ():
        top = sorted(by_namespace, key=lambda row: -abs(row[resource]))[:_CHARTED_NAMESPACES]
        unit, per = charts.UNITS[resource]
        names = [row["namespace"] for row in top]
        groups = [
            charts.bars("Freed", names, [max(row[resource], 0) for row in top], "good", per),
            charts.bars("Added", names, [max(-row[resource], 0) for row in top], "warning", per),
        ]
        title = f"Change in {label(resource)} requests"
        yield charts.bar_chart(
            title, unit, groups, stacked=True, note="Net, in the namespaces that change most"
        )


def rightsizing_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    shown = cluster_for(request, cluster)
    rows = visible_advice(user_of(request), shown)
    totals = totals_of(rows)
    status = request.GET.get("status", "")
    if status not in _TABS:
        status = "declined" if totals.declined and not (totals.open or totals.done) else "open"
    title, empty = _TABS[status]
    listed = rows.filter(status=status).order_by(
        Abs("worth_usd_per_month").desc(nulls_last=True), "namespace", "name"
    )
    chosen = request.GET.copy()
    chosen["status"] = status
    context = {
        "cluster": shown,
        "title": "Right-sizing",
        "answer": totals.answer,
        "totals": totals,
        "job": find(PLANNER, shown),
        "status": status,
        "tabs": [(name, words[0], getattr(totals, name)) for name, words in _TABS.items()],
        "export_query": chosen.urlencode(),
        "charts": list(_freed_charts(rows.filter(status="open"))),
        "table": _AdviceListing(
            request,
            AdviceTable,
            listed,
            title=title,
            empty=empty,
            filters=RecommendationFilter,
            exclude=HIDDEN_COLUMNS[status],
        ),
    }
    return render_page(request, "rightsizing/list.html", context)


def export_file(request: HttpRequest, cluster: str, form: str) -> HttpResponseBase:
    try:
        return export(user_of(request), cluster_for(request, cluster), form, request.GET)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("rightsizing", cluster)


def profiles_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    user, shown = user_of(request), cluster_for(request, cluster)
    profiles = visible_profiles(user, shown)
    form = _ProfileForm(request.POST if request.method == "POST" else None, initial=request.GET.dict())
    form.fields["namespace"] = forms.ChoiceField(choices=[(row.namespace, row.namespace) for row in profiles])
    if form.is_bound:
        require(request, shown, "admin")
    if form.is_valid():
        choose_profile(shown, **form.cleaned_data, by=user)
        messages.success(
            request, "{namespace} is now sized by the {profile} profile.".format(**form.cleaned_data)
        )
        return redirect("rightsizing", cluster)
    context = {
        "cluster": shown,
        "title": "Right-sizing profiles",
        "answer": "A profile sets how much headroom a namespace's advice keeps. The default is balanced.",
        "form": form,
        "allowed": audiences(user, shown),
        "profiles": PROFILES,
        "table": Listing(
            request, ProfileTable, profiles, title="Namespaces", search=["namespace", "profile"]
        ),
    }
    return render_page(request, "rightsizing/profiles.html", context)


_BASE = "clusters/<str:cluster>/rightsizing/"
urlpatterns = [
    path(_BASE, rightsizing_page, name="rightsizing"),
    path(_BASE + "<int:pk>/", advice_page, name="rightsizing-advice"),
    path(_BASE + "export/<str:form>/", export_file, name="rightsizing-export"),
    path(_BASE + "profiles/", profiles_page, name="rightsizing-profiles"),
]
