from datetime import timedelta

import pytest

from monitoring.checks import burst_risk, node_condition, node_imbalance, node_overload, scale_down_blocked
from monitoring.checks.base import Subject
from monitoring.checks.facts import DeviceActivity, PodActivity, RecentNodeUsage
from monitoring.kube.metrics import Reading
from tests.builders import (
    NOW,
    budget,
    condition,
    daemonset,
    deployment,
    manifest,
    node,
    node_metrics,
    pod,
    pod_metrics,
)
from tests.monitoring.checks.verdicts import found, judge, only

CPU_OF_A = Subject("", "Node", "a", "cpu")
KARPENTER = {"karpenter.sh/nodepool": "auto"}
KEEP = {"karpenter.sh/do-not-disrupt": "true"}


def minutes(ago=0, **percents):
    """The latest CPU readings of 4-core nodes."""
    return RecentNodeUsage(
        {
            name: [
                (NOW - timedelta(minutes=ago + len(series) - 1 - step), Reading(percent * 40_000_000, 1))
                for step, percent in enumerate(series)
            ]
            for name, series in percents.items()
        }
    )


@pytest.mark.parametrize(
    ("percents", "firing", "expected"),
    [
        ([50] * 5 + [90] * 10, False, "critical"),
        ([50] * 5 + [99] * 9, False, None),
        ([95] * 7 + [89] + [95] * 7, False, None),
        ([95] * 3, False, "warning"),
        ([95] * 10 + [85] * 10, True, "warning"),
        ([95] * 10 + [85] * 10, False, None),
        ([95] * 14 + [80], True, "critical"),
        ([95] * 14 + [79], True, None),
    ],
)
def test_overload_fires_at_90_for_ten_minutes_and_clears_under_80(percents, firing, expected):
    verdict = judge(node_overload, node("a"), facts=[minutes(a=percents)], firing=[CPU_OF_A] * firing)
    assert found(verdict).get("a/cpu") == expected
    assert not verdict.unknown


def test_overload_in_a_dump_rests_on_one_reading_and_names_the_pods_furthest_over():
    finding = only(
        judge(
            node_overload,
            [node("a"), node_metrics("a", cpu="3800m")],
            [pod("big", node="a", cpu="2"), pod_metrics("big", cpu="1900m")],
            [pod("less", node="a"), pod_metrics("less", cpu="400m")],
            [pod("most", node="a"), pod_metrics("most", cpu="1400m")],
        )
    )
    assert "95%" in finding.message
    assert "one reading" in finding.message
    assert [row["pod"] for row in finding.numbers["pods"]] == ["most", "less"]


def test_a_node_that_just_joined_a_sampled_cluster_waits_for_a_full_window():
    verdict = judge(node_overload, node("a"), node("b"), facts=[minutes(a=[99, 99], b=[10] * 20)])
    assert not verdict.findings
    assert CPU_OF_A in verdict.unknown


def test_overload_neither_fires_nor_clears_on_absent_or_stale_readings():
    assert not judge(node_overload, node("a")).judged
    assert not judge(node_overload, node("a"), facts=[minutes(ago=10, a=[99] * 15)]).judged
    assert CPU_OF_A in judge(node_overload, node("a"), node("b"), node_metrics("b")).unknown


def test_conditions():
    verdict = judge(
        node_condition,
        node("fine", conditions=[condition("MemoryPressure", "False")]),
        node("down", ready=False),
        node("silent", ready="Unknown"),
        node("tight", conditions=[condition("MemoryPressure")]),
        node("joining", ready=False, created=NOW - timedelta(minutes=1)),
        node("leaving", ready=False, taints=["ToBeDeletedByClusterAutoscaler=1"]),
    )
    assert found(verdict) == {
        "down/Ready": "critical",
        "silent/Ready": "critical",
        "tight/MemoryPressure": "warning",
        "joining/Ready": "info",
        "leaving/Ready": "info",
    }


def test_imbalance_tells_usage_from_requests_and_cpu_from_memory():
    verdict = judge(
        node_imbalance,
        [node("a"), node("b"), node_metrics("a", cpu="3800m"), node_metrics("b", cpu="1")],
        deployment("cache", on=["b"] * 4, memory="3Gi"),
    )
    assert found(verdict) == {"general/cpu-usage": "warning", "general/memory-requests": "warning"}
    assert [finding.numbers["hot_nodes"] for finding in verdict.findings] == [["a"], ["b"]]


@pytest.mark.parametrize(
    ("cold", "expected"),
    [
        ({}, True),
        ({"created": NOW - timedelta(minutes=40)}, True),
        ({"created": NOW - timedelta(minutes=5)}, False),
        ({"taints": ["karpenter.sh/disrupted"]}, False),
        ({"annotations": KEEP}, False),
        ({"cordoned": True}, False),
        ({"ready": False}, False),
        ({"labels": {"karpenter.sh/nodepool": "another"}}, False),
        ({"labels": KARPENTER | {"type": "virtual-kubelet"}}, False),
        ({"labels": KARPENTER | {"spare": "yes"}}, False),
    ],
)
def test_which_empty_nodes_are_imbalance(cold, expected):
    nodes = node("a", labels=KARPENTER), node("b", **{"labels": KARPENTER} | cold)
    verdict = judge(
        node_imbalance, nodes, deployment("web", on=["a"] * 4, cpu="900m"), exempt_labels=("spare",)
    )
    assert bool(verdict.findings) == expected


