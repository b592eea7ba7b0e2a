"""What pods and nodes count for."""

from datetime import timedelta

import pytest

from monitoring.errors import InputError
from monitoring.kube.resources import GIB, MIB
from tests import builders as b


def app(cpu, name="main", **more):
    return b.container(name, cpu=cpu, **more)


def sidecar(cpu):
    return app(cpu, "sidecar", restartPolicy="Always")


def only_pod(**options):
    return b.snapshot(b.pod("p", node="a", **options)).pods[0]


def resizing(to, actual, reason=None):
    status = b.container_status(resources={"requests": {"cpu": actual}}, allocatedResources={"cpu": actual})
    pending = [b.condition("PodResizePending", reason=reason)] if reason else []
    return {"cpu": to, "statuses": [status], "conditions": pending}


@pytest.mark.parametrize(
    ("options", "millicores"),
    [
        ({"cpu": "250m", "initContainers": [app("2", "init")]}, 2000),
        ({"containers": [app("100m"), app("200m", "b")], "initContainers": [app("250m", "init")]}, 300),
        ({"initContainers": [sidecar("100m"), app("200m", "init")]}, 300),
        ({"initContainers": [app("200m", "init"), sidecar("100m")]}, 200),
        ({"cpu": "900m", "overhead": {"cpu": "250m"}}, 1150),
        ({"cpu": None, "resources": {"requests": {"cpu": "2"}}}, 2000),
        ({"resources": {"requests": {"cpu": "1"}}, "overhead": {"cpu": "250m"}}, 1250),
        ({"cpu": None, "resources": {"limits": {"cpu": "2"}}}, 2000),
        ({"resources": {"limits": {"cpu": "2"}}}, 100),
        ({"cpu": "0", "cpu_limit": "2"}, 0),
        (resizing("1", "3"), 3000),
        (resizing("8", "2", "Deferred"), 8000),
        (resizing("8", "2", "Infeasible"), 2000),
    ],
)
def test_a_pod_requests_what_the_scheduler_counts(options, millicores):
    assert only_pod(**options).requests["cpu"] == millicores


def test_a_resize_changes_only_that_pod_and_not_its_spec():
    one, other = b.snapshot(b.pod("a", **resizing("1", "3")), b.pod("b", **resizing("1", "1"))).pods
    assert (one.requests["cpu"], other.requests["cpu"], one.spec.requests["cpu"]) == (3000, 1000, 1000)


def test_an_init_container_is_kept_as_the_reason_for_a_large_request():
    containers = only_pod(cpu="250m", initContainers=[app("2", "init")]).spec.containers
    assert [(c.role, c.requests["cpu"]) for c in containers] == [("init", 2000), ("app", 250)]


def test_a_sidecar_counts_in_both_requests_and_usage():
    used = b.pod_metrics("p", containers={"main": ("100m", "1Mi"), "sidecar": ("200m", "1Mi")})
    cluster = b.snapshot(b.pod("p", node="a", cpu="200m", initContainers=[sidecar("200m")]), used)
    assert cluster.usage.pod("default", "p").cpu_n / 1e6 / cluster.pods[0].requests["cpu"] == 0.75


def test_fractions_of_a_byte_are_rounded_once_for_the_pod():
    halves = [b.container(name, memory="500m") for name in ("a", "b")]
    assert only_pod(containers=halves).requests["memory"] == 1


def test_one_container_without_a_limit_leaves_the_pod_unbounded():
    pod = only_pod(containers=[b.container("a", memory_limit="100Mi", gpu=1), b.container("b")])
    assert pod.limits == {b.GPU: 1}
    assert [c.limits.get("memory") for c in pod.spec.containers] == [100 * MIB, None]


def test_a_pod_level_limit_bounds_it_and_overhead_adds_only_to_limits_that_exist():
    pod = only_pod(resources={"limits": {"memory": "1Gi"}}, overhead={"cpu": "1", "memory": "1Mi"})
    assert pod.limits == {"memory": GIB + MIB}


def test_a_template_with_only_a_limit_requests_it():
    spec = b.snapshot(b.deployment("web", cpu=None, cpu_limit="500m")).workloads[0].template.spec
    assert spec.requests["cpu"] == spec.containers[0].requests["cpu"] == 500


def test_only_unfinished_bound_pods_hold_room():
    cluster = b.snapshot(
        b.node("a"),
        [b.pod(f"running-{n}", node="a") for n in range(20)],
        [b.pod(f"done-{n}", node="a", phase="Succeeded") for n in range(300)],
        b.pod("evicted", node="a", phase="Failed", reason="Evicted", memory="4Gi"),
        b.pod("unbound", cpu="3"),
    )
    assert cluster.requested_by_node["a"] == {"pods": 20, "cpu": 2000, "memory": 20 * 128 * MIB}


def test_a_pending_pod_on_a_node_holds_its_gpu():
    cluster = b.snapshot(b.node("a", gpu=1), b.pod("p", node="a", phase="Pending", gpu=1))
    assert cluster.requested_by_node["a"][b.GPU] == 1


@pytest.mark.parametrize(
    "labels", [{"type": "virtual-kubelet"}, {"eks.amazonaws.com/compute-type": "fargate"}]
)
def test_a_virtual_node_is_not_capacity(labels):
    cluster = b.snapshot(b.node("a"), b.node("b"), b.node("c", cpu="10000", labels=labels))
    assert sum(node.allocatable["cpu"] for pool in cluster.nodes_by_pool.values() for node in pool) == 8000


def test_nulls_are_absent_fields():
    node, pod = b.node("a"), b.pod("p", node="a", tolerations=None, containers=[app("1", ports=None)])
    node["status"]["images"] = [None, {"names": None}]
    node["spec"]["taints"] = pod["metadata"]["labels"] = None
    cluster = b.snapshot(node, b.node("b"), pod)
    assert {name: held.get("cpu") for name, held in cluster.requested_by_node.items()} == {
        "a": 1000,
        "b": None,
    }


def test_a_bad_quantity_names_its_object():
    with pytest.raises(InputError, match="Pod default/p: 'abc' is not a quantity"):
        only_pod(memory="abc")


def test_usage_is_unknown_unless_it_was_measured_for_this_pod():
    cluster = b.snapshot(
        [b.pod(name, node="a", created=b.NOW) for name in ("silent", "zero", "recreated", "busy")],
        b.pod_metrics("stranger"),
        b.pod_metrics("zero", cpu="0", memory="0"),
        b.pod_metrics("recreated", at=b.NOW - timedelta(seconds=30)),
        b.pod_metrics("busy", cpu="600000123n", memory="2Ki"),
        b.node_metrics("a", cpu="900m"),
    )
    known = {pod.name: used for pod in cluster.pods if (used := cluster.usage.pod("default", pod.name))}
    assert {name: (used.cpu_n, used.memory_bytes) for name, used in known.items()} == {
        "busy": (600_000_123, 2048)
    }
    assert cluster.usage.nodes["a"].cpu_n == 900_000_000
