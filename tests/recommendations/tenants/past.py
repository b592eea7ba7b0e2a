"""Hourly history of namespaces on one pool. Amounts are (requested, used), in millicores and as many MiB."""

import numpy as np
from django.utils import timezone

from monitoring.collecting import rollups
from monitoring.kube.resources import GIB, MIB
from monitoring.usage.history import History, day_of
from monitoring.usage.rollup import FIELDS, Rollup
from monitoring.usage.series import CLUSTER, Field, Series

NO_HISTOGRAM = np.empty(0, np.int64)


def history(first_day, hours, requested=np.nan, used=np.nan, nodes=np.nan):
    """Each figure is one number or one for each hour. A node has 4 cores and 16 GiB."""
    table = np.full((FIELDS, hours), np.nan, np.float32)
    for resource, unit, size in (("cpu", 1, 4000), ("memory", MIB, 16 * GIB)):
        figures = {"request": requested, "request_peak": requested, "mean": used, "peak": used}
        for figure, values in figures.items():
            table[Field.of(resource, figure)] = np.multiply(values, float(unit))
        table[Field.of(resource, "allocatable")] = np.multiply(nodes, float(size))
    days = np.split(table, hours // 24, axis=1)
    return History.of({first_day + n: Rollup(day, NO_HISTOGRAM, NO_HISTOGRAM) for n, day in enumerate(days)})


def store_past(cluster, namespaces, *, days, end=None, nodes=2):
    """The whole days before `end`."""
    span = day_of(end or timezone.now()) - days, 24 * days
    totals = [sum(amounts) for amounts in zip(*namespaces.values(), strict=True)]
    made = {Series.of_namespace(name): history(*span, *amounts) for name, amounts in namespaces.items()}
    made |= dict.fromkeys((CLUSTER, Series.of_pool("general")), history(*span, *totals, nodes))
    rollups.store(cluster, {series: one.rollups for series, one in made.items()})
