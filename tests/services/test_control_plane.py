"""Other suites trust these behaviours of the control plane."""

import pytest

from tests.services.kube_api import ApiError, KubeApi
from tests.services.metrics_server import ROOT, node_metrics
from tests.services.processes import wait_until

ROOM = {"cpu": "4", "memory": "8Gi", "pods": "10"}
NODE = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}, "status": {"allocatable": ROOM}}


def pod_spec(cpu):
    return {"containers": [{"name": "main", "image": "app", "resources": {"requests": {"cpu": cpu}}}]}


def replica_set(replicas, cpu):
    labels = {"app": "web"}
    template = {"metadata": {"labels": labels}, "spec": pod_spec(cpu)}
    return {
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "metadata": {"namespace": "shop", "name": "web", "uid": "old"},
        "spec": {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template},
    }


def test_loads_owners_and_statuses_and_forgets_them_on_reset(control_plane):
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": "old"}
    metadata = {"namespace": "shop", "name": "web-1", "ownerReferences": [owner]}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod_spec("1")}
    control_plane.load([pod | {"status": {"phase": "Failed"}}, replica_set(1, "1")])
    for cpu in ("1", "3"):
        control_plane.serve_metrics([node_metrics("a", cpu, "1Gi")])
        assert control_plane.get(f"{ROOT}/nodes")["items"][0]["usage"]["cpu"] == cpu

    [stored] = control_plane.pods()
    stored_owner = control_plane.get("/apis/apps/v1/namespaces/shop/replicasets/web")
    assert stored["metadata"]["ownerReferences"][0]["uid"] == stored_owner["metadata"]["uid"]
    assert stored["status"]["phase"] == "Failed"

    control_plane.reset()
    assert control_plane.pods() == []
    assert not control_plane.serves(f"{ROOT}/nodes")
    assert "shop" not in control_plane.kubectl("get", "namespaces")


def test_schedules_what_fits_and_returns_the_rest(control_plane):
    control_plane.load([NODE, replica_set(2, "3")])
    control_plane.start_controllers()
    control_plane.start_scheduler("binpack")
    wait_until(lambda: len(control_plane.pods()) == 2, "both replicas")

    assert len(control_plane.wait_for_scheduling()) == 1
    assert control_plane.act_as_kubelets() == 1
    assert sorted(pod["status"]["phase"] for pod in control_plane.pods()) == ["Pending", "Running"]


def test_a_token_has_only_its_rules(control_plane):
    rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}]
    token = control_plane.token_with("reader", rules, namespaces=["shop"])
    reader = KubeApi(control_plane.server, control_plane.ca_file, token)

    assert reader.pods("shop") == []
    with pytest.raises(ApiError, match="403"):
        reader.pods()
