from datetime import timedelta

import pytest
from django.utils import timezone

from monitoring.checks.base import Severity
from monitoring.models import CheckRun, Cluster, Finding
from monitoring.web.overview import cluster_overview, fleet_overview
from tests.builders import deployment, node, node_metrics
from tests.stored import member, stored_cluster, tenant

pytestmark = pytest.mark.django_db


@pytest.fixture
def cluster():
    stored = stored_cluster(
        node("a"),
        node("b"),
        node_metrics("a", cpu="3"),
        deployment("web", namespace="shop", on=["a"], cpu="500m"),
        deployment("db", namespace="bank", on=["b"], cpu="1500m"),
    )
    Finding.objects.all().delete()
    return stored


def test_many_findings_of_one_check_do_not_bury_another(admin, cluster, add_finding):
    for number in range(40):
        add_finding(cluster, f"app-{number}", harm=number)
    add_finding(cluster, "a", "node-overload", Severity.CRITICAL, kind="Node", namespace="")
    add_finding(cluster, "b", "hanging-pod", Severity.CRITICAL, snoozed_until=timezone.now() + timedelta(1))
    add_finding(cluster, "c", "burst-risk", Severity.CRITICAL, resolved_at=timezone.now())

    overview = cluster_overview(admin, cluster)

    assert [(p.check, [e.name for e in p.worst], p.more) for p in overview.problems] == [
        ("node-overload", ["a"], 0),
        ("limit-ratio", ["app-39", "app-38", "app-37"], 37),
    ]
    assert overview.answer == "1 critical finding and 40 warnings. Start with a (node overload)."
    assert overview.snoozed == 1


def test_open_plans_are_headlined_for_those_who_may_see_them(admin, cluster):
    cluster.recommendations.create(planner="rebalance", summary="Move 2 pods.")
    cluster.recommendations.create(planner="stagger", summary="Nothing overlaps.", status="declined")
    assert [(h.page, h.text) for h in cluster_overview(admin, cluster).advice] == [
        ("rebalance", "Move 2 pods.")
    ]
    assert cluster_overview(member("viewer", cluster, of=tenant(cluster, "shop")), cluster).advice == []


def test_an_unmeasured_node_does_not_count_as_idle(admin, cluster):
    cpu = cluster_overview(admin, cluster).load.cpu
    assert (cpu.allocatable, cpu.requested_share, cpu.used_share) == (8000, 0.25, 0.75)


def test_a_tenant_gets_only_its_own_totals(cluster, add_finding):
    viewer = member("viewer", cluster, of=tenant(cluster, "shop"))
    add_finding(cluster, "db", namespace="bank")
    overview = cluster_overview(viewer, cluster)
    assert (overview.load.cpu.requested, overview.load.cpu.allocatable, overview.load.nodes) == (
        500,
        None,
        None,
    )
    assert (overview.problems, overview.passed) == ([], [])


def test_a_tenants_namespace_gives_no_sight_of_its_namesake_in_another_cluster(cluster, add_finding):
    other = stored_cluster(node("a"), deployment("web", namespace="shop", on=["a"]), name="other")
    viewer = member("viewer", cluster, of=tenant(cluster, "shop"))
    viewer.grants.create(cluster=other, tenant=tenant(other, "bank"))
    for each in (cluster, other):
        add_finding(each, "web", namespace="shop")
    assert {finding.cluster for finding in Finding.objects.visible_to(viewer)} == {cluster}


def test_missing_data_and_unjudged_checks_are_named(read, admin):
    cluster = stored_cluster(node("a"), forbidden=["PodDisruptionBudget"])
    CheckRun.objects.filter(check_name="node-overload").update(judged=False, missing="no readings of nodes")
    text = read.text("/clusters/prod/")
    assert "Usage is unknown: metrics.k8s.io gave no readings" in text
    assert "The credentials may not list: PodDisruptionBudget" in text
    assert "No readings of nodes" in text
    assert "Node overload" not in cluster_overview(admin, cluster).passed


def test_the_fleet_leads_with_its_worst_cluster(admin, cluster, add_finding):
    add_finding(cluster)
    add_finding(stored_cluster(name="test"), severity=Severity.CRITICAL)
    Cluster.objects.create(name="new")
    fleet = fleet_overview(admin)
    assert [member.name for member in fleet.clusters] == ["test", "prod", "new"]
    assert fleet.answer == (
        "1 critical finding and 1 warning in 2 of 3 clusters. Start with test. "
        "Fresh data is lacking for 1 cluster."
    )


def test_the_demo_counts_only_until_there_is_a_real_cluster(admin, add_finding):
    add_finding(stored_cluster(name="demo", origin="demo"), severity=Severity.CRITICAL)
    assert fleet_overview(admin).answer == "demo has 1 critical finding."

    add_finding(stored_cluster(name="prod"))
    fleet = fleet_overview(admin)
    assert fleet.answer == "prod has 1 warning."
    assert [member.name for member in fleet.clusters] == ["prod", "demo"]


@pytest.mark.parametrize(("origin", "overdue"), [("live", True), ("import", False)])
def test_only_a_polled_cluster_goes_stale(read, origin, overdue):
    stored_cluster(node("a"), origin=origin)
    Cluster.objects.update(polled_at=timezone.now() - timedelta(hours=5))
    assert ("Polls are overdue" in read.text("/clusters/prod/")) is overdue


def test_the_menu_offers_a_tenant_no_page_that_it_would_refuse(read, cluster):
    assert "/clusters/prod/nodes/" in read.source("/clusters/prod/")
    read.client.force_login(member("viewer", cluster, of=tenant(cluster, "shop")))
    for url in ("/clusters/prod/", "/clusters/prod/workloads/shop/Deployment/web/"):
        source = read.source(url)
        assert "/clusters/prod/findings/" in source
        assert [
            part for part in ("/nodes/", "/polls/", "/settings/", "/add-cluster/") if part in source
        ] == []
