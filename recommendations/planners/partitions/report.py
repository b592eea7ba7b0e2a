"""What is known of each partition, as plain data that pages can read without loading the simulator."""

import msgspec

from monitoring.checks.phrases import GPU
from monitoring.kube import wording
from monitoring.kube.resources import Resources
from recommendations.planners.partitions.scheme import DEFAULT

NOT_ENFORCED = (
    "A quota can't select nodes. It counts the pods that have the partition's PriorityClass, so a pod that "
    "selects the partition without that class escapes its share. Only the over-share finding catches it.",
    "Anyone who can create a pod can copy a toleration, so keeping a partition exclusive against its users' "
    "will takes an admission policy.",
    "A quota is an amount in one namespace. A tenant's share is split among its namespaces, and does not "
    "follow the partition as it grows: generate the quotas again when nodes or namespaces change.",
    "A lending partition can't carry a NoSchedule taint. Its owners need required affinity and a higher "
    "priority, and a borrower whose priority is as high as theirs is never preempted.",
    "Preemption happens only when an owner fits nowhere in its partition. It breaks disruption budgets if it "
    "must, and the owner waits for the borrowers' grace period.",
    "Shares of default are reported but not enforced, since its pods have no class for a quota to count.",
)


def spelled(amounts: Resources) -> str:
    parts = [
        wording.count(value, "GPU") if resource == GPU else wording.amount(resource, value)
        for resource, value in amounts.items()
        if value
    ]
    return ", ".join(parts) or "-"


class Holding(msgspec.Struct, frozen=True):
    """One tenant in one partition. Amounts are requests, of `cpu`, `memory` and `gpu`."""

    partition: str
    tenant: str  # empty for namespaces that have none
    percent: float | None  # None where the partition has no shares
    share: Resources
    used: Resources
    lent: Resources  # its part of what borrowers hold, in proportion to its unused share
    borrowed: Resources

    @property
    def over(self) -> list[str]:
        """The resources of which it uses too much. In default, that takes a share: all must run somewhere."""
        if self.percent is None or (self.partition == DEFAULT and not self.percent):
            return []
        return [resource for resource, used in self.used.items() if used > self.share[resource]]

    @property
    def share_text(self) -> str:
        return f"{self.percent:g}%: {spelled(self.share)}" if self.percent else ""


class Borrower(msgspec.Struct, frozen=True):
    partition: str
    namespace: str
    pod: str
    node: str
    goes_to: str  # empty if it would stay Pending or, having no controller, be gone
    breaks_budget: bool


class Lending(msgspec.Struct, frozen=True):
    """What lending gains, or for an exclusive partition would gain: pods that would otherwise be Pending."""

    pods: int
    requests: Resources
    returning: Resources = {}  # what the owners get when they ask for the rest of their shares
    complete: bool = True  # False if the return was simulated only in part


class PartitionUse(msgspec.Struct, frozen=True):
    name: str
    kind: str  # exclusive, lending or default
    nodes: int
    attributes: list[str]
    capacity: Resources  # allocatable, less what DaemonSets and static pods hold
    used: Resources
    lent: Resources  # held by pods that don't ask for it
    idle: Resources
    lending: Lending | None = None

    @property
    def gain(self) -> str:
        if self.lending is None:
            return ""
        verb = "Lets" if self.kind == "lending" else "Would let"
        if not self.lending.pods:
            return f"{verb} no more pods run; idle: {spelled(self.idle)}"
        return f"{verb} {wording.count(self.lending.pods, 'more pod')} run: {spelled(self.lending.requests)}"


class PartitionReport(msgspec.Struct, frozen=True):
    summary: str
    partitions: list[PartitionUse] = []
    holdings: list[Holding] = []
    preempted: list[Borrower] = []
    notes: list[str] = []
    not_enforced: tuple[str, ...] = NOT_ENFORCED
