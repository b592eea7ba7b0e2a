"""GPU and network activity, which tell a busy runtime from an idle one when its CPU is quiet."""

from collections.abc import Collection

from monitoring.checks.facts import DeviceActivity, PodActivity
from monitoring.sources.prometheus.client import Client, Query, one_of

GPU_METRICS = {
    "DCGM_FI_DEV_GPU_UTIL": 100,
    "DCGM_FI_PROF_GR_ENGINE_ACTIVE": 1,
}  # MIG slices have only the second


def read_activity(client: Client, namespaces: Collection[str], at: int) -> DeviceActivity:
    """Of the last five minutes. A pod without series is left out: it is unknown, not idle."""
    pods = client.selector(one_of("namespace", namespaces), 'pod!=""', 'interface!="lo"')
    traffic = " + ".join(
        f"max by (namespace,pod,interface) (rate(container_network_{way}_bytes_total{pods}[5m]))"
        for way in ("receive", "transmit")
    )
    by = "namespace,pod,exported_namespace,exported_pod"
    asked = {
        metric: Query(f"max by ({by}) (max_over_time({metric}{client.selector()}[5m])) / {full}", at)
        for metric, full in GPU_METRICS.items()
    }
    answers = client.run_all(asked | {"network": Query(f"sum by (namespace,pod) ({traffic})", at)})
    network = {(r.metric["namespace"], r.metric["pod"]): r.value[1] for r in answers["network"]}
    gpu: dict[tuple[str, str], float] = {}
    for result in (result for metric in GPU_METRICS for result in answers[metric]):
        # Unless labels are honoured, `pod` is the exporter's own and the GPU's user is `exported_pod`.
        prefix = "exported_" if "exported_pod" in result.metric else ""
        namespace, name = result.labels(f"{prefix}namespace", f"{prefix}pod")
        if namespace in namespaces and 0 <= result.value[1] <= 1:  # DCGM reports "no value" as a huge number
            gpu[namespace, name] = max(gpu.get((namespace, name), 0), result.value[1])
    return DeviceActivity(
        {pod: PodActivity(gpu.get(pod), network.get(pod)) for pod in gpu.keys() | network.keys()}
    )
