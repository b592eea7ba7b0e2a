from datetime import timedelta
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from monitoring.errors import InputError
from monitoring.kube.nodes import Pool
from recommendations.planners.rebalance import futures, planner
from recommendations.planners.rebalance.plan import RebalanceOptions
from recommendations.planners.rebalance.planner import plan_rebalance
from recommendations.scheduler.policies import with_default
from tests import builders as b

NODES = [b.node("hot", cpu="10"), b.node("cold", cpu="10")]
BALLAST = b.pod("ballast", node="hot", cpu="6")


def plan(*objects, forbidden=(), **options):
    return plan_rebalance(b.snapshot(*objects, forbidden=forbidden), RebalanceOptions(**options))


def moved(result):
    return [move.pod for move in result.moves]


def web(**options):
    return b.deployment("web", on=["hot", "hot"], cpu="1", **options)


def test_a_move_carries_what_an_executor_needs():
    result = plan(NODES, BALLAST, web())

    (move,) = result.moves
    assert (move.pod, move.source, move.destination, move.cordon) == ("web-0", "hot", "cold", False)
    assert (move.uid, move.workload) == (web()[2]["metadata"]["uid"], ("default", "Deployment", "web"))
    assert [(node.name, node.before, node.after) for node in result.nodes] == [
        ("cold", 0, 0.1),
        ("hot", 0.8, 0.7),
    ]
    assert result.summary == "1 of 2 nodes is over 70% by requests; moving 1 pod fixes it."


def test_the_smallest_pod_that_is_enough_goes():
    sizes = {"huge": "2500m", "enough": "1", "tiny": "400m"}
    apps = [b.deployment(name, on=["hot", "hot"], cpu=cpu) for name, cpu in sizes.items()]

    assert moved(plan(NODES, apps)) == ["enough-0"]


def test_pods_are_chosen_by_the_resource_that_is_over():
    apps = b.deployment("cache", on=["hot"] * 2, memory="6Gi"), b.deployment("calc", on=["hot"] * 2, cpu="3")

    assert moved(plan(NODES, apps)) == ["cache-0"]


def test_replicas_that_must_not_share_a_host_stay_on_their_two_nodes():
    result = plan(
        NODES, BALLAST, b.deployment("web", on=["hot", "cold"], cpu="2", affinity=b.apart({"app": "web"}))
    )

    assert result.moves == []
    assert futures.STRANDED in result.unfixed[0].reasons


def test_a_pod_over_the_ceiling_by_itself_stays_and_so_do_its_small_neighbours():
    nodes = [*NODES, b.node("other", cpu="10")]
    small = b.deployment("small", on=["hot", "cold"], cpu="200m")
    result = plan(nodes, b.deployment("big", on=["hot", "other"], cpu="8"), small)

    assert result.moves == []
    assert futures.OVERHEATS in result.unfixed[0].reasons


def test_a_node_that_can_be_brought_near_the_ceiling_is():
    result = plan(NODES, b.pod("ballast", node="hot", cpu="7200m"), web())

    assert moved(result) == ["web-0", "web-1"]
    assert result.unfixed[0].load == pytest.approx(0.72)


def test_under_bin_packing_the_scheduler_would_put_it_back():
    pods = (
        b.pod("ballast", node="hot", cpu="7", memory="11Gi"),
        b.deployment("web", on=["hot", "cold"], cpu="1"),
    )
    result = plan_rebalance(b.snapshot(NODES, pods), RebalanceOptions(), with_default("binpack"))

    assert result.moves == []
    assert futures.RETURNS in result.unfixed[0].reasons


def test_a_large_image_draws_the_replacement_back():
    hot = b.node("hot", cpu="10")
    hot["status"]["images"] = [{"names": ["example.test/app:1"], "sizeBytes": 3 * 10**9}]
    result = plan(
        hot, NODES[1], b.pod("ballast", node="hot", cpu="7"), b.statefulset("db", on=["hot", "cold"], cpu="1")
    )

    assert result.moves == []
    assert futures.RETURNS in result.unfixed[0].reasons


