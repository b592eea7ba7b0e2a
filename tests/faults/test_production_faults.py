"""One deployment goes through every fault in turn. Only a process that was killed is started again."""

import logging
import signal
from contextlib import contextmanager

import psycopg
import pytest
import redis

from tests import builders as b
from tests.faults.site import PODS, Site
from tests.services.deployment import LASTING, Deployment
from tests.services.processes import wait_until
from tests.services.stores import run_postgres, run_redis


@pytest.fixture(scope="module")
def database():
    with run_postgres(durable=True) as server:
        yield server


@pytest.fixture(scope="module")
def broker():
    with run_redis() as server:
        yield server


@pytest.fixture(scope="module")
def deployment(database, broker, relay, installation):
    started = Deployment(installation, {"DATABASE_URL": database.url(), "REDIS_URL": broker.url()})
    started.up()
    return started


@pytest.fixture(scope="module")
def site(deployment, database, relay, mailbox):
    def sql(statement):
        with psycopg.connect(database.url(), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.description and cursor.fetchall()

    ready = Site(deployment.product, deployment.url, relay, mailbox, sql)
    ready.api("PATCH", "clusters/prod/actions/settings/", enabled=True)
    return ready


@pytest.fixture(autouse=True)
def between_faults(site, deployment):
    """A test begins with no poll under way. If it fails, the processes' logs are shown."""
    site.expire_leases()
    wait_for_polls(site)
    yield
    for name, process in deployment.processes.items():
        logging.warning("%s:\n%s", name, process.output[-6000:])


def restart(store):
    store.stop()
    store.start()


def kill_jobs(worker):
    """As the kernel does when memory runs out: the worker itself lives, and replaces its processes."""
    worker.signal_all(signal.SIGKILL, spare_parent=True)


@contextmanager
def poll_held_before_its_commit(site, database):
    """A poll's last write is its line in the history."""
    with psycopg.connect(database.url()) as blocker:
        blocker.execute("LOCK TABLE monitoring_poll IN SHARE MODE")
        site.poll()
        waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'monitoring_poll'::regclass"
        wait_until(lambda: site.sql(waiting), "the poll to write everything else")
        yield
        blocker.close()


def wait_for_polls(site):
    pending = "SELECT 1 FROM monitoring_job WHERE kind = 'poll' AND (lease IS NOT NULL OR due_at <= now())"
    wait_until(lambda: not site.sql(pending), "the polls to end")


def wait_for_sample(site):
    last = "SELECT finished_at FROM monitoring_job WHERE kind = 'sample'"
    before = site.sql(last)
    wait_until(lambda: site.skip_wait("sample") or site.sql(last) != before, "a sample")


def preview_quiesce(site, namespace):
    site.plane.load(b.flatten(b.deployment(name, namespace=namespace, replicas=3) for name in ("api", "web")))
    site.api("PUT", f"clusters/prod/services/{namespace}/", workloads=[f"{namespace}/*"])
    action = site.api("POST", "clusters/prod/actions/", action="quiesce", service=namespace)
    path = f"actions/{action['id']}/"
    wait_until(lambda: not site.api("GET", path)["pending"], "the preview")
    return path


def assert_quiesced_once(site, path, namespace):
    wait_until(lambda: not site.api("GET", path)["pending"], "the action to end")
    action = site.api("GET", path)
    assert action["state"] == "done", action["outcome"]
    for name in ("api", "web"):
        address = f"/apis/apps/v1/namespaces/{namespace}/deployments/{name}"
        assert site.plane.get(address)["spec"]["replicas"] == 0
        writes = [line for line in site.relay.requests if line.startswith(f"PATCH {address}")]
        assert len([line for line in writes if "dryRun" not in line]) == 1


def test_a_worker_killed_in_mid_poll(site, deployment, database):
    before, name = site.shown(), site.add_offender()
    with poll_held_before_its_commit(site, database):
        assert site.shown() == before
        deployment.processes["worker"].kill()
    assert site.shown() == before
    site.expire_leases()
    deployment.start("worker")
    site.assert_reported(name)


def test_a_worker_killed_in_mid_delivery(site, deployment, mailbox):
    mailbox.stalls, name = True, site.add_offender()
    site.poll()
    site.wait_for_finding(name)
    site.alert_until(lambda: mailbox.stalled)
    kill_jobs(deployment.processes["quick-worker"])
    mailbox.stalls = False
    assert site.mails_about(name) == 0
    site.expire_leases()
    site.assert_reported(name)


@pytest.mark.parametrize("fault", ["worker-killed", "database-restarted"])
def test_an_action_interrupted_between_its_write_and_the_answer(site, deployment, database, fault):
    path = preview_quiesce(site, fault)
    with site.relay.spoiling("hang", "^PATCH (?!.*dryRun)") as write:
        site.api("POST", f"{path}confirm/")
        wait_until(lambda: write.hits, "the first write")
        worker = deployment.processes["quick-worker"]
        if fault == "worker-killed":
            kill_jobs(worker)
        else:
            restart(database)
    if fault == "database-restarted":
        worker.wait_until(lambda: "job run-action" in worker.output.lower(), "the job to meet the restart")
    site.expire_leases()
    assert_quiesced_once(site, path, fault)


def test_postgresql_restarted_in_mid_poll(site, deployment, database):
    before, name = site.shown(), site.add_offender()
    with poll_held_before_its_commit(site, database):
        # Paused, or it could commit as the shutdown frees the lock.
        deployment.processes["worker"].signal_all(signal.SIGSTOP)
        database.stop()
        deployment.processes["worker"].signal_all(signal.SIGCONT)
    assert site.request("GET", "/healthz").status == 503
    database.start()
    assert site.shown() == before
    site.expire_leases()
    site.assert_reported(name)


@pytest.mark.parametrize("fault", ["flushed", "restarted"])
def test_redis_loses_the_messages_of_a_poll_and_an_action(site, deployment, broker, fault):
    path, name = preview_quiesce(site, fault), site.add_offender()
    workers = [deployment.processes[each].child for each in ("worker", "quick-worker")]
    with redis.Redis.from_url(broker.url()) as client:
        for worker in workers:
            worker.send_signal(signal.SIGSTOP)
        wait_until(lambda: not client.info()["blocked_clients"], "the workers to stop asking")
        site.poll()
        site.api("POST", f"{path}confirm/")
        wait_until(lambda: client.exists("collect", "act") == 2, "both messages")
        client.flushall() if fault == "flushed" else restart(broker)
    for worker in workers:
        worker.send_signal(signal.SIGCONT)
    assert_quiesced_once(site, path, fault)
    site.assert_reported(name)


def test_two_beats_and_a_hanging_api_server(site, deployment):
    sign_of_life = deployment.product.folder / "second-beat"
    second = deployment.replica("beat", f"--schedule={sign_of_life}")
    second.wait_until(sign_of_life.exists, "its first tick")
    before, name = site.shown(), site.add_offender()
    with site.relay.spoiling("hang", PODS) as listing:
        site.poll()
        wait_until(lambda: listing.hits, "the poll")
        site.poll()  # it is due while it runs, for both beats to see
        wait_for_sample(site)
        deployment.processes["beat"].kill()
        deployment.processes["beat"] = second
        wait_for_sample(site)
        assert (listing.hits, site.shown()) == (1, before)
    site.assert_reported(name)


def test_an_api_server_that_sends_half_a_page(site):
    before, name = site.shown(), site.add_offender()
    for how, pattern, cause in [("cut", PODS, "broke off"), ("halve", "/deployments", "does not answer")]:
        with site.relay.spoiling(how, pattern):
            site.poll()
            wait_for_polls(site)
        assert cause in site.listed("polls/")[0]["error"]
        assert site.shown() == before
    site.skip_wait("poll")
    site.assert_reported(name)
    assert not site.api("GET", "clusters/prod/")["failing"]


def test_a_day_of_downtime_with_an_alert_in_the_outbox(site, deployment, mailbox):
    mailbox.refused, waiting = {"admin@example.test"}, site.add_offender()
    site.poll()
    site.wait_for_finding(waiting)
    site.alert_until(lambda: any(row["error"] for row in site.listed("deliveries/")))
    wait_for_polls(site)
    for process in deployment.processes.values():
        process.kill()

    mailbox.refused, name = set(), site.add_offender()
    for table, column in site.sql(
        "SELECT table_name, column_name FROM information_schema.columns "
        "WHERE table_schema = 'public' AND data_type = 'timestamp with time zone'"
    ):
        site.sql(f"""UPDATE {table} SET "{column}" = "{column}" - interval '1 day'""")
    site.sql("UPDATE monitoring_usagesample SET minute = minute - 24 * 60")
    [[polls]] = site.sql("SELECT count(*) FROM monitoring_poll")
    deployment.start(*LASTING)

    site.assert_reported(name)
    assert site.mails_about(waiting) == 1
    wait_for_polls(site)
    assert site.sql("SELECT count(*) FROM monitoring_poll") == [(polls + 1,)]
    assert not site.api("GET", "clusters/prod/")["stale"]
    wait_until(lambda: site.request("GET", "/readyz").status == 200, "readiness")
