"""Actions that move, stop or remove pods, on a real API server with the scheduler and controllers."""

import json
import threading
from collections import Counter
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from subprocess import CalledProcessError

import pytest
from django.utils import timezone

from monitoring.collecting import clusters, hub
from monitoring.errors import InputError
from monitoring.jobs.queue import enqueue
from monitoring.sources.jupyterhub import Hub
from recommendations.actions import commands, gate, moving, turn
from recommendations.actions.kinds import pods as pod_actions
from recommendations.models import AuditEntry, StopNotice
from recommendations.planners.rebalance.plan import RebalanceOptions
from recommendations.scheduling.answers import ask_rebalance
from tests import builders as b
from tests.recommendations.actions.buttons import press
from tests.recommendations.actions.idle import make_idle
from tests.recommendations.actions.live import notes, states, warnings
from tests.services.processes import LOOPBACK, wait_until
from tests.stored import member, run_jobs

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def crowd(live, *workloads, ballast="3"):
    """Starts the workloads on a node of 10 cores, then opens an empty one beside it."""
    live.hot, live.cold = (f"{live.namespace}-{name}" for name in ("hot", "cold"))
    labels = {"for": live.namespace}
    live.load(b.node(live.hot, cpu="10", labels=labels), b.pod("ballast", node=live.hot, cpu=ballast))
    objects = b.flatten(workloads)
    for workload in objects:
        workload["spec"]["template"]["spec"]["nodeSelector"] = labels
    live.load(objects)
    live.settle(1 + sum(workload["spec"]["replicas"] for workload in objects))
    live.load(b.node(live.cold, cpu="10", labels=labels))


def plan(live, **options):
    live.poll()
    job = ask_rebalance(live.admin, live.cluster, RebalanceOptions(cool_down_minutes=0, **options))
    run_jobs("rebalance-once")
    return live.preview("rebalance", job=job.pk)


def placement(live):
    return Counter(pod["spec"].get("nodeName", "").rpartition("-")[2] for pod in live.pods())


def uids(live):
    return {pod["metadata"]["uid"] for pod in live.pods() if "deletionTimestamp" not in pod["metadata"]}


def test_the_hourly_plan_is_run_move_by_move_and_records_where_each_landed(live, admin_client):
    crowd(live, b.deployment("web", replicas=6, cpu="1"))
    live.poll("rebalance")
    before = uids(live)
    preview = press(admin_client, "rebalance/", "Run this plan")
    assert uids(live) == before
    done = live.run(preview)
    assert (done.outcome, placement(live)) == ("Finished 2 of 2 steps.", {"hot": 5, "cold": 2})
    assert notes(done).count(f"landed on {live.cold} and is Ready") == 2
    assert "can't be brought back" in live.preview("undo", of=done.pk).outcome


def test_a_name_that_comes_back_with_a_new_uid_is_a_finished_eviction(live):
    crowd(live, b.statefulset("db", replicas=2, cpu="3"))
    done = live.run(plan(live))
    assert (done.state, placement(live)) == ("done", {"hot": 2, "cold": 1})
    assert done.steps.get().note.startswith(f"{done.steps.get().step.move.pod} landed on {live.cold}")


@pytest.mark.parametrize("when", ["before the run", "just before the eviction"])
def test_a_pod_recreated_after_confirmation_is_not_evicted(live, monkeypatch, when):
    crowd(live, b.statefulset("db", replicas=2, cpu="3"))
    action, survivors = plan(live), set()
    try_eviction = moving.removing.try_eviction

    def recreate():
        live.plane.delete(live.path("Pod", action.steps.get().step.move.pod))
        live.settle(3)
        survivors.update(uids(live))

    def racing(server, pod, *, dry):
        if not dry:
            recreate()
        return try_eviction(server, pod, dry=dry)

    if when == "before the run":
        recreate()
    else:
        monkeypatch.setattr(moving.removing, "try_eviction", racing)
    assert ("stale" if when == "before the run" else "409") in live.run(action).outcome
    assert uids(live) == survivors


