"""History and activity from a real Prometheus, through the pages, the API and the jobs."""

import time
from datetime import UTC, datetime

import numpy as np
import pytest
from django.utils import timezone

from monitoring.checks.facts import PodActivity
from monitoring.collecting import history, prometheus
from monitoring.collecting.oom_kills import oom_kills
from monitoring.collecting.sampling import record
from monitoring.jobs.queue import enqueue
from monitoring.kube.pods import Ref
from monitoring.kube.resources import GIB, MIB
from monitoring.models import Source
from monitoring.sources.prometheus.config import checked
from monitoring.sources.prometheus.queries import CPU, MEMORY
from monitoring.usage.series import CLUSTER, DAY, HOUR, Field, OomKill, Series
from tests.api_client import ApiClient
from tests.builders import cronjob, deployment, node, pod_metrics, snapshot
from tests.services.prometheus import PASSWORD, USER, Metrics, run_prometheus
from tests.stored import run_jobs, stored_cluster

NOW = int(time.time())
START = (NOW // HOUR - 3) * HOUR  # of the hour that most series cover
HOUR_SCRAPES = range(START + 15, START + HOUR, 30)
RECENT = range(NOW - 600, NOW + 1, 30)
OBJECTS = [node("a"), deployment("web", on=["a"], cpu="500m"), cronjob("report")]
WEB = Series.of_container(Ref("default", "Deployment", "web"), "main")


def exported():
    metrics = Metrics()

    def add(metric, value, times=HOUR_SCRAPES, cluster="east", **labels):
        points = [(at, value(at - times[0]) if callable(value) else value) for at in times]
        metrics.add(metric, points, cluster=cluster, **labels)

    def container(pod, memory, cores=0.1, times=HOUR_SCRAPES, name="main", owner=None, on="a", **labels):
        labels = {"namespace": "default", "pod": pod, "container": name} | labels
        add(MEMORY, memory, times, **labels)
        add(CPU, lambda age: age * cores, times, **labels)
        if owner:
            add(
                "kube_pod_owner",
                1,
                times,
                namespace="default",
                pod=pod,
                owner_kind=owner[0],
                owner_name=owner[1],
            )
            add("kube_pod_info", 1, times, namespace="default", pod=pod, node=on)
            add("kube_pod_container_resource_requests", 0.25, times, **labels, resource="cpu")

    container("web-0", 200 * MIB, times=RECENT)
    container("web-0", 9 * GIB, times=RECENT, cluster="west")
    container("web-old", 200 * MIB, owner=("ReplicaSet", "web-5f6"), job="kubelet")
    container("web-old", 200 * MIB, job="cadvisor")
    container("web-old", MIB, name="POD")
    container("web-old", 201 * MIB, name="")
    container("web-old", 9 * GIB, cluster="west")
    container("web-7c9d5b6f4-x2x7q", 150 * MIB, times=[at - 13 * DAY for at in HOUR_SCRAPES])
    add(
        "kube_replicaset_owner",
        1,
        namespace="default",
        replicaset="web-5f6",
        owner_kind="Deployment",
        owner_name="web",
    )
    web = {"namespace": "default", "pod": "web-old", "container": "main"}
    add("container_cpu_cfs_periods_total", lambda age: age * 10, **web)
    add("container_cpu_cfs_throttled_periods_total", lambda age: age * 3, **web)
    add("kube_pod_container_resource_limits", GIB, **web, resource="memory")
    add("kube_pod_container_status_last_terminated_reason", 1, **web, reason="OOMKilled")
    add("kube_pod_container_status_last_terminated_timestamp", START, **web)

    container("restarted", 900 * MIB, id="old")
    container("restarted", 100 * MIB, id="new")
    container("broken", 0, cores=0)
    container("spiky", lambda age: (1200 if age == 600 else 400) * MIB)
    container("report-29-abcde", MIB, times=HOUR_SCRAPES[:40], owner=("Job", "report-29"), on="gone")
    add(
        "kube_job_owner",
        1,
        namespace="default",
        job_name="report-29",
        owner_kind="CronJob",
        owner_name="report",
    )
    container("etl-0123456789abcdef-driver", GIB, name="spark-kubernetes-driver")
    for name in ("a", "gone"):
        add(MEMORY, 3 * GIB, id="/", node=name)
        add(CPU, lambda age: age * 0.9, id="/", node=name)
        add("kube_node_status_allocatable", 4, node=name, resource="cpu")

    notebook = {"namespace": "default", "pod": "web-0"}
    add("container_network_receive_bytes_total", lambda age: age * 1000, RECENT, **notebook, interface="eth0")
    add("container_network_transmit_bytes_total", lambda age: age * 500, RECENT, **notebook, interface="eth0")
    exporter = {"namespace": "gpu-operator", "pod": "dcgm", "exported_namespace": "default"}
    for gpu, percent in (("0", 5), ("1", 80)):
        add("DCGM_FI_DEV_GPU_UTIL", percent, RECENT, gpu=gpu, exported_pod="web-0", **exporter)
    return metrics


@pytest.fixture(scope="module")
def fields():
    with run_prometheus(exported(), guarded=True) as (url, ca):
        yield {
            "url": url,
            "ca": ca,
            "username": USER,
            "password": PASSWORD,
            "cluster_label": "cluster",
            "cluster_value": "east",
        }


@pytest.fixture
def cluster(db, monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: moment(NOW))
    return stored_cluster(OBJECTS)


def moment(seconds):
    return datetime.fromtimestamp(seconds, UTC)


def backfill(cluster, fields):
    prometheus.connect(cluster, checked(**fields))
    [job] = run_jobs(prometheus.READ_JOB)
    assert job.error == ""
    return dict(history.container_histories(cluster, moment(NOW)))


def at_start(found, *fields, start=START):
    return [float(found.hourly(field)[start // HOUR - found.first_day * 24]) for field in fields]


def test_two_weeks_are_back_filled(cluster, fields):
    found = backfill(cluster, fields)

    web = found[WEB]
    assert at_start(web, Field.MEMORY_PEAK, Field.TRUE_PEAKS, Field.COVERAGE) == [200 * MIB, 1, 1]
    assert at_start(
        web, Field.CPU_PEAK, Field.THROTTLED, Field.CPU_REQUEST, Field.MEMORY_LIMIT
    ) == pytest.approx([100, 0.3, 250, GIB])
    assert at_start(web, Field.MEMORY_PEAK, start=START - 13 * DAY) == [150 * MIB]
    peaks = {(series.kind, series.name): one.peak("memory") // MIB for series, one in found.items()}
    assert peaks == {
        ("Deployment", "web"): 200,
        ("Pod", "restarted"): 900,
        ("Pod", "spiky"): 1200,
        ("CronJob", "report"): 1,
        ("SparkApp", "etl"): 1024,
    }
    assert oom_kills(cluster) == {WEB: [OomKill(moment(START), GIB)]}
    for total in history.histories(cluster, [CLUSTER, Series.of_pool("general")], moment(NOW), 14).values():
        figures = at_start(total, Field.CPU_PEAK, Field.NODES, Field.CPU_ALLOCATABLE, Field.CPU_REQUEST_PEAK)
        assert figures == pytest.approx([1800, 2, 8000, 500])

    again = backfill(cluster, fields)[WEB]
    assert np.array_equal(again.table, web.table, equal_nan=True)
    assert again.cpu_histogram().total_seconds == web.cpu_histogram().total_seconds


def test_sampled_hours_are_refined_without_losing_their_peaks(cluster, fields):
    record(cluster, snapshot(OBJECTS, pod_metrics("web-0", cpu="3", at=moment(START)), at=moment(START)))
    Source.configure(cluster, "prometheus", checked(**fields))
    cluster.sources.update(read_at=moment(START))
    enqueue(prometheus.READ_JOB, cluster)
    run_jobs(prometheus.READ_JOB)

    web = dict(history.container_histories(cluster, moment(NOW)))[WEB]
    assert at_start(web, Field.CPU_PEAK, Field.MEMORY_PEAK, Field.CPU_REQUEST, Field.TRUE_PEAKS) == [
        3000,
        200 * MIB,
        500,
        1,
    ]
    assert len(web.days) <= 2, "only the hours since the last turn are read"


def test_gpu_and_network_activity(cluster, fields):
    polled = snapshot(OBJECTS, at=moment(NOW))
    assert prometheus.device_activity(cluster, polled) is None
    for password, expected in (
        (PASSWORD, {("default", "web-0"): PodActivity(0.8, pytest.approx(1500))}),
        ("wrong", None),
    ):
        Source.configure(cluster, "prometheus", checked(**fields | {"password": password}))
        cluster.sources.update(read_at=moment(START))
        activity = prometheus.device_activity(cluster, polled)
        assert (activity and activity.by_pod) == expected


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"password": "wrong"}, "did not accept the credentials"),
        ({"ca": ""}, "not trusted"),
        ({"cluster_label": "", "cluster_value": ""}, "`cluster` to one of: east, west"),
        ({"cluster_value": 'east"} or {cluster="west'}, "no recent"),
    ],
)
def test_mistakes_are_named_and_nothing_is_stored(cluster, fields, admin, change, cause):
    client = ApiClient(admin)
    for path, method in (("prometheus/test/", client.post), ("prometheus/", client.put)):
        job = method(f"clusters/prod/{path}", fields | change).json()
        run_jobs(job["kind"])
        assert cause in client.get(job["url"]).json()["error"]
    assert cause in client.get("clusters/prod/prometheus/").json()["error"]
    assert all(one.peak("memory") is None for _, one in history.container_histories(cluster, moment(NOW)))


def test_another_clusters_prometheus_is_refused(cluster, fields):
    other = stored_cluster(node("a"), deployment("api", on=["a"]), name="other")
    prometheus.connect(other, checked(**fields))
    assert "not this cluster's" in run_jobs(prometheus.READ_JOB)[0].error


def test_the_page_tests_connects_and_disconnects(cluster, fields, admin_client):
    page, typed = "/clusters/prod/prometheus/", fields | {"headers": "X-Scope-OrgID: hush\r\n"}
    admin_client.post(page, typed | {"test": "1"})
    [job] = run_jobs(prometheus.TEST_JOB)
    assert {signal["use"]: signal["series"] for signal in job.result}["GPU activity"] == 2
    assert "It answers" in admin_client.get(f"{page}tests/{job.pk}/").text
    assert prometheus.status(cluster) is None

    shown = admin_client.post(page, typed, follow=True).text
    assert "X-Scope-OrgID" in shown
    assert PASSWORD not in shown
    assert "hush" not in shown
    admin_client.post(page, {"disconnect": "1"})
    assert prometheus.status(cluster) is None
