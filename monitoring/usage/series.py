"""What history is kept of. Nothing here needs numpy, so models and polls may import it."""

from datetime import datetime
from enum import IntEnum
from typing import Literal, NamedTuple

from monitoring.kube.pods import Ref

HOUR = 3600
DAY = 24 * HOUR

Level = Literal["container", "workload", "namespace", "node", "pool", "cluster"]


class Series(NamedTuple):
    """A container's figures are per replica. At every other level they are totals."""

    level: Level
    namespace: str = ""
    kind: str = ""
    name: str = ""
    container: str = ""

    @classmethod
    def of_container(cls, workload: Ref, container: str) -> "Series":
        return cls("container", *workload, container)

    @classmethod
    def of_workload(cls, workload: Ref) -> "Series":
        return cls("workload", *workload)

    @classmethod
    def of_namespace(cls, name: str) -> "Series":
        return cls("namespace", name)

    @classmethod
    def of_node(cls, name: str) -> "Series":
        return cls("node", name=name)

    @classmethod
    def of_pool(cls, name: str) -> "Series":
        return cls("pool", name=name)

    @property
    def workload(self) -> Ref:
        return Ref(self.namespace, self.kind, self.name)


CLUSTER = Series("cluster")


class Field(IntEnum):
    """One figure per hour, with CPU in millicores and memory in bytes.

    Peaks are the hour's maximum; the rest are its mean. The numbers are stored, so only append.
    """

    CPU_PEAK = 0
    CPU_MEAN = 1
    MEMORY_PEAK = 2
    MEMORY_MEAN = 3
    COVERAGE = 4  # the share of the hour that has readings
    REPLICAS = 5  # of a container, while it ran
    TRUE_PEAKS = 6  # 1 where the peaks are of every Prometheus scrape, not of samples
    THROTTLED = 7  # the share of CPU periods
    CPU_REQUEST = 8
    MEMORY_REQUEST = 9
    GPU_REQUEST = 10
    CPU_LIMIT = 11  # containers only
    MEMORY_LIMIT = 12
    CPU_REQUEST_PEAK = 13  # totals only: the most that was requested at once
    MEMORY_REQUEST_PEAK = 14
    GPU_REQUEST_PEAK = 15
    CPU_ALLOCATABLE = 16  # nodes, pools and the cluster
    MEMORY_ALLOCATABLE = 17
    GPU_ALLOCATABLE = 18
    NODES = 19

    @property
    def is_peak(self) -> bool:
        return self.name.endswith("_PEAK")

    @classmethod
    def of(
        cls, resource: str, figure: Literal["peak", "mean", "request", "request_peak", "limit", "allocatable"]
    ) -> "Field":
        """The figure of "cpu", "memory" or "gpu"."""
        return cls[f"{resource}_{figure}".upper()]


class OomKill(NamedTuple):
    at: datetime
    limit_bytes: int | None
