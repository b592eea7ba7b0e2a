"""A cluster's settings: polling, rates, each check's thresholds, and removal."""

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from monitoring import registry
from monitoring.collecting import clusters
from monitoring.collecting.replanning import replan
from monitoring.models import Cluster
from monitoring.web.access import cluster_for, user_of
from monitoring.web.cells import label_of
from monitoring.web.settings_form import SettingsForm

SHARED_FIELDS = ("exempt_namespaces", "exempt_labels")


class GeneralForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Cluster
        fields = ["poll_minutes", "usd_per_core_hour", "usd_per_gib_hour", "usd_per_gpu_hour"]


def settings_page(request: HttpRequest, cluster: str) -> HttpResponse:
    shown = cluster_for(request, cluster, "admin")
    form = GeneralForm(request.POST or None, instance=shown)
    if shown.poll_interval is None:
        del form.fields["poll_minutes"]
    if form.is_valid():
        shown.save(update_fields=list(form.fields))
        replan(shown)
        messages.success(request, "Saved.")
        return redirect("cluster-settings", cluster)
    checks = [
        (
            check,
            shown.settings_of(check).enabled,
            [label_of(key) for key in shown.check_settings.get(name, ())],
        )
        for name, check in registry.checks().items()
    ]
    running = sum(enabled for _, enabled, _ in checks)
    context = {
        "cluster": shown,
        "title": "Settings",
        "answer": f"{running} of {len(checks)} checks are on.",
        "form": form,
        "checks": checks,
    }
    return render(request, "pages/settings.html", context)


def check_page(request: HttpRequest, cluster: str, name: str) -> HttpResponse:
    shown = cluster_for(request, cluster, "admin")
    check = registry.checks().get(name)
    if check is None:
        raise Http404
    form = SettingsForm(shown.settings_of(check), request.POST or None)
    if "reset" in request.POST or form.is_valid():
        chosen = check.settings() if "reset" in request.POST else form.value
        clusters.configure_check(shown, check, chosen, by=user_of(request))
        messages.success(request, f"Saved. {check.title} is being judged again.")
        return redirect("cluster-settings", cluster)
    context = {
        "cluster": shown,
        "title": check.title,
        "answer": check.summary,
        "form": form,
        "thresholds": [field for field in form if field.name not in SHARED_FIELDS],
        "exemptions": [form[name] for name in SHARED_FIELDS],
    }
    return render(request, "pages/check_settings.html", context)


@require_POST
def remove(request: HttpRequest, cluster: str) -> HttpResponse:
    shown = cluster_for(request, cluster, "admin")
    if request.POST.get("name", "").strip() != shown.name:
        messages.error(request, "That is not this cluster's name, so nothing was removed.")
        return redirect("cluster-settings", cluster)
    clusters.remove(shown)
    messages.success(request, f"Removed {cluster} and its history.")
    return redirect("fleet")
