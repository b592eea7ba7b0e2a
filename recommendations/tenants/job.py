"""After each poll: every tenant's report, the open statements, and the generated quotas."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec
import numpy as np
from django.db import transaction
from django.utils import timezone

from monitoring.collecting import snapshots
from monitoring.collecting.folding import fold_samples
from monitoring.collecting.trends import WEEK_DAYS
from monitoring.jobs.running import Run
from monitoring.kube.resources import CPU, MEMORY
from monitoring.usage.forecast import WINDOW_DAYS
from monitoring.usage.history import History, day_of
from monitoring.usage.series import HOUR, Field
from monitoring.web.trend_charts import verdict_of
from recommendations.models import Recommendation, StatementLine, TenantReport
from recommendations.planners.costs.billing import Histories, bill
from recommendations.planners.costs.tenant import TenantForecast, forecast_of, means, summed
from recommendations.planners.quotas.bounds import governed, quotas_by_namespace
from recommendations.planners.quotas.needs import Survey
from recommendations.planners.quotas.planner import plan_quota
from recommendations.prices.estimates import HOURS_PER_MONTH
from recommendations.tenants import QUOTA_PLANNER
from recommendations.tenants.accounting import drafts, oldest_month
from recommendations.tenants.books import Books

REPORT_HOURS = 7 * 24
QUOTA_DAYS = 35  # so that a monthly job is in it


def tenants_job(run: Run) -> dict[str, int]:
    cluster = run.cluster
    fold_samples(cluster)
    books = Books(cluster, snapshots.latest(cluster), cluster.now or timezone.now())
    run.progress(0.1, "Adding up costs")
    statements = list(drafts(books))
    run.progress(0.5, "Forecasting")
    recent = books.histories(books.now, WINDOW_DAYS)
    reports, plans = list(_reports(books, recent)), list(_quota_plans(books, recent))
    with transaction.atomic():
        cluster.lock()
        run.confirm()
        if set(cluster.tenants.values_list("pk", flat=True)) != books.tenants.keys():
            return {}  # whoever changed them has queued another run
        TenantReport.objects.filter(tenant__cluster=cluster).delete()
        TenantReport.objects.bulk_create(reports, batch_size=50)
        books.statements.filter(month__lt=oldest_month(books.now)).delete()
        for statement, lines in statements:
            statement.save()
            statement.lines.all().delete()
            StatementLine.objects.bulk_create(lines)
        _store_plans(books, plans)
    return {"tenants": len(reports), "statements": len(statements), "quotas": len(plans)}


def _reports(books: Books, recent: Histories) -> Iterator[TenantReport]:
    end = int((books.now - recent.cluster.start).total_seconds()) // HOUR + 1
    week = slice(end - REPORT_HOURS, end)
    costs, quotas = bill(recent, books.prices, week), quotas_by_namespace(books.snapshot)
    monthly = HOURS_PER_MONTH / costs.hours if costs.hours else None
    members = defaultdict(set)
    for name in {*books.present, *recent.namespaces}:
        if owner := books.tenant_of(name):
            members[owner.pk].add(name)
    for pk, tenant in books.tenants.items():
        names = members[pk]
        charges = [costs.namespaces[name] for name in names if name in costs.namespaces]
        wasted = [charge.wasted_usd for charge in charges if charge.wasted_usd is not None]
        forecast = forecast_of(recent, names, quotas, books.now)
        history = summed(recent, names)
        gpus = history.hourly(Field.GPU_REQUEST)[week]
        kept = history.since(day_of(books.now) - WEEK_DAYS)
        report = TenantReport(
            tenant=tenant,
            at=books.now,
            hours=costs.hours,
            gpus_requested=None if np.isnan(gpus).all() else round(float(np.nanmean(gpus)), 2),
            outlook=_outlook(forecast, books),
            full_in_days=forecast.quotas[0].outlook.full_in_days if forecast.quotas else None,
            forecast=msgspec.msgpack.encode(forecast),
            first_day=kept.first_day,
            history=kept.table.T.astype("<f4").tobytes(),
        )
        if monthly:
            report.usd_per_month = round(monthly * sum(float(charge.usd.sum()) for charge in charges), 2)
            report.wasted_usd_per_month = round(monthly * sum(wasted), 2) if wasted or not charges else None
        report.cpu_requested_m, report.cpu_used_m, report.cpu_wasted_m = means(recent, names, CPU, week)
        memory = means(recent, names, MEMORY, week)
        report.memory_requested_bytes, report.memory_used_bytes, report.memory_wasted_bytes = memory
        yield report


def _outlook(forecast: TenantForecast, books: Books) -> str:
    if not books.snapshot.knows("ResourceQuota"):
        return "Quotas are unknown"
    return verdict_of(forecast.quotas[0].outlook) if forecast.quotas else "No quota in use"


def _quota_plans(books: Books, recent: Histories) -> Iterator[Recommendation]:
    first_day = day_of(books.now) - QUOTA_DAYS
    days = np.count_nonzero(~np.isnan(recent.cluster.since(first_day).hourly(Field.CPU_REQUEST))) / 24
    # A namespace that a tenant names may be yet to come.
    named = {name for tenant in books.tenants.values() for name in tenant.namespaces if "*" not in name}
    survey = Survey(books.snapshot)
    for name in sorted(governed(books.snapshot, named | {name for name, pk in books.present.items() if pk})):
        history = recent.namespaces.get(name) or History.of({})
        plan = plan_quota(survey.needs_of(name, history.since(first_day), float(days)))
        yield Recommendation(
            cluster=books.cluster,
            planner=QUOTA_PLANNER,
            namespace=name,
            kind="Namespace",
            name=name,
            status=plan.status,
            summary=plan.summary,
            payload=msgspec.json.decode(msgspec.json.encode(plan)),
            inputs_at=books.snapshot.at,
        )


def _store_plans(books: Books, plans: list[Recommendation]) -> None:
    """In place, so that a recommendation keeps its id."""
    Recommendation.objects.bulk_create(
        plans,
        update_conflicts=True,
        unique_fields=["cluster", "planner", "namespace", "kind", "name", "aspect"],
        update_fields=["status", "summary", "payload", "inputs_at", "updated_at"],
    )
    stored = books.cluster.recommendations.filter(planner=QUOTA_PLANNER)
    stored.exclude(namespace__in=[plan.namespace for plan in plans]).delete()
