"""The rebalance plan."""

from typing import Any, get_args

import django_tables2 as tables
import msgspec
from django import forms
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect

from monitoring.kube import wording
from monitoring.web import columns
from monitoring.web.access import cluster_for, require, user_of
from monitoring.web.charts import Chart, label, scaled
from monitoring.web.settings_form import SettingsForm
from monitoring.web.tables import Listing, render_page
from recommendations.planners.rebalance.plan import Basis, RebalanceOptions, RebalancePlan, Sensitive
from recommendations.scheduling import answers, settings
from recommendations.views.scheduling.frame import await_answer, context_of

DOTS_UP_TO = 400  # thousands would take seconds to draw
BARS_UP_TO = 60  # nodes; more are drawn as dots


class MoveTable(tables.Table):  # type: ignore[misc]
    step = columns.NumberColumn("Step", initial_sort_descending=False)
    name = columns.SubjectColumn("Workload")
    pod = columns.WordColumn("Pod")
    cpu_m = columns.CpuColumn("CPU")
    memory_bytes = columns.MemoryColumn("Memory")
    source = columns.LinkColumn("From", page="node")
    destination = columns.LinkColumn("Likely to", page="node")
    cordon = columns.WordColumn("Cordon first")

    def render_cordon(self, value: bool) -> str:
        return "Yes" if value else "No"


class UnfixedTable(tables.Table):  # type: ignore[misc]
    node = columns.LinkColumn("Node", page="node")
    load = columns.ShareColumn("Load after the plan")
    explanation = columns.ProseColumn("Why its pods stay")


class OptionsForm(SettingsForm[RebalanceOptions]):
    def __init__(self, current: RebalanceOptions, data: Any) -> None:
        super().__init__(current, data)
        about = "Of a node's CPU, and of its memory."
        self.ask_in_percent("ceiling", label="Ceiling, %", help_text=about, min_value=1, max_value=100)
        self.fields["include"] = forms.MultipleChoiceField(
            label="Also move",
            choices=[(kind, kind.replace("-", " ").capitalize()) for kind in get_args(Sensitive)],
            required=False,
            widget=forms.CheckboxSelectMultiple,
        )


def _chart(plan: RebalancePlan) -> Chart:
    ranked, step = sorted(plan.nodes, key=lambda node: -node.before), len(plan.nodes) // DOTS_UP_TO + 1
    nodes = [node for rank, node in enumerate(ranked) if rank % step == 0 or node.after != node.before]
    names = [label(node.name) for node in nodes]
    traces = []
    for name, role, shares in (
        ("Before", "warning", [node.before for node in nodes]),
        ("After", "good", [node.after for node in nodes]),
    ):
        colour = {"color": f"@{role}"}
        bars = {"type": "bar", "marker": colour}
        dots = {
            "type": "scatter",
            "mode": "markers",
            "marker": colour | {"size": 5, "symbol": int(role == "good")},
        }
        traces.append(
            {"name": name, "x": names, "y": scaled(shares, 0.01)}
            | (bars if len(nodes) <= BARS_UP_TO else dots)
        )
    ceiling = plan.options.ceiling * 100
    line = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": ceiling, "y1": ceiling}
    layout = {
        "hovermode": "x unified",
        "showlegend": True,
        "xaxis": {"type": "category", "showticklabels": len(nodes) <= 12, "showgrid": False},
        "yaxis": {"ticksuffix": "%", "rangemode": "tozero", "hoverformat": ".0f", "fixedrange": True},
        "shapes": [line | {"line": {"color": "@critical", "dash": "dot", "width": 1.5}}],
    }
    note = (
        f"Each node's larger share of CPU and memory, by {plan.options.by}, the fullest first. "
        f"The dotted line is the ceiling of {wording.percent(plan.options.ceiling)}."
    )
    note += f" Of the nodes that don't change, one in {step} is shown." if step > 1 else ""
    return Chart("Before and after", traces, layout, note, height=300)


def _plan_context(request: HttpRequest, plan: RebalancePlan) -> dict[str, Any]:
    moves = [
        msgspec.structs.asdict(move) | move.workload._asdict() | {"step": step}
        for step, move in enumerate(plan.moves, 1)
    ]
    search = ["pod", "namespace", "source", "destination"]
    return {
        "chart": _chart(plan),
        "hot": sum(node.before > plan.options.ceiling for node in plan.nodes),
        "peak_before": max(node.before for node in plan.nodes),
        "peak_after": max(node.after for node in plan.nodes),
        "moves": Listing(request, MoveTable, moves, title="Moves", search=search, per_page=25),
        "unfixed": Listing(
            request, UnfixedTable, plan.unfixed, title="Still over the ceiling", prefix="left", per_page=10
        ),
    }


def rebalance_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    user, shown = user_of(request), cluster_for(request, cluster, "cluster")
    if "keep" in request.POST:
        require(request, shown, "admin")
    options = settings.rebalance_options_of(shown)
    by = next((basis for basis in get_args(Basis) if basis == request.GET.get("by")), None)
    by = by or answers.leading_basis(user, shown) or options.by
    if once := request.GET.get("job"):
        progress = answers.asked(user, shown, "rebalance-once", once, RebalancePlan)
    else:
        progress = answers.hourly_rebalance(user, shown, by)
    plan = progress.answer
    form = OptionsForm(plan.options if plan else options, request.POST or None)
    if form.is_valid():
        if "keep" not in request.POST:
            return await_answer(request, answers.ask_rebalance(user, shown, form.value))
        settings.set_rebalance_options(shown, form.value, user)
        return redirect("rebalance", cluster)
    context = context_of(request, shown, "Rebalance", progress) | {"form": form, "by": None if once else by}
    if plan and plan.nodes:
        context |= _plan_context(request, plan)
    return render_page(request, "scheduling/rebalance.html", context)
