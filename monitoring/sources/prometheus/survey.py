"""The connection test: whether this Prometheus has this cluster, and which of the metrics that we use."""

import msgspec

from monitoring.errors import SourceError
from monitoring.kube.snapshot import Snapshot
from monitoring.sources.prometheus.client import Client, Query
from monitoring.sources.prometheus.queries import CPU, MEMORY, REAL_CONTAINERS

_CLUSTER_LABELS = ("cluster", "cluster_id", "cluster_name", "clusterID", "k8s_cluster", "k8s_cluster_name")
_USES = (
    ("Memory and its true peaks", MEMORY, REAL_CONTAINERS),
    ("CPU", CPU, REAL_CONTAINERS),
    ("CPU throttling", "container_cpu_cfs_throttled_periods_total", REAL_CONTAINERS),
    ("Node usage", MEMORY, 'id="/"'),
    ("Owners of pods that are gone", "kube_pod_owner", 'pod!=""'),
    ("Past requests", "kube_pod_container_resource_requests", 'pod!=""'),
    ("Past capacity", "kube_node_status_allocatable", 'node!=""'),
    ("Network activity", "container_network_receive_bytes_total", 'pod!=""'),
    ("GPU activity", "DCGM_FI_DEV_GPU_UTIL", 'gpu!=""'),
)


class Signal(msgspec.Struct, frozen=True):
    use: str
    metric: str
    series: int


def survey(client: Client, snapshot: Snapshot, at: int) -> list[Signal]:
    confirm_cluster(client, snapshot, at)
    asked = {use: Query(f"count({metric}{client.selector(matcher)})", at) for use, metric, matcher in _USES}
    answers = client.run_all(asked)
    return [Signal(use, metric, sum(int(r.value[1]) for r in answers[use])) for use, metric, _ in _USES]


def confirm_cluster(client: Client, snapshot: Snapshot, at: int) -> None:
    """Refuses another cluster's series: workloads of the same name would be sized on the wrong usage."""
    series = f"last_over_time({MEMORY}{client.selector(REAL_CONTAINERS)}[1h])"
    by = ",".join(_CLUSTER_LABELS)
    # A few pods of each namespace are enough to recognise it, however many series there are.
    found = client.run(Query(f"topk by ({by},namespace) (5, max by ({by},namespace,pod) ({series}))", at))
    if not found:
        hint = " Check the cluster label." if client.config.cluster_label else ""
        raise SourceError(f"Prometheus has no recent {MEMORY} series of containers.{hint}")
    for label in _CLUSTER_LABELS:
        if len(values := sorted({result.metric[label] for result in found if label in result.metric})) > 1:
            listed = ", ".join(values)[:200]
            raise SourceError(
                f"Prometheus holds several clusters. Set the cluster label `{label}` to one of: {listed}."
            )
    if snapshot.pods and not any(
        result.labels("namespace", "pod") in snapshot.pod_by_name for result in found
    ):
        raise SourceError("Prometheus's pods are not this cluster's. Check the URL and the cluster label.")
