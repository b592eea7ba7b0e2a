"""Plans, and the patches that they need, before a real API server and kube-scheduler."""

import json
import random

from recommendations.changes.writes import patch
from recommendations.planners.rightscale.options import Options
from recommendations.planners.rightscale.patches import workload_patches
from recommendations.planners.rightscale.planner import plan_cluster
from tests.builders import flatten, snapshot
from tests.recommendations.planners.rightscale.clusters import (
    CATALOG,
    mixed_cluster,
    planned_nodes,
    training_cluster,
)


def pod_of(owner, number, **spec):
    template = owner["spec"]["template"]
    metadata = template["metadata"] | {
        "name": f"{owner['metadata']['name']}-{number}",
        "namespace": "default",
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"] | spec}


def agents_on(nodes, objects):
    agent = next(obj for obj in objects if obj["kind"] == "DaemonSet")
    return [pod_of(agent, number, nodeName=node["metadata"]["name"]) for number, node in enumerate(nodes)]


def refused(control_plane, pods):
    control_plane.start_scheduler("spread")
    for pod in random.Random(1).sample(pods, len(pods)):
        control_plane.create(pod)
    return [pod["metadata"]["name"] for pod in control_plane.wait_for_scheduling()]


def test_every_pod_is_scheduled_on_the_planned_nodes(control_plane):
    objects = flatten(mixed_cluster(seed=1))
    nodes = planned_nodes(plan_cluster(snapshot(objects), CATALOG).plan)
    owners = [obj for obj in objects if obj["kind"] == "Deployment"]
    control_plane.load(nodes + agents_on(nodes, objects))

    assert refused(control_plane, [pod_of(o, n) for o in owners for n in range(o["spec"]["replicas"])]) == []


def test_patched_workloads_fill_their_dedicated_groups_to_the_last_gpu(control_plane):
    objects = flatten(training_cluster())
    cluster = snapshot(objects)
    plan = plan_cluster(cluster, CATALOG, Options(headroom=0, dedicate=True)).plan
    nodes = planned_nodes(plan)
    workloads = [obj for obj in objects if obj["kind"] in ("Deployment", "DaemonSet")]
    control_plane.load(nodes + workloads + agents_on(nodes, objects))
    for change in workload_patches(plan, cluster):
        kind, body = patch(change)
        control_plane.kubectl(
            "patch", change.target.kind, change.target.name, "--type", kind, "-p", json.dumps(body)
        )
    owners = control_plane.get("/apis/apps/v1/namespaces/default/deployments")["items"]
    pods = [pod_of(owner, number) for owner in owners for number in range(owner["spec"]["replicas"])]

    assert len(pods) == 26
    assert refused(control_plane, pods) == []
