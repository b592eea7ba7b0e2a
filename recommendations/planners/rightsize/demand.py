"""From a container's history to what it needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monitoring.kube.resources import CPU, MEMORY, MIB
from monitoring.usage.histogram import Histogram, Integers
from monitoring.usage.history import History
from monitoring.usage.series import DAY, HOUR, Field, OomKill
from recommendations.planners.rightsize.advice import Needs, Observed
from recommendations.planners.rightsize.profiles import WINDOW_DAYS, Profile

PEAK_HEADROOM = 1.05
STEADY_WITHIN = 0.1  # smaller moves than this are noise, and not worth a rollout
_SMALLEST_CPU_REQUEST_M = 10
_SMALLEST_CPU_LIMIT_M = 250  # readings are means over a minute, which hide the bursts of a quiet container
_SMALLEST_MEMORY_REQUEST = 16 * MIB
_CPU_BURST_HEADROOM = 1.2
_THROTTLED_PERIODS, _THROTTLED_HOURS, _THROTTLED_RAISE = 0.1, 0.05, 1.5
_OOM_RAISE, _OOM_STEP = 1.2, 100 * MIB
_ROUNDING = 1.01
_CPU_STEPS = (1000, 500, 250, 100, 50, 10, 5, 1)
_MEMORY_STEPS = tuple(MIB * step for step in (1024, 512, 256, 128, 64, 32, 16, 8, 4, 1))


@dataclass(frozen=True, slots=True)
class Demand:
    observed: Observed
    cpu: Histogram
    daily_memory_peaks: list[float]  # ascending
    minutes_per_active_hour: float
    throttled_at_m: float  # the highest CPU limit that throttled it, or 0
    kills: Sequence[OomKill]

    @property
    def mean_replicas(self) -> float:
        """Over the whole span, counting the time when none ran."""
        return self.cpu.total_seconds / (self.observed.span_hours * HOUR)

    @property
    def killed_at_bytes(self) -> int:
        return killed_at(self.kills)

    @property
    def lowest_memory_limit(self) -> float:
        """No advice goes under this."""
        return max(self.observed.memory_peak_bytes * PEAK_HEADROOM, limit_after(self.kills))


@dataclass(frozen=True, slots=True)
class Holdout:
    """The later days of a back-test, and the demand of the days before them."""

    earlier: Demand
    days: int
    cpu: Histogram
    cpu_mean_m: float
    hourly_memory_peaks: list[float]  # ascending


@dataclass(frozen=True, slots=True)
class Evidence:
    """All that the planner keeps of a history, so that thousands fit in memory."""

    demand: Demand
    holdout: Holdout | None


def killed_at(kills: Sequence[OomKill]) -> int:
    """The highest memory limit that was hit, or 0."""
    return max(kill.limit_bytes or 0 for kill in kills) if kills else 0


def limit_after(kills: Sequence[OomKill]) -> float:
    """A kill hides the real peak, which was somewhere beyond the limit."""
    hit = killed_at(kills)
    return max(hit * _OOM_RAISE, hit + _OOM_STEP) if hit else 0


def evidence_of(history: History, kills: Sequence[OomKill] = ()) -> Evidence | None:
    """None unless both CPU and memory were read."""
    # The newest day is usually partial, so it comes on top of the window's whole days.
    first_day, older_peaks = max(history.rollups, default=0) - WINDOW_DAYS, (0.0, 0.0)
    if first_day > history.first_day:
        older, history = history.split(first_day)
        older_peaks = older.peak(CPU) or 0, older.peak(MEMORY) or 0
    days = sorted(history.rollups)
    later_days = len(days) // 3
    split = days[-later_days] if later_days else history.days.stop
    earlier, later = history.split(split)
    earlier_cpu, later_cpu = earlier.cpu_histogram(), later.cpu_histogram()
    cpu = earlier_cpu.joined(later_cpu) if earlier_cpu and later_cpu else earlier_cpu or later_cpu
    peaks = history.hourly(Field.MEMORY_PEAK)
    daily = np.fmax.reduce(peaks.reshape(-1, 24), axis=1).tolist()
    hours = (peaks > 0).nonzero()[0]
    if cpu is None or not len(hours):
        return None
    demand = _demand(history, cpu, hours, daily, older_peaks, kills)
    cut = len(earlier.days)
    count = hours.searchsorted(24 * cut)
    if earlier_cpu is None or later_cpu is None or not count:
        return Evidence(demand, None)
    earlier_kills = [kill for kill in kills if kill.at.timestamp() < split * DAY]
    known = _demand(earlier, earlier_cpu, hours[:count], daily[:cut], older_peaks, earlier_kills)
    return Evidence(
        demand, Holdout(known, later_days, later_cpu, later_cpu.mean, sorted(peaks[hours[count:]].tolist()))
    )


def _demand(
    history: History,
    cpu: Histogram,
    hours: Integers,
    daily_peaks: list[float],
    older_peaks: tuple[float, float],
    kills: Sequence[OomKill],
) -> Demand:
    """Memory was read in `hours`. `older_peaks` are those of CPU and memory before the window."""
    daily = sorted([peak for peak in daily_peaks if peak > 0])
    cpu_peak, memory_peak = max(cpu.peak, older_peaks[0]), math.ceil(max(daily[-1], older_peaks[1]))
    span, covered = hours.item(-1) - hours.item(0) + 1, history.covered_hours
    true_peaks = history.true_peak_hours >= 0.9 * len(hours)
    return Demand(
        Observed(span, round(covered, 2), round(cpu.mean, 1), cpu_peak, memory_peak, true_peaks),
        cpu,
        daily,
        minutes_per_active_hour=60 * covered / len(hours),
        throttled_at_m=_throttled_at(history, len(hours), cpu_peak),
        kills=kills,
    )


def _throttled_at(history: History, active_hours: int, cpu_peak: float) -> float:
    throttled = history.hourly(Field.THROTTLED) >= _THROTTLED_PERIODS
    if np.count_nonzero(throttled) < _THROTTLED_HOURS * active_hours:
        return 0
    limits = history.hourly(Field.CPU_LIMIT)
    known = limits[limits > 0]
    # Back-filled hours may lack the limit of their time; the earliest known one is the best guess.
    then = np.sort(np.where(limits > 0, limits, known[0] if len(known) else cpu_peak)[throttled])
    return float(then[-math.ceil(_THROTTLED_HOURS * active_hours)])


def needs_of(demand: Demand, profile: Profile, previous: Needs | None = None) -> Needs:
    """Each figure stays at its `previous` value while that is close and safe."""
    usual_cpu = demand.cpu.percentile(profile.cpu_percentile)
    cpu_request = max(usual_cpu + profile.cpu_margin * math.sqrt(usual_cpu), _SMALLEST_CPU_REQUEST_M)
    cpu_burst = max(
        demand.observed.cpu_peak_m * _CPU_BURST_HEADROOM, demand.throttled_at_m * _THROTTLED_RAISE
    )
    peaks = demand.daily_memory_peaks
    usual_peak = peaks[math.ceil(len(peaks) * profile.daily_peak_percentile / 100) - 1]
    peak = max(demand.observed.memory_peak_bytes, demand.killed_at_bytes)
    memory_limit = peak + profile.memory_margin * math.cbrt(peak / MIB) * MIB
    fresh = Needs(
        round_up(CPU, cpu_request),
        round_up(CPU, max(cpu_burst, cpu_request, _SMALLEST_CPU_LIMIT_M)),
        round_up(MEMORY, max(usual_peak * PEAK_HEADROOM, demand.killed_at_bytes, _SMALLEST_MEMORY_REQUEST)),
        round_up(MEMORY, max(memory_limit, demand.lowest_memory_limit, _SMALLEST_MEMORY_REQUEST)),
    )
    if previous is None:
        return fresh
    still_safe = previous.memory_limit_bytes >= demand.lowest_memory_limit
    return Needs(
        steady(previous.cpu_request_m, fresh.cpu_request_m),
        steady(previous.cpu_limit_m, fresh.cpu_limit_m),
        steady(previous.memory_request_bytes, fresh.memory_request_bytes),
        steady(previous.memory_limit_bytes if still_safe else None, fresh.memory_limit_bytes),
    )


def steady(old: int | None, new: int) -> int:
    return old if old is not None and abs(old - new) <= STEADY_WITHIN * new else new


def round_up(resource: str, value: float) -> int:
    """Whole millicores or MiB, and the roundest such figure that is at most 1% higher."""
    least, most = math.ceil(value), int(value * _ROUNDING)
    for step in _CPU_STEPS if resource == CPU else _MEMORY_STEPS:
        if (rounded := least + -least % step) <= most:
            break
    return rounded
