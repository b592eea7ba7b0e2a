from datetime import timedelta

import pytest
from msgspec.structs import replace

from monitoring.errors import InputError
from recommendations.planners.rightscale.options import Commitment, Options, parse_options
from recommendations.planners.rightscale.plan import NoPlanError
from recommendations.planners.rightscale.planner import plan_cluster
from tests.builders import apart, bound_claim, daemonset, deployment, node, pod, snapshot, toleration
from tests.recommendations.planners.rightscale.clusters import (
    CATALOG,
    ZONES,
    counts,
    failed_orders,
    mixed_cluster,
    on,
    plan_for,
    planned_nodes,
    pool,
)

NODES = pool(6)
WEB = deployment("web", on=on(NODES, 21), cpu="1", memory="1Gi")
SPOT = {"eks.amazonaws.com/capacityType": "SPOT"}


def test_the_cheapest_nodes_of_the_same_architecture_that_are_not_burstable():
    plan = plan_for(NODES, WEB)

    assert [(g.pool, g.instance_type, g.zones) for g in plan.groups] == [
        ("general", "c1.2xlarge", {"a": 1, "b": 1, "c": 1})
    ]
    assert (plan.hourly_cost, plan.current_hourly_cost) == pytest.approx((0.96, 4.8))
    assert plan.lower_bound == pytest.approx(21 / 7.9 * 0.32)
    assert (plan.verdict, plan.orders_held, plan.orders_tried) == ("save", 300, 300)


@pytest.mark.parametrize("seed", range(3))
def test_a_plan_holds_in_orders_that_it_never_saw(seed):
    cluster = snapshot(mixed_cluster(seed))
    plan = plan_cluster(cluster, CATALOG, Options(headroom=0)).plan

    assert failed_orders(cluster, planned_nodes(plan), 300) <= 3
    assert plan.lower_bound <= plan.hourly_cost < plan.current_hourly_cost
    for name in ("general", "data"):
        groups = [group for group in plan.groups if group.pool == name]
        assert len(groups) <= 3
        assert {zone for group in groups for zone in group.zones} == set(ZONES)


def test_by_default_a_tenth_stays_free_and_any_node_may_be_lost():
    cluster = snapshot(NODES, WEB, daemonset("agent", on=on(NODES, 6), cpu="400m"))
    plan = plan_cluster(cluster, CATALOG).plan
    nodes = planned_nodes(plan)

    assert 21_000 + 400 * len(nodes) <= 0.9 * sum(g.count * g.allocatable["cpu"] for g in plan.groups)
    assert not any(failed_orders(cluster, [n for n in nodes if n is not lost], 10) for lost in nodes)


def test_the_same_input_gives_the_same_plan_in_any_order():
    cluster = snapshot(mixed_cluster(7, apps=6))
    reversed_cluster = replace(cluster, pods=cluster.pods[::-1], nodes=cluster.nodes[::-1])

    assert plan_cluster(cluster, CATALOG) == plan_cluster(reversed_cluster, CATALOG)


def test_progress_only_rises():
    shares = []
    plan_cluster(snapshot(NODES, WEB), CATALOG, progress=lambda done, step: shares.append(done))

    assert len(shares) >= 3
    assert shares == sorted(shares)
    assert 0 <= shares[0] < shares[-1] <= 1


def test_out_of_time_it_still_gives_a_checked_plan_and_says_so():
    plan = plan_cluster(snapshot(NODES, WEB), CATALOG, time_limit=timedelta(0)).plan

    assert plan.orders_held == 300
    assert any("time limit" in note for note in plan.notes)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"families": ("M1",)}, {"m1.4xlarge": 1, "m1.xlarge": 2}),
        ({"types": ("r1.*",)}, {"r1.2xlarge": 3}),
        ({"exclude_types": ("c1.*", "m1.*")}, {"r1.2xlarge": 3}),
        ({"min_vcpu": 16}, {"m1.4xlarge": 3}),
        ({"max_vcpu": 4}, {"m1.xlarge": 7}),
        ({"burstable": True}, {"t1.xlarge": 7}),
        ({"arm": True}, {"m1g.xlarge": 7}),
        ({"growth": 1.0}, {"c1.2xlarge": 6}),
    ],
)
def test_experiments(options, expected):
    assert counts(plan_for(NODES, WEB, **options)) == expected


