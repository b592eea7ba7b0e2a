"""A plan against the other snapshots of a window, so that short-lived and night-time workloads count."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from math import ceil
from statistics import fmean

import msgspec
from msgspec.structs import replace

from monitoring.kube.pods import Pod, Ref
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.wording import count
from recommendations.planners.rightscale import report, today
from recommendations.planners.rightscale.checking import ClusterCheck, Home
from recommendations.planners.rightscale.drafting import Drafter
from recommendations.planners.rightscale.options import DEFAULT_OPTIONS, Options
from recommendations.planners.rightscale.outsized import outsized
from recommendations.planners.rightscale.plan import Group, Plan, PoolSummary, Verdict
from recommendations.planners.rightscale.planner import new_drafter, silent
from recommendations.planners.rightscale.trials import Effort
from recommendations.prices.catalog import Catalog
from recommendations.prices.estimates import DEFAULT_RATES, Rates
from recommendations.scheduler.policies import DEFAULT_POLICIES, Policies

_ORDERS = 40  # for each snapshot. One failure brings on the full test.
_REMEMBERED = 24  # sets of pods known to be held


class Moment(msgspec.Struct, frozen=True, array_like=True):
    """What is kept of one snapshot."""

    costs: dict[str, float]  # of the nodes that ran, by pool
    loads: dict[Home, float]  # in nodes of the plan
    outsized: dict[str, str]
    added_nodes: bool


class Checked(msgspec.Struct, frozen=True):
    """A plan's groups, grown until they held these snapshots."""

    groups: tuple[Group, ...]
    moments: dict[str, Moment] = {}

    def only(self, names: Collection[str]) -> "Checked | None":
        """None if one of the other snapshots added nodes, which may no longer be needed."""
        if any(moment.added_nodes for name, moment in self.moments.items() if name not in names):
            return None
        return Checked(self.groups, {name: moment for name, moment in self.moments.items() if name in names})


class WindowCheck:
    """Takes evenly spaced snapshots, the plan's own among them, each under a name of the caller's."""

    def __init__(
        self,
        plan: Plan,
        catalog: Catalog | None,
        options: Options = DEFAULT_OPTIONS,
        *,
        rates: Rates = DEFAULT_RATES,
        policies: Policies = DEFAULT_POLICIES,
        checked: Checked | None = None,
    ) -> None:
        self.checked = checked or Checked(plan.groups)
        self._plan, self._catalog, self._options = plan, catalog, options
        self._rates, self._policies = rates, policies
        self._homes = {ref: name for name, refs in plan.dedicated.items() for ref in refs}
        self._held: list[Counter[object]] = []

    def add(self, name: str, snapshot: Snapshot) -> None:
        if not (snapshot.knows_node_load and snapshot.nodes_by_pool):
            return
        options, before = self._options, self.checked
        drafter = new_drafter(snapshot, self._catalog, options, self._rates, self._policies, Effort())
        groups = [*before.groups, *_for_other_sections(drafter, before.groups)]
        check = ClusterCheck(
            drafter.inventory, self._dedicated(drafter, groups), options.headroom, drafter.effort
        )
        pods = _fingerprint(drafter)
        if not any(pods <= other for other in self._held):
            groups, _ = check.settle(groups, partial(_new_group, drafter), _ORDERS)
            self._held = [*self._held[-_REMEMBERED:], pods]
        costs, _ = today.present_costs(drafter.inventory, drafter.catalog, self._rates, options)
        sizes = _sizes(groups)
        loads = {home: share * sizes[home] for home, share in check.shortfalls(groups).items()}
        moment = Moment(costs, loads, outsized(drafter.inventory, groups), tuple(groups) != before.groups)
        self.checked = Checked(tuple(groups), before.moments | {name: moment})

    def _dedicated(self, drafter: Drafter, groups: Sequence[Group]) -> dict[Ref, str]:
        sections = {name: group.section for group in groups if (name := group.dedicated)}
        return {
            pod.workload: name
            for section in drafter.inventory.sections
            for pod in section.pods
            if sections.get(name := self._homes.get(pod.workload, "")) == section.key
        }

    def plan(self) -> Plan:
        """Grown until it holds every snapshot, with the minimums and mean costs of autoscaled pools."""
        if not (moments := list(self.checked.moments.values())):
            return self._plan
        large = {name: what for moment in moments for name, what in moment.outsized.items()}
        plan = replace(self._plan, outsized=self._plan.outsized | large)
        return _summed_up(plan, report.named(self.checked.groups), moments, self._options)


