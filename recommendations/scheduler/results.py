"""What the simulator reports, as plain data that pages can read without loading it."""

from typing import Literal

import msgspec
from msgspec.structs import replace

from monitoring.kube import wording

# In the order in which they are applied.
Filter = Literal[
    "virtual",
    "lost",
    "cordon",
    "taints",
    "node_affinity",
    "host_ports",
    "resources",
    "volumes",
    "topology_spread",
    "pod_affinity",
    "pod_anti_affinity",
]


class Refusal(msgspec.Struct, frozen=True):
    filter: Filter
    reason: str
    nodes: list[str]
    resource: str = ""  # for the `resources` filter: which one is short
    most_free: int | None = None  # and the most that any of these nodes has free
    unlisted: int = 0  # further nodes, where a long report names only the first

    @property
    def examples(self) -> str:
        return ", ".join(self.nodes[:3]) + (", ..." if self.nodes[3:] else "")

    def __str__(self) -> str:
        return f"{wording.count(len(self.nodes) + self.unlisted, 'node')}: {self.reason}"


class Explanation(msgspec.Struct, frozen=True):
    refusals: list[Refusal]  # a node appears under its first failing filter, and for each resource it lacks
    accepting: int
    best: list[str]  # the nodes that tie for the top score
    points: dict[str, int]  # each scorer's weighted share of the first of them

    def naming_at_most(self, most: int) -> "Explanation":
        refusals = [replace(r, nodes=r.nodes[:most], unlisted=len(r.nodes[most:])) for r in self.refusals]
        return replace(self, refusals=refusals, best=self.best[:most])


class Victim(msgspec.Struct, frozen=True):
    namespace: str
    pod: str
    priority: int
    breaks_budget: bool


class Eviction(msgspec.Struct, frozen=True):
    """How preemption would make room."""

    node: str
    victims: list[Victim]

    def __str__(self) -> str:
        broken = sum(victim.breaks_budget for victim in self.victims)
        warning = f", {broken} of them against a disruption budget" if broken else ""
        return f"{wording.count(len(self.victims), 'pod')} of lower priority on {self.node}{warning}"


class ExtraNodes(msgspec.Struct, frozen=True):
    pool: str
    needed: int
    allowed: int | None  # by the pool's autoscaler; None if its maximum is unknown
    at_least: bool = False  # counting stopped at `needed`

    @property
    def automatic(self) -> bool:
        return not self.at_least and self.needed <= (self.allowed or 0)

    def __str__(self) -> str:
        nodes = (
            f"{'at least ' if self.at_least else ''}{wording.count(self.needed, 'more node')} in {self.pool}"
        )
        if self.allowed is None:
            return f"{nodes} (its autoscaler's maximum is unknown)"
        return (
            nodes
            if self.automatic or not self.allowed
            else f"{nodes} (its autoscaler may add {self.allowed})"
        )
