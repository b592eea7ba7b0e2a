"""Snoozing a finding, for the page and the API."""

from datetime import datetime, timedelta

from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.utils import timezone

from monitoring.errors import InputError
from monitoring.models import Finding, Grant, User

LONGEST = timedelta(days=366)


def may_snooze(user: User, finding: Finding) -> bool:
    grants = user.grants.filter(cluster=finding.cluster_id).exclude(role=Grant.Role.VIEWER)
    return (
        user.is_superuser
        or grants.filter(Q(tenant=None) | Q(tenant__members__name=finding.namespace)).exists()
    )


def snooze(user: User, finding: Finding, until: datetime | None, reason: str = "") -> None:
    """With no date, ends the snooze."""
    if not may_snooze(user, finding):
        raise PermissionDenied("Snoozing needs the editor or admin role.")
    if finding.resolved_at:
        raise InputError("This finding is already resolved.")
    if until and not timedelta() < until - timezone.now() <= LONGEST:
        raise InputError("A snooze must end in the future, and within a year.")
    if until and not reason.strip():
        raise InputError("Give a reason, so that others know why it is snoozed.")
    if until or finding.status == "snoozed":
        finding.snooze(until, reason.strip(), user)
