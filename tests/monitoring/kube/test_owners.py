from datetime import timedelta

import pytest

from monitoring.kube.workloads import Release
from tests import builders as b

TEMPLATE = {"metadata": {"labels": {"app": "x"}}, "spec": b.pod_spec(cpu="2")}


def owner(api_version, kind, name, **more):
    return b.manifest(api_version, kind, name, "default", **more)


def workloads_of_pods(*objects):
    return {pod.name: "/".join(pod.workload[1:]) for pod in b.snapshot(*objects).pods}


def test_pods_roll_up_to_their_top_owner():
    config = owner("apps.openshift.io/v1", "DeploymentConfig", "dc", spec={"selector": {"app": "x"}})
    controller, nightly = owner("v1", "ReplicationController", "old-1", owner=config), b.cronjob("nightly")
    cluster = b.snapshot(
        b.deployment("web", on=["a"]),
        [config, controller, b.pod("dc-0", owner=controller)],
        [
            nightly,
            b.job("run", on=["a"], owner=nightly, started=b.BORN, completed=b.BORN + timedelta(minutes=2)),
        ],
    )
    tops = [("CronJob", "nightly"), ("Deployment", "web"), ("DeploymentConfig", "dc")]
    assert sorted(pod.workload[1:] for pod in cluster.pods) == [w.ref[1:] for w in cluster.workloads] == tops
    assert cluster.workloads[0].schedule.run_seconds == (120,)
    assert cluster.workloads[0].template.path == "/spec/jobTemplate/spec/template"
    assert cluster.workloads[2].selector.matches({"app": "x"})
    assert not cluster.workloads[2].selector.matches({})


def test_a_rollout_takes_its_template_from_its_workload_ref():
    spec = {"workloadRef": {"kind": "Deployment", "name": "base"}, "replicas": 3}
    rollout = owner("argoproj.io/v1alpha1", "Rollout", "shop", spec=spec)
    replica_set = owner("apps/v1", "ReplicaSet", "shop-1", owner=rollout)
    base = b.deployment("base", replicas=0, cpu="2")
    cluster = b.snapshot(rollout, replica_set, b.pod("p", owner=replica_set), base)
    shop = cluster.workload_by_ref[cluster.pods[0].workload]
    assert (shop.ref.kind, shop.template_owner.name, shop.template.spec.requests["cpu"]) == (
        "Rollout",
        "base",
        2000,
    )


def test_a_namesake_with_another_uid_is_not_the_owner():
    deployment, replica_set, pod = b.deployment("web", on=["a"])
    pod["metadata"]["ownerReferences"][0]["uid"] = "an-earlier-one"
    pod["metadata"]["labels"] = {}
    assert workloads_of_pods(deployment, replica_set, pod) == {"web-0": "ReplicaSet/web-6d4b7c"}


def test_owners_missing_from_a_dump_are_inferred_only_from_their_marks():
    minute = int(b.BORN.timestamp() // 60)
    assert workloads_of_pods(
        b.deployment("web", on=["a"])[-1],
        b.pod("plain", owner=owner("apps/v1", "ReplicaSet", "by-hand")),
        b.pod("cron", owner=owner("batch/v1", "Job", f"report-{minute}")),
        b.pod("dated", owner=owner("batch/v1", "Job", "export-20261202")),
    ) == {
        "web-0": "Deployment/web",
        "plain": "ReplicaSet/by-hand",
        "cron": "CronJob/report",
        "dated": "JobGroup/export",
    }


@pytest.mark.parametrize("left_out", ["", "StatefulSet"])
def test_a_custom_resource_above_a_workload_is_its_operator(left_out):
    activity = {"notebooks.kubeflow.org/last-activity": "2027-01-01T00:00:00Z"}
    notebook = owner("kubeflow.org/v1", "Notebook", "nb", annotations=activity, spec={"template": TEMPLATE})
    owned = b.statefulset("nb", on=["a"], owner=notebook, labels={"notebook-name": "nb"})
    (workload,) = b.snapshot(notebook, [obj for obj in owned if obj["kind"] != left_out]).workloads
    assert (workload.ref.kind, workload.operator.kind, workload.annotations) == (
        "StatefulSet",
        "Notebook",
        activity,
    )


def test_a_custom_resource_that_owns_pods_is_their_workload():
    cas = owner("viya.sas.com/v1alpha1", "CASDeployment", "cas", spec={"controllerTemplate": TEMPLATE})
    assert workloads_of_pods(b.pod("p", owner=cas)) == {"p": "CASDeployment/cas"}
    (workload,) = b.snapshot(cas, b.pod("p", owner=cas)).workloads
    assert (workload.template.path, workload.template.spec.requests["cpu"]) == (
        "/spec/controllerTemplate",
        2000,
    )


def test_short_lived_names_are_grouped():
    labels = {"spark-role": "driver", "spark-app-name": "etl-1798761600"}
    driver = b.pod("driver", labels=labels)
    assert workloads_of_pods(
        [driver, b.pod("executor", owner=driver, labels={"spark-role": "executor"})],
        b.job("load-8f3a2c", on=["a"], labels={"app": "loader"}),
        b.job("to-oauth2", on=["a"]),
        b.pod("static", owner=b.node("a")),
    ) == {
        "driver": "SparkApp/etl",
        "executor": "SparkApp/etl",
        "load-8f3a2c-0": "JobGroup/loader",
        "to-oauth2-0": "Job/to-oauth2",
        "static": "Pod/static",
    }


def test_a_loop_of_owners_ends():
    first = owner("apps/v1", "ReplicaSet", "a", owner=owner("apps/v1", "ReplicaSet", "b"))
    second = owner("apps/v1", "ReplicaSet", "b", owner=first)
    cluster = b.snapshot(first, second, b.pod("p", owner=first))
    assert cluster.pods[0].workload in cluster.workload_by_ref


@pytest.mark.parametrize(
    ("marks", "release"),
    [
        (
            {"annotations": {"argocd.argoproj.io/tracking-id": "shop:apps/Deployment:a/b"}},
            Release("Argo CD", "shop"),
        ),
        ({"labels": {"helm.toolkit.fluxcd.io/name": "shop"}}, Release("Flux", "shop")),
        ({"annotations": {"meta.helm.sh/release-name": "shop"}}, Release("Helm", "shop")),
        ({"labels": {"app.kubernetes.io/instance": "shop"}}, None),
    ],
)
def test_the_tool_that_deploys_a_workload_is_recognised(marks, release):
    assert b.snapshot(b.deployment("web", **marks)).workloads[0].release == release
