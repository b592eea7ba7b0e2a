import pytest

from recommendations.planners.placement.plan import read_plan
from recommendations.planners.placement.planner import review
from recommendations.scheduler.policies import DEFAULT_POLICIES
from tests.builders import daemonset, deployment, node, snapshot, toleration

GOOD = "{name: fast, size: 1, labels: {tier: fast}, taints: [tier=fast]}"
RULE = "rules: [{names: web, pool: fast}]"


def reviewed(text, *objects, **options):
    return review(snapshot(*objects, **options), text and read_plan(text, "plan"), DEFAULT_POLICIES)[0]


def lints(text, *objects):
    return {problem.lint: f"{problem.message} {problem.fix}" for problem in reviewed(text, *objects).problems}


@pytest.mark.parametrize(
    ("text", "lint", "words"),
    [
        (
            f"pools: [{GOOD}]\nrules: [{{names: web, pool: fast, mode: preferred}}]",
            "can-drift",
            "untainted general",
        ),
        ("pools: [{name: a, dedicated: yes}]", "untainted-pool", "any pod can land"),
        (f"pools: [{GOOD.replace('size: 1', 'size: 0')}]\n{RULE}", "no-node", "tier=fast"),
        ("pools: [{name: general, taints: [x=y1]}]", "missing-toleration", "x=y1:NoSchedule"),
        ("pools: [{name: a, taints: [x, z]}]", "extra-taints", "2 taints"),
        ("pools: [{name: a, labels: {environment: [prod, uat]}}]", "unstackable-labels", "`environment/uat`"),
        (
            "pools: [{name: a, labels: {environment: prod, environment: uat}}]",
            "unstackable-labels",
            "environment/prod",
        ),
        (
            "pools: [{name: x, nodes: a, labels: {env: prod}}, {name: z, nodes: a, labels: {env: uat}}]",
            "unstackable-labels",
            "`env/prod` and `env/uat`",
        ),
        ("pools: [{name: a, labels: {environment/prod: yes}}]", "yaml-typed-value", "reads yes"),
        ("pools: [{name: a, taints: [v=1.10]}]", "yaml-typed-value", "reads 1.10"),
        ("pools: [{name: a, taints: [workload.sas.com/class=mas]}]", "vendor-prefix", "workload/class=mas"),
        ("provider: AKS\npools: [{name: cas-discovery}]", "pool-name", "`casdiscovery`"),
        ("provider: aks\npools: [{name: casdiscovery1}]", "pool-name", "at most 12"),
        (f"pools: [{{name: fast}}]\n{RULE}", "unlabelled-pool", "no label"),
        (
            f"pools: [{GOOD}, {GOOD.replace('name: fast', 'name: twin')}]\n{RULE}",
            "ambiguous-pool",
            "also on twin",
        ),
        (f"pools: [{GOOD}]\nrules: [{{names: wbe, pool: fast}}]", "unused-rule", "wbe"),
    ],
)
def test_each_fault_of_a_plan(text, lint, words):
    found = lints(text, node("a"), deployment("web", on="a"))
    assert list(found) == [lint]
    assert words in found[lint]


def test_a_new_taint_shuts_out_an_agent_unless_it_is_listed():
    objects = node("a"), deployment("web"), daemonset("agent", on="a")
    assert list(lints(f"pools: [{GOOD}]\n{RULE}", *objects)) == ["daemonset-excluded"]
    assert lints(f"pools: [{GOOD}]\n{RULE}\neverywhere: [{{names: agent}}]", *objects) == {}


def test_a_live_cluster_is_linted_without_a_plan():
    cas = node("c", pool="cas", labels={"role": "cas", "environment": "prod"}, taints=["role=cas", "more"])
    uat = deployment("uat", nodeSelector={"role": "cas", "environment": "uat"})
    found = lints(None, node("a"), cas, uat, deployment("prod", nodeSelector={"role": "cas"}))
    assert set(found) == {"extra-taints", "no-node", "missing-toleration"}
    assert "`environment/prod` and `environment/uat`" in found["no-node"]


def landings(text, *objects):
    return {landing.name: landing for landing in reviewed(text, *objects).preview.landings}


def test_a_new_pool_is_modelled_on_its_type_and_pays_for_its_agents():
    plan = f"pools: [{GOOD.replace('size: 1', 'size: 2, instance_type: m')}]\n{RULE}"
    agent = daemonset("agent", on="a", cpu="500m", tolerations=[{"operator": "Exists"}])
    web = landings(plan, node("a", instance_type="m"), agent, deployment("web", on="aaa", cpu="2"))["web"]
    assert (web.lands, web.pending) == ({"fast": 2}, 1)
    assert "not enough cpu" in web.note


def test_a_pool_of_unknown_size_gives_no_prediction_until_it_is_described():
    objects = node("a"), deployment("web", on="aa", cpu="1")
    assert landings(f"pools: [{GOOD}]\n{RULE}", *objects)["web"].where == "2 unknown"
    sized = GOOD.replace("size: 1", "size: 1, cpu: 1.5, memory: 8Gi")
    assert landings(f"pools: [{sized}]\n{RULE}", *objects)["web"].where == "1 fast, 1 Pending"


def test_a_workload_without_a_rule_shows_when_the_plan_displaces_it():
    objects = node("a"), node("b"), deployment("x", on="aa", cpu="2"), deployment("z", on="b", cpu="2")
    stays = deployment("stays", on="a", cpu=None, tolerations=[toleration("x")])
    assert {
        name: x.where for name, x in landings("pools: [{name: general, size: 1}]", *objects, stays).items()
    } == {"z": "1 Pending"}


def test_there_is_no_preview_of_a_cluster_that_cannot_be_seen():
    result = reviewed(f"pools: [{GOOD}]", node("a"), forbidden=["Pod"])
    assert result.preview.summary.startswith("No preview")
    assert result.summary.startswith("What is out of place is unknown")


def test_a_full_pool_may_stall_the_rollout_of_what_is_already_on_it():
    plan = "pools: [{name: general, labels: {tier: fast}}]\nrules: [{names: web, pool: general}]"
    assert "may stall" in landings(plan, node("a"), deployment("web", on="aa", cpu="2"))["web"].note
    assert landings(plan, node("a"), deployment("web", on="aa", cpu="1"))["web"].note == ""
