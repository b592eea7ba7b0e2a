"""Turns a snapshot into the rows that pages and the API read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from django.db import transaction

from monitoring.accounts.tenants import tenant_finder
from monitoring.collecting.containers import container_rows
from monitoring.kube import pods as kube
from monitoring.kube.metrics import Reading, Sample
from monitoring.kube.pod_status import request_note, status_word
from monitoring.kube.resources import CPU, MEMORY, NANOCORES_PER_MILLICORE, PODS, gpus
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster, Container, Namespace, Node, Pod, Pool, Workload
from monitoring.models.bulk import insert_rows, update_rows
from monitoring.models.state import StateRow

Values = dict[str, Any]


class Table(NamedTuple):
    model: type[StateRow]
    fields: Sequence[str]
    rows: Sequence[Sequence[Any]]


class _Figures(NamedTuple):
    cpu_requested_m: int
    memory_requested_bytes: int
    gpus_requested: int
    cpu_limit_m: int | None
    memory_limit_bytes: int | None
    cpu_used_n: int | None
    memory_used_bytes: int | None


class _Loads:
    """Each pod's figures, worked out once and summed by node, namespace and workload."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.of_pod = [(pod, _figures(pod, snapshot.usage)) for pod in snapshot.pods]
        self.by_node: dict[str, list[_Figures]] = defaultdict(list)
        self.by_namespace: dict[str, list[_Figures]] = defaultdict(list)
        self.by_workload: dict[kube.Ref, list[_Figures]] = defaultdict(list)
        for pod, figures in self.of_pod:
            if pod.holds_room:
                self.by_node[pod.node].append(figures)
                self.by_namespace[pod.namespace].append(figures)
                self.by_workload[pod.workload].append(figures)


def _figures(pod: kube.Pod, usage: Sample) -> _Figures:
    reading = usage.pod(pod.namespace, pod.name) if pod.holds_room else None
    requests, limits = pod.requests, pod.limits
    return _Figures(
        requests.get(CPU, 0),
        requests.get(MEMORY, 0),
        gpus(requests),
        limits.get(CPU),
        limits.get(MEMORY),
        reading.cpu_n if reading else None,
        reading.memory_bytes if reading else None,
    )


def _millicores(nanocores: int | None) -> int | None:
    return None if nanocores is None else round(nanocores / NANOCORES_PER_MILLICORE)


def _total(pods: Sequence[_Figures], *, known: bool) -> Values:
    cpu, memory, gpu, cpu_limits, memory_limits, cpu_used, memory_used = (
        zip(*pods, strict=True) if pods else [()] * 7
    )
    measured = len(pods) - cpu_used.count(None)
    load = {
        "pods": len(pods),
        "cpu_requested_m": sum(cpu),
        "memory_requested_bytes": sum(memory),
        "gpus_requested": sum(gpu),
        "cpu_limit_m": sum(filter(None, cpu_limits)),
        "memory_limit_bytes": sum(filter(None, memory_limits)),
        "cpu_unbounded_pods": cpu_limits.count(None),
        "memory_unbounded_pods": memory_limits.count(None),
        "measured_pods": measured,
        "cpu_used_m": _millicores(sum(filter(None, cpu_used))) if measured else None,
        "memory_used_bytes": sum(filter(None, memory_used)) if measured else None,
    }
    return load if known else dict.fromkeys(load)


def _used(reading: Reading | None) -> Values:
    return {
        "cpu_used_m": _millicores(reading.cpu_n) if reading else None,
        "memory_used_bytes": reading.memory_bytes if reading else None,
    }


def _copied(record: object, *names: str) -> Values:
    return {name: getattr(record, name) for name in names}


def _nodes(snapshot: Snapshot, loads: _Loads) -> Iterator[Values]:
    for node in snapshot.nodes:
        yield {
            **_copied(
                node, "name", "pool", "zone", "instance_type", "kubelet_version", "labels", "created_at"
            ),
            **_copied(node, "ready", "cordoned", "draining", "virtual", "control_plane", "spot"),
            **_total(loads.by_node[node.name], known=snapshot.knows_node_load),
            **_used(snapshot.usage.nodes.get(node.name)),
            "cpu_allocatable_m": node.allocatable.get(CPU),
            "memory_allocatable_bytes": node.allocatable.get(MEMORY),
            "gpus_allocatable": gpus(node.allocatable),
            "pods_allocatable": node.allocatable.get(PODS),
            "taints": [str(taint) for taint in node.taints],
        }


