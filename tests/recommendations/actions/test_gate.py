"""The gate's rules, its pages and its endpoints, on a stored cluster that nothing contacts."""

from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from monitoring.collecting import clusters
from monitoring.errors import InputError
from monitoring.jobs.queue import enqueue
from monitoring.models import Cluster, Job
from recommendations.actions import gate
from recommendations.actions.api_server import ApiServer
from recommendations.actions.requests import CleanUp, StopRuntime
from recommendations.actions.rules import Rules, set_rules
from recommendations.actions.steps import Refusal
from recommendations.changes.change import Target
from recommendations.models import Action, AuditEntry
from tests import builders as b
from tests.api_client import ApiClient
from tests.recommendations.actions.buttons import press
from tests.stored import member, run_jobs, stored_cluster, tenant

NOTEBOOK = {"labels": {"component": "singleuser-server"}, "annotations": {"hub.jupyter.org/username": "Ada"}}


@pytest.fixture
def cluster(db):
    failed = [
        b.pod(f"dead-{n}", node="a", phase="Failed", namespace=n)
        for n in ("default", "kube-system", "vault", "x")
    ]
    static = b.pod("static", node="a", phase="Failed", annotations={"kubernetes.io/config.mirror": "1"})
    web = b.deployment("web", on=["a"] * 4), b.deployment("api", on=["a"])
    return stored_cluster(b.node("a"), failed, static, web, b.pod("notebook", node="a", **NOTEBOOK))


def previewed(user, cluster, request):
    action = gate.propose(user, cluster, request)
    assert [job.error for job in run_jobs("preview-action")] == [""]
    action.refresh_from_db()
    return action


def rehearsed(action, by):
    set_rules(action.cluster, Rules(enabled=True), by)
    Action.objects.filter(pk=action.pk).update(is_rehearsed=True)
    return action


def test_protected_namespaces_and_static_pods_are_left_out_and_the_cap_holds(cluster, admin):
    set_rules(cluster, Rules(protected_namespaces=("Va*",)), admin)
    action = previewed(admin, cluster, CleanUp())
    assert {s.name for s in action.steps.filter(state="planned")} == {"dead-default", "dead-x"}
    assert {s.name for s in action.steps.filter(state="left-out")} == {
        "dead-kube-system",
        "dead-vault",
        "static",
    }
    set_rules(cluster, Rules(max_disruptions=1), admin)
    action = previewed(admin, cluster, CleanUp())
    assert (action.steps.filter(state="planned").count(), "cap" in action.warnings[0]) == (1, True)


def test_only_a_fresh_dry_run_on_an_enabled_cluster_can_be_confirmed(cluster, admin):
    action = previewed(admin, cluster, CleanUp())
    with pytest.raises(InputError, match="Actions are off"):
        gate.confirm(admin, action)
    set_rules(cluster, Rules(enabled=True), admin)
    with pytest.raises(InputError, match="without a dry run"):
        gate.confirm(admin, action)
    Action.objects.update(is_rehearsed=True, previewed_at=timezone.now() - timedelta(minutes=16))
    with pytest.raises(InputError, match="15 minutes old"):
        gate.confirm(admin, action)
    gate.cancel(admin, action)
    with pytest.raises(InputError, match="cancelled"):
        gate.confirm(admin, action)
    assert not Job.objects.filter(kind="run-action").exists()


@pytest.mark.parametrize("origin", ["demo", "import"])
def test_only_a_live_cluster_can_be_switched_on(admin, origin):
    with pytest.raises(InputError, match="only give commands"):
        set_rules(Cluster.objects.create(name="other", origin=origin), Rules(enabled=True), admin)


def test_a_role_that_was_withdrawn_after_the_preview_can_not_confirm(cluster, admin):
    ada = member("ada", cluster, role="editor", of=tenant(cluster, "default"))
    action = previewed(ada, cluster, StopRuntime(namespace="default", kind="Pod", name="notebook"))
    ada.grants.update(role="viewer")
    with pytest.raises(PermissionDenied):
        gate.confirm(ada, rehearsed(action, admin))


