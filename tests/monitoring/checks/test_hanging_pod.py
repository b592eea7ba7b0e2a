from datetime import timedelta

import pytest

from monitoring.checks import hanging_pod
from tests.builders import NOW, condition, container_status, deployment, node, pod, stamp
from tests.monitoring.checks.verdicts import found, judge, only


def ago(minutes):
    return NOW - timedelta(minutes=minutes)


def status(**options):
    return {"node": "a", "statuses": [container_status(**options)]}


def restarted(ran_for):
    end = {"exitCode": 1, "startedAt": stamp(ago(1 + ran_for)), "finishedAt": stamp(ago(1))}
    return status(restarts=5, since=ago(1), lastState={"terminated": end})


REFUSED = condition("PodScheduled", "False", message="0/2 nodes are available: 2 Insufficient cpu.")
HOLDS = "holds 2 cores and 4 GiB"


@pytest.mark.parametrize(
    ("options", "symptom", "phrases"),
    [
        (
            {"node": "a", "delete_by": ago(60), "finalizers": ["x.io/y"]},
            "terminating",
            [HOLDS, "x.io/y", "1 h"],
        ),
        ({"node": "dead", "delete_by": ago(60)}, "terminating", ["no other pod could use"]),
        ({"node": "a", "delete_by": ago(60), "phase": "Succeeded"}, "terminating", ["holds nothing"]),
        ({"node": "a", "phase": "Failed", "reason": "Evicted"}, "failed", ["Evicted", "holds nothing"]),
        (status(terminated="Error") | {"phase": "Failed"}, "failed", ["exit code 1", "holds nothing"]),
        (status(waiting="CrashLoopBackOff", restarts=7), "crash-loop", ["7 times", HOLDS]),
        (status(waiting="CrashLoopBackOff", last="OOMKilled", since=ago(1)), "crash-loop", ["OOMKilled"]),
        (status(terminated="Error", since=ago(11)), "partly-failed", ["still Running", HOLDS]),
        (restarted(ran_for=1), "crash-loop", ["5 times"]),
        (status(last="OOMKilled", since=ago(120)), "oom-killed", ["2 h ago", HOLDS]),
        ({"conditions": [REFUSED]}, "unscheduled", ["Insufficient cpu", "nothing on a node"]),
        (status(waiting="ImagePullBackOff") | {"phase": "Pending", "gpu": 1}, "not-starting", ["1 GPU"]),
    ],
)
def test_each_symptom_says_what_is_still_held(options, symptom, phrases):
    nodes = node("a"), node("dead", ready=False)
    finding = only(judge(hanging_pod, nodes, pod("p", cpu="2", memory="4Gi", **options)))
    assert finding.subject.aspect == symptom
    assert [phrase for phrase in phrases if phrase not in finding.message] == []


@pytest.mark.parametrize(
    "options",
    [
        {"node": "a"},
        {"node": "a", "phase": "Succeeded"},
        {"node": "a", "delete_by": ago(1)},
        {"created": ago(5), "conditions": [REFUSED]},
        status(last="OOMKilled", since=ago(25 * 60)),
        restarted(ran_for=600),
    ],
)
def test_pods_that_do_not_hang(options):
    assert not judge(hanging_pod, pod("p", **options)).findings


def test_replicas_make_one_finding_which_is_critical_when_none_is_ready():
    crashing = deployment("web", on="aa")
    for replica in crashing[2:]:
        replica["status"] = pod("any", ready=False, **status(waiting="CrashLoopBackOff"))["status"]
    assert only(judge(hanging_pod, crashing)).numbers["held_cpu_m"] == 200
    assert found(judge(hanging_pod, crashing)) == {"web/crash-loop": "critical"}
    healthy = pod("web-9", node="a", owner=crashing[1])
    assert found(judge(hanging_pod, crashing, healthy)) == {"web/crash-loop": "warning"}


def test_without_a_time_only_timeless_symptoms_are_judged():
    verdict = judge(hanging_pod, pod("waits"), pod("crashes", **status(waiting="CrashLoopBackOff")), now=None)
    assert set(found(verdict)) == {"crashes/crash-loop"}
    assert ("default", "Pod", "waits", "unscheduled") in verdict.unknown
