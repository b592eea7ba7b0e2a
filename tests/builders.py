"""Keyword builders of manifests that a real API server accepts.

    snapshot(node("a"), node("b"), deployment("web", on=["a", "a"], cpu="500m"), node_metrics("a", cpu="3"))

Pods and owners take the keywords of `pod_spec`; any other keyword is a field of the pod spec, spelled as in
the API (`tolerations=[...]`). Builders of several objects return a list, which `snapshot` and `flatten` open.
"""

import uuid
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from monitoring.kube.assembly import snapshot_of
from monitoring.kube.nodes import HOSTNAME_LABEL, INSTANCE_TYPE_LABEL, ZONE_LABEL
from monitoring.kube.snapshot import Gap

NOW = datetime(2027, 1, 1, 12, tzinfo=UTC)
BORN = NOW - timedelta(days=30)
POOL_LABEL = "eks.amazonaws.com/nodegroup"
GPU = "nvidia.com/gpu"
TEMPLATE_HASH = "6d4b7c"


def flatten(*objects):
    return [obj for item in objects for obj in ([item] if isinstance(item, dict) else flatten(*item))]


def snapshot(*objects, at=NOW, forbidden=()):
    """A whole cluster: a kind that isn't given is empty, except metrics, which are then absent."""
    built = snapshot_of(flatten(*objects), at=at)
    gaps = {kind: gap for kind, gap in built.gaps.items() if kind.endswith("Metrics")}
    return replace(built, gaps=gaps | {kind: Gap("forbidden") for kind in forbidden})


def as_list(*objects):
    """What `kubectl get -o json` prints."""
    return {"apiVersion": "v1", "kind": "List", "items": flatten(*objects)}


def stamp(time):
    return time and time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _set(**fields):
    return {name: value for name, value in fields.items() if value is not None}


def _amounts(cpu=None, memory=None, gpu=None):
    return {name: str(amount) for name, amount in _set(cpu=cpu, memory=memory, **{GPU: gpu or None}).items()}


def manifest(
    api_version,
    kind,
    name,
    namespace=None,
    *,
    labels=None,
    annotations=None,
    owner=None,
    created=BORN,
    **body,
):
    """Any object. `owner` is the manifest of its controller."""
    uid = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{kind}/{namespace}/{name}"))
    metadata = _set(name=name, namespace=namespace, uid=uid, labels=labels, annotations=annotations)
    metadata |= _set(creationTimestamp=stamp(created))
    if owner:
        reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True}
        metadata["ownerReferences"] = [reference | {key: owner["metadata"][key] for key in ("name", "uid")}]
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **_set(**body)}


def custom_kind(api_version, kind):
    group, version = api_version.split("/")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": f"{kind.lower()}s"},
        "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
    }
    return manifest(
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{kind.lower()}s.{group}", spec=spec
    )


def condition(type, status="True", *, reason=None, message=None, since=BORN):
    return _set(type=type, status=status, reason=reason, message=message, lastTransitionTime=stamp(since))


def taint(text):
    """From `key=value:Effect`; the value is optional, and the effect is NoSchedule unless given."""
    pair, _, effect = text.partition(":")
    key, _, value = pair.partition("=")
    return _set(key=key, value=value or None, effect=effect or "NoSchedule")


def toleration(text):
    return taint(text) | {"operator": "Equal" if "=" in text else "Exists"}


