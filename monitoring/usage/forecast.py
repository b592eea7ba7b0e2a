"""Where a daily figure is heading, and when it will reach a capacity."""

from dataclasses import dataclass

import numpy as np

from monitoring.usage.histogram import Floats, Integers

WEEK = 7
DAYS_FOR_LEVEL = WEEK
DAYS_FOR_TREND = 2 * WEEK
WINDOW_DAYS = 8 * WEEK  # what came before says little about next month
HORIZON_DAYS = 90

_HALF_LIFE_DAYS = 3
_TREND_MUST_SAVE = 0.3  # of the error of both rivals, in the back-test
_BAND = 1.9  # mean absolute errors, for a band that holds about four days in five


@dataclass(frozen=True)
class Forecast:
    """Entry 0 is the day after the last one given."""

    expected: Floats
    low: Floats
    high: Floats
    per_day: float | None  # None: no trend, so the usual week is all that is expected

    def days_until(self, capacity: float) -> tuple[int | None, int | None, int | None]:
        """The earliest, expected and latest day at capacity. Only growth fills anything."""
        if self.per_day is None or self.per_day <= 0:
            return None, None, None
        return (
            _first_at(self.high, capacity),
            _first_at(self.expected, capacity),
            _first_at(self.low, capacity),
        )


def forecast(daily: Floats, horizon: int = HORIZON_DAYS) -> Forecast | None:
    """From one value a day, with NaN for unknown days. None with under a week of them."""
    daily = np.asarray(daily[-WINDOW_DAYS:], np.float64)
    if _known(daily) < DAYS_FOR_LEVEL:
        return None
    slope = _slope(daily) if _has_trend(daily) else None
    expected = _project(daily, slope or 0, horizon)
    spread = _BAND * _daily_error(daily, slope or 0) * np.sqrt(1 + np.arange(horizon) / WEEK)
    if slope is not None:
        # The slope is an estimate too, and its error grows with the distance.
        spread = np.hypot(spread, _slope_error(daily) * np.arange(1, horizon + 1))
    return Forecast(expected, (expected - spread).clip(0), expected + spread, slope)


def same_as_last_week(daily: Floats, horizon: int) -> Floats:
    return np.resize(daily[-WEEK:], horizon)


def _has_trend(daily: Floats) -> bool:
    """Whether a line through the earlier days foretold the last week. A single step never does."""
    earlier, later = daily[:-WEEK], daily[-WEEK:]
    if _known(daily) < DAYS_FOR_TREND or _known(later) < WEEK // 2:
        return False
    slope = _slope(earlier)
    line = _error(_project(earlier, slope, WEEK), later)
    rivals = _error(_project(earlier, 0, WEEK), later), _error(same_as_last_week(earlier, WEEK), later)
    return slope * _slope(daily) > 0 and line < (1 - _TREND_MUST_SAVE) * min(rivals)


def _slopes(daily: Floats) -> Floats:
    """Between every two days; only between like weekdays, once there are enough of those."""
    days = np.flatnonzero(~np.isnan(daily))
    first, second = (days[side] for side in np.triu_indices(len(days), 1))
    slopes: Floats = (daily[second] - daily[first]) / (second - first)
    alike = (second - first) % WEEK == 0
    return slopes[alike] if alike.sum() >= WEEK // 2 else slopes


def _slope(daily: Floats) -> float:
    return float(np.median(_slopes(daily)))


def _slope_error(daily: Floats) -> float:
    slopes = _slopes(daily)
    return float(np.abs(slopes - np.median(slopes)).mean())


def _project(daily: Floats, slope: float, horizon: int) -> Floats:
    days = np.flatnonzero(~np.isnan(daily))
    flat = daily[days] - slope * days
    week = _weekly_shape(days, flat)
    level = _weighted_median(flat - week[days % WEEK], 0.5 ** ((days[-1] - days) / _HALF_LIFE_DAYS))
    ahead = len(daily) + np.arange(horizon)
    projected: Floats = (level + slope * ahead + week[ahead % WEEK]).clip(0)
    return projected


def _weekly_shape(days: Integers, flat: Floats) -> Floats:
    """Each weekday's offset from its week, kept only as far as the weeks agree on it."""
    offsets = flat - _medians_by((days[-1] - days) // WEEK, flat)
    counts = np.bincount(days % WEEK, minlength=WEEK)
    shape: Floats = np.bincount(days % WEEK, offsets, WEEK) / counts.clip(1)
    repeats = len(days) - np.count_nonzero(counts)
    if repeats < WEEK // 2 or not shape.any():
        return shape / 2
    noise = ((offsets - shape[days % WEEK]) ** 2).sum() / repeats / counts.mean()
    return shape * max(0.0, float(1 - noise / (shape**2).mean()))


def _medians_by(groups: Integers, values: Floats) -> Floats:
    """For each value, its group's median. A call of np.median for each would take most of the time."""
    ordered, sizes = values[np.lexsort((values, groups))], np.bincount(groups)
    size, end = sizes[groups], sizes.cumsum()[groups]
    medians: Floats = (ordered[end - size + size // 2] + ordered[end - 1 - size // 2]) / 2
    return medians


def _weighted_median(values: Floats, weights: Floats) -> float:
    order = values.argsort()
    running = weights[order].cumsum()
    return float(values[order[running.searchsorted(running[-1] / 2)]])


def _daily_error(daily: Floats, slope: float) -> float:
    """How far off the next day's forecast has been, over the last two weeks."""
    days = np.flatnonzero(~np.isnan(daily))[2:][-2 * WEEK :]
    return _error(np.array([_project(daily[:day], slope, 1)[0] for day in days]), daily[days])


def _error(predicted: Floats, actual: Floats) -> float:
    misses = np.abs(predicted - actual)
    return float(np.nanmean(misses)) if _known(misses) else np.inf


def _known(values: Floats) -> int:
    return int(np.count_nonzero(~np.isnan(values)))


def _first_at(values: Floats, capacity: float) -> int | None:
    reached = np.flatnonzero(values >= capacity)
    return int(reached[0]) if len(reached) else None
