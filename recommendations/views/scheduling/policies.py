"""How the policies compare, and which one each scheduler follows."""

import django_tables2 as tables
import msgspec
import yaml
from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect

from monitoring.errors import InputError
from monitoring.web import columns
from monitoring.web.access import cluster_for, user_of
from monitoring.web.charts import Chart, scaled
from monitoring.web.tables import Listing, render_page
from recommendations.planners.placing.reports import Comparison
from recommendations.scheduler.policies import SCORERS, Choices, read_choices
from recommendations.scheduling import answers, settings
from recommendations.views.scheduling.frame import context_of

LINES = [
    ("limit", "dot"),
    ("requested", "solid"),
    ("warning", "dash"),
    ("good", "dashdot"),
    ("critical", "longdash"),
]


class OutcomeTable(tables.Table):  # type: ignore[misc]
    policy = columns.WordColumn("Policy")
    unplaced = columns.TallyColumn("Pods left Pending", tone="warning")
    empty_nodes = columns.NumberColumn("Empty nodes")
    highest_load = columns.ShareColumn("Fullest node")
    largest_free_cpu_m = columns.CpuColumn("Most free CPU")
    largest_free_memory_bytes = columns.MemoryColumn("Most free memory")
    workloads_on_one_node = columns.NumberColumn("Workloads with all replicas on one node")


class PoliciesForm(forms.Form):
    policies = forms.CharField(
        label="Policy of each scheduler name",
        help_text="spread, binpack, fair, or weights of your own.",
        widget=forms.Textarea(attrs={"rows": 6, "spellcheck": "false", "style": "font-family: monospace"}),
    )

    def clean_policies(self) -> Choices:
        try:
            return read_choices(self.cleaned_data["policies"], "Policies")
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


def _chart(comparison: Comparison) -> Chart:
    traces = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": outcome.policy,
            "x": list(range(1, len(outcome.loads) + 1)),
            "y": scaled(outcome.loads, 0.01),
            "line": {"color": f"@{role}", "dash": dash, "width": 2, "shape": "hvh"},
        }
        for outcome, (role, dash) in zip(comparison.outcomes, LINES, strict=False)
    ]
    layout = {
        "hovermode": "x unified",
        "showlegend": True,
        "xaxis": {"title": {"text": "Nodes, the fullest first"}, "showgrid": False},
        "yaxis": {"ticksuffix": "%", "rangemode": "tozero", "hoverformat": ".0f", "fixedrange": True},
    }
    note = "Each node's larger share of CPU and memory requested, with every pod placed afresh."
    return Chart("How full the nodes would be", traces, layout, note, height=300)


def policies_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    user = user_of(request)
    shown = cluster_for(request, cluster, "admin" if request.method == "POST" else "cluster")
    current = yaml.safe_dump(msgspec.to_builtins(settings.choices_of(shown)), sort_keys=False)
    form = PoliciesForm(request.POST or None, initial={"policies": current})
    if form.is_valid():
        settings.set_policies(shown, form.cleaned_data["policies"], user)
        messages.success(request, "Saved. The plans are being made again.")
        return redirect("policies", cluster)
    progress = answers.hourly(user, shown, "policies", Comparison)
    context = context_of(request, shown, "Scheduling policies", progress)
    context |= {"form": form, "current": current, "scorers": SCORERS}
    if (comparison := progress.answer) and comparison.outcomes:
        context["chart"] = _chart(comparison)
        context["outcomes"] = Listing(request, OutcomeTable, comparison.outcomes, title="Outcomes")
    return render_page(request, "scheduling/policies.html", context)
