"""Which workload each of Prometheus's pods belonged to, under the name that a poll gives it."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime

from monitoring.kube.owners import Link, Ownership
from monitoring.kube.pods import Owner, Pod, PodSpec, Ref
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.workloads import Workload
from monitoring.sources.prometheus.client import Result

PodName = tuple[str, str]

_NAME_LABELS = {
    "ReplicaSet": "replicaset",
    "ReplicationController": "replicationcontroller",
    "Job": "job_name",
}
# How controllers name their pods, for when kube-state-metrics did not see one.
_POD_NAMES = (
    (re.compile(r"(.+)-\d+"), ("StatefulSet",)),
    (re.compile(r"(.+)-\d+-[a-z0-9]{5}"), ("CronJob", "DeploymentConfig")),
    (re.compile(r"(.+)-[a-z0-9]{5,10}-[a-z0-9]{5}"), ("Deployment", "Rollout")),
    (re.compile(r"(.+)-[a-z0-9]{5}"), ("DaemonSet", "Job", "ReplicaSet", "ReplicationController")),
)
_SPARK_CONTAINERS = {"spark-kubernetes-driver", "spark-kubernetes-executor"}
_SPARK_ROLE = re.compile(r"-(driver|exec-\d+)$")
_LONG_AGO = datetime.fromtimestamp(0, UTC)


def workloads_of(
    containers: Mapping[PodName, Collection[str]], facts: Mapping[str, Sequence[Result]], snapshot: Snapshot
) -> dict[PodName, Ref]:
    owners = {(r.metric["namespace"], r.metric.get("pod", "")): _owner(r) for r in facts["Pod"]}
    links = [
        Link(
            Workload(Ref(r.metric["namespace"], kind, r.metric.get(label, "")), created_at=_LONG_AGO),
            _owner(r),
        )
        for kind, label in _NAME_LABELS.items()
        for r in facts[kind]
    ]
    pods = [
        (_pod(name, parts), owners[name] if name in owners else _owner_by_name(name, snapshot))
        for name, parts in containers.items()
    ]
    inferred = {(pod.namespace, pod.name): pod.workload for pod in Ownership(links, pods).resolve()[0]}
    # Groups are named after labels that Prometheus lacks. A pod that is still there tells its group's name.
    polled = {name: pod.workload for name in inferred if (pod := snapshot.pod_by_name.get(name))}
    aliases = {
        inferred[name]: ref for name, ref in polled.items() if inferred[name] not in snapshot.workload_by_ref
    }
    return {name: aliases.get(ref, ref) for name, ref in inferred.items()} | polled


def _owner(result: Result) -> Owner | None:
    namespace, kind, name = result.labels("namespace", "owner_kind", "owner_name")
    if kind in ("", "<none>"):
        return None
    return Owner(kind, name, f"{namespace}/{name}" if kind == "Pod" else "")


def _owner_by_name(pod: PodName, snapshot: Snapshot) -> Owner | None:
    for pattern, kinds in _POD_NAMES:
        if match := pattern.fullmatch(pod[1]):
            for kind in kinds:
                if Ref(pod[0], kind, match[1]) in snapshot.workload_by_ref:
                    return Owner(kind, match[1])
    return None


def _pod(pod: PodName, containers: Collection[str]) -> Pod:
    namespace, name = pod
    is_spark = not _SPARK_CONTAINERS.isdisjoint(containers)
    labels = {"spark-role": "", "spark-app-name": _SPARK_ROLE.sub("", name)} if is_spark else {}
    ref = Ref(namespace, "Pod", name)
    return Pod(
        namespace, name, PodSpec(), ref, uid=f"{namespace}/{name}", labels=labels, created_at=_LONG_AGO
    )
