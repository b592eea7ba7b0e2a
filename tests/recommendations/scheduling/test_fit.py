import pytest
from msgspec.structs import replace

from monitoring.errors import InputError
from monitoring.kube.nodes import Pool
from monitoring.kube.resources import GIB
from recommendations.planners.fit.planner import will_it_fit
from recommendations.planners.fit.question import Question, Size
from recommendations.scheduler.policies import DEFAULT_POLICIES
from tests import builders as b

NODES = [b.node("a"), b.node("b")]


def fit(*cluster, manifests=None, pool_is=None, namespace="", **size):
    snapshot = b.snapshot(*cluster)
    snapshot = replace(snapshot, pools=(pool_is,)) if pool_is else snapshot
    question = Question.of(manifests and b.snapshot(manifests), Size(**size), namespace)
    return will_it_fit(snapshot, question, DEFAULT_POLICIES)


def test_room_in_total_is_not_room_on_a_node():
    assert fit(NODES, replicas=2, cpu="2500m").verdict == "fits"
    answer = fit(NODES, replicas=3, cpu="2500m", memory="1Gi")

    assert answer.summary == "No: 1 of 3 pods would be Pending. It needs 1 more node in general."
    assert answer.unplaced_requests == {"cpu": 2500, "memory": GIB}
    assert answer.workloads[0].reasons == [
        "2 nodes: not enough cpu (needs 2.5 cores, at most 1.5 cores free)"
    ]


@pytest.mark.parametrize(
    ("pool", "verdict"),
    [
        (Pool("general", autoscaler="cluster-autoscaler", max_nodes=4), "after-scale-up"),
        (Pool("general", autoscaler="cluster-autoscaler", max_nodes=3), "short"),
        (Pool("general", autoscaler="cluster-autoscaler"), "short"),
        (Pool("general", autoscaler="karpenter", limits={"cpu": 16_000}), "after-scale-up"),
        (Pool("general", autoscaler="karpenter", limits={"cpu": 15_000}), "short"),
    ],
)
def test_new_nodes_run_the_daemons_and_stop_at_the_autoscalers_maximum(pool, verdict):
    answer = fit(NODES, b.daemonset("log", on=["a", "b"], cpu="1"), replicas=4, cpu="2", pool_is=pool)

    assert (answer.verdict, answer.extra_nodes[0].needed) == (verdict, 2)


def test_more_nodes_than_can_be_imagined_are_still_a_shortage_of_nodes(monkeypatch):
    monkeypatch.setattr("recommendations.scheduler.growth.MOST_NEW_NODES", 3)

    assert fit(NODES, replicas=20, cpu="3").summary.endswith("It needs at least 4 more nodes in general.")