def _new_group(drafter: Drafter, home: Home, pod: Pod) -> Group:
    """One way of buying, where the drafter prices a share of spot nodes as a blend."""
    group = drafter.new_group(home, pod)
    one_node = replace(group, zones={next(iter(group.zone_labels)): 1})
    return replace(next(report.by_purchase(drafter, one_node)), zones={})


def _for_other_sections(drafter: Drafter, groups: Sequence[Group]) -> list[Group]:
    """Groups for pools that had no pods when the plan was made, such as one that scales to zero by day."""
    planned = {group.section for group in groups}
    inventory = drafter.inventory
    # Opening a market also sets aside the Pending pods that nothing could run.
    for section in inventory.sections:
        if section.key not in planned or any(not pod.node for pod in section.pods):
            drafter.market(section)
    missing = [section for section in inventory.sections if section.pods and section.key not in planned]
    drafts, _ = drafter.draft(silent, missing) if missing else ({}, {})
    return [
        bought
        for draft in drafts.values()
        for group in draft.groups
        for bought in report.by_purchase(drafter, group)
    ]


def _fingerprint(drafter: Drafter) -> Counter[object]:
    """A fleet that holds some pods also holds fewer of the same."""
    inventory = drafter.inventory
    pods = [(section.key, pod) for section in inventory.sections for pod in section.pods]
    specs = {id(pod.spec): pod.spec for _, pod in pods} | {
        id(pod.spec): pod.spec for pod in inventory.daemons
    }
    rules = {key: hash(msgspec.msgpack.encode(replace(spec, containers=()))) for key, spec in specs.items()}
    return Counter(
        (key, pod.workload, rules[id(pod.spec)], pod.claims, *pod.requests.items())
        for key, pod in (*pods, *(("", daemon) for daemon in inventory.daemons))
    )


def _sizes(groups: Sequence[Group]) -> Counter[tuple[str, str]]:
    sizes = Counter[tuple[str, str]]()
    for group in groups:
        sizes[group.section, group.dedicated] += group.count
    return sizes


def _summed_up(plan: Plan, groups: list[Group], moments: Sequence[Moment], options: Options) -> Plan:
    before = {pool.name: pool for pool in plan.pools}
    costs: dict[str, float] = defaultdict(float)
    for index, group in enumerate(groups):
        # A pool that was absent when the plan was made comes and goes, so something scales it.
        if group.pool in before and not before[group.pool].autoscaled:
            groups[index] = replace(group, min_count=group.count)
            costs[group.pool] += group.hourly_cost
            continue
        loads = [moment.loads.get((group.section, group.dedicated), 0.0) for moment in moments]
        shares = [load / (max(loads) or 1) for load in loads]
        groups[index] = group = report.with_minimum(group, min(shares) * (1 - options.headroom))
        needed = (max(group.min_count, ceil(group.count * share - 1e-9)) for share in shares)
        costs[group.pool] += fmean(needed) * group.usd_per_hour
    pools = [_pool(before.get(name), name, costs[name], moments) for name in dict.fromkeys([*before, *costs])]
    cost, current = sum(p.hourly_cost for p in pools), sum(p.current_hourly_cost for p in pools)
    added = sum(group.count for group in groups) - sum(group.count for group in plan.groups)
    grown = [f"The busiest moments of the window need {count(added, 'more node')}."] if added else []
    return replace(
        plan,
        groups=tuple(groups),
        pools=tuple(pools),
        verdict=_verdict(plan.verdict, cost, current),
        hourly_cost=cost,
        current_hourly_cost=current,
        lower_bound=sum(pool.lower_bound for pool in pools),
        snapshots_checked=len(moments),
        notes=(
            *(
                note
                for note in plan.notes
                if not any(note.endswith(report.can_go(p)) for p in costs if costs[p])
            ),
            *grown,
        ),
    )


def _pool(before: PoolSummary | None, name: str, cost: float, moments: Sequence[Moment]) -> PoolSummary:
    if before and not before.autoscaled:
        return replace(before, hourly_cost=cost)
    ran = fmean(moment.costs.get(name, 0.0) for moment in moments)
    if before is None:
        return PoolSummary(name=name, autoscaled=True, current_hourly_cost=ran, hourly_cost=cost)
    # The bound follows the mean cost down, as both are in proportion to the pods.
    bound = before.lower_bound * min(1.0, cost / before.hourly_cost) if before.hourly_cost else 0.0
    return replace(before, current_hourly_cost=ran, hourly_cost=cost, lower_bound=bound)


def _verdict(before: Verdict, cost: float, current: float) -> Verdict:
    if before in ("too-small", "new"):
        return before
    return "save" if cost < current * (1 - report.WORTH_CHANGING) else "keep"
