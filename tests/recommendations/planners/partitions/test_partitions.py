import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from monitoring.checks.base import Observation, Settings
from monitoring.errors import InputError
from recommendations.planners.partitions import checks
from recommendations.planners.partitions.planner import account
from recommendations.planners.partitions.scheme import KEY, Partitioning, read_scheme
from recommendations.planners.placement.plan import read_plan
from recommendations.scheduler.policies import DEFAULT_POLICIES
from tests.builders import NOW, daemonset, deployment, namespace, node, snapshot

SCHEME = """
partitions:
  - {name: batch, pools: [batch], exclusive: no, shares: {etl: 50%, ml: 25}}
  - {name: vault, nodes: [v]}
"""
TENANTS = {"etl": "etl", "etl-test": "etl", "ml": "ml", "web": "web"}
PARTITIONING = Partitioning(read_scheme(SCHEME, "partitions"), TENANTS)
NODES = [node("d"), node("b", pool="batch", cpu="8", taints=["old=taint"]), node("v", pool="vault")]
OLD = {"tolerations": [{"key": "old", "operator": "Exists"}]}
OWNER = {"nodeSelector": {"eks.amazonaws.com/nodegroup": "batch"}, **OLD}


def accounted(*objects):
    return account(snapshot(NODES, *objects), PARTITIONING, DEFAULT_POLICIES)


def messages(check, *objects):
    observation = Observation(snapshot(NODES, *objects), NOW, {Partitioning: PARTITIONING})
    return [finding.message for finding in check.run(observation, Settings()).findings]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("partitions: [{name: a, pools: x, shares: {t: 60, u: 40.5}}]", r"100.5%.*t 60% \+ u 40.5%"),
        ("partitions: [{name: a, pools: x, shares: {t: nan}}]", "Expected `float` >= 0"),
        ("partitions: [{name: a, pools: x, shares: {t: 60, t: 70}}]", "t is given twice"),
        ("attributes: [{labels: {disk: ssd}, pools: x, shares: {t: 1}}]", "never of attributes"),
        ("partitions: [{name: a}]", "say which nodes"),
        ("partitions: [{name: default, pools: x}]", "lists none"),
    ],
)
def test_impossible_schemes_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_scheme(text, "partitions")


def test_nothing_is_generated_once_a_new_node_makes_partitions_overlap():
    report, files = account(snapshot(node("v", pool="batch")), PARTITIONING, DEFAULT_POLICIES)
    assert files == {}
    assert "batch and vault overlap on v" in report.notes[0]


def test_share_used_lent_and_borrowed():
    report, _ = accounted(
        deployment("load", namespace="etl", on="b", cpu="1", **OWNER),
        deployment("shop", namespace="web", on="bb", cpu="2250m", **OLD),
    )
    rows = {
        x.tenant: [part["cpu"] for part in (x.share, x.used, x.lent, x.borrowed)] for x in report.holdings
    }
    # 2 cores are nobody's, so 2.5 come out of the unused 3 and 2.
    assert rows == {"etl": [4000, 1000, 1500, 0], "ml": [2000, 0, 1000, 0], "web": [0, 0, 0, 4500]}
    batch = report.partitions[0]
    assert (batch.idle["cpu"], batch.lending.pods) == (2500, 1)
    assert [borrower.goes_to for borrower in report.preempted] == ["d", ""]


def test_a_pod_that_asks_for_another_partition_never_borrows():
    waiting = deployment("secret", on=[None] * 3, cpu="3", nodeSelector={KEY: "vault"})
    assert [x.lending.pods for x in accounted(waiting)[0].partitions[:2]] == [0, 0]


def test_the_generated_objects():
    _, files = accounted(
        deployment("load", namespace="etl", on="b", **OWNER),
        deployment("squatter", namespace="web", on="b", **OWNER),
        daemonset("agent", namespace="monitoring", on="d"),
    )
    assert f"nodes b {KEY}=batch:PreferNoSchedule old:NoSchedule-\n" in files["nodes.sh"]
    assert f"nodes v {KEY}=vault:NoSchedule\n" in files["nodes.sh"]
    assert "value: partition-batch" in files["partitions-etl.yaml"]
    assert "value: vault" in files["partitions-monitoring.yaml"]
    assert "partitions-web.yaml" not in files