def test_nodes_that_are_not_added_take_no_part_in_a_spread_over_hosts():
    spread = {"topologyKey": "kubernetes.io/hostname", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    spread["labelSelector"] = {"matchLabels": {"app": "web"}}
    web = b.deployment("web", replicas=12, cpu="1", topologySpreadConstraints=[spread])

    assert fit(NODES, manifests=web).summary.endswith("It needs 1 more node in general.")


def test_no_number_of_nodes_helps_a_pod_larger_than_any():
    answer = fit(NODES, cpu="5", pool_is=Pool("general", autoscaler="karpenter"))

    assert (answer.verdict, answer.extra_nodes) == ("short", [])
    assert "would not help" in answer.summary


def test_a_fit_that_depends_on_the_order_of_arrival_is_not_a_yes():
    answer = fit(NODES, manifests=[b.deployment("big", cpu="4"), b.deployment("small", replicas=2, cpu="1")])

    assert answer.verdict == "tight"
    assert 0 < answer.orders_passed < answer.orders_tried


def test_a_named_pool_is_used_alone_with_its_taints_tolerated():
    cas = b.node("c", pool="cas", taints=["class=cas"])

    assert fit(NODES, cas, replicas=2, cpu="3", pool="cas").workloads[0].placed == 1


def test_quota_counts_the_namespaces_default_requests():
    cluster = [
        NODES,
        b.quota("team", {"cpu": "3"}, used={"cpu": "1"}, namespace="team"),
        b.limit_range("defaults", namespace="team", defaultRequest={"cpu": "1"}),
    ]
    manifests = b.deployment("web", replicas=3, cpu=None)

    assert fit(cluster, manifests=manifests).verdict == "fits"
    assert fit(cluster, manifests=manifests, namespace="team").refusals == [
        "Quota team is 1 core short of requests.cpu: it has 2 cores left."
    ]


@pytest.mark.parametrize(
    ("rule", "fields", "words"),
    [
        (b.quota("q", {"limits.memory": "9Gi"}), {}, "to set limits.memory"),
        (b.quota("q", {"pods": "0"}), {}, "short of pods"),
        (b.limit_range("r", max={"cpu": "1"}), {"cpu_limit": "2"}, "at most 1 core"),
        (b.limit_range("r", min={"cpu": "1"}), {}, "at least 1 core"),
        (b.limit_range("r", maxLimitRequestRatio={"cpu": "2"}), {"cpu_limit": "1"}, "2 times"),
        (b.limit_range("r", default={"cpu": "50m"}), {}, "no request may exceed"),
        ([], {"priorityClassName": "gold"}, "gold, which does not exist"),
    ],
)
def test_what_admission_would_refuse(rule, fields, words):
    answer = fit(NODES, rule, manifests=b.deployment("web", **fields))

    assert answer.verdict == "short"
    assert words in answer.summary


def test_a_manifest_takes_the_place_of_the_running_workload():
    cluster = (
        NODES,
        b.deployment("web", on=["a", "b"], cpu="3"),
        b.quota("q", {"cpu": "8"}, used={"cpu": "6"}),
    )

    assert fit(cluster, manifests=b.deployment("web", replicas=2, cpu="4")).verdict == "fits"


ZONED = [b.node("a", zone="east"), b.node("b", zone="west"), b.pod("big", node="a", cpu="3")]


def test_an_existing_claim_ties_a_new_workload_to_its_zone():
    web = b.deployment("web", cpu="2", claims=["data"])

    assert fit(ZONED, b.bound_claim("data", zone="east"), manifests=web).verdict == "short"
    assert fit(ZONED, b.bound_claim("data", zone="west"), manifests=web).verdict == "fits"


def test_a_statefulset_that_grows_stays_with_its_volumes():
    running = b.statefulset("db", on=["a"], claims=["data-db-0"]), b.bound_claim("data-db-0", zone="east")

    assert fit(ZONED, running, manifests=b.statefulset("db", cpu="2")).verdict == "short"


def test_manifests_may_bring_their_own_claims_and_priority_classes():
    manifests = [b.pod("db", claims=["new"], priorityClassName="gold"), b.priority_class("gold", 10)]

    assert fit(NODES, manifests=manifests).verdict == "fits"


def test_a_mistyped_namespace_is_pointed_out():
    answer = fit(NODES, b.namespace("team"), cpu="1", namespace="taem")

    assert answer.notes == ["There is no namespace taem yet, so no quota applies to it."]


def test_a_daemonset_must_fit_on_each_of_its_nodes():
    (workload,) = fit(NODES, b.pod("big", node="a", cpu="4"), manifests=b.daemonset("log")).workloads

    assert (workload.replicas, workload.placed) == (2, 1)


def test_what_cannot_be_simulated_is_not_a_yes():
    assert fit(NODES, manifests=b.deployment("web", schedulerName="volcano")).verdict == "unknown"


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({}, "either manifests"),
        ({"cpu": "1", "manifests": b.deployment("web")}, "either manifests"),
        ({"replicas": 5, "manifests": b.deployment("web")}, "either manifests"),
        ({"cpu": "two"}, "not a quantity"),
        ({"memory": "512"}, "Give a unit"),
        ({"cpu": "1", "pool": "cas"}, "The pools are general"),
        ({"manifests": b.deployment("web", replicas=10**9)}, "more than"),
    ],
)
def test_a_bad_question_names_its_cause(question, cause):
    with pytest.raises(InputError, match=cause):
        fit(NODES, **question)