def node(
    name,
    *,
    cpu="4",
    memory="16Gi",
    gpu=None,
    pods=110,
    pool="general",
    zone=None,
    instance_type=None,
    labels=None,
    taints=(),
    ready=True,
    cordoned=False,
    conditions=(),
    provider_id=None,
    **metadata,
):
    known = {HOSTNAME_LABEL: name, POOL_LABEL: pool, ZONE_LABEL: zone, INSTANCE_TYPE_LABEL: instance_type}
    labels = _set(**known) | {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"} | (labels or {})
    room = _amounts(cpu, memory, gpu) | {"pods": str(pods)}
    spec = _set(
        taints=[taint(t) if isinstance(t, str) else t for t in taints],
        unschedulable=cordoned or None,
        providerID=provider_id,
    )
    by_type = {c["type"]: c for c in (condition("Ready", str(ready)), *conditions)}
    status = {"capacity": room, "allocatable": dict(room), "conditions": list(by_type.values())}
    return manifest("v1", "Node", name, labels=labels, spec=spec, status=status, **metadata)


def namespace(name, **metadata):
    return manifest("v1", "Namespace", name, **metadata)


def container(name="main", *, cpu=None, memory=None, gpu=None, cpu_limit=None, memory_limit=None, **fields):
    """Sets only the resources given. A native sidecar is an init container with `restartPolicy="Always"`."""
    resources = {"requests": _amounts(cpu, memory, gpu), "limits": _amounts(cpu_limit, memory_limit, gpu)}
    return {"name": name, "image": "example.test/app:1", "resources": resources, **fields}


def pod_spec(*, cpu="100m", memory="128Mi", gpu=None, cpu_limit=None, memory_limit=None, claims=(), **fields):
    """One container named `main`, unless `containers` is given. `cpu=None` leaves that request out."""
    main = container(cpu=cpu, memory=memory, gpu=gpu, cpu_limit=cpu_limit, memory_limit=memory_limit)
    volumes = [{"name": claim, "persistentVolumeClaim": {"claimName": claim}} for claim in claims]
    return _set(containers=[main], volumes=volumes or None) | fields


def apart(labels, key=HOSTNAME_LABEL):
    """An `affinity` that keeps a pod away from those with these labels."""
    term = {"labelSelector": {"matchLabels": labels}, "topologyKey": key}
    return {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}


def container_status(
    name="main", *, restarts=0, since=BORN, waiting=None, terminated=None, last=None, **fields
):
    """Running since `since`, unless a reason is given for `waiting` or `terminated`.

    `last` is the reason that its previous run ended, at `since`.
    """

    def ended(reason):
        code = {"Completed": 0, "OOMKilled": 137}.get(reason, 1)
        return {"terminated": {"reason": reason, "exitCode": code, "finishedAt": stamp(since)}}

    state = {"waiting": {"reason": waiting}} if waiting else {"running": {"startedAt": stamp(since)}}
    return {
        "name": name,
        "image": "example.test/app:1",
        "imageID": "",
        "ready": not (waiting or terminated),
        "restartCount": restarts,
        "state": ended(terminated) if terminated else state,
        "lastState": ended(last) if last else {},
        **fields,
    }


def pod(
    name,
    *,
    namespace="default",
    node=None,
    phase=None,
    ready=None,
    labels=None,
    annotations=None,
    owner=None,
    created=BORN,
    delete_by=None,
    finalizers=None,
    conditions=(),
    statuses=None,
    reason=None,
    message=None,
    **spec,
):
    """Running and ready if it has a node, and otherwise Pending."""
    spec = pod_spec(**spec) | _set(nodeName=node)
    phase = phase or ("Running" if node else "Pending")
    running = phase == "Running"
    if statuses is None and running:
        statuses = [container_status(c["name"], since=created) for c in spec["containers"]]
    readiness = [condition("Ready", str(running if ready is None else ready), since=created)] if node else []
    status = _set(
        phase=phase,
        reason=reason,
        message=message,
        startTime=stamp(created) if node else None,
        conditions=list({c["type"]: c for c in (*readiness, *conditions)}.values()),
        containerStatuses=statuses,
    )
    metadata = {"labels": labels, "annotations": annotations, "owner": owner, "created": created}
    built = manifest("v1", "Pod", name, namespace, spec=spec, status=status, **metadata)
    built["metadata"] |= _set(deletionTimestamp=stamp(delete_by), finalizers=finalizers)
    return built


def _workload(
    kind,
    name,
    on,
    fields,
    *,
    namespace="default",
    labels=None,
    annotations=None,
    pod_annotations=None,
    owner=None,
    created=BORN,
    **spec,
):
    """The workload, then one pod for each node name in `on`; `None` there is a Pending pod."""
    labels = {"app": name} | (labels or {})
    template = {"metadata": _set(labels=labels, annotations=pod_annotations), "spec": pod_spec(**spec)}
    selector = {} if kind == "Job" else {"selector": {"matchLabels": {"app": name}}}
    body = {"template": template, **selector, **fields}
    common = {"namespace": namespace, "labels": labels, "created": created}
    api_version = "batch/v1" if kind == "Job" else "apps/v1"
    owners = [manifest(api_version, kind, name, annotations=annotations, owner=owner, spec=body, **common)]
    if kind == "Deployment" and on:
        hashed = {"pod-template-hash": TEMPLATE_HASH}
        common["labels"] = labels | hashed
        body = body | {
            "selector": {"matchLabels": {"app": name} | hashed},
            "template": template | {"metadata": template["metadata"] | {"labels": labels | hashed}},
        }
        owners.append(
            manifest("apps/v1", "ReplicaSet", f"{name}-{TEMPLATE_HASH}", owner=owners[0], spec=body, **common)
        )
    return owners + [
        pod(f"{name}-{number}", node=node, owner=owners[-1], annotations=pod_annotations, **common, **spec)
        for number, node in enumerate(on)
    ]


def deployment(name, *, on=(), replicas=None, **options):
    """With pods NAME-0, NAME-1... labelled `app=NAME`, and their ReplicaSet. No `on`: a bare manifest."""
    return _workload(
        "Deployment", name, on, {"replicas": len(on) or 1 if replicas is None else replicas}, **options
    )


def statefulset(name, *, on=(), replicas=None, **options):
    fields = {"replicas": len(on) or 1 if replicas is None else replicas, "serviceName": name}
    return _workload("StatefulSet", name, on, fields, **options)


def daemonset(name, *, on=(), **options):
    return _workload("DaemonSet", name, on, {}, **options)


def job(name, *, on=(), started=None, completed=None, **options):
    objects = _workload("Job", name, on, {"parallelism": len(on) or 1}, restartPolicy="Never", **options)
    objects[0]["status"] = _set(startTime=stamp(started), completionTime=stamp(completed))
    return objects


def cronjob(name, schedule="0 * * * *", *, namespace="default", time_zone=None, suspend=False, **spec):
    """One manifest. Give it runs with `job(..., owner=it)`."""
    template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec(restartPolicy="Never", **spec)}
    body = _set(
        schedule=schedule, timeZone=time_zone, suspend=suspend, jobTemplate={"spec": {"template": template}}
    )
    return manifest("batch/v1", "CronJob", name, namespace, spec=body)


