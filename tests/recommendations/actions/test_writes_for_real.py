"""Actions that change objects, and their undos, on a real API server."""

from datetime import timedelta

import pytest
from django.utils import timezone

from monitoring.collecting import rollups as stored_rollups
from monitoring.errors import InputError, SourceError
from monitoring.jobs import running
from monitoring.jobs.queue import enqueue
from monitoring.models import Job
from monitoring.usage.series import Field
from recommendations.actions import commands, gate
from recommendations.actions.api_server import ApiServer
from recommendations.models import ActionStep, AuditEntry, Service
from recommendations.services import managing
from recommendations.services.definition import ServiceSpec
from tests import builders as b
from tests.recommendations.actions.buttons import press
from tests.recommendations.actions.live import ACCOUNT, notes, states, warnings
from tests.recommendations.usage_days import rollups, series
from tests.services.processes import wait_until
from tests.stored import run_jobs, tenant

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
NEVER = "0 0 29 2 *"


def define(live, **fields):
    managing.save(live.cluster, "shop", ServiceSpec(workloads=(f"{live.namespace}/*",), **fields), live.admin)


@pytest.fixture
def shop(live):
    live.load(
        b.deployment("web", replicas=4),
        b.statefulset("db", replicas=3),
        b.deployment("spare", replicas=0),
        b.cronjob("report", NEVER),
        b.cronjob("retired", NEVER, suspend=True),
    )
    define(live)
    return live


def sizes(live):
    counts = [
        live.spec(*key)["replicas"]
        for key in (("Deployment", "web"), ("StatefulSet", "db"), ("Deployment", "spare"))
    ]
    return [*counts, *(live.spec("CronJob", name)["suspend"] for name in ("report", "retired"))]


RUNNING, QUIESCED = [4, 3, 0, False, True], [0, 0, 0, True, True]


def test_quiesce_stops_the_pods_and_resume_restores_exactly(shop, admin_client):
    shop.settle(7)
    preview = press(admin_client, "services/shop/", "Quiesce")
    assert [step.name for step in preview.steps.all()] == ["report", "web", "db"]
    assert "4 pods will stop" in warnings(preview)
    assert sizes(shop) == RUNNING

    shop.run(preview)
    shop.settle(0)
    assert sizes(shop) == QUIESCED
    entry = AuditEntry.objects.get(subject__endswith="/web", outcome="begun")
    assert (entry.who, entry.before, entry.after) == ("admin", {"spec.replicas": 4}, {"spec.replicas": 0})
    with pytest.raises(InputError, match="Resume it first"):
        managing.remove(Service.objects.get(), shop.admin)

    shop.patch("Deployment", "web", replicas=1)
    shop.do("quiesce", service="shop")
    assert "is quiesced" in shop.preview("scale", service="shop", size="small").outcome
    shop.run(press(admin_client, "services/shop/", "Resume"))
    assert sizes(shop) == RUNNING
    assert "nothing to restore" in shop.preview("resume", service="shop").outcome


def test_undoing_a_quiesce_resumes_and_a_deleted_workload_is_forgotten(shop):
    done = shop.do("quiesce", service="shop")
    shop.plane.delete(shop.path("CronJob", "report"))
    undone = shop.undo(done)
    assert states(undone) == {"db": "done", "web": "done", "report": "skipped"}
    assert shop.spec("Deployment", "web")["replicas"] == 4
    assert not Service.objects.get().saved_steps().exists()


def test_sizes_come_from_the_first_count_and_undo_puts_the_last_back(shop, admin_client):
    small = shop.run(press(admin_client, "services/shop/", "Small"))
    assert (sizes(shop)[:3], states(small)) == ([1, 3, 0], {"web": "done", "db": "left-out"})
    shop.do("scale", service="shop", size="medium")
    custom = shop.do("scale", service="shop", size="custom", replicas={"*": 5, "db": 1})
    assert sizes(shop)[:3] == [5, 1, 5]
    shop.undo(custom)
    assert sizes(shop)[:3] == [2, 3, 0]
    assert "spec.replicas is 2, not 1" in shop.preview("undo", of=small.pk).outcome
    shop.do("scale", service="shop", size="large")
    assert sizes(shop) == RUNNING


