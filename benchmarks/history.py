"""Times recording, folding and reading usage history, and measures what 30 days of it take on disk.

python -m benchmarks.history DUMP

It uses a temporary SQLite database, or the empty one at DATABASE_URL.
"""

import os
import resource
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import groupby

import django.core.management
import numpy as np
from msgspec.structs import replace

DAYS = 30


@contextmanager
def timed(what, times=1):
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    wall, cpu = (time.perf_counter() - wall) / times, (time.process_time() - cpu) / times
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{what:48} {wall:7.3f} s ({cpu:.3f} s of CPU; {peak} MB at most so far)", flush=True)


def sample_an_hour(cluster, snapshot, start):
    from monitoring.collecting.folding import fold_samples
    from monitoring.collecting.sampling import record

    with timed("Record one reading", 60):
        for minute in range(60):
            at = start + timedelta(minutes=minute)
            record(cluster, replace(snapshot, at=at, usage=replace(snapshot.usage, at=at)))
    with timed("Fold an hour"):
        fold_samples(cluster)


def fill(cluster, snapshot, start):
    """One day of noisy minute readings, then copies of its rows."""
    from monitoring.collecting.history import backfill
    from monitoring.models import UsageDay
    from monitoring.models.bulk import insert_rows
    from monitoring.usage.tracks import replay

    random = np.random.default_rng(0)
    cycle = 1 + np.sin(np.linspace(0, 2 * np.pi, 1440)) / 2

    def usage():
        return 100 * cycle * random.lognormal(0, 0.5, 1440), 2**28 * cycle * random.lognormal(0, 0.05, 1440)

    backfill(cluster, replay(snapshot, start, 60, {}, {node.name: usage() for node in snapshot.nodes}))
    running = sorted((pod for pod in snapshot.pods if pod.holds_room), key=lambda pod: pod.namespace)
    for _, pods in groupby(running, lambda pod: pod.namespace):
        tracks = {(pod.namespace, pod.name): {c.name: usage() for c in pod.spec.containers} for pod in pods}
        backfill(cluster, replay(snapshot, start, 60, tracks, {snapshot.nodes[0].name: usage()}))
    rows = list(UsageDay.objects.values_list("series", "day", "packed"))
    for back in range(1, DAYS):
        with django.db.transaction.atomic():
            insert_rows(UsageDay, ("series", "day", "packed"), ((s, day - back, p) for s, day, p in rows))


def stored_megabytes():
    connection = django.db.connection
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT pg_database_size(current_database())")
        else:
            cursor.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        return cursor.fetchone()[0] / 1e6


def measure(dump):
    from monitoring.collecting import history
    from monitoring.models import Cluster
    from monitoring.sources.dumps import read_dumps
    from monitoring.usage.series import Series

    snapshot, now = read_dumps([dump]).snapshot, datetime.now(UTC)
    yesterday = now.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=1)
    cluster = Cluster.objects.create(name="measured")
    sample_an_hour(cluster, snapshot, yesterday)
    fill(cluster, snapshot, yesterday)
    containers = cluster.usage_series.filter(level="container").count()
    print(f"{len(snapshot.pods):,} pods, {containers:,} containers, {DAYS} days: {stored_megabytes():.0f} MB")
    with timed("Load 14 days, per 5,000 containers", containers / 5000):
        for _ in history.container_histories(cluster, now, 14):
            pass
    sample_an_hour(cluster, snapshot, now.replace(minute=0))
    with timed("A workload's 30-day chart", 20):
        for workload in snapshot.workloads[:20]:
            history.chart_data(cluster, Series.of_workload(workload.ref), DAYS)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"GUARDRAILS_DATA_DIR": folder, "DJANGO_SETTINGS_MODULE": "guardrails.settings"}
        django.setup()
        django.core.management.call_command("migrate", verbosity=0)
        measure(sys.argv[1])
