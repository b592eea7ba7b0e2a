"""Makes one day of a cluster's life through the product's own code, and copies its rows into the past."""

import time
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from itertools import groupby

import numpy as np
from django.db import connection, transaction
from django.db.models import F, Value
from django.db.models.functions import Concat
from django.utils import timezone
from msgspec.structs import replace

from benchmarks.scale import CLUSTER, layouts
from benchmarks.scale.storage import copy_rows
from monitoring.collecting import folding, history, snapshots
from monitoring.collecting.publish import publish
from monitoring.jobs.running import execute
from monitoring.kube.metrics import Reading
from monitoring.kube.resources import NANOCORES_PER_MILLICORE
from monitoring.management.database import migrate
from monitoring.models import Cluster, FindingEvent, Tenant, UsageDay
from monitoring.models.bulk import insert_rows
from monitoring.registry import job_kinds
from monitoring.sources.dumps import read_dumps
from monitoring.usage.history import day_of
from monitoring.usage.ledger import USAGE, Ledger
from monitoring.usage.rollup import Rollup
from monitoring.usage.series import DAY
from monitoring.usage.tracks import PodTrack, add_node, add_pods, sizes
from recommendations.models import HourlyPlan, Layout
from recommendations.pricing import lists

DAYS = 30
HOUR = timedelta(hours=1)
MOST_READ_EACH_MINUTE = 20_000  # pods; more are read twice an hour, so their histograms are smaller
_UNMETERED = Reading(100 * NANOCORES_PER_MILLICORE, 2**28)


@contextmanager
def step(title):
    started = time.perf_counter()
    yield
    print(f"{title}: {time.perf_counter() - started:.1f} s", flush=True)


def fill(dump, prices=None, skip=()):
    migrate()
    now = timezone.now()
    cluster = Cluster.objects.create(name=CLUSTER, origin=Cluster.Origin.IMPORT)
    snapshot = read_dumps([dump]).snapshot
    snapshot = replace(snapshot, at=now, usage=replace(snapshot.usage, at=now))
    namespaces = sorted({pod.namespace for pod in snapshot.pods} - {"kube-system"})
    Tenant.objects.bulk_create(Tenant(cluster=cluster, name=name, namespaces=[name]) for name in namespaces)
    cluster_layout = partial(Layout.objects.create, cluster=cluster)
    cluster_layout(kind=Layout.Kind.PLACEMENT, text=layouts.plan_for(snapshot.nodes, namespaces[0]))
    cluster_layout(kind=Layout.Kind.PARTITIONS, text=layouts.partitions_for(snapshot.nodes))
    if prices:
        with prices.open("rb") as file:
            lists.choose(cluster, lists.upload("measured", file, prices.name))
    with step(f"Usage of {len(snapshot.pods):,} pods in {len(snapshot.workloads):,} workloads"):
        _add_usage(cluster, snapshot)
    with step("Polls, snapshots and findings"):
        publish(cluster, snapshot, now)
        _add_polls(cluster)
        _add_resolved_findings(cluster)
    _analyze()
    for kind in job_kinds().values():
        if kind.after_poll and kind.name not in skip:
            with step(kind.title):
                _run(cluster.jobs.get(kind=kind.name))
    cluster.jobs.update(due_at=None)
    with step("Plans and samples"):
        _add_plans()
        _add_samples(cluster)
    _analyze()


def _run(job):
    execute(job.pk)
    job.refresh_from_db()
    if job.error:
        raise SystemExit(f"{job.kind}: {job.error}")


def _analyze():
    if connection.vendor == "postgresql":  # as autovacuum would have
        connection.cursor().execute("VACUUM ANALYZE")


def _add_usage(cluster, snapshot):
    yesterday = day_of(snapshot.at) - 1
    history.backfill(cluster, _noisy_day(snapshot, yesterday))
    rows = UsageDay.objects.filter(day=yesterday)
    today = [
        (series, yesterday + 1, _until(snapshot.at.hour, packed))
        for series, packed in rows.values_list("series", "packed")
    ]
    with transaction.atomic():
        for back in range(DAYS - 1, 0, -1):
            copy_rows(rows, day=F("day") - back)
        insert_rows(UsageDay, ("series", "day", "packed"), today)


