"""Reading what the tenants job stored about each tenant."""

import msgspec
import numpy as np
from django.db.models import Prefetch, QuerySet
from django.shortcuts import get_object_or_404

from monitoring.models import Cluster, Namespace, Tenant, User
from monitoring.usage.history import History
from monitoring.usage.rollup import FIELDS
from recommendations.models import TenantReport
from recommendations.planners.costs.tenant import TenantForecast


def visible_tenants(user: User, cluster: Cluster) -> QuerySet[Tenant]:
    members = Prefetch("members", Namespace.objects.order_by("name").only("name", "tenant"))
    tenants = Tenant.objects.visible_to(user).filter(cluster=cluster).prefetch_related(members)
    return tenants.select_related("report").defer("report__history", "report__forecast")


def tenant_for(user: User, cluster: Cluster, name: str) -> Tenant:
    return get_object_or_404(visible_tenants(user, cluster), name=name)


def report_of(tenant: Tenant) -> TenantReport | None:
    return getattr(tenant, "report", None)


def forecast_of(tenant: Tenant) -> TenantForecast:
    report = report_of(tenant)
    return msgspec.msgpack.decode(report.forecast, type=TenantForecast) if report else TenantForecast()


def history_of(tenant: Tenant) -> History:
    """Its namespaces' sum over the last four weeks."""
    if (report := report_of(tenant)) is None:
        return History.of({})
    return History(report.first_day, np.frombuffer(report.history, "<f4").reshape(-1, FIELDS).T, {})
