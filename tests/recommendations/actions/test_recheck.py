import pytest

from recommendations.planners.rebalance.plan import Move, RebalanceOptions
from recommendations.planners.rebalance.recheck import Recheck
from recommendations.scheduler.policies import DEFAULT_POLICIES
from tests import builders as b


@pytest.mark.parametrize(
    ("objects", "objection"),
    [
        (b.deployment("web", on=["hot", "hot"]), ""),
        (b.daemonset("web", on=["hot", "cold"]), "DaemonSet or static pod"),
        (
            b.pod("web-0", node="hot", annotations={"kubernetes.io/config.mirror": "1"}),
            "DaemonSet or static pod",
        ),
        (b.pod("web-0", node="hot"), "no controller is known to recreate it"),
        (
            b.deployment("web", on=["hot", "hot"], volumes=[{"name": "v", "emptyDir": {}}]),
            "would lose its emptyDir or hostPath data",
        ),
    ],
)
def test_a_move_of_a_pod_that_must_stay_is_refused_whatever_the_plan_says(objects, objection):
    snapshot = b.snapshot(b.node("hot"), b.node("cold"), b.pod("ballast", node="hot", cpu="3"), objects)
    pod = snapshot.pod_by_name["default", "web-0"]
    move = Move(pod.namespace, pod.name, pod.uid, pod.workload, "hot", "cold", False, 100, 0)
    assert Recheck(snapshot, RebalanceOptions(), DEFAULT_POLICIES).objection(move) == objection