def test_empty_dir_pods_move_only_by_name_and_pods_without_a_controller_stay(live):
    crowd(live, b.deployment("cache", replicas=2, cpu="3", volumes=[{"name": "scratch", "emptyDir": {}}]))
    assert "no safe move" in plan(live).outcome
    name = next(pod["metadata"]["name"] for pod in live.pods() if "ownerReferences" in pod["metadata"])
    action = plan(live, allow_pods=(f"{live.namespace}/{name}", f"{live.namespace}/ballast"))
    assert "emptyDir data is lost" in warnings(action)
    assert live.run(action).steps.get().step.move.pod == name
    assert placement(live) == {"hot": 2, "cold": 1}


def test_each_move_is_checked_again_and_the_run_stops_when_one_is_no_longer_safe(live):
    crowd(live, b.deployment("web", replicas=6, cpu="1"))
    action = plan(live)
    live.load(b.pod("newcomer", node=live.cold, cpu="5500m"))
    assert "could push another node over the ceiling" in live.run(action).outcome
    assert (action.state, placement(live)) == ("failed", {"hot": 6, "cold": 2})


def test_the_run_stops_when_a_replacement_does_not_become_ready(live):
    crowd(live, b.deployment("web", replicas=6, cpu="1"))
    action = plan(live)
    live.allow(wait_seconds=1)
    live.while_waiting = lambda: None
    assert live.run(action).state == "failed"
    assert [step.state for step in action.steps.all()] == ["failed", "planned"]


def test_the_run_stops_when_a_move_leaves_its_destination_over_the_ceiling(live):
    crowd(live, b.deployment("web", replicas=6, cpu="1"))
    action = plan(live)

    def surge():
        if (landed := placement(live)["cold"]) == 1:
            live.load(b.pod("newcomer", node=live.cold, cpu="7"))
        if landed:
            live.plane.act_as_kubelets()

    live.while_waiting = surge
    assert "now over the ceiling at 80%" in live.run(action).outcome
    assert [step.state for step in action.steps.all()] == ["failed", "planned"]


def test_a_disruption_budget_that_appears_after_the_preview_holds(live):
    crowd(live, b.deployment("web", replicas=6, cpu="1"))
    action, before = plan(live), uids(live)
    live.load(b.budget("web", min_available=6, allowed=0, healthy=6))
    assert "disruption budget" in live.run(action).outcome
    assert uids(live) == before


@pytest.fixture
def busy(live):
    """A node that is hot by usage, and that the scheduler prefers."""
    crowd(live, b.deployment("web", replicas=2), ballast="100m")
    live.load(b.pod("reserved", node=live.cold, cpu="8", memory="13Gi"))
    names = [pod["metadata"]["name"] for pod in live.pods() if "ownerReferences" in pod["metadata"]]
    usage = [b.pod_metrics(name, namespace=live.namespace, cpu="3") for name in names]
    live.plane.serve_metrics([b.node_metrics(live.hot, cpu="9"), b.node_metrics(live.cold, cpu="1"), *usage])
    return live


def is_cordoned(live):
    node = live.get("Node", live.hot)
    assert bool(node["metadata"].get("annotations")) == bool(node["spec"].get("unschedulable"))
    return bool(node["spec"].get("unschedulable"))


@pytest.mark.django_db(transaction=True)
def test_after_a_crash_the_move_is_finished_without_a_second_eviction_and_the_cordon_lifted(busy):
    action, before = plan(busy, by="usage"), uids(busy)
    busy.run_until_killed(action, lambda path: path.endswith("/eviction"))
    assert is_cordoned(busy)
    assert busy.after("run-action", action).state == "done"
    assert (is_cordoned(busy), len(before - uids(busy)), placement(busy)) == (False, 1, {"hot": 2, "cold": 2})
    outcomes = (
        AuditEntry.objects.filter(action_number=action.pk).order_by("pk").values_list("outcome", flat=True)
    )
    assert list(outcomes) == ["confirmed", "begun", "cordoning", "uncordoned", "done", "done"]


@pytest.mark.django_db(transaction=True)
def test_a_cordon_is_lifted_even_if_the_run_never_resumes_and_actions_are_switched_off(busy):
    action, before = plan(busy, by="usage"), uids(busy)
    busy.run_until_killed(action, lambda path: "/nodes/" in path)
    busy.allow(enabled=False)
    gate.cancel(busy.admin, action)
    assert (action.state, is_cordoned(busy)) == ("cancelled", True)
    busy.after("uncordon", action)
    assert (is_cordoned(busy), uids(busy)) == (False, before)


