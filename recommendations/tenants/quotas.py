"""Reading generated quotas."""

import msgspec
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404

from monitoring.errors import InputError
from monitoring.kube.resources import CPU, MEMORY, gpus
from monitoring.models import Cluster, User
from monitoring.web.spreadsheets import csv_response
from recommendations.downloads import changes_response
from recommendations.models import Recommendation
from recommendations.planners.quotas.plan import PRESETS, QuotaPlan
from recommendations.planners.quotas.planner import plan_quota
from recommendations.tenants import QUOTA_PLANNER

_COLUMNS = ("cpu_m", "memory_bytes", "gpus")


def _visible(user: User, cluster: Cluster) -> QuerySet[Recommendation]:
    return Recommendation.objects.visible_to(user).filter(cluster=cluster, planner=QUOTA_PLANNER)


def plans(user: User, cluster: Cluster, namespaces: list[str] | None = None) -> list[QuotaPlan]:
    rows = _visible(user, cluster).order_by("-status", "namespace")
    rows = rows if namespaces is None else rows.filter(name__in=namespaces)
    # Straight from the JSON text: models and dicts are slow for a thousand namespaces.
    texts = rows.values_list(Cast("payload", TextField()), flat=True)
    return [msgspec.json.decode(text, type=QuotaPlan) for text in texts]


def plan_for(user: User, cluster: Cluster, namespace: str, preset: str = "") -> QuotaPlan:
    """A preset is laid over the stored needs, which takes no snapshot and no history."""
    plan = get_object_or_404(_visible(user, cluster), namespace=namespace).read(QuotaPlan)
    if preset and preset not in PRESETS:
        raise InputError(f"{preset[:40]!r} is not a preset. Choose from {', '.join(PRESETS)}.")
    return plan_quota(plan.needs, PRESETS[preset]) if preset else plan


def export(
    user: User, cluster: Cluster, form: str, namespace: str = "", preset: str = ""
) -> HttpResponseBase:
    if preset and not namespace:
        raise InputError("A preset is for one namespace, so name it.")
    chosen = [plan_for(user, cluster, namespace, preset)] if namespace else plans(user, cluster)
    filename = f"{cluster.name}-{namespace or 'all'}-quotas"
    if form != "csv":
        return changes_response([change for plan in chosen for change in plan.changes], filename, form)
    header = [f"{figure}_{column}" for figure in ("needed", "present", "advised") for column in _COLUMNS]
    rows = [[plan.needs.namespace, plan.status, plan.summary, *_figures(plan)] for plan in chosen]
    return csv_response(f"{filename}.csv", [["namespace", "status", "summary", *header], *rows])


def _figures(plan: QuotaPlan) -> list[int | None]:
    return [
        figure
        for amounts in (plan.needs.most, plan.present, plan.advised)
        for figure in (amounts.get(CPU), amounts.get(MEMORY), gpus(amounts) or None)
    ]
