"""Findings, what happened to them, and when each check last ran."""

from datetime import datetime
from typing import Literal, Self

from django.db import models, transaction
from django.db.models import Q
from django.utils import timezone

from monitoring.checks.base import Severity, Subject
from monitoring.models.accounts import User
from monitoring.models.cluster import Cluster
from monitoring.models.visibility import NamespacedQuerySet

SEVERITY_CHOICES = [(severity.value, str(severity)) for severity in Severity]
Status = Literal["open", "snoozed", "resolved"]


class FindingQuerySet(NamespacedQuerySet["Finding"]):
    def with_status(self, status: Status) -> Self:
        if status == "resolved":
            return self.exclude(resolved_at=None)
        snoozed = Q(snoozed_until__gt=timezone.now())
        return self.filter(snoozed if status == "snoozed" else ~snoozed, resolved_at=None)

    def worst_first(self) -> Self:
        return self.order_by("-severity", "-harm", "pk")


class Finding(models.Model):
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="findings", db_index=False)
    check_name = models.CharField(max_length=40)  # Django reserves `check`
    namespace = models.TextField(default="")
    kind = models.TextField()
    name = models.TextField()
    aspect = models.TextField(default="")

    severity = models.SmallIntegerField(choices=SEVERITY_CHOICES)
    message = models.TextField()
    next_step = models.TextField(default="")
    numbers = models.JSONField(default=dict)
    harm = models.FloatField(default=0)
    unconfirmed = models.BooleanField(default=False)  # the last run lacked the data to judge it

    opened_at = models.DateTimeField()
    resolved_at = models.DateTimeField(null=True)
    snoozed_until = models.DateTimeField(null=True)
    snooze_reason = models.CharField(max_length=500, default="")

    objects = FindingQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["cluster", "check_name", "namespace", "kind", "name", "aspect"],
                name="finding_identity",
            )
        ]
        # Open findings are found without passing 90 days of resolved ones, and counted from this alone.
        indexes = [models.Index(fields=["cluster", "resolved_at", "check_name", "severity", "snoozed_until"])]

    def __str__(self) -> str:
        return self.message

    @property
    def subject(self) -> Subject:
        return Subject(self.namespace, self.kind, self.name, self.aspect)

    @property
    def status(self) -> Status:
        if self.resolved_at:
            return "resolved"
        return "snoozed" if self.snoozed_until and self.snoozed_until > timezone.now() else "open"

    @transaction.atomic
    def snooze(self, until: datetime | None, reason: str, by: User) -> None:
        """With no date, ends the snooze."""
        self.snoozed_until, self.snooze_reason = until, reason if until else ""
        self.save(update_fields=["snoozed_until", "snooze_reason"])
        change = FindingEvent.Change.SNOOZED if until else FindingEvent.Change.WOKEN
        self.events.create(change=change, severity=self.severity, note=self.snooze_reason, by=by)


class FindingEventQuerySet(models.QuerySet["FindingEvent"]):
    def visible_to(self, user: User) -> Self:
        return self.all() if user.is_superuser else self.filter(finding__in=Finding.objects.visible_to(user))


class FindingEvent(models.Model):
    """Written in the same transaction as the change."""

    class Change(models.TextChoices):
        OPENED = "opened"
        WORSE = "worse"
        BETTER = "better"
        RESOLVED = "resolved"
        SNOOZED = "snoozed"
        WOKEN = "woken"

    finding = models.ForeignKey(Finding, models.CASCADE, related_name="events")
    at = models.DateTimeField(default=timezone.now, db_index=True)
    change = models.CharField(max_length=8, choices=Change)
    severity = models.SmallIntegerField(choices=SEVERITY_CHOICES)
    note = models.CharField(max_length=500, default="")
    by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")

    objects = FindingEventQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.change} at {self.at}"


class CheckRun(models.Model):
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="check_runs", db_index=False)
    check_name = models.CharField(max_length=40)
    at = models.DateTimeField()
    judged = models.BooleanField(default=True)
    unknown = models.IntegerField(default=0)  # how many subjects could not be judged
    missing = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cluster", "check_name"], name="check_run_name")]

    def __str__(self) -> str:
        return f"{self.check_name} at {self.at}"
