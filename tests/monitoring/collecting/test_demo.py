from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from guardrails.areas.findings import AREA
from monitoring.checks.base import Observation
from monitoring.checks.running import run_check
from monitoring.collecting import demo, history
from monitoring.collecting.polling import poll
from monitoring.jobs import schedule
from monitoring.jobs.queue import enqueue
from monitoring.kube.pods import Ref
from monitoring.models import Cluster
from monitoring.sources.demo.cluster import demo_snapshot
from monitoring.usage.series import Series
from tests.stored import run_jobs

MONDAY = datetime(2027, 3, 1, tzinfo=UTC)
OURS = {check.name for check in AREA.checks}


@pytest.mark.parametrize("hours", [0.1, 13, 5 * 24 + 3])
def test_every_pod_fits_where_it_runs_and_two_nodes_are_hot_at_any_hour(hours):
    snapshot = demo_snapshot(MONDAY + timedelta(hours=hours))
    for node in snapshot.nodes:
        assert all(
            amount <= node.allocatable[name] for name, amount in snapshot.requested_by_node[node.name].items()
        )
        assert snapshot.usage.nodes[node.name].cpu_n <= node.allocatable["cpu"] * 10**6
        for pod in snapshot.pods_by_node[node.name]:
            assert pod.spec.selects(node.name, node.labels)
            assert all(
                pod.spec.tolerates(taint) for taint in node.taints if not taint.key.startswith("node.")
            )
    assert snapshot.usage.pods.keys() <= snapshot.pod_by_name.keys()
    overload = next(check for check in AREA.checks if check.name == "node-overload")
    assert len(run_check(overload, Observation(snapshot, snapshot.at), overload.settings()).findings) == 2


def test_the_demo_has_a_past_and_one_of_every_problem_which_stay_put(db):
    Cluster.objects.create(name="demo")
    cluster = demo.create()

    def problems():
        return set(
            cluster.findings.filter(check_name__in=OURS, resolved_at=None).values_list("pk", "check_name")
        )

    before = problems()
    assert cluster.name == "demo-2"
    assert {name for _, name in before} == OURS
    assert cluster.findings.filter(check_name="quota-overcommit").count() == 1
    assert set(cluster.runtimes.values_list("state", flat=True)) == {"active", "idle", "idle-by-usage"}
    assert cluster.snapshots.count() == 8
    assert not schedule.due(timezone.now()).filter(kind="poll", cluster=cluster)
    growing = history.chart_data(
        cluster, Series.of_workload(Ref("warehouse", "StatefulSet", "query-worker")), 31
    )
    requested = [millicores for millicores in growing.cpu_requested_m if millicores]
    assert len(requested) >= 30 * 24
    assert requested[-1] > 2 * requested[0]

    enqueue("sample", cluster)
    assert [job.error for job in run_jobs("sample")] == [""]
    poll(cluster)
    assert problems() == before
