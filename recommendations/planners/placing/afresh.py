"""Placing every pod again, as if the nodes were empty."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from monitoring.errors import InputError
from monitoring.kube import wording
from monitoring.kube.resources import CPU, MEMORY
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.fit.creation import as_created
from recommendations.planners.manifest_pods import pods_of
from recommendations.planners.placing.reports import Comparison, Outcome, Placement, PodReasons, Simulation
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.explain import reasons
from recommendations.scheduler.growth import can_take_pods
from recommendations.scheduler.kernel.layout import CPU_COLUMN, MEMORY_COLUMN, NOWHERE
from recommendations.scheduler.policies import DEFAULT_SCHEDULER, POLICIES, Policies
from recommendations.scheduler.shapes import is_pinned, why_load_is_unknown
from recommendations.scheduler.simulator import Run, Simulator


def _simulator(snapshot: Snapshot, policies: Policies) -> Simulator:
    staying = [pod for pod in snapshot.pods if not (pod.finished or pod.delete_by)]
    return Simulator(Demand(snapshot, staying, policies))


def place_afresh(simulator: Simulator, seed: int) -> Run:
    """Pods arrive in random order within each priority. Those that can't be moved or modelled stay put."""
    demand = simulator.demand
    virtual = {node.name for node in simulator.nodes if node.virtual}
    queue = [
        index
        for index, pod in enumerate(demand.pods)
        if not (is_pinned(pod) or index in demand.unmodelled or pod.node in virtual)
    ]
    run = simulator.as_it_is(seed, without=queue)
    run.schedule(demand.by_priority(np.random.default_rng(seed).permutation(queue).tolist()))
    return run


def simulate(snapshot: Snapshot, policies: Policies, seed: int, clock: Callable[[], float]) -> Simulation:
    """A dump with no pods stands for those that its workloads would start."""
    if not snapshot.nodes:
        raise InputError("The dump holds no nodes to place pods on. Add `kubectl get nodes -o json`.")
    if not snapshot.pods:
        snapshot = replace(snapshot, pods=tuple(as_created(snapshot, pods_of(snapshot))))
    started = clock()
    run = place_afresh(_simulator(snapshot, policies), seed)
    seconds = clock() - started
    demand = run.demand
    unmodelled = {
        index: PodReasons(demand.pods[index].namespace, demand.pods[index].name, [f"not modelled: {why}"])
        for index, why in demand.unmodelled.items()
    }
    placements, unplaced, by_shape = [], [], {}
    for index, (pod, node) in enumerate(zip(demand.pods, run.node_of.tolist(), strict=True)):
        if node != NOWHERE:
            placements.append(Placement(pod.namespace, pod.name, snapshot.nodes[node].name))
        elif is_pinned(pod):
            unplaced.append(PodReasons(pod.namespace, pod.name, [f"tied to {pod.node}, which is not listed"]))
        elif index in unmodelled:
            unplaced.append(unmodelled[index])
        else:
            if (shape := demand.shape(index)) not in by_shape:
                by_shape[shape] = reasons(run, index)
            unplaced.append(PodReasons(pod.namespace, pod.name, by_shape[shape]))
    return Simulation(len(placements), round(seconds, 4), unplaced, placements, list(unmodelled.values()))


def compare_policies(snapshot: Snapshot, policies: Policies) -> Comparison:
    """Tries each built-in policy, and the cluster's own, as the policy of every known scheduler."""
    if unknown := why_load_is_unknown(snapshot):
        return Comparison(f"No comparison: {unknown}.", declined=True)
    own = policies[DEFAULT_SCHEDULER]
    tried = POLICIES if own in POLICIES.values() else POLICIES | {"custom": own}
    today = _simulator(snapshot, policies).as_it_is()
    outcomes = [
        _outcome(name, place_afresh(_simulator(snapshot, dict.fromkeys(policies, policy)), seed=0))
        for name, policy in tried.items()
    ]
    everything = [_outcome("today", today), *outcomes]
    return Comparison(_summary(everything[0], outcomes), everything, len(today.demand.unmodelled))


def _outcome(name: str, run: Run) -> Outcome:
    nodes, columns = run.simulator.nodes, [CPU_COLUMN, MEMORY_COLUMN]
    counted = np.array([can_take_pods(node) and not node.control_plane for node in nodes])
    if not counted.any():
        counted = np.array([not node.virtual for node in nodes])
    shares = run.state.requested[:, columns] / np.maximum(run.simulator.arrays.allocatable[:, columns], 1)
    loads = sorted(shares.max(axis=1)[counted].round(3).tolist(), reverse=True)
    hosts = defaultdict(list)
    for pod, node in zip(run.demand.pods, run.node_of.tolist(), strict=True):
        if node != NOWHERE and not is_pinned(pod):
            hosts[pod.workload].append(node)
    busy = {node for used in hosts.values() for node in used}
    return Outcome(
        policy=name,
        unplaced=int((run.node_of == NOWHERE).sum()),
        empty_nodes=len(set(np.flatnonzero(counted).tolist()) - busy),
        highest_load=max(loads, default=0.0),
        largest_free_cpu_m=int(run.free(CPU)[counted].max(initial=0)),
        largest_free_memory_bytes=int(run.free(MEMORY)[counted].max(initial=0)),
        workloads_on_one_node=sum(len(used) > 1 and len(set(used)) == 1 for used in hosts.values()),
        loads=loads,
    )


def _summary(today: Outcome, outcomes: list[Outcome]) -> str:
    fewest = min(outcome.unplaced for outcome in outcomes)
    placing = [outcome for outcome in outcomes if outcome.unplaced == fewest]
    coolest = min(placing, key=lambda outcome: outcome.highest_load)
    emptiest = max(placing, key=lambda outcome: outcome.empty_nodes)
    summary = (
        f"Placed afresh, the fullest node is {wording.percent(coolest.highest_load)} under {coolest.policy}, "
        f"against {wording.percent(today.highest_load)} today."
    )
    if emptiest.empty_nodes > today.empty_nodes:
        summary += f" Under {emptiest.policy}, {wording.count(emptiest.empty_nodes, 'node')} would be empty."
    worst = max(outcomes, key=lambda outcome: outcome.unplaced)
    if worst.unplaced > fewest:
        summary += f" Under {worst.policy}, {wording.count(worst.unplaced, 'pod')} would not fit."
    return summary