def test_a_cordon_is_lifted_if_the_cluster_is_removed_in_mid_move(busy, monkeypatch):
    action, before, pause = plan(busy, by="usage"), uids(busy), turn.Turn.pause

    def remove_the_cluster(waiting):
        assert is_cordoned(busy)
        clusters.remove(busy.cluster)
        pause(waiting)

    monkeypatch.setattr(turn.Turn, "pause", remove_the_cluster)
    gate.confirm(busy.admin, action)
    assert run_jobs("run-action") == []
    assert (is_cordoned(busy), uids(busy)) == (False, before)


def test_the_commands_of_a_move_wait_for_the_admin_before_they_go_on(busy):
    script, before = commands.by_hand(plan(busy, by="usage")).kubectl, uids(busy)
    with pytest.raises(CalledProcessError):  # nobody presses Enter
        busy.shell(f"exec </dev/null\n{script}")
    assert (busy.spec("Node", busy.hot)["unschedulable"], len(before - uids(busy))) == (True, 1)


def test_someone_elses_cordon_stays(busy):
    action = plan(busy, by="usage")
    busy.patch("Node", busy.hot, unschedulable=True)
    assert busy.run(action).state == "done"
    assert busy.spec("Node", busy.hot)["unschedulable"]


def test_clean_up_removes_hanging_pods_within_budgets_and_never_by_force(live):
    crashing = {
        "node": "base",
        "ready": False,
        "statuses": [b.container_status(waiting="CrashLoopBackOff", restarts=9)],
    }
    live.load(
        b.pod("healthy", node="base"),
        b.pod("evicted", node="base", phase="Failed", reason="Evicted"),
        b.pod("bare", terminationGracePeriodSeconds=0, **crashing),
        b.pod("guarded", labels={"app": "guarded"}, **crashing),
        b.budget("guarded", min_available=1, allowed=0, healthy=0),
    )
    wait_until(
        lambda: live.get("PodDisruptionBudget", "guarded")["status"]["desiredHealthy"] == 1, "the budget"
    )
    done = live.do("clean-up", namespace=live.namespace)
    assert states(done) == {"evicted": "done", "bare": "left-out", "guarded": "left-out"}
    assert "disruption budget" in live.preview("clean-up", namespace=live.namespace, name="guarded").outcome
    live.do("clean-up", namespace=live.namespace, name="bare")
    left = {pod["metadata"]["name"]: "deletionTimestamp" in pod["metadata"] for pod in live.pods()}
    assert left == {"healthy": False, "guarded": False, "bare": True}


def test_a_pod_that_recovers_after_the_preview_stays(live):
    crashing = b.container_status(waiting="CrashLoopBackOff", restarts=9)
    live.load(b.pod("flaky", node="base", ready=False, statuses=[crashing]))
    action, before = live.preview("clean-up", namespace=live.namespace, name="flaky"), uids(live)
    ready = {"status": {"conditions": [b.condition("Ready", "True")]}}
    live.plane.patch(f"{live.path('Pod', 'flaky')}/status", ready)
    assert (states(live.run(action)), uids(live)) == ({"flaky": "skipped"}, before)


def test_the_eviction_command_works(live):
    live.load(b.pod("evicted", node="base", phase="Failed"))
    live.shell(commands.by_hand(live.preview("clean-up", namespace=live.namespace)).kubectl)
    assert live.pods() == []


@pytest.fixture
def an_hour_on(monkeypatch):
    """The API server sets deletion times itself, so only the clock that judges them can be moved."""
    judge = pod_actions.symptom_of
    monkeypatch.setattr(
        pod_actions, "symptom_of", lambda pod, now, rules: judge(pod, now + timedelta(hours=1), rules)
    )


def test_force_deletion_is_separate_and_typed(live, an_hour_on):
    live.load(b.pod("stuck", node="dead", delete_by=b.NOW))
    assert "separate action" in live.preview("clean-up", namespace=live.namespace).outcome
    action = live.preview("force-delete", namespace=live.namespace, kind="Pod", name="stuck")
    assert live.exists("Pod", "stuck")
    with pytest.raises(InputError, match="force stuck"):
        gate.confirm(live.admin, action, "yes")
    assert live.run(action).state == "done"
    assert not live.exists("Pod", "stuck")