def test_pods_that_require_their_architecture_keep_it():
    plan = plan_for(
        NODES, deployment("old", on=on(NODES, 1), nodeSelector={"kubernetes.io/arch": "amd64"}), arm=True
    )

    assert counts(plan) == {"m1.xlarge": 3}
    assert any("stays on amd64" in note for note in plan.notes)


def test_a_share_of_spot_nodes_is_a_group_of_its_own():
    plan = plan_for(NODES, WEB, spot_share=2 / 3)

    assert [(g.purchase, g.count, g.usd_per_hour) for g in plan.groups] == [
        ("on-demand", 1, 0.32),
        ("spot", 2, 0.1),
    ]


def test_a_pool_of_both_kinds_keeps_each_pods_way_of_buying():
    spot = [node("cheap", zone="a", instance_type="m1.xlarge", labels=SPOT)]
    plan = plan_for(NODES, WEB, spot, deployment("batch", on=["cheap"], nodeSelector=SPOT), spot_share=0.0)

    assert {(g.purchase, g.count, g.usd_per_hour) for g in plan.groups} == {
        ("on-demand", 3, 0.32),
        ("spot", 1, 0.08),
    }


@pytest.mark.parametrize(("committed", "used", "cost"), [(1, 1, 0.7 + 0.4), (50, 3, 2.1)])
def test_committed_instances_are_used_first_and_at_their_price(committed, used, cost):
    plan = plan_for(NODES, WEB, commitments=(Commitment("m1.4xlarge", committed, 0.7),))

    assert [group.count for group in plan.groups if group.purchase == "committed"] == [used]
    assert plan.lower_bound <= plan.hourly_cost == pytest.approx(cost)
    assert plan.current_hourly_cost == pytest.approx(4.8 - 0.1 * min(committed, 6))


@pytest.mark.parametrize(("any_gpu", "expected"), [(False, {"p1.8xlarge": 3}), (True, {"g1.xlarge": 3})])
def test_the_gpu_model_stays_unless_any_will_do(any_gpu, expected):
    nodes = pool(3, "p1.8xlarge")

    assert counts(plan_for(nodes, deployment("train", on=on(nodes, 3), gpu=1), any_gpu=any_gpu)) == expected


def test_pod_limits_and_daemonsets_count_on_every_node():
    agents = [daemonset(f"agent{n}", on=on(NODES, 6), cpu="1m", memory="1Mi") for n in range(10)]
    tiny = deployment("tiny", on=on(NODES, 100), cpu="1m", memory="1Mi")

    assert counts(plan_for(NODES, agents, tiny, types=("m1.xlarge",))) == {"m1.xlarge": 5}


def test_replicas_that_keep_apart_get_a_node_each():
    plan = plan_for(NODES, deployment("db", on=on(NODES, 6), affinity=apart({"app": "db"})))

    assert counts(plan) == {"m1.xlarge": 6}


@pytest.mark.parametrize("volumes_known", [True, False])
def test_zonal_volumes_keep_their_pods_in_their_zone(volumes_known):
    pods = [pod(f"db{n}", node="general-1", cpu="3", claims=[f"data{n}"]) for n in range(4)]
    claims = [bound_claim(f"data{n}", zone="b") for n in range(4 * volumes_known)]

    (group,) = plan_for(NODES, pods, claims, types=("m1.xlarge",)).groups

    assert group.zones == {"a": 1, "b": 4, "c": 1}


def test_a_pod_may_need_one_in_another_pool_beside_it():
    other = pool(1, name="data", zones=("b",), taints=["class=data"])
    near = {"labelSelector": {"matchLabels": {"app": "db"}}, "topologyKey": "topology.kubernetes.io/zone"}
    affinity = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [near]}}
    pool_label = {"eks.amazonaws.com/nodegroup": "data"}
    db = deployment("db", on=["data-0"], tolerations=[toleration("class=data")], nodeSelector=pool_label)
    cluster = snapshot(NODES, other, db, deployment("api", on=["general-1"] * 3, cpu="3", affinity=affinity))

    plan = plan_cluster(cluster, CATALOG, Options(headroom=0, types=("m1.xlarge",))).plan

    assert failed_orders(cluster, planned_nodes(plan)) == 0
    assert plan.groups[1].zones["b"] == 3


