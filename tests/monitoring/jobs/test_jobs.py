from contextlib import contextmanager
from datetime import timedelta

import pytest
import redis
from django.db import connection
from django.utils import timezone
from kombu import Connection

from guardrails import beat, runner
from monitoring.errors import SourceError
from monitoring.jobs import queue, running, schedule
from monitoring.models import Cluster, Job
from monitoring.models.job import JobAttachment
from monitoring.registry import Area, JobKind

pytestmark = pytest.mark.django_db

HOUR = timedelta(hours=1)
calls = []


def work(run):
    return calls.pop(0)(run)


def _each_minute(cluster):
    return timedelta(minutes=1) if cluster.name == "sampled" else None


WORK = f"{__name__}.work"
AREAS = [
    Area(
        jobs=[
            JobKind("hourly", "Hourly", WORK, "collect", every_for=lambda cluster: cluster.poll_interval),
            JobKind("plain", "Plain", WORK, "plan"),
            JobKind("long", "Long", WORK, "act", at_once=2),
            JobKind("minutely", "Minutely", WORK, "sample", every_for=_each_minute, by_the_clock=True),
        ]
    )
]


@pytest.fixture(autouse=True)
def cluster(settings):
    settings.GUARDRAILS_AREAS = f"{__name__}.AREAS"
    calls.clear()
    return Cluster.objects.create(name="prod")


def run_with(job, behaviour):
    calls.append(behaviour)
    running.execute(job.pk)
    job.refresh_from_db()
    return job


def hourly():
    return schedule.due(timezone.now()).get(kind="hourly")


def fail(run):
    raise SourceError("unreachable")


def test_a_repeated_message_runs_the_job_once(cluster):
    job = run_with(queue.enqueue("plain", cluster), lambda run: running.execute(run.job.pk) or {"answer": 1})
    running.execute(job.pk)
    assert (job.state, job.result, job.error) == ("done", {"answer": 1}, "")


def test_requests_coalesce_and_one_during_a_run_runs_it_again(cluster):
    job = queue.enqueue("plain", cluster)
    assert queue.enqueue("plain", cluster) == job
    assert run_with(job, lambda run: queue.enqueue("plain", cluster).pk).state == "queued"


def test_a_day_of_missed_turns_is_one_run(cluster):
    job = hourly()
    Job.objects.update(due_at=timezone.now() - 24 * HOUR)
    run_with(job, lambda run: None)
    assert job.due_at == job.started_at + HOUR
    assert not schedule.due(timezone.now())


def test_imported_clusters_get_no_recurring_jobs(cluster):
    Cluster.objects.update(origin="import")
    assert not schedule.due(timezone.now())


def test_a_shorter_interval_takes_effect_at_once(cluster):
    job = run_with(hourly(), lambda run: None)
    Cluster.objects.update(poll_minutes=5)
    now = timezone.now()
    schedule.due(now)
    job.refresh_from_db()
    assert job.due_at == now + timedelta(minutes=5)


def test_a_failing_cluster_backs_off_up_to_its_interval():
    job, waits = hourly(), []
    for _ in range(8):
        Job.objects.update(due_at=timezone.now())
        run_with(job, fail)
        waits.append(round((job.due_at - job.finished_at).total_seconds() / 60))
    assert waits == [1, 2, 4, 8, 16, 32, 60, 60]
    assert (job.state, job.error) == ("failed", "unreachable")


def test_an_unexpected_error_is_not_shown_to_users(cluster):
    job = run_with(queue.enqueue("plain", cluster), lambda run: {}["secret-token"])
    assert "KeyError" in job.error
    assert "secret-token" not in job.error


def test_a_worker_that_lost_its_lease_publishes_nothing_and_the_job_runs_again(cluster):
    published = []

    def stall(run):
        running.expire_lease(run.job.pk)
        assert run.job in schedule.due(timezone.now() + timedelta(seconds=1))
        run.confirm()
        published.append(True)

    job = run_with(queue.enqueue("plain", cluster), stall)
    assert (published, job.state) == ([], "queued")
    assert run_with(job, lambda run: "second").result == "second"


def test_a_job_that_keeps_killing_its_worker_gives_up(admin):
    job = queue.ask("plain", None, by=admin)
    for _ in range(running.TRIES_WHEN_LOST):
        assert running._claim(job.pk)
        schedule.due(timezone.now() + 2 * running.LEASE)
    job.refresh_from_db()
    assert (job.state, job.due_at) == ("failed", None)


def test_someone_waiting_goes_first(cluster, admin):
    queue.enqueue("plain", cluster)
    asked = queue.ask("plain", cluster, by=admin)
    assert schedule.due(timezone.now())[0] == asked


def test_the_demo_goes_last(cluster):
    demo = Cluster.objects.create(name="demo", origin="demo")
    queued = [queue.enqueue("plain", each) for each in (demo, None, cluster)]
    assert list(schedule.due(timezone.now()).filter(kind="plain")) == [*queued[1:], queued[0]]


@pytest.mark.parametrize(("second", "wait"), [(2, 58), (40, 20), (58, 15)])
def test_a_late_minute_does_not_shift_the_next(second, wait):
    Cluster.objects.update(name="sampled")
    job = running._claim(schedule.due(timezone.now()).get(kind="minutely").pk)
    started = (timezone.now() + HOUR).replace(second=second, microsecond=0)
    Job.objects.update(started_at=started)
    running.finish(job)
    job.refresh_from_db()
    assert job.due_at == started + timedelta(seconds=wait)