@given(st.integers(1, 6000), st.integers(1, 6000))
def test_a_tenants_quotas_add_up_to_its_share(first, second):
    owners = [
        deployment("load", namespace=name, on="b", cpu=f"{cpu}m", **OWNER)
        for name, cpu in (("etl", first), ("etl-test", second))
    ]
    quotas = yaml.safe_load_all(accounted(owners, namespace("web"))[1]["quotas.yaml"])
    hard = {quota["metadata"]["namespace"]: quota["spec"]["hard"] for quota in quotas}
    granted = [int(hard[name]["requests.cpu"].removesuffix("m")) for name in ("etl", "etl-test")]
    assert 3998 <= sum(granted) <= 4000
    assert first + second > 4000 or (granted[0] >= first and granted[1] >= second)
    assert hard["web"] == {"pods": "0"}


def test_a_partition_scaled_to_zero_does_not_refuse_its_owners():
    _, files = account(
        snapshot(node("d"), namespace("etl"), namespace("web")), PARTITIONING, DEFAULT_POLICIES
    )
    assert [quota["metadata"]["namespace"] for quota in yaml.safe_load_all(files["quotas.yaml"])] == ["web"]


def test_an_owner_that_is_not_running_gets_a_quota_with_its_patch():
    running = deployment("load", namespace="etl", on="b", **OWNER)
    _, files = accounted(running, deployment("idle", namespace="etl-test", replicas=0, **OWNER))
    hard = {q["metadata"]["namespace"]: q["spec"]["hard"] for q in yaml.safe_load_all(files["quotas.yaml"])}
    assert "value: partition-batch" in files["partitions-etl-test.yaml"]
    assert "requests.cpu" in hard["etl-test"]


def test_an_agent_that_owners_can_preempt_is_named():
    report, _ = accounted(daemonset("agent", on="b", **OLD))
    assert any("owners of batch can preempt agent" in note for note in report.notes)


def over_plan(plan, *objects):
    report, files = account(
        snapshot(NODES, *objects), PARTITIONING, DEFAULT_POLICIES, read_plan(plan, "plan")
    )
    return " ".join(report.notes), files


def test_the_patch_of_a_workload_that_the_plan_moves_into_a_partition_holds_both_changes():
    plan = """
    pools: [{name: safe, nodes: [v], labels: {tier: safe}, taints: [tier=safe]}]
    rules: [{names: web, pool: safe}]
    everywhere: [{names: agent}]
    """
    notes, files = over_plan(plan, deployment("web", on="d"), daemonset("agent", on="d"))
    agent, web = (
        transformer["patch"] for transformer in yaml.safe_load_all(files["partitions-default.yaml"])
    )
    assert [patch.count(f"key: {key}\n") for patch in (agent, web) for key in ("tier", KEY)] == [1, 1, 2, 2]
    assert "after placement-*.yaml" in notes
    assert "Pending" not in notes


def test_a_workload_that_the_plan_moves_out_of_a_partition_is_not_pulled_back():
    plan = "pools: [{name: general, labels: {tier: open}}]\nrules: [{names: load, pool: general}]"
    assert (
        "partitions-etl.yaml" not in over_plan(plan, deployment("load", namespace="etl", on="b", **OWNER))[1]
    )


def test_a_plan_that_contradicts_the_partitions_is_named():
    plan = """
    pools: [{name: general, labels: {tier: open}}, {name: batch, taints: [old=taint]}]
    rules: [{names: web, pool: general}]
    """
    notes, _ = over_plan(plan, deployment("web", nodeSelector={KEY: "vault"}))
    assert "default/web would stay Pending" in notes
    assert "taints batch, which stops batch from lending" in notes


def test_a_tenant_over_its_share_is_found_but_borrowing_does_not_count():
    borrowing = deployment("extra", namespace="etl", on="b", cpu="5", **OLD)
    over = deployment("train", namespace="ml", on="b", cpu="3", **OWNER)
    assert messages(checks.OVER_SHARE, borrowing, over) == [
        "ml is over its 25% share of batch: CPU 3 cores of 2 cores."
    ]


@pytest.mark.parametrize(("cpu", "found"), [("1", False), ("3", True), ("9", False)])
def test_an_owner_is_kept_waiting_only_if_the_borrowers_room_would_do(cpu, found):
    borrower = deployment("shop", namespace="web", on="b", cpu="6", **OLD)
    owner = deployment("load", namespace="etl", on=[None], cpu=cpu, **OWNER)
    assert bool(messages(checks.OWNER_PENDING, borrower, owner)) is found