def test_force_deletion_is_refused_for_a_statefulset_pod_on_an_unreachable_node(live, an_hour_on):
    live.load(b.node("flaky"), b.statefulset("db", nodeName="flaky"))
    live.settle(1)
    live.plane.call("DELETE", live.path("Pod", "db-0"))
    asked, before = (
        {"namespace": live.namespace, "kind": "StatefulSet", "name": "db"},
        live.get("Pod", "db-0"),
    )
    action = live.preview("force-delete", **asked)
    live.plane.patch(
        "/api/v1/nodes/flaky/status", {"status": {"conditions": [b.condition("Ready", "Unknown")]}}
    )
    assert "could corrupt data" in live.run(action).outcome
    assert "could corrupt data" in live.preview("force-delete", **asked).outcome
    assert live.get("Pod", "db-0")["metadata"]["uid"] == before["metadata"]["uid"]


def stop(live, kind, name):
    live.poll()
    return live.do("stop-runtime", namespace=live.namespace, kind=kind, name=name)


def test_a_kubeflow_notebook_is_stopped_by_its_annotation_and_not_by_deleting_its_pod(live):
    notebook = b.manifest("kubeflow.org/v1", "Notebook", "lab", "default", spec={})
    live.load(notebook, b.statefulset("lab", labels={"notebook-name": "lab"}, owner=notebook))
    live.settle(1)
    before, done = uids(live), stop(live, "StatefulSet", "lab")
    assert list(live.get("Notebook", "lab")["metadata"]["annotations"]) == ["kubeflow-resource-stopped"]
    assert uids(live) == before
    live.undo(done)
    assert not live.get("Notebook", "lab")["metadata"].get("annotations")


def test_other_runtimes_are_stopped_so_that_nothing_restarts_them(live):
    live.load(
        b.deployment("cpd", labels={"runtime": "true", "icpdsupport/projectId": "7"}),
        b.job("session", labels={"launcher-instance-id": "1"}),
        b.pod("driver", node="base", labels={"spark-role": "driver", "spark-app-selector": "app"}),
    )
    live.settle(3)
    session = next(pod["metadata"]["name"] for pod in live.pods() if "session" in pod["metadata"]["name"])
    stopped = [stop(live, *key) for key in (("Deployment", "cpd"), ("Pod", session), ("Pod", "driver"))]
    live.settle(0)
    for done in stopped[:2]:
        live.undo(done)
    live.settle(2)


def jupyter(user):
    return b.pod(
        "notebook",
        node="base",
        labels={"component": "singleuser-server"},
        annotations={"hub.jupyter.org/username": user},
    )


class HubApi(BaseHTTPRequestHandler):
    def do_GET(self):
        user = {"name": "ada", "servers": {"": {"last_activity": "2026-01-01T00:00:00Z"}}}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"items": [user], "_pagination": {}}).encode())

    def do_DELETE(self):
        self.server.deleted.append(self.path)
        self.send_response(self.server.status)
        self.end_headers()


@pytest.mark.parametrize(
    ("user", "status", "asked", "evicted"),
    [("ada", 202, 1, False), ("ada", 403, 1, True), ("bob", 202, 0, True)],
)
def test_jupyterhub_is_asked_to_stop_a_server_that_it_runs_if_its_token_may(
    live, user, status, asked, evicted
):
    live.load(jupyter(user))
    with HTTPServer((LOOPBACK, 0), HubApi) as server:
        server.status, server.deleted = status, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        hub.connect(
            live.cluster, Hub(f"http://{LOOPBACK}:{server.server_port}", "secret", namespace=live.namespace)
        )
        stop(live, "Pod", "notebook")
        server.shutdown()
    assert (server.deleted, not uids(live)) == (["/hub/api/users/ada/server"] * asked, evicted)


def test_an_idle_notebook_is_stopped_automatically_after_its_warning(live, smtp):
    def tend():
        enqueue("tend-actions")
        assert not any(job.error for job in [*run_jobs("tend-actions"), *run_jobs("run-action")])

    member("ada")
    live.load(jupyter("ada"))
    live.allow(auto_stop_namespaces=(live.namespace,))
    live.poll()
    make_idle(live.cluster, namespace=live.namespace)
    tend()
    assert (len(smtp.messages), len(uids(live))) == (1, 1)
    StopNotice.objects.update(stop_at=timezone.now())
    tend()
    assert (len(smtp.messages), len(uids(live))) == (1, 0)
