"""What lending gains, and which borrowers go when the owners return, on the simulator."""

from collections.abc import Iterator
from math import ceil

from msgspec.structs import replace

from monitoring.checks.phrases import GPU
from monitoring.kube.pods import Container, Pod, PodSpec, Ref
from monitoring.kube.resources import CPU, MEMORY, Resources, is_gpu, total
from recommendations.planners.partitions.ledger import SHARED, held_by, less
from recommendations.planners.partitions.objects import Realiser, marked
from recommendations.planners.partitions.report import Borrower, Lending
from recommendations.planners.partitions.scheme import Partition
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.kernel.layout import NOWHERE
from recommendations.scheduler.policies import Policies
from recommendations.scheduler.preemption import most_candidates, preemptions
from recommendations.scheduler.simulator import Run, Simulator

_MOST_NODES_TRIED = 5000  # by all of a partition's preemptions
_PODS_PER_NODE = 4  # how finely the unused part of a share is asked for


class Lender:
    """The cluster with the generated objects in place, and every running pod where it is."""

    def __init__(self, realiser: Realiser, policies: Policies) -> None:
        self._realiser, self._ledger = realiser, realiser.ledger
        ledger = self._ledger
        self._specs: dict[tuple[int, str], PodSpec] = {}
        today = [*(pod for pod in ledger.snapshot.pods if pod.holds_room), *ledger.waiting()]
        self._asks = [ledger.asks(pod) for pod in today]
        pods = list(map(self._realised, today, self._asks))
        self._waiting = [index for index, pod in enumerate(pods) if not pod.node]
        self._returning: dict[str, range] = {}
        for partition in realiser.named:
            start = len(pods)
            pods += self._rest_of_shares(partition) if partition.lends else ()
            self._returning[partition.name] = range(start, len(pods))
        self._demand = Demand(ledger.snapshot, pods, policies)

    def _realised(self, pod: Pod, asked: str) -> Pod:
        partition = self._ledger.named(asked)
        if pod.is_daemon or partition is None or not partition.admits(self._ledger.tenant(pod)):
            return pod
        if (id(pod.spec), asked) not in self._specs:
            self._specs[id(pod.spec), asked] = self._realiser.as_owner(pod.spec, partition)
        return replace(pod, spec=self._specs[id(pod.spec), asked])

    def _rest_of_shares(self, partition: Partition) -> Iterator[Pod]:
        ledger = self._ledger
        if not ledger.borrowers[partition.name]:
            return
        waiting = [pod for pod in ledger.waiting() if ledger.asks(pod) == partition.name]
        unused = [
            less(
                holding.share, holding.used, held_by(p for p in waiting if ledger.tenant(p) == holding.tenant)
            )
            for holding in ledger.holdings(partition)
        ]
        whole = less(ledger.capacity(partition.name), held_by([*ledger.owners[partition.name], *waiting]))
        yield from _pods_asking(total(unused) if partition.shares else whole, partition, self._realiser)

    def _run(self, partition: Partition, *, lends: bool) -> Run:
        variant, home = replace(partition, exclusive=not lends), self._ledger.home
        nodes = [
            marked(n, variant) if home.get(n.name) == partition.name else n for n in self._realiser.nodes
        ]
        return Simulator(self._demand, nodes).as_it_is()

    def _borrowers(self, partition: Partition) -> list[int]:
        held = {(pod.namespace, pod.name) for pod in self._ledger.borrowers[partition.name]}
        return [i for i, pod in enumerate(self._demand.pods) if (pod.namespace, pod.name) in held]

    def lending(self, partition: Partition) -> tuple[Lending, list[Borrower]]:
        demand, borrowers = self._demand, self._borrowers(partition)
        waiting = demand.by_priority(pod for pod in self._waiting if pod not in demand.unmodelled)
        closed, lending = self._run(partition, lends=False), self._run(partition, lends=True)
        returned = lending.copy()
        closed.remove(borrowers)
        without = [demand.pods[i] for i in closed.schedule(demand.by_priority(waiting + borrowers)).tolist()]
        despite = [demand.pods[i] for i in lending.schedule(waiting).tolist()]
        gain = Lending(max(0, len(without) - len(despite)), less(held_by(without), held_by(despite)))
        if not (partition.lends and borrowers):
            return gain, []
        owners = [pod for pod in waiting if self._asks[pod] == partition.name]
        owners += self._returning[partition.name]
        left = returned.schedule(owners).tolist()
        most = _MOST_NODES_TRIED // most_candidates(len(self._ledger.nodes[partition.name]))
        preempted = self._take_back(returned, left[:most], partition)
        back = held_by(demand.pods[pod] for pod in owners if returned.node_of[pod] != NOWHERE)
        return replace(gain, returning=back, complete=len(left) <= most), preempted

    def _take_back(self, run: Run, owners: list[int], partition: Partition) -> list[Borrower]:
        victims: dict[int, bool] = {}
        for owner in owners:
            if len(run.schedule([owner])) and (options := preemptions(run, owner)):
                chosen = options[0]
                run.remove(chosen.victims)
                run.bind([owner], [chosen.node])
                victims |= {victim: victim in chosen.violations for victim in chosen.victims}
        pods, nodes = run.demand.pods, run.simulator.nodes
        run.schedule(run.demand.by_priority(victim for victim in victims if pods[victim].controller))
        return [
            Borrower(
                partition.name,
                pods[victim].namespace,
                pods[victim].name,
                pods[victim].node,
                "" if run.node_of[victim] == NOWHERE else nodes[run.node_of[victim]].name,
                breaks_budget,
            )
            for victim, breaks_budget in victims.items()
        ]


def _pods_asking(wanted: Resources, partition: Partition, realiser: Realiser) -> Iterator[Pod]:
    """Owners that do not exist yet, and together request this much."""
    ledger = realiser.ledger
    nodes, capacity = ledger.nodes[partition.name], ledger.capacity(partition.name)
    fraction = max((wanted[r] / capacity[r] for r in SHARED if capacity[r]), default=0)
    count = ceil(fraction * len(nodes) * _PODS_PER_NODE)
    gpu = next(
        (name for node in nodes for name, value in node.allocatable.items() if is_gpu(name) and value), ""
    )
    specs: dict[int, PodSpec] = {}
    for number in range(count):
        gpus = wanted[GPU] // count + (number < wanted[GPU] % count)
        if gpus not in specs:
            requests = {r: wanted[r] // count for r in (CPU, MEMORY)} | ({gpu: gpus} if gpus else {})
            specs[gpus] = realiser.as_owner(
                PodSpec((Container("owner", requests=requests),), requests), partition
            )
        name = f"{partition.name}-owner-{number}"
        yield Pod("", name, specs[gpus], Ref("", "Pod", name), specs[gpus].requests)
