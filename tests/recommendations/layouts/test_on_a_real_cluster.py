"""The generated files go through kubectl, kustomize, the controllers and kube-scheduler."""

import shutil
from collections import Counter

import pytest
import yaml

from tests import builders
from tests.services.kube_api import ApiError
from tests.services.processes import wait_until

CAS = builders.custom_kind("viya.sas.com/v1alpha1", "CASDeployment")
ENVIRONMENTS = ("prod", "discovery")
SCORING = "sas-microanalytic-score"


@pytest.fixture
def site(control_plane, examples):
    """The shipped example, with its nodes in the cluster and its manifests built to built.yaml."""
    folder = examples / "two-environments"
    namespaces = [builders.namespace(name) for name in (*ENVIRONMENTS, "monitoring")]
    control_plane.load([CAS, *namespaces, *yaml.safe_load_all((folder / "nodes.yaml").read_text())])
    control_plane.start_scheduler()
    control_plane.start_controllers("deployment,replicaset,daemonset")
    (folder / "built.yaml").write_text(control_plane.kubectl("kustomize", folder))
    return folder


def add_transformers(out, overlay_of):
    for name in yaml.safe_load((out / "kustomization-entry.yaml").read_text())["transformers"]:
        overlay = overlay_of(name.removesuffix(".yaml").partition("-")[2])
        shutil.copy(out / name, overlay)
        with (overlay / "kustomization.yaml").open("a") as kustomization:
            kustomization.write(f"transformers: [{name}]\n")


def deploy(plane, folder):
    plane.kubectl("apply", "--filename", "-", stdin=plane.kubectl("kustomize", folder))

    def rolled_out():
        plane.act_as_kubelets()
        owners = plane.get("/apis/apps/v1/deployments")["items"]
        return (
            all(
                owner["status"].get("observedGeneration") == owner["metadata"]["generation"]
                and {
                    owner["status"].get(count, 0)
                    for count in ("replicas", "updatedReplicas", "readyReplicas")
                }
                == {owner["spec"]["replicas"]}
                for owner in owners
            )
            and not plane.act_as_kubelets()
        )

    wait_until(rolled_out, "the rollout")


def act_as_cas_operator(plane):
    for owner in plane.get("/apis/viya.sas.com/v1alpha1/casdeployments")["items"]:
        template = owner["spec"]["controllerTemplate"]
        about = {"labels": template["metadata"]["labels"], "owner": owner, "spec": template["spec"]}
        plane.create(
            builders.manifest("v1", "Pod", "cas-controller", owner["metadata"]["namespace"], **about)
        )
    assert plane.wait_for_scheduling() == []


def pools_of(plane, app):
    pods = [pod for pod in plane.pods() if pod["metadata"]["labels"]["app"] == app]
    return Counter(
        (pod["metadata"]["namespace"], pod["spec"].get("nodeName", "--").split("-")[1]) for pod in pods
    )


def found(guardrails, check, *arguments):
    return [finding for finding in guardrails("scan", *arguments)[1]["findings"] if finding["check"] == check]


def test_every_pod_of_the_example_lands_as_planned(control_plane, site, guardrails, run_script):
    live = ("--kubeconfig", control_plane.kubeconfig, "--plan", site / "plan.yaml")
    deploy(control_plane, site)
    assert {finding["name"] for finding in found(guardrails, "placement-drift", *live)} >= {
        "realtime",
        "casprod",
    }
    assert [finding["name"] for finding in found(guardrails, "daemonset-excluded", *live)] == ["log-shipper"]

    planning = (*live, "--manifests", site / "built.yaml")
    _, preview = guardrails("placement", "preview", *planning)
    status, generated = guardrails("placement", "generate", *planning, "--out", site / "out")
    assert (status, generated["problems"]) == (0, [])
    run_script(site / "out" / "nodes.sh")
    add_transformers(site / "out", lambda namespace: site / namespace)
    deploy(control_plane, site)
    act_as_cas_operator(control_plane)
    wait_until(lambda: pools_of(control_plane, "log-shipper").total() == 8, "an agent for every node")
    assert control_plane.wait_for_scheduling() == []

    assert pools_of(control_plane, "sas-cas-server") == {(name, f"cas{name}"): 1 for name in ENVIRONMENTS}
    assert pools_of(control_plane, SCORING) == {(name, "realtime"): 2 for name in ENVIRONMENTS}
    assert pools_of(control_plane, "sas-logon-app") == {(name, "stateless"): 2 for name in ENVIRONMENTS}
    assert preview["summary"].startswith("10 of 10 pods would land as planned")
    assert found(guardrails, "placement-drift", *live) + found(guardrails, "daemonset-excluded", *live) == []
    spec = control_plane.get(f"/apis/apps/v1/namespaces/prod/deployments/{SCORING}")["spec"]["template"][
        "spec"
    ]
    assert [toleration["key"] for toleration in spec["tolerations"]] == ["workload/class"]
    assert "podAntiAffinity" in spec["affinity"]

    # Generated again from the patched cluster, the patches must not vanish or change.
    guardrails("placement", "generate", *live, "--manifests", site / "built.yaml", "--out", site / "again")
    for name in ("placement-prod.yaml", "placement-monitoring.yaml"):
        assert (site / "again" / name).read_text() == (site / "out" / name).read_text()
    assert "kubectl" not in (site / "again" / "nodes.sh").read_text()


