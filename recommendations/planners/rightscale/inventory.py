"""What there is to plan for: which nodes stay, and which pods each section must hold."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from monitoring.errors import InputError
from monitoring.kube.constraints import Toleration
from monitoring.kube.nodes import ZONE_LABEL, Node
from monitoring.kube.pods import Pod, PodSpec
from monitoring.kube.resources import CPU, EPHEMERAL_STORAGE, MEMORY, PODS, gpus
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.wording import count
from recommendations.planners.rightscale.fleet import SECTION_LABEL, accepting, new_node
from recommendations.planners.rightscale.labels import required_keys
from recommendations.planners.rightscale.options import Options
from recommendations.planners.rightscale.patches import ANY_DEDICATED
from recommendations.planners.rightscale.sections import Section, split_into_sections
from recommendations.prices.estimates import size_of
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.policies import DEFAULT_SCHEDULER, Policies, with_default
from recommendations.scheduler.shapes import Volumes, daemon_pods
from recommendations.scheduler.simulator import Simulator

MAX_PODS = 300_000


@dataclass
class Inventory:
    snapshot: Snapshot
    policies: Policies
    sections: list[Section] = field(default_factory=list)
    daemons: list[Pod] = field(default_factory=list)  # each runs on every node that it allows
    kept: dict[str, str] = field(default_factory=dict)  # nodes that stay with all their pods, and why
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def kept_nodes(self) -> list[Node]:
        return [self.snapshot.node_by_name[name] for name in self.kept]

    @property
    def kept_pods(self) -> list[Pod]:
        return [pod for name in self.kept for pod in self.snapshot.pods_by_node[name] if not pod.is_daemon]

    def leave_out(self, pod: Pod, reason: str) -> None:
        self.left_out[workload_name(pod)] = reason


def workload_name(pod: Pod) -> str:
    return f"{pod.namespace}/{pod.workload.name}"


def take_inventory(snapshot: Snapshot, options: Options, policies: Policies) -> Inventory:
    if snapshot.only_namespaces is not None or not snapshot.knows("Node", "Pod"):
        raise InputError("right-scaling needs every node and every pod of the cluster")
    inventory = Inventory(snapshot, with_default(options.policy, policies) if options.policy else policies)
    pods = _within_the_model(inventory, list(_movable_pods(snapshot)))
    inventory.kept = {node.name: "control plane" for node in snapshot.nodes if node.control_plane}
    for pod in pods:
        if pod.spec.has_resource_claims and pod.node in snapshot.node_by_name:
            inventory.kept.setdefault(pod.node, f"{workload_name(pod)} claims devices that aren't simulated")
    keys = required_keys(pod.spec for pod in pods)
    while True:  # keeping a node can take a zone from its pool, and so tie down another pod
        workers = (node for node in snapshot.nodes if not node.virtual and node.name not in inventory.kept)
        inventory.sections = split_into_sections(workers, keys)
        pods = [pod for pod in pods if pod.node not in inventory.kept]
        if not _assign(inventory, pods):
            break
    if len(pods) * (1 + options.growth) > MAX_PODS:
        raise InputError(f"right-scaling plans for at most {MAX_PODS:,} pods")
    for section in inventory.sections:
        section.pods += _growth(section.pods, options.growth)
    _drop_those_shut_out(inventory)
    inventory.daemons = [*map(_on_dedicated_nodes_too, [*daemon_pods(snapshot), *_static_pods(inventory)])]
    return inventory


def _movable_pods(snapshot: Snapshot) -> Iterator[Pod]:
    """A terminating pod is left out: its replacement is counted."""
    virtual = {node.name for node in snapshot.nodes if node.virtual}
    for pod in sorted(snapshot.pods, key=lambda pod: (pod.namespace, pod.name)):
        if not (pod.finished or pod.delete_by or pod.is_daemon or pod.is_static or pod.node in virtual):
            yield pod


def _within_the_model(inventory: Inventory, pods: list[Pod]) -> list[Pod]:
    """Make a cautious assumption for each pod that the simulator knows too little about."""
    if unknown := sorted({pod.spec.scheduler_name for pod in pods} - inventory.policies.keys()):
        inventory.policies = {
            **inventory.policies,
            **dict.fromkeys(unknown, inventory.policies[DEFAULT_SCHEDULER]),
        }
        inventory.notes.append(f"Pods of {', '.join(unknown)} are placed as the default scheduler would.")
    volumes, tied = Volumes(inventory.snapshot), 0
    specs: dict[tuple[int, str], PodSpec] = {}
    for index, pod in enumerate(pods):
        node = inventory.snapshot.node_by_name.get(pod.node)
        if pod.claims and node and ZONE_LABEL in node.labels and volumes.unknown(pod):
            in_zone = replace(pod.spec, node_selector=pod.spec.node_selector | {ZONE_LABEL: node.zone})
            pods[index] = replace(pod, spec=specs.setdefault((id(pod.spec), node.zone), in_zone))
            tied += 1
    if tied:
        inventory.notes.append(f"The volumes of {count(tied, 'pod')} are unknown, so each stays in its zone.")
    return pods


def _assign(inventory: Inventory, pods: Sequence[Pod]) -> bool:
    """Give each pod to a section, and say whether one turned out to be tied to its node."""
    samples = [
        (section, new_node(group, zone))
        for section in inventory.sections
        for group in section.as_groups
        for zone in section.zone_labels
    ]
    demand = Demand(inventory.snapshot, pods, inventory.policies)
    accepted = accepting(Simulator(demand, [node for _, node in samples]), range(len(pods)))
    homes = {node.name: section for section in inventory.sections for node in section.nodes}
    allowed: dict[bytes, list[Section]] = {}
    kept_before = len(inventory.kept)
    for pod, row in zip(pods, accepted, strict=True):
        if (key := row.tobytes()) not in allowed:
            allowed[key] = list(dict.fromkeys(s for (s, _), ok in zip(samples, row, strict=True) if ok))
        home = homes.get(pod.node)
        if section := home if home in allowed[key] else _best_for(pod, allowed[key]):
            section.pods.append(pod)
        elif home:
            inventory.kept.setdefault(pod.node, f"{workload_name(pod)} can run on no new node")
        else:
            inventory.leave_out(pod, "no pool has the labels, taints and devices that it needs")
    return len(inventory.kept) > kept_before


def _best_for(pod: Pod, sections: Sequence[Section]) -> Section | None:
    devices = {name for name, amount in pod.requests.items() if amount} - {CPU, MEMORY, EPHEMERAL_STORAGE}
    able = (s for s in sections if any(all(size_of(node).get(name) for name in devices) for node in s.nodes))
    return min(
        able,
        key=lambda s: (gpus(size_of(s.model)) > 0, s.model.os == "windows", -len(s.present)),
        default=None,
    )


def _growth(pods: Sequence[Pod], share: float) -> list[Pod]:
    """More replicas, drawn evenly from the largest pod to the smallest."""
    by_size = sorted(
        pods, key=lambda pod: (pod.requests.get(CPU, 0), pod.requests.get(MEMORY, 0)), reverse=True
    )
    return [
        replace(pod, name=f"{pod.name}+{copy}", node="", claims=())
        for index, pod in enumerate(by_size if share else ())
        for copy in range(int((index + 1) * share + 0.5) - int(index * share + 0.5))
    ]


def _drop_those_shut_out(inventory: Inventory) -> None:
    """Set aside pods without a node whose affinity or spread no added node could satisfy."""
    pods = [pod for section in inventory.sections for pod in section.pods]
    waiting = [pod for pod in pods if not pod.node]
    bound_by_rules = Counter(
        pod.workload
        for pod in waiting
        if pod.spec.required_affinity
        or pod.spec.required_anti_affinity
        or pod.spec.spread
        or pod.spec.host_ports
    )
    if not bound_by_rules:
        return
    # Full nodes count as boundless too: the plan replaces them, and frees pods to join those on them.
    boundless = dict.fromkeys({name for pod in pods for name in pod.requests} | {PODS}, 2**45)
    today = [*inventory.kept_nodes, *(node for section in inventory.sections for node in section.present)]
    added = [
        new_node(group, zone, number)
        for section in inventory.sections
        for group in section.as_groups
        for zone in section.zone_labels
        for number in range(2 * max(bound_by_rules.values()))
    ]
    nodes = [replace(node, allocatable=boundless, cordoned=False) for node in (*today, *added)]
    running = [pod for pod in (*pods, *inventory.kept_pods) if pod.node]
    run = Simulator(Demand(inventory.snapshot, waiting + running, inventory.policies), nodes).as_it_is()
    stuck = run.schedule(range(len(waiting))).tolist()
    for index in stuck:
        if (waiting[index].namespace, waiting[index].name) in inventory.snapshot.pod_by_name:
            inventory.leave_out(waiting[index], "no node can satisfy its affinity or spread")
    dropped = {id(waiting[index]) for index in stuck}
    for section in inventory.sections:
        section.pods = [pod for pod in section.pods if id(pod) not in dropped]


def _static_pods(inventory: Inventory) -> Iterator[Pod]:
    """A worker's static pods, such as kube-proxy on GKE, come with each node of its pool."""
    for section in inventory.sections:
        found: dict[str, list[Pod]] = defaultdict(list)
        for node in section.nodes:
            for pod in inventory.snapshot.pods_by_node[node.name]:
                if pod.is_static:
                    found[pod.name.removesuffix(node.name)].append(pod)
        for pod, *_ in found.values():
            spec = replace(
                pod.spec,
                node_selector={SECTION_LABEL: section.key},
                tolerations=(Toleration(operator="Exists"),),
            )
            yield replace(pod, node="", spec=spec)


def _on_dedicated_nodes_too(pod: Pod) -> Pod:
    return replace(pod, spec=replace(pod.spec, tolerations=(*pod.spec.tolerations, ANY_DEDICATED)))
