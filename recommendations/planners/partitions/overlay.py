"""Partitions on top of a placement plan. Both patch the same fields, so the later patch must hold both."""

from collections.abc import Iterator

from msgspec.structs import replace

from monitoring.checks.phrases import listing
from monitoring.kube.pods import PodSpec, Ref
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.partitions.ledger import Ledger
from recommendations.planners.partitions.objects import Realiser
from recommendations.planners.partitions.scheme import Partitioning
from recommendations.planners.placement.marks import Fleet, is_own
from recommendations.planners.placement.outcome import Outcome


def patches_over(outcome: Outcome, partitioning: Partitioning) -> tuple[dict[Ref, PodSpec], list[str]]:
    """As `Realiser.patches`, for the nodes and templates that the plan leaves."""
    realiser = Realiser(Ledger(_carried_out(outcome), partitioning))
    specs, notes = realiser.patches()
    return specs, [*_clashes(outcome, realiser, specs), *notes]


def _carried_out(outcome: Outcome) -> Snapshot:
    """A node keeps its pool's present name, since partitions go by that."""
    today = outcome.snapshot
    nodes = (replace(node, pool=today.node_by_name.get(node.name, node).pool) for node in outcome.nodes)
    workloads = (
        replace(workload, template=replace(workload.template, spec=outcome.specs[workload.ref]))
        if workload.template and workload.ref in outcome.specs
        else workload
        for workload in today.workloads
    )
    return replace(today, nodes=tuple(nodes), workloads=tuple(workloads))


def _clashes(outcome: Outcome, realiser: Realiser, specs: dict[Ref, PodSpec]) -> Iterator[str]:
    shared = {f"{ref.namespace}/{ref.name}": spec for ref, spec in specs.items() if ref in outcome.specs}
    if shared:
        yield (
            f"The patches of {listing(list(shared))} also carry out the placement plan. Set up its pools "
            "first, and list partitions-*.yaml after placement-*.yaml."
        )
    fleet = Fleet(realiser.nodes, shared.values())
    if torn := [name for name, spec in shared.items() if not fleet.selected_by(spec)]:
        yield f"{listing(torn)} would stay Pending: no node is in both the plan's pool and the partition."
    for partition in realiser.named:
        members = {node.name for node in realiser.ledger.nodes[partition.name]} if partition.lends else ()
        pools = filter(None, (outcome.plan.pool(node.pool) for node in outcome.nodes if node.name in members))
        if tainted := {pool.name for pool in pools if any(t.repels and is_own(t) for t in pool.taints)}:
            yield (
                f"The placement plan taints {listing(sorted(tainted))}, which stops {partition.name} from "
                "lending. Take the taint out of the plan, or each nodes.sh will undo the other."
            )
