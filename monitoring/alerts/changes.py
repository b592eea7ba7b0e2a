"""How things stand now, against what a recipient was last told.

Unlike reading events after a cursor, comparing states misses nothing when polls commit out of order,
and notices a snooze that runs out or a namespace that joins a tenant.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

import msgspec
from django.db.models import Max
from django.utils import timezone

from monitoring.alerts import coverage, trouble
from monitoring.models import Cluster, Finding, FindingEvent, Subscription
from monitoring.web.overview import order_to_fix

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
    eased: dict[int, int] = field(default_factory=dict)  # the told severity of what is less now, or gone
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
        matching.with_status("open").order_by(*order_to_fix()).values_list("cluster", *Standing._fields)
    ):
        standing[cluster_id].append(Standing(*row))
    changes = [
        _compare(subscription, each, told.get(each.pk, Told()), standing[each.pk]) for each in clusters
    ]
    _settle(subscription, changes)
    return changes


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
    changes.eased = {pk: severity for pk, severity in known.items() if pk not in now or now[pk] < severity}
    changes.after.findings = now
    return changes


def _settle(subscription: Subscription, changes: list[Changes]) -> None:
    """Good news counts once it has held. Until then the told severity stands, so a relapse is no news."""
    easing = {each.cluster.pk: each for each in changes if each.eased}
    if not easing:
        return
    since = {pk: timezone.now() - _calm_needed(subscription, each.cluster) for pk, each in easing.items()}
    improvements = [FindingEvent.Change.BETTER, FindingEvent.Change.RESOLVED]
    lately = FindingEvent.objects.filter(at__gt=min(since.values()), change__in=improvements)
    findings = coverage.findings_of(subscription).defer("numbers", "message", "next_step")
    # In this order, whatever a poll resolves meanwhile is among the fresh.
    found = findings.in_bulk([pk for each in easing.values() for pk in each.eased])
    improved_at = dict(lately.values_list("finding").annotate(Max("at")))
    for pk, finding in sorted(found.items(), key=lambda item: (-item[1].severity, item[0])):
        its = easing[finding.cluster_id]
        assert its.after.findings is not None
        if pk in improved_at and improved_at[pk] > since[finding.cluster_id]:
            its.after.findings[pk] = its.eased[pk]
        elif finding.resolved_at:
            its.resolved.append(finding)
        elif finding.status == "snoozed":
            its.after.findings[pk] = SNOOZED
        else:
            its.after.findings[pk] = min(its.eased[pk], finding.severity)


def _calm_needed(subscription: Subscription, cluster: Cluster) -> timedelta:
    """Long enough for one more poll. Digests are too rare to flap."""
    if subscription.terms.is_digest or cluster.poll_interval is None:
        return timedelta(0)
    return max(SHORTEST_CALM, cluster.poll_interval * 1.5)
