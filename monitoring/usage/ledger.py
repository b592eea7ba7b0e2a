"""Collects what containers, pods and nodes did over a stretch of time, and rolls it up to every level."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import ceil

import numpy as np

from monitoring.usage.fold import Days, fold
from monitoring.usage.histogram import Floats, Integers, Marks
from monitoring.usage.series import CLUSTER, HOUR, Field, Series

Figures = Mapping[Field, Floats]  # one entry per reading; NaN is unknown

USAGE = (Field.CPU_MEAN, Field.MEMORY_MEAN)
REQUESTS = (Field.CPU_REQUEST, Field.MEMORY_REQUEST, Field.GPU_REQUEST)
CAPACITY = (Field.CPU_ALLOCATABLE, Field.MEMORY_ALLOCATABLE, Field.GPU_ALLOCATABLE, Field.NODES)
_REQUEST_PEAKS = (Field.CPU_REQUEST_PEAK, Field.MEMORY_REQUEST_PEAK, Field.GPU_REQUEST_PEAK)

NOWHERE = -1  # the number of a node that is not known
_READINGS_AT_ONCE = 500_000  # folding takes about 200 bytes for each


class Ledger:
    """Totals are summed per step before they are folded, so their peaks are of concurrent demand."""

    def __init__(self, start: int, interval: int, steps: int) -> None:
        self.interval = interval
        self.times = start + interval * np.arange(steps)
        self.pools: dict[str, str | None] = {}  # by node; None where it can't be told
        self._numbers: dict[Series, int] = {}
        self._containers: list[tuple[Integers, Integers, Figures]] = []
        self._sums: dict[Field, Floats] = {}  # by total and step
        self._totals: dict[Series, int] = {}
        self._rollups: dict[Series, Days] = {}

    def container_numbers(self, containers: Iterable[Series]) -> Integers:
        return _numbered(self._numbers, containers)

    def total_numbers(self, totals: Iterable[Series]) -> Integers:
        return _numbered(self._totals, totals)

    def add_containers(self, numbers: Integers, steps: Integers, figures: Figures) -> None:
        """One entry per replica and step. Every call names the same fields."""
        # Usage stays exact, since its peaks must not be rounded down. The rest is stored as 32 bits anyway.
        small = {f: v.astype(float if f in USAGE or f.is_peak else np.float32) for f, v in figures.items()}
        self._containers.append((numbers.astype(np.int32), steps.astype(np.int32), small))

    def add_totals(self, numbers: Integers, steps: Integers, figures: Figures) -> None:
        """Adds to the sums of workloads or nodes. The levels above them are derived."""
        for field, values in figures.items():
            known = ~np.isnan(values) & (numbers != NOWHERE)
            sums = self._sum(field).reshape(-1)
            cells = numbers[known] * len(self.times) + steps[known]
            sums[cells] = np.nan_to_num(sums[cells])
            np.add.at(sums, cells, values[known])

    def fold_containers(self) -> None:
        """Frees their readings. Call it only when the containers added so far are complete."""
        added, self._containers, series = self._containers, [], list(self._numbers)
        turns = ceil(sum(len(numbers) for numbers, _, _ in added) / _READINGS_AT_ONCE)
        for turn in range(turns):
            numbers, steps, figures = zip(*(_share(*part, turn, turns) for part in added), strict=True)
            columns = {field: np.concatenate([part[field] for part in figures]) for field in figures[0]}
            self._fold(series, np.concatenate(numbers), np.concatenate(steps), columns, True)

    def rollups(self) -> dict[Series, Days]:
        self.fold_containers()
        incomplete = self._derive_levels()
        present = np.zeros((len(self._totals), len(self.times)), bool)
        for field in (*USAGE, *REQUESTS, *CAPACITY):
            present |= ~np.isnan(self._sum(field))
        # Within an hour, what is gone while the cluster is being read counts as zero, not as unknown:
        # a job of 20 minutes has a third of its requests as the hour's mean.
        absent = ~present & present.any(axis=0) & self._spread_over_hours(present)
        recorded = present | absent
        recorded[incomplete] = False
        columns = {}
        for field, sums in self._sums.items():
            known = ~np.isnan(sums)
            zero = absent & known.any(axis=0) & self._spread_over_hours(known)
            columns[field] = np.where(zero, 0, sums)[recorded]
        columns |= {peak: columns[mean] for peak, mean in zip(_REQUEST_PEAKS, REQUESTS, strict=True)}
        numbers, steps = np.nonzero(recorded)
        self._fold(list(self._totals), numbers, steps, columns, False)
        return self._rollups

    def _fold(
        self,
        series: Sequence[Series],
        numbers: Integers,
        steps: Integers,
        columns: Figures,
        per_replica: bool,
    ) -> None:
        cpu, memory = (columns[field] for field in USAGE)
        figures = {field: values for field, values in columns.items() if field not in USAGE}
        at = self.times[steps]
        folded = fold(
            numbers, at, cpu, memory, interval=self.interval, figures=figures, per_replica=per_replica
        )
        self._rollups |= {series[number]: days for number, days in folded.items()}

    def _sum(self, field: Field) -> Floats:
        sums = self._sums.get(field, np.empty((0, len(self.times))))
        if missing := len(self._totals) - len(sums):
            sums = np.concatenate((sums, np.full((missing, len(self.times)), np.nan)))
        self._sums[field] = sums
        return sums

    def _spread_over_hours(self, marks: Marks) -> Marks:
        _, starts, hour = np.unique(self.times // HOUR, return_index=True, return_inverse=True)
        spread: Marks = np.logical_or.reduceat(marks, starts, axis=1)[:, hour]
        return spread

    def _derive_levels(self) -> tuple[Integers, ...]:
        """Returns the cells to leave out: no pool's total is known while a node of unknown pool runs."""
        members: dict[Series, list[int]] = defaultdict(list)
        workloads, nodes = [], []
        poolless: list[int] = []
        for series, number in self._totals.items():
            if series.level == "workload":
                workloads.append(number)
                members[Series.of_namespace(series.namespace)].append(number)
            else:
                nodes.append(number)
                pool = self.pools.get(series.name)
                (poolless if pool is None else members[Series.of_pool(pool)]).append(number)
        *parents, cluster = self.total_numbers([*members, CLUSTER])
        pools = [number for series, number in self._totals.items() if series.level == "pool"]
        incomplete = ~np.isnan(_total(self._sum(Field.NODES)[poolless]))
        for field in (*USAGE, *REQUESTS, *CAPACITY):
            sums = self._sum(field)
            for parent, rows in zip(parents, members.values(), strict=True):
                sums[parent] = _total(sums[rows])
            # A node's own reading includes what its pods' don't; pods' requests are known without nodes.
            by_node, by_workload = _total(sums[nodes]), _total(sums[workloads])
            first, second = (by_workload, by_node) if field in REQUESTS else (by_node, by_workload)
            sums[cluster] = np.where(np.isnan(first), second, first)
        return np.ix_(np.array(pools, np.int64), incomplete.nonzero()[0])


def _share(
    numbers: Integers, steps: Integers, figures: Figures, turn: int, turns: int
) -> tuple[Integers, Integers, Figures]:
    """All the readings of one series in so many."""
    chosen = np.flatnonzero(numbers % turns == turn) if turns > 1 else slice(None)
    return numbers[chosen], steps[chosen], {field: values[chosen] for field, values in figures.items()}


def _numbered(numbers: dict[Series, int], series: Iterable[Series]) -> Integers:
    return np.array([numbers.setdefault(one, len(numbers)) for one in series], np.int64)


def _total(rows: Floats) -> Floats:
    return np.where(np.isnan(rows).all(axis=0), np.nan, np.nansum(rows, axis=0))
