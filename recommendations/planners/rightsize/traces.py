"""Advice on usage from a CSV file, folded into the rollups that the server keeps."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from monitoring.errors import InputError, naming
from monitoring.kube.pods import Ref
from monitoring.tabular import Rows, read_rows
from monitoring.usage.fold import fold
from monitoring.usage.histogram import Floats, Integers
from monitoring.usage.history import History
from monitoring.usage.series import DAY, HOUR, Series
from recommendations.planners.rightsize.advice import Advice
from recommendations.planners.rightsize.container import advise
from recommendations.planners.rightsize.demand import evidence_of, needs_of
from recommendations.planners.rightsize.profiles import PROFILES, ProfileName
from recommendations.planners.rightsize.rules import Situation

MAX_CONTAINERS = 100_000
MAX_CONTAINER_DAYS = 500_000  # each takes 4 kB, from a container's first day to its last

_NAMES = ("namespace", "workload", "container")
_LARGEST = {"cpu_m": 10**7, "memory_bytes": 2**50}
_LONE_READING_SECONDS = 60


def advise_from_file(path: Path, profile: ProfileName, max_ratios: Mapping[str, float]) -> list[Advice]:
    advice, at = [], Situation(max_ratios, is_deployed=False)
    with naming(str(path)):
        histories = read_usage(path)
    for series, history in sorted(histories.items()):
        evidence = evidence_of(history)
        needs = needs_of(evidence.demand, PROFILES[profile]) if evidence else None
        advice.append(advise(series.workload, series.container, evidence, needs, at, profile))
    return advice


def read_usage(path: Path) -> dict[Series, History]:
    numbers: dict[tuple[str, ...], int] = {}
    spellings: dict[str, str] = {}
    blocks = [
        (
            _series_numbers(rows, numbers, spellings),
            rows.times("timestamp"),
            *(_amounts(rows, name) for name in _LARGEST),
        )
        for rows in read_rows(path, ("timestamp", *_NAMES, *_LARGEST))
    ]
    series, at, cpu, memory = map(np.concatenate, zip(*blocks, strict=True))
    del blocks
    at = at.astype(np.int64)
    _check_span(series, at // DAY, len(numbers))
    days = fold(series, at, cpu, memory, interval=_intervals(series, at)[series])
    return {
        Series.of_container(Ref(namespace, "", workload), container): History.of(days[number])
        for (namespace, workload, container), number in numbers.items()
    }


def _series_numbers(rows: Rows, numbers: dict[tuple[str, ...], int], spellings: dict[str, str]) -> Integers:
    names = list(zip(*map(rows.text, _NAMES), strict=True))
    for row, name in enumerate(names):
        if name not in numbers:
            _check(rows, row, name, spellings)
            numbers[name] = len(numbers)
    if len(numbers) > MAX_CONTAINERS:
        raise InputError(
            f"more than the limit of {MAX_CONTAINERS:,} containers; give workloads' names, not pods'"
        )
    return np.fromiter(map(numbers.__getitem__, names), np.int32, len(names))


def _check(rows: Rows, row: int, name: tuple[str, ...], spellings: dict[str, str]) -> None:
    for column, part in zip(_NAMES, name, strict=True):
        if not re.fullmatch(r"[A-Za-z0-9]([\w.:/-]{0,251}\w)?", part, re.ASCII):
            raise rows.error(row, column, "is not a Kubernetes name")
        if (first := spellings.setdefault(part.lower(), part)) != part:
            raise rows.error(row, column, f"differs from {first!r} only in letter case")


def _amounts(rows: Rows, column: str) -> Floats:
    values = rows.numbers(column)
    wrong = (values < 0) | (values > _LARGEST[column])
    if wrong.any():
        raise rows.error(int(wrong.argmax()), column, f"is not between 0 and {_LARGEST[column]:,}")
    return values


def _check_span(series: Integers, day: Integers, count: int) -> None:
    first, last = np.full(count, day.max()), np.full(count, day.min())
    np.minimum.at(first, series, day)
    np.maximum.at(last, series, day)
    if (last - first + 1).sum() > MAX_CONTAINER_DAYS:
        since, until = np.array([first.min(), last.max()], "datetime64[D]")
        raise InputError(
            f"{count:,} containers from {since} to {until} are more than the limit of "
            f"{MAX_CONTAINER_DAYS:,} container-days"
        )


def _intervals(series: Integers, at: Integers) -> Floats:
    """The seconds that a reading of each series stands for: the usual gap between its readings."""
    order = np.lexsort((at, series))
    intervals = []
    for times in np.split(at[order], np.bincount(series).cumsum()[:-1]):
        gaps = np.diff(times)
        gaps = gaps[gaps > 0]
        intervals.append(min(float(np.median(gaps)), HOUR) if len(gaps) else _LONE_READING_SECONDS)
    return np.array(intervals)
