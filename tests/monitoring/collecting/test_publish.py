import json
from datetime import timedelta

import pytest
from django.utils import timezone

from monitoring.checks.base import Check, Settings
from monitoring.collecting import clusters, importing, polling, sampling, snapshots, state
from monitoring.collecting.publish import publish
from monitoring.jobs import queue
from monitoring.jobs.running import Stopped
from monitoring.kube.metrics import Sample
from monitoring.kube.resources import GIB
from monitoring.models import Cluster, Finding, Namespace, Node, Pod, Workload
from monitoring.registry import Area, checks
from tests import builders as b
from tests.stored import member, run_jobs, stored_cluster, tenant

pytestmark = pytest.mark.django_db

BROKEN = [Area(checks=[Check("broken", "Broken", "", Settings, lambda *_: 1 / 0)])]


def pod_names():
    return sorted(Pod.objects.values_list("name", flat=True))


def test_totals_count_only_what_holds_room():
    stored_cluster(
        b.node("n1", memory="4Ti"),
        b.deployment("web", on=["n1", "n1", None], cpu="500m", memory="3Gi", cpu_limit="2"),
        b.pod("evicted", node="n1", phase="Failed", reason="Evicted", memory="4Gi"),
        b.pod_metrics("web-0", cpu="200m"),
        b.node_metrics("n1", cpu="900m"),
    )
    node, web = Node.objects.get(), Workload.objects.get(name="web")
    assert (node.pods, node.cpu_requested_m, node.memory_requested_bytes) == (2, 1000, 6 * GIB)
    assert (node.cpu_used_m, node.memory_allocatable_bytes) == (900, 4096 * GIB)
    assert (web.cpu_limit_m, web.memory_unbounded_pods, web.measured_pods, web.cpu_used_m) == (
        4000,
        2,
        1,
        200,
    )
    assert Pod.objects.get(name="web-1").cpu_used_m is None
    assert Pod.objects.get(name="evicted").status == "Evicted"


def test_an_init_container_is_shown_as_the_reason_for_a_request():
    stored_cluster(
        b.node("n1"), b.pod("p", node="n1", cpu="250m", initContainers=[b.container("load", cpu="2")])
    )
    pod = Pod.objects.get()
    assert (pod.cpu_requested_m, pod.request_note) == (2000, "2 cores because of init container load")


def test_node_load_is_unknown_when_pods_are():
    stored_cluster(b.node("n1"), forbidden=["Pod"])
    assert Node.objects.values_list("pods", "cpu_requested_m", "cpu_used_m").get() == (None, None, None)


def test_a_stopped_job_publishes_nothing():
    cluster = stored_cluster(b.node("n1"), b.pod("old", node="n1"))

    def stop():
        raise Stopped

    with pytest.raises(Stopped):
        publish(cluster, b.snapshot(b.node("n1"), b.pod("new", node="n1")), confirm=stop)
    assert (pod_names(), cluster.polls.count()) == (["old"], 1)


def test_a_slow_poll_does_not_replace_a_later_one():
    slow = Cluster.objects.create(name="prod")
    stored_cluster(b.pod("new"))
    assert publish(slow, b.snapshot(b.pod("old")), timezone.now() - timedelta(minutes=1)) is None
    assert pod_names() == ["new"]


def test_a_failing_check_does_not_cost_the_poll(settings):
    settings.GUARDRAILS_AREAS = f"{__name__}.BROKEN"
    cluster = stored_cluster(b.pod("p"))
    assert (pod_names(), cluster.check_runs.get().judged) == (["p"], False)


def test_snapshots_are_hourly_for_a_week_then_daily():
    cluster = Cluster.objects.create(name="prod")
    end = b.NOW.replace(hour=23, minute=30)
    for half_hours in [*range(40 * 48, 8 * 48, -24), *range(96, -1, -1)]:
        snapshots.store(cluster, b"", end - half_hours * timedelta(minutes=30))
    ages = [end - at for at in cluster.snapshots.values_list("taken_at", flat=True)]
    assert sum(age <= snapshots.HOURLY_FOR for age in ages) == 49
    assert sorted(age.days for age in ages if age > snapshots.HOURLY_FOR) == list(range(8, 31))


