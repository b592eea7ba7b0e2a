"""The answer, as plain data."""

from typing import Literal

import msgspec

from monitoring.kube import wording
from recommendations.scheduler.results import ExtraNodes

# `tied`: more nodes would not help, since a volume or a pod's own rules keep it from all the others.
# `unknown`: the pods that can be simulated find nodes, but there are others.
LossVerdict = Literal["safe", "after-scale-up", "unknown", "tied", "short"]


class Stranded(msgspec.Struct, frozen=True):
    namespace: str
    kind: str
    name: str
    pods: int
    reason: str
    tied: bool


def _named(workloads: list[Stranded], remark: str = "") -> str:
    others = f" and {wording.count(len(workloads) - 1, 'other')}" if workloads[1:] else ""
    return f"{workloads[0].namespace}/{workloads[0].name}{remark}{others}"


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
            gone = f"; {self.gone:,} with no controller would not" if self.gone else ""
            unknown = f"; {self.unmodelled:,} could not be simulated" if self.unmodelled else ""
            return f"{wording.count(self.displaced, 'pod')} would start elsewhere{gone}{unknown}."
        sentences = [f"{wording.count(self.stranded_pods, 'pod')} would be Pending."]
        if cramped := [workload for workload in self.stranded if not workload.tied]:
            nodes = " and ".join(map(str, self.extra_nodes)) or "a little more room"
            automatic = self.extra_nodes and all(extra.automatic for extra in self.extra_nodes)
            remedy = "the autoscaler can add" if automatic else "it would take"
            sentences.append(f"For {_named(cramped)}, {remedy} {nodes}.")
        if tied := [workload for workload in self.stranded if workload.tied]:
            sentences.append(f"More nodes would not help {_named(tied, f' ({tied[0].reason})')}.")
        return " ".join(sentences)


class LossReport(msgspec.Struct, frozen=True):
    summary: str
    losses: list[Loss] = []  # the worst first
    orders_tried: int = 0
    declined: bool = False
