import numpy as np
import pytest

from monitoring.usage.fold import fold
from monitoring.usage.history import History
from monitoring.usage.rollup import Rollup
from monitoring.usage.series import DAY, HOUR, Field

FIRST_DAY = 20_000
START = FIRST_DAY * DAY


def days_of(seconds, cpu, memory=2**30, interval=60, **options):
    at = START + np.asarray(seconds)
    cpu, memory = (np.broadcast_to(np.asarray(values, float), at.shape) for values in (cpu, memory))
    return fold(np.zeros(len(at), int), at, cpu, memory, interval=interval, **options)[0]


def steady(hours, cpu):
    return days_of([hour * HOUR + minute * 60 for hour in hours for minute in range(60)], cpu)[FIRST_DAY]


@pytest.mark.parametrize("seed", range(5))
def test_stored_rollups_match_the_readings(seed):
    random = np.random.default_rng(seed)
    seconds = random.permutation(np.arange(0, 7 * DAY, 300))
    cpu, memory = random.lognormal(5, 1, len(seconds)), random.integers(2**20, 2**40, len(seconds))
    days = days_of(seconds, cpu, memory, interval=300)
    history = History.of({day: Rollup.unpack(rollup.pack()) for day, rollup in days.items()})

    histogram = history.cpu_histogram()
    for percent in (50, 90, 95):
        assert histogram.percentile(percent) == pytest.approx(np.percentile(cpu, percent), rel=0.015)
    assert histogram.above(300)[0] == pytest.approx((cpu > 300).mean(), abs=0.003)
    assert histogram.above(300)[1] == pytest.approx((cpu - 300).clip(0).mean(), rel=0.01)
    assert memory.max() <= history.peak("memory") <= memory.max() * (1 + 2e-7)
    assert history.covered_hours == 7 * 24
    earlier, later = history.split(FIRST_DAY + 5)
    assert earlier.peak("cpu") == pytest.approx(cpu[seconds < 5 * DAY].max())
    assert later.cpu_histogram().total_seconds == 2 * DAY


def test_replicas_add_readings_but_not_coverage():
    history = History.of(days_of([*range(0, 1800, 60)] * 2, [100] * 30 + [300] * 30))
    fields = (Field.COVERAGE, Field.REPLICAS, Field.CPU_MEAN, Field.CPU_PEAK)
    assert [history.hourly(field)[0] for field in fields] == [0.5, 2, 200, 300]
    assert np.isnan(history.hourly(Field.CPU_MEAN)[1:]).all()


def test_requests_without_readings_leave_usage_unknown():
    history = History.of(days_of([0], np.nan, np.nan, figures={Field.CPU_REQUEST: np.array([250.0])}))
    assert history.highest(Field.CPU_REQUEST) == 250
    assert (history.peak("cpu"), history.cpu_histogram(), history.covered_hours) == (None, None, 0)


@pytest.mark.parametrize(
    ("replaced", "hours", "busy_hours"),
    [([3], 4, 1), ([4], 5, 1), ([1], 4, 1), ([0, 1, 2, 3], 4, 4), ([2, 3, 4], 5, 3)],
)
def test_hours_are_replaced_never_added(replaced, hours, busy_hours):
    rollup = steady(range(4), 100).replaced_by(steady(replaced, 900)).compacted()
    assert len(set(rollup.keys)) == len(rollup.keys)
    history = History.of({FIRST_DAY: rollup})
    assert history.covered_hours == hours
    assert history.cpu_histogram().total_seconds == hours * HOUR
    assert history.cpu_histogram().above(500)[0] == pytest.approx(busy_hours / hours)
    assert (history.hourly(Field.CPU_PEAK)[replaced] == 900).all()


def test_nothing_is_left_above_the_peak_when_the_busiest_hour_is_replaced():
    rollup = steady([0], 900).replaced_by(steady([1, 2], 100)).replaced_by(steady([0], 100))
    histogram = History.of({FIRST_DAY: rollup}).cpu_histogram()
    assert histogram.percentile(100) == pytest.approx(100)
    assert histogram.mean == pytest.approx(100, rel=0.015)


def test_a_second_source_that_reads_only_memory_still_adds_its_peak():
    scraped = days_of(range(0, HOUR, 60), np.nan, 2**31)[FIRST_DAY]
    history = History.of({FIRST_DAY: steady([0, 1], 100).refined_by(scraped)})
    assert (history.peak("memory"), history.peak("cpu")) == (2**31, 100)


@pytest.mark.parametrize(("replicas", "interval"), [(1, 60), (300, 60), (70_000, 7.5), (2, 86_400)])
def test_packing_loses_nothing(replicas, interval):
    rollup = days_of([0] * replicas + [HOUR], [100] * replicas + [0], interval=interval)[FIRST_DAY]
    for stored, original in zip(Rollup.unpack(rollup.pack()), rollup, strict=True):
        assert np.array_equal(stored, original, equal_nan=True)