def _namespaces(cluster: Cluster, snapshot: Snapshot, loads: _Loads) -> Iterator[Values]:
    tenant_of = tenant_finder(cluster)
    labels: dict[str, dict[str, str]] = {workload.ref.namespace: {} for workload in snapshot.workloads}
    labels |= {namespace.name: namespace.labels for namespace in snapshot.namespaces}
    labels.pop("", None)
    for name, own in labels.items():
        load = _total(loads.by_namespace[name], known=snapshot.knows("Pod"))
        yield {"name": name, "labels": own, "tenant": tenant_of(name, own), **load}


def _workloads(snapshot: Snapshot, loads: _Loads) -> Iterator[Values]:
    for workload in snapshot.workloads:
        release, operator = workload.release, workload.operator
        yield {
            **workload.ref._asdict(),
            **_total(loads.by_workload[workload.ref], known=snapshot.knows("Pod")),
            "replicas": workload.replicas,
            "ready_pods": sum(pod.ready for pod in snapshot.pods_by_workload[workload.ref]),
            "release": f"{release.tool} {release.name}" if release else "",
            "operator": f"{operator.kind} {operator.name}" if operator else "",
            "created_at": workload.created_at,
        }


def _pods(loads: _Loads) -> Iterator[Values]:
    notes: dict[int, str] = {}
    for pod, figures in loads.of_pod:
        if id(pod.spec) not in notes:
            notes[id(pod.spec)] = request_note(pod.spec)
        yield {
            "namespace": pod.namespace,
            "name": pod.name,
            "node": pod.node,
            "workload_kind": pod.workload.kind,
            "workload_name": pod.workload.name,
            "status": status_word(pod),
            "holds_room": pod.holds_room,
            "restarts": sum(status.restarts for status in pod.statuses),
            "cpu_requested_m": figures.cpu_requested_m,
            "memory_requested_bytes": figures.memory_requested_bytes,
            "gpus_requested": figures.gpus_requested,
            "request_note": notes[id(pod.spec)],
            "cpu_limit_m": figures.cpu_limit_m,
            "memory_limit_bytes": figures.memory_limit_bytes,
            "cpu_used_m": _millicores(figures.cpu_used_n),
            "memory_used_bytes": figures.memory_used_bytes,
            "created_at": pod.created_at,
        }


def tables_of(cluster: Cluster, snapshot: Snapshot) -> list[Table]:
    def table(model: type[StateRow], records: Iterable[Values]) -> Table:
        fields: Iterable[str] = ()
        rows = []
        for record in records:
            fields = record
            rows.append((cluster.pk, *record.values()))
        return Table(model, ("cluster", *fields), rows)

    loads = _Loads(snapshot)
    pools = (
        _copied(pool, "name", "autoscaler", "min_nodes", "max_nodes", "limits") for pool in snapshot.pools
    )
    return [
        table(Pool, pools),
        table(Node, _nodes(snapshot, loads)),
        table(Namespace, _namespaces(cluster, snapshot, loads)),
        table(Workload, _workloads(snapshot, loads)),
        table(Pod, _pods(loads)),
        table(Container, container_rows(snapshot)),
    ]


@transaction.atomic
def replace(cluster: Cluster, tables: Sequence[Table]) -> None:
    for model, fields, rows in tables:
        model._default_manager.filter(cluster=cluster).delete()
        if rows:
            insert_rows(model, fields, rows)


@transaction.atomic
def refresh_node_usage(cluster: Cluster, sample: Sample) -> None:
    """Keeps the node pages as fresh as the overload check."""
    if sample.at is None:
        return
    Cluster.objects.filter(pk=cluster.pk).update(sampled_at=sample.at)
    nodes = Node.objects.filter(cluster=cluster).values_list("name", "pk")
    rows = [(*_used(sample.nodes.get(name)).values(), pk) for name, pk in nodes]
    update_rows(Node, list(_used(None)), rows)
