"""Works out the statements of the months that are still open."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

import msgspec
import numpy as np

from monitoring.collecting.history import histories
from monitoring.models import Tenant
from monitoring.usage.series import CLUSTER, HOUR
from recommendations.models import Statement, StatementLine
from recommendations.planners.costs.billing import Bill, Charge, bill
from recommendations.tenants.books import Books

MONTHS_KEPT = 13  # besides the month in progress
# After a month's end, and after its first statement: for late history, and for a new admin to add tenants.
SETTLING = timedelta(days=3)


class Draft(NamedTuple):
    statement: Statement
    lines: list[StatementLine]


def _month_start(now: datetime, months_ago: int) -> datetime:
    year, month = divmod(now.year * 12 + now.month - 1 - months_ago, 12)
    return datetime(year, month + 1, 1, tzinfo=UTC)


def oldest_month(now: datetime) -> date:
    return _month_start(now.astimezone(UTC), MONTHS_KEPT).date()


def drafts(books: Books) -> Iterator[Draft]:
    now = books.now.astimezone(UTC)
    stored = {statement.month: statement for statement in books.statements.all()}
    days = (now.date() - oldest_month(now)).days
    whole = histories(books.cluster, [CLUSTER], now, days)[CLUSTER]
    with_data = {whole.time_of((day - whole.first_day) * 24).date().replace(day=1) for day in whole.rollups}
    for months_ago in range(MONTHS_KEPT + 1):
        start, end = _month_start(now, months_ago), _month_start(now, months_ago - 1)
        statement = stored.get(start.date()) or Statement(
            cluster=books.cluster, month=start.date(), created_at=now
        )
        if not statement.closed and (statement.month in with_data or not months_ago):
            statement.closed = now - max(end, statement.created_at) >= SETTLING
            yield _draft(books, statement, start, min(end, now))


def _draft(books: Books, statement: Statement, start: datetime, end: datetime) -> Draft:
    month = books.histories(end, (end - start).days)
    statement.hours = int((end - start).total_seconds()) // HOUR
    found = bill(month, books.prices, slice(statement.hours))
    statement.hours_without_data = statement.hours - found.hours
    statement.hours_without_usage = found.hours_without_usage
    statement.hours_without_requests = found.hours_without_requests
    statement.hours_without_nodes = found.hours_without_nodes
    statement.updated_at, statement.basis = books.now, books.basis
    owners = {name: books.tenant_of(name) for name in (*books.present, *found.namespaces)}
    statement.owners = {name: tenant and tenant.pk for name, tenant in owners.items()}
    recent = {*books.snapshot.nodes_by_pool, *(name for name, pool in month.pools.items() if pool.rollups)}
    statement.pool_prices = {
        name: msgspec.to_builtins(prices) for name, prices in books.prices.pools.items() if name in recent
    }
    return Draft(statement, _lines(statement, found, owners))


def _lines(statement: Statement, found: Bill, owners: dict[str, Tenant | None]) -> list[StatementLine]:
    entries = [
        ("tenant" if owners[name] else "shared", name, charge) for name, charge in found.namespaces.items()
    ]
    if found.idle and found.reserved_usd is not None:
        entries += [("shared", "", Charge(np.zeros(3), found.reserved_usd)), ("idle", "", found.idle)]
    # Rounding the running sum keeps each line within a cent, and makes the lines add up to the nodes' cost.
    running = np.cumsum([np.zeros(3), *(charge.usd for _, _, charge in entries)], axis=0)
    cents = np.diff((running * 100).round().astype(np.int64), axis=0).tolist()
    lines = []
    for (kind, namespace, charge), (cpu, memory, gpu) in zip(entries, cents, strict=True):
        tenant, (cores, gib, gpus) = owners.get(namespace), charge.unit_hours.round(2).tolist()
        lines.append(
            StatementLine(
                statement=statement,
                cluster=statement.cluster,
                kind=kind,
                tenant=tenant,
                tenant_name=tenant.name if tenant else "",
                namespace=namespace,
                core_hours=cores,
                gib_hours=gib,
                gpu_hours=gpus,
                cpu_cents=cpu,
                memory_cents=memory,
                gpu_cents=gpu,
                wasted_cents=None if charge.wasted_usd is None else round(charge.wasted_usd * 100),
            )
        )
    return lines