def _until(hour, packed):
    rollup = Rollup.unpack(packed)
    return rollup._replace(hourly=np.where(np.arange(24) < hour, rollup.hourly, np.nan)).pack()


def _noisy_day(snapshot, day):
    """Each reading varies at random around the dump's, on a daily cycle."""
    running = sorted((pod for pod in snapshot.pods if pod.holds_room), key=lambda pod: pod.workload)
    minutes = 1 if len(running) <= MOST_READ_EACH_MINUTE else 30
    ledger, random = Ledger(day * DAY, minutes * 60, 1440 // minutes), np.random.default_rng(0)
    steps = len(ledger.times)
    cycle = 1 + np.sin(np.linspace(0, 2 * np.pi, steps)) / 4

    def usage(reading, spread):
        cpu = reading.cpu_n / NANOCORES_PER_MILLICORE * cycle * random.lognormal(0, spread, steps)
        return cpu, reading.memory_bytes * random.lognormal(0, spread / 10, steps)

    def track(pod):
        readings = snapshot.usage.pods.get((pod.namespace, pod.name), {})
        containers = {
            part.name: sizes(part.requests, part.limits)
            | dict(zip(USAGE, usage(readings.get(part.name, _UNMETERED), 0.4), strict=True))
            for part in pod.spec.containers
        }
        return PodTrack(pod.workload, pod.node, pod.requests, containers)

    for node in snapshot.nodes:
        used = usage(snapshot.usage.nodes.get(node.name, _UNMETERED), 0.05)
        add_node(ledger, node.name, node.pool, used, node.allocatable)
    for _, pods in groupby(running, lambda pod: pod.namespace):
        add_pods(ledger, [track(pod) for pod in pods])
    return ledger


@transaction.atomic
def _add_polls(cluster):
    poll = cluster.polls.filter(started_at=cluster.polled_at)
    stored = cluster.snapshots.filter(taken_at=cluster.polled_at)
    for hours in range(DAYS * 24, 0, -1):
        at = cluster.polled_at - hours * HOUR
        copy_rows(poll, started_at=Value(at))
        if hours * HOUR <= snapshots.HOURLY_FOR or at.hour == 23:
            copy_rows(stored, taken_at=Value(at))


@transaction.atomic
def _add_resolved_findings(cluster):
    """As many again as are open, of workloads and nodes that have gone since."""
    first = cluster.findings.filter(resolved_at=None)
    for days in range(1, DAYS + 1):
        ended = cluster.polled_at - timedelta(days=days)
        copy_rows(
            first.alias(turn=F("pk") % DAYS).filter(turn=days - 1),
            name=Concat("name", Value("-gone"), output_field=first.model._meta.get_field("name")),
            opened_at=Value(ended - 5 * HOUR),
            resolved_at=Value(ended),
        )
    for change in ("opened", "resolved"):
        rows = list(cluster.findings.exclude(resolved_at=None).values_list("pk", "severity", f"{change}_at"))
        names = ("finding", "severity", "at", "change", "note")
        insert_rows(FindingEvent, names, ((*row, change, "") for row in rows))


@transaction.atomic
def _add_plans():
    for plan in HourlyPlan.objects.only("hour", "taken_at"):
        for hours in range(1, snapshots.HOURLY_FOR // HOUR):
            hour, taken_at = (at - hours * HOUR for at in (plan.hour, plan.taken_at))
            if not HourlyPlan.objects.filter(scenario=plan.scenario_id, hour=hour).exists():
                copy_rows(HourlyPlan.objects.filter(pk=plan.pk), hour=Value(hour), taken_at=Value(taken_at))


@transaction.atomic
def _add_samples(cluster):
    sample = cluster.usage_samples.get()
    first = (sample.minute - folding.KEEP_MINUTES) // 60 * 60
    for minute in range(first, sample.minute):
        copy_rows(cluster.usage_samples.filter(pk=sample.pk), minute=Value(minute), folded=Value(True))
