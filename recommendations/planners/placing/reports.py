"""The answers, as plain data."""

import msgspec

from recommendations.scheduler.results import Eviction, Explanation, ExtraNodes


class Placement(msgspec.Struct, frozen=True, gc=False):
    namespace: str
    pod: str
    node: str


class PodReasons(msgspec.Struct, frozen=True):
    namespace: str
    pod: str
    reasons: list[str]


class Simulation(msgspec.Struct, frozen=True):
    placed: int
    seconds: float
    unplaced: list[PodReasons]
    placements: list[Placement]  # with the pods that were left in place
    unmodelled: list[PodReasons]


class Outcome(msgspec.Struct, frozen=True):
    """One way of filling the nodes. A load is the larger of a node's shares of CPU and memory requested."""

    policy: str  # `today` is the cluster as it stands
    unplaced: int
    empty_nodes: int  # holding only DaemonSet and static pods
    highest_load: float
    largest_free_cpu_m: int
    largest_free_memory_bytes: int
    workloads_on_one_node: int  # of those with several replicas
    loads: list[float]  # highest first


class Comparison(msgspec.Struct, frozen=True):
    summary: str
    outcomes: list[Outcome] = []
    left_in_place: int = 0  # pods that the simulator doesn't model
    declined: bool = False


class Diagnosis(msgspec.Struct, frozen=True):
    """What the scheduler makes of a pod, and of the others like it."""

    namespace: str
    kind: str
    name: str  # with the two above, the workload
    pods: list[str]
    answer: str
    explanation: Explanation | None = None  # None if the pod is not modelled
    preemption: Eviction | None = None
    extra_nodes: list[ExtraNodes] = []
    scheduler_says: str = ""


class PendingReport(msgspec.Struct, frozen=True):
    summary: str
    diagnoses: list[Diagnosis] = []
    declined: bool = False
