from monitoring.usage.interim import Interim
from tests.builders import node, node_metrics, pod, pod_metrics, snapshot

PODS = [pod("ended", node="a"), pod("stays", node="a"), pod("crashing", node="a"), pod("cut-off", node="b")]


def readings(nodes, *pods):
    return [[node_metrics(name) for name in nodes], [pod_metrics(name) for name in pods]]


def test_only_pods_that_left_the_metrics_of_a_reporting_node_are_gone():
    polled = snapshot(node("a"), node("b"), PODS, readings("ab", "ended", "stays", "cut-off"))
    interim = Interim().after(polled, snapshot(readings("a", "stays")).usage)
    assert interim.latest.gone == {("default", "ended")}
    assert interim.busiest.applied_to(polled).pods == polled.pods

    back = interim.after(polled, snapshot(readings("a", "stays", "ended")).usage)
    assert back.latest.gone == set()


def test_a_pod_that_was_pending_is_fetched_once_it_has_readings():
    polled = snapshot(node("a"), pod("waiting"), pod("stays", node="a"))
    sample = snapshot(readings("a", "waiting", "stays")).usage
    assert Interim().strangers(polled, sample) == [("default", "waiting")]
    interim = Interim().after(polled, sample, snapshot(pod("waiting", node="a")).pods)
    assert interim.strangers(polled, sample) == []
    assert len(interim.latest.applied_to(polled).pods_by_node["a"]) == 2
