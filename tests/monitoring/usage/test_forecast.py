import numpy as np
import pytest

from monitoring.usage.forecast import forecast, same_as_last_week

WEEKDAYS = np.array([20, 20, 20, 20, 20, -30, -30])


def days(count, slope=0.0, seed=0, noise=2):
    trend = 200 + slope * np.arange(count)
    return trend + np.resize(WEEKDAYS, count) + np.random.default_rng(seed).normal(0, noise, count)


@pytest.mark.parametrize("seed", range(10))
def test_growth_is_found_and_beats_last_week(seed):
    past, future = np.split(days(35, 3, seed), [28])
    made = forecast(past, 7)
    assert made.per_day == pytest.approx(3, rel=0.15)
    assert np.abs(made.expected - future).mean() < np.abs(same_as_last_week(past, 7) - future).mean() / 3


def test_noise_is_seldom_a_trend_and_mostly_inside_the_band():
    runs = [
        (forecast(series[:21], 7), series[21:]) for series in (days(28, 0, seed, 10) for seed in range(60))
    ]
    assert sum(made.per_day is not None for made, _ in runs) <= 3
    assert 0.75 < np.mean([(made.low <= future) & (future <= made.high) for made, future in runs]) < 0.98


@pytest.mark.parametrize("day", range(1, 28))
def test_a_single_step_is_no_trend(day):
    assert forecast(np.where(np.arange(28) < day, 100.0, 150.0)).per_day is None


def test_days_until_full_skip_unknown_days():
    past = 100 + 10.0 * np.arange(21)
    past[[3, 11, 20]] = np.nan
    assert forecast(past).days_until(400) == (9, 9, 9)
    assert forecast(past).days_until(10_000) == (None, None, None)
    assert forecast(past[::-1]).days_until(400) == (None, None, None)


def test_thin_history_gives_no_trend_or_no_forecast():
    assert forecast(days(6, 10)) is None
    assert forecast(days(13, 10)).per_day is None