def test_new_thresholds_apply_without_a_poll():
    cluster = stored_cluster(b.node("n1"), b.deployment("web", on=["n1"], cpu="100m", cpu_limit="8"))
    check, ratios = checks()["limit-ratio"], cluster.findings.filter(check_name="limit-ratio")
    assert ratios.get().status == "open"
    clusters.configure_check(cluster, check, check.settings(cpu_ratio=100))
    run_jobs("recheck")
    assert (ratios.get().status, cluster.check_settings) == ("resolved", {"limit-ratio": {"cpu_ratio": 100}})


def test_a_tenant_sees_its_namespaces_in_its_cluster_only():
    def objects():
        yield b.node("n1", ready=False)
        yield b.namespace("by-label", labels={"team": "a"})
        for namespace in ("a-1", "a-2", "by-label", "other"):
            yield b.pod("p", namespace=namespace, node="n1", cpu=None)

    prod, _ = stored_cluster(*objects()), stored_cluster(*objects(), name="test")
    viewer = member("viewer", prod, of=tenant(prod, "a", "a-*", selector="team=a"))
    tenant(prod, "b", "a-2")
    stored_cluster(*objects())
    own = {(prod.pk, "a-1"), (prod.pk, "by-label")}
    assert set(Namespace.objects.visible_to(viewer).values_list("cluster", "name")) == own
    assert set(Finding.objects.visible_to(viewer).values_list("cluster", "namespace")) == own
    assert not Node.objects.visible_to(viewer)
    assert not Finding.objects.visible_to(member("outsider"))


def meanwhile(monkeypatch, module, name, action):
    """Runs `action` just before the function's next call."""
    function = getattr(module, name)

    def interrupted(*arguments, **options):
        monkeypatch.setattr(module, name, function)
        action()
        return function(*arguments, **options)

    monkeypatch.setattr(module, name, interrupted)


def test_thresholds_changed_during_a_poll_are_not_undone_by_it(monkeypatch):
    objects = b.node("n1"), b.deployment("web", on=["n1"], cpu="100m", cpu_limit="8")
    cluster, check = stored_cluster(*objects), checks()["limit-ratio"]

    def relax():
        clusters.configure_check(cluster, check, check.settings(cpu_ratio=100))
        run_jobs("recheck")

    meanwhile(monkeypatch, state, "tables_of", relax)
    stored_cluster(*objects)
    run_jobs("recheck")
    assert cluster.findings.get(check_name="limit-ratio").status == "resolved"


def test_a_sample_does_not_overrule_a_poll_published_meanwhile(monkeypatch):
    cluster = stored_cluster(b.node("gone"), origin="demo")
    poll_began = timezone.now()
    monkeypatch.setattr(sampling, "_read", lambda *_: Sample())
    meanwhile(monkeypatch, sampling, "_read", lambda: stored_cluster(b.node("n1"), at=poll_began))
    queue.enqueue("sample", cluster)
    assert [job.state for job in run_jobs("sample")] == ["done"]
    assert cluster.check_runs.get(check_name="node-overload").at == poll_began


def test_a_poll_that_fails_unexpectedly_is_in_the_history(monkeypatch):
    cluster = stored_cluster(b.node("n1"))
    monkeypatch.setattr(polling, "_read", lambda *_: {}["secret"])
    with pytest.raises(KeyError):
        polling.poll(cluster)
    assert cluster.polls.latest("started_at").error.startswith("An unexpected KeyError;")


def test_a_cancelled_import_stores_nothing(admin, monkeypatch):
    job = importing.start_import("site", [("nodes.json", json.dumps(b.node("n1")).encode())], by=admin)
    meanwhile(monkeypatch, importing, "read_dumps", lambda: queue.cancel(job))
    assert ([job.state for job in run_jobs("import")], Cluster.objects.count()) == (["cancelled"], 0)
