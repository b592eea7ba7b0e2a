"""Switching actions on, and their limits."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from monitoring.errors import InputError
from monitoring.web.access import cluster_for, user_of
from monitoring.web.settings_form import SettingsForm
from recommendations.actions.rules import rules_of, set_rules
from recommendations.models import StopNotice

NOTICES_SHOWN = 50


def settings_page(request: HttpRequest, cluster: str) -> HttpResponse:
    shown = cluster_for(request, cluster, "admin")
    form = SettingsForm(rules_of(shown), request.POST or None)
    if form.is_valid():
        try:
            set_rules(shown, form.value, user_of(request))
        except InputError as error:
            form.add_error("enabled", str(error))
        else:
            messages.success(request, "Saved.")
            return redirect("actions", cluster)
    notices = StopNotice.objects.filter(runtime__cluster=shown).select_related("runtime")
    context = {
        "cluster": shown,
        "title": "Action settings",
        "answer": "Writing takes both a second role in the cluster and the switch here.",
        "form": form,
        "notices": notices.order_by("-error", "stop_at")[:NOTICES_SHOWN],
    }
    return render(request, "actions/settings.html", context)
