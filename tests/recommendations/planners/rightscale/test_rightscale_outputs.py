"""Dedicated groups, the exports and the command."""

import json

import pytest
import yaml
from django.core.management import CommandError, call_command

from monitoring.kube.constraints import Taint
from recommendations.hcl import tfvars
from recommendations.planners.rightscale.exports import EXPORTS
from recommendations.planners.rightscale.options import Options
from recommendations.planners.rightscale.patches import workload_patches
from recommendations.planners.rightscale.plan import DEDICATED_KEY
from recommendations.planners.rightscale.planner import plan_cluster
from tests.builders import as_list, deployment, job, snapshot, toleration
from tests.recommendations.planners.rightscale.clusters import (
    CATALOG,
    PRICES,
    counts,
    on,
    plan_for,
    pool,
    training_cluster,
)

NODES = pool(6, labels={"class": "yes"}, taints=["class=yes"])
WEB = deployment("web", on=on(NODES, 21), cpu="1", tolerations=[toleration("class=yes")])


def test_a_huge_pod_among_small_ones_earns_a_second_plan_with_dedicated_groups():
    cluster = snapshot(training_cluster())
    result = plan_cluster(cluster, CATALOG, Options(headroom=0))
    second = result.dedicated

    assert not result.plan.dedicated
    assert counts(second) == {"g1.xlarge": 24, "g1.8xlarge": 2}
    assert second.hourly_cost < result.plan.hourly_cost / 2
    assert second.dedicated == {"general-1": (("default", "Deployment", "huge"),)}
    assert second.groups[1].taints == (Taint(DEDICATED_KEY, "NoSchedule", "general-1"),)
    assert [change.target.name for change in workload_patches(second, cluster)] == ["agent", "huge"]


def test_workloads_that_cannot_be_patched_keep_the_untainted_group():
    nodes = pool(9, "g1.8xlarge")
    small = deployment("small", on=on(nodes[1:], 24), cpu="2", gpu=1)

    plan = plan_for(nodes, small, job("huge", on=["general-0"], cpu="24", gpu=4), dedicate=True)

    assert plan.dedicated == {"general-1": (("default", "Deployment", "small"),)}


@pytest.fixture(scope="module")
def plan():
    return plan_for(NODES, WEB)


def test_terraform_variables(plan):
    assert " ".join(EXPORTS["terraform"](plan).split()) == (
        'node_groups = { "general-c1-2xlarge" = { pool = "general" instance_type = "c1.2xlarge" '
        'capacity_type = "ON_DEMAND" min_size = 3 max_size = 3 desired_size = 3 '
        "zones = { a = 1 b = 1 c = 1 } "
        'labels = { class = "yes" } taints = [ { key = "class" value = "yes" effect = "NoSchedule" }, ] } }'
    )


def test_text_stays_text_in_terraform():
    assert tfvars({"v": {"for": '${x} %{y} "\\b\n'}}) == 'v = {\n  "for" = "$${x} %%{y} \\"\\\\b\\n"\n}\n'


def test_karpenter_node_pools(plan):
    (node_pool,) = yaml.safe_load_all(EXPORTS["karpenter"](plan))
    template = node_pool["spec"]["template"]

    assert node_pool["spec"]["limits"] == {"cpu": "24"}
    assert template["metadata"]["labels"] == {"class": "yes"}
    assert [r["values"] for r in template["spec"]["requirements"]] == [
        ["c1.2xlarge"],
        ["a", "b", "c"],
        ["on-demand"],
    ]


def test_a_machine_set_for_each_zone(plan):
    patches = list(yaml.safe_load_all(EXPORTS["machineset"](plan)))

    assert [(p["metadata"]["name"], p["spec"]["replicas"]) for p in patches] == [
        (f"general-c1-2xlarge-{zone}", 1) for zone in "abc"
    ]
    assert patches[0]["spec"]["template"]["spec"]["providerSpec"] == {"value": {"instanceType": "c1.2xlarge"}}


@pytest.fixture
def run(tmp_path, capsys):
    def run(objects, *flags, prices=PRICES):
        (tmp_path / "dump.json").write_text(json.dumps(as_list(objects)))
        (tmp_path / "prices.csv").write_text(prices)
        call_command("rightscale", tmp_path / "dump.json", "--catalog", tmp_path / "prices.csv", *flags)
        return capsys.readouterr().out

    return run


def test_the_commands_json(run):
    document = json.loads(run(training_cluster(), "--headroom=0", "--dedicate", "--format=json"))

    assert (document["hourly_cost"], document["current_hourly_cost"]) == (18, 30)
    assert document["dedicated"] == {"general-1": ["default/huge"]}
    assert [
        (g["pool"], g["count"], sum(g["zones"].values()), g.get("dedicated")) for g in document["groups"]
    ] == [
        ("general", 24, 24, None),
        ("general", 2, 2, "general-1"),
    ]


def test_the_commands_table(run):
    text = run([NODES, WEB], "--headroom=0%", "--families=c1,m1", "--policy=binpack")

    assert text.startswith("Other nodes would save $2,803 a month (80%).")
    assert "300 of 300 random arrival orders" in text


def test_no_feasible_plan_exits_with_1_and_bad_input_with_2(run):
    with pytest.raises(SystemExit, match="1"):
        run([NODES, WEB], "--types=none")
    with pytest.raises(CommandError, match=r"prices\.csv: the header lacks") as raised:
        run([NODES, WEB], prices="a,b\n1,2\n")
    assert raised.value.returncode == 2
