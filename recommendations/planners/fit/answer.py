"""The answer, as plain data."""

from typing import Literal

import msgspec

from monitoring.checks.phrases import holding
from recommendations.scheduler.results import Eviction, ExtraNodes

# `tight`: only in some orders of arrival. `unknown`: something could not be simulated.
FitVerdict = Literal["fits", "after-scale-up", "tight", "short", "unknown"]


class WorkloadFit(msgspec.Struct, frozen=True):
    namespace: str
    kind: str
    name: str
    replicas: int
    requests: dict[str, int]  # of one pod, after the namespace's defaults
    placed: int  # on today's nodes, in the worst order tried
    reasons: list[str] = []
    preemption: Eviction | None = None  # how the first pod that doesn't fit would make room for itself

    @property
    def size(self) -> str:
        return holding(self.requests) if any(self.requests.values()) else "no requests"

    @property
    def obstacles(self) -> str:
        """The nearest misses; other pools' taints would bury them."""
        return "; ".join(
            self.reasons[:2] + ([f"it would preempt {self.preemption}"] if self.preemption else [])
        )


class FitAnswer(msgspec.Struct, frozen=True):
    verdict: FitVerdict
    summary: str
    workloads: list[WorkloadFit] = []
    unplaced_requests: dict[str, int] = {}
    extra_nodes: list[ExtraNodes] = []
    refusals: list[str] = []  # by quotas and limit ranges
    orders_tried: int = 0
    orders_passed: int = 0
    notes: list[str] = []
