"""Turns an object that owns pods into a link of the owner chain."""

import msgspec
from msgspec.structs import replace

from monitoring.kube.annotations import kept_annotations
from monitoring.kube.owners import Link
from monitoring.kube.pods import Ref
from monitoring.kube.sharing import SharedParts
from monitoring.kube.wire.meta import Metadata, selector_of
from monitoring.kube.wire.specs import PodTemplate
from monitoring.kube.wire.workloads import CustomObject, PodTemplateObject, WorkloadObject
from monitoring.kube.workloads import Release, Schedule, Workload


def release_of(meta: Metadata) -> Release | None:
    """GitOps tools come first: they render Helm charts too, and it is they that undo a change."""
    labels, annotations = meta.labels, meta.annotations
    tracking_id = str(annotations.get("argocd.argoproj.io/tracking-id") or "")
    if name := tracking_id.partition(":")[0] or labels.get("argocd.argoproj.io/instance"):
        return Release("Argo CD", name)
    if name := labels.get("kustomize.toolkit.fluxcd.io/name") or labels.get("helm.toolkit.fluxcd.io/name"):
        return Release("Flux", name)
    if helm_release := annotations.get("meta.helm.sh/release-name"):
        return Release("Helm", str(helm_release))
    return None


def metadata_link(api_version: str, kind: str, meta: Metadata, parts: SharedParts) -> Link:
    workload = Workload(
        Ref(meta.namespace, kind, meta.name),
        api_version,
        meta.uid,
        parts.share(meta.labels),
        kept_annotations(meta.annotations),
        release=release_of(meta),
        created_at=meta.creation_timestamp,
    )
    owner = meta.owner()
    return Link(workload, owner.record() if owner else None, meta.generate_name)


def workload_link(api_version: str, kind: str, obj: WorkloadObject, parts: SharedParts) -> Link:
    link = metadata_link(api_version, kind, obj.metadata, parts)
    spec, started, completed = obj.spec, obj.status.start_time, obj.status.completion_time
    run_seconds = int((completed - started).total_seconds()) if started and completed else None
    template, path, schedule = spec.template, "/spec/template", None
    replicas = {"DaemonSet": None, "Job": spec.parallelism}.get(kind, spec.replicas)
    if kind == "CronJob":
        template, path = spec.job_template.spec.template, "/spec/jobTemplate/spec/template"
        replicas = spec.job_template.spec.parallelism
        schedule = Schedule(spec.schedule, spec.time_zone, spec.concurrency_policy)
    holder = spec.workload_ref
    workload = replace(
        link.workload,
        template=parts.template(template, path) if template else None,
        template_owner=Ref(obj.metadata.namespace, holder.kind, holder.name) if holder else None,
        selector=selector_of(spec.label_selector(kind)),
        replicas=replicas,
        suspended=spec.suspend,
        schedule=schedule,
    )
    return replace(link, workload=workload, run_seconds=run_seconds)


def pod_template_link(obj: PodTemplateObject, parts: SharedParts) -> Link:
    link = metadata_link("v1", "PodTemplate", obj.metadata, parts)
    template = parts.template(obj.template, "/template")
    return replace(link, workload=replace(link.workload, template=template, replicas=0))


def custom_link(api_version: str, kind: str, obj: CustomObject, parts: SharedParts) -> Link:
    link = metadata_link(api_version, kind, obj.metadata, parts)
    if found := obj.find_template():
        path, value = found
        try:
            template = parts.template(msgspec.convert(value, PodTemplate), path)
        except (msgspec.ValidationError, ValueError):
            return link  # nothing obliges a custom resource to hold a true pod template
        return replace(link, workload=replace(link.workload, template=template, replicas=obj.replicas()))
    return link