def node_metrics(name, *, cpu="1", memory="1Gi", at=NOW):
    body = {"timestamp": stamp(at), "window": "15s", "usage": _amounts(cpu, memory)}
    return manifest("metrics.k8s.io/v1beta1", "NodeMetrics", name, **body)


def pod_metrics(name, *, namespace="default", cpu="50m", memory="64Mi", containers=None, at=NOW):
    """`containers` maps names to (cpu, memory), for a pod with more than `main`."""
    usage = [
        {"name": n, "usage": _amounts(*used)} for n, used in (containers or {"main": (cpu, memory)}).items()
    ]
    body = {"timestamp": stamp(at), "window": "15s", "containers": usage}
    return manifest("metrics.k8s.io/v1beta1", "PodMetrics", name, namespace, **body)


def budget(
    name, *, namespace="default", selector=..., allowed=1, healthy=2, min_available=None, max_unavailable=1
):
    """Covers `app=NAME`, unless `selector` gives other labels, `{}` or `None`."""
    labels = {"app": name} if selector is ... else selector
    bound = {"maxUnavailable": max_unavailable} if min_available is None else {"minAvailable": min_available}
    spec = bound | _set(selector=None if labels is None else {"matchLabels": labels})
    status = {
        "observedGeneration": 1,
        "disruptionsAllowed": allowed,
        "currentHealthy": healthy,
        "desiredHealthy": max(healthy - allowed, 0),
        "expectedPods": healthy,
    }
    return manifest("policy/v1", "PodDisruptionBudget", name, namespace, spec=spec, status=status)


def hpa(
    name, *, namespace="default", kind="Deployment", min_replicas=1, max_replicas=10, cpu=60, memory=None
):
    """Scales the workload of the same name; `cpu` and `memory` are target percentages."""
    metrics = [
        {
            "type": "Resource",
            "resource": {"name": r, "target": {"type": "Utilization", "averageUtilization": p}},
        }
        for r, p in _set(cpu=cpu, memory=memory).items()
    ]
    target = {"apiVersion": "apps/v1", "kind": kind, "name": name}
    spec = {
        "scaleTargetRef": target,
        "minReplicas": min_replicas,
        "maxReplicas": max_replicas,
        "metrics": metrics,
    }
    return manifest("autoscaling/v2", "HorizontalPodAutoscaler", name, namespace, spec=spec)


def quota(name, hard, *, namespace="default", used=None):
    status = {"hard": hard, "used": used or {}}
    return manifest("v1", "ResourceQuota", name, namespace, spec={"hard": hard}, status=status)


def limit_range(name, *, namespace="default", type="Container", **limit):
    return manifest("v1", "LimitRange", name, namespace, spec={"limits": [{"type": type, **limit}]})


def priority_class(name, value, **fields):
    return manifest("scheduling.k8s.io/v1", "PriorityClass", name, value=value, **fields)


def bound_claim(name, *, namespace="default", zone=None, size="10Gi"):
    """A claim and its volume, which only nodes in `zone` can use."""
    common = {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}
    in_zone = {"matchExpressions": [{"key": ZONE_LABEL, "operator": "In", "values": [zone]}]}
    volume = common | _set(
        capacity={"storage": size},
        csi={"driver": "disk.example.test", "volumeHandle": name},
        claimRef={"namespace": namespace, "name": name},
        nodeAffinity=zone and {"required": {"nodeSelectorTerms": [in_zone]}},
    )
    claim = common | {"volumeName": f"pv-{namespace}-{name}", "resources": {"requests": {"storage": size}}}
    bound = {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}, "status": {"phase": "Bound"}}
    return [
        manifest("v1", "PersistentVolume", claim["volumeName"], spec=volume, status={"phase": "Bound"}),
        manifest("v1", "PersistentVolumeClaim", name, namespace, spec=claim, **bound),
    ]
