import pytest

from monitoring.checks import limit_ratio, missing_requests, unbounded_memory
from monitoring.collecting.containers import container_rows
from tests.builders import (
    container,
    cronjob,
    deployment,
    job,
    limit_range,
    namespace,
    pod,
    pod_metrics,
    snapshot,
)
from tests.monitoring.checks.verdicts import found, judge, only

WIDE = {"cpu": "100m", "cpu_limit": "8"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (WIDE, "warning"),
        ({"cpu": "200m", "cpu_limit": "2"}, "warning"),
        ({"cpu": "201m", "cpu_limit": "2"}, None),
        ({"cpu": "100m", "cpu_limit": "1"}, "info"),
        ({"cpu": None, "cpu_limit": "8"}, None),
        ({"memory": "512Mi", "memory_limit": "2Gi"}, "warning"),
        ({"memory": "128Mi", "memory_limit": "1Gi"}, "info"),
        ({"memory": "1Gi", "memory_limit": "3Gi"}, None),
        (WIDE | {"namespace": "kube-system"}, "info"),
        (WIDE | {"namespace": "openshift-dns"}, "info"),
        (WIDE | {"namespace": "kubeflow"}, "warning"),
    ],
)
@pytest.mark.parametrize("on", ["", "aab"], ids=["manifest", "replicas"])
def test_ratio_thresholds(options, expected, on):
    verdict = judge(limit_ratio, deployment("web", on=on, **options))
    assert found(verdict) == ({"web/main": expected} if expected else {})


def test_ratios_are_ranked_by_what_all_replicas_can_take():
    verdict = judge(
        limit_ratio,
        deployment("one", on="a", cpu="100m", cpu_limit="12"),
        deployment("three", on="abc", **WIDE),
        deployment("tiny", on="a", cpu="1m", cpu_limit="2"),
    )
    three, one, tiny = sorted(verdict.findings, key=lambda finding: -finding.harm)
    assert ("80x" in three.message, "120x" in one.message, tiny.subject.name) == (True, True, "tiny")


def test_ratios_are_per_container_while_one_without_a_limit_leaves_the_pod_unbounded():
    both = pod(
        "p", containers=[container("a", memory="10Mi", memory_limit="100Mi"), container("b", memory="1Gi")]
    )
    assert found(judge(limit_ratio, both)) == {"p/a": "info"}
    assert only(judge(unbounded_memory, both)).numbers["containers"] == ["b"]


def test_pod_level_resources_count():
    sized = {"requests": {"cpu": "2", "memory": "1Gi"}, "limits": {"memory": "8Gi"}}
    whole = pod("p", cpu=None, memory=None, resources=sized)
    assert not judge(missing_requests, whole).findings
    assert not judge(unbounded_memory, whole).findings
    assert "8x" in only(judge(limit_ratio, whole)).message


def test_missing_requests_make_one_finding_for_a_workload_with_what_it_uses():
    finding = only(
        judge(missing_requests, deployment("web", on="ab", cpu=None), pod_metrics("web-0", cpu="700m"))
    )
    assert finding.subject[:3] == ("default", "Deployment", "web")
    assert "no CPU request" in finding.message
    assert "700m" in finding.message


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        (pod("p", cpu="0"), True),
        (pod("p", initContainers=[container("setup")]), False),
        (pod("p", initContainers=[container("proxy", restartPolicy="Always")]), True),
        (deployment("web", cpu=None, cpu_limit="500m"), False),
        (deployment("web", cpu=None, replicas=0), False),
        (job("done", on="a", cpu=None)[:1], False),
        (cronjob("nightly", cpu=None), True),
        ([cronjob("nightly", cpu=None), limit_range("defaults", defaultRequest={"cpu": "100m"})], False),
    ],
)
def test_what_counts_as_a_missing_request(objects, expected):
    assert bool(judge(missing_requests, objects).findings) == expected


@pytest.mark.parametrize(
    ("settings", "left"),
    [
        ({}, {"api", "etl", "lone"}),
        ({"enabled": False}, set()),
        ({"exempt_namespaces": ("team-*",)}, {"lone"}),
        ({"exempt_labels": ("tier=prod",)}, {"etl", "lone"}),
        ({"exempt_labels": ("tier!=prod",)}, {"api"}),
        ({"exempt_labels": ("sandbox", "tier in (prod)")}, {"lone"}),
    ],
)
def test_exemptions(settings, left):
    verdict = judge(
        unbounded_memory,
        deployment("api", on="a", namespace="team-a", labels={"tier": "prod"}),
        [namespace("team-b", labels={"sandbox": "yes"}), deployment("etl", namespace="team-b")],
        pod("lone"),
        **settings,
    )
    assert set(found(verdict)) == left


def test_a_rollout_gives_one_finding_and_one_row():
    objects = deployment("web", on="ab", **WIDE)
    objects.append(pod("web-new", node="a", owner=objects[1], cpu="100m", cpu_limit="12"))
    assert only(judge(limit_ratio, objects)).numbers["replicas"] == 3
    (row,) = container_rows(snapshot(objects, pod_metrics("web-0", cpu="2"), pod_metrics("web-1", cpu="1")))
    assert (row["replicas"], row["cpu_ratio"], row["cpu_used_m"], row["memory_ratio"]) == (3, 120, 2000, None)


@pytest.mark.parametrize(("forbidden", "unknown"), [([], False), (["CronJob"], True), (["Pod"], True)])
def test_a_workload_that_can_no_longer_be_listed_does_not_resolve(forbidden, unknown):
    before = only(judge(unbounded_memory, cronjob("nightly"))).subject
    verdict = judge(unbounded_memory, deployment("web"), firing=[before], forbidden=forbidden)
    assert (before in verdict.unknown) == unknown