def test_the_control_plane_and_nodes_that_pods_are_tied_to_are_left_alone():
    master = node(
        "master", pool=None, labels={"node-role.kubernetes.io/control-plane": ""}, taints=["master"]
    )
    tied = pod("local", node="general-0", nodeSelector={"kubernetes.io/hostname": "general-0"})

    plan = plan_for(NODES, WEB, master, pod("etcd", node="master", cpu="3"), tied)

    assert plan.kept_nodes == {"master": "control plane", "general-0": "default/local can run on no new node"}
    assert plan.current_hourly_cost == pytest.approx(4.0)
    assert [(summary.name, summary.pods) for summary in plan.pools] == [("general", 17)]


def test_todays_nodes_may_be_as_good():
    nodes = pool(3, "c1.2xlarge")

    assert plan_for(nodes, deployment("web", on=on(nodes, 21), cpu="1")).verdict == "keep"


@pytest.mark.parametrize(
    ("pending", "headroom", "reason"), [(7, 0, "no room for 7 pods"), (0, 0.1, "headroom")]
)
def test_the_cluster_may_be_too_small(pending, headroom, reason):
    nodes = pool(3, "c1.2xlarge")
    plan = plan_for(nodes, deployment("web", on=on(nodes, 21) + [None] * pending, cpu="1"), headroom=headroom)

    assert (plan.verdict, counts(plan)) == ("too-small", {"c1.2xlarge": 4})
    assert reason in plan.notes[0]


def test_pending_pods_that_nothing_could_run_are_named_and_finished_ones_ignored():
    stuck = [pod("huge", cpu="500"), pod("lost", nodeSelector={"no": "such"})]
    plan = plan_for(NODES, WEB, stuck, pod("done", node="general-0", phase="Succeeded", cpu="15"))

    assert sorted(plan.left_out) == ["default/huge", "default/lost"]
    assert counts(plan) == {"c1.2xlarge": 3}


def test_a_running_pod_that_fits_no_allowed_type_ends_the_plan():
    with pytest.raises(NoPlanError, match=r"pool general: default/big \(12 cores, 128 MiB\)"):
        plan_for(NODES, pod("big", node="general-0", cpu="12"), max_vcpu=8)


def test_rules_that_no_number_of_nodes_can_meet_end_the_plan():
    one_per_zone = apart({"app": "db"}, "topology.kubernetes.io/zone")

    with pytest.raises(NoPlanError, match=r"default/db.*anti-affinity"):
        plan_for(NODES, deployment("db", on=on(NODES, 4), affinity=one_per_zone))


def test_a_pending_replica_that_its_own_rules_shut_out_does_not_end_the_plan():
    one_per_zone = apart({"app": "db"}, "topology.kubernetes.io/zone")
    plan = plan_for(NODES, deployment("db", on=[*on(NODES, 3), None], affinity=one_per_zone))

    assert (counts(plan), list(plan.left_out)) == ({"m1.xlarge": 3}, ["default/db"])


def test_an_unpriced_node_is_reported_and_never_free():
    plan = plan_for(node("odd", instance_type="z9.odd"), pod("web", node="odd"))

    assert plan.unpriced_nodes == ("odd",)
    assert plan.current_hourly_cost == pytest.approx(4 * 0.031611 + 16 * 0.004237)


def test_without_a_list_the_plan_is_an_estimate():
    plan = plan_for(node("big", cpu="64", memory="512Gi"), pod("web", node="big", cpu="3"), catalog=None)

    assert (plan.estimated, counts(plan)) == (True, {"generic-4cpu-8gib": 1})


def test_half_a_cluster_is_refused():
    with pytest.raises(InputError, match="every node and every pod"):
        plan_cluster(snapshot(NODES, forbidden=["Pod"]), CATALOG)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"headroom": 2}, "headroom"),
        ({"spot_share": -1}, "spot_share"),
        ({"min_vcpu": 8, "max_vcpu": 4}, "min_vcpu"),
    ],
)
def test_bad_options_are_named(values, message):
    with pytest.raises(InputError, match=message):
        parse_options(values)
