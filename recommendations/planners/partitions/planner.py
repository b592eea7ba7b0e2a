"""Accounts for a cluster's partitions, and generates what realises them."""

from collections.abc import Iterator

from monitoring.checks.phrases import listing
from monitoring.kube import wording
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.partitions.ledger import Ledger, held_by, less
from recommendations.planners.partitions.lending import Lender
from recommendations.planners.partitions.objects import Realiser
from recommendations.planners.partitions.overlay import patches_over
from recommendations.planners.partitions.report import (
    Holding,
    Lending,
    PartitionReport,
    PartitionUse,
    spelled,
)
from recommendations.planners.partitions.scheme import DEFAULT, Partition, Partitioning
from recommendations.planners.placement.kustomize import Files
from recommendations.planners.placement.lint import blocks_generation, lint_plan
from recommendations.planners.placement.marks import is_own
from recommendations.planners.placement.outcome import outcome_of
from recommendations.planners.placement.plan import Plan
from recommendations.scheduler.policies import Policies
from recommendations.scheduler.shapes import why_load_is_unknown


def account(
    snapshot: Snapshot, partitioning: Partitioning, policies: Policies, plan: Plan | None = None
) -> tuple[PartitionReport, Files]:
    """There are no files while partitions overlap, or part of the cluster is unknown."""
    if unknown := why_load_is_unknown(snapshot):
        return PartitionReport(f"Nothing can be counted: {unknown}."), {}
    ledger = Ledger(snapshot, partitioning)
    realiser = Realiser(ledger)
    lender = Lender(realiser, policies)
    lendings = {partition.name: lender.lending(partition) for partition in realiser.named}
    uses = [
        _use(ledger, partition, lendings[name][0] if name in lendings else None)
        for name, partition in ledger.partitions.items()
    ]
    holdings = [row for partition in ledger.partitions.values() for row in ledger.holdings(partition)]
    preempted = [borrower for _, borrowers in lendings.values() for borrower in borrowers]
    outcome = outcome_of(plan, snapshot) if plan else None
    if outcome and not blocks_generation(lint_plan(outcome)):
        specs, notes = patches_over(outcome, partitioning)
    else:
        specs, notes = realiser.patches()
    notes += [note for partition in realiser.named for note in _notes(realiser, partition)]
    notes += [
        f"The owners of {name} were simulated taking back only {spelled(lending.returning)}."
        for name, (lending, _) in lendings.items()
        if not lending.complete
    ]
    if refused := partitioning.scheme.why_refused(list(snapshot.nodes)):
        notes.insert(0, f"Nothing is generated: {refused}.")
    report = PartitionReport(_summary(ledger, holdings), uses, holdings, preempted, notes)
    return report, {} if refused else realiser.files(specs)


def _use(ledger: Ledger, partition: Partition, lending: Lending | None) -> PartitionUse:
    name, nodes = partition.name, ledger.nodes[partition.name]
    capacity, used, lent = (
        ledger.capacity(name),
        held_by(ledger.owners[name]),
        held_by(ledger.borrowers[name]),
    )
    kind = DEFAULT if name == DEFAULT else "lending" if partition.lends else "exclusive"
    attributes = [
        f"{key}={value}"
        for attribute in ledger.partitioning.scheme.attributes
        if attribute.among(nodes)
        for key, value in attribute.labels.items()
    ]
    idle = less(capacity, used, lent)
    return PartitionUse(name, kind, len(nodes), attributes, capacity, used, lent, idle, lending)


def _notes(realiser: Realiser, partition: Partition) -> Iterator[str]:
    ledger, name = realiser.ledger, partition.name
    borrowers = ledger.borrowers[name]
    if not ledger.nodes[name]:
        yield f"No node is in {name}, so its shares are unknown and no quota holds its owners to them."
    tenants = {ledger.partitioning.tenant_of(namespace.name) for namespace in ledger.snapshot.namespaces}
    if homeless := sorted(partition.shares.keys() - tenants):
        yield f"No namespace belongs to {listing(homeless)}, so that share of {name} can't be used."
    if not partition.lends:
        if borrowers:
            pods = wording.count(len(borrowers), "pod")
            yield f"{name} is exclusive but has {pods} not asking for it. Restart them once it is tainted."
        return
    if taints := sorted(
        {str(t) for node in ledger.nodes[name] for t in node.taints if t.repels and is_own(t)}
    ):
        yield f"So that {name} can lend, nodes.sh removes its taint {listing(taints)}."
    if senior := {
        pod.workload.name for pod in borrowers if realiser.priority_of(pod.spec) >= partition.priority
    }:
        yield f"The owners of {name} can't preempt {listing(sorted(senior))}, whose priority is no lower."
    if agents := {
        pod.workload.name
        for pod in ledger.fixed[name]
        if pod.is_daemon and realiser.priority_of(pod.spec) < partition.priority
    }:
        yield f"The owners of {name} can preempt {listing(sorted(agents))}. Raise such agents' priority."


def _summary(ledger: Ledger, holdings: list[Holding]) -> str:
    over = {row.tenant or "namespaces of no tenant" for row in holdings if row.over}
    lent = held_by(pod for pods in ledger.borrowers.values() for pod in pods)
    shares = f"Over their share: {listing(sorted(over))}." if over else "No tenant is over its share."
    held = spelled(lent) if any(lent.values()) else "nothing"
    return f"{wording.count(len(ledger.partitions), 'partition')}. {shares} Borrowers hold {held}."
