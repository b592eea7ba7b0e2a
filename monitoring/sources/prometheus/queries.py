"""The PromQL behind usage history.

Prometheus does the aggregating. Rates come first, then the maximum per container: that counts a series once
when two jobs export it, and keeps a restarted container's old and new cgroup from adding up.
"""

from collections.abc import Sequence

from monitoring.sources.prometheus.client import Client, Query, one_of
from monitoring.usage.series import HOUR, Field

STEP = 300

# The other series are of a pod's own cgroup, which holds its containers', and of its sandbox.
REAL_CONTAINERS = 'container!="",container!="POD",pod!=""'
CONTAINER = ("namespace", "pod", "container")
NODE_LABELS = ("node", "kubernetes_io_hostname", "instance")  # scrape configurations differ in which they set

CPU = "container_cpu_usage_seconds_total"
MEMORY = "container_memory_working_set_bytes"

_RESOURCES = 'resource=~"cpu|memory|.+_gpu(_shared)?|nvidia_com_mig_.+|gpu_intel_com_(i915|xe)"'
_OWNER = "owner_kind,owner_name"


def series_per_namespace(client: Client, start: int, end: int) -> Query:
    series = f"{MEMORY}{client.selector(REAL_CONTAINERS)}"
    return Query(f"count by (namespace) (count_over_time({series}[{end - start}s]))", end)


def container_usage(client: Client, namespaces: Sequence[str], start: int, end: int) -> dict[Field, Query]:
    chosen = client.selector(REAL_CONTAINERS, one_of("namespace", namespaces))
    periods, throttled = (
        f"increase(container_cpu_cfs_{name}_total{chosen}[1h])" for name in ("periods", "throttled_periods")
    )
    expressions = {
        Field.CPU_MEAN: (f"1000 * rate({CPU}{chosen}[{STEP}s])", STEP),
        Field.MEMORY_MEAN: (f"avg_over_time({MEMORY}{chosen}[{STEP}s])", STEP),
        Field.CPU_PEAK: (f"1000 * max_over_time(irate({CPU}{chosen}[{STEP}s])[1h:1m])", HOUR),
        Field.MEMORY_PEAK: (f"max_over_time({MEMORY}{chosen}[1h])", HOUR),
        Field.THROTTLED: (f"{throttled} / ({periods} > 0)", HOUR),
    }
    return {
        field: Query(f"max by ({','.join(CONTAINER)}) ({text})", end, start + step, step)
        for field, (text, step) in expressions.items()
    }


def pod_facts(client: Client, namespaces: Sequence[str], start: int, end: int) -> dict[str, Query]:
    """What kube-state-metrics said at any time in the window, so that pods that are gone have owners too."""
    within = one_of("namespace", namespaces)

    def seen(metric: str, by: str, *matchers: str) -> Query:
        series = f"{metric}{client.selector(within, *matchers)}"
        return Query(f"max by (namespace,{by}) (max_over_time({series}[{end - start}s]))", end)

    last = "kube_pod_container_status_last_terminated"
    killed = f"{last}_reason" + client.selector(within, 'reason="OOMKilled"')
    killed_at = f"{last}_timestamp{client.selector(within)} and on (namespace,pod,container) ({killed} > 0)"
    return {
        "Pod": seen("kube_pod_owner", f"pod,{_OWNER}"),
        "ReplicaSet": seen("kube_replicaset_owner", f"replicaset,{_OWNER}"),
        "ReplicationController": seen("kube_replicationcontroller_owner", f"replicationcontroller,{_OWNER}"),
        "Job": seen("kube_job_owner", f"job_name,{_OWNER}"),
        "nodes": seen("kube_pod_info", "pod,node", 'node!=""'),
        "requests": seen("kube_pod_container_resource_requests", "pod,container,resource", _RESOURCES),
        "limits": seen("kube_pod_container_resource_limits", "pod,container,resource", _RESOURCES),
        "oom_kills": Query(
            f"max by (namespace,pod,container) (max_over_time(({killed_at})[{end - start}s:1m]))", end
        ),
    }


def nodes(client: Client, pool_labels: Sequence[str], start: int, end: int) -> dict[str, Query]:
    root, by, window = client.selector('id="/"'), ",".join(NODE_LABELS), f"[{end - start}s]"

    def by_step(text: str) -> Query:
        return Query(text, end, start + STEP, STEP)

    allocatable = f"kube_node_status_allocatable{client.selector(_RESOURCES)}"
    labels = f"kube_node_labels{client.selector()}"
    return {
        "cpu": by_step(f"max by ({by}) (1000 * rate({CPU}{root}[{STEP}s]))"),
        "memory": by_step(f"max by ({by}) (avg_over_time({MEMORY}{root}[{STEP}s]))"),
        "present": by_step(f"max by (node) (max_over_time(kube_node_info{client.selector()}[{STEP}s]))"),
        "allocatable": Query(f"max by (node,resource) (max_over_time({allocatable}{window}))", end),
        "labels": Query(
            f"max by ({','.join(['node', *pool_labels])}) (max_over_time({labels}{window}))", end
        ),
    }
