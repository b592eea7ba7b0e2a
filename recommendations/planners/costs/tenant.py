"""A tenant's namespaces taken together: their history, their means and when their quotas will be full."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime

import msgspec
import numpy as np

from monitoring.kube.policies import Quota
from monitoring.kube.resources import Resources, total
from monitoring.usage.history import History
from monitoring.usage.series import Field
from monitoring.usage.trends import Outlook, outlooks, urgency
from recommendations.planners.costs.billing import Histories
from recommendations.planners.quotas.bounds import bounds_of


class QuotaOutlook(msgspec.Struct, frozen=True):
    namespaces: list[str]
    outlook: Outlook  # of the most pressing resource


class TenantForecast(msgspec.Struct, frozen=True):
    """The most pressing first. A tenant is stopped by one namespace's quota long before by their sum."""

    quotas: list[QuotaOutlook] = []
    together: list[Outlook] = []


def summed(histories: Histories, namespaces: Iterable[str]) -> History:
    """A sum of hourly peaks may overstate the peak of the sum, but never understates it."""
    cluster = histories.cluster
    sums = np.zeros_like(cluster.table)
    known, present = np.zeros(sums.shape, bool), np.zeros(sums.shape[1], bool)
    for name in namespaces:
        if history := histories.namespaces.get(name):
            read = ~np.isnan(history.table)
            sums[read] += history.table[read]
            known |= read
            present |= read.any(axis=0)
    # While the cluster was being read, a tenant with no pods took nothing.
    known |= ~present & ~np.isnan(cluster.table)
    return History(cluster.first_day, np.where(known, sums, np.float32(np.nan)), {})


def means(histories: Histories, namespaces: Collection[str], resource: str, hours: slice) -> list[int | None]:
    """Requested, used and wasted. One namespace's overuse doesn't make up for another's waste."""
    fields = [Field.of(resource, "request"), Field.of(resource, "mean")]
    requested, used = summed(histories, namespaces).table[fields, hours]
    wasted = np.where(np.isnan(requested - used), np.nan, 0)
    for name in namespaces:
        if history := histories.namespaces.get(name):
            wasted += np.fmax(np.subtract(*history.table[fields, hours]), 0)
    return [
        None if np.isnan(row).all() else round(float(np.nanmean(row))) for row in (requested, used, wasted)
    ]


def forecast_of(
    histories: Histories, namespaces: Collection[str], quotas: Mapping[str, list[Quota]], now: datetime
) -> TenantForecast:
    groups: dict[tuple[str, ...], list[Quota]] = {}
    for quota in (quota for name in namespaces for quota in quotas.get(name, ())):
        if all(name in namespaces for name in quota.namespaces):  # or else it counts others' pods
            groups.setdefault(quota.namespaces, []).append(quota)
    bounds = {names: bounds_of(own) for names, own in groups.items()}
    found = []
    for names, bound in bounds.items():
        all_of = (
            outlooks(summed(histories, names), histories.cluster, bound, now, "requested") if bound else []
        )
        bounded = [outlook for outlook in all_of if outlook.capacity]
        found += [QuotaOutlook(list(names), outlook) for outlook in bounded[:1]]
    joint = _joint(bounds, namespaces)
    return TenantForecast(
        sorted(found, key=lambda one: urgency(one.outlook)),
        outlooks(summed(histories, namespaces), histories.cluster, joint, now, "requested"),
    )


def _joint(bounds: Mapping[tuple[str, ...], Resources], namespaces: Collection[str]) -> Resources:
    """The sum of the namespaces' own quotas, for each resource that all of them bound."""
    own = [bounds.get((name,), {}) for name in namespaces]
    return {resource: most for resource, most in total(own).items() if all(resource in one for one in own)}
