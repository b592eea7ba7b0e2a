"""The whole demo cluster at one moment."""

import json
import math
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby

from msgspec.structs import replace

from monitoring.kube.assembly import snapshot_of
from monitoring.kube.nodes import HOSTNAME_LABEL, INSTANCE_TYPE_LABEL, ZONE_LABEL
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.wire.autoscalers import STATUS_CONFIG_MAP
from monitoring.sources.demo.hardware import GPU, GROUPS, MACHINES, REGION, SHORT_OF_DISK, Machine
from monitoring.sources.demo.layout import APPS, SIDECAR_CPU_M, SIDECAR_MEMORY_MIB, replicas
from monitoring.sources.demo.objects import Json, amounts, condition, manifest, stamp
from monitoring.sources.demo.pods import PRIORITIES
from monitoring.sources.demo.usage import demo_sample
from monitoring.sources.demo.workloads import objects_of

VERSION = "v1.34.1"
# Each tenant namespace's team, and how much of its quota is in use. `etl` has no quota.
TEAMS = {
    "portal": ("product", 0.7),
    "scoring": ("risk", 0.7),
    "warehouse": ("data-engineering", 0.95),
    "etl": ("data-engineering", None),
    "spark-jobs": ("data-engineering", 0.7),
    "jupyterhub": ("analytics", 0.6),
    "rstudio": ("analytics", 0.6),
    "sas-viya": ("analytics", 0.75),
    "research": ("research", 0.6),
    "cpd": ("research", 0.7),
}
GPU_QUOTAS = {"scoring": 14, "research": 4}  # together, more than the cluster has
WITH_LIMIT_RANGE = ("portal", "jupyterhub", "research", "cpd")


def demo_snapshot(at: datetime, *, every_job: bool = False) -> Snapshot:
    """With `every_job`, each CronJob has a running pod whatever the time."""
    snapshot = snapshot_of(demo_objects(at, every_job=every_job), at=at)
    return replace(snapshot, usage=demo_sample(at), gaps={}, version=VERSION)


def demo_objects(at: datetime, *, every_job: bool = False) -> Iterator[Json]:
    yield from (_node(machine, at) for machine in MACHINES)
    yield from _autoscalers()
    for name, value in PRIORITIES.items():
        yield manifest("scheduling.k8s.io/v1", "PriorityClass", "", name, {}, value=value)
    for namespace in sorted({app.namespace for app in APPS}):
        yield from _namespace(namespace)
    for app, own in groupby(replicas(), key=lambda replica: replica.app):
        yield from objects_of(app, list(own), at, every_job)


def _node(machine: Machine, at: datetime) -> Json:
    group, shape, born = machine.group, machine.group.shape, at - timedelta(days=60)
    purchase = {"karpenter.sh/capacity-type": "spot"} if group.karpenter else {}
    labels = {
        HOSTNAME_LABEL: machine.name,
        INSTANCE_TYPE_LABEL: shape.instance_type,
        ZONE_LABEL: machine.zone,
        "topology.kubernetes.io/region": REGION,
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": "amd64",
    }
    taints = [{"key": group.taint[0], "value": group.taint[1], "effect": "NoSchedule"}] if group.taint else []
    conditions = [condition("Ready", "True", born, "KubeletReady")]
    if machine == SHORT_OF_DISK:
        since = at - timedelta(minutes=50)
        conditions.append(condition("DiskPressure", "True", since, "KubeletHasDiskPressure"))
        taints.append({"key": "node.kubernetes.io/disk-pressure", "effect": "NoSchedule"})
    counted = {"pods": str(shape.pods)} | ({GPU: str(shape.gpus)} if shape.gpus else {})
    status = {
        "capacity": amounts(1000 * shape.cores, shape.capacity_mib) | counted,
        "allocatable": amounts(shape.allocatable_m, shape.allocatable_mib) | counted,
        "conditions": conditions,
        "nodeInfo": {"kubeletVersion": VERSION},
    }
    metadata = {"labels": labels | group.selector | group.labels | purchase, "creationTimestamp": stamp(born)}
    spec = {"taints": taints, "providerID": f"aws:///{machine.zone}/i-{MACHINES.index(machine):017x}"}
    return manifest("v1", "Node", "", machine.name, metadata, spec=spec, status=status)


def _autoscalers() -> Iterator[Json]:
    scaled = [
        {"name": f"eks-{group.name}-demo", "health": {"minSize": group.bounds[0], "maxSize": group.bounds[1]}}
        for group in GROUPS
        if group.bounds
    ]
    data = {"status": json.dumps({"nodeGroups": scaled})}
    yield manifest("v1", "ConfigMap", "kube-system", STATUS_CONFIG_MAP, {}, data=data)
    for group in GROUPS:
        if group.karpenter:
            yield manifest(
                "karpenter.sh/v1",
                "NodePool",
                "",
                group.name,
                {},
                spec={"limits": {"cpu": "160", "memory": "640Gi"}},
            )


def _namespace(name: str) -> Iterator[Json]:
    team, quota_share = TEAMS.get(name, ("platform", None))
    yield manifest(
        "v1", "Namespace", "", name, {"labels": {"kubernetes.io/metadata.name": name, "team": team}}
    )
    if quota_share:
        yield _quota(name, quota_share)
    if name in WITH_LIMIT_RANGE:
        limit = {"type": "Container", "default": amounts(0, 512), "defaultRequest": amounts(100, 256)}
        yield manifest("v1", "LimitRange", name, "defaults", {}, spec={"limits": [limit]})


def _quota(namespace: str, share: float) -> Json:
    apps = [r.app for r in replicas() if r.app.namespace == namespace and r.trouble != "evicted"]
    cpu_m = sum(app.cpu_m + app.sidecar * SIDECAR_CPU_M for app in apps)
    memory_mib = sum(app.memory_mib + app.sidecar * SIDECAR_MEMORY_MIB for app in apps)
    used = {"requests.cpu": f"{cpu_m}m", "requests.memory": f"{memory_mib}Mi"}
    hard = {
        "requests.cpu": str(math.ceil(cpu_m / share / 1000)),
        "requests.memory": f"{math.ceil(memory_mib / share / 1024)}Gi",
    }
    if namespace in GPU_QUOTAS:
        used[f"requests.{GPU}"] = str(sum(app.gpus for app in apps))
        hard[f"requests.{GPU}"] = str(GPU_QUOTAS[namespace])
    status = {"hard": hard, "used": used}
    return manifest("v1", "ResourceQuota", namespace, "compute", {}, spec={"hard": hard}, status=status)
