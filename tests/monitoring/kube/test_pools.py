import pytest

from tests import builders as b

TEXT_STATUS = """Cluster-autoscaler status at 2027-01-01 00:00:00 +0000 UTC:
Cluster-wide:
  Health:      Healthy (ready=2 unready=0)
NodeGroups:
  Name:        eks-web-large-1a2b
  Health:      Healthy (ready=1 unready=0 cloudProviderTarget=1 (minSize=1, maxSize=9))
"""
YAML_STATUS = "nodeGroups:\n- name: eks-web-large-1a2b\n  health: {status: Healthy, minSize: 1, maxSize: 9}\n"


def machine(name, zone):
    annotations = {"machine.openshift.io/machine": f"openshift-machine-api/{name}"}
    return b.node(name, pool=None, zone=zone, annotations=annotations)


@pytest.mark.parametrize(
    ("options", "pool"),
    [
        ({"labels": {"cloud.google.com/gke-nodepool": "web"}}, "web"),
        ({"labels": {"agentpool": "web"}}, "web"),
        ({"labels": {"node-role.kubernetes.io/master": ""}}, "control-plane"),
        ({"labels": {"node-role.kubernetes.io/worker": ""}, "taints": ["dedicated=db"]}, "worker-db"),
        ({"instance_type": "m5.large", "taints": ["node.kubernetes.io/unreachable"]}, "m5.large"),
        ({}, "default"),
    ],
)
def test_pools_are_recognised(options, pool):
    assert b.snapshot(b.node("a", pool=None, **options)).nodes[0].pool == pool


@pytest.mark.parametrize("status", [TEXT_STATUS, YAML_STATUS])
def test_the_cluster_autoscaler_bounds_only_the_pool_that_it_names(status):
    config_map = b.manifest(
        "v1", "ConfigMap", "cluster-autoscaler-status", "kube-system", data={"status": status}
    )
    pools = b.snapshot(b.node("a", pool="web"), b.node("b", pool="web-large"), config_map).pools
    bounds = [(pool.name, pool.autoscaler, pool.min_nodes, pool.max_nodes) for pool in pools]
    assert bounds == [("web", "", None, None), ("web-large", "cluster-autoscaler", 1, 9)]


def test_zonal_machine_sets_form_one_pool_with_their_bounds_added():
    zones = ["us-east-1a", "us-east-1b"]
    autoscalers = [
        b.manifest(
            "autoscaling.openshift.io/v1beta1",
            "MachineAutoscaler",
            zone,
            spec={"scaleTargetRef": {"name": f"c1-worker-{zone}"}, "minReplicas": 1, "maxReplicas": 4},
        )
        for zone in zones
    ]
    (pool,) = b.snapshot([machine(f"c1-worker-{zone}-x7k2p", zone) for zone in zones], autoscalers).pools
    assert (pool.name, pool.min_nodes, pool.max_nodes) == ("c1-worker", 2, 8)


def test_karpenter_bounds_a_pool_by_resources():
    spec = {"limits": {"cpu": 100}, "disruption": {"consolidationPolicy": "WhenEmpty"}}
    labels = {"karpenter.sh/nodepool": "spot", "karpenter.sh/capacity-type": "spot"}
    node = b.node("a", labels=labels, taints=["karpenter.sh/disrupted"])
    cluster = b.snapshot(node, b.manifest("karpenter.sh/v1", "NodePool", "spot", spec=spec))
    (pool,) = cluster.pools
    assert (pool.autoscaler, pool.limits, pool.consolidates) == ("karpenter", {"cpu": 100_000}, False)
    assert (cluster.nodes[0].spot, cluster.nodes[0].draining) == (True, True)
