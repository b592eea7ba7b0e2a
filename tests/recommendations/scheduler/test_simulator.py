from collections import Counter
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitoring.errors import InputError
from monitoring.kube.resources import total
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.explain import eviction_for, explain
from recommendations.scheduler.kernel import layout
from recommendations.scheduler.node_tables import search_limit
from recommendations.scheduler.policies import POLICIES, Policy, chosen, read_choices, with_default
from recommendations.scheduler.shapes import daemon_pods
from recommendations.scheduler.simulator import Ranking, Simulator
from tests import builders as b
from tests.recommendations.scheduler.worlds import World


def asked(*objects, policy="spread"):
    """A run of the cluster as it is, and the index of its pod named `new`."""
    demand = Demand(b.snapshot(*objects), policies=chosen({"default-scheduler": policy}))
    return Simulator(demand).as_it_is(), [pod.name for pod in demand.pods].index("new")


def test_overhead_counts_against_free_room():
    found = explain(*asked(b.node("a", cpu="1"), b.pod("new", cpu="900m", overhead={"cpu": "250m"})))

    assert [str(r) for r in found.refusals] == [
        "1 node: not enough cpu (needs 1.15 cores, at most 1 core free)"
    ]


def test_a_bound_pending_pod_holds_its_gpu_and_a_finished_one_holds_nothing():
    nodes = b.node("a", gpu=1), b.node("b", gpu=1)
    pods = b.pod("pulling", node="a", phase="Pending", gpu=1), b.pod("done", node="b", phase="Failed", gpu=1)

    assert explain(*asked(nodes, pods, b.pod("new", gpu=1))).best == ["b"]


def test_a_virtual_node_is_never_a_target():
    found = explain(*asked(b.node("a", cpu="9000", labels={"type": "virtual-kubelet"}), b.pod("new")))

    assert (found.accepting, found.refusals[0].filter) == (0, "virtual")


def test_the_scorers_shares_add_up_to_the_winning_score():
    run, pod = asked(
        b.node("a"), b.node("b"), b.pod("old", node="a", cpu="2"), b.pod("new", cpu="1", memory="4Gi")
    )
    found = explain(run, pod)

    assert found.best == ["b"]
    assert {k: v for k, v in found.points.items() if v} == {
        "least_allocated": 75,
        "balanced": 100,
        "taints": 300,
    }
    assert sum(found.points.values()) == run.rank(pod).scores.max()


@pytest.mark.parametrize("policy", [*POLICIES, Policy({"least_allocated": 1}, {"cpu": 1, b.GPU: 10})])
def test_a_pod_without_gpus_is_not_drawn_by_free_gpus(policy):
    assert explain(*asked(b.node("a", gpu=8), b.node("b"), b.pod("new"), policy=policy)).best == ["a", "b"]


@pytest.mark.parametrize(
    "cluster",
    [
        [b.node("roomy", cpu="64", memory="168G", gpu=8), b.node("tight", cpu="32", memory="192G", gpu=1)],
        [
            b.node("roomy", cpu="128", memory="1000G", gpu=16),
            b.pod("old", node="roomy", cpu="64", memory="832G", gpu=8),
            b.node("tight", cpu="32", memory="192G", gpu=1),
        ],
    ],
)
def test_under_fair_a_gpu_pod_prefers_free_gpus_to_free_memory(cluster):
    assert explain(*asked(cluster, b.pod("new", gpu=1), policy="fair")).best == ["roomy"]


def test_each_scheduler_name_has_its_own_policy():
    cluster = b.node("busy"), b.node("idle"), b.pod("old", node="busy", cpu="2", memory="8Gi")

    assert explain(*asked(cluster, b.pod("new"), policy="binpack")).best == ["busy"]
    assert explain(*asked(cluster, b.pod("new", schedulerName="yunikorn"), policy="binpack")).best == ["idle"]


@pytest.mark.parametrize(("policy", "node"), [("spread", "small"), ("fair", "large")])
def test_preemption_follows_least_harm_or_else_the_policys_order(policy, node):
    cluster = [
        b.node("small", cpu="2"),
        b.node("large", cpu="8"),
        b.pod("trivial", node="small", cpu="1", priority=1),
        b.pod("kept", node="small", cpu="1", memory="12Gi", priority=900),
        b.pod("notable", node="large", cpu="8", priority=50),
    ]

    assert eviction_for(*asked(cluster, b.pod("new", cpu="1", priority=100), policy=policy)).node == node


def test_preemption_reports_a_broken_budget():
    cluster = b.node("a"), b.deployment("web", on=["a"], cpu="4"), b.budget("web", allowed=0)
    eviction = eviction_for(*asked(cluster, b.pod("new", priority=100)))

    assert [(victim.pod, victim.breaks_budget) for victim in eviction.victims] == [("web-0", True)]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"schedulerName": "volcano"}, "volcano"),
        ({"resourceClaims": [{"name": "gpu", "resourceClaimName": "c"}]}, "dynamic resource allocation"),
        ({"schedulingGates": [{"name": "kueue"}]}, "kueue"),
        ({"claims": ["data"]}, "claim data is unknown"),
    ],
)
def test_what_is_not_modelled_is_reported(fields, words):
    assert words in Demand(b.snapshot(b.pod("new", **fields))).unmodelled[0]


