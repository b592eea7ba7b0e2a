"""Each namespace's quota, and the one generated for it."""

from collections.abc import Sequence

import django_tables2 as tables
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.html import format_html

from monitoring.checks.phrases import RESOURCE_NAMES, holding
from monitoring.errors import InputError
from monitoring.jobs.queue import find
from monitoring.kube import wording
from monitoring.kube.resources import CPU, MEMORY
from monitoring.web import cells, columns
from monitoring.web.access import cluster_for, user_of
from monitoring.web.tables import Listing, render_page
from recommendations.changes.exports import git_patch, kubectl_commands
from recommendations.planners.quotas.plan import PRESETS, QuotaPlan
from recommendations.planners.quotas.planner import HEADROOM_PERCENT
from recommendations.tenants import JOB, quotas


class QuotaTable(tables.Table):  # type: ignore[misc]
    namespace = columns.LinkColumn("Namespace", accessor="needs__namespace", page="quota")
    cpu = columns.CpuColumn("CPU quota", accessor=f"present__{CPU}", default="none")
    memory = columns.MemoryColumn("Memory quota", accessor=f"present__{MEMORY}", default="none")
    used_share = columns.ShareColumn("Fullest", default=cells.NOTHING)
    summary = columns.ProseColumn("Advice")

    def render_summary(self, value: str, record: QuotaPlan) -> str:
        return value if record.changes else format_html('<span class="note">{}</span>', value)


def quota_listing(request: HttpRequest, plans: Sequence[QuotaPlan]) -> Listing:
    empty = "Quotas are generated for tenants' namespaces, so add a tenant first."
    return Listing(request, QuotaTable, plans, title="Quotas", empty=empty, search=["needs__namespace"])


def _answer(plans: Sequence[QuotaPlan]) -> str:
    if not plans:
        return "No namespace has a quota or a tenant yet."
    unbounded = sum(not {CPU, MEMORY} <= (plan.present | plan.needs.shared_bounds).keys() for plan in plans)
    changes = sum(bool(plan.changes) for plan in plans)
    advice = (
        f"Change the quota of {wording.count(changes, 'namespace')}." if changes else "No change is advised."
    )
    return f"{advice} A quota bounds {len(plans) - unbounded:,} of the {len(plans):,} listed here."


def quotas_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    shown = cluster_for(request, cluster)
    plans = quotas.plans(user_of(request), shown)
    context = {
        "cluster": shown,
        "title": "Quotas",
        "answer": "Quotas could not be read." if "ResourceQuota" in shown.gaps else _answer(plans),
        "job": find(JOB, shown),
        "has_changes": any(plan.changes for plan in plans),
        "table": quota_listing(request, plans),
    }
    return render_page(request, "tenants/quotas.html", context)


def _evidence(plan: QuotaPlan) -> list[tuple[str, list[str]]]:
    needs = plan.needs
    rows = {
        "Requested now, Pending pods included": needs.now,
        f"Most at once in {needs.days:g} days": needs.peak,
        "Everything at full size, autoscalers and CronJobs included": needs.declared,
        "Extra pods of a rollout": needs.surge,
        "Must be allowed": needs.most,
        "Present quota": plan.present,
        f"Generated, with at least {HEADROOM_PERCENT}% to spare": plan.advised,
    }
    return [
        (title, [wording.amount(r, amounts[r]) if r in amounts else cells.NOTHING for r in needs.most])
        for title, amounts in rows.items()
    ]


def quota_page(request: HttpRequest, cluster: str, namespace: str) -> HttpResponseBase:
    shown, preset = cluster_for(request, cluster), request.GET.get("preset", "")
    preset = preset if preset in PRESETS else ""
    plan = quotas.plan_for(user_of(request), shown, namespace, preset)
    context = {
        "cluster": shown,
        "title": f"Quota for {namespace}",
        "answer": plan.summary,
        "namespace": namespace,
        "preset": preset,
        "presets": {name: holding(one.hard) for name, one in PRESETS.items()},
        "resources": [RESOURCE_NAMES.get(resource, resource) for resource in plan.needs.most],
        "evidence": _evidence(plan),
        "patch": git_patch(plan.changes),
        "commands": kubectl_commands(plan.changes),
    }
    return render(request, "tenants/quota.html", context)


def export_file(request: HttpRequest, cluster: str, form: str) -> HttpResponseBase:
    namespace, preset = (request.GET.get(name, "").replace("\0", "") for name in ("namespace", "preset"))
    try:
        return quotas.export(user_of(request), cluster_for(request, cluster), form, namespace, preset)
    except InputError as error:
        raise Http404(str(error)) from None