def test_the_preview_says_who_will_undo_a_scaling_and_holds_it_to_budgets(live):
    live.load(
        b.deployment("hpa", replicas=4),
        b.hpa("hpa", min_replicas=3),
        b.deployment("argo", replicas=2, annotations={"argocd.argoproj.io/tracking-id": "store:apps/x"}),
        b.deployment("flux", replicas=2, labels={"kustomize.toolkit.fluxcd.io/name": "apps"}),
        b.deployment("guarded", replicas=3),
        b.budget("guarded", min_available=2),
    )
    define(live)
    preview = live.preview("scale", service="shop", size="custom", replicas={"*": 1})
    for undoer in ("HPA hpa, which keeps between 3 and 10", "Argo CD (store)", "Flux (apps)"):
        assert warnings(preview).count(f"will be undone by {undoer}") == 1
    assert (states(preview)["guarded"], notes(preview).strip()) == (
        "left-out",
        "Disruption budget guarded asks for 2 replicas.",
    )


def test_an_operators_service_is_changed_through_its_resource_or_not_at_all(live):
    database = b.manifest("example.com/v1", "Database", "main", "default", spec={"size": "large"})
    live.load(database, b.deployment("engine", replicas=2, owner=database))
    define(live)
    for asked in ({"action": "quiesce"}, {"action": "scale", "size": "small"}):
        assert "undone by the operator of Database main" in live.preview(service="shop", **asked).outcome

    define(
        live,
        operator_size_field="spec.size",
        operator_sizes={"small": "s"},
        operator_quiesce_field="spec.off",
    )
    assert "rbac-actions.yaml" in live.preview("quiesce", service="shop").outcome
    rule = {"apiGroups": ["example.com"], "resources": ["databases"], "verbs": ["get", "patch"]}
    rbac, subject = "rbac.authorization.k8s.io/v1", {"kind": "User", "name": ACCOUNT}
    live.load(
        b.manifest(rbac, "Role", "db", "default", rules=[rule]),
        b.manifest(
            rbac, "RoleBinding", "db", "default", roleRef={"kind": "Role", "name": "db"}, subjects=[subject]
        ),
    )
    live.plane.wait_until_allowed(ACCOUNT, "patch", "databases", "example.com", live.namespace)

    scaled = live.do("scale", service="shop", size="small")
    live.do("quiesce", service="shop")
    assert live.spec("Database", "main") == {"size": "s", "off": True}
    live.do("resume", service="shop")
    live.undo(scaled)
    assert live.spec("Database", "main") == {"size": "large"}
    assert live.get("Deployment", "engine")["metadata"]["generation"] == 1


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("after_write", [True, False])
def test_a_killed_worker_repeats_no_write_and_loses_no_count(shop, after_write):
    action = shop.preview("quiesce", service="shop")
    shop.patch("CronJob", "report", startingDeadlineSeconds=5)  # a change elsewhere in it is no obstacle
    # A CronJob that never runs has no status to change its version between the two workers.
    fatal = "/web" if after_write else "/report"
    shop.run_until_killed(action, lambda path: path.endswith(fatal), after_write=after_write)
    assert sizes(shop) == ([0, 3, 0, True, True] if after_write else RUNNING)

    assert shop.after("run-action", action).state == "done"
    assert ("Written before the worker was interrupted" in notes(action)) == after_write
    assert sizes(shop) == QUIESCED
    assert AuditEntry.objects.filter(outcome="begun").count() == 3
    shop.do("resume", service="shop")
    assert sizes(shop) == RUNNING


@pytest.mark.django_db(transaction=True)
def test_a_write_that_was_overwritten_while_the_worker_was_dead_is_not_made_again_and_keeps_its_count(shop):
    action = shop.preview("quiesce", service="shop")
    shop.run_until_killed(action, lambda path: path.endswith("/web"))
    shop.patch("Deployment", "web", replicas=1)
    assert "not tried again" in shop.after("run-action", action).outcome
    assert sizes(shop) == [1, 3, 0, True, True]
    shop.do("resume", service="shop")
    assert sizes(shop) == RUNNING


def interfere(monkeypatch, after):
    """Calls `after(path)` when a real write has been accepted."""
    send = ApiServer.send

    def sending(server, method, path, *arguments, dry):
        reply = send(server, method, path, *arguments, dry=dry)
        if reply.ok and not dry:
            after(path)
        return reply

    monkeypatch.setattr(ApiServer, "send", sending)


