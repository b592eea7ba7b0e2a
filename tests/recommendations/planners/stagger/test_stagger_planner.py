from datetime import timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from monitoring.checks.base import Observation, Severity
from monitoring.kube.resources import GIB
from recommendations.planners.stagger.check import CHECK
from recommendations.planners.stagger.plan import PileUpSettings
from recommendations.planners.stagger.planner import stagger
from tests.builders import NOW, cronjob, job, node, snapshot


def cluster(*schedules, minutes=10, **options):
    jobs = [cronjob(f"job-{n}", text, cpu="1", memory="1Gi", **options) for n, text in enumerate(schedules)]
    started = NOW - timedelta(minutes=minutes)
    runs = [job(f"run-{n}", owner=owner, started=started, completed=NOW) for n, owner in enumerate(jobs)]
    return snapshot(node("a"), jobs, runs)


def plan(shown, previous=None, **chosen):
    return stagger(shown, NOW, PileUpSettings(**chosen), previous)


def applied(made):
    return [row.new_schedule or row.schedule for row in made.jobs]


def findings(shown):
    return CHECK.run(Observation(shown, NOW), PileUpSettings()).findings


def test_jobs_at_one_time_take_turns():
    made = plan(cluster(*["0 2 * * *"] * 4))
    assert applied(made) == ["0 2 * * *", "10 2 * * *", "20 2 * * *", "30 2 * * *"]
    assert (made.before.cpu_m, made.after.cpu_m, made.after.memory_bytes) == (4000, 1000, GIB)
    assert (max(made.timeline.cpu_m_before), max(made.timeline.cpu_m_after)) == (4000, 1000)


def test_time_zones_decide_what_overlaps():
    assert plan(cluster("TZ=Asia/Tokyo 0 11 * * *", "0 2 * * *")).before.jobs == 2
    assert plan(cluster("TZ=Asia/Tokyo 0 2 * * *", "0 2 * * *")).before.jobs == 1


def test_runs_longer_than_their_interval_overlap():
    assert plan(cluster("*/10 * * * *", minutes=25)).before.cpu_m == 3000


def test_jobs_kept_on_time_stay():
    made = plan(cluster("@daily", "@daily"), keep_on_time=("default/*-1",))
    assert applied(made) == ["10 0 * * *", "@daily"]


def test_no_gain_means_no_change():
    made = plan(cluster("@daily", "@daily", minutes=120))
    assert (made.changes, made.after) == ([], made.before)
    assert "No delays of up to 30 minutes" in made.summary


def test_suspended_and_unreadable_jobs_are_listed_with_the_reason():
    made = plan(
        snapshot(cronjob("a", suspend=True), cronjob("b", "@every 1h"), cronjob("c", time_zone="Mars"))
    )
    assert [row.note for row in made.jobs] == [
        "It is suspended.",
        "An @every schedule has no fixed times.",
        "The time zone 'Mars' is unknown.",
    ]


def test_applied_delays_count_against_the_allowance():
    first = plan(cluster(*["@daily"] * 6), max_delay_minutes=10)
    second = plan(cluster(*applied(first)), first, max_delay_minutes=10)
    assert second.is_applied
    assert plan(cluster(*applied(first)), second, max_delay_minutes=10).is_applied
    assert plan(cluster(*applied(first)), max_delay_minutes=10).changes


def test_a_pile_up_is_a_finding_until_it_is_staggered():
    piled = cluster(*["0 2 * * *"] * 4)
    (finding,) = findings(piled)
    assert (finding.severity, finding.numbers["cpu_m"]) == (Severity.WARNING, 4000)
    assert "4 CronJob runs overlap at 02:00 UTC" in finding.message
    assert not findings(cluster(*applied(plan(piled))))


def test_unreadable_cronjobs_are_unknown():
    assert not CHECK.run(Observation(snapshot(forbidden=["CronJob"]), NOW), PileUpSettings()).judged


SCHEDULES = ["@hourly", "*/15 * * * *", "@daily", "5 0 * * 1-5", "0 */6 * * *", "50 23 * * 0", "@monthly"]


@given(st.lists(st.sampled_from(SCHEDULES), min_size=1, max_size=7), st.integers(1, 40), st.integers(0, 70))
@settings(derandomize=True, max_examples=25, deadline=None)
def test_the_promised_peak_is_that_of_the_written_schedules(schedules, minutes, allowance):
    made = plan(cluster(*schedules, minutes=minutes), max_delay_minutes=allowance)
    assert all(row.delay_minutes <= allowance for row in made.jobs)
    real = plan(cluster(*applied(made), minutes=minutes), max_delay_minutes=0).before
    assert real.cpu_m == made.after.cpu_m <= made.before.cpu_m
