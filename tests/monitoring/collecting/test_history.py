import os
import subprocess
import sys
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone
from msgspec.structs import replace

from monitoring.collecting import history
from monitoring.collecting.folding import fold_samples
from monitoring.collecting.history_retention import expire
from monitoring.collecting.oom_kills import oom_kills
from monitoring.collecting.sampling import recent_node_usage, record
from monitoring.kube.pods import Ref
from monitoring.kube.resources import GIB, MIB
from monitoring.models import Cluster
from monitoring.usage.series import CLUSTER, Field, OomKill, Series
from monitoring.usage.tracks import replay
from tests.builders import container_status, deployment, node, node_metrics, pod, pod_metrics, snapshot
from tests.stored import stored_cluster

WEB = Ref("default", "Deployment", "web")
MAIN = Series.of_container(WEB, "main")
BASE = [node("a"), node("b"), deployment("web", on=["a", "b"], cpu="500m", memory_limit="1Gi")]


@pytest.fixture
def cluster(db):
    return Cluster.objects.create(name="prod")


@pytest.fixture
def start():
    return timezone.now().replace(minute=0, second=0, microsecond=0) - timedelta(hours=5)


def sample(cluster, at, *others, cpu=("200m", "400m"), read_at=None):
    read_at = read_at or at
    metrics = [pod_metrics(f"web-{number}", cpu=used, at=read_at) for number, used in enumerate(cpu)]
    nodes = [node_metrics(name, cpu="900m", at=read_at) for name in "ab"]
    record(cluster, snapshot(BASE, metrics, nodes, others, at=at))


def figures(cluster, series, at, *fields):
    found = history.histories(cluster, [series], timezone.now(), 40)[series]
    hour = (at - found.start) // timedelta(hours=1)
    values = [float(found.hourly(field)[hour]) for field in fields]
    return [None if np.isnan(value) else pytest.approx(value, rel=1e-5) for value in values]


def test_an_hour_is_rolled_up_to_every_level(cluster, start):
    for minute in range(60):
        at = start + timedelta(minutes=minute)
        job = (
            [pod("job", node="a", cpu="3", gpu=1), pod_metrics("job", cpu="600m", at=at)]
            if minute < 20
            else []
        )
        sample(cluster, at, job, cpu=("200m", "400m") if minute else ("1", "0"))
    fold_samples(cluster)

    usage = Field.CPU_PEAK, Field.COVERAGE, Field.CPU_REQUEST, Field.CPU_REQUEST_PEAK
    assert figures(cluster, MAIN, start, *usage, Field.REPLICAS, Field.MEMORY_LIMIT) == [
        1000,
        1,
        500,
        None,
        2,
        GIB,
    ]
    assert figures(cluster, Series("workload", "default", "Pod", "job"), start, *usage) == [
        600,
        1,
        1000,
        3000,
    ]
    assert figures(cluster, Series.of_namespace("default"), start, *usage) == [1600, 1, 2000, 4000]
    # The nodes report 900m each, whatever their pods add up to.
    assert figures(cluster, Series.of_node("a"), start, *usage) == [900, 1, 1500, 3500]
    for series in (Series.of_pool("general"), CLUSTER):
        capacity = Field.CPU_ALLOCATABLE, Field.NODES, Field.GPU_REQUEST_PEAK
        assert figures(cluster, series, start, *usage, *capacity) == [1800, 1, 2000, 4000, 8000, 2, 1]


def test_folding_catches_up_and_counts_nothing_twice(cluster, start):
    for minute in (0, 1, 130):
        sample(cluster, start + timedelta(minutes=minute))
    fold_samples(cluster)
    sample(cluster, start + timedelta(minutes=131))
    fold_samples(cluster)
    fold_samples(cluster)

    [(series, found)] = history.container_histories(cluster, timezone.now())
    assert series == MAIN
    assert found.covered_hours == pytest.approx(4 / 60)
    assert found.cpu_histogram().total_seconds == 4 * 2 * 60
    assert cluster.usage_samples.count() == 2


def test_the_hour_in_progress_is_read(cluster):
    sample(cluster, timezone.now())
    assert dict(history.container_histories(cluster, timezone.now()))[MAIN].peak("cpu") == 400
    chart = history.chart_data(cluster, Series.of_workload(WEB))
    assert (chart.cpu_mean_m[0], chart.cpu_requested_m[0], chart.nodes[0]) == (600, 1000, None)
    assert history.chart_data(cluster, Series.of_node("absent")).is_empty


