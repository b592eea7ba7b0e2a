import json
import shlex

import msgspec
import yaml

from recommendations.changes.change import Change, Edit, Item, Target
from recommendations.changes.exports import git_patch, kubectl_commands
from recommendations.changes.writes import write

DEPLOYMENT = Target("apps/v1", "Deployment", "api", "shop", "uid-1")
ROLLOUT = Target("argoproj.io/v1alpha1", "Rollout", "api", "shop", "uid-2")


def resize(target, container="app", index=0):
    path = ("spec", "containers", Item(container, index), "requests")
    return Change(target, (Edit(path, {"cpu": "1"}, {"cpu": "200m", "memory": "1Gi"}),))


def test_a_write_merges_by_name_and_is_bound_to_the_object():
    assert write(resize(DEPLOYMENT), "7") == (
        "PATCH",
        "application/strategic-merge-patch+json",
        {
            "spec": {"containers": [{"name": "app", "requests": {"cpu": "200m", "memory": "1Gi"}}]},
            "metadata": {"uid": "uid-1", "resourceVersion": "7"},
        },
    )


def test_undo_removes_what_the_change_added():
    (container,) = write(resize(DEPLOYMENT).undo()).body["spec"]["containers"]
    assert container["requests"] == {"cpu": "1", "memory": None}


def test_a_custom_resource_is_patched_by_position_after_testing_the_name():
    assert write(resize(ROLLOUT, index=1)).body == [
        {"op": "test", "path": "/metadata/uid", "value": "uid-2"},
        {"op": "test", "path": "/spec/containers/1/name", "value": "app"},
        {"op": "add", "path": "/spec/containers/1/requests", "value": {"cpu": "200m", "memory": "1Gi"}},
    ]


def test_creating_is_undone_by_deleting():
    change = Change.creating(Target("v1", "ResourceQuota", "team", "shop"), {"spec": {"hard": {"pods": "5"}}})
    assert write(change).method == "POST"
    assert yaml.safe_load(git_patch([change]))["metadata"] == {"name": "team", "namespace": "shop"}
    assert kubectl_commands([change.undo()]) == "kubectl delete --namespace=shop -- resourcequota/team\n"


def test_containers_of_one_workload_share_a_patch():
    (document,) = yaml.safe_load_all(git_patch([resize(DEPLOYMENT), resize(DEPLOYMENT, "proxy", 1)]))
    assert [container["name"] for container in document["spec"]["containers"]] == ["app", "proxy"]


def test_names_stay_text_in_commands_and_patches():
    name = "it's $(odd); `very`\n---\nodd: name"
    change = resize(Target("apps/v1", "Deployment", name, name), container=name)
    *_, namespace, _, _, body, _, resource = shlex.split(kubectl_commands([change]))
    assert (namespace, resource) == (f"--namespace={name}", f"deployment.apps/{name}")
    assert json.loads(body)["spec"]["containers"][0]["name"] == name
    assert yaml.safe_load(git_patch([change]))["metadata"]["name"] == name


def test_a_change_survives_storage():
    change = resize(ROLLOUT)
    assert msgspec.json.decode(msgspec.json.encode(change), type=Change) == change
