"""Groups that hold, written up as a plan."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from msgspec.structs import replace

from monitoring.kube.pods import Ref
from monitoring.kube.resources import PODS, total
from monitoring.kube.wording import count
from recommendations.planners.rightscale import today
from recommendations.planners.rightscale.checking import Outcome
from recommendations.planners.rightscale.drafting import Draft, Drafter
from recommendations.planners.rightscale.exports import dns_label, is_managed
from recommendations.planners.rightscale.inventory import Inventory
from recommendations.planners.rightscale.labels import ARCH_LABEL, required_keys
from recommendations.planners.rightscale.offers import spot_share, types_on_offer
from recommendations.planners.rightscale.outsized import outsized
from recommendations.planners.rightscale.plan import Group, Plan, PoolSummary, Verdict
from recommendations.prices.estimates import Rates, shape_name

WORTH_CHANGING = 0.02  # a smaller saving doesn't repay replacing every node


def write_up(drafter: Drafter, draft: Draft, outcome: Outcome, rates: Rates) -> Plan:
    inventory, options = drafter.inventory, drafter.options
    current, unpriced = today.present_costs(inventory, drafter.catalog, rates, options)
    groups = named([bought for group in draft.groups for bought in by_purchase(drafter, group)])
    groups = [
        with_minimum(group, 1 - options.headroom if is_autoscaled(inventory, group.pool) else 1)
        for group in groups
    ]
    pools = tuple(_summaries(drafter, groups, current))
    cost = sum(pool.hourly_cost for pool in pools)
    dedicated: dict[str, list[Ref]] = defaultdict(list)
    for ref, name in sorted(draft.dedicated.items()):
        dedicated[name].append(ref)
    verdict, reason = _verdict(drafter, cost, sum(current.values()))
    return Plan(
        groups=tuple(groups),
        pools=pools,
        verdict=verdict,
        hourly_cost=cost,
        lower_bound=sum(pool.lower_bound for pool in pools),
        current_hourly_cost=sum(current.values()),
        orders_tried=outcome.tried,
        orders_held=outcome.tried - len(outcome.failures),
        dedicated={name: tuple(refs) for name, refs in sorted(dedicated.items())},
        kept_nodes=inventory.kept,
        left_out=inventory.left_out,
        outsized=outsized(inventory, groups),
        unpriced_nodes=tuple(unpriced),
        estimated=drafter.catalog.estimated,
        notes=tuple(
            dict.fromkeys(filter(None, (reason, *inventory.notes, *_notes(drafter, groups, unpriced))))
        ),
    )


def can_go(pool: str) -> str:
    return f"of pool {pool} can go: only DaemonSets run there."


def is_autoscaled(inventory: Inventory, pool: str) -> bool:
    known = inventory.snapshot.pool_by_name.get(pool)
    return bool(known and known.autoscaler)


def with_minimum(group: Group, share: float) -> Group:
    """The share of the group that an autoscaler should keep, and a node in each of its zones if any."""
    least = max(int(group.count * share), len(group.zones)) if share else 0
    return replace(group, min_count=group.count if group.purchase == "committed" else least)


def named(groups: Sequence[Group]) -> list[Group]:
    taken, result = Counter[str](), []
    for group in sorted(groups, key=lambda group: (group.pool, group.dedicated, -group.hourly_cost)):
        purchase = "" if group.purchase == "on-demand" else group.purchase
        name = dns_label((group.dedicated or group.pool)[:24], group.instance_type[:24], purchase)
        taken[name] += 1
        result.append(replace(group, name=name if taken[name] == 1 else f"{name}-{taken[name]}"))
    return result


def by_purchase(drafter: Drafter, group: Group) -> Iterator[Group]:
    """The search prices a share of spot nodes as a blend. Here they become a group of their own."""
    section = drafter.sections[group.section]
    instance = types_on_offer(section, drafter.catalog, drafter.options)[group.instance_type.lower()]
    share = spot_share(section, drafter.options)
    if group.purchase == "committed" or share == section.model.spot:
        yield group
        return
    in_turn = [
        zone
        for turn in zip_longest(*([z] * n for z, n in group.zones.items()))
        for zone in turn
        if zone is not None
    ]
    cut = round(share * group.count) if instance.spot_usd_per_hour else 0
    if spot := in_turn[:cut]:
        yield replace(group, zones=dict(Counter(spot)), purchase="spot", usd_per_hour=instance.price(True))
    if rest := in_turn[cut:]:
        zones = dict(sorted(Counter(rest).items()))
        yield replace(group, zones=zones, purchase="on-demand", usd_per_hour=instance.usd_per_hour)


def _summaries(drafter: Drafter, groups: Sequence[Group], current: dict[str, float]) -> Iterator[PoolSummary]:
    pools = defaultdict(list)
    for section in drafter.inventory.sections:
        pools[section.model.pool].append(section)
    for pool, sections in pools.items():
        pods = [pod for section in sections for pod in section.pods]
        cost = sum(group.hourly_cost for group in groups if group.pool == pool)
        yield PoolSummary(
            name=pool,
            autoscaled=is_autoscaled(drafter.inventory, pool),
            pods=len(pods),
            requested=total(pod.requests for pod in pods) | {PODS: len(pods)},
            current_types=dict(Counter(shape_name(node) for section in sections for node in section.present)),
            current_hourly_cost=current.get(pool, 0.0),
            hourly_cost=cost,
            # Rounding a share of spot nodes up can take the cost below the bound for the exact share.
            lower_bound=min(cost, drafter.lower_bound(pool, groups)),
        )


def _verdict(drafter: Drafter, cost: float, current: float) -> tuple[Verdict, str]:
    inventory = drafter.inventory
    if not inventory.kept and not any(section.present for section in inventory.sections):
        return "new", ""
    if waiting := today.waiting_for_room(inventory):
        return "too-small", f"Today's nodes have no room for {count(waiting, 'pod')}."
    if cost < current * (1 - WORTH_CHANGING):
        return "save", ""
    if today.passes_the_plans_test(inventory, drafter.options.headroom, drafter.effort):
        return "keep", ""
    lacking = (
        "lack the headroom or a spare node" if drafter.options.headroom else "don't hold them in every order"
    )
    return "too-small", f"Every pod has a node today, but the nodes {lacking}."


def _notes(drafter: Drafter, groups: Sequence[Group], unpriced: Sequence[str]) -> Iterator[str]:
    catalog, options = drafter.catalog, drafter.options
    if catalog.estimated:
        yield "There is no price list, so all prices are estimates from the per-resource rates."
    if unpriced:
        yield f"The list has no price for {count(len(unpriced), 'node')}, counted at the per-resource rates."
    if drafter.effort.ran_out_of_time:
        yield "The search reached its time limit, so another run may find a cheaper plan."
    if options.arm and any(group.labels[ARCH_LABEL] == "arm64" for group in groups):
        yield "Every image on the ARM nodes must be built for arm64. That has not been checked."
    for commitment in options.commitments:
        own = (
            g
            for g in groups
            if g.purchase == "committed" and g.instance_type.lower() == commitment.instance_type.lower()
        )
        if idle := commitment.count - sum(group.count for group in own):
            yield f"{idle:,} committed {commitment.instance_type} stay unused, and are not in the cost."
    yield from _section_notes(drafter)
    if selected := ", ".join(dict.fromkeys(_selected_by_managed_label(drafter.inventory))):
        yield f"Point pods at the new groups where they select a label that the platform sets: {selected}."


def _section_notes(drafter: Drafter) -> Iterator[str]:
    inventory, catalog, options = drafter.inventory, drafter.catalog, drafter.options
    for section in inventory.sections:
        pool, region = section.model.pool, options.region or section.model.region
        if not section.pods:
            if section.present:
                yield f"{count(len(section.present), 'node')} {can_go(pool)}"
            continue
        if region and not catalog.covers(region):
            yield f"The list has no prices for {region}, so those of {catalog.regions[0]} are used."
        if options.spot_share not in (None, spot_share(section, options)):
            yield f"Pool {pool} is bought as it is today: its pods or taints depend on that."
        if section.model.os == "windows":
            yield f"Pool {pool} is priced without Windows licences."


def _selected_by_managed_label(inventory: Inventory) -> Iterator[str]:
    for section in inventory.sections:
        pool = inventory.snapshot.pool_by_name.get(section.model.pool)
        if pool and is_managed(pool.label) and pool.label in required_keys(pod.spec for pod in section.pods):
            yield f"{pool.label}={pool.name}"