def test_a_repeated_reading_counts_once(cluster, start):
    for minute in range(3):
        sample(cluster, start + timedelta(minutes=minute), read_at=start)
    fold_samples(cluster)
    assert figures(cluster, MAIN, start, Field.COVERAGE) == [1 / 60]
    recent = recent_node_usage(cluster, snapshot(at=start + timedelta(minutes=5)))
    assert [(at, reading.cpu_n) for at, reading in recent.readings["a"]] == [(start, 900_000_000)]


def test_pods_without_a_reading_of_their_own_are_unknown(cluster, start):
    reborn = [pod("reborn", node="a", created=start + timedelta(seconds=5)), pod_metrics("reborn", at=start)]
    others = [reborn, pod("unread", node="a"), pod_metrics("stranger", at=start)]
    sample(cluster, start + timedelta(seconds=10), others, read_at=start)
    fold_samples(cluster)
    for name in ("reborn", "unread"):
        series = Series("workload", "default", "Pod", name)
        assert figures(cluster, series, start, Field.CPU_MEAN, Field.CPU_REQUEST) == [None, 100]


def test_requests_have_a_history_without_a_metrics_api(db, start):
    cluster = stored_cluster(BASE, at=start)
    fold_samples(cluster)
    assert figures(cluster, CLUSTER, start, Field.CPU_REQUEST, Field.NODES, Field.CPU_MEAN) == [1000, 2, None]


def test_an_empty_cluster_folds(db, start):
    cluster = stored_cluster(at=start)
    fold_samples(cluster)
    assert history.chart_data(cluster, CLUSTER).is_empty


def test_unseen_pods_leave_node_requests_unknown(cluster, start):
    record(cluster, replace(snapshot(BASE, at=start), only_namespaces=("default",)))
    fold_samples(cluster)
    assert figures(cluster, Series.of_node("a"), start, Field.CPU_REQUEST, Field.NODES) == [None, 1]


def test_an_oom_kill_outlives_its_pod(db, start):
    killed = pod(
        "db", node="a", memory_limit="512Mi", statuses=[container_status(last="OOMKilled", since=start)]
    )
    for objects in ([killed], [killed], []):
        cluster = stored_cluster(node("a"), objects)
    assert oom_kills(cluster) == {
        Series("container", "default", "Pod", "db", "main"): [OomKill(start, 512 * MIB)]
    }


def backfill(cluster, start, hours, cpu):
    usage = np.full(hours, float(cpu)), np.full(hours, float(GIB))
    pods = {("default", f"web-{number}"): {"main": usage} for number in range(2)}
    history.backfill(cluster, replay(snapshot(BASE), start, 3600, pods, {"a": usage, "b": usage}))


def test_backfill_replaces_hours(cluster, start):
    start -= timedelta(days=3)
    backfill(cluster, start, 48, 100)
    backfill(cluster, start, 48, 300)
    [(_, found)] = history.container_histories(cluster, timezone.now())
    assert (found.covered_hours, found.cpu_histogram().total_seconds) == (48, 2 * 48 * 3600)
    assert found.cpu_histogram().above(200)[0] == 1
    assert figures(cluster, CLUSTER, start, Field.CPU_MEAN, Field.CPU_REQUEST, Field.NODES) == [600, 1000, 2]


def test_namespaces_are_kept_longer_than_containers(cluster, start):
    long_ago = start - timedelta(days=35)
    backfill(cluster, long_ago, 1, 100)
    backfill(cluster, start, 1, 200)
    cluster.observed_at = start
    expire(cluster)
    assert figures(cluster, MAIN, long_ago, Field.CPU_MEAN) == [None]
    assert figures(cluster, MAIN, start, Field.CPU_MEAN) == [200]
    assert figures(cluster, Series.of_namespace("default"), long_ago, Field.CPU_MEAN) == [200]


def test_recording_needs_no_numpy():
    code = "import sys, monitoring.collecting.sampling; assert 'numpy' not in sys.modules"
    setup = "import django; django.setup()"
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "guardrails.settings"}
    subprocess.run([sys.executable, "-c", f"{setup}; {code}"], env=environment, check=True)
