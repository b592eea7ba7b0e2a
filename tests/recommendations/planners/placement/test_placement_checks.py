from monitoring.checks.base import Observation, Settings
from recommendations.planners.placement import daemonsets, drift
from recommendations.planners.placement.plan import Plan, read_plan
from tests.builders import NOW, daemonset, deployment, node, snapshot, toleration

CLASS = "workload.sas.com/class"
NODES = [node("a"), node("c", pool="cas", labels={CLASS: "cas"}, taints=[f"{CLASS}=cas"])]
TOLERANT = {"tolerations": [toleration(f"{CLASS}=cas")]}
PLAN = f"""
pools: [{{name: cas, labels: {{{CLASS}: cas}}, taints: [{CLASS}=cas]}}]
rules: [{{names: cas, pool: cas}}]
"""


def judged(check, *objects, plan=None, **options):
    facts = {Plan: read_plan(plan, "plan")} if plan else {}
    return check.run(Observation(snapshot(*objects, **options), NOW, facts), Settings())


def drifted(*objects, plan=None):
    findings = judged(drift.CHECK, NODES, *objects, plan=plan).findings
    return {(finding.subject.name, finding.subject.aspect): finding.message for finding in findings}


def preferring(key, value):
    term = {"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]}
    rules = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "preference": term}]}
    return {"affinity": {"nodeAffinity": rules}}


def test_a_plan_finds_pods_off_their_pool_and_strangers():
    objects = deployment("cas", on="ac", **TOLERANT), deployment("guest", on="c", **TOLERANT)
    assert drifted(*objects) == {}
    assert drifted(*objects, daemonset("agent", on="c"), plan=PLAN) == {
        ("cas", "off-pool"): "1 of 2 pods runs on general, though the plan requires cas.",
        ("guest", "stranger"): "1 of 1 pod runs on cas, which the plan dedicates to other workloads.",
    }


def test_without_a_plan_pods_are_held_to_their_own_specs():
    assert set(
        drifted(
            deployment("drifter", on="a", **preferring(CLASS, "cas")),
            deployment("early", on="c"),
            deployment("relabelled", on="a", nodeSelector={"disk": "ssd"}),
            deployment("likes-a-zone", on="a", **preferring("zone", "b")),
            deployment("has-no-such-pool", on="a", **preferring(CLASS, "compute")),
        )
    ) == {("drifter", "off-pool"), ("early", "stranger"), ("relabelled", "relabelled")}


def test_a_node_without_its_pools_marks_is_reported():
    assert list(drifted(node("new", pool="cas"), plan=PLAN)) == [("cas", "nodes")]


def test_unknown_nodes_are_not_judged():
    for check in (drift.CHECK, daemonsets.CHECK):
        assert not judged(check, daemonset("agent", on="a"), forbidden=["Node"]).judged


def test_only_a_lasting_taint_on_a_selected_worker_shuts_an_agent_out():
    role = "node-role.kubernetes.io/control-plane"
    others = (
        node("m", labels={role: ""}, taints=[role]),
        node("down", taints=["node.kubernetes.io/unreachable"]),
    )
    agents = [
        daemonset("logs", on="ac"),
        daemonset("tolerant", **TOLERANT),
        daemonset("choosy", nodeSelector={"eks.amazonaws.com/nodegroup": "general"}),
    ]
    (finding,) = judged(daemonsets.CHECK, NODES, others, agents).findings
    assert (finding.subject.name, finding.numbers["nodes"]) == ("logs", ["c"])
    assert "still runs on 1" in finding.message
