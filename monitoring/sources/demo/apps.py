"""How the demo describes a workload."""

from dataclasses import dataclass, field
from typing import Literal

from monitoring.kube.record import Labels
from monitoring.sources.demo.hardware import GENERAL, NodeGroup

Rhythm = Literal["office", "steady", "night", "greedy"]  # a greedy pod takes whatever CPU its node has left
Trouble = Literal["", "crash-loop", "oom-killed", "pending", "evicted", "terminating", "bad-image"]


@dataclass(frozen=True, eq=False)
class App:
    namespace: str
    name: str
    replicas: int
    cpu_m: int  # the requests; 0 leaves one out
    memory_mib: int
    kind: Literal["Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob", "Notebook", "Pod"] = (
        "Deployment"
    )
    cpu_limit_m: int = 0
    memory_limit_mib: int | None = None  # half as much again as the request, unless given; 0 for none
    gpus: int = 0
    sidecar: bool = False
    labels: Labels = field(default_factory=dict)
    annotations: Labels = field(default_factory=dict)
    release: Literal["", "argocd", "helm"] = ""

    group: NodeGroup = GENERAL
    prefers_only: bool = False  # its group, which it does not require
    drifted: bool = False  # onto the general nodes
    on: tuple[int, ...] = ()  # the numbers of its nodes, if it doesn't go where there is room
    shut_out: bool = False  # a DaemonSet that lacks the toleration of the SAS taints
    spread: Literal["", "hosts", "zones"] = ""
    volume_gib: int = 0
    hpa: tuple[int, int] | None = None  # the most replicas, and the target in percent of CPU
    max_unavailable: int | None = None  # of its disruption budget
    priority_class: str = ""

    rhythm: Rhythm = "office"
    peak_cpu_m: int = 0  # typical of a busy hour; a share of the request, unless given
    peak_memory_mib: int = 0
    age_days: float = 45
    grows: bool = False  # by a replica every few days, each using more and more
    idle_hours: float = 0
    daily_run: tuple[int, int] | None = None  # a CronJob's start, in minutes after midnight UTC, and length
    trouble: Trouble = ""  # of its last pod

    @property
    def memory_ceiling_mib(self) -> int:
        return self.memory_mib * 3 // 2 if self.memory_limit_mib is None else self.memory_limit_mib
