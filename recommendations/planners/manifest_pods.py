"""The pods that manifests would start."""

from msgspec.structs import replace

from monitoring.errors import InputError
from monitoring.kube.pods import Owner, Pod
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.workloads import Template, Workload

MAX_PODS = 150_000  # the most that Kubernetes supports in one cluster
_CONTROLLERS = {
    "Deployment": "ReplicaSet",
    "Rollout": "ReplicaSet",
    "DeploymentConfig": "ReplicationController",
    "CronJob": "Job",
}


def pods_of(manifests: Snapshot) -> list[Pod]:
    """All without a node. A DaemonSet gives one pod, and an autoscaled workload at least its minimum."""
    minimums = {hpa.target: hpa.min_replicas for hpa in manifests.hpas}
    templated = {
        workload.ref: (workload, workload.template, _replicas(workload, minimums.get(workload.ref, 0)))
        for workload in manifests.workloads
        if workload.template
    }
    if sum(replicas for _, _, replicas in templated.values()) > MAX_PODS:
        raise InputError(f"the manifests ask for more than {MAX_PODS:,} pods")
    bare = [
        replace(pod, node="") for pod in manifests.pods if pod.workload not in templated and not pod.finished
    ]
    return bare + [
        _pod(workload, template, number)
        for workload, template, replicas in templated.values()
        for number in range(replicas)
    ]


def _replicas(workload: Workload, minimum: int) -> int:
    return max(1 if workload.replicas is None else workload.replicas, minimum)


def _pod(workload: Workload, template: Template, number: int) -> Pod:
    ref, spec = workload.ref, template.spec
    owner = Owner(_CONTROLLERS.get(ref.kind, ref.kind), ref.name)
    name = f"{ref.name}-{number}"
    return Pod(
        ref.namespace, name, spec, ref, spec.requests, spec.limits, labels=template.labels, controller=owner
    )
