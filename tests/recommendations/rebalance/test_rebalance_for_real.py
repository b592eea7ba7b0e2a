"""Plans, and the moves that they turn down, put to the real controllers and scheduler."""

import json

from monitoring.kube.assembly import snapshot_of
from recommendations.planners.rebalance import futures
from recommendations.planners.rebalance.plan import RebalanceOptions
from recommendations.planners.rebalance.planner import plan_rebalance
from tests import builders as b
from tests.services.processes import wait_until


def start(plane, *objects, **options):
    """Returns the plan for these objects, which are now running."""
    plane.load(b.flatten(*objects))
    plane.start_scheduler()
    plane.start_controllers("replicaset,statefulset")
    return plan_rebalance(b.snapshot(*objects), RebalanceOptions(**options))


def evict(plane, name, *, cordon=None):
    """Returns the node of the replacement. A Deployment's old pod stays until that is known."""
    path = f"/api/v1/namespaces/default/pods/{name}"
    known = {pod["metadata"]["uid"] for pod in plane.pods()}
    stateful = plane.get(path)["metadata"]["ownerReferences"][0]["kind"] == "StatefulSet"
    if cordon:
        plane.patch(f"/api/v1/nodes/{cordon}", {"spec": {"unschedulable": True}})
        plane.start_scheduler()  # a new one has seen the cordon before it sees the replacement
    plane.call("POST", f"{path}/eviction", b.manifest("policy/v1", "Eviction", name, "default"))
    if stateful:
        plane.delete(path)

    def landed():
        return [
            p["spec"]["nodeName"]
            for p in plane.pods()
            if p["metadata"]["uid"] not in known and "nodeName" in p["spec"]
        ]

    wait_until(landed, "the replacement to be scheduled")
    (node,) = landed()
    plane.act_as_kubelets()
    if cordon:
        plane.patch(f"/api/v1/nodes/{cordon}", {"spec": {"unschedulable": False}})
    return node


def plan_again(plane, nodes):
    owners = plane.kubectl("get", "replicasets", "-o", "json")
    return plan_rebalance(
        snapshot_of([*nodes, *plane.pods(), json.loads(owners)]), RebalanceOptions(cool_down_minutes=0)
    )


def test_a_pod_that_would_return_is_passed_over(control_plane):
    nodes = [b.node("hot", cpu="10", labels={"disk": "ssd"}), b.node("cold", cpu="10")]
    ssd = {"weight": 50, "preference": {"matchExpressions": [{"key": "disk", "operator": "Exists"}]}}
    homesick = {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [ssd]}}
    plan = start(
        control_plane,
        nodes,
        b.pod("ballast", node="hot", cpu="5"),
        b.deployment("homesick", on=["hot", "cold"], cpu="1", affinity=homesick),
        b.deployment("plain", on=["hot"] * 4, cpu="500m"),
    )

    assert [move.pod for move in plan.moves] == ["plain-0", "plain-1"]
    assert evict(control_plane, "homesick-0") == "hot"
    assert [evict(control_plane, move.pod) for move in plan.moves] == ["cold", "cold"]
    assert plan_again(control_plane, nodes).summary.startswith("No node is over")


def test_a_pod_that_would_overheat_the_schedulers_choice_stays_although_another_node_has_room(control_plane):
    plan = start(
        control_plane,
        b.node("hot", cpu="10"),
        b.node("small", cpu="2500m", memory="2Gi"),
        b.node("roomy", cpu="10", taints=["reserved:PreferNoSchedule"]),
        b.pod("ballast", node="hot", cpu="7"),
        b.deployment("web", on=["hot", "roomy"], cpu="2", memory="1Gi"),
    )

    assert plan.moves == []
    assert futures.OVERHEATS in plan.unfixed[0].reasons
    assert evict(control_plane, "web-0") == "small"


def test_only_a_deployments_old_pod_keeps_its_replacement_off_the_node(control_plane):
    plan = start(
        control_plane,
        b.node("hot", cpu="10"),
        b.node("cold", cpu="20", taints=["reserved:PreferNoSchedule"]),
        b.pod("ballast", node="hot", cpu="4500m"),
        b.statefulset("db", on=["hot", "cold"], cpu="2"),
        b.deployment("web", on=["hot", "cold"], cpu="2500m"),
    )

    assert [move.pod for move in plan.moves] == ["web-0"]
    assert evict(control_plane, "db-0") == "hot"
    assert evict(control_plane, "web-0") == "cold"


def test_a_plan_by_usage_needs_its_cordon(control_plane):
    plan = start(
        control_plane,
        [b.node(name, cpu="10") for name in ("hot", "cold")],
        b.pod("reserved", node="cold", cpu="8", memory="13Gi"),
        b.deployment("web", on=["hot", "cold"]),
        b.deployment("api", on=["hot", "cold"]),
        [b.node_metrics("hot", cpu="9"), b.node_metrics("cold", cpu="1")],
        [b.pod_metrics("web-0", cpu="3"), b.pod_metrics("api-0", cpu="6")],
        by="usage",
    )

    (move,) = plan.moves
    assert (move.pod, move.cordon) == ("web-0", True)
    assert evict(control_plane, "api-0") == "hot"
    assert evict(control_plane, move.pod, cordon=move.source) == move.destination == "cold"
