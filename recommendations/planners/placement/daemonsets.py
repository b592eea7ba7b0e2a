"""The `daemonset-excluded` check: agents that a taint keeps off nodes which they select."""

from typing import NamedTuple

from monitoring.checks.base import Check, Finding, Observation, Settings, Severity, Subject, Verdict
from monitoring.checks.phrases import listing
from monitoring.kube import wording
from monitoring.kube.nodes import Node
from monitoring.kube.pods import PodSpec
from recommendations.planners.placement.marks import Fleet, barring, required_by

FIX = (
    "List it under `everywhere` in the placement plan, which generates its tolerations, or add them by hand."
)


class Exclusion(NamedTuple):
    nodes: list[Node]
    taints: list[str]

    def __str__(self) -> str:
        pools = listing(sorted({node.pool for node in self.nodes}))
        nodes = wording.count(len(self.nodes), "node")
        return f"is shut out of {nodes} in {pools}: it does not tolerate {listing(self.taints)}"


def exclusion_of(spec: PodSpec, fleet: Fleet) -> Exclusion | None:
    """Control-plane and Windows nodes count only for a DaemonSet that asks for them."""
    asked = {wanted.key for wanted in required_by(spec)}
    asks_for_role = any(key.startswith("node-role.") for key in asked)
    nodes: list[Node] = []
    taints: set[str] = set()
    for group in fleet.selected_by(spec):
        node = group[0]
        if (node.control_plane and not asks_for_role) or (
            node.os == "windows" and "kubernetes.io/os" not in asked
        ):
            continue
        if barred := barring(spec, node.taints):
            nodes += group
            taints.update(map(str, barred))
    return Exclusion(nodes, sorted(taints)) if nodes else None


def _run(observation: Observation, settings: Settings) -> Verdict:
    snapshot = observation.snapshot
    if not snapshot.knows("Node", "DaemonSet"):
        return Verdict.lacking("It needs both nodes and DaemonSets.")
    daemons = [workload for workload in snapshot.workloads if workload.ref.kind == "DaemonSet"]
    specs = {daemon.ref: daemon.template.spec for daemon in daemons if daemon.template}
    fleet, findings = Fleet(snapshot.nodes, specs.values()), []
    for ref, spec in specs.items():
        if exclusion := exclusion_of(spec, fleet):
            names = {node.name for node in exclusion.nodes}
            running = len(names & {pod.node for pod in snapshot.pods_by_workload[ref]})
            lingering = f" It still runs on {running:,} of them, until those pods restart." if running else ""
            numbers = {"nodes_count": len(names), "taints": exclusion.taints, "nodes": sorted(names)[:20]}
            message = f"{ref.name} {exclusion}.{lingering}"
            findings.append(Finding(Subject(*ref), Severity.WARNING, message, FIX, numbers, len(names)))
    return Verdict(findings, {Subject(*daemon.ref) for daemon in daemons if not daemon.template})


CHECK = Check(
    "daemonset-excluded",
    "DaemonSets shut out",
    "DaemonSets, such as monitoring agents, that a taint keeps off nodes which they select.",
    Settings,
    _run,
    fix_page="placement",
)
