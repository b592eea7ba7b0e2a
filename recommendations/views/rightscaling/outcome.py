"""A plan on a page, whether it is a scenario's or an experiment's."""

from typing import Any

import django_tables2 as tables
from django.http import HttpRequest

from monitoring.kube import wording
from monitoring.kube.resources import CPU, MEMORY, gpus
from monitoring.web import columns
from monitoring.web.charts import Chart, bar_chart, bars
from monitoring.web.tables import Listing
from recommendations.changes.exports import git_patch
from recommendations.planners.rightscale.plan import Group, Plan, PoolSummary
from recommendations.prices.estimates import HOURS_PER_MONTH
from recommendations.rightscaling.results import VARIANTS, Outcome, Result

VARIANT_TITLES = {
    "requests": "At today's requests",
    "rightsized": "After right-sizing",
    "dedicated": "With dedicated groups",
}
EXPORT_TITLES = {
    "terraform": "Terraform variables",
    "karpenter": "Karpenter NodePools",
    "machineset": "OpenShift MachineSet patches",
}
PATCH_TITLES = {"patch": "Workload patches for git", "kubectl": "Workload patches as kubectl commands"}
PATCHES_SHOWN = 5


class GroupTable(tables.Table):  # type: ignore[misc]
    pool = columns.WordColumn("Pool")
    dedicated = columns.WordColumn("Dedicated")
    instance_type = columns.WordColumn("Type")
    size = columns.WordColumn("Each node", orderable=False)
    purchase = columns.WordColumn("Bought")
    min_count = columns.NumberColumn("Minimum")
    nodes = columns.NumberColumn("Nodes")
    zones = columns.Column("By zone", orderable=False)
    cost = columns.MoneyColumn("A month, if all run")


class PoolTable(tables.Table):  # type: ignore[misc]
    name = columns.WordColumn("Pool")
    present = columns.Column("Nodes today", orderable=False)
    counted = columns.WordColumn("Counted by")
    pods = columns.NumberColumn("Pods")
    current = columns.MoneyColumn("Today, a month")
    planned = columns.MoneyColumn("Planned")
    saving = columns.MoneyColumn("Saving")


def _group_row(group: Group) -> dict[str, object]:
    size = group.capacity
    cards = [wording.count(number, "GPU")] if (number := gpus(group.allocatable)) else []
    return {
        **{
            name: getattr(group, name)
            for name in ("pool", "dedicated", "instance_type", "purchase", "min_count")
        },
        "size": ", ".join([wording.cpu(size.get(CPU)), wording.memory(size.get(MEMORY)), *cards]),
        "nodes": group.count,
        "zones": ", ".join(f"{zone}: {nodes}" for zone, nodes in group.zones.items() if zone),
        "cost": round(group.hourly_cost * HOURS_PER_MONTH, 2),
    }


def _pool_row(pool: PoolSummary, over_window: bool) -> dict[str, object]:
    current, planned = pool.current_hourly_cost * HOURS_PER_MONTH, pool.hourly_cost * HOURS_PER_MONTH
    return {
        "name": pool.name,
        "present": ", ".join(f"{nodes} {name}" for name, nodes in pool.current_types.items()),
        "counted": "node-hours" if pool.autoscaled and over_window else "nodes",
        "pods": pool.pods,
        "current": round(current, 2),
        "planned": round(planned, 2),
        "saving": round(current - planned, 2),
    }


def _pool_chart(plan: Plan) -> Chart:
    names, per = [pool.name for pool in plan.pools], 1 / HOURS_PER_MONTH
    today = bars("Today", names, (pool.current_hourly_cost for pool in plan.pools), "limit", per)
    planned = bars("Planned", names, (pool.hourly_cost for pool in plan.pools), "used", per)
    return bar_chart("Cost of each pool", "$", [today, planned], note="A month")


def saving_stat(title: str, result: Result) -> tuple[str, str, str, str]:
    """Its label, value, note and tone."""
    saving, cost = result.saving_usd_per_month, wording.dollars(result.usd_per_month)
    if saving is None:
        return title, cost, "a month", ""
    value = f"{wording.dollars(abs(saving))} {'less' if saving >= 0 else 'more'}"
    tone = {"save": "good", "too-small": "warning"}.get(result.plan.verdict, "")
    return title, value, f"{cost} a month, against {wording.dollars(result.current_usd_per_month)}", tone


def outcome_context(request: HttpRequest, outcome: Outcome) -> dict[str, Any]:
    variant = request.GET.get("variant") or "requests"
    result = outcome.result(variant)
    plan, offered = result.plan, [name for name in VARIANTS if name in outcome.results]
    titles = VARIANT_TITLES | ({"requests": "Cost"} if plan.verdict == "new" else {})
    context = {
        "outcome": outcome,
        "result": result,
        "answer": outcome.summary if variant == "requests" else f"{titles[variant]}: {result.summary}",
        "variant": variant,
        "variants": [(name, titles[name]) for name in offered],
        "savings": [saving_stat(titles[name], outcome.results[name]) for name in offered],
        "gap": f"{result.gap:.1%}",
        "held": f"{plan.orders_held:,} of {plan.orders_tried:,}",
        "exports": (EXPORT_TITLES | (PATCH_TITLES if result.patches else {})).items(),
        "patch": git_patch(result.patches[:PATCHES_SHOWN]),
        "kept_nodes": list(plan.kept_nodes.items()),
        "left_out": list(plan.left_out.items()),
        "groups": Listing(
            request,
            GroupTable,
            [_group_row(group) for group in plan.groups],
            title="Node groups",
            empty="The workloads need no nodes.",
            exclude=[] if plan.dedicated else ["dedicated"],
        ),
    }
    if plan.verdict != "new":
        rows = [_pool_row(pool, outcome.window is not None) for pool in plan.pools]
        context["pools"] = Listing(request, PoolTable, rows, title="Pools", prefix="pools")
        context["pool_chart"] = _pool_chart(plan)
    return context
