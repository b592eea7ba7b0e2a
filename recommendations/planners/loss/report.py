"""The answer, as plain data."""

from typing import Literal

import msgspec

from monitoring.kube import wording
from recommendations.scheduler.results import ExtraNodes

# `tied`: more nodes would not help, since a volume or a pod's own rules keep it from all the others.
LossVerdict = Literal["safe", "after-scale-up", "tied", "short"]


class Stranded(msgspec.Struct, frozen=True):
    namespace: str
    kind: str
    name: str
    pods: int
    reason: str


class Loss(msgspec.Struct, frozen=True):
    kind: Literal["Node", "Zone"]
    name: str
    pool: str  # empty for a zone
    verdict: LossVerdict
    displaced: int  # pods that a controller would start again
    gone: int = 0  # pods with no controller, which nothing starts again
    unmodelled: int = 0
    stranded: list[Stranded] = []  # on today's other nodes, in the worst order tried
    extra_nodes: list[ExtraNodes] = []

    @property
    def leaves_pods_pending(self) -> bool:
        return self.verdict in ("short", "tied")

    @property
    def stranded_pods(self) -> int:
        return sum(workload.pods for workload in self.stranded)

    @property
    def consequence(self) -> str:
        if not self.stranded:
            unknown = f"; {self.unmodelled:,} could not be simulated" if self.unmodelled else ""
            return f"{wording.count(self.displaced, 'pod')} would start elsewhere{unknown}."
        first = self.stranded[0]
        pods = wording.count(self.stranded_pods, "pod")
        text = f"{pods} would be Pending, such as {first.namespace}/{first.name}"
        if self.verdict == "tied":
            return f"{text} ({first.reason}). More nodes would not place them all."
        nodes = " and ".join(map(str, self.extra_nodes)) or "a little more room"
        until = "until the autoscaler adds" if self.verdict == "after-scale-up" else "for want of"
        return f"{text}, {until} {nodes}."


class LossReport(msgspec.Struct, frozen=True):
    summary: str
    losses: list[Loss] = []  # the worst first
    orders_tried: int = 0
    declined: bool = False
