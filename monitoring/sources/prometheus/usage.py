"""Reads usage history in pieces that neither Prometheus nor we find too large."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from monitoring.kube.resources import MEMORY, total
from monitoring.kube.snapshot import Snapshot
from monitoring.sources.prometheus import queries
from monitoring.sources.prometheus.client import Client, Query, Result, TooMuchData
from monitoring.sources.prometheus.nodes import add_nodes
from monitoring.sources.prometheus.owners import PodName, workloads_of
from monitoring.sources.prometheus.results import amounts, by_step
from monitoring.usage.histogram import Floats
from monitoring.usage.ledger import Ledger
from monitoring.usage.series import HOUR, Field, OomKill, Series
from monitoring.usage.tracks import PodTrack, add_pods, sizes

MAX_POINTS = 500_000  # in one reply, unless a single hour of one namespace has more
MAX_NAMESPACES = 100  # in one query

Measured = dict[Field, Floats | float]


class Window(NamedTuple):
    end: int
    ledger: Ledger
    oom_kills: list[tuple[Series, OomKill]]


def read_usage(client: Client, snapshot: Snapshot, start: int, end: int) -> Iterator[Window]:
    """Whole hours from `start` to `end`, oldest first."""
    try:
        window = _read_window(client, snapshot, start, end)
    except TooMuchData:
        if end - start <= HOUR:
            raise
        middle = start + (end - start) // HOUR // 2 * HOUR
        yield from read_usage(client, snapshot, start, middle)
        yield from read_usage(client, snapshot, middle, end)
    else:
        yield window


def _read_window(client: Client, snapshot: Snapshot, start: int, end: int) -> Window:
    steps = (end - start) // queries.STEP
    points = {
        namespace: int(result.value[1]) * steps
        for result in client.run(queries.series_per_namespace(client, start, end))
        if (namespace := result.metric.get("namespace"))
        and (snapshot.only_namespaces is None or namespace in snapshot.only_namespaces)
    }
    if max(points.values(), default=0) > MAX_POINTS and end - start > HOUR:
        raise TooMuchData
    window = Window(end, Ledger(start, queries.STEP, steps), [])
    if points and snapshot.knows_node_load:
        add_nodes(window.ledger, client, snapshot, start, end)
    for namespaces in _batches(points):
        _add_namespaces(window, client, snapshot, namespaces, start)
    return window


def _batches(points: Mapping[str, int]) -> Iterator[list[str]]:
    batch: list[str] = []
    for namespace in sorted(points):
        if batch and (
            len(batch) == MAX_NAMESPACES or sum(map(points.__getitem__, [*batch, namespace])) > MAX_POINTS
        ):
            yield batch
            batch = []
        batch.append(namespace)
    if batch:
        yield batch


def _add_namespaces(
    window: Window, client: Client, snapshot: Snapshot, namespaces: Sequence[str], start: int
) -> None:
    measured = _measured(client, queries.container_usage(client, namespaces, start, window.end))
    facts = client.run_all(queries.pod_facts(client, namespaces, start, window.end))
    workloads = workloads_of(measured, facts, snapshot)
    requests, limits = (amounts(facts[name], *queries.CONTAINER) for name in ("requests", "limits"))
    nodes = {result.labels("namespace", "pod"): result.metric["node"] for result in facts["nodes"]}
    pods = []
    for pod, containers in measured.items():
        asked = {name: requests.get((*pod, name), {}) for name in containers}
        tracks = {
            name: track | sizes(asked[name], limits.get((*pod, name), {}))
            for name, track in containers.items()
        }
        # Without kube-state-metrics, what a pod requested is unknown.
        held = total(asked.values()) if pod in nodes else None
        pods.append(PodTrack(workloads[pod], nodes.get(pod, ""), held, tracks))
    add_pods(window.ledger, pods)
    for result in facts["oom_kills"]:
        namespace, name, container = key = result.labels(*queries.CONTAINER)
        if workload := workloads.get((namespace, name)):
            kill = OomKill(datetime.fromtimestamp(result.value[1], UTC), limits.get(key, {}).get(MEMORY))
            window.oom_kills.append((Series.of_container(workload, container), kill))


def _measured(client: Client, asked: Mapping[Field, Query]) -> dict[PodName, dict[str, Measured]]:
    answers: Mapping[Field, Sequence[Result]] = client.run_all(asked)
    figures: dict[tuple[str, ...], dict[Field, Floats]] = defaultdict(dict)
    for field, results in answers.items():
        for result in results:
            figures[result.labels(*queries.CONTAINER)][field] = by_step(result, asked[field])
    pods: dict[PodName, dict[str, Measured]] = defaultdict(dict)
    for (namespace, pod, container), found in figures.items():
        if Field.MEMORY_MEAN not in found:
            continue
        # No process runs in no memory: zeros come from a broken exporter, and are unknown rather than idle.
        running = found[Field.MEMORY_MEAN] > 0
        found[Field.CPU_PEAK] = np.fmax(found.get(Field.CPU_PEAK, np.nan), found.get(Field.CPU_MEAN, np.nan))
        track: Measured = {field: np.where(running, values, np.nan) for field, values in found.items()}
        pods[namespace, pod][container] = track | {Field.TRUE_PEAKS: 1.0}
    return pods
