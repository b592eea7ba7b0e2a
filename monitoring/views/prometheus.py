"""Connecting a cluster's Prometheus."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from monitoring.collecting import prometheus
from monitoring.errors import InputError
from monitoring.jobs import queue
from monitoring.sources.prometheus.config import Prometheus, checked, parse_headers
from monitoring.web.access import cluster_for, user_of

_SECRET = forms.PasswordInput({"autocomplete": "new-password"})
_LINES = forms.Textarea({"rows": 2, "spellcheck": "false"})


class PrometheusForm(forms.Form):
    """Once valid, it has a `config`."""

    config: Prometheus
    url = forms.CharField(
        label="URL",
        max_length=2000,
        widget=forms.TextInput({"placeholder": "https://prometheus.example.com"}),
    )
    token = forms.CharField(label="Bearer token", required=False, widget=_SECRET)
    username = forms.CharField(label="Or a user name", required=False)
    password = forms.CharField(required=False, strip=False, widget=_SECRET)
    ca = forms.CharField(
        label="CA certificate",
        required=False,
        widget=_LINES,
        help_text="PEM. Leave empty for a public authority.",
    )
    headers = forms.CharField(
        label="Extra headers",
        required=False,
        widget=_LINES,
        help_text="One a line, such as X-Scope-OrgID: platform.",
    )
    cluster_label = forms.CharField(required=False, help_text="Only if the store holds several clusters.")
    cluster_value = forms.CharField(label="This cluster's value of that label", required=False)

    def clean(self) -> None:
        if not self.errors:
            try:
                headers = parse_headers(self.cleaned_data.pop("headers"))
                self.config = checked(**self.cleaned_data, headers=headers)
            except InputError as error:
                self.add_error(None, str(error))


def _answer(status: prometheus.PrometheusStatus | None) -> str:
    if status is None:
        return "Connect Prometheus for 14 days of history today, true peaks, and GPU and network activity."
    if status.error:
        return "Prometheus could not be read."
    if status.read_until is None:
        return "The last 14 days are being read."
    return f"History is read up to {status.read_until:%-d %B, %H:%M} UTC."


@sensitive_post_parameters()
def prometheus_page(request: HttpRequest, cluster: str) -> HttpResponse:
    shown, user = cluster_for(request, cluster, "admin"), user_of(request)
    if "disconnect" in request.POST:
        prometheus.disconnect(shown)
        messages.success(request, "Prometheus is disconnected. The history that it gave stays.")
        return redirect("prometheus", cluster)
    status = prometheus.status(shown)
    initial = {name: getattr(status, name, "") for name in ("url", "cluster_label", "cluster_value")}
    form = PrometheusForm(request.POST or None, initial=initial)
    job = None
    if form.is_valid():
        try:
            if "test" not in request.POST:
                prometheus.connect(shown, form.config, by=user)
                return redirect("prometheus", cluster)
            job = prometheus.start_test(shown, form.config, by=user)
        except InputError as error:
            form.add_error(None, str(error))
    if "test" in request.POST:
        return render(request, "pages/prometheus_test.html", {"cluster": shown, "form": form, "job": job})
    context = {
        "cluster": shown,
        "title": "Prometheus",
        "answer": _answer(status),
        "status": status,
        "form": form,
        "job": queue.find(prometheus.READ_JOB, shown) if status else None,
    }
    return render(request, "pages/prometheus.html", context)


def connection_test_result(request: HttpRequest, cluster: str, pk: int) -> HttpResponse:
    shown = cluster_for(request, cluster, "admin")
    job = get_object_or_404(shown.jobs, kind=prometheus.TEST_JOB, pk=pk)
    return render(request, "pages/prometheus_test.html", {"cluster": shown, "job": job})