def test_drift_from_a_full_preferred_pool_is_predicted_and_then_reported(
    control_plane, site, guardrails, run_script
):
    plan, workloads = site / "plan.yaml", site / "base" / "workloads.yaml"
    plan.write_text(plan.read_text().replace("pool: realtime}", "pool: realtime, mode: preferred}"))
    workloads.write_text(workloads.read_text().replace("replicas: 2", "replicas: 3", 1))
    (site / "built.yaml").write_text(control_plane.kubectl("kustomize", site))
    live = ("--kubeconfig", control_plane.kubeconfig, "--plan", plan)
    planning = (*live, "--manifests", site / "built.yaml")

    landings = [
        x for x in guardrails("placement", "preview", *planning)[1]["landings"] if x["name"] == SCORING
    ]
    _, generated = guardrails("placement", "generate", *planning, "--out", site / "out")
    assert [problem["lint"] for problem in generated["problems"]] == ["can-drift"]
    assert sum((Counter(x["lands"]) for x in landings), Counter()) == {"realtime": 4, "general": 2}
    assert [x["could_drift_to"] for x in landings] == [["general"], ["general"]]

    run_script(site / "out" / "nodes.sh")
    add_transformers(site / "out", lambda namespace: site / namespace)
    deploy(control_plane, site)
    drift = found(guardrails, "placement-drift", *live)
    assert Counter(pool for _, pool in pools_of(control_plane, SCORING).elements()) == {
        "realtime": 4,
        "general": 2,
    }
    assert {(finding["name"], finding["aspect"]) for finding in drift} == {(SCORING, "off-pool")}
    assert (
        sum(finding["numbers"]["pods_count"] for finding in drift)
        == sum(x["drifting"] for x in landings)
        == 2
    )


def test_a_borrower_runs_on_idle_room_until_the_owner_asks(control_plane, examples, guardrails, run_script):
    plane, out, overlay = control_plane, examples / "out", examples / "etl"
    owner = builders.deployment("load", namespace="etl", replicas=0, cpu="2")[0]
    owner["metadata"] = {"name": "load", "namespace": "etl"}
    overlay.mkdir()
    (overlay / "load.yaml").write_text(yaml.safe_dump(owner))
    (overlay / "kustomization.yaml").write_text("resources: [load.yaml]\n")
    nodes = [builders.node(f"node-{pool}", pool=pool) for pool in ("general", "gpu", "batch")]
    plane.load([*nodes, builders.namespace("guests"), builders.namespace("research"), owner])
    live = ("--kubeconfig", plane.kubeconfig, "--partitions", examples / "partitions.yaml")
    assert guardrails("partitions", *live, "--out", out)[0] == 0
    plane.kubectl("apply", "--filename", out / "priority-classes.yaml", "--filename", out / "quotas.yaml")
    run_script(out / "nodes.sh")
    add_transformers(out, lambda namespace: overlay)
    plane.start_scheduler()
    plane.start_controllers("deployment,replicaset,resourcequota")
    deploy(plane, overlay)

    plane.load(builders.deployment("guest", namespace="guests", replicas=5, cpu="2"))
    wait_until(lambda: len(plane.pods("guests")) == 5, "the borrowers")
    plane.wait_for_scheduling()
    plane.act_as_kubelets()
    assert pools_of(plane, "guest") == {("guests", "general"): 2, ("guests", "batch"): 2, ("guests", ""): 1}
    report = guardrails("partitions", *live)[1]
    assert {x["name"]: x["lending"] and x["lending"]["pods"] for x in report["partitions"]} == {
        "training": 1,
        "batch": 2,
        "default": None,
    }

    def quotas_are_counted():
        return all(quota["status"].get("used") for quota in plane.get("/api/v1/resourcequotas")["items"])

    wait_until(quotas_are_counted, "the quotas")
    plane.patch("/apis/apps/v1/namespaces/etl/deployments/load", {"spec": {"replicas": 2}})

    def owners_are_back():
        plane.act_as_kubelets()
        return pools_of(plane, "load") == {("etl", "batch"): 2} and len(plane.pods("guests")) == 5

    before = {pod["metadata"]["name"] for pod in plane.pods("guests")}
    wait_until(owners_are_back, "the owners")
    assert len(plane.wait_for_scheduling()) == 3
    assert pools_of(plane, "guest") == {("guests", "general"): 2, ("guests", ""): 3}
    preempted = before - {pod["metadata"]["name"] for pod in plane.pods("guests")}
    assert preempted == {borrower["pod"] for borrower in report["preempted"]}

    for namespace in ("etl", "guests"):  # over its share, and without one
        with pytest.raises(ApiError, match="exceeded quota: partition-batch"):
            plane.create(builders.pod("more", namespace=namespace, priorityClassName="partition-batch"))
