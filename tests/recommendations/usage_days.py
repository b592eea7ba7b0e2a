"""Builders of a container's usage history."""

import numpy as np

from monitoring.kube.pods import Ref
from monitoring.kube.resources import MIB
from monitoring.usage.fold import fold
from monitoring.usage.series import DAY, Series
from tests.builders import NOW

STEP = 300
PER_DAY = DAY // STEP


def series(name="web", container="main", *, kind="Deployment", namespace="default"):
    return Series.of_container(Ref(namespace, kind, name), container)


def rollups(cpu=100, mib=200, *, days=9, end=NOW, every=STEP, interval=STEP, figures=None):
    """Readings up to `end`. `cpu`, `mib` and each of `figures` are a number, or an array to repeat."""
    at = int(end.timestamp()) - every * np.arange(round(days * DAY / every), 0, -1)

    def column(values):
        return np.resize(np.asarray(values, float), len(at))

    others = {field: column(values) for field, values in (figures or {}).items()}
    return fold(
        np.zeros(len(at), int), at, column(cpu), column(mib) * MIB, interval=interval, figures=others
    )[0]


def with_burst(usual, burst, *, day=0, days=9):
    """One reading at `burst`."""
    values = np.full(days * PER_DAY, float(usual))
    values[day * PER_DAY] = burst
    return values
