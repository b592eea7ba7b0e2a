from datetime import timedelta

import msgspec
import pytest

from monitoring.errors import InputError
from monitoring.kube.assembly import snapshot_of
from monitoring.kube.codec import pack, unpack
from monitoring.kube.constraints import HostPort
from monitoring.kube.policies import UtilisationTarget
from tests import builders as b


def test_secrets_in_a_pod_are_not_kept():
    container = b.container(env=[{"name": "KEY", "value": "hunter2"}], command=["run", "hunter2"])
    annotations = {
        "kubectl.kubernetes.io/last-applied-configuration": "hunter2",
        "guardrails.dev/exempt": "true",
    }
    secret = b.manifest("v1", "Secret", "s", "default", stringData={"key": "hunter2"})
    cluster = b.snapshot(b.pod("p", containers=[container], annotations=annotations), secret)
    assert b"hunter2" not in msgspec.msgpack.encode(cluster)
    assert cluster.pods[0].annotations == {"guardrails.dev/exempt": "true"}


def test_a_dump_is_as_of_its_newest_timestamp_and_its_missing_kinds_are_gaps():
    restarted = [b.container_status(since=b.NOW, last="OOMKilled")]
    pod = b.pod("p", node="a", statuses=restarted, delete_by=b.NOW + timedelta(hours=1))
    cluster = snapshot_of([pod, {"apiVersion": "v1", "kind": "NodeList", "items": None}])
    assert cluster.at == b.NOW
    assert cluster.knows("Pod", "Node", "Rollout")
    assert cluster.gaps["PodDisruptionBudget"].cause == "absent"
    assert snapshot_of(b.deployment("web", created=None)).at is None


def test_a_namesake_kind_of_another_group_is_not_ours():
    assert b.snapshot(b.manifest("longhorn.io/v1beta2", "Node", "a", "longhorn")).nodes == ()


def test_replicas_share_a_spec_but_not_their_claims():
    one, other = b.snapshot(
        b.pod("a", node="x", claims=["data-0"]), b.pod("b", node="y", claims=["data-1"])
    ).pods
    assert one.spec is other.spec
    assert (one.claims, other.claims) == (("data-0",), ("data-1",))


def test_placement_rules_are_kept():
    fields = {
        "containers": [b.container(ports=[{"containerPort": 53, "protocol": "UDP"}])],
        "hostNetwork": True,
        "affinity": b.apart({"app": "web"}),
        "tolerations": [b.toleration("gpu=true")],
        "volumes": [{"name": "scratch", "emptyDir": {}}],
        "topologySpreadConstraints": [
            {"topologyKey": "zone", "maxSkew": 2, "whenUnsatisfiable": "ScheduleAnyway"}
        ],
    }
    cluster = b.snapshot(b.deployment("web", **fields), b.node("a", taints=["gpu=true"]))
    spec = cluster.workloads[0].template.spec
    assert spec.host_ports == (HostPort(53, "UDP"),)
    assert spec.required_anti_affinity[0].selector.matches({"app": "web"})
    assert spec.tolerates(cluster.nodes[0].taints[0])
    assert (spec.has_local_data, spec.spread[0].max_skew, spec.spread[0].required) == (True, 2, False)


def test_an_empty_budget_selector_covers_all_and_a_null_one_none():
    budgets = b.snapshot(b.budget("empty", selector={}), b.budget("null", selector=None)).budgets
    assert [budget.covers("default", {"app": "web"}) for budget in budgets] == [True, False]


def test_a_budget_status_behind_its_spec_is_unknown():
    budget = b.budget("web")
    budget["metadata"]["generation"] = 2
    assert b.snapshot(budget).budgets[0].disruptions_allowed is None


def test_both_versions_of_an_hpa_give_their_target():
    spec = {"scaleTargetRef": {"kind": "Deployment", "name": "a"}, "maxReplicas": 3}
    old = b.manifest(
        "autoscaling/v1", "HorizontalPodAutoscaler", "a", spec=spec | {"targetCPUUtilizationPercentage": 60}
    )
    assert [hpa.utilisation for hpa in b.snapshot(old, b.hpa("b")).hpas] == [
        (UtilisationTarget("cpu", 60),)
    ] * 2


def test_quota_keys_are_spelled_in_full():
    status = {"total": {"used": {"cpu": "1"}}, "namespaces": [{"namespace": "a"}, {"namespace": "b"}]}
    spec = {"quota": {"hard": {"cpu": "4", "requests.cpu": "6", "pods": "9"}}}
    (quota,) = b.snapshot(
        b.manifest("quota.openshift.io/v1", "ClusterResourceQuota", "q", spec=spec, status=status)
    ).quotas
    assert (quota.hard, quota.used) == ({"requests.cpu": 4000, "pods": 9}, {"requests.cpu": 1000})
    assert (quota.namespaces, quota.cluster_wide) == (("a", "b"), True)


def test_a_zone_label_restricts_a_volume():
    volume = b.manifest("v1", "PersistentVolume", "v", labels={"topology.kubernetes.io/zone": "a__b"})
    (term,) = b.snapshot(volume).volumes[0].node_terms
    assert [term.matches("n", {"topology.kubernetes.io/zone": zone}) for zone in "abc"] == [True, True, False]


def test_a_packed_snapshot_comes_back_equal_and_shared():
    cluster = b.snapshot(
        [b.node("a"), b.node_metrics("a"), b.pod_metrics("web-0"), b.pod("lone", cpu="3")],
        [b.deployment("web", on=["a", "a"], affinity=b.apart({"app": "db"})), b.cronjob("nightly")],
        [b.budget("web"), b.hpa("web"), b.bound_claim("data", zone="z"), b.quota("q", {"cpu": "1"})],
        forbidden=["LimitRange"],
    )
    restored = unpack(pack(cluster))
    assert restored == cluster
    assert restored.pods[1].spec is restored.pods[2].spec
    assert restored.pods[1].labels is restored.pods[2].labels


@pytest.mark.parametrize(
    ("damage", "cause"), [(lambda d: d[:-9], "damaged"), (lambda d: b"CGS\x09" + d[4:], "version")]
)
def test_a_damaged_or_newer_snapshot_is_refused(damage, cause):
    with pytest.raises(InputError, match=cause):
        unpack(damage(pack(b.snapshot(b.node("a")))))