def test_a_pending_pod_that_would_take_the_freed_room_is_mentioned():
    waiting = b.pod("waiting", cpu="3", nodeSelector={"kubernetes.io/hostname": "hot"})

    assert plan(NODES, BALLAST, web(), waiting).notes == [
        "1 Pending pod would then find a node, and add to its load."
    ]


def test_a_tie_with_the_source_is_no_move():
    nodes = b.node("hot"), b.node("twin")
    pods = b.statefulset("db", on=["hot", "hot"], cpu="1"), b.pod("other", node="twin", cpu="1")
    result = plan_rebalance(b.snapshot(nodes, pods), RebalanceOptions(ceiling=0.4), with_default("fair"))

    assert result.moves == []
    assert futures.RETURNS in result.unfixed[0].reasons


@pytest.mark.parametrize(
    ("workload", "reason", "permission"),
    [
        (b.daemonset("web", on=["hot", "hot"], cpu="1"), "DaemonSet", None),
        (b.pod("web-0", node="hot", cpu="2"), "no controller", None),
        (web(namespace="kube-system"), "system pod", None),
        (web(pod_annotations={"karpenter.sh/do-not-disrupt": "true"}), "opted out", None),
        (web(pod_annotations={"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}), "opted out", None),
        (web(annotations={"guardrails.dev/do-not-move": "true"}), "opted out", None),
        (web(schedulerName="volcano"), "volcano", None),
        ([web(claims=["data"]), b.bound_claim("data")], "ReadWriteOnce", None),
        ([web(), b.budget("web", allowed=0)], "allows no eviction", None),
        ([web(), b.budget("all", selector={}, allowed=0)], "allows no eviction", None),
        ([web(), b.budget("web"), b.budget("all", selector={})], "several", None),
        (web(volumes=[{"name": "tmp", "emptyDir": {}}]), "emptyDir", {"allow_pods": ("default/web-0",)}),
        (
            web(volumes=[{"name": "data", "hostPath": {"path": "/data"}}]),
            "hostPath",
            {"allow_pods": ("default/web-0",)},
        ),
        (b.deployment("web", on=["hot"], cpu="2"), "only ready replica", {"include": ("single-replicas",)}),
        (b.job("web", on=["hot", "hot"], cpu="1"), "Job", {"include": ("jobs",)}),
        (
            b.statefulset("web", on=["hot"], cpu="2", labels={"notebook-name": "n"}),
            "notebook",
            {"include": ("notebooks",)},
        ),
    ],
)
def test_pods_that_stay(workload, reason, permission):
    result = plan(NODES, BALLAST, workload)

    assert result.moves == []
    assert reason in result.unfixed[0].explanation
    if permission:
        assert moved(plan(NODES, BALLAST, workload, **permission)) == ["web-0"]


def test_a_pod_stays_while_its_only_sibling_is_not_ready():
    objects = web()
    objects[3]["status"]["conditions"] = [b.condition("Ready", "False")]

    assert plan(NODES, BALLAST, objects).moves == []


def test_a_budget_with_a_null_selector_covers_nothing():
    assert moved(plan(NODES, BALLAST, web(), b.budget("web", selector=None, allowed=0))) == ["web-0"]


def test_a_budget_is_spent_again_only_if_no_other_pod_will_do():
    four = b.deployment("web", on=["hot"] * 4, cpu="1")
    guarded = NODES, four, b.budget("web", allowed=1), b.pod("ballast", node="hot", cpu="3")
    free = b.deployment("api", on=["hot"] * 4, cpu="250m")

    assert moved(plan(guarded, ceiling=0.55)) == ["web-0", "web-1"]
    assert moved(plan(guarded, free, ceiling=0.66)) == ["web-0", "api-0", "api-1"]


def test_a_recent_replacement_cools_down():
    objects = web()
    objects[2]["metadata"]["creationTimestamp"] = b.stamp(b.NOW - timedelta(minutes=10))

    assert moved(plan(NODES, BALLAST, objects)) == ["web-1"]
    assert moved(plan(NODES, BALLAST, objects, cool_down_minutes=5)) == ["web-0"]


@pytest.mark.parametrize(
    "cold",
    [
        b.node("cold", cordoned=True),
        b.node("cold", ready=False),
        b.node("cold", labels={"eks.amazonaws.com/compute-type": "fargate"}),
    ],
)
def test_nodes_that_are_no_destination(cold):
    assert plan(NODES[0], cold, BALLAST, web()).moves == []


@pytest.mark.parametrize(
    ("pool", "cold_holds", "moves"),
    [
        (Pool("general", autoscaler="karpenter", consolidates=True), "1", []),
        (Pool("general", autoscaler="karpenter", consolidates=True), "3", ["web-0"]),
        (Pool("general", autoscaler="cluster-autoscaler", consolidates=True), "1", []),
        (Pool("general", autoscaler="cluster-autoscaler", consolidates=True, min_nodes=2), "1", ["web-0"]),
    ],
)
def test_nothing_moves_to_a_node_that_consolidation_would_remove(pool, cold_holds, moves):
    snapshot = b.snapshot(NODES, BALLAST, web(), b.pod("other", node="cold", cpu=cold_holds))
    result = plan_rebalance(replace(snapshot, pools=(pool,)), RebalanceOptions())

    assert moved(result) == moves
    assert moves or futures.UNDONE in result.unfixed[0].reasons


def busy(*nodes):
    return [
        (
            b.node(name, cpu="10"),
            b.node_metrics(name, cpu="9"),
            b.statefulset(name, on=[name] * 2),
            [b.pod_metrics(f"{name}-{number}", cpu="4") for number in range(2)],
        )
        for name in nodes
    ]


RESERVED = [NODES[1], b.node_metrics("cold", cpu="1"), b.pod("reserved", node="cold", cpu="9", memory="15Gi")]


def test_by_usage_a_node_that_looks_free_is_cordoned_for_the_move():
    result = plan(busy("hot"), RESERVED, by="usage")

    assert [(move.pod, move.cordon) for move in result.moves] == [("hot-0", True)]


def test_by_usage_requests_come_first_when_other_busy_nodes_look_free_too():
    result = plan(busy("hot", "hotter"), RESERVED, by="usage")

    assert result.moves == []
    assert result.notes[0].startswith("Requests must be corrected first")


def test_by_usage_an_unmeasured_node_is_not_taken_for_idle():
    assert plan(busy("hot"), NODES[1], by="usage").moves == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"forbidden": ["PodDisruptionBudget"]}, "budgets"),
        ({"forbidden": ["Pod"]}, "pods"),
        ({"by": "usage"}, "metrics"),
    ],
)
def test_it_declines_without_its_data(options, cause):
    result = plan(NODES, BALLAST, web(), **options)

    assert result.declined
    assert cause in result.summary


