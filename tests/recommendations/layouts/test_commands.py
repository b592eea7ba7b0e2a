import json

import pytest
from django.core.management import CommandError, call_command

from tests.builders import as_list, deployment, node


@pytest.fixture
def dump(tmp_path):
    objects = as_list(
        node("a"),
        node("c", pool="cas", labels={"workload.sas.com/class": "cas"}),
        deployment("cas", on="c", nodeSelector={"workload.sas.com/class": "cas"}),
    )
    (tmp_path / "dump.json").write_text(json.dumps(objects))
    return tmp_path / "dump.json"


def test_a_started_plan_changes_nothing(dump, tmp_path, capsys, guardrails):
    call_command("placement", "start", str(dump))
    (tmp_path / "plan.yaml").write_text(capsys.readouterr().out)
    status, preview = guardrails("placement", "preview", "--plan", tmp_path / "plan.yaml", dump)
    assert (status, preview["summary"]) == (
        0,
        "1 of 1 pod would land as planned. The patches change 0 workloads.",
    )


def test_lint_fails_at_the_chosen_level(dump, guardrails):
    status, result = guardrails("placement", "lint", dump)
    assert (status, [problem["lint"] for problem in result["problems"]]) == (0, ["untainted-pool"])
    assert guardrails("placement", "lint", dump, "--fail-on", "warning")[0] == 1


def test_the_example_is_clean_without_a_cluster(examples, guardrails):
    assert guardrails("placement", "lint", "--plan", examples / "two-environments/plan.yaml") == (
        0,
        {"problems": []},
    )


def test_nothing_is_written_for_a_plan_that_cannot_be_realised(tmp_path, guardrails):
    (tmp_path / "plan.yaml").write_text("pools: [{name: a, labels: {environment: [prod, uat]}}]")
    assert (
        guardrails("placement", "generate", "--plan", tmp_path / "plan.yaml", "--out", tmp_path / "out")[0]
        == 1
    )
    assert not (tmp_path / "out").exists()


def test_partition_patches_include_the_plan(dump, tmp_path, guardrails):
    plan, partitions = tmp_path / "plan.yaml", tmp_path / "partitions.yaml"
    plan.write_text("pools: [{name: cas, labels: {tier: big}}]\nrules: [{names: cas, pool: cas}]")
    partitions.write_text("partitions: [{name: own, pools: [cas]}]")
    guardrails("partitions", dump, "--partitions", partitions, "--plan", plan, "--out", tmp_path)
    patch = (tmp_path / "partitions-default.yaml").read_text()
    assert "key: tier" in patch
    assert "value: partition-own" in patch


def test_a_missing_plan_is_bad_input(dump):
    with pytest.raises(CommandError, match=r"nowhere\.yaml: No such file") as raised:
        call_command("scan", str(dump), "--plan", "nowhere.yaml")
    assert raised.value.returncode == 2


def test_a_preview_without_pods_says_that_it_takes_the_nodes_to_be_empty(examples, guardrails):
    site = examples / "two-environments"
    _, preview = guardrails("placement", "preview", site / "nodes.yaml", "--plan", site / "plan.yaml")
    assert preview["notes"] == ["No pods were supplied, so the nodes are taken to be empty."]
