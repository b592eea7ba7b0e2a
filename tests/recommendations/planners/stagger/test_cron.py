from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitoring.errors import InputError
from recommendations.planners.stagger.cron import parse

NEW_YEAR = datetime(2027, 1, 1, tzinfo=UTC)  # a Friday


def starts(cron, start=NEW_YEAR, days=14):
    minutes = sorted(hour + minute for hour in cron.hour_starts(start, days) for minute in cron.minutes)
    return [start + timedelta(minutes=minute) for minute in minutes if minute >= 0]


@pytest.mark.parametrize(
    ("text", "zone", "first"),
    [
        ("@weekly", "UTC", ["03 00:00", "10 00:00"]),
        ("5/20 9 * JAN mon-fri", "UTC", ["01 09:05", "01 09:25", "01 09:45", "04 09:05"]),
        ("0 0 5 * sun", "UTC", ["03 00:00", "05 00:00", "10 00:00"]),
        ("0 0 */7 * sun", "UTC", ["01 00:00", "03 00:00", "08 00:00"]),
        ("0 0 ? * 1", "Asia/Kathmandu", ["03 18:15"]),
        ("TZ=America/New_York 0 2 * * *", "UTC", ["01 07:00"]),
    ],
)
def test_when_a_schedule_runs(text, zone, first):
    assert [f"{at:%d %H:%M}" for at in starts(parse(text, zone))][: len(first)] == first


def test_the_hour_that_clocks_skip_has_no_run_and_the_one_they_repeat_has_two():
    cron = parse("30 2 * * *", "Europe/Berlin")
    assert len(starts(cron, datetime(2027, 3, 27, 12, tzinfo=UTC), 1)) == 0
    assert len(starts(cron, datetime(2027, 10, 30, 12, tzinfo=UTC), 1)) == 2


@pytest.mark.parametrize(
    "text", ["", "* * * *", "60 * * * *", "*/0 * * * *", "5-1 * * * *", "@every 1h", "TZ=../x @daily"]
)
def test_a_schedule_that_cannot_be_read_is_refused(text):
    with pytest.raises(InputError):
        parse(text, "UTC")


@pytest.mark.parametrize(
    ("text", "zone", "delay", "written"),
    [
        ("@hourly", "UTC", 7, "7 * * * *"),
        ("*/15 9-17 * * mon-fri", "UTC", 4, "4-59/15 9-17 * * mon-fri"),
        ("*/15 9-17 * * mon-fri", "UTC", 20, None),
        ("50 23 * * *", "UTC", 20, "10 0 * * *"),
        ("50 23 * * fri", "UTC", 20, None),
        ("50 1 * * *", "Europe/Berlin", 20, None),
        ("CRON_TZ=UTC 0 */6 * * *", "UTC", 70, "CRON_TZ=UTC 10 1-23/6 * * *"),
    ],
)
def test_how_a_delay_is_written(text, zone, delay, written):
    moved = parse(text, zone).delayed(delay, 2027)
    assert (moved and str(moved)) == written


def field(most):
    listed = st.sets(st.integers(0, most), min_size=1, max_size=4).map(lambda v: ",".join(map(str, v)))
    return st.one_of(st.just("*"), listed, st.integers(2, most).map("*/{}".format))


@given(field(59), field(23), field(6), st.integers(1, 240), st.sampled_from(["UTC", "Asia/Kolkata"]))
@settings(derandomize=True, max_examples=80, deadline=None)
def test_a_delay_moves_every_run_by_just_that_much(minute, hour, weekday, delay, zone):
    cron = parse(f"{minute} {hour} * * {weekday}", zone)
    if moved := cron.delayed(delay, 2027):
        week = [NEW_YEAR + timedelta(days=day) for day in (1, 8)]
        expected = [at + timedelta(minutes=delay) for at in starts(cron, days=9)]
        found = starts(parse(str(moved), zone), days=9)
        assert [at for at in found if week[0] <= at < week[1]] == [
            at for at in expected if week[0] <= at < week[1]
        ]
