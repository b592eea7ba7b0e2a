"""Where pods would land once a plan is carried out and the workloads that have a rule have restarted."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from monitoring.kube import wording
from monitoring.kube.admission import with_defaults
from monitoring.kube.nodes import Node
from monitoring.kube.pods import Pod, PodSpec, Ref
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.manifest_pods import pods_of
from recommendations.planners.placement.marks import Fleet, barring
from recommendations.planners.placement.outcome import Outcome
from recommendations.planners.placement.report import Landing, Preview
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.explain import refusals
from recommendations.scheduler.kernel.layout import NOWHERE
from recommendations.scheduler.policies import Policies
from recommendations.scheduler.shapes import is_pinned
from recommendations.scheduler.simulator import Run, Simulator

ORDERS = 5  # of arrival; the worst is reported


def placed_like(spec: PodSpec, template: PodSpec) -> PodSpec:
    """A running pod's spec, with its sidecars and defaults, under a new template's placement."""
    return replace(
        spec,
        node_selector=template.node_selector,
        required_node_terms=template.required_node_terms,
        preferred_node_terms=template.preferred_node_terms,
        tolerations=template.tolerations,
    )


def preview(outcome: Outcome, policies: Policies) -> Preview:
    snapshot = outcome.snapshot
    if snapshot.only_namespaces is not None or any(
        gap.cause != "absent" for kind, gap in snapshot.gaps.items() if kind in ("Node", "Pod")
    ):
        return Preview("No preview: not all of the cluster's nodes and pods can be seen.")
    unsized = {node.pool for node in outcome.nodes if not node.allocatable}
    nodes = [node for node in outcome.nodes if node.allocatable]
    notes = [
        f"The size of the nodes in {name} is unknown. Give it cpu and memory, or a type that the cluster has."
        for name in sorted(unsized)
    ]
    if not nodes:
        return Preview("No preview: there is no node of known size.", notes=notes)
    if snapshot.nodes and not snapshot.knows("Pod"):
        notes.append("No pods were supplied, so the nodes are taken to be empty.")
    pods = [*_pods(outcome, {node.name: node for node in nodes}), *_new_daemons(outcome, nodes)]
    run = _worst_run(Simulator(Demand(snapshot, pods, policies), nodes), outcome)
    arriving: dict[Ref, list[int]] = {ref: [] for ref in outcome.rules if ref.kind != "DaemonSet"}
    waiting = {(pod.namespace, pod.name) for pod in snapshot.pods if not pod.node}
    for index, pod in enumerate(pods):
        displaced = (pod.namespace, pod.name) not in waiting and snapshot.pods_by_workload[pod.workload]
        if not pod.node and (pod.workload in arriving or displaced):
            arriving.setdefault(pod.workload, []).append(index)
    fleet = Fleet(outcome.nodes, outcome.specs.values())
    landings = [_landing(outcome, run, fleet, ref, indices, unsized) for ref, indices in arriving.items()]
    landings.sort(key=lambda x: (-x.pending, -x.drifting, -x.unknown, not x.could_drift_to, not x.changes))
    return Preview(_summary(landings, sum(map(outcome.changes, outcome.specs))), landings, notes)


def _pods(outcome: Outcome, nodes: dict[str, Node]) -> Iterator[Pod]:
    """Those that have to be placed have no node."""
    snapshot = outcome.snapshot
    moved: dict[tuple[Ref, int], PodSpec] = {}
    for pod in [*snapshot.pods, *_not_yet_running(snapshot)]:
        node = nodes.get(pod.node)
        if pod.finished or pod.delete_by or (pod.is_daemon and not node):
            continue
        if is_pinned(pod):
            yield pod
        elif template := outcome.specs.get(pod.workload):
            spec = moved.setdefault((pod.workload, id(pod.spec)), placed_like(pod.spec, template))
            yield replace(pod, spec=spec, node="")
        elif node is None or pod.workload in outcome.rules or _is_evicted(pod, node):
            yield replace(pod, node="")
        else:
            yield pod


def _is_evicted(pod: Pod, node: Node) -> bool:
    return any(taint.effect == "NoExecute" for taint in barring(pod.spec, node.taints))


def _not_yet_running(snapshot: Snapshot) -> Iterator[Pod]:
    """The pods of manifests, DaemonSets' included. A Job that the cluster knows has had its run."""
    absent = tuple(
        workload
        for workload in snapshot.workloads
        if not snapshot.pods_by_workload[workload.ref]
        and not (workload.ref.kind in ("Job", "CronJob") and workload.created_at)
    )
    for pod in pods_of(Snapshot(workloads=absent, hpas=snapshot.hpas)):
        spec = with_defaults(pod.spec, (r for r in snapshot.limit_ranges if r.namespace == pod.namespace))
        yield replace(pod, spec=spec, requests=spec.requests)


