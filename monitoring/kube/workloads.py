"""The owners of pods."""

from datetime import datetime
from typing import Literal

from monitoring.kube.constraints import Selector
from monitoring.kube.pods import Owner, PodSpec, Ref
from monitoring.kube.record import Labels, Record


class Template(Record, frozen=True):
    spec: PodSpec
    labels: Labels = {}
    path: str = "/spec/template"  # where the owner keeps it, as a JSON pointer
    claims: tuple[str, ...] = ()  # those it names, and not those made for each pod


class Schedule(Record, frozen=True):
    cron: str
    time_zone: str = ""
    concurrency_policy: str = "Allow"
    run_seconds: tuple[int, ...] = ()  # how long its finished Jobs took


class Release(Record, frozen=True):
    """The tool that deploys a workload, and would undo a change made by hand."""

    tool: Literal["Argo CD", "Flux", "Helm"]
    name: str


class Workload(Record, frozen=True):
    """A top owner. One known only by reference, a group of bare pods or a lone pod has no template."""

    ref: Ref
    api_version: str = ""
    uid: str = ""
    labels: Labels = {}
    annotations: Labels = {}  # only the allow-listed ones
    template: Template | None = None
    template_owner: Ref | None = None  # set when another object holds the template: a Rollout's workloadRef
    selector: Selector | None = None
    replicas: int | None = None  # a Job's parallelism
    suspended: bool = False
    schedule: Schedule | None = None
    operator: Owner | None = None  # the custom resource that controls it
    release: Release | None = None
    created_at: datetime | None = None
