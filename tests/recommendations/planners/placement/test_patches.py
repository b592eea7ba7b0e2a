import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from recommendations.planners.placement.exports import files_of
from recommendations.planners.placement.marks import barring
from recommendations.planners.placement.outcome import outcome_of
from recommendations.planners.placement.plan import read_plan
from tests.builders import apart, cronjob, deployment, manifest, node, pod_spec, snapshot, toleration

CLASS = "workload.sas.com/class"
REQUIRED, PREFERRED = (f"{mode}DuringSchedulingIgnoredDuringExecution" for mode in ("required", "preferred"))
PLAN = """
pools: [{name: realtime, size: 1, labels: {workload/mas: realtime}, taints: [workload/class=realtime]}]
rules: [{names: "*", pool: realtime, mode: %s}]
"""
NODES = [
    node("old", pool="stateless", labels={CLASS: "stateless", "disk": "ssd"}, taints=[f"{CLASS}=stateless"]),
    node("new", pool="realtime", labels={"disk": "ssd"}, zone="a"),
]
NEW = {"key": "workload/mas", "operator": "In", "values": ["realtime"]}


def among(key, *values, operator="In"):
    return {"key": key, "operator": operator, "values": list(values)}


def affinity(*terms, preferred=()):
    rules = {REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": term} for term in terms]}} if terms else {}
    if preferred:
        rules[PREFERRED] = [
            {"weight": weight, "preference": {"matchExpressions": t}} for weight, t in preferred
        ]
    return {"nodeAffinity": rules}


def patch_of(*objects, mode="required"):
    files = files_of(outcome_of(read_plan(PLAN % mode, "plan"), snapshot(NODES, *objects)))
    (transformer,) = yaml.safe_load_all(files["placement-default.yaml"])
    return transformer["target"], {
        step["path"]: step["value"] for step in yaml.safe_load(transformer["patch"])
    }


def values_of(mode="required", **spec):
    return {
        path.split("/spec/")[-1]: value
        for path, value in patch_of(deployment("web", **spec), mode=mode)[1].items()
    }


def test_the_old_pool_goes_and_the_rest_stays():
    old, zone, arch = among(CLASS, "stateless"), among("zone", "a"), among("kubernetes.io/arch", "amd64")
    patient = {"key": "node.kubernetes.io/not-ready", "operator": "Exists", "tolerationSeconds": 0}
    values = values_of(
        nodeSelector={CLASS: "stateless", "disk": "ssd"},
        affinity=affinity([old, zone], [arch], preferred=[(100, [old]), (7, [zone])]),
        tolerations=[toleration(f"{CLASS}=stateless"), toleration("spot=yes"), patient],
    )
    assert values == {
        "nodeSelector": {"disk": "ssd"},
        "affinity": affinity([zone, NEW], [arch, NEW], preferred=[(7, [zone])]),
        "tolerations": [toleration("spot=yes"), patient, toleration("workload/class=realtime")],
    }


def test_a_preferred_rule_lifts_a_requirement_that_was_only_the_old_pool():
    values = values_of("preferred", affinity=affinity([among(CLASS, "stateless")], [among("zone", "a")]))
    assert values["affinity"] == affinity(preferred=[(100, [NEW])])


def test_an_empty_term_does_not_start_to_match():
    assert values_of(affinity=affinity([], [among("zone", "a")]))["affinity"] == affinity(
        [among("zone", "a"), NEW]
    )


def test_pod_affinity_is_not_touched():
    assert set(values_of(affinity=apart({"app": "web"}))) == {
        "nodeSelector",
        "affinity/nodeAffinity",
        "tolerations",
    }


@pytest.mark.parametrize(
    ("workload", "path"),
    [
        (cronjob("a.b"), "/spec/jobTemplate/spec/template"),
        (manifest("v1", "PodTemplate", "a.b", "default", template={"spec": pod_spec()}), "/template"),
        (
            manifest("x.io/v1", "X", "a.b", "default", spec={"run": {"pod": {"spec": pod_spec()}}}),
            "/spec/run/pod",
        ),
    ],
)
def test_the_patch_finds_the_template_of_exactly_one_object(workload, path):
    target, values = patch_of(workload)
    assert target["name"] == r"a\.b"
    assert f"{path}/spec/affinity" in values


def test_values_that_go_would_misread_are_quoted():
    plan = read_plan("pools: [{name: a, labels: {k: y, j: 1e3}}]\nrules: [{names: web, pool: a}]", "plan")
    text = files_of(outcome_of(plan, snapshot(deployment("web"))))["placement-default.yaml"]
    assert '- "y"' in text
    assert '- "1e3"' in text


def test_a_node_that_changes_pool_loses_the_old_pools_marks():
    plan = read_plan((PLAN % "required").replace("size: 1", "nodes: [old]"), "plan")
    script = files_of(outcome_of(plan, snapshot(NODES[0])))["nodes.sh"]
    assert f"label --overwrite -- nodes old workload/mas=realtime {CLASS}-\n" in script
    assert (
        f"taint --overwrite -- nodes old workload/class=realtime:NoSchedule {CLASS}:NoSchedule-\n" in script
    )


POOL_RULES = [among(CLASS, "stateless"), among("eks.amazonaws.com/nodegroup", "stateless"), NEW]
TERMS = st.lists(
    st.sampled_from([*POOL_RULES, among("workload/mas", "realtime", operator="NotIn"), among("disk", "ssd")]),
    min_size=1,
    max_size=3,
)


@given(st.lists(TERMS, max_size=3), st.lists(TERMS, max_size=2), st.sampled_from(["required", "preferred"]))
def test_any_spec_reaches_its_pool_and_a_second_pass_changes_nothing(required, preferred, mode):
    rules = affinity(*required, preferred=[(5, term) for term in preferred])
    outcome = outcome_of(read_plan(PLAN % mode, "plan"), snapshot(NODES, deployment("web", affinity=rules)))
    (spec,) = outcome.specs.values()
    assert [
        n.name for n in outcome.nodes if spec.selects(n.name, n.labels) and not barring(spec, n.taints)
    ] == ["new"]
    values = values_of(mode, affinity=rules)
    assert values_of(mode, **values) == values


def test_a_pools_old_taint_goes_but_one_nodes_own_stays():
    nodes = snapshot(node("a", taints=["old", "repair"]), node("b", taints=["old"]))
    script = files_of(outcome_of(read_plan("pools: [{name: general}]", "plan"), nodes))["nodes.sh"]
    assert script.endswith("set -e\nkubectl taint --overwrite -- nodes a b old:NoSchedule-\n")


@pytest.mark.parametrize("mode", ["required", "preferred"])
@pytest.mark.parametrize(
    ("key", "theirs", "ours"),
    [
        ("kubernetes.io/os", "windows", "linux"),
        ("kubernetes.io/arch", "arm64", "amd64"),
        ("kubernetes.io/arch", "arm64", "arm64"),
    ],
)
def test_a_platform_selector_stays_though_some_pool_is_tainted_with_its_key(key, theirs, ours, mode):
    other = node("other", pool="other", labels={key: theirs}, taints=[f"{key}={theirs}"])
    _, values = patch_of(other, deployment("web", nodeSelector={key: ours}), mode=mode)
    assert values["/spec/template/spec/nodeSelector"] == {key: ours}


def moved(plan, *objects):
    (spec,) = outcome_of(read_plan(plan, "plan"), snapshot(*objects)).specs.values()
    return spec


def test_a_selector_that_keeps_it_off_spot_nodes_stays():
    nodes = [
        node("spot", pool="cheap", labels={"lifecycle": "spot"}, taints=["lifecycle=spot"]),
        node("new", pool="realtime", labels={"lifecycle": "normal"}),
    ]
    web = deployment("web", nodeSelector={"lifecycle": "normal"})
    assert moved(PLAN % "preferred", nodes, web).node_selector == {"lifecycle": "normal"}


@pytest.mark.parametrize(
    ("selector", "left"), [({"disk": "ssd"}, {"disk": "ssd"}), ({"disk": "ssd", "tier": "fast"}, {})]
)
def test_a_preferred_rule_lifts_the_pools_labels_only_if_all_are_required(selector, left):
    plan = """
    pools: [{name: realtime, labels: {tier: fast, disk: ssd}}]
    rules: [{names: web, pool: realtime, mode: preferred}]
    """
    assert moved(plan, NODES, deployment("web", nodeSelector=selector)).node_selector == left


def test_tolerations_for_one_nodes_taint_and_for_a_requested_device_stay():
    gpu = "nvidia.com/gpu"
    nodes = [node("a", taints=["old", gpu, "repair"]), node("b", taints=["old", gpu]), NODES[1]]
    web = deployment(
        "web",
        on="a",
        containers=[{"name": "web", "resources": {"limits": {gpu: "1"}}}],
        tolerations=[{"key": key, "operator": "Exists"} for key in ("old", gpu, "repair")],
    )
    assert [t.key for t in moved(PLAN % "required", nodes, web).tolerations] == [
        gpu,
        "repair",
        "workload/class",
    ]


def test_a_placement_patch_leaves_the_priority_class_to_the_base():
    assert "priorityClassName" not in values_of(priorityClassName="high")


def test_a_workload_moves_off_a_virtual_node():
    virtual = node("v", pool="burst", labels={"type": "virtual-kubelet"})
    assert moved(PLAN % "required", NODES, virtual, deployment("web", on="v")).required_node_terms
