"""A fleet on the compose file's workers and beat, with Redis and PostgreSQL, while some clusters hang.

python -m benchmarks.fleet DUMP.json [--prices CATALOG.csv] [--clusters 100] [--hanging 10]

One real kube-apiserver holds the dump, and is registered once for each cluster. The clusters that will hang
are polled and sampled first. Then, all at once, they fall silent and their polls fall due, and the healthy
ones are added. No cluster has usage history from before the run.
"""

import argparse
import json
import os
import socket
import ssl
import statistics
import tempfile
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from datetime import timedelta
from pathlib import Path

import django
import redis
from django.db import connection, transaction
from django.utils import timezone

from tests.services.control_plane import ControlPlane
from tests.services.deployment import Deployment
from tests.services.processes import LOOPBACK, wait_until
from tests.services.product import Product
from tests.services.stores import run_postgres, run_redis

WORKERS = ("worker", "quick-worker")
TICKS = 5


def silent_server(plane):
    """Shakes hands and never answers, which costs a client more time than a refusal would."""
    listener, held = socket.create_server((LOOPBACK, 0)), []
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(plane.ca_file, plane.ca_file.with_suffix(".key"))

    def accept():
        while True:
            with suppress(OSError):
                held.append(tls.wrap_socket(listener.accept()[0], server_side=True))

    threading.Thread(target=accept, daemon=True).start()
    return f"https://{LOOPBACK}:{listener.getsockname()[1]}"


def megabytes(pid):
    """Proportional set size, which counts a page that forked processes share once in all."""
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) * 1024 / 1e6
    return 0


def spread(values):
    values = sorted(values) or [float("nan")]
    return f"{statistics.median(values):6.1f} {values[int(len(values) * 0.95)]:6.1f} {values[-1]:6.1f}"


