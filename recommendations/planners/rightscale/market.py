"""A section's pods against the types on offer, as arrays."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from monitoring.kube.pods import Pod, PodSpec
from monitoring.kube.resources import CPU, MEMORY, PODS
from monitoring.kube.wording import amount
from recommendations.planners.rightscale.bound import Cover, Floats, cheapest_cover
from recommendations.planners.rightscale.fleet import accepting, new_node
from recommendations.planners.rightscale.inventory import Inventory, workload_name
from recommendations.planners.rightscale.offers import offers_for
from recommendations.planners.rightscale.options import Options
from recommendations.planners.rightscale.plan import Group, NoPlanError
from recommendations.planners.rightscale.sections import Section
from recommendations.prices.catalog import Catalog
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.kernel.layout import CPU_COLUMN, Flags, Ints
from recommendations.scheduler.simulator import Simulator


class Market:
    """A pod is its index in the section's pods, an offer its index in `offers`.

    A *kind* stands for pods of one size and the same rules about nodes.
    """

    def __init__(
        self, inventory: Inventory, section: Section, offers: Sequence[Group], headroom: float
    ) -> None:
        self.section, self.offers, self.headroom = section, offers, headroom
        self.zones = list(section.zone_labels)
        count = len(section.pods)
        pods = [*_without_affinity_to_others(section.pods), *inventory.daemons]
        self.demand = Demand(inventory.snapshot, pods, inventory.policies)
        self.daemons = range(count, len(pods))
        arrays = self.demand.arrays
        shapes = arrays.shape_of[:count]
        described = np.column_stack([arrays.shapes["profile"][shapes], arrays.requests[shapes, CPU_COLUMN:]])
        kinds, examples, self.kind_of = np.unique(described, axis=0, return_index=True, return_inverse=True)
        self.sizes: Floats = kinds[:, 1:].astype(float)  # [kind, resource]

        samples = [new_node(offer, zone) for offer in offers for zone in self.zones]
        simulator = Simulator(self.demand, samples, self.daemons)
        whole = simulator.arrays.allocatable[:: len(self.zones), CPU_COLUMN:]
        free = free_room(simulator).reshape(len(offers), len(self.zones), whole.shape[1]).min(axis=1)
        accepted = accepting(simulator, examples.tolist()).reshape(len(kinds), len(offers), len(self.zones))
        self.prices: Floats = np.array([offer.usd_per_hour for offer in offers])
        self.free: Floats = np.maximum(free, 0)  # [offer, resource], once the DaemonSets are on
        self.usable: Floats = np.maximum(free - headroom * whole, 0)
        self.zones_allowed: Flags = accepted.max(axis=1, initial=False)  # [kind, zone]
        # [kind, offer]: how many such pods an empty node takes.
        self.slots: Floats = slots(self.sizes, self.free) * accepted.any(axis=2) * (free >= 0).all(axis=1)
        self.for_sale: Flags = np.array([offer.purchase != "committed" for offer in offers], bool)

    def homeless(self) -> list[Pod]:
        """The pods that no offer can run."""
        return [self.section.pods[pod] for pod in np.flatnonzero(self.slots.sum(axis=1)[self.kind_of] == 0)]

    def need(self, pods: Ints | None = None) -> Floats:
        total: Floats = self.sizes[self.kind_of if pods is None else self.kind_of[pods]].sum(axis=0)
        return total

    def lower_bound(self, groups: Sequence[Group]) -> Cover:
        """`groups` say how many committed instances this section has to itself."""
        committed = {group.instance_type: group.count for group in groups if group.purchase == "committed"}
        limits = np.where(
            self.for_sale, np.inf, [committed.get(offer.instance_type, 0) for offer in self.offers]
        )
        return cheapest_cover(self.prices, self.usable, self.need(), limits)


def open_market(inventory: Inventory, section: Section, catalog: Catalog, options: Options) -> Market:
    """Drops from the section any Pending pod that nothing could run. A running one ends the plan."""
    pool, present = section.model.pool, section.model.arch or "amd64"
    for arch in dict.fromkeys(["arm64" if options.arm else present, present]):
        market = Market(inventory, section, offers_for(section, catalog, options, arch), options.headroom)
        if not (homeless := market.homeless()):
            break
    if options.arm and arch != "arm64":
        inventory.notes.append(f"Pool {pool} stays on {arch}: no ARM type can run all of its pods.")
    for pod in homeless:
        if pod.node:
            raise NoPlanError(f"pool {pool}: {workload_name(pod)} {_unmet(pod)}")
        inventory.leave_out(pod, f"it {_unmet(pod)}")
    if not homeless:
        return market
    dropped = set(map(id, homeless))
    section.pods = [pod for pod in section.pods if id(pod) not in dropped]
    return Market(inventory, section, market.offers, options.headroom)


def free_room(simulator: Simulator) -> Floats:
    """[node, resource]: what the DaemonSets leave."""
    run = simulator.start()
    return np.column_stack([run.free(name) for name in simulator.demand.resources[CPU_COLUMN:]]).astype(float)


def slots(sizes: Floats, rooms: Floats) -> Floats:
    """[size, room]: how many pods of each size go into each room."""
    fitting = np.full((len(sizes), len(rooms)), np.inf)
    for size, room in zip(sizes.T, rooms.T, strict=True):
        asking = size > 0
        fitting[asking] = np.minimum(fitting[asking], np.floor(room / size[asking, None]))
    return fitting


def _unmet(pod: Pod) -> str:
    sizes = [
        amount(name, value) if name in (CPU, MEMORY) else f"{amount(name, value)} {name}"
        for name, value in pod.requests.items()
        if value and name != PODS
    ]
    return f"({', '.join(sizes) or 'no requests'}) can run on none of the allowed instance types"


def _without_affinity_to_others(pods: Sequence[Pod]) -> list[Pod]:
    """Affinity to pods of other sections can't be met in one section. The whole cluster's check has it."""
    specs = {id(pod.spec): pod.spec for pod in pods if pod.spec.required_affinity}
    labels = list({tuple(pod.labels.items()): pod.labels for pod in pods}.values()) if specs else []
    local: dict[int, PodSpec] = {}
    for key, spec in specs.items():
        terms = [t for t in spec.required_affinity if t.selector and any(map(t.selector.matches, labels))]
        local[key] = replace(spec, required_affinity=tuple(terms))
    return [replace(pod, spec=local[id(pod.spec)]) if id(pod.spec) in local else pod for pod in pods]