def test_imbalance_clears_lower_than_it_fires():
    cluster = node("a"), node("b"), node_metrics("a", cpu="3120m"), node_metrics("b", cpu="2")
    assert not judge(node_imbalance, cluster).findings
    assert judge(node_imbalance, cluster, firing=[Subject("", "Pool", "general", "cpu-usage")]).findings


def test_a_pod_that_fills_any_node_is_not_worth_a_warning():
    verdict = judge(
        node_imbalance, node("a", gpu=1), node("b", gpu=1), pod("big", node="a", cpu="3500m", gpu=1)
    )
    assert found(verdict) == {"general/cpu-requests": "info"}


def test_gpu_use_is_compared_only_where_it_is_measured():
    cluster = node("a", gpu=2), node("b", gpu=2), deployment("train", on="aabb", gpu=1)
    assert Subject("", "Pool", "general", "gpu-usage") in judge(node_imbalance, cluster).unknown
    shares = DeviceActivity({("default", f"train-{n}"): PodActivity(0.9 if n < 2 else 0.1) for n in range(4)})
    assert found(judge(node_imbalance, cluster, facts=[shares])) == {"general/gpu-usage": "warning"}


def autoscaler(least):
    status = f'{{"nodeGroups": [{{"name": "general", "health": {{"minSize": {least}, "maxSize": 9}}}}]}}'
    return manifest("v1", "ConfigMap", "cluster-autoscaler-status", "kube-system", data={"status": status})


SAFE = "cluster-autoscaler.kubernetes.io/safe-to-evict"
SCRATCH = {"volumes": [{"name": "tmp", "emptyDir": {}}]}


@pytest.mark.parametrize(
    ("objects", "cause"),
    [
        (deployment("web", on="a"), None),
        (daemonset("agent", on="a", **SCRATCH), None),
        (pod("lone", node="a"), "default/lone has no controller"),
        (pod("lone", node="a", cpu="3"), None),
        (pod("lone", node="a", annotations={SAFE: "true"}), None),
        (deployment("web", on="a", pod_annotations={SAFE: "false"}), "safe-to-evict=false"),
        (deployment("web", on="a", **SCRATCH), "emptyDir"),
        (deployment("dns", on="a", namespace="kube-system"), "without a disruption budget"),
        ([deployment("web", on="a"), budget("web", allowed=0)], "budget web"),
        ([deployment("web", on="a"), budget("web"), budget("all", selector={})], "more than one"),
    ],
)
def test_what_blocks_the_cluster_autoscaler(objects, cause):
    verdict = judge(scale_down_blocked, node("a"), autoscaler(0), objects)
    assert cause in only(verdict).message if cause else not verdict.findings


def test_nothing_blocks_a_pool_that_would_not_shrink_anyway():
    assert not judge(scale_down_blocked, node("a"), pod("lone", node="a")).findings
    assert not judge(scale_down_blocked, node("a"), pod("lone", node="a"), autoscaler(1)).findings


def test_karpenter_has_its_own_rules():
    nodes = node("a", labels=KARPENTER), node("b", labels=KARPENTER)
    verdict = judge(scale_down_blocked, nodes, pod("x", node="a"), pod("y", node="b", annotations=KEEP))
    assert found(verdict) == {"b": "warning"}


def test_unreadable_budgets_leave_scale_down_unknown():
    verdict = judge(scale_down_blocked, node("a"), autoscaler(0), forbidden=["PodDisruptionBudget"])
    assert verdict.unknown == {Subject("", "Node", "a")}


def test_burst_risk_names_the_outcome_and_the_pods():
    cluster = [
        node("a"),
        pod("spiky", node="a", cpu_limit="12"),
        pod("leaky", node="a", memory_limit="24Gi"),
        pod("over", node="a", phase="Succeeded", memory_limit="99Gi"),
    ]
    cpu, memory = judge(burst_risk, cluster).findings
    assert (cpu.numbers["outcome"], cpu.numbers["pods"][0]["pod"]) == ("throttling", "spiky")
    assert (memory.numbers["outcome"], memory.numbers["pods"][0]["pod"]) == ("OOM kills", "leaky")
    assert found(judge(burst_risk, cluster)) == {"a/cpu": "info", "a/memory": "warning"}
    assert found(judge(burst_risk, cluster, node_metrics("a", memory="14Gi")))["a/memory"] == "critical"
    assert not judge(
        burst_risk, node("a"), pod("mild", node="a", cpu_limit="8", memory_limit="20Gi")
    ).findings
