"""What a rebalance is asked, and what it answers."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from monitoring.kube import wording
from monitoring.kube.pods import Ref

Basis = Literal["requests", "usage"]
Sensitive = Literal["single-replicas", "jobs", "notebooks"]


class RebalanceOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    by: Annotated[Basis, Meta(title="Load by", description="Measure load by requests, or by real usage.")] = (
        "requests"
    )
    ceiling: Annotated[
        float, Meta(gt=0, le=1, description="The share of its CPU and memory that no node should pass.")
    ] = 0.7
    cool_down_minutes: Annotated[
        int,
        Meta(
            ge=0,
            le=10080,
            title="Cool-down, in minutes",
            description="A pod that replaced another this recently stays.",
        ),
    ] = 60
    include: Annotated[
        tuple[Sensitive, ...], Meta(description="Kinds of pod to move that otherwise stay.")
    ] = ()
    allow_pods: Annotated[
        tuple[str, ...],
        Meta(
            title="Also move these pods",
            description="NAMESPACE/POD, even if it has emptyDir or hostPath data.",
        ),
    ] = ()


class Move(msgspec.Struct, frozen=True):
    namespace: str
    pod: str
    uid: str
    workload: Ref
    source: str = msgspec.field(name="from")
    destination: str = msgspec.field(name="to")  # the likeliest; any other is under the ceiling too
    cordon: bool  # the source must be cordoned until the replacement has a node
    cpu_m: int  # what moves, by the plan's measure
    memory_bytes: int


class NodeLoad(msgspec.Struct, frozen=True):
    """The larger of a node's shares of CPU and memory."""

    name: str
    pool: str
    before: float
    after: float


class Unfixed(msgspec.Struct, frozen=True):
    node: str
    load: float
    reasons: dict[str, int]  # why its pods stay, and how many for each reason

    @property
    def explanation(self) -> str:
        lines = [f"{wording.count(pods, 'pod')}: {reason}" for reason, pods in self.reasons.items()]
        return "; ".join(lines) or "no pod on it accounts for the load"


class RebalancePlan(msgspec.Struct, frozen=True):
    options: RebalanceOptions
    summary: str
    moves: list[Move] = []  # in the order to carry them out, each once the one before is Ready
    unfixed: list[Unfixed] = []
    nodes: list[NodeLoad] = []
    notes: list[str] = []
    declined: bool = False  # the data for a plan is missing, and `summary` says which