def test_a_run_whose_worker_is_lost_for_good_frees_the_cluster(cluster, admin):
    first, second = (previewed(admin, cluster, CleanUp()) for _ in range(2))
    gate.confirm(admin, rehearsed(first, admin))
    Job.objects.filter(pk=first.job_id).update(due_at=None, error="Its worker stopped.")
    gate.confirm(admin, rehearsed(second, admin))
    assert list(Action.objects.order_by("pk").values_list("state", flat=True)) == ["failed", "running"]


def test_old_previews_are_deleted_and_runs_kept(cluster, admin):
    run, _ = (previewed(admin, cluster, CleanUp()) for _ in range(2))
    gate.confirm(admin, rehearsed(run, admin))
    Action.objects.update(created_at=timezone.now() - timedelta(days=8))
    enqueue("tend-actions")
    run_jobs("tend-actions")
    assert list(Action.objects.all()) == [run]


def test_the_audit_log_can_not_be_edited_and_outlives_its_user_and_cluster(cluster, admin):
    boss = member("boss", cluster, role="admin")
    set_rules(cluster, Rules(enabled=True), boss)
    entry = AuditEntry.objects.get()
    for edit in (entry.save, entry.delete, AuditEntry.objects.all().delete, AuditEntry.objects.all().update):
        with pytest.raises(TypeError, match="only added to"):
            edit()
    boss.delete()
    clusters.remove(cluster)
    (kept,) = ApiClient(admin).results("audit/", cluster="prod")
    assert (kept["who"], kept["before"], kept["after"]) == ("boss", {"enabled": False}, {"enabled": True})


@pytest.mark.parametrize(
    ("version", "name"), [("v1", "../secrets/x"), ("v1", ".."), ("../v1", "x"), ("a/b/c", "x")]
)
def test_an_owner_reference_can_not_lead_a_request_elsewhere(version, name):
    with pytest.raises(Refusal, match="not the name"):
        ApiServer(None).path(Target(version, "Pod", name, "default"))


def test_while_actions_are_off_a_findings_button_leads_to_commands(cluster, admin_client):
    finding = cluster.findings.get(check_name="hanging-pod", name="dead-default")
    assert 'value="clean-up"' in admin_client.get(f"/clusters/prod/findings/{finding.pk}/").text
    fields = {"action": "clean-up", "namespace": "default", "name": "dead-default"}
    page = admin_client.post("/clusters/prod/actions/", fields)["Location"]
    assert "Waiting for a worker" in admin_client.get(f"{page}?progress").text
    run_jobs("preview-action")
    assert admin_client.get(f"{page}?progress")["HX-Refresh"] == "true"
    text = admin_client.get(page).text
    assert "/pods/dead-default/eviction" in text
    assert 'value="confirm"' not in text


@pytest.mark.parametrize(
    ("check", "aspect", "label", "asked"),
    [
        ("node-overload", "cpu", "Run the rebalance plan", {"action": "rebalance", "by": "usage"}),
        (
            "node-imbalance",
            "cpu-requests",
            "Run the rebalance plan",
            {"action": "rebalance", "by": "requests"},
        ),
        ("node-imbalance", "cpu-usage", "Run the rebalance plan", {"action": "rebalance", "by": "usage"}),
        ("cronjob-pile-up", "", "Stagger them", {"action": "stagger", "namespace": ""}),
        ("no-quota", "", "Apply its quota", {"action": "apply-quotas", "namespace": "shop"}),
    ],
)
def test_a_finding_offers_its_fix(cluster, admin_client, check, aspect, label, asked):
    subject = {"namespace": "shop", "kind": "Namespace", "name": "shop", "aspect": aspect}
    finding = cluster.findings.create(check_name=check, **subject, severity=2, opened_at=b.NOW)
    assert asked.items() <= press(admin_client, f"findings/{finding.pk}/", label).request.items()


