from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from monitoring.errors import InputError
from monitoring.jobs.queue import enqueue
from monitoring.kube.pods import Ref
from monitoring.kube.resources import CPU, GIB, MEMORY
from recommendations.actions import gate
from recommendations.actions.requests import Quiesce, Scale
from recommendations.actions.rules import Rules, set_rules
from recommendations.models import Action, Service
from recommendations.planners.services.planner import service_load
from recommendations.services import managing
from recommendations.services.definition import ServiceSpec
from tests import builders as b
from tests.stored import run_jobs, stored_cluster

WEB = Ref("default", "Deployment", "web")
LOW, HIGH = {WEB: {CPU: 1000, MEMORY: GIB}}, {WEB: {CPU: 1000, MEMORY: 7 * GIB}}


@pytest.mark.parametrize(
    ("node_cpu", "peaks", "suggested"),
    [("9", LOW, True), ("20", LOW, False), ("9", HIGH, False), ("9", {}, False)],
)
def test_scaling_down_is_suggested_for_known_low_use_where_room_is_short(node_cpu, peaks, suggested):
    snapshot = b.snapshot(b.node("a", cpu=node_cpu), b.deployment("web", on=["a"] * 4, cpu="2", memory="2Gi"))
    assert bool(service_load(snapshot, [WEB], peaks, ()).suggestion) == suggested


def test_services_are_ranked_by_what_they_use_on_overloaded_nodes(admin):
    cluster = stored_cluster(
        [b.node(name) for name in ("hot", "calm")],
        b.deployment("large", on=["hot", "calm"], cpu="2"),
        b.deployment("greedy", on=["hot"]),
        [
            b.pod_metrics(name, cpu=cpu)
            for name, cpu in (("large-0", "1"), ("large-1", "3"), ("greedy-0", "2"))
        ],
    )
    for name in ("large", "greedy"):
        managing.save(cluster, name, ServiceSpec(workloads=(f"default/{name}",)), admin)
    cluster.findings.create(
        check_name="node-overload", kind="Node", name="hot", aspect=CPU, severity=3, opened_at=b.NOW
    )
    run_jobs("services")
    ranked = [(view.name, view.load.overloaded_cpu_m) for view in managing.services_of(admin, cluster)]
    assert ranked == [("greedy", 2000), ("large", 1000)]


@pytest.mark.parametrize(
    ("now", "at", "quiesces"),
    [
        ("2027-01-03 12:00", "2027-01-01 19:00", True),  # a weekend
        ("2027-01-04 06:00", "2027-01-04 06:00", False),
        ("2027-03-29 05:30", "2027-03-29 05:00", False),  # in summer time
    ],
)
def test_the_latest_scheduled_time_counts(now, at, quiesces):
    spec = ServiceSpec(quiesce_at="0 20 * * mon-fri", resume_at="0 7 * * MON-FRI", time_zone="Europe/Paris")
    now, at = (datetime.fromisoformat(text).replace(tzinfo=UTC) for text in (now, at))
    assert spec.latest_turn(now) == (at, quiesces)


@pytest.mark.parametrize(
    "fields", [{"workloads": ("web",)}, {"quiesce_at": "at night"}, {"time_zone": "Mars"}]
)
def test_a_bad_definition_is_refused(fields):
    with pytest.raises(InputError):
        ServiceSpec(**fields)


def tend():
    enqueue("tend-actions")
    assert [job.error for job in run_jobs("tend-actions")] == [""]


def test_a_time_that_passed_before_saving_or_while_actions_were_off_is_not_made_up_for(admin):
    cluster = stored_cluster(b.deployment("web"))
    managing.save(cluster, "shop", ServiceSpec(workloads=("default/*",), quiesce_at="@daily"), admin)
    Service.objects.update(schedule_followed_to=timezone.now() - timedelta(days=2))
    set_rules(cluster, Rules(enabled=True), admin)
    tend()
    assert not Action.objects.exists()


@pytest.mark.parametrize("ending", ["refused", "done"])
def test_a_scheduled_resume_that_left_something_down_is_tried_again(admin, ending):
    cluster, now = stored_cluster(b.deployment("web")), timezone.now()
    set_rules(cluster, Rules(enabled=True), admin)
    spec = ServiceSpec(workloads=("default/*",), resume_at=f"0 {(now.hour - 2) % 24} * * *")
    managing.save(cluster, "shop", spec, admin)
    for kind, state, ago in (("quiesce", "done", 600), ("resume", ending, 11)):
        at = now - timedelta(minutes=ago)
        past = cluster.actions.create(
            kind=kind, state=state, request={}, service=Service.objects.get(), created_at=at, confirmed_at=at
        )
        past.steps.create(position=1, plan={}, state="done" if kind == "quiesce" else "planned")
    tend()
    assert cluster.actions.get(state="running").kind == "resume"


def test_a_scheduled_quiesce_that_waited_past_the_time_to_resume_is_dropped(admin):
    cluster = stored_cluster(b.deployment("web"))
    set_rules(cluster, Rules(enabled=True), admin)
    spec = ServiceSpec(workloads=("default/*",), quiesce_at="@daily", resume_at="* * * * *")
    managing.save(cluster, "shop", spec, admin)
    gate.start_automatically(cluster, Quiesce(service="shop"))
    run_jobs("run-action")
    assert "should now be running" in cluster.actions.get(state="refused").outcome


def previewed(request, by, **options):
    cluster = stored_cluster(b.deployment("web", replicas=4), **options)
    managing.save(cluster, "shop", ServiceSpec(workloads=("default/*",)), by)
    gate.propose(by, cluster, request)
    run_jobs("preview-action")
    return cluster.actions.get(state="ready")


def test_removing_a_service_discards_its_previews(admin):
    action = previewed(Quiesce(service="shop"), admin)
    managing.remove(action.service, admin)
    with pytest.raises(InputError, match="it is cancelled"):
        gate.confirm(admin, action)


def test_scaling_says_when_budgets_are_unknown(admin):
    action = previewed(Scale(service="shop", size="small"), admin, forbidden=["PodDisruptionBudget"])
    assert "could not be read" in action.warnings[0]
