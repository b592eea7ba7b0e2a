"""Adding a cluster, replacing its credentials, and testing them first."""

import msgspec
from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from monitoring.collecting import clusters
from monitoring.collecting.importing import start_import
from monitoring.errors import InputError
from monitoring.models import Job
from monitoring.sources.access import AccessReport
from monitoring.views.connection_forms import ConnectionForm, DumpForm, KubeconfigForm, NameForm, TokenForm
from monitoring.web.access import cluster_for, site_admin, user_of

LIVE_WAYS = {"token": "URL and token", "kubeconfig": "Kubeconfig"}
WAYS = LIVE_WAYS | {"dump": "Dump"}
FORMS = {"token": TokenForm, "kubeconfig": KubeconfigForm, "dump": DumpForm}


def _chosen_form(request: HttpRequest, ways: dict[str, str]) -> tuple[str, forms.Form]:
    way = request.GET["by"] if request.GET.get("by") in ways else "token"
    return way, FORMS[way](request.POST, request.FILES) if request.method == "POST" else FORMS[way]()


def _test(request: HttpRequest, form: ConnectionForm) -> HttpResponse:
    """Answers with a fragment, so that what was typed or chosen stays in the form."""
    job = clusters.start_connection_test(form.connection, by=user_of(request)) if form.is_valid() else None
    return render(request, "pages/connection_test.html", {"form": form, "job": job})


@sensitive_post_parameters()
def add_page(request: HttpRequest) -> HttpResponse:
    user = site_admin(request)
    way, form = _chosen_form(request, WAYS)
    if "test" in request.POST and isinstance(form, ConnectionForm):
        return _test(request, form)
    naming = NameForm(request.POST or None)
    if naming.is_valid() and form.is_valid():
        name = naming.cleaned_data["name"]
        try:
            if isinstance(form, ConnectionForm):
                return redirect("cluster", clusters.add(name, form.connection, by=user).name)
            return redirect("cluster-import", start_import(name, form.cleaned_data["dump"], by=user).pk)
        except InputError as error:
            naming.add_error("name", str(error))
    context = {
        "title": "Add a cluster",
        "answer": "Connect it with read-only credentials, or upload a dump if it can't be reached from here.",
        "ways": WAYS,
        "way": way,
        "naming": naming,
        "form": form,
    }
    return render(request, "pages/connect.html", context)


@sensitive_post_parameters()
def credentials_page(request: HttpRequest, cluster: str) -> HttpResponse:
    shown = cluster_for(request, cluster, "admin")
    way, form = _chosen_form(request, LIVE_WAYS)
    assert isinstance(form, ConnectionForm)
    if "test" in request.POST:
        return _test(request, form)
    if form.is_valid():
        try:
            clusters.reconnect(shown, form.connection, by=user_of(request))
        except InputError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, "The credentials are replaced.")
            return redirect("cluster", cluster)
    context = {
        "cluster": shown,
        "title": "Replace the credentials",
        "answer": "The cluster keeps its history, findings and settings.",
        "ways": LIVE_WAYS,
        "way": way,
        "form": form,
    }
    return render(request, "pages/connect.html", context)


def result_of_test(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job.objects.visible_to(user_of(request)), kind="test-connection", pk=pk)
    report = msgspec.convert(job.result, AccessReport | None)
    return render(request, "pages/connection_test.html", {"job": job, "report": report})


def import_page(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job.objects.visible_to(site_admin(request)), kind="import", pk=pk)
    if job.state == "done" and job.result:
        return redirect("cluster", job.result["cluster"])
    return render(
        request, "pages/importing.html", {"title": f"Importing {job.arguments['name']}", "job": job}
    )