def test_the_stop_button_shows_only_to_those_who_may_use_it(cluster, client):
    team = tenant(cluster, "default")
    for name, role, shown in (("ada", "editor", True), ("bob", "editor", False), ("eve", "admin", True)):
        client.force_login(member(name, cluster, role=role, of=team))
        assert ('value="stop-runtime"' in client.get("/clusters/prod/runtimes/").text) == shown


def test_a_service_is_defined_and_scaled_by_api(cluster, admin):
    api, path = ApiClient(admin), "clusters/prod/"
    assert api.put(f"{path}services/shop/", {"workloads": ["default/deployment/*"]}).status_code == 200
    run_jobs("services")
    assert api.results(f"{path}services/")[0]["load"]["pods"] == 5
    location = api.post(f"{path}actions/", {"action": "scale", "service": "shop", "size": "medium"})[
        "Location"
    ]
    run_jobs("preview-action")
    action = api.get(location).json()
    assert [(step["name"], step["text"]) for step in action["steps"]] == [("web", "Scale from 4 to 2")]
    assert "replicas: 2" in api.get(f"{location}export/patch/").text
    assert api.post(f"{location}confirm/").json()["detail"] == action["cannot_confirm"]

    api.patch(f"{path}actions/settings/", {"max_changes": 1})
    location = api.post(f"{path}actions/", {"action": "quiesce", "service": "shop"})["Location"]
    run_jobs("preview-action")
    assert "more steps than the 1" in api.get(location).json()["outcome"]


def test_an_actions_page_lists_only_some_of_what_is_left_out(cluster, admin, admin_client, monkeypatch):
    monkeypatch.setattr("recommendations.views.actions.action.LEFT_OUT_LISTED", 1)
    action = previewed(admin, cluster, CleanUp())
    page = admin_client.get(f"/clusters/prod/actions/{action.pk}/").text
    states = list(action.steps.values_list("state", flat=True))
    assert (page.count(">Left out<"), page.count(">Planned<")) == (1, states.count("planned"))
    assert f"Also left out: {states.count('left-out') - 1} more step" in page


def test_a_services_workloads_come_in_pages(cluster, admin_client, monkeypatch):
    workloads = "DEF*/*/api\n default / web"
    monkeypatch.setattr("recommendations.views.actions.services.MEMBERS_PER_PAGE", 1)
    page = admin_client.post("/clusters/prod/services/", {"name": "shop", "workloads": workloads})["Location"]
    first, second = (admin_client.get(page, {"page": number}).text for number in (1, 2))
    assert "A service of 2 workloads" in first
    assert 'href="?page=2"' in first
    assert ["Replicas of web" in text for text in (first, second)] == [False, True]


def test_a_custom_size_is_asked_for_on_the_services_page(cluster, admin_client):
    page = admin_client.post("/clusters/prod/services/", {"name": "Shop", "workloads": "default/web\r\n"})[
        "Location"
    ]
    counts = {"form": "custom", "default/Deployment/web": "7"}
    preview = admin_client.post(page, counts)["Location"]
    run_jobs("preview-action")
    assert "Scale from 4 to 7" in admin_client.get(preview).text


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"action": "explode"}, "explode"),
        ({"action": "clean-up", "namespaces": "a"}, "namespaces"),
        ({"action": "quiesce", "service": "nothing"}, "no service"),
        ({"action": "scale", "service": "shop", "size": "custom"}, "replicas"),
        ({"action": "undo", "of": 99}, "no action 99"),
    ],
)
def test_a_bad_request_names_its_cause(cluster, admin, body, cause):
    response = ApiClient(admin).post("clusters/prod/actions/", body)
    assert (response.status_code, cause in response.json()["detail"]) == (400, True)
    assert not Action.objects.exists()