@pytest.mark.parametrize(("nodes", "scored"), [(99, 99), (150, 100), (1000, 420), (5000, 500), (9000, 450)])
def test_only_some_of_many_nodes_are_scored(nodes, scored):
    assert search_limit(nodes) == scored


def test_each_search_starts_where_the_last_one_stopped():
    nodes = [b.node(f"n{number:03}") for number in range(200)]
    run = Simulator(Demand(b.snapshot(nodes, [b.pod(f"p{n}") for n in range(6)]))).start(seed=4)
    start = int(run.state.search_start[0])
    run.schedule(range(6))

    assert ((run.node_of - start) % 200 // 100).tolist() == [0, 1, 0, 1, 0, 1]


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1, max_size=9), st.integers(1, 9))
def test_could_choose_agrees_with_trying_every_start(rows, limit):
    scores, unwanted = (np.array(column) for column in zip(*rows, strict=True))
    windows = [np.arange(start, start + limit) % len(rows) for start in range(len(rows))]
    possible = any(unwanted[w][scores[w] == scores[w].max()].any() for w in windows)

    assert Ranking(None, np.arange(len(rows)), scores).could_choose(unwanted, limit) >= possible
    if limit >= len(rows):
        assert Ranking(None, np.arange(len(rows)), scores).could_choose(unwanted, limit) == possible


def test_a_pod_that_waits_for_company_is_tried_again():
    term = {"labelSelector": {"matchLabels": {"app": "db"}}, "topologyKey": "kubernetes.io/hostname"}
    near = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    pods = b.pod("a-web", affinity=near), b.pod("b-db", labels={"app": "db"})
    run = Simulator(Demand(b.snapshot(b.node("x"), b.node("y"), pods))).start()

    assert len(run.schedule([0, 1], stop_early=True)) == 0
    assert run.node_of[0] == run.node_of[1]


def test_a_run_can_stop_at_the_first_hopeless_pod():
    simulator = Simulator(Demand(b.snapshot(b.node("a"), b.pod("huge", cpu="9"), b.pod("small"))))

    assert simulator.start().schedule([0, 1], stop_early=True).tolist() == [0, 1]
    assert simulator.start().schedule([0, 1]).tolist() == [0]


def test_daemons_start_on_every_node_that_they_tolerate():
    snapshot = b.snapshot(
        b.node("a"), b.node("b"), b.node("c", taints=["x"]), b.daemonset("log", on=["a"], cpu="1")
    )
    run = Simulator(Demand(snapshot, daemon_pods(snapshot)), daemons=[0]).start()

    assert run.free("cpu").tolist() == [3000, 3000, 4000]


@given(st.integers(0, 10**6), st.sampled_from(list(POLICIES)))
def test_runs_repeat_never_overfill_and_can_be_undone(seed, policy):
    world = World("w", Random(seed))
    demand = Demand(
        b.snapshot(world.objects(), [world.pod() for _ in range(25)]), policies=with_default(policy)
    )
    simulator = Simulator(demand)
    run, again = simulator.start(seed), simulator.start(seed)
    left = run.schedule(range(25))
    again.schedule(range(25))

    assert run.node_of.tolist() == again.node_of.tolist()
    assert not any(len(run.rank(pod).nodes) for pod in left)
    for index, node in enumerate(simulator.nodes):
        held = total(demand.pods[pod].requests | {"pods": 1} for pod in run.pods_on(index))
        assert not Counter(held) - Counter(node.allocatable)
    run.remove(np.flatnonzero(run.node_of != layout.NOWHERE))
    assert not run.state.requested.any()
    assert not run.state.group_length.any()


def test_more_sizes_than_the_score_table_holds_are_still_scored_for_themselves():
    pods = [b.pod(f"p{size:03}", cpu=f"{size * 10}m") for size in range(1, layout.CACHED_SIZES + 20)]
    run = Simulator(Demand(b.snapshot(b.node("a", cpu="700m"), pods))).start()

    assert [len(run.rank(pod).nodes) for pod in range(len(pods))] == [1] * 70 + [0] * 13


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("volcano: dense", "'dense' - at `volcano`"),
        ("x: {weights: {speed: 1}}", "speed"),
        ("x: {weights: {taints: -1}}", ">= 0"),
    ],
)
def test_a_bad_policy_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        read_choices(text, "policies.yaml")


@pytest.mark.parametrize("seed", range(10))
def test_nodes_lost_for_a_while_leave_no_trace(seed):
    world = World("w", Random(seed))
    placed = [world.pod(node, rules=2) for node in world.node_names * 3]
    demand = Demand(b.snapshot(world.objects(), placed, [world.pod(rules=3) for _ in range(10)]))
    run = Simulator(demand).as_it_is()
    held = run.pods_on(0) + run.pods_on(1)
    run.terminate(held[0])
    untouched, lost = run.copy(), run.copy(seed)
    lost.remove(held)
    lost.lose([0, 1])

    with run.without([0, 1], held):
        run.reseed(seed)
        left = run.schedule(held)
        assert (left.tolist(), run.node_of.tolist()) == (lost.schedule(held).tolist(), lost.node_of.tolist())
        run.remove(sorted({*held} - {*left}))

    assert (run.node_of.tolist(), run.terminating) == (untouched.node_of.tolist(), {held[0]})
    for each in (run, untouched):
        each.reseed(seed)
    for pod in run.pods_on(layout.NOWHERE):
        assert [part.tolist() for part in run.rank(pod)] == [part.tolist() for part in untouched.rank(pod)]
