"""The answer, as data that can be stored as JSON. Costs are dollars an hour."""

from typing import Literal

import msgspec

from monitoring.errors import ExplainedError
from monitoring.kube.constraints import Taint
from monitoring.kube.pods import Ref
from monitoring.kube.record import Labels
from monitoring.kube.resources import Resources
from recommendations.prices.estimates import HOURS_PER_MONTH

DEDICATED_KEY = "guardrails.dev/dedicated"  # of the label and the taint on a dedicated group
_NAMED = 3

Verdict = Literal["save", "keep", "too-small", "new"]


class NoPlanError(ExplainedError):
    """Nothing on offer can run the workloads."""


class Group(msgspec.Struct, frozen=True, kw_only=True):
    name: str = ""
    pool: str  # the present pool whose labels and taints it keeps
    instance_type: str
    zones: dict[str, int] = {}  # nodes without a zone are counted under ""
    usd_per_hour: float  # of one node
    purchase: Literal["on-demand", "spot", "committed"] = "on-demand"
    dedicated: str = ""
    min_count: int = 0  # for an autoscaler, whose maximum is `count`
    capacity: Resources = {}
    allocatable: Resources = {}
    labels: Labels = {}
    taints: tuple[Taint, ...] = ()
    zone_labels: dict[str, Labels] = {}
    section: str = ""  # which kind of the pool's nodes it replaces

    @property
    def count(self) -> int:
        return sum(self.zones.values())

    @property
    def hourly_cost(self) -> float:
        return self.count * self.usd_per_hour


class PoolSummary(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    autoscaled: bool
    pods: int = 0
    requested: Resources = {}
    current_types: dict[str, int] = {}
    # Over a window, an autoscaled pool's two costs are means of the node-hours run and needed.
    current_hourly_cost: float
    hourly_cost: float
    lower_bound: float = 0.0


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    groups: tuple[Group, ...]
    pools: tuple[PoolSummary, ...]
    verdict: Verdict
    hourly_cost: float
    lower_bound: float
    current_hourly_cost: float  # of the nodes that the plan replaces
    orders_tried: int
    orders_held: int
    snapshots_checked: int = 1
    dedicated: dict[str, tuple[Ref, ...]] = {}  # the workloads of each dedicated name
    kept_nodes: dict[str, str] = {}  # left alone, and in neither cost; with the reason
    left_out: dict[str, str] = {}  # Pending workloads, as namespace/name, that no node could run; why
    outsized: dict[str, str] = {}  # Pending or one-off workloads so large that they decide the node sizes
    unpriced_nodes: tuple[str, ...] = ()  # missing from the list, and counted at the per-resource rates
    estimated: bool = False  # there was no price list
    notes: tuple[str, ...] = ()

    @property
    def saving(self) -> float:
        return self.current_hourly_cost - self.hourly_cost

    @property
    def gap(self) -> float:
        """How far above the best possible cost the plan may be, as a share."""
        return self.hourly_cost / self.lower_bound - 1 if self.lower_bound else 0.0

    @property
    def caveat(self) -> str:
        """Empty unless a few pods that may not last make the plan dear."""
        named = [f"{name} ({what})" for name, what in self.outsized.items()]
        if not named:
            return ""
        others = f" and {len(named) - _NAMED:,} more" if len(named) > _NAMED else ""
        return (
            f"The plan keeps room for very large pods that may not last: "
            f"{'; '.join(named[:_NAMED])}{others}. Without them it could cost far less."
        )

    @property
    def headline(self) -> str:
        monthly = f"${abs(self.saving) * HOURS_PER_MONTH:,.0f} a month"
        match self.verdict:
            case "new":
                return f"These workloads need nodes for ${self.hourly_cost * HOURS_PER_MONTH:,.0f} a month."
            case "keep" if not self.pools:
                return "There is nothing to plan: every node is left alone."
            case "keep":
                return "Today's nodes are as good as any plan found."
            case "too-small":
                cost = f"{monthly} {'less' if self.saving > 0 else 'more'}"
                return f"Today's nodes are too small for the workloads. Nodes that hold them cost {cost}."
        return f"Other nodes would save {monthly} ({self.saving / self.current_hourly_cost:.0%})."


class Rightscaling(msgspec.Struct, frozen=True):
    plan: Plan  # has dedicated groups only if the options ask for them
    dedicated: Plan | None = None  # otherwise, a much cheaper second plan that has some
    resumed: int = 0  # how many plans in a row, up to this one, took up the one before