def test_a_write_whose_answer_was_lost_keeps_its_saved_count(shop, monkeypatch):
    def lose(path):
        if path.endswith("/web"):
            raise SourceError("The connection broke off.")

    with monkeypatch.context() as patch:
        interfere(patch, lose)
        action = shop.run(shop.preview("quiesce", service="shop"))
    assert (action.state, states(action)) == ("failed", {"report": "done", "web": "begun", "db": "planned"})
    shop.do("resume", service="shop")
    assert sizes(shop) == RUNNING


def test_a_double_click_and_a_redelivered_task_act_once(shop, monkeypatch):
    written = []
    interfere(monkeypatch, written.append)
    action, other = (shop.preview("quiesce", service="shop") for _ in range(2))
    for _ in range(2):
        gate.confirm(shop.admin, action)
    with pytest.raises(gate.Busy):
        gate.confirm(shop.admin, other)
    shop.after("run-action", action)
    shop.patch("Deployment", "web", replicas=4)
    gate.confirm(shop.admin, action)
    Job.objects.filter(pk=action.job_id).update(due_at=timezone.now())
    running.execute(action.job_id)
    assert len(written) == 3


@pytest.mark.parametrize(("how", "state"), [("cancel", "cancelled"), ("switch off", "failed")])
def test_a_run_stops_before_its_next_write(shop, monkeypatch, how, state):
    action = shop.preview("quiesce", service="shop")
    interfere(
        monkeypatch,
        lambda _: gate.cancel(shop.admin, action) if how == "cancel" else shop.allow(enabled=False),
    )
    assert shop.run(action).state == state
    assert (sizes(shop), states(action)["report"]) == ([4, 3, 0, True, True], "done")


@pytest.mark.parametrize("change", ["scaled", "recreated"])
def test_a_plan_that_went_stale_after_its_preview_is_refused_whole(shop, change):
    action = shop.preview("quiesce", service="shop")
    if change == "scaled":
        shop.patch("StatefulSet", "db", replicas=2)
    else:
        shop.plane.delete(shop.path("StatefulSet", "db"))
        shop.load(b.statefulset("db", replicas=3))
    assert (shop.run(action).state, "The plan is stale" in action.outcome) == ("refused", True)
    assert shop.spec("CronJob", "report")["suspend"] is False


def test_a_schedule_quiesces_once_and_resumes(shop):
    def tend_with(**schedule):
        define(shop, **schedule)
        Service.objects.update(schedule_followed_to=timezone.now() - timedelta(days=2))
        for _ in range(2):
            enqueue("tend-actions")
            assert not any(job.error for job in [*run_jobs("tend-actions"), *run_jobs("run-action")])

    tend_with(quiesce_at="@daily")
    assert sizes(shop) == QUIESCED
    tend_with(resume_at="@daily")
    assert sizes(shop) == RUNNING
    assert [(a.kind, a.state) for a in shop.cluster.actions.order_by("pk")] == [
        ("quiesce", "done"),
        ("resume", "done"),
    ]
    assert set(AuditEntry.objects.exclude(action_number=None).values_list("who", flat=True)) == {
        "(automatic)"
    }


def test_the_commands_given_while_actions_are_off_work_and_so_does_their_undo(shop):
    shop.allow(enabled=False)
    shop.poll()
    by_hand = commands.by_hand(shop.preview("quiesce", service="shop"))
    assert sizes(shop) == RUNNING
    shop.shell(by_hand.kubectl)
    assert sizes(shop) == QUIESCED
    shop.shell(by_hand.undo)
    assert sizes(shop) == RUNNING


@pytest.fixture
def oversized(live):
    containers = [b.container(cpu="2", memory="2Gi", memory_limit="2Gi"), b.container("proxy", cpu_limit="1")]
    live.load(b.deployment("web", replicas=1, containers=containers))
    live.settle(1)
    usage = rollups(end=timezone.now() - timedelta(hours=2))
    stored_rollups.store(
        live.cluster, {series(container=c, namespace=live.namespace): usage for c in ("main", "proxy")}
    )
    live.poll("rightsize")
    return live


def resources(live):
    return [
        container["resources"]
        for container in live.spec("Deployment", "web")["template"]["spec"]["containers"]
    ]