def startable(kind):
    return list(schedule.rationed(schedule.due(timezone.now()).filter(kind=kind)))


def test_hanging_clusters_take_turns_and_hold_up_no_other(admin):
    Cluster.objects.bulk_create(Cluster(name=f"c{number}") for number in range(22))
    refused, healthy, awaited, *hanging = startable("hourly")
    now = timezone.now()
    Job.objects.exclude(pk=healthy.pk).update(failures=1, started_at=now - HOUR, finished_at=now)
    Job.objects.filter(pk=refused.pk).update(started_at=now)
    queue.enqueue("hourly", awaited.cluster, by=admin)
    assert startable("hourly") == [awaited, refused, healthy, *hanging[:2]]
    running._claim(hanging[5].pk)
    assert startable("hourly") == [awaited, refused, healthy, hanging[0]]


def test_long_jobs_leave_slots_free(admin):
    first, second, third = (queue.ask("long", None, by=admin) for _ in range(3))
    held = running._claim(first.pk)
    assert startable("long") == [second]
    running.finish(held)
    assert startable("long") == [second, third]


def test_messages_do_not_pile_up_behind_a_backlog_and_a_lost_one_is_sent_again(cluster, admin, redis_url):
    queue.enqueue("plain", cluster)
    with Connection(redis_url) as broker, redis.Redis.from_url(redis_url) as client:

        def waiting_after_a_tick():
            beat.hand_out(broker)
            return broker.default_channel.queue_declare("plan").message_count

        assert waiting_after_a_tick() == 1
        Job.objects.update(sent_at=timezone.now() - HOUR / 2)
        assert waiting_after_a_tick() == 1
        client.flushall()
        assert waiting_after_a_tick() == 1
        assert not client.exists("plan")  # the list that workers read first
        queue.enqueue("plain", cluster, by=admin)
        assert (waiting_after_a_tick(), client.llen("plan")) == (2, 1)
        client.delete("plan")  # lost, behind a backlog that never ends
        Job.objects.update(sent_at=timezone.now() - HOUR)
        assert (waiting_after_a_tick(), client.llen("plan")) == (2, 1)


def test_cancel_stops_a_queued_and_a_running_job(admin):
    queued = queue.ask("plain", None, by=admin, attachment=b"token")
    queue.cancel(queued)
    started = run_with(
        queue.ask("plain", None, by=admin),
        lambda run: queue.cancel(Job.objects.get(pk=run.job.pk)) or run.progress(0.5),
    )
    assert (queued.state, started.state, started.progress) == ("cancelled", "cancelled", 0)
    assert not JobAttachment.objects.exists()


def test_an_attachment_is_encrypted_and_deleted_afterwards(admin):
    job = queue.ask("plain", None, by=admin, attachment=b"bearer-token")
    assert b"bearer-token" not in bytes(job.attachment.sealed)
    assert run_with(job, lambda run: run.attachment.decode()).result == "bearer-token"
    assert not JobAttachment.objects.exists()


@contextmanager
def after_first(verb, action):
    """Lets another process's step fall between two of our statements."""
    pending = [action]

    def intercept(execute, sql, *arguments):
        if pending == [None]:
            pending.clear()
            action()
        elif pending and sql.startswith(verb):
            pending[0] = None
        return execute(sql, *arguments)

    with connection.execute_wrapper(intercept):
        yield
    assert not pending


def test_a_request_is_not_lost_to_a_worker_that_claims_the_job_meanwhile(cluster):
    job = queue.enqueue("plain", cluster, {"size": "old"})
    claimed = []
    with after_first("UPDATE", lambda: claimed.append(running._claim(job.pk))):
        queue.enqueue("plain", cluster, {"size": "new"})
    assert claimed[0].arguments == {"size": "new"}


def test_a_lease_renewed_at_the_last_moment_is_kept(cluster):
    job = running._claim(queue.enqueue("plain", cluster).pk)
    running.expire_lease(job.pk)
    with after_first("SELECT", running.Run(job).confirm):
        schedule.due(timezone.now() + timedelta(seconds=1))
    job.refresh_from_db()
    assert (job.state, job.error) == ("running", "")


def test_removing_a_cluster_under_its_job_is_no_error(cluster, caplog):
    calls.append(lambda run: (cluster.delete(), run.cluster.lock()))
    running.execute(queue.enqueue("plain", cluster).pk)
    assert (calls, caplog.text) == ([], "")


def test_the_embedded_runner_takes_up_what_was_sent_to_celery():
    job, now = hourly(), timezone.now()
    Job.objects.update(failures=1, started_at=now - HOUR, finished_at=now, sent_at=now)
    assert startable("hourly") == []
    runner.Runner()
    assert startable("hourly") == [job]


def test_the_embedded_runner_outlives_any_error(monkeypatch, caplog):
    embedded = runner.Runner()
    turns = [lambda: {}["fault"], embedded._stopping.set]
    monkeypatch.setattr(runner, "PAUSE_AFTER_ERROR_SECONDS", 0)
    monkeypatch.setattr(runner, "close_old_connections", lambda: None)
    monkeypatch.setattr(embedded, "_start_due_jobs", lambda: turns.pop(0)())
    embedded.run()
    assert (turns, "KeyError" in caplog.text) == ([], True)
