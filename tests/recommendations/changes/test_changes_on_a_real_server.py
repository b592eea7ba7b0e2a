"""Every form of a change does the same on a real API server, and its undo puts things back."""

import os
import subprocess
from datetime import timedelta

import pytest
import yaml

from monitoring.kube.resources import MIB
from monitoring.sources.connection import from_kubeconfig_file
from monitoring.sources.live import read_cluster
from monitoring.sources.transport import Transport
from monitoring.usage.history import History
from recommendations.changes.change import Change, Target, combine
from recommendations.changes.exports import git_patch, kubectl_commands
from recommendations.changes.writes import write
from recommendations.planners.rightsize.demand import evidence_of
from recommendations.planners.rightsize.planner import Inputs, rightsize
from recommendations.planners.stagger.plan import PileUpSettings
from recommendations.planners.stagger.planner import stagger
from tests.builders import NOW, container, cronjob, custom_kind, deployment, manifest, pod_spec
from tests.recommendations.usage_days import rollups, series
from tests.services.kube_api import collection_path
from tests.services.processes import find_program

TIMEOUT = timedelta(seconds=60)
CONTAINERS = {
    "initContainers": [container("migrate"), container("proxy", cpu="1", restartPolicy="Always")],
    "containers": [
        {"name": "bare", "image": "example.test/app:1"},
        container(cpu="2", memory_limit="1Gi", gpu=1),
    ],
}
ROLLOUTS = custom_kind("argoproj.io/v1alpha1", "Rollout")
ROLLOUT = manifest(
    "argoproj.io/v1alpha1", "Rollout", "web", "default", spec={"template": {"spec": pod_spec(**CONTAINERS)}}
)


def read(plane):
    return read_cluster(from_kubeconfig_file(plane.kubeconfig), timeout=TIMEOUT)


def advice_on(plane, kind):
    evidence = evidence_of(History.of(rollups()))
    usage = {series(container=name, kind=kind): evidence for name in ("proxy", "bare", "main")}
    return list(rightsize(Inputs(read(plane), usage, lambda _: {})))


def send(plane, change):
    target, request = change.target, write(change)
    path = collection_path(target.api_version, target.kind, target.namespace)
    with Transport(from_kubeconfig_file(plane.kubeconfig), TIMEOUT) as transport:
        path = path if change.creates else f"{path}/{target.name}"
        return transport.request(request.method, path, body=request.body, content_type=request.content_type)


def by_write(plane, changes):
    for change in combine(changes):
        reply = send(plane, change)
        assert reply.ok, reply.message


def by_shell(plane, changes):
    folder = os.path.dirname(find_program("kubectl", "install it"))
    settings = {
        "KUBECONFIG": str(plane.kubeconfig),
        "HOME": str(plane.folder),
        "PATH": f"{folder}:{os.defpath}",
    }
    subprocess.run(["sh", "-ec", kubectl_commands(changes)], env=settings, check=True, capture_output=True)


def by_patch_file(plane, changes):
    header = yaml.safe_load(git_patch(changes))
    (plane.folder / "patch.yaml").write_text(git_patch(changes))
    plane.kubectl(
        "patch", header["kind"], header["metadata"]["name"], "--patch-file", plane.folder / "patch.yaml"
    )


@pytest.mark.parametrize(
    ("kind", "objects", "apply"),
    [
        ("Deployment", deployment("web", **CONTAINERS), by_write),
        ("Deployment", deployment("web", **CONTAINERS), by_shell),
        ("CronJob", [cronjob("web", **CONTAINERS)], by_patch_file),
        ("Rollout", [ROLLOUTS, ROLLOUT], by_write),
        ("Rollout", [ROLLOUTS, ROLLOUT], by_shell),
    ],
)
def test_right_sizing_is_applied_and_undone(control_plane, kind, objects, apply):
    control_plane.load(objects)
    (before,) = read(control_plane).workloads
    changes = [advice.advised.change for advice in advice_on(control_plane, kind)]
    apply(control_plane, changes)
    assert [advice.is_met for advice in advice_on(control_plane, kind)] == [True] * 3
    main = read(control_plane).workloads[0].template.spec.containers[-1]
    assert main.requests == {"cpu": 118, "memory": 212 * MIB, "nvidia.com/gpu": 1}
    apply(control_plane, [change.undo() for change in changes])
    assert read(control_plane).workloads[0].template == before.template


def test_a_write_leaves_a_recreated_object_alone(control_plane):
    control_plane.load(deployment("web", **CONTAINERS))
    change = advice_on(control_plane, "Deployment")[0].advised.change
    control_plane.delete("/apis/apps/v1/namespaces/default/deployments/web")
    control_plane.load(deployment("web", **CONTAINERS))
    assert send(control_plane, change).status in (409, 422)
    assert not advice_on(control_plane, "Deployment")[0].is_met


@pytest.mark.parametrize("apply", [by_write, by_shell])
def test_an_object_is_created_and_removed(control_plane, apply):
    change = Change.creating(
        Target("v1", "ResourceQuota", "team", "default"), {"spec": {"hard": {"pods": "5"}}}
    )
    apply(control_plane, [change])
    assert [quota.hard for quota in read(control_plane).quotas] == [{"pods": 5}]
    apply(control_plane, [change.undo()])
    assert read(control_plane).quotas == ()


def test_the_server_accepts_staggered_schedules(control_plane):
    control_plane.load([cronjob(name, "*/15 * * * *", time_zone="Europe/Berlin") for name in "abc"])
    by_shell(control_plane, stagger(read(control_plane), NOW, PileUpSettings()).changes)
    schedules = {workload.schedule.cron for workload in read(control_plane).workloads}
    assert schedules == {"*/15 * * * *", "5-59/15 * * * *", "10-59/15 * * * *"}
