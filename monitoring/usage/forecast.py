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
    projected: Floats = _projections(daily, slope, np.array([len(daily)]), horizon)[0]
    return projected


def _projections(daily: Floats, slope: float, starts: Integers, horizon: int) -> Floats:
    """[start, day]: from each of these days on, going by the days before it alone."""
    known = np.flatnonzero(~np.isnan(daily))
    last = known[known.searchsorted(starts) - 1, None]
    ago = np.arange(WINDOW_DAYS)[::-1]
    days = last - ago
    flat = np.where(days >= 0, daily[np.maximum(days, 0)] - slope * days, np.nan)
    weeks = flat.reshape(len(starts), -1, WEEK)  # each ends on the weekday of the last known day
    shape = _weekly_shapes(weeks)
    level = _weighted_medians((weeks - shape[:, None]).reshape(flat.shape), 0.5 ** (ago / _HALF_LIFE_DAYS))
    ahead = starts[:, None] + np.arange(horizon)
    offsets = np.take_along_axis(shape, (ahead - last - 1) % WEEK, 1)
    return np.maximum(level + slope * ahead + offsets, 0)


def _weekly_shapes(weeks: Floats) -> Floats:
    """Each weekday's offset from its week, kept only as far as the weeks agree on it."""
    known = ~np.isnan(weeks)
    offsets = np.where(known, weeks - _medians(weeks, known.sum(2, keepdims=True)), 0)
    counts = known.sum(1)
    shapes = offsets.sum(1) / np.maximum(counts, 1)
    days = counts.sum(1)
    repeats = days - (counts > 0).sum(1)
    noise = (((offsets - shapes[:, None]) * known) ** 2).sum((1, 2)) / np.maximum(repeats, 1) / (days / WEEK)
    signal = (shapes**2).sum(1) / WEEK
    agreed = np.maximum(0, 1 - noise / np.where(signal > 0, signal, 1))
    kept: Floats = shapes * np.where(repeats < WEEK // 2, 0.5, agreed)[:, None]
    return kept


def _medians(weeks: Floats, counts: Integers) -> Floats:
    """Of each week's known days. np.nanmedian would take most of the time."""
    ordered = np.sort(weeks)
    return (
        np.take_along_axis(ordered, counts // 2, 2) + np.take_along_axis(ordered, (counts - 1) // 2, 2)
    ) / 2


def _weighted_medians(rows: Floats, weights: Floats) -> Floats:
    order = rows.argsort()
    ordered = np.take_along_axis(rows, order, 1)
    running = (weights[order] * ~np.isnan(ordered)).cumsum(1)
    return np.take_along_axis(ordered, (running < running[:, -1:] / 2).sum(1, keepdims=True), 1)


def _daily_error(daily: Floats, slope: float) -> float:
    """How far off the next day's forecast has been, over the last two weeks."""
    days = np.flatnonzero(~np.isnan(daily))[2:][-2 * WEEK :]
    return _error(_projections(daily, slope, days, 1)[:, 0], daily[days])


def _error(predicted: Floats, actual: Floats) -> float:
    misses = np.abs(predicted - actual)
    return float(np.nanmean(misses)) if _known(misses) else np.inf


def _known(values: Floats) -> int:
    return int(np.count_nonzero(~np.isnan(values)))


def _first_at(values: Floats, capacity: float) -> int | None:
    reached = np.flatnonzero(values >= capacity)
    return int(reached[0]) if len(reached) else None
