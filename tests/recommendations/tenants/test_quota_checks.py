from types import SimpleNamespace

import pytest

from monitoring.checks.base import Subject
from recommendations.planners.quotas import checks
from recommendations.planners.quotas.bounds import TenantNamespaces
from tests.builders import manifest, node, pod, quota
from tests.monitoring.checks.verdicts import found, judge, only

NO_QUOTA, NEAR, OVERCOMMIT = (
    SimpleNamespace(CHECK=check) for check in (checks.NO_QUOTA, checks.NEAR_QUOTA, checks.OVERCOMMIT)
)
BOTH = {"cpu": "4", "memory": "8Gi"}


def shared_quota(hard, namespaces, used=None):
    status = {"total": {"used": used or {}}, "namespaces": [{"namespace": name} for name in namespaces]}
    spec = {"quota": {"hard": hard}}
    return manifest("quota.openshift.io/v1", "ClusterResourceQuota", "shared", spec=spec, status=status)


def test_no_quota_is_reported_unless_cpu_and_memory_are_bounded_for_every_pod():
    scoped = quota("q", BOTH, namespace="scoped")
    scoped["spec"]["scopes"] = ["Terminating"]
    quotas = [
        quota("q", BOTH, namespace="short"),
        quota("q", {"limits.cpu": "4", "limits.memory": "1Gi"}, namespace="limits"),
        quota("q", {"pods": "4", "cpu": "1"}, namespace="half"),
        shared_quota(BOTH, ["openshifted"]),
        scoped,
    ]
    pods = [pod("p", namespace=name, node="a") for name in ("kube-system", "bare", "openshifted")]
    verdict = judge(NO_QUOTA, quotas, pods, facts=[TenantNamespaces(frozenset({"half", "short"}))])
    assert found(verdict) == {"half": "warning", "bare": "info", "scoped": "info"}


def test_a_cluster_with_neither_tenants_nor_quotas_is_left_alone():
    assert not judge(NO_QUOTA, pod("p", node="a")).findings


@pytest.mark.parametrize("check", [NO_QUOTA, NEAR, OVERCOMMIT])
def test_forbidden_quotas_are_unknown_not_absent(check):
    assert not judge(check, node("a"), pod("p", node="a"), forbidden=["ResourceQuota"]).judged


@pytest.mark.parametrize(
    ("used", "firing", "severity"),
    [
        ("8900m", False, None),
        ("9", False, "warning"),
        ("8600m", True, "warning"),
        ("8", True, None),
        ("10", False, "critical"),
    ],
)
def test_near_quota_clears_lower_than_it_fires(used, firing, severity):
    subjects = [Subject("default", "Namespace", "default", "q: requests.cpu")] * firing
    verdict = judge(NEAR, quota("q", {"cpu": "10"}, used={"cpu": used}), firing=subjects)
    assert found(verdict).get("default/q: requests.cpu") == severity


def test_a_ban_is_not_near_and_missing_use_is_unknown():
    verdict = judge(
        NEAR, quota("q", {"services.nodeports": "0", "pods": "5"}, used={"services.nodeports": "0"})
    )
    assert (verdict.findings, [subject.aspect for subject in verdict.unknown]) == ([], ["q: pods"])


def test_a_quota_over_several_namespaces_is_no_one_tenants_finding():
    assert only(judge(NEAR, shared_quota(BOTH, ["a", "b"], BOTH | {"cpu": "0"}))).subject.namespace == ""


def test_overcommit_counts_each_namespaces_tightest_quota_and_shared_quotas_once():
    quotas = [
        *(quota(name, {"cpu": cpu}, namespace="a") for name, cpu in (("loose", "90"), ("tight", "3"))),
        quota("q", {"cpu": "50"}, namespace="b"),
        shared_quota({"cpu": "2"}, ["b", "c"]),
    ]
    finding = only(judge(OVERCOMMIT, node("n"), quotas))
    assert (finding.numbers, str(finding.severity)) == ({"quotas_m": 5000, "capacity_m": 4000}, "info")


@pytest.mark.parametrize(
    ("limits", "findings", "unknown"), [({"cpu": "8"}, 1, 0), ({"cpu": "20"}, 0, 0), ({}, 0, 1)]
)
def test_overcommit_allows_for_the_autoscaler(limits, findings, unknown):
    pool = manifest("karpenter.sh/v1", "NodePool", "spot", spec={"limits": limits})
    scaled = node("n", pool=None, labels={"karpenter.sh/nodepool": "spot"})
    verdict = judge(OVERCOMMIT, pool, scaled, quota("q", {"cpu": "20"}))
    assert (len(verdict.findings), len(verdict.unknown)) == (findings, unknown)
