"""Experiments and the sizing calculator. Without a cluster in the URL, they are for a new one."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.text import slugify

from monitoring.accounts.roles import audiences
from monitoring.errors import InputError
from monitoring.jobs import queue
from monitoring.models import Cluster, Job
from monitoring.web.access import require, user_of
from monitoring.web.charts import bar_chart, bars
from monitoring.web.tables import render_page
from recommendations.planners.rightscale.options import DEFAULT_OPTIONS
from recommendations.pricing.lists import visible_lists
from recommendations.rightscaling import DEFAULT, experiments, scenarios
from recommendations.rightscaling.access import planned_cluster
from recommendations.rightscaling.presets import visible_presets
from recommendations.rightscaling.results import export
from recommendations.rightscaling.setups import Question
from recommendations.views.rightscaling import forms
from recommendations.views.rightscaling.outcome import outcome_context
from recommendations.views.rightscaling.plans import to_plan

RUNTIMES: dict[str, dict[str, Any]] = {
    "notebooks": {"cpu": "1", "memory": "4Gi"},
    "spark-executors": {"cpu": "4", "memory": "16Gi"},
    "gpu-sessions": {"cpu": "4", "memory": "16Gi", "gpus": 1},
}
STATES = {"done": "good", "failed": "critical", "cancelled": "warning"}


def _url(cluster: Cluster | None, pk: int) -> str:
    return (
        reverse("experiment", args=[cluster.name, pk]) if cluster else reverse("new-cluster-plan", args=[pk])
    )


class Asking:
    """The forms of one question."""

    def __init__(self, request: HttpRequest, cluster: Cluster | None) -> None:
        self.user, self.cluster, data = user_of(request), cluster, request.POST or None
        default = cluster and scenarios.scenario_named(self.user, cluster, DEFAULT)
        self.options = forms.OptionsForm(
            scenarios.setup_of(default).options if default else DEFAULT_OPTIONS, data
        )
        self.services = forms.ServicesForm(visible_presets(self.user), data)
        self.runtimes = forms.size_rows(data, RUNTIMES)
        self.form = forms.QuestionForm(data)
        names = [price_list.name for price_list in visible_lists(self.user)]
        self.form.fields["price_list"] = forms.price_list_field(
            names, "The cluster's own" if cluster else "None: estimate"
        )

    def start(self) -> Job | None:
        """None if nothing was posted, or if a form now holds an error."""
        if not all(
            form.is_valid() for form in (self.options, self.services, self.form, *self.runtimes.values())
        ):
            return None
        question = Question(
            options=self.options.value,
            services={service: size for service, size in self.services.cleaned_data.items() if size},
            runtimes=forms.filled(self.runtimes),
            **self.form.cleaned_data,
        )
        try:
            return experiments.start(self.user, self.cluster, question)
        except InputError as error:
            self.form.add_error(None, str(error))
            return None


def _comparison(request: HttpRequest, cluster: Cluster | None) -> dict[str, Any]:
    ids = [int(pk) for pk in request.GET.getlist("compare") if pk.isdecimal() and len(pk) < 10]
    try:
        sides = experiments.compare(user_of(request), cluster, ids) if ids else []
    except InputError as error:
        messages.error(request, str(error))
        sides = []
    names = [f"{number}. {side.name}" for number, side in enumerate(sides, 1)]
    costs = bars("Cost", names, (side.result.usd_per_month for side in sides), "used")
    return {
        "compared": ids,
        "sides": sides,
        "side_chart": bar_chart("Cost of each", "$", [costs], note="A month"),
    }


def _page(request: HttpRequest, name: str | None, template: str, title: str, answer: str) -> HttpResponse:
    cluster = planned_cluster(request, name)
    asking = Asking(request, cluster)
    if job := asking.start():
        return redirect(_url(cluster, job.pk))
    entries = experiments.entries(asking.user, cluster)
    context = {
        "cluster": cluster,
        "title": title,
        "answer": answer,
        "asking": asking,
        "entries": [(entry, _url(cluster, entry.id), STATES.get(entry.state, "info")) for entry in entries],
    }
    return render(request, template, context | _comparison(request, cluster))


def experiments_page(request: HttpRequest, cluster: str) -> HttpResponse:
    answer = "What would the nodes cost on other terms? Plan once, compare, and keep the best as a scenario."
    return _page(request, cluster, "rightscaling/experiments.html", "Experiments", answer)


def calculator_page(request: HttpRequest, cluster: str | None = None) -> HttpResponse:
    title = "Sizing calculator" if cluster else "Size a new cluster"
    whose = "this cluster needs with them added" if cluster else "they need"
    answer = f"Pick services and runtimes, and get the node groups that {whose}."
    return _page(request, cluster, "rightscaling/calculator.html", title, answer)


def _act(request: HttpRequest, job: Job) -> HttpResponse:
    user, cluster = user_of(request), job.cluster
    if cluster and (job.requested_by != user or "cancel" not in request.POST):
        require(request, cluster, "admin")
    if "cancel" in request.POST:
        queue.cancel(job)
    elif cluster:
        try:
            return to_plan(
                scenarios.create(
                    cluster, request.POST.get("scenario", "").strip(), experiments.setup_of(job), user
                )
            )
        except InputError as error:
            messages.error(request, str(error))
    return redirect(request.path)


def experiment_page(request: HttpRequest, pk: int, cluster: str | None = None) -> HttpResponseBase:
    user, shown = user_of(request), planned_cluster(request, cluster)
    job = experiments.job_of(user, shown, pk)
    if request.method == "POST":
        return _act(request, job)
    experiment = experiments.read(job)
    if experiment.outcome and (form := request.GET.get("download")):
        return export(experiment.outcome, request.GET.get("variant"), form, f"experiment-{pk}")
    is_admin = shown is not None and "admin" in audiences(user, shown)
    context = {
        "cluster": shown,
        "title": experiment.name,
        "answer": "It was cancelled." if job.state == "cancelled" else "",
        "changes": experiment.changes,
        "job": job,
        "can_cancel": job.is_pending and (is_admin or job.requested_by == user),
        "can_save": is_admin,
        "suggested_name": slugify(experiment.name)[:63],
    }
    if experiment.outcome:
        context |= outcome_context(request, experiment.outcome)
    return render_page(request, "rightscaling/experiment.html", context)