def test_an_oom_kill_after_right_sizing_raises_a_finding_whose_undo_restores_exactly(oversized, admin_client):
    live, before = oversized, resources(oversized)
    row = live.cluster.recommendations.get(planner="rightsize", aspect="proxy")
    assert press(admin_client, f"rightsizing/{row.pk}/", "Apply").steps.get().text.startswith("proxy: ")
    assert press(admin_client, f"rightsizing/?namespace={live.namespace}", "Apply this list").state == "ready"
    done = live.run(press(admin_client, f"workloads/{live.namespace}/Deployment/web/", "Apply the advice"))
    assert done.steps.count() == 1
    assert all(now["requests"]["cpu"].endswith("m") for now in resources(live))
    live.poll()
    findings = live.cluster.findings.filter(check_name="resize-regression", resolved_at=None)
    assert not findings.exists()

    killed = b.container_status(restarts=1, last="OOMKilled", since=timezone.now() + timedelta(seconds=2))
    name = wait_until(lambda: [p for p in live.pods() if p["status"]["phase"] == "Pending"], "the rollout")[
        0
    ]["metadata"]["name"]
    live.plane.patch(f"{live.path('Pod', name)}/status", {"status": {"containerStatuses": [killed]}})
    live.poll()
    finding = findings.get()
    live.run(press(admin_client, f"findings/{finding.pk}/", "Undo the resize"))
    assert resources(live) == before
    live.poll()
    assert not findings.exists()


def test_throttling_counts_only_if_it_is_worse_than_before_the_resize(oversized):
    live = oversized
    live.do("rightsize", namespace=live.namespace)
    ActionStep.objects.update(finished_at=timezone.now() - timedelta(hours=12))
    for container, days in (("main", 0.3), ("proxy", 2)):
        usage = rollups(end=timezone.now() - timedelta(hours=2), days=days, figures={Field.THROTTLED: 0.5})
        stored_rollups.store(live.cluster, {series(container=container, namespace=live.namespace): usage})
    live.poll()
    finding = live.cluster.findings.get(check_name="resize-regression")
    assert (finding.aspect, "throttled in 50%" in finding.message) == ("main", True)


def test_advice_is_refused_when_its_workload_has_changed_or_its_data_is_old(oversized):
    live = oversized
    live.patch("Deployment", "web", template={"spec": {"containers": [b.container(cpu="3")]}})
    assert live.preview("rightsize", namespace=live.namespace).state == "refused"
    live.cluster.recommendations.update(inputs_at=timezone.now() - timedelta(hours=3))
    assert "The plan is stale" in live.preview("rightsize", namespace=live.namespace).outcome


def test_staggered_schedules_are_applied_and_undone(live, admin_client):
    names, hour = [f"load-{number}" for number in range(4)], (timezone.now().hour + 12) % 24
    live.load([b.cronjob(name, f"0 {hour} * * *", cpu="2") for name in names])
    live.poll("stagger")
    done = live.run(press(admin_client, "schedules/", "Apply"))
    assert len({live.spec("CronJob", name)["schedule"] for name in names}) == 4
    live.undo(done)
    assert {live.spec("CronJob", name)["schedule"] for name in names} == {f"0 {hour} * * *"}


def test_a_new_tenants_namespace_limit_range_and_quota_are_created_and_all_but_the_namespace_undone(live):
    tenant(live.cluster, live.namespace)
    live.poll("tenants")
    done = live.do("apply-quotas", namespace=live.namespace, preset="small")
    assert live.spec("ResourceQuota", "compute")["hard"] == {"requests.cpu": "4", "requests.memory": "16Gi"}
    assert live.exists("LimitRange", "defaults")
    live.undo(done)
    assert not live.exists("ResourceQuota", "compute")
    assert not live.exists("LimitRange", "defaults")
    assert live.plane.get(f"/api/v1/namespaces/{live.namespace}")["status"]["phase"] == "Active"


def test_a_raised_quota_is_undone_to_its_own_spelling(live, admin_client):
    hard = {"cpu": "1", "memory": "1Gi", "pods": "9"}
    live.load(b.quota("own", hard))
    live.poll("tenants")
    done = live.run(press(admin_client, f"quotas/{live.namespace}/?preset=small", "Apply"))
    assert live.spec("ResourceQuota", "own")["hard"] == {
        "requests.cpu": "4",
        "requests.memory": "16Gi",
        "pods": "9",
    }
    assert "stale" in live.preview("apply-quotas", namespace=live.namespace, preset="medium").outcome
    live.undo(done)
    assert live.spec("ResourceQuota", "own")["hard"] == hard
