"""The checks on partitions: tenants over their share, and owners kept waiting by borrowers."""

from collections import defaultdict

from monitoring.checks.base import Check, Finding, Observation, Settings, Severity, Subject, Verdict
from monitoring.checks.phrases import RESOURCE_NAMES, UNITS, harm_of, harm_of_holding, listing
from monitoring.kube import wording
from monitoring.kube.pods import Pod, Ref
from monitoring.kube.resources import PODS, total
from recommendations.planners.partitions.ledger import Ledger, less
from recommendations.planners.partitions.report import Holding
from recommendations.planners.partitions.scheme import Partitioning
from recommendations.planners.placement.marks import barring


def _ledger(observation: Observation) -> Ledger | Verdict:
    partitioning = observation.fact(Partitioning)
    if partitioning is None:
        return Verdict()
    if not observation.snapshot.knows_node_load:
        return Verdict.lacking("It needs every node and pod.")
    return Ledger(observation.snapshot, partitioning)


def _over_share(observation: Observation, settings: Settings) -> Verdict:
    ledger = _ledger(observation)
    if isinstance(ledger, Verdict):
        return ledger
    holdings = (holding for partition in ledger.partitions.values() for holding in ledger.holdings(partition))
    return Verdict([finding for holding in holdings if (finding := _excess(holding))])


def _excess(holding: Holding) -> Finding | None:
    if not (over := holding.over):
        return None
    excesses = [
        f"{RESOURCE_NAMES[r]} {wording.amount(r, holding.used[r])} of {wording.amount(r, holding.share[r])}"
        for r in over
    ]
    tenant = holding.tenant or "(no tenant)"
    figures = {"used": holding.used, "share": holding.share}
    return Finding(
        Subject("", "Tenant", tenant, holding.partition),
        Severity.WARNING,
        f"{tenant} is over its {holding.percent:g}% share of {holding.partition}: {listing(excesses)}.",
        "Raise its share or scale its workloads down, and apply the partition's quotas to hold it there.",
        {f"{what}_{r}_{UNITS[r]}": amount[r] for what, amount in figures.items() for r in over},
        sum(harm_of(r, holding.used[r] - holding.share[r]) for r in over),
    )


def _owner_pending(observation: Observation, settings: Settings) -> Verdict:
    ledger = _ledger(observation)
    if isinstance(ledger, Verdict):
        return ledger
    lent: dict[str, list[Pod]] = defaultdict(list)
    for borrower in (pod for pods in ledger.borrowers.values() for pod in pods):
        lent[borrower.node].append(borrower)
    kept_waiting: dict[tuple[Ref, str], list[Pod]] = defaultdict(list)
    blocked: dict[tuple[int, str], bool] = {}
    for pod in ledger.waiting():
        partition = ledger.partitions.get(ledger.asks(pod))
        if partition and partition.admits(ledger.tenant(pod)) and not pod.nominated_node:
            key = id(pod.spec), partition.name
            if key not in blocked:
                blocked[key] = _is_blocked(pod, partition.name, ledger, lent)
            if blocked[key]:
                kept_waiting[pod.workload, partition.name].append(pod)
    return Verdict(
        [
            Finding(
                Subject(*ref, name),
                Severity.CRITICAL,
                f"{wording.count(len(pods), 'pod')} Pending for room in {name} that borrowers hold.",
                f"Apply the partition's patches: with the PriorityClass partition-{name}, owners preempt "
                "borrowers of lower priority.",
                {"pods_count": len(pods)},
                harm_of_holding(total(pod.requests for pod in pods)),
            )
            for (ref, name), pods in kept_waiting.items()
        ]
    )


def _is_blocked(pod: Pod, partition: str, ledger: Ledger, lent: dict[str, list[Pod]]) -> bool:
    """Whether it has room on none of the partition's nodes, but would without the borrowers."""
    helped = False
    needs = pod.requests | {PODS: 1}
    for node in ledger.nodes[partition]:
        if node.cordoned or barring(pod.spec, node.taints) or not pod.spec.selects(node.name, node.labels):
            continue
        free = less(node.allocatable, ledger.snapshot.requested_by_node[node.name])
        if not any(less(needs, free).values()):
            return False
        freed = total(borrower.requests | {PODS: 1} for borrower in lent[node.name])
        helped = helped or not any(less(needs, free, freed).values())
    return helped


OVER_SHARE = Check(
    "partition-over-share",
    "Tenants over their share",
    "Tenants that request more of a partition than their share.",
    Settings,
    _over_share,
    needs=(Partitioning,),
    fix_page="partitions",
)
OWNER_PENDING = Check(
    "partition-owner-pending",
    "Owners kept waiting",
    "A partition's owners that are Pending while borrowers hold its room.",
    Settings,
    _owner_pending,
    needs=(Partitioning,),
    fix_page="partitions",
)