def _new_daemons(outcome: Outcome, nodes: list[Node]) -> Iterator[Pod]:
    daemons = tuple(w for w in outcome.snapshot.workloads if w.ref.kind == "DaemonSet")
    for pod in pods_of(Snapshot(workloads=daemons)):
        spec = outcome.specs.get(pod.workload, pod.spec)
        hosts = {running.node for running in outcome.snapshot.pods_by_workload[pod.workload]}
        for node in nodes:
            if (
                node.name not in hosts
                and spec.selects(node.name, node.labels)
                and not barring(spec, node.taints)
            ):
                yield replace(pod, node=node.name)


def _worst_run(simulator: Simulator, outcome: Outcome) -> Run:
    demand = simulator.demand
    queue = [i for i, pod in enumerate(demand.pods) if not pod.node and i not in demand.unmodelled]
    rules = (outcome.rules.get(demand.pods[index].workload) for index in queue)
    wanted = np.array([outcome.plan.pool_of(rule).name if rule else "" for rule in rules], str)
    pools = np.array([node.pool for node in simulator.nodes])
    runs = []
    for seed in range(ORDERS):
        run = simulator.as_it_is(seed)
        order = np.random.default_rng(seed).permutation(queue).tolist()
        pending = len(run.schedule(demand.by_priority(order)))
        runs.append((pending, int((pools[run.node_of[queue]] != wanted).sum()), run))
    return max(runs, key=lambda entry: entry[:2])[2]


def _landing(
    outcome: Outcome, run: Run, fleet: Fleet, ref: Ref, pods: list[int], unsized: set[str]
) -> Landing:
    rule, spec = outcome.rules.get(ref), outcome.specs.get(ref)
    pool = outcome.plan.pool_of(rule).name if rule else ""
    known = [] if pool in unsized else [pod for pod in pods if pod not in run.demand.unmodelled]
    placed = [pod for pod in known if run.node_of[pod] != NOWHERE]
    lands = Counter(run.simulator.nodes[run.node_of[pod]].pool for pod in placed)
    reachable = {group[0].pool for group in fleet.open_to(spec)} if spec and rule else set()
    return Landing(
        *ref,
        pool=pool,
        mode=rule.mode if rule else "",
        changes=outcome.changes(ref),
        pods=len(pods),
        lands=dict(lands.most_common()),
        drifting=lands.total() - lands[pool] if rule else 0,
        pending=len(known) - len(placed),
        unknown=len(pods) - len(known),
        could_drift_to=sorted(reachable - {pool}),
        note=" ".join(f"{note}." for note in _notes(outcome, run, ref, pods, known)),
    )


def _notes(outcome: Outcome, run: Run, ref: Ref, pods: list[int], known: list[int]) -> Iterator[str]:
    rule = outcome.rules.get(ref)
    if pending := [pod for pod in known if run.node_of[pod] == NOWHERE]:
        yield f"Pending: {refusals(run, pending[0])[0]}"
        if rule and (most := outcome.plan.pool_of(rule).max_size):
            yield f"The autoscaler may grow {rule.pool} to {wording.count(most, 'node')}"
    elif (
        known
        and ref.kind == "Deployment"
        and outcome.changes(ref)
        and _lacks_surge_room(outcome, run, known[0])
    ):
        yield "Its rolling update may stall: it already runs there, and there is no room for an extra pod"
    yield from {f"Not modelled: {run.demand.unmodelled[pod]}" for pod in pods if pod in run.demand.unmodelled}
    if why := outcome.unpatched.get(ref):
        yield f"No patch: {why}"


def _lacks_surge_room(outcome: Outcome, run: Run, pod: int) -> bool:
    """A Deployment starts a new pod before it stops an old one."""
    if len(run.rank(pod).nodes):
        return False
    new, simulator = run.demand.pods[pod], run.simulator
    hosts = (simulator.node_index.get(old.node) for old in outcome.snapshot.pods_by_workload[new.workload])
    nodes = (simulator.nodes[host] for host in hosts if host is not None)
    return any(new.spec.selects(node.name, node.labels) for node in nodes)


def _summary(landings: list[Landing], changed: int) -> str:
    counts: dict[str, int] = defaultdict(int)
    for landing in landings:
        counts["would stay Pending"] += landing.pending
        counts["would drift"] += landing.drifting
        counts["can't be predicted"] += landing.unknown
    pods = sum(landing.pods for landing in landings)
    troubles = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    landed = f"{pods - sum(counts.values()):,} of {wording.count(pods, 'pod')} would land as planned"
    changing = wording.count(changed, "workload")
    return f"{landed}{'; ' if troubles else ''}{troubles}. The patches change {changing}."
