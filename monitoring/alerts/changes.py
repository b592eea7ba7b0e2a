"""How things stand now, against what a recipient was last told.

Unlike reading events after a cursor, comparing states misses nothing when polls commit out of order,
and notices a snooze that runs out or a namespace that joins a tenant.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

import msgspec
from django.utils import timezone

from monitoring.alerts import coverage, trouble
from monitoring.models import Cluster, Finding, FindingEvent, Subscription

SHORTEST_CALM = timedelta(minutes=30)
SNOOZED = 0  # below every severity, so that the finding is news again when its snooze ends


class Told(msgspec.Struct):
    findings: dict[int, int] | None = None  # the severity of each; None until the cluster's first poll
    trouble: bool = False


class Standing(NamedTuple):
    pk: int
    check_name: str
    severity: int


@dataclass
class Changes:
    """Of one cluster. Findings come worst first."""

    cluster: Cluster
    before: Told
    after: Told
    standing: list[Standing]
    trouble: str
    new: list[Standing] = field(default_factory=list)  # opened or worse
    resolved: list[Finding] = field(default_factory=list)

    @property
    def is_first(self) -> bool:
        return self.before.findings is None and self.after.findings is not None

    @property
    def recovered(self) -> bool:
        return self.before.trouble and not self.after.trouble


def changes_for(subscription: Subscription) -> list[Changes]:
    told = msgspec.convert(subscription.told, dict[int, Told], str_keys=True)
    # Read before the findings, so that a first poll in between can't pass for one that found nothing.
    clusters = coverage.clusters_of(subscription)
    matching = coverage.findings_of(subscription).filter(severity__gte=subscription.terms.severity)
    standing = defaultdict(list)
    for cluster_id, *row in (
        matching.with_status("open").worst_first().values_list("cluster", *Standing._fields)
    ):
        standing[cluster_id].append(Standing(*row))
    return [_compare(subscription, each, told.get(each.pk, Told()), standing[each.pk]) for each in clusters]


def as_told(changes: list[Changes]) -> object:
    return msgspec.to_builtins({each.cluster.pk: each.after for each in changes}, str_keys=True)


def _compare(subscription: Subscription, cluster: Cluster, before: Told, standing: list[Standing]) -> Changes:
    problem = trouble.trouble_of(cluster)
    unsettled = before.trouble and not subscription.terms.is_digest and trouble.failed_lately(cluster)
    changes = Changes(cluster, before, Told(None, bool(problem) or unsettled), [], problem)
    if cluster.polled_at is None:
        return changes
    known, now = before.findings or {}, {each.pk: each.severity for each in standing}
    changes.standing = standing
    changes.new = [each for each in standing if each.severity > known.get(each.pk, 0)]
    eased = {pk: severity for pk, severity in known.items() if pk not in now or now[pk] < severity}
    still, changes.resolved = _settle(subscription, cluster, eased) if eased else ({}, [])
    changes.after.findings = now | still
    return changes


def _settle(
    subscription: Subscription, cluster: Cluster, eased: dict[int, int]
) -> tuple[dict[int, int], list[Finding]]:
    """Good news counts once it has held. Until then the told severity stands, so a relapse is no news."""
    since = timezone.now() - _calm_needed(subscription, cluster)
    improvements = [FindingEvent.Change.BETTER, FindingEvent.Change.RESOLVED]
    lately = FindingEvent.objects.filter(finding__cluster=cluster, at__gt=since, change__in=improvements)
    # In this order, whatever a poll resolves meanwhile is among the fresh.
    found = coverage.findings_of(subscription).defer("numbers", "message", "next_step").in_bulk(eased)
    fresh = set(lately.values_list("finding", flat=True))
    still, resolved = {}, []
    for pk, finding in found.items():
        if pk in fresh:
            still[pk] = eased[pk]
        elif finding.resolved_at:
            resolved.append(finding)
        elif finding.status == "snoozed":
            still[pk] = SNOOZED
        else:
            still[pk] = min(eased[pk], finding.severity)
    return still, sorted(resolved, key=lambda finding: (-finding.severity, finding.pk))


def _calm_needed(subscription: Subscription, cluster: Cluster) -> timedelta:
    """Long enough for one more poll. Digests are too rare to flap."""
    if subscription.terms.is_digest or cluster.poll_interval is None:
        return timedelta(0)
    return max(SHORTEST_CALM, cluster.poll_interval * 1.5)
