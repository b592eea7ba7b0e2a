"""What a review of a plan says, as plain data that pages can read without loading the simulator."""

from typing import Literal

import msgspec

from monitoring.kube.record import Labels

Level = Literal["error", "warning", "info"]
LEVELS: tuple[Level, ...] = ("error", "warning", "info")
Standing = Literal["placed", "off-pool", "stranger", "relabelled"]


class Problem(msgspec.Struct, frozen=True):
    lint: str
    level: Level
    about: str
    message: str
    fix: str


class Landing(msgspec.Struct, frozen=True):
    """Where one workload's pods would go."""

    namespace: str
    kind: str
    name: str
    pool: str  # empty for a workload without a rule that the plan displaces
    mode: str
    changes: bool  # whether its patch differs from its template
    pods: int
    lands: dict[str, int]  # by pool
    drifting: int
    pending: int
    unknown: int
    could_drift_to: list[str]
    note: str

    @property
    def elsewhere(self) -> str:
        return ", ".join(self.could_drift_to)

    @property
    def where(self) -> str:
        counts = self.lands | {"Pending": self.pending, "unknown": self.unknown}
        return ", ".join(f"{count} {place}" for place, count in counts.items() if count) or "no pods"


class Preview(msgspec.Struct, frozen=True):
    summary: str
    landings: list[Landing] = []
    notes: list[str] = []


class Residents(msgspec.Struct, frozen=True):
    """One namespace's pods of one standing on a pool."""

    namespace: str
    standing: Standing
    pods: int
    workloads: str  # the largest few, in words


class NodeView(msgspec.Struct, frozen=True):
    name: str
    pods: int
    misplaced: int


class PoolView(msgspec.Struct, frozen=True):
    name: str
    in_plan: bool
    dedicated: bool
    instance_type: str
    labels: Labels
    taints: list[str]
    nodes: list[NodeView]
    residents: list[Residents]


class Review(msgspec.Struct, frozen=True):
    summary: str
    topology: list[PoolView]
    problems: list[Problem]
    preview: Preview | None  # None without a plan
    draft: str  # the plan that describes the cluster as it is
