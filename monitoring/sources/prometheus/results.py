"""Query results as arrays and amounts."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

import numpy as np

from monitoring.kube.resources import CPU, MEMORY, Resources
from monitoring.sources.prometheus.client import Query, Result
from monitoring.sources.prometheus.queries import STEP
from monitoring.usage.histogram import Floats

_ANY_GPU = "any/gpu"  # kube-state-metrics has mangled the vendors' names, and only the count is kept


def by_step(result: Result, query: Query) -> Floats:
    """One value for each step of the window; an hourly value stands for all of its hour's."""
    points = np.fromiter(chain.from_iterable(result.values), np.float64).reshape(-1, 2)
    values = np.full((query.end - query.start) // query.step + 1, np.nan)
    slots = ((points[:, 0] - query.start) / query.step).round().astype(np.int64)
    usable = np.isfinite(points[:, 1]) & (slots >= 0) & (slots < len(values))
    values[slots[usable]] = points[usable, 1]
    return values.repeat(query.step // STEP)


def amounts(results: Iterable[Result], *labels: str) -> dict[tuple[str, ...], Resources]:
    found: dict[tuple[str, ...], Resources] = defaultdict(dict)
    for result in results:
        resource, value = result.metric["resource"], result.value[1]
        name = resource if resource in (CPU, MEMORY) else _ANY_GPU
        resources = found[result.labels(*labels)]
        resources[name] = resources.get(name, 0) + round(value * 1000 if name == CPU else value)
    return dict(found)
