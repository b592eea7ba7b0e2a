"""The ways into a ledger: minute by minute, or pod by pod over all of its steps."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from monitoring.kube.pods import Ref
from monitoring.kube.resources import CPU, MEMORY, NANOCORES_PER_MILLICORE, Resources, gpus
from monitoring.kube.snapshot import Snapshot
from monitoring.usage.histogram import Floats, Integers, Marks
from monitoring.usage.ledger import CAPACITY, NOWHERE, REQUESTS, USAGE, Ledger
from monitoring.usage.minute import UNKNOWN, Minute
from monitoring.usage.series import Field, Series

Track = Mapping[Field, Floats | float]  # a value for each step, or one for all; usage is always by step
Usage = tuple[Floats, Floats]  # millicores and bytes by step; NaN while it is not running

SIZES = (Field.CPU_REQUEST, Field.MEMORY_REQUEST, Field.CPU_LIMIT, Field.MEMORY_LIMIT)


class PodTrack(NamedTuple):
    workload: Ref
    node: str
    requests: Resources | None  # held in the steps that have readings
    containers: Mapping[str, Track]


def add_minute(ledger: Ledger, step: int, minute: Minute) -> None:
    ledger.pools.update(minute.nodes)
    workloads = ledger.total_numbers(map(Series.of_workload, minute.workloads))
    nodes = ledger.total_numbers(Series.of_node(name) for name, _ in minute.nodes)

    _, figures = _columns(minute.node_table, 0, (*USAGE, *CAPACITY[:3]))
    figures[Field.NODES] = np.ones(len(nodes))
    if minute.knows_node_load:
        figures |= dict.fromkeys(REQUESTS, np.zeros(len(nodes)))
    ledger.add_totals(nodes, np.full(len(nodes), step), figures)

    (workload, node), figures = _columns(minute.pod_table, 2, REQUESTS)
    steps = np.full(len(workload), step)
    ledger.add_totals(workloads[workload], steps, figures)
    if minute.knows_node_load:
        ledger.add_totals(np.append(nodes, NOWHERE)[node], steps, figures)

    (container,), figures = _columns(minute.container_table, 1, (*USAGE, *SIZES))
    steps = np.full(len(container), step)
    series = (Series("container", *minute.workloads[owner], name) for owner, name in minute.containers)
    sampled = np.where(np.isnan(figures[Field.CPU_MEAN]), np.nan, 0)
    ledger.add_containers(
        ledger.container_numbers(series)[container], steps, figures | {Field.TRUE_PEAKS: sampled}
    )
    owners = workloads[[owner for owner, _ in minute.containers]]
    ledger.add_totals(owners[container], steps, {field: figures[field] for field in USAGE})


def _columns(table: bytes, references: int, fields: Sequence[Field]) -> tuple[Integers, dict[Field, Floats]]:
    columns = np.frombuffer(table, np.int64).reshape(-1, references + len(fields)).T
    values = np.where(columns[references:] == UNKNOWN, np.nan, columns[references:])
    figures = dict(zip(fields, values, strict=True))
    if Field.CPU_MEAN in figures:
        figures[Field.CPU_MEAN] /= NANOCORES_PER_MILLICORE
    return columns[:references].copy(), figures


def add_pods(ledger: Ledger, pods: Sequence[PodTrack]) -> None:
    """The pods of a workload must come in one call."""
    rows = [(index, name, track) for index, pod in enumerate(pods) for name, track in pod.containers.items()]
    if not rows:
        return
    pod_of = np.array([index for index, _, _ in rows])
    running, figures = _flattened(ledger, [track for _, _, track in rows])
    row, steps = running.nonzero()
    containers = ledger.container_numbers(Series.of_container(pods[i].workload, name) for i, name, _ in rows)
    ledger.add_containers(containers[row], steps, figures)
    ledger.fold_containers()
    workloads = ledger.total_numbers(Series.of_workload(pod.workload) for pod in pods)
    ledger.add_totals(workloads[pod_of[row]], steps, {field: figures[field] for field in USAGE})

    holding = np.zeros((len(pods), len(ledger.times)), bool)
    holding[pod_of[row], steps] = True
    pod, steps = holding.nonzero()
    amounts = np.array([_amounts(track.requests) for track in pods])
    requested = dict(zip(REQUESTS, amounts[pod].T, strict=True))
    ledger.add_totals(workloads[pod], steps, requested)
    placed = np.array([track.node in ledger.pools for track in pods])
    nodes = np.full(len(pods), NOWHERE)
    nodes[placed] = ledger.total_numbers(Series.of_node(p.node) for p in pods if p.node in ledger.pools)
    ledger.add_totals(nodes[pod], steps, requested)


def add_node(
    ledger: Ledger,
    name: str,
    pool: str | None,
    usage: Usage,
    allocatable: Resources | None,
    present: Marks | bool = False,
) -> None:
    """Call it before the node's pods are added. It exists where it is `present` or has readings."""
    ledger.pools[name] = pool
    steps = np.flatnonzero(present | ~np.isnan(usage).all(axis=0))
    figures = {field: values[steps] for field, values in zip(USAGE, usage, strict=True)}
    for field, amount in zip(CAPACITY, (*_amounts(allocatable), 1.0), strict=True):
        figures[field] = np.full(len(steps), amount)
    ledger.add_totals(ledger.total_numbers([Series.of_node(name)]).repeat(len(steps)), steps, figures)


def _amounts(resources: Resources | None) -> tuple[float, ...]:
    if resources is None:
        return (np.nan,) * 3
    return float(resources.get(CPU, 0)), float(resources.get(MEMORY, 0)), float(gpus(resources))


def _flattened(ledger: Ledger, tracks: Sequence[Track]) -> tuple[Marks, dict[Field, Floats]]:
    """Which steps of each track have readings, and the figures of just those."""

    def table(field: Field) -> Floats:
        values = np.empty((len(tracks), len(ledger.times)))
        for row, track in enumerate(tracks):
            values[row] = track.get(field, np.nan)
        return values

    running = ~(np.isnan(table(Field.CPU_MEAN)) & np.isnan(table(Field.MEMORY_MEAN)))
    return running, {field: table(field)[running] for field in {*USAGE}.union(*tracks)}


def sizes(requests: Resources, limits: Resources) -> dict[Field, Floats | float]:
    declared: Iterable[float] = (
        amounts.get(name, np.nan) for amounts in (requests, limits) for name in (CPU, MEMORY)
    )
    return dict(zip(SIZES, declared, strict=True))


def replay(
    snapshot: Snapshot,
    start: datetime,
    interval: int,
    containers: Mapping[tuple[str, str], Mapping[str, Usage]],
    nodes: Mapping[str, Usage],
) -> Ledger:
    """The history of a snapshot's own pods and nodes, given their usage."""
    ledger = Ledger(int(start.timestamp()), interval, len(next(iter(nodes.values()))[0]))
    for name, usage in nodes.items():
        node = snapshot.node_by_name[name]
        add_node(ledger, name, node.pool, usage, node.allocatable)
    pods = []
    for key, used in containers.items():
        pod = snapshot.pod_by_name[key]
        tracks = {
            part.name: sizes(part.requests, part.limits) | dict(zip(USAGE, used[part.name], strict=True))
            for part in pod.spec.containers
            if part.name in used
        }
        pods.append(PodTrack(pod.workload, pod.node, pod.requests, tracks))
    add_pods(ledger, pods)
    return ledger
