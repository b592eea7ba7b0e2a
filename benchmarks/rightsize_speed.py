"""Times the right-sizing job, its pages and its exports on a generated cluster.

python -m benchmarks.rightsize_speed [--containers 5000] [--days 14]

It uses a throwaway data folder, or the empty database in DATABASE_URL.
"""

import argparse
import os
import tempfile
import time

import django
import numpy as np

PATTERNS = 100


def timed(name, work):
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    print(f"{name:58} {time.perf_counter() - wall:6.3f} s  (CPU {time.process_time() - cpu:.3f} s)")


def fill(containers, days):
    from django.utils import timezone

    from monitoring.collecting.rollups import store
    from tests.builders import deployment, node, pod_metrics
    from tests.recommendations.usage_days import rollups, series
    from tests.stored import stored_cluster

    rng, readings = np.random.default_rng(1), days * 1440
    patterns = [
        rollups(
            rng.lognormal(rng.uniform(2, 7), 0.6, readings),
            rng.lognormal(rng.uniform(4, 8), 0.1, readings),
            days=days,
            end=timezone.now(),
            every=60,
            interval=60,
        )
        for _ in range(PATTERNS)
    ]
    nodes = [node(f"node-{number}", cpu="64", memory="256Gi") for number in range(containers // 20 + 1)]
    names = [(f"app-{number}", f"team-{number % 100}") for number in range(containers)]
    sizes = {"cpu": "500m", "memory": "1Gi", "cpu_limit": "8", "memory_limit": "2Gi"}
    workloads = [
        deployment(name, namespace=namespace, on=[f"node-{number // 20}"] * 3, **sizes)
        for number, (name, namespace) in enumerate(names)
    ]
    now = timezone.now()
    usage = [pod_metrics(f"{name}-{n}", namespace=ns, at=now) for name, ns in names for n in range(3)]
    cluster = stored_cluster(nodes, workloads, usage)
    store(cluster, {series(name, namespace=ns): patterns[n % PATTERNS] for n, (name, ns) in enumerate(names)})
    return cluster


def measure(containers, days):
    from django.test import Client
    from django.test.utils import setup_test_environment

    from monitoring.jobs.queue import enqueue
    from monitoring.management.database import migrate
    from monitoring.models import User
    from tests.stored import run_jobs

    migrate()
    cluster = fill(containers, days)
    timed("folding the newest samples, a job of its own", lambda: run_jobs("fold"))
    for turn in ("first plan", "next plan"):
        enqueue("rightsize", cluster)
        timed(turn, lambda: run_jobs("rightsize"))
    assert cluster.recommendations.filter(status="open").count() == containers
    setup_test_environment()
    client = Client()
    client.force_login(User.objects.get())
    page = "/clusters/prod/rightsizing/"
    client.get(page)
    detail = f"{page}{cluster.recommendations.first().pk}/"
    exports = [f"{page}export/{form}/" for form in ("patch", "kubectl", "csv")]
    for url in (page, detail, "/api/v1/recommendations/?cluster=prod", *exports):
        assert client.get(url).status_code == 200
        timed(url, lambda url=url: b"".join(client.get(url)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--containers", type=int, default=5000)
    parser.add_argument("--days", type=int, default=14)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(GUARDRAILS_DATA_DIR=folder, DJANGO_SETTINGS_MODULE="guardrails.settings")
        django.setup()
        measure(options.containers, options.days)


if __name__ == "__main__":
    main()
