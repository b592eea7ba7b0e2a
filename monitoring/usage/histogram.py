"""How long usage stayed at each level. Buckets grow by a fixed ratio, so histograms merge by adding."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Marks = NDArray[np.bool_]

GROWTH = 1.015
SMALLEST = 0.1  # the first bucket holds everything up to this
BUCKETS = 4096

_UPPER = SMALLEST * GROWTH ** np.arange(BUCKETS)
_LOWER = np.concatenate(([0.0], _UPPER[:-1]))
_MIDDLE = (_LOWER + _UPPER) / 2


def bucket_of(values: Floats) -> Integers:
    steps = np.log(np.maximum(values, SMALLEST) / SMALLEST) / math.log(GROWTH)
    return np.minimum(np.ceil(steps), BUCKETS - 1).astype(np.int64)


@dataclass(frozen=True, slots=True)
class Histogram:
    """Never empty. Usage is taken to be spread evenly between a bucket's bounds, and never above the peak."""

    seconds: Floats  # by bucket, summed over replicas
    total_seconds: float
    peak: float

    @classmethod
    def merged(cls, buckets: Integers, seconds: Integers, peak: float) -> "Histogram":
        """Adds up entries, which may repeat a bucket."""
        totals = np.bincount(buckets, seconds).astype(np.float64, copy=False)
        if _LOWER.item(len(totals) - 1) > peak:  # what is left of hours that were replaced
            return cls.merged(np.minimum(buckets, _UPPER.searchsorted(peak)), seconds, peak)
        return cls(totals, float(np.add.reduce(totals)), peak)

    def joined(self, other: "Histogram") -> "Histogram":
        shorter, longer = sorted((self.seconds, other.seconds), key=len)
        totals = longer.copy()
        totals[: len(shorter)] += shorter
        return Histogram(totals, self.total_seconds + other.total_seconds, max(self.peak, other.peak))

    @property
    def mean(self) -> float:
        return self._use_from(0) / self.total_seconds

    def percentile(self, percent: float) -> float:
        reached, wanted = np.add.accumulate(self.seconds), self.total_seconds * percent / 100
        bucket = min(int(reached.searchsorted(wanted)), len(reached) - 1)
        lower, upper = self._bounds(bucket)
        beyond = (reached.item(bucket) - wanted) / self.seconds.item(bucket)
        return float(upper - beyond * (upper - lower))

    def above(self, level: float) -> tuple[float, float]:
        """The share of the time that usage was above this level, and the mean of max(usage - level, 0)."""
        cut = int(_UPPER.searchsorted(level, "right"))
        if level >= self.peak or cut >= len(self.seconds):
            return 0.0, 0.0
        lower, upper = self._bounds(cut)
        part = self.seconds.item(cut) * (upper - level) / (upper - lower)
        rest = float(np.add.reduce(self.seconds[cut + 1 :]))
        excess = part * (upper - level) / 2 + self._use_from(cut + 1) - rest * level
        return (part + rest) / self.total_seconds, excess / self.total_seconds

    def _bounds(self, bucket: int) -> tuple[float, float]:
        return _LOWER.item(bucket), min(_UPPER.item(bucket), self.peak)

    def _use_from(self, bucket: int) -> float:
        """Usage times seconds, summed over this bucket and those above it."""
        last = len(self.seconds) - 1
        if bucket > last:
            return 0
        whole = float(_MIDDLE[bucket:last].dot(self.seconds[bucket:last]))
        return whole + sum(self._bounds(last)) / 2 * self.seconds.item(last)
