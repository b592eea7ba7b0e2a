"""A scenario's cautious plan, and its settings."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from monitoring.accounts.roles import audiences
from monitoring.web.access import cluster_for, user_of
from monitoring.web.charts import Chart, line, time_chart
from monitoring.web.tables import render_page
from recommendations.models import Scenario
from recommendations.pricing import lists
from recommendations.rightscaling import DEFAULT, scenarios
from recommendations.rightscaling.results import Outcome, export
from recommendations.views.rightscaling.forms import OptionsForm, price_list_field
from recommendations.views.rightscaling.outcome import outcome_context


class WindowForm(forms.Form):
    window_days = forms.IntegerField(
        label="Window, in days",
        min_value=1,
        max_value=scenarios.MAX_WINDOW_DAYS,
        help_text="The plan must hold the snapshots of this many days.",
    )


def to_plan(scenario: Scenario) -> HttpResponse:
    return redirect(reverse("rightscaling", args=[scenario.cluster.name], query={"scenario": scenario.name}))


def _history_chart(scenario: Scenario, outcome: Outcome) -> Chart:
    points = scenarios.history(scenario)
    hours = [point.hour for point in points]
    lines = [
        line("Nodes that ran", hours, (point.current_usd_per_month for point in points), "limit", dash="dot"),
        line("That hour's plan", hours, (point.usd_per_month for point in points), "used"),
    ]
    chosen = [point for point in points if outcome.window and point.hour == outcome.window.chosen_hour]
    mark = line("Saves least", (p.hour for p in chosen), (p.usd_per_month for p in chosen), "warning")
    lines.append(mark | {"mode": "markers", "marker": {"size": 11, "symbol": "diamond", "color": "@warning"}})
    note = "A month, at the requests of each hour."
    chart = time_chart("The plans behind it", "$", lines, note=note, height=330)
    chart.layout["xaxis"] |= {"nticks": 5, "tickangle": 0}
    return chart


def plan_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    user = user_of(request)
    shown = cluster_for(request, cluster, "admin" if request.method == "POST" else "cluster")
    scenario = scenarios.scenario_named(user, shown, request.GET.get("scenario"))
    if request.method == "POST":
        scenarios.replan(scenario, user)
        return to_plan(scenario)
    (outcome, summary), job = scenarios.cautious_plan(user, scenario), scenarios.job_of(user, scenario)
    if outcome and (form := request.GET.get("download")):
        return export(outcome, request.GET.get("variant"), form, f"{cluster}-{scenario.name}")
    context = {
        "cluster": shown,
        "title": "Right-scaling",
        "answer": summary,
        "scenario": scenario.name,
        "scenarios": list(scenarios.visible_scenarios(user, shown)),
        "changes": scenarios.setup_of(scenario).described(),
        "price_list": lists.list_of(shown),
        "job": job if job and (job.awaited or job.error or outcome is None) else None,
        "allowed": audiences(user, shown),
    }
    if outcome:
        context |= outcome_context(request, outcome) | {"history": _history_chart(scenario, outcome)}
    return render_page(request, "rightscaling/plan.html", context)


def settings_page(request: HttpRequest, cluster: str) -> HttpResponse:
    user, shown = user_of(request), cluster_for(request, cluster, "admin")
    scenario = scenarios.scenario_named(user, shown, request.GET.get("scenario"))
    is_default, setup = scenario.name == DEFAULT, scenarios.setup_of(scenario)
    if "delete" in request.POST and not is_default:
        scenarios.remove(scenario)
        messages.success(request, f"Deleted the scenario {scenario.name}.")
        return redirect("rightscaling", cluster)
    offered = {price_list.name: price_list for price_list in lists.visible_lists(user)}
    initial = {"window_days": setup.window_days, "price_list": lists.list_of(shown)}
    options, form = (
        OptionsForm(setup.options, request.POST or None),
        WindowForm(request.POST or None, initial=initial),
    )
    if is_default:
        form.fields["price_list"] = price_list_field(list(offered), "None: estimate from the cluster's rates")
        form.fields["price_list"].help_text = "For every plan and cost of this cluster."
    if options.is_valid() and form.is_valid():
        if is_default:
            lists.choose(shown, offered.get(form.cleaned_data["price_list"]))
        settings = scenarios.Settings(options=options.value, window_days=form.cleaned_data["window_days"])
        scenarios.change(scenario, settings, user)
        return to_plan(scenario)
    context = {
        "cluster": shown,
        "title": "Right-scaling settings" if is_default else f"Scenario {scenario.name}",
        "answer": "What the hourly plan may use and must withstand. Other options start a new history.",
        "is_default": is_default,
        "options": options,
        "form": form,
    }
    return render(request, "rightscaling/settings.html", context)