def start(stack, options):
    plane = stack.enter_context(ControlPlane())
    objects = json.loads(options.dump.read_bytes())["items"]
    plane.load(objects)
    plane.serve_metrics(objects)
    postgres, broker = stack.enter_context(run_postgres(durable=True)), stack.enter_context(run_redis())
    product = stack.enter_context(Product(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
    addresses = {"DATABASE_URL": postgres.url(), "REDIS_URL": broker.url()}
    deployment = Deployment(product, addresses | {"FLEET_RUNS": str(product.folder / "runs")})
    for name in WORKERS:
        deployment.services[name]["command"].append("--include=benchmarks.fleet_probe")
    deployment.up()
    os.environ.update(product.env, DJANGO_SETTINGS_MODULE="guardrails.settings")
    django.setup()
    print(f"{len(plane.pods())} pods in each cluster", flush=True)
    return plane, deployment


class Fleet:
    def __init__(self, plane, deployment, prices):
        from monitoring.models import Job
        from monitoring.registry import job_kinds
        from recommendations.pricing import lists

        self.plane, self.deployment, self.prices, self.jobs = plane, deployment, None, Job.objects
        self.plans = {name for name, kind in job_kinds().items() if kind.after_poll and kind.queue == "plan"}
        if prices:
            with prices.open("rb") as file:
                self.prices = lists.upload("measured", file, prices.name)

    def access(self, server):
        from monitoring.sources.connection import from_token

        return from_token(server, self.plane.token, self.plane.ca)

    def add(self, prefix, count):
        from monitoring.collecting import clusters
        from recommendations.pricing import lists

        with transaction.atomic():
            added = [clusters.add(f"{prefix}-{n}", self.access(self.plane.server)) for n in range(count)]
            for cluster in added:
                lists.choose(cluster, self.prices)
        return added

    def unplanned(self, clusters):
        jobs = self.jobs.filter(cluster__in=clusters, kind__in=[*self.plans, "poll"])
        return (jobs.exclude(lease=None) | jobs.filter(due_at__lte=timezone.now())).exists()

    def runs(self, since):
        lines = Path(os.environ["FLEET_RUNS"]).read_text().splitlines()
        return [run for run in map(json.loads, lines) if run["started"] >= since]

    def gauges(self):
        cursor = connection.cursor()
        cursor.execute("SELECT count(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'")
        now = Counter({"PostgreSQL connections": cursor.fetchone()[0]})
        with redis.Redis.from_url(os.environ["REDIS_URL"]) as client:
            now["Redis connections"] = client.info()["connected_clients"] - 1
            now["messages in Redis"] = sum(map(client.llen, client.scan_iter(_type="list")))
        now["jobs due"] = self.jobs.filter(lease=None, due_at__lte=timezone.now()).count()
        for name, process in self.deployment.processes.items():
            sizes = list(map(megabytes, process.family()))
            now[f"{name}, MB in all"], now[f"{name}, MB of one process"] = sum(sizes), max(sizes)
        return now


def measure_schedule(fleet, options):
    from monitoring.collecting.clusters import reconnect

    hanging = fleet.add("hanging", options.hanging)
    sampled = fleet.jobs.filter(kind="sample").exclude(result=None)
    wait_until(lambda: sampled.count() == len(hanging) and not fleet.unplanned(hanging), "first plans", 600)
    began = time.time()
    for cluster in hanging:
        reconnect(cluster, fleet.access(silent_server(fleet.plane)))
    healthy, peaks = fleet.add("healthy", options.clusters - options.hanging), Counter()
    while (minutes := (time.time() - began) / 60) < options.most_minutes and (
        minutes < options.minutes or fleet.unplanned(healthy)
    ):
        peaks |= fleet.gauges()
        time.sleep(5)
    print(f"{len(healthy)} healthy and {len(hanging)} hanging clusters, for {minutes:.1f} minutes")
    report_runs(fleet, began, {cluster.pk for cluster in healthy}, {cluster.pk for cluster in hanging})
    report_samples(healthy)
    failed = fleet.jobs.exclude(cluster__in=hanging).exclude(error="")
    print("Failed jobs of healthy clusters:", dict(Counter(failed.values_list("kind", "error"))) or "none")
    print("Peaks:", "; ".join(f"{name} {value:,.0f}" for name, value in peaks.items()), flush=True)
    return healthy


def report_runs(fleet, began, healthy, hanging):
    by_kind, planned = defaultdict(list), defaultdict(dict)
    for run in fleet.runs(began):
        by_kind[run["kind"] + " (hanging)" * (run["cluster"] in hanging)].append(run)
        if run["kind"] in fleet.plans and run["cluster"] in healthy:
            planned[run["cluster"]].setdefault(run["kind"], run["ended"] - began)
    print(f"{'job':24}  runs  CPU s each  wall s each  s late: median, 95th, most")
    for kind, runs in sorted(by_kind.items()):
        cpu = statistics.fmean(run["cpu"] for run in runs)
        wall = statistics.fmean(run["ended"] - run["started"] for run in runs)
        print(f"{kind:24} {len(runs):5} {cpu:11.3f} {wall:12.2f}  {spread(run['late'] for run in runs)}")
    whole = [max(ends.values()) for ends in planned.values() if ends.keys() == fleet.plans]
    print(f"Polled: {len({run['cluster'] for run in by_kind['poll']})} of {len(healthy)}")
    print(f"With all {len(fleet.plans)} plans: {len(whole)}, the last after {max(whole, default=0):.0f} s")


def report_samples(healthy):
    """Every whole minute since a cluster's first poll must have a stored sample."""
    current, wanted, missed = int(time.time()) // 60, 0, 0
    for cluster in healthy:
        stored = set(cluster.usage_samples.values_list("minute", flat=True))
        minutes = set(range(min(stored, default=current) + 1, current))
        wanted, missed = wanted + len(minutes), missed + len(minutes - stored)
    print(f"Minute samples missed: {missed} of {wanted}")


def measure_throughput(fleet, clusters):
    """A machine of its own for each worker is the point of a second one, so each gets one core."""
    from monitoring.jobs.queue import enqueue
    from monitoring.models import Cluster

    for name in WORKERS:
        fleet.deployment.processes[name].kill()
    Cluster.objects.exclude(pk__in=[cluster.pk for cluster in clusters]).update(origin=Cluster.Origin.IMPORT)
    fleet.jobs.update(due_at=None, sent_at=None, lease=None, lease_until=None)

    def round_of(chosen):
        started = time.perf_counter()
        for cluster in chosen:
            enqueue("poll", cluster)
        wait_until(lambda: not fleet.unplanned(chosen), "the plans", 600)
        return time.perf_counter() - started

    for count, core in enumerate(sorted(os.sched_getaffinity(0))[:2], 1):
        worker = fleet.deployment.replica("worker", f"--hostname=worker-{count}@%h")
        os.sched_setaffinity(worker.child.pid, {core})
        worker.wait_until(lambda worker=worker: len(worker.family()) > 1, "it started")
        round_of(clusters[:4])  # its processes import the planners
        rate = len(clusters) / round_of(clusters) * 3600
        print(
            f"{count} worker(s), one core each: {rate:,.0f} clusters polled and planned an hour", flush=True
        )


def measure_ticks(fleet, size):
    """With no worker: first while nothing is due, then with every cluster's jobs waiting."""
    from guardrails.beat import hand_out
    from guardrails.celery import app
    from monitoring.jobs.queue import job_key
    from monitoring.models import Cluster

    fleet.deployment.product.close()
    now = timezone.now()
    Cluster.objects.update(origin=Cluster.Origin.LIVE)
    Cluster.objects.bulk_create(
        Cluster(name=f"idle-{n}", polled_at=now) for n in range(size - Cluster.objects.count())
    )
    rows = [
        fleet.jobs.model(key=job_key(kind, pk), kind=kind, cluster_id=pk)
        for pk in Cluster.objects.values_list("pk", flat=True)
        for kind in (*fleet.plans, "poll", "sample", "fold")
    ]
    fleet.jobs.bulk_create(rows, ignore_conflicts=True)
    for title, due_at in (("nothing due", now + timedelta(minutes=1)), (f"{len(rows):,} jobs due", now)):
        fleet.jobs.update(due_at=due_at, lease=None, lease_until=None, sent_at=None, failures=0)
        connection.cursor().execute("VACUUM ANALYZE")
        started, cpu = time.perf_counter(), time.process_time()
        for _ in range(TICKS):
            with app.connection_for_write() as broker:
                hand_out(broker)
        wall, cpu = (time.perf_counter() - started) / TICKS, (time.process_time() - cpu) / TICKS
        print(f"A tick at {size:,} clusters, {title}: {wall:.3f} s, {cpu:.3f} s of CPU")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dump", type=Path, help="a List in JSON, with NodeMetrics and PodMetrics")
    parser.add_argument("--prices", type=Path, help="a price list for right-scaling")
    parser.add_argument("--clusters", type=int, default=100)
    parser.add_argument("--hanging", type=int, default=10)
    parser.add_argument("--minutes", type=float, default=6, help="at least; it goes on until all is planned")
    parser.add_argument("--most-minutes", type=float, default=12)
    parser.add_argument("--throughput", type=int, default=8, help="clusters in each round; 0 to leave it out")
    parser.add_argument("--tick", type=int, default=1000, help="clusters for timing beat; 0 to leave it out")
    options = parser.parse_args()
    with ExitStack() as stack:
        fleet = Fleet(*start(stack, options), options.prices)
        healthy = measure_schedule(fleet, options)
        if options.throughput:
            measure_throughput(fleet, healthy[: options.throughput])
        if options.tick:
            measure_ticks(fleet, options.tick)


if __name__ == "__main__":
    main()
