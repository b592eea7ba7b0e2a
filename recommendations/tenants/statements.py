"""Reading monthly statements. A tenant's users get their own lines only, and totals of just those."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, Literal

import msgspec
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpResponseBase

from monitoring.jobs.queue import enqueue
from monitoring.kube.wording import count
from monitoring.models import Cluster, Job, User
from monitoring.web.spreadsheets import csv_response
from recommendations.models import Statement, StatementLine
from recommendations.tenants import JOB

_KINDS = StatementLine.Kind.values
RESERVE = "(reserved on nodes)"


class Line(msgspec.Struct, frozen=True):
    """Hours are of the larger of request and use. `wasted_usd` is part of `total_usd`; null is unknown."""

    kind: Literal["tenant", "shared", "idle", "total"]
    tenant: str
    namespace: str
    core_hours: float
    gib_hours: float
    gpu_hours: float
    cpu_usd: float
    memory_usd: float
    gpu_usd: float
    total_usd: float
    wasted_usd: float | None

    @property
    def title(self) -> str:
        return self.tenant or self.kind.capitalize()


class MonthSummary(msgspec.Struct, frozen=True):
    month: str  # as 2027-01
    closed: bool
    hours: int
    hours_without_data: int


class MonthlyStatement(MonthSummary, frozen=True):
    """`lines` and `namespaces` each add up to `total`, to the cent."""

    updated_at: datetime
    notes: list[str]
    lines: list[Line]
    namespaces: list[Line]
    total: Line


def _visible(user: User, cluster: Cluster) -> QuerySet[Statement]:
    return Statement.objects.visible_to(user).filter(cluster=cluster).defer("owners", "pool_prices")


def _summary(row: Statement) -> tuple[str, bool, int, int]:
    return f"{row.month:%Y-%m}", row.closed, row.hours, row.hours_without_data


def months(user: User, cluster: Cluster) -> list[MonthSummary]:
    """The newest first."""
    return [MonthSummary(*_summary(row)) for row in _visible(user, cluster)]


def _row(user: User, cluster: Cluster, month: str) -> Statement:
    try:
        return _visible(user, cluster).get(month=date.fromisoformat(f"{month}-01"))
    except (ValueError, Statement.DoesNotExist):
        raise Http404("There is no statement for that month. Write a month like 2027-01.") from None


def statement_of(user: User, cluster: Cluster, month: str, tenant: str = "") -> MonthlyStatement:
    row = _row(user, cluster, month)
    visible = StatementLine.objects.visible_to(user).filter(statement=row)
    stored = sorted(
        visible.filter(tenant_name=tenant) if tenant else visible,
        key=lambda line: (_KINDS.index(line.kind), line.tenant_name, not line.namespace, line.namespace),
    )
    groups = defaultdict(list)
    for line in stored:
        groups[line.kind, line.tenant_name].append(line)
    return MonthlyStatement(
        *_summary(row),
        updated_at=row.updated_at,
        notes=_notes(row),
        lines=[_sum(lines, *key) for key, lines in groups.items()],
        namespaces=[_sum([line], line.kind, line.tenant_name, _place(line)) for line in stored],
        total=_sum(stored, "total"),
    )


def _place(line: StatementLine) -> str:
    return line.namespace or (RESERVE if line.kind == StatementLine.Kind.SHARED else "")


def _sum(lines: Sequence[StatementLine], kind: Any, tenant: str = "", namespace: str = "") -> Line:
    hours = [sum(getattr(line, f"{unit}_hours") for line in lines) for unit in ("core", "gib", "gpu")]
    cents = [sum(getattr(line, f"{part}_cents") for line in lines) for part in ("cpu", "memory", "gpu")]
    wasted = [line.wasted_cents for line in lines if line.wasted_cents is not None]
    cores, gib, gpus = (round(amount, 2) for amount in hours)
    cpu, memory, gpu, whole = (amount / 100 for amount in (*cents, sum(cents)))
    unused = sum(wasted) / 100 if wasted else None
    return Line(kind, tenant, namespace, cores, gib, gpus, cpu, memory, gpu, whole, unused)


def _notes(row: Statement) -> list[str]:
    gaps = {
        "no data, so nothing is charged for them": row.hours_without_data,
        "no reading of usage, so requests alone are charged": row.hours_without_usage,
        "no record of requests, so use alone is charged": row.hours_without_requests,
        "no view of the whole cluster, so their idle cost is unknown": row.hours_without_nodes,
    }
    return [
        *(
            f"For {hours:,} of {count(row.hours, 'hour')} there is {gap}."
            for gap, hours in gaps.items()
            if hours
        ),
        *(
            []
            if row.closed
            else ["Provisional: until the month is closed, it follows the tenants and prices."]
        ),
        row.basis,
    ]


def export(user: User, cluster: Cluster, month: str, tenant: str = "") -> HttpResponseBase:
    """A row for each namespace and no total row, so that a spreadsheet's sum is the total."""
    found = statement_of(user, cluster, month, tenant)
    header = ["cluster", *MonthSummary.__struct_fields__, *Line.__struct_fields__]
    context = [cluster.name, *(getattr(found, name) for name in MonthSummary.__struct_fields__)]
    rows = [[*context, *msgspec.structs.astuple(line)] for line in found.namespaces]
    return csv_response(f"{cluster.name}-statement-{found.month}.csv", [header, *rows])


@transaction.atomic
def restate(cluster: Cluster, month: str, *, by: User) -> Job:
    """Works a closed month out again, with today's tenants and prices."""
    Statement.objects.filter(pk=_row(by, cluster, month).pk).update(closed=False)
    return enqueue(JOB, cluster, by=by)
