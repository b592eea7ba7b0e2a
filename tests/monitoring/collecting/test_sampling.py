from datetime import timedelta

import pytest
from django.utils import timezone
from msgspec.structs import replace

from monitoring.collecting import history, snapshots
from monitoring.collecting.interims import at_its_busiest
from monitoring.collecting.polling import poll
from monitoring.jobs.queue import enqueue
from monitoring.kube.pods import Ref
from monitoring.models import Cluster, Node
from monitoring.sources import live
from monitoring.sources.connection import from_kubeconfig_file
from monitoring.usage.series import Field, Series
from tests.builders import deployment, flatten, namespace, node, node_metrics, pod, pod_metrics
from tests.stored import run_jobs

SPARK = {"spark-role": "driver", "spark-app-name": "etl"}


@pytest.fixture
def cluster(db, control_plane):
    control_plane.load(flatten(namespace("data"), node("a"), deployment("web", on=["a"], namespace="data")))
    added = Cluster(name="prod")
    added.connection = from_kubeconfig_file(control_plane.kubeconfig)
    added.save()
    return added


def serve(control_plane, nodes, pods):
    readings = [pod_metrics(name, namespace="data", cpu="2") for name in pods]
    control_plane.serve_metrics([*(node_metrics(name, cpu="3") for name in nodes), *readings])


def sample(cluster):
    enqueue("sample", cluster)
    [job] = run_jobs("sample")
    assert job.error == ""


def test_a_job_between_two_polls_has_a_history_and_counts_in_plans(cluster, control_plane, monkeypatch):
    start = (timezone.now() + timedelta(hours=2)).replace(minute=0)
    serve(control_plane, "a", ["web-0"])
    poll(cluster)

    # The readings' own clock follows ours, as it would if these minutes really passed.
    read = live.read_usage
    monkeypatch.setattr(live, "read_usage", lambda *a, **k: replace(read(*a, **k), at=timezone.now()))
    control_plane.load([node("b"), pod("etl-driver", namespace="data", node="b", cpu="3", labels=SPARK)])
    for minute, nodes, pods in ((1, "ab", ["web-0", "etl-driver", "vanished"]), (2, "ab", ["web-0"])):
        at = start + timedelta(minutes=minute)
        serve(control_plane, nodes, pods)
        monkeypatch.setattr(timezone, "now", lambda at=at: at)
        sample(cluster)

    etl = Ref("data", "SparkApp", "etl")
    assert (
        dict(history.container_histories(cluster, at))[Series.of_container(etl, "main")].peak("cpu") == 2000
    )
    pool = history.level_histories(cluster, "pool", at)[Series.of_pool("general")]
    assert (pool.highest(Field.CPU_REQUEST_PEAK), pool.highest(Field.CPU_REQUEST)) == (3100, 1600)
    assert pool.highest(Field.NODES) == 2
    busiest = at_its_busiest(cluster, snapshots.latest(cluster))
    assert [pod.name for pod in busiest.pods_by_node["b"]] == ["etl-driver"]
    assert etl in busiest.workload_by_ref
    assert Node.objects.get(name="a").cpu_used_m == 3000


def test_a_cluster_without_metrics_is_not_an_error(cluster):
    poll(cluster)
    sample(cluster)
    assert list(cluster.usage_samples.values_list("read_at", flat=True)) == [None]
