"""Follows owner references from each pod up to its workload."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta

from msgspec.structs import replace

from monitoring.kube.kinds import known_kind
from monitoring.kube.pods import Owner, Pod, Ref
from monitoring.kube.record import Record
from monitoring.kube.wire.meta import is_custom
from monitoring.kube.workloads import Workload

WORKLOAD_KINDS = (
    "Deployment",
    "ReplicaSet",
    "StatefulSet",
    "DaemonSet",
    "Job",
    "CronJob",
    "ReplicationController",
    "DeploymentConfig",
    "Rollout",
)
# Kinds of our own, for pods whose names are new on every run.
SPARK_GROUP = "SparkApp"
JOB_GROUP = "JobGroup"

_MAX_CHAIN = 8  # references can form a loop
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_HASH_OR_TIME = r"(?=(?:[a-z]*\d){2})[a-z0-9]{5,}"
_RANDOM_NAME = r"(?=[a-z]*\d[a-z]*\b)[bcdfghjklmnpqrstvwxz2456789]{5}"  # the API server's alphabet
# Atomic, because a part can fit two forms, and trying both would double the time with each part.
_GENERATED_SUFFIX = re.compile(rf"(?>-(?:{_UUID}|{_HASH_OR_TIME}|{_RANDOM_NAME})(?=-|$))+$")
_LONGEST_NAME = 253  # the API server doesn't hold the name in an owner reference to this
_HASH_LABELS = (
    ("pod-template-hash", "Deployment", "apps/v1"),
    ("rollouts-pod-template-hash", "Rollout", "argoproj.io/v1alpha1"),
)


class Link(Record, frozen=True):
    """An object that may own pods, and its own owner."""

    workload: Workload
    owner: Owner | None = None
    generate_name: str = ""
    run_seconds: int | None = None  # of a Job that completed

    @property
    def is_top(self) -> bool:
        return self.owner is None or not is_workload_kind(self.owner.api_version, self.owner.kind)


def is_workload_kind(api_version: str, kind: str) -> bool:
    return kind in WORKLOAD_KINDS and known_kind(api_version, kind) is not None


class Ownership:
    def __init__(self, links: Iterable[Link], pods: Iterable[tuple[Pod, Owner | None]]) -> None:
        self._links = list(links)
        self._pods = list(pods)
        self._by_uid = {link.workload.uid: link for link in self._links if link.workload.uid}
        self._by_ref = {link.workload.ref: link for link in self._links}
        self._pod_by_uid = {pod.uid: (pod, owner) for pod, owner in self._pods}
        self._workloads: dict[Ref, Workload] = {}
        self._run_seconds: dict[Ref, list[int]] = defaultdict(list)
        for link in self._links:
            if link.run_seconds is not None and link.owner:
                cron_job = Ref(link.workload.ref.namespace, link.owner.kind, link.owner.name)
                self._run_seconds[cron_job].append(link.run_seconds)

    def resolve(self) -> tuple[tuple[Pod, ...], tuple[Workload, ...]]:
        """The pods with their workloads set, and every workload."""
        resolved: dict[tuple[str, Owner], Ref] = {}
        pods = []
        for pod, owner in self._pods:
            ref = resolved.get((pod.namespace, owner)) if owner else None
            if ref is None:
                ref = self._workload_of(pod, owner)
                if owner and ref.kind != "Pod":
                    resolved[pod.namespace, owner] = ref
            pods.append(replace(pod, workload=ref))
        operators = {link.owner.uid for link in self._links if link.owner}
        operators |= {workload.operator.uid for workload in self._workloads.values() if workload.operator}
        for link in self._links:
            workload = link.workload
            if is_workload_kind(workload.api_version, workload.ref.kind):
                if link.is_top:
                    self._register(link)
            elif workload.template and workload.uid not in operators:
                self._register(link)
        return tuple(pods), tuple(self._workloads[ref] for ref in sorted(self._workloads))

    def _workload_of(self, pod: Pod, owner: Owner | None) -> Ref:
        for _ in range(_MAX_CHAIN):
            if not (owner and owner.kind == "Pod" and owner.uid in self._pod_by_uid):
                break
            pod, owner = self._pod_by_uid[owner.uid]
        if owner is None or owner.kind in ("Node", "Pod"):
            return self._register(Link(_bare_workload(pod)))
        link = self._find(pod.namespace, owner) or self._inferred(pod, owner)
        for _ in range(_MAX_CHAIN):
            if link.owner is None or link.is_top:
                break
            link = self._find(pod.namespace, link.owner) or _by_reference(pod.namespace, link.owner)
        return self._register(link)

    def _find(self, namespace: str, owner: Owner) -> Link | None:
        link = self._by_uid.get(owner.uid)
        if link and link.workload.ref.namespace == namespace:
            return link
        link = self._by_ref.get(Ref(namespace, owner.kind, owner.name))
        # A namesake with another UID is a different object, but an owner at the top is the same workload.
        return link if link and not (link.workload.uid and owner.uid and link.owner) else None

    def _inferred(self, pod: Pod, owner: Owner) -> Link:
        """The owner is not at hand, but controllers leave their mark on the names that they give."""
        stem, _, suffix = owner.name.rpartition("-")
        parent = None
        if owner.kind == "ReplicaSet":
            parents = (
                Owner(kind, stem, "", api) for key, kind, api in _HASH_LABELS if pod.labels.get(key) == suffix
            )
            parent = next(parents, None)
        elif owner.kind == "ReplicationController":
            if stem == pod.annotations.get("openshift.io/deployment-config.name"):
                parent = Owner("DeploymentConfig", stem, "", "apps.openshift.io/v1")
        elif owner.kind == "Job" and _is_minute_of_run(suffix, pod):
            parent = Owner("CronJob", stem, "", "batch/v1")
        elif owner.kind == "StatefulSet":
            notebook = self._by_ref.get(Ref(pod.namespace, "Notebook", pod.labels.get("notebook-name", "")))
            if notebook and (found := notebook.workload).uid:
                parent = Owner("Notebook", found.ref.name, found.uid, found.api_version)
        link = _by_reference(pod.namespace, owner)
        if owner.kind == "Job":
            link = Link(replace(link.workload, labels=pod.labels, created_at=pod.created_at))
        return replace(link, owner=parent)

    def _register(self, link: Link) -> Ref:
        workload = _job_group(link) or link.workload
        known = self._workloads.get(workload.ref)
        if known is None or (workload.template and not known.template):
            known = self._workloads[workload.ref] = self._completed(workload, link.owner)
        return known.ref

    def _completed(self, workload: Workload, owner: Owner | None) -> Workload:
        """Add what other objects say of a workload."""
        if owner and is_custom(owner.api_version):
            workload = replace(workload, operator=owner)
            if operator := self._by_uid.get(owner.uid):
                annotations = workload.annotations | operator.workload.annotations
                release = workload.release or operator.workload.release
                workload = replace(workload, annotations=annotations, release=release)
        if workload.template_owner and (holder := self._by_ref.get(workload.template_owner)):
            selector = workload.selector or holder.workload.selector
            workload = replace(workload, template=holder.workload.template, selector=selector)
        if workload.schedule and workload.ref in self._run_seconds:
            schedule = replace(workload.schedule, run_seconds=tuple(self._run_seconds[workload.ref]))
            workload = replace(workload, schedule=schedule)
        return workload


def _by_reference(namespace: str, owner: Owner) -> Link:
    return Link(Workload(Ref(namespace, owner.kind, owner.name), owner.api_version, owner.uid))


def _is_minute_of_run(suffix: str, pod: Pod) -> bool:
    """A CronJob names each Job after the minute, counted from 1970, for which it was scheduled."""
    if not (suffix.isdecimal() and len(suffix) == 8 and pod.created_at):
        return False
    return abs(pod.created_at.timestamp() - int(suffix) * 60) < timedelta(days=1).total_seconds()


def _stem(name: str) -> str:
    return name if len(name) > _LONGEST_NAME else _GENERATED_SUFFIX.sub("", name)


def _bare_workload(pod: Pod) -> Workload:
    if "spark-role" in pod.labels or "spark-app-selector" in pod.labels:
        name = _stem(pod.labels.get("spark-app-name", "")) or "spark"
        return Workload(Ref(pod.namespace, SPARK_GROUP, name), labels=pod.labels)
    ref = Ref(pod.namespace, "Pod", pod.name)
    return Workload(ref, "v1", pod.uid, pod.labels, pod.annotations, created_at=pod.created_at)


def _job_group(link: Link) -> Workload | None:
    """The group of a Job whose name is new on every run. A manifest has not run, and stays itself."""
    job = link.workload
    if job.ref.kind != "Job" or job.created_at is None:
        return None
    stem = link.generate_name.rstrip("-") or _stem(job.ref.name)
    if stem == job.ref.name:
        return None
    name = job.labels.get("app.kubernetes.io/name") or job.labels.get("app") or stem
    return Workload(Ref(job.ref.namespace, JOB_GROUP, name), labels=job.labels, release=job.release)
