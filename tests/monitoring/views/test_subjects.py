import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from monitoring.collecting.folding import fold_samples
from monitoring.models import Runtime
from tests.builders import container, deployment, namespace, node, node_metrics, pod, pod_metrics
from tests.stored import stored_cluster, tenant

PROD = "/clusters/prod/"


def tiles(source):
    return re.findall(r'class="tile heat-(\w+)" href="[^"]*" title="([^"]*)"', source)


def test_the_heat_map_puts_trouble_first_and_keeps_unknown_apart(read):
    nodes = [node("cool"), node("hot"), node("dark"), node("down", ready=False)]
    stored_cluster(nodes, node_metrics("cool", cpu="1"), node_metrics("hot", cpu="3800m"))
    assert tiles(read.source(f"{PROD}nodes/")) == [
        ("down", "down: not ready"),
        ("critical", "hot: 95%"),
        ("1", "cool: 25%"),
        ("unknown", "dark: unknown"),
    ]
    assert read.answer(f"{PROD}nodes/") == (
        "Of 2 nodes, 1 has 90% or more of its CPU used. Usage is unknown for 2 nodes. Not ready: 1 node."
    )


def test_without_metrics_nodes_are_shown_by_requests(read):
    stored_cluster(node("a"), pod("big", node="a", cpu="3400m"))
    assert tiles(read.source(f"{PROD}nodes/")) == [("warning", "a: 85%")]
    assert read.answer(f"{PROD}nodes/a/").startswith(
        "Usage is unknown. Requests of 1 pod hold 85% of its CPU"
    )


def test_an_init_container_is_shown_as_the_reason_for_a_request(read):
    stored_cluster(
        node("a"), deployment("web", on=["a"], cpu="250m", initContainers=[container("warm", cpu="2")])
    )
    assert "2 cores because of init container warm" in read.text(f"{PROD}workloads/default/Deployment/web/")


def test_partial_metrics_are_not_compared_with_all_requests(read):
    stored_cluster(node("a"), deployment("web", on=["a", "a"]), pod_metrics("web-0"))
    assert read.answer(f"{PROD}namespaces/default/") == (
        "2 pods request 200m CPU and 256 MiB. Only 1 of them has metrics: 50m CPU and 64 MiB in use."
    )


def test_links_to_subjects_that_are_no_workload_lead_somewhere(read, add_finding):
    add_finding(
        stored_cluster(node("a"), deployment("web", on=["a"])), "gone", resolved_at="2027-01-01T00:00Z"
    )
    assert (
        read.client.get(f"{PROD}workloads/default/Pod/web-0/").url
        == f"{PROD}workloads/default/Deployment/web/"
    )
    assert "gone is in trouble" in read.text(f"{PROD}workloads/default/Deployment/gone/")
    assert read.client.get(f"{PROD}workloads/default/Deployment/never/").status_code == 404


def test_unknown_pods_are_not_shown_as_an_empty_cluster(read):
    stored_cluster(node("a"), namespace("shop"), forbidden=["Pod"])
    assert tiles(read.source(PROD)) == [("unknown", "a: unknown")]
    assert read.answer(f"{PROD}namespaces/") == "No pods are known, so neither are requests."
    assert [(row["Nodes"], row["Pods"]) for row in read.rows("/")] == [("1", "")]


@pytest.mark.parametrize("path", ["nodes/a%00/", "namespaces/gone/", f"findings/{10**30}/"])
def test_what_does_not_exist_is_not_found(admin_client, path):
    stored_cluster(node("a"))
    assert admin_client.get(PROD + path).status_code == 404


def notebook(name, **fields):
    return pod(name, node="n0", labels={"app": "jupyterhub", "component": "singleuser-server"}, **fields)


def test_runtimes_are_ranked_by_how_far_they_are_into_their_limit(read):
    stored_cluster(node("n0"), [notebook(name, cpu="2", gpu=1) for name in ("blind", "paused", "left")])
    for name, hours in (("paused", 1), ("left", 20)):
        Runtime.objects.filter(name=name).update(state="idle", idle_seconds=hours * 3600)
    assert [row["Runtime"] for row in read.rows(f"{PROD}runtimes/")] == ["left", "paused", "blind"]
    assert read.answer(f"{PROD}runtimes/") == (
        "1 of 3 runtimes has long been idle, holding 2 cores and 128 MiB, plus 1 GPU. "
        "Activity is unknown for 1."
    )
    assert "GPU activity unknown" in read.text(f"{PROD}runtimes/")


def test_history_is_drawn_in_cores_and_gib(read):
    cluster = stored_cluster(node("a"), node_metrics("a", cpu="1500m", memory="2Gi", at=timezone.now()))
    fold_samples(cluster)
    cpu, memory = (
        {t["name"]: max(y for y in t["y"] if y is not None) for t in f["data"]}
        for f in read.figures(f"{PROD}nodes/a/")
    )
    assert (cpu["Mean"], cpu["Allocatable"]) == pytest.approx((1.5, 4), rel=0.01)
    assert (memory["Mean"], memory["Allocatable"]) == pytest.approx((2, 16), rel=0.01)


QUERIES = {
    "/": 9,
    PROD: 22,
    f"{PROD}findings/": 9,
    f"{PROD}nodes/": 12,
    f"{PROD}nodes/n0/": 12,
    f"{PROD}namespaces/": 11,
    f"{PROD}namespaces/ns0/": 13,
    f"{PROD}workloads/": 10,
    f"{PROD}workloads/ns0/Deployment/app/": 16,
    f"{PROD}ratios/": 12,
    f"{PROD}runtimes/": 10,
    f"{PROD}polls/": 8,
}


def test_query_counts_do_not_grow_with_rows(read):
    def count_queries(size):
        for name in ("prod", f"other-{size}"):
            cluster = stored_cluster(
                [node(f"n{n}", pool=f"p{n}") for n in range(size)],
                [deployment("app", namespace=f"ns{n}", on=["n0"] * size, cpu_limit="8") for n in range(size)],
                [notebook(f"hub-{n}") for n in range(size)],
                name=name,
            )
            tenant(cluster, f"tenant-{size}", "ns*")
        counts = {}
        for url in QUERIES:
            with CaptureQueriesContext(connection) as queries:
                read.source(url)
            counts[url] = len(queries)
        return counts

    small, large = count_queries(4), count_queries(7)
    assert small == large
    assert {url: count for url, count in large.items() if count > QUERIES[url]} == {}
