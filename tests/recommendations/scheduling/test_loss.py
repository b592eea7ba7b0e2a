import pytest
from msgspec.structs import replace

from monitoring.checks.base import Observation, Severity
from monitoring.kube.nodes import ZONE_LABEL, Pool
from recommendations.planners.loss import check
from recommendations.planners.loss.planner import assess_losses
from recommendations.planners.loss.report import LossReport
from recommendations.scheduler.policies import DEFAULT_POLICIES
from tests import builders as b

NODES = [b.node("a1", zone="a"), b.node("a2", zone="a"), b.node("b1", zone="b")]
FULL = b.deployment("web", on=["a1", "a2", "b1"], cpu="3")


def losses(*objects, pool=None):
    snapshot = b.snapshot(*objects)
    report = assess_losses(replace(snapshot, pools=(pool,)) if pool else snapshot, DEFAULT_POLICIES)
    return {loss.name: loss for loss in report.losses}


def verdict_of(*objects, **settings):
    snapshot = b.snapshot(*objects)
    facts = {LossReport: assess_losses(snapshot, DEFAULT_POLICIES)}
    return check.run(Observation(snapshot, b.NOW, facts), check.LossSettings(**settings))


def test_a_node_can_be_lost_where_its_zone_cannot():
    found = losses(NODES, b.deployment("web", on=["a1", "a2", "b1"], cpu="2"))

    assert {name for name, loss in found.items() if loss.verdict != "safe"} == {"a"}
    assert (
        found["a"].consequence
        == "1 pod would be Pending. For default/web, it would take 1 more node in general."
    )


def test_an_autoscaler_with_room_covers_the_loss():
    found = losses(NODES, FULL, pool=Pool("general", autoscaler="cluster-autoscaler", max_nodes=4))

    assert (found["a1"].verdict, found["a"].verdict) == ("after-scale-up", "short")


def test_daemons_need_no_new_place_and_bare_pods_get_none():
    loss = losses(NODES, b.daemonset("log", on=["a1", "a2", "b1"], cpu="3"), b.pod("bare", node="a1"))["a1"]

    assert (loss.verdict, loss.displaced, loss.gone) == ("safe", 0, 1)


def test_a_zonal_volume_ties_its_pod():
    found = losses(NODES, b.statefulset("db", on=["a1"], claims=["data"]), b.bound_claim("data", zone="a"))

    assert (found["a1"].verdict, found["a"].verdict) == ("safe", "tied")
    assert found["a"].stranded[0].reason == "out of reach of the pod's volume"


@pytest.mark.parametrize(("taints", "verdict"), [("Ignore", "tied"), ("Honor", "safe")])
def test_a_required_spread_counts_the_lost_zone_unless_it_honours_taints(taints, verdict):
    spread = {"topologyKey": ZONE_LABEL, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    spread |= {"labelSelector": {"matchLabels": {"app": "web"}}, "nodeTaintsPolicy": taints}
    web = b.deployment("web", on=["a1", "b1"], topologySpreadConstraints=[spread])

    assert losses(NODES, web)["b"].verdict == verdict


def test_a_node_whose_pods_have_unknown_volumes_is_not_called_safe():
    report = assess_losses(
        b.snapshot(NODES, b.statefulset("db", on=["b1"], claims=["data"])), DEFAULT_POLICIES
    )

    assert {loss.name for loss in report.losses if loss.verdict == "unknown"} == {"b1", "b"}
    assert report.summary.startswith("For 1 of 3 nodes, the answer is unknown.")


def test_one_finding_for_the_pool_and_one_for_each_zone():
    findings = {finding.subject.name: finding for finding in verdict_of(NODES, FULL).findings}

    assert {name: f.severity for name, f in findings.items()} == {
        "general": Severity.WARNING,
        "a": Severity.INFO,
        "b": Severity.INFO,
    }
    assert findings["general"].numbers["cannot_lose"] == ["a1", "a2", "b1"]
    assert [f.subject.name for f in verdict_of(NODES, FULL, zones=False).findings] == ["general"]
    assert not verdict_of(NODES, FULL, exempt_namespaces=("default",)).findings


def test_pods_that_cannot_be_simulated_leave_their_pool_unknown():
    verdict = verdict_of(NODES, b.deployment("web", on=["a1"], schedulerName="volcano"))

    assert (list(verdict.findings), {subject.name for subject in verdict.unknown}) == ([], {"general", "a"})
