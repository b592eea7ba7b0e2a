"""A plan's moves, put to a newer snapshot."""

from monitoring.kube.snapshot import Snapshot
from recommendations.planners.rebalance.futures import Futures
from recommendations.planners.rebalance.loads import Loads
from recommendations.planners.rebalance.movable import Movability
from recommendations.planners.rebalance.plan import Basis, Move, RebalanceOptions
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.policies import Policies
from recommendations.scheduler.shapes import why_load_is_unknown
from recommendations.scheduler.simulator import Simulator


def node_shares(snapshot: Snapshot, by: Basis) -> dict[str, float]:
    """The load of each node that has a known one."""
    loads = Loads(snapshot, by)
    shares = loads.shares(loads.before).tolist()
    return {node.name: shares[index] for index, node in enumerate(snapshot.nodes) if loads.known[index]}


class Recheck:
    """Disruption budgets are left to the API server, which alone knows them at the moment of eviction."""

    def __init__(self, snapshot: Snapshot, options: RebalanceOptions, policies: Policies) -> None:
        self._snapshot, self._options = snapshot, options
        self._demand = Demand(snapshot, policies=policies)
        self._loads = Loads(snapshot, options.by)
        self._shares = node_shares(snapshot, options.by)
        self._movability = Movability(snapshot, options)
        self._futures = Futures(Simulator(self._demand).as_it_is(), self._loads, options.ceiling)
        self._index = {(pod.namespace, pod.name, pod.uid): i for i, pod in enumerate(self._demand.pods)}

    def is_needless(self, move: Move) -> bool:
        load = self._shares.get(move.source)
        return load is not None and load <= self._options.ceiling

    def objection(self, move: Move) -> str:
        """With none, the move counts as made when the next one is judged."""
        index = self._index.get((move.namespace, move.pod, move.uid))
        if index is None or (pod := self._demand.pods[index]).node != move.source:
            return "the pod has gone or been recreated"
        if (size := self._loads.of_pod(pod)) is None:
            return "its usage is unknown"
        objection = (
            why_load_is_unknown(self._snapshot)
            or self._movability.why_it_stays(pod)
            or self._demand.unmodelled.get(index)
            or self._futures.objection(index, size, cordon=move.cordon)
        )
        if not objection:
            self._futures.move(index, size, cordon=move.cordon)
        return objection