def test_an_unknown_pod_name_is_an_error():
    with pytest.raises(InputError, match="no pod web-0"):
        plan(NODES, web(), allow_pods=("web-0",))


@given(st.integers(0, 10**6))
def test_no_plan_overheats_a_node_or_moves_a_pod_twice(seed):
    rng, names = Random(seed), [f"n{number}" for number in range(5)]
    apps = [
        b.deployment(
            f"app{number}",
            on=rng.choices(names, [5, 3, 1, 1, 1], k=rng.randint(1, 5)),
            cpu=f"{rng.choice([200, 500, 1500])}m",
            memory=f"{rng.choice([1, 2, 3])}Gi",
        )
        for number in range(8)
    ]
    result = plan([b.node(name, cpu="8", memory="24Gi") for name in names], apps)
    hot = {node.name for node in result.nodes if node.before > 0.7}

    assert len(set(moved(result))) == len(result.moves)
    assert all(move.source in hot and move.source != move.destination for move in result.moves)
    assert all(node.after <= max(0.7, node.before) for node in result.nodes)
    assert {node.name for node in result.nodes if node.after > 0.7} == {node.node for node in result.unfixed}


def test_of_very_many_hot_nodes_the_hottest_go_first(monkeypatch):
    monkeypatch.setattr(planner, "MOST_NODES", 1)
    hotter = b.node("hotter", cpu="10"), b.pod("more", node="hotter", cpu="4")
    result = plan(NODES, BALLAST, web(), hotter, b.deployment("api", on=["hotter"] * 2, cpu="2500m"))

    assert {move.source for move in result.moves} == {"hotter"}
    assert [(node.node, node.reasons["hotter nodes come first"]) for node in result.unfixed] == [("hot", 2)]
