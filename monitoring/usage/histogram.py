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


def bucket_of(values: Floats) -> Integers:
    steps = np.log(np.maximum(values, SMALLEST) / SMALLEST) / math.log(GROWTH)
    return np.minimum(np.ceil(steps), BUCKETS - 1).astype(np.int64)


@dataclass(frozen=True, slots=True)
class Histogram:
    """Never empty. Usage is taken to be spread evenly between a bucket's bounds."""

    buckets: Integers
    lower: Floats
    upper: Floats
    seconds: Floats  # summed over replicas

    @classmethod
    def merged(cls, buckets: Integers, seconds: Integers | Floats, peak: float) -> "Histogram":
        """Adds up entries, which may repeat a bucket. The known peak narrows the highest bucket."""
        totals = np.bincount(buckets, seconds).astype(np.float64, copy=False)
        used = totals.nonzero()[0]
        return cls(used, np.minimum(_LOWER[used], peak), np.minimum(_UPPER[used], peak), totals[used])

    def joined(self, other: "Histogram") -> "Histogram":
        buckets = np.concatenate((self.buckets, other.buckets))
        seconds = np.concatenate((self.seconds, other.seconds))
        return self.merged(buckets, seconds, max(self.upper[-1], other.upper[-1]))

    @property
    def total_seconds(self) -> float:
        return float(self.seconds.sum())

    @property
    def mean(self) -> float:
        return float((self.lower + self.upper) @ self.seconds) / 2 / self.total_seconds

    def percentile(self, percent: float) -> float:
        reached = self.seconds.cumsum()
        wanted = reached[-1] * percent / 100
        index = min(int(reached.searchsorted(wanted)), len(reached) - 1)
        beyond = (reached[index] - wanted) / self.seconds[index]
        return float(self.upper[index] - beyond * (self.upper[index] - self.lower[index]))

    def share_above(self, level: float) -> float:
        """The share of the time that usage was above this level."""
        whole, seconds, _ = self._cut_at(level)
        return (float(self.seconds[whole:].sum()) + seconds) / self.total_seconds

    def mean_excess(self, level: float) -> float:
        """The mean of max(usage - level, 0): the demand that a request of this size leaves unmet."""
        whole, seconds, excess = self._cut_at(level)
        excesses = (self.lower[whole:] + self.upper[whole:]) / 2 - level
        return (float(excesses @ self.seconds[whole:]) + seconds * excess) / self.total_seconds

    def _cut_at(self, level: float) -> tuple[int, float, float]:
        """The first bucket wholly above the level, then the seconds and mean excess of the one it cuts."""
        index = int(self.upper.searchsorted(level, "right"))
        if index == len(self.upper) or self.lower.item(index) >= level:
            return index, 0, 0
        upper = self.upper.item(index)
        share = (upper - level) / (upper - self.lower.item(index))
        return index + 1, self.seconds.item(index) * share, (upper - level) / 2
