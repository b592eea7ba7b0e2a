"""Recognises interactive runtimes: notebooks, RStudio sessions and Spark applications."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from monitoring.kube.constraints import Selector
from monitoring.kube.pods import Pod, Ref
from monitoring.kube.record import Labels
from monitoring.kube.resources import Resources, total
from monitoring.kube.snapshot import Snapshot

Platform = Literal["jupyterhub", "kubeflow", "posit", "spark", "cloud-pak", "other"]
Category = Literal["notebook", "rstudio", "spark", "other"]  # each has its own idle limit

PLATFORM_TITLES: dict[Platform, str] = {
    "jupyterhub": "JupyterHub",
    "kubeflow": "Kubeflow",
    "posit": "Posit Workbench",
    "spark": "Spark",
    "cloud-pak": "Cloud Pak for Data",
    "other": "Other",
}
LAST_ACTIVITY = "notebooks.kubeflow.org/last-activity"
OWNER_KEYS = (
    "hub.jupyter.org/username",
    "opendatahub.io/username",
    "notebooks.kubeflow.org/creator",
    "user",
    "icpdsupport/createdBy",
    "owner",
)
# Under any other controller, the workload may be a group of several people's sessions.
_REPLICATING_KINDS = ("ReplicaSet", "StatefulSet", "ReplicationController")


@dataclass(frozen=True)
class RunningRuntime:
    ref: Ref
    platform: Platform
    category: Category
    owner: str
    pods: tuple[Pod, ...]
    held: Resources
    started_at: datetime | None
    reported_at: datetime | None  # the last activity, where the platform writes it into the cluster


def find_runtimes(snapshot: Snapshot, others: Sequence[Selector] = ()) -> list[RunningRuntime]:
    groups: dict[tuple[Platform, Ref], list[Pod]] = defaultdict(list)
    for pod in snapshot.pods:
        if (platform := _platform(pod.labels, others)) and pod.phase == "Running" and not pod.delete_by:
            groups[platform, _identity(platform, pod)].append(pod)
    return [_runtime(snapshot, platform, ref, pods) for (platform, ref), pods in groups.items()]


def _platform(labels: Labels, others: Sequence[Selector]) -> Platform | None:
    if "spark-role" in labels and "spark-app-selector" in labels:
        return "spark"
    if labels.get("component") == "singleuser-server":
        return "jupyterhub"
    if "notebook-name" in labels:
        return "kubeflow"
    if "launcher-instance-id" in labels:
        return "posit"
    if "icpdsupport/projectId" in labels and labels.get("runtime") == "true":
        return "cloud-pak"
    return "other" if others and any(selector.matches(labels) for selector in others) else None


def _identity(platform: Platform, pod: Pod) -> Ref:
    if platform == "spark":
        return Ref(pod.namespace, "Spark", pod.labels["spark-app-selector"])
    if pod.controller and pod.controller.kind in _REPLICATING_KINDS:
        return pod.workload
    return Ref(pod.namespace, "Pod", pod.name)


def _runtime(snapshot: Snapshot, platform: Platform, ref: Ref, pods: list[Pod]) -> RunningRuntime:
    pods.sort(key=lambda pod: (pod.labels.get("spark-role") != "driver", pod.name))
    first = pods[0]
    if first.labels.get("spark-role") == "driver":
        ref = Ref(first.namespace, "Pod", first.name)  # deleting the driver ends the application
    notes = first.labels | first.annotations
    if platform == "kubeflow":
        notes |= snapshot.workload_by_ref[first.workload].annotations  # they include its Notebook's
    return RunningRuntime(
        ref=ref,
        platform=platform,
        category=_category(platform, first),
        owner=next((notes[key] for key in OWNER_KEYS if notes.get(key)), ""),
        pods=tuple(pods),
        held=total(pod.requests for pod in pods),
        started_at=min(filter(None, (pod.started_at or pod.created_at for pod in pods)), default=None),
        reported_at=_time(notes.get(LAST_ACTIVITY, "")),
    )


def _category(platform: Platform, pod: Pod) -> Category:
    if platform == "spark" or platform == "other":
        return platform
    if platform == "posit" or (platform == "cloud-pak" and pod.name.startswith("rstudio")):
        return "rstudio"
    return "notebook"


def _time(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
