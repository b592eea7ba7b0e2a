"""The window of snapshots, and workloads that don't run yet."""

import pytest
from msgspec.structs import replace

from monitoring.kube.resources import GIB
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.rightscale.additions import sized_workload
from recommendations.planners.rightscale.options import Options
from recommendations.planners.rightscale.plan import NoPlanError
from recommendations.planners.rightscale.planner import plan_additions, plan_cluster
from recommendations.planners.rightscale.window import WindowCheck
from tests.builders import deployment, job, snapshot, toleration
from tests.recommendations.planners.rightscale.clusters import (
    CATALOG,
    counts,
    failed_orders,
    on,
    planned_nodes,
    pool,
)

EXACT = Options(headroom=0)
AUTOSCALED = {"karpenter.sh/nodepool": "general"}


def web(nodes, replicas, *others):
    return snapshot(nodes, deployment("web", on=on(nodes, replicas), cpu="1"), others)


def over(*snapshots):
    check = WindowCheck(plan_cluster(snapshots[0], CATALOG, EXACT).plan, CATALOG, EXACT)
    for number, moment in enumerate(snapshots):
        check.add(str(number), moment)
    return check.plan()


def test_a_quieter_night_changes_nothing_in_a_fixed_pool():
    plan = over(web(pool(6), 42), web(pool(6), 10))

    assert [(group.count, group.min_count) for group in plan.groups] == [(6, 6)]
    assert (plan.snapshots_checked, plan.hourly_cost) == (2, pytest.approx(1.92))


def test_a_night_time_job_that_fits_no_planned_node_gets_room():
    day = web(pool(6), 21)
    night = web(pool(6), 21, job("report", on=["general-0"], cpu="12"))

    plan = over(day, night)

    assert failed_orders(night, planned_nodes(plan)) <= 1
    assert "m1.4xlarge" in counts(plan)
    assert plan.hourly_cost == pytest.approx(sum(group.hourly_cost for group in plan.groups))


def test_an_autoscaled_pool_is_compared_with_the_node_hours_really_run():
    plan = over(web(pool(9, labels=AUTOSCALED), 84), web(pool(3, labels=AUTOSCALED), 28))

    assert [(g.instance_type, g.min_count, g.count) for g in plan.groups] == [("c1.2xlarge", 4, 12)]
    assert plan.current_hourly_cost == pytest.approx((9 + 3) / 2 * 0.8)
    assert plan.hourly_cost == pytest.approx((12 + 4) / 2 * 0.32)


def test_a_pool_that_exists_only_at_night_is_planned_too():
    batch = pool(1, name="batch", taints=["batch"])
    night = web(pool(6), 21, batch, job("etl", on=["batch-0"], cpu="3", tolerations=[toleration("batch")]))

    plan = over(web(pool(6), 21), night)

    assert [(g.instance_type, g.min_count, g.count) for g in plan.groups if g.pool == "batch"] == [
        ("m1.xlarge", 0, 1)
    ]


def test_one_relabelled_node_and_an_incomplete_poll_add_no_second_fleet():
    fast = {"disk": "fast"}
    app = deployment("web", on=on(pool(5), 21), cpu="1", nodeSelector=fast)
    relabelled = snapshot(pool(5, labels=fast), pool(6)[5], app)

    plan = over(snapshot(pool(6, labels=fast), app), relabelled, snapshot(pool(6), forbidden=["Pod"]))

    assert (counts(plan), len(plan.groups), plan.snapshots_checked) == ({"c1.2xlarge": 3}, 1, 2)


def test_manifests_alone_get_the_pools_that_their_rules_ask_for():
    cas = {"nodeSelector": {"class": "cas"}, "tolerations": [toleration("class=cas")]}
    manifests = snapshot(
        deployment("web", replicas=14, cpu="1"),
        deployment("cas", replicas=2, cpu="2", memory="50Gi", **cas),
        deployment("train", gpu=1),
    )

    plan = plan_additions(manifests, None, CATALOG, replace(EXACT, zones=("a",))).plan

    assert (plan.verdict, plan.current_hourly_cost) == ("new", 0)
    assert [(g.pool, g.instance_type, g.count, list(map(str, g.taints))) for g in plan.groups] == [
        ("cas", "r1.2xlarge", 2, ["class=cas:NoSchedule"]),
        ("general", "c1.2xlarge", 2, []),
        ("gpu", "g1.xlarge", 1, []),
    ]


def test_a_preset_joins_the_pools_that_a_cluster_has():
    notebooks = Snapshot(workloads=(sized_workload("notebook", 21, {"cpu": 1000, "memory": GIB}),))

    plan = plan_additions(notebooks, web(pool(6), 21), CATALOG, EXACT).plan

    assert (plan.verdict, counts(plan)) == ("save", {"c1.2xlarge": 6})


def test_a_new_workload_that_fits_no_type_is_an_error_not_an_omission():
    with pytest.raises(NoPlanError, match="default/huge"):
        plan_additions(snapshot(deployment("web"), deployment("huge", cpu="99")), None, CATALOG)
