"""The demo's owners of pods, with their pods, volumes, autoscalers and disruption budgets."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from monitoring.checks.runtimes import LAST_ACTIVITY
from monitoring.kube.nodes import ZONE_LABEL
from monitoring.sources.demo.apps import App
from monitoring.sources.demo.layout import Replica, template_hash
from monitoring.sources.demo.objects import Json, among, manifest, owned_by, stamp
from monitoring.sources.demo.pods import claim_name, labels_of, pod, template
from monitoring.sources.demo.usage import is_due

PAST_RUNS = 3


def objects_of(app: App, replicas: Sequence[Replica], at: datetime, every_job: bool) -> Iterator[Json]:
    if app.daily_run:
        yield from _scheduled(replicas[0], *app.daily_run, at, every_job)
        return
    owners = _owners(app, at)
    yield from owners
    for replica in replicas:
        yield pod(replica, owners[-1] if owners else None, at - timedelta(days=replica.age_days), at)
        if app.volume_gib and replica.machine:
            yield from _storage(replica, replica.machine.zone)
    if app.hpa:
        yield _autoscaler(app, *app.hpa)
    if app.max_unavailable is not None:
        yield _budget(app, app.max_unavailable)


def _metadata(app: App, at: datetime) -> Json:
    markers = {
        "argocd": {
            "argocd.argoproj.io/tracking-id": f"{app.namespace}:apps/{app.kind}:{app.namespace}/{app.name}"
        },
        "helm": {"meta.helm.sh/release-name": app.namespace, "meta.helm.sh/release-namespace": app.namespace},
    }
    created = stamp(at - timedelta(days=app.age_days))
    return {
        "labels": labels_of(app),
        "annotations": markers.get(app.release, {}),
        "creationTimestamp": created,
    }


def _owners(app: App, at: datetime) -> list[Json]:
    """From the top down."""
    namespace, name, metadata = app.namespace, app.name, _metadata(app, at)
    spec: Json = {"template": template(app)}
    if app.kind == "Pod":
        return []
    if app.kind == "Job":
        return [manifest("batch/v1", "Job", namespace, name, metadata, spec=spec)]
    spec["selector"] = {"matchLabels": {"app": name}}
    if app.kind != "DaemonSet":
        spec["replicas"] = app.replicas - (app.trouble in ("evicted", "terminating"))
    if app.kind == "Notebook":
        notes = {
            "annotations": app.annotations | {LAST_ACTIVITY: stamp(at - timedelta(hours=app.idle_hours))}
        }
        body = {"template": spec["template"]}
        notebook = manifest("kubeflow.org/v1", "Notebook", namespace, name, metadata | notes, spec=body)
        return [
            notebook,
            manifest("apps/v1", "StatefulSet", namespace, name, metadata | owned_by(notebook), spec=spec),
        ]
    top = manifest("apps/v1", app.kind, namespace, name, metadata, spec=spec)
    if app.kind != "Deployment":
        return [top]
    return [
        top,
        manifest(
            "apps/v1", "ReplicaSet", namespace, f"{name}-{template_hash(app)}", owned_by(top), spec=spec
        ),
    ]


def _scheduled(replica: Replica, start: int, minutes: int, at: datetime, every_job: bool) -> Iterator[Json]:
    app, length = replica.app, timedelta(minutes=minutes)
    job_spec = {"template": template(app)}
    spec = {
        "schedule": f"{start % 60} {start // 60} * * *",
        "timeZone": "Etc/UTC",
        "jobTemplate": {"spec": job_spec},
    }
    cron_job = manifest("batch/v1", "CronJob", app.namespace, app.name, _metadata(app, at), spec=spec)
    yield cron_job
    latest = at.astimezone(UTC).replace(hour=start // 60, minute=start % 60, second=0, microsecond=0)
    latest -= timedelta(days=latest > at)
    for days in range(PAST_RUNS + 1):
        began = latest - timedelta(days=days)
        running = days == 0 and (every_job or bool(is_due(app, at.timestamp())))
        status = {"startTime": stamp(began)} | ({} if running else {"completionTime": stamp(began + length)})
        name = f"{app.name}-{int(began.timestamp()) // 60}"
        job = manifest(
            "batch/v1", "Job", app.namespace, name, owned_by(cron_job), spec=job_spec, status=status
        )
        yield job
        if running:
            yield pod(replica, job, began, at)


def _storage(replica: Replica, zone: str) -> Iterator[Json]:
    namespace, claim = replica.app.namespace, claim_name(replica)
    size, volume = {"storage": f"{replica.app.volume_gib}Gi"}, f"pv-{namespace}-{replica.name}"
    common = {"accessModes": ["ReadWriteOnce"], "storageClassName": "gp3"}
    in_zone = {"required": {"nodeSelectorTerms": [among(ZONE_LABEL, zone)]}}
    disk = {
        "capacity": size,
        "nodeAffinity": in_zone,
        "csi": {"driver": "ebs.csi.aws.com", "volumeHandle": volume},
    }
    yield manifest("v1", "PersistentVolume", "", volume, {}, spec=common | disk)
    spec = common | {"volumeName": volume, "resources": {"requests": size}}
    yield manifest("v1", "PersistentVolumeClaim", namespace, claim, {}, spec=spec, status={"phase": "Bound"})


def _autoscaler(app: App, most: int, percent: int) -> Json:
    target = {"type": "Utilization", "averageUtilization": percent}
    spec = {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": app.kind, "name": app.name},
        "minReplicas": app.replicas,
        "maxReplicas": most,
        "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": target}}],
    }
    return manifest("autoscaling/v2", "HorizontalPodAutoscaler", app.namespace, app.name, {}, spec=spec)


def _budget(app: App, allowed: int) -> Json:
    spec = {"selector": {"matchLabels": {"app": app.name}}, "maxUnavailable": allowed}
    status = {
        "observedGeneration": 1,
        "disruptionsAllowed": allowed,
        "currentHealthy": app.replicas,
        "desiredHealthy": app.replicas - allowed,
        "expectedPods": app.replicas,
    }
    return manifest(
        "policy/v1",
        "PodDisruptionBudget",
        app.namespace,
        app.name,
        {"generation": 1},
        spec=spec,
        status=status,
    )
