"""The demo's pod templates and pods."""

from datetime import datetime, timedelta

from monitoring.kube.nodes import HOSTNAME_LABEL, ZONE_LABEL
from monitoring.kube.record import Labels
from monitoring.sources.demo.apps import App
from monitoring.sources.demo.hardware import GPU, GROUPS, SAS_CLASS
from monitoring.sources.demo.layout import SIDECAR_CPU_M, SIDECAR_MEMORY_MIB, Replica, template_hash
from monitoring.sources.demo.objects import Json, among, amounts, condition, manifest, owned_by, stamp
from monitoring.sources.demo.usage import MAIN, SIDECAR

PRIORITIES = {"system-node-critical": 2_000_001_000, "system-cluster-critical": 2_000_000_000}
_NO_ROOM = (
    "0/25 nodes are available: 2 Insufficient nvidia.com/gpu, 6 node(s) didn't match Pod's node "
    "affinity/selector, 17 node(s) had untolerated taint(s)."
)


def labels_of(app: App) -> Labels:
    return {"app": app.name} | ({SAS_CLASS: app.group.name} if app.prefers_only else {}) | app.labels


def template(app: App) -> Json:
    spec = {"containers": _containers(app), **_placement(app)}
    if app.priority_class:
        spec["priorityClassName"] = app.priority_class
    if app.kind in ("Job", "CronJob"):
        spec["restartPolicy"] = "Never"
    return {"metadata": {"labels": labels_of(app), "annotations": app.annotations}, "spec": spec}


def _containers(app: App) -> list[Json]:
    gpus = {GPU: str(app.gpus)} if app.gpus else {}
    sizes = {
        MAIN: (
            amounts(app.cpu_m, app.memory_mib) | gpus,
            amounts(app.cpu_limit_m, app.memory_ceiling_mib) | gpus,
        )
    }
    if app.sidecar:
        sizes[SIDECAR] = amounts(SIDECAR_CPU_M, SIDECAR_MEMORY_MIB), amounts(0, 2 * SIDECAR_MEMORY_MIB)
    return [
        {
            "name": name,
            "image": f"registry.example.com/{app.namespace}/{app.name if name == MAIN else name}:1.4",
            "resources": {"requests": requests, "limits": limits},
        }
        for name, (requests, limits) in sizes.items()
    ]


def _tolerations(*taints: tuple[str, str] | None) -> list[Json]:
    return [
        {"key": key, "operator": "Equal", "value": value, "effect": "NoSchedule"}
        for key, value in filter(None, taints)
    ]


def _placement(app: App) -> Json:
    if app.kind == "DaemonSet":
        others = _tolerations(*(group.taint for group in GROUPS if SAS_CLASS not in group.labels))
        return {"tolerations": others if app.shut_out else [{"operator": "Exists"}]}
    rules: Json = {"tolerations": _tolerations(app.group.taint), "affinity": {}}
    if app.prefers_only:
        preference = {"weight": 100, "preference": among(SAS_CLASS, app.group.name)}
        rules["affinity"]["nodeAffinity"] = {"preferredDuringSchedulingIgnoredDuringExecution": [preference]}
    else:
        rules["nodeSelector"] = app.group.selector
    peers = {"labelSelector": {"matchLabels": {"app": app.name}}}
    if app.spread == "hosts":
        term = peers | {"topologyKey": HOSTNAME_LABEL}
        rules["affinity"]["podAntiAffinity"] = {"requiredDuringSchedulingIgnoredDuringExecution": [term]}
    elif app.spread == "zones":
        rule = {"topologyKey": ZONE_LABEL, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
        rules["topologySpreadConstraints"] = [peers | rule]
    return rules


def claim_name(replica: Replica) -> str:
    return f"data-{replica.name}"


def pod(replica: Replica, owner: Json | None, created: datetime, at: datetime) -> Json:
    app = replica.app
    parts = template(app)
    spec = parts["spec"] | {"priority": PRIORITIES.get(app.priority_class, 0)}
    metadata = parts["metadata"] | owned_by(owner) | {"creationTimestamp": stamp(created)}
    if app.kind == "Deployment":
        metadata["labels"] |= {"pod-template-hash": template_hash(app)}
    if replica.machine:
        spec["nodeName"] = replica.machine.name
    if app.volume_gib:
        spec["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": claim_name(replica)}}]
    if replica.trouble == "terminating":
        metadata |= {
            "deletionTimestamp": stamp(at - timedelta(hours=7)),
            "finalizers": ["example.com/backup"],
        }
    return manifest(
        "v1", "Pod", app.namespace, replica.name, metadata, spec=spec, status=_status(replica, created, at)
    )


def _status(replica: Replica, created: datetime, at: datetime) -> Json:
    if replica.trouble == "pending":
        refusal = condition("PodScheduled", "False", created, "Unschedulable", _NO_ROOM)
        return {"phase": "Pending", "conditions": [refusal]}
    if replica.trouble == "evicted":
        message = "The node was low on resource: ephemeral-storage."
        return {"phase": "Failed", "reason": "Evicted", "message": message}
    running = {"restartCount": 0, "state": {"running": {"startedAt": stamp(created)}}}
    statuses = [{"name": MAIN, **running, **_troubled(replica, at)}]
    if replica.app.sidecar:
        statuses.append({"name": SIDECAR, **running})
    return {
        "phase": "Pending" if replica.trouble == "bad-image" else "Running",
        "startTime": stamp(created),
        "conditions": [condition("Ready", str(replica.runs), created)],
        "containerStatuses": statuses,
    }


def _troubled(replica: Replica, at: datetime) -> Json:
    def ended(reason: str, code: int, moment: datetime) -> Json:
        return {"terminated": {"reason": reason, "exitCode": code, "finishedAt": stamp(moment)}}

    match replica.trouble:
        case "crash-loop":
            waiting = {"waiting": {"reason": "CrashLoopBackOff"}}
            return {"restartCount": 212, "state": waiting, "lastState": ended("Error", 1, at)}
        case "oom-killed":
            killed = at.replace(hour=0, minute=0, second=0)  # once a day
            running = {"running": {"startedAt": stamp(killed)}}
            return {"restartCount": 9, "state": running, "lastState": ended("OOMKilled", 137, killed)}
        case "bad-image":
            return {"state": {"waiting": {"reason": "ImagePullBackOff"}}}
    return {}
