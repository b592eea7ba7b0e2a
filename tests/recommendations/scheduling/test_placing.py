import pytest

from monitoring.errors import InputError
from recommendations.planners.placing.afresh import compare_policies, simulate
from recommendations.planners.placing.pending import diagnose_pending, diagnose_pod
from recommendations.scheduler.policies import DEFAULT_POLICIES, with_default
from tests import builders as b

NODES = [b.node("a"), b.node("b")]


def pending(*objects):
    return diagnose_pending(b.snapshot(*objects), DEFAULT_POLICIES).diagnoses


def test_afresh_leaves_pinned_and_unmodelled_pods_where_they_are():
    snapshot = b.snapshot(
        NODES,
        b.daemonset("log", on=["a"]),
        b.pod("batch", node="b", cpu="3", schedulerName="volcano"),
        b.pod("important", cpu="3", priority=10),
        b.pod("plain", node="a", cpu="3"),
        b.pod("done", node="a", phase="Succeeded"),
    )
    result = simulate(snapshot, with_default("binpack"), 0, lambda: 0)

    assert {p.pod: p.node for p in result.placements} == {"log-0": "a", "batch": "b", "important": "a"}
    assert [(p.pod, p.reasons) for p in result.unplaced] == [
        ("plain", ["2 nodes: not enough cpu (needs 3 cores, at most 1 core free)"])
    ]
    assert [p.pod for p in result.unmodelled] == ["batch"]


def test_manifests_without_pods_are_placed_as_they_would_start():
    snapshot = b.snapshot(NODES, b.daemonset("log"), b.deployment("web", replicas=3, cpu="3"))
    result = simulate(snapshot, DEFAULT_POLICIES, 0, lambda: 0)

    assert (result.placed, len(result.unplaced)) == (4, 1)


def test_bin_packing_empties_nodes_and_spreading_cools_them():
    pods = [b.pod(f"p{number}", node="ab"[number > 0], cpu="1", memory="4Gi") for number in range(4)]
    comparison = compare_policies(b.snapshot(NODES, pods), DEFAULT_POLICIES)

    assert {o.policy: (o.loads, o.empty_nodes) for o in comparison.outcomes} == {
        "today": ([0.75, 0.25], 0),
        "spread": ([0.5, 0.5], 0),
        "binpack": ([1, 0], 1),
        "fair": ([0.5, 0.5], 0),
    }


def test_replicas_share_a_diagnosis_that_names_each_filters_nodes():
    (found,) = pending(
        NODES[0], b.node("gpu", cpu="9", taints=["gpu"]), b.deployment("web", on=["a", None, None], cpu="3")
    )

    assert found.pods == ["web-1", "web-2"]
    assert {r.filter: r.nodes for r in found.explanation.refusals} == {"taints": ["gpu"], "resources": ["a"]}
    assert found.answer.endswith("at most 1 core free). It needs 2 more nodes in general.")


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"cpu": "100m"}, "check that default-scheduler is running"),
        ({"cpu": "3", "priority": 9}, "preempting 1 pod of lower priority on a"),
        ({"nodeSelector": {"disk": "ssd"}}, "would not help"),
        ({"schedulerName": "volcano"}, "Not simulated"),
    ],
)
def test_the_answer_says_what_happens_next(fields, words):
    assert words in pending(NODES[0], b.pod("old", node="a", cpu="3"), b.pod("new", **fields))[0].answer


def test_a_running_pod_does_not_stand_in_its_own_way():
    snapshot = b.snapshot(NODES[0], b.pod("big", node="a", cpu="4"))

    assert diagnose_pod(snapshot, DEFAULT_POLICIES, "default", "big").explanation.best == ["a"]
    with pytest.raises(InputError, match="no unfinished pod default/other"):
        diagnose_pod(snapshot, DEFAULT_POLICIES, "default", "other")
