"""Actions and their steps, the services that some act on, and the audit log."""

from typing import Any, NoReturn

import msgspec
from django.db import models
from django.db.models import Q
from django.utils import timezone

from monitoring.models import Cluster, Job, Runtime
from monitoring.models.visibility import ClusterWideQuerySet, NamespacedQuerySet
from recommendations.actions.requests import AnyRequest, parse_request
from recommendations.actions.steps import AnyStep
from recommendations.services.definition import ServiceSpec


class ActionSettings(models.Model):
    cluster = models.OneToOneField(Cluster, models.CASCADE, related_name="action_settings")
    rules = models.JSONField(default=dict)  # `actions.rules.Rules`

    def __str__(self) -> str:
        return f"action settings of {self.cluster}"


class Service(models.Model):
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="services", db_index=False)
    name = models.SlugField(max_length=63, db_index=False)
    definition = models.JSONField()
    schedule_followed_to = models.DateTimeField(default=timezone.now)

    objects = ClusterWideQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["cluster", "name"], name="service_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def spec(self) -> ServiceSpec:
        return msgspec.convert(self.definition, ServiceSpec)

    def saved_steps(self) -> "models.QuerySet[ActionStep]":
        """What quiescing changed and nothing has put back: these hold the replica counts."""
        return ActionStep.objects.filter(
            action__service=self, action__kind="quiesce", state__in=ActionStep.WRITTEN
        )


class Action(models.Model):
    class State(models.TextChoices):
        PREVIEWING = "previewing"
        READY = "ready", "Previewed"
        REFUSED = "refused"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed", "Stopped"
        CANCELLED = "cancelled"

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="actions")
    namespace = models.TextField(default="")  # set if that namespace's tenant may see it
    kind = models.CharField(max_length=20)
    title = models.TextField()
    request = models.JSONField()
    service = models.ForeignKey(Service, models.SET_NULL, null=True, related_name="actions")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    state = models.CharField(max_length=10, choices=State, default=State.PREVIEWING)
    warnings = models.JSONField(default=list)
    phrase = models.TextField(default="")  # to be typed as confirmation
    is_rehearsed = models.BooleanField(default=False)  # its steps passed a dry run
    outcome = models.TextField(default="")

    # Usernames, which outlive their users. Both are empty for an automatic action.
    requested_by = models.TextField(default="")
    confirmed_by = models.TextField(default="")
    created_at = models.DateTimeField(default=timezone.now)
    previewed_at = models.DateTimeField(null=True)
    confirmed_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    objects = NamespacedQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["cluster"], condition=Q(state="running"), name="one_run_per_cluster"
            )
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def asked(self) -> AnyRequest:
        return parse_request(self.request)

    @property
    def is_automatic(self) -> bool:
        return not self.requested_by

    @property
    def actor(self) -> str:
        return self.confirmed_by or self.requested_by

    @property
    def is_pending(self) -> bool:
        return self.state in (self.State.PREVIEWING, self.State.RUNNING)

    @property
    def can_be_undone(self) -> bool:
        written = self.steps.filter(state__in=ActionStep.WRITTEN, plan__type="write")
        return bool(self.finished_at) and self.kind not in ("undo", "resume") and written.exists()


class ActionStep(models.Model):
    class State(models.TextChoices):
        PLANNED = "planned"
        LEFT_OUT = "left-out", "Left out"
        SKIPPED = "skipped", "Not needed"
        BEGUN = "begun"  # the intent is committed; the write may or may not have been made
        DONE = "done"
        FAILED = "failed"
        UNDONE = "undone"

    WRITTEN = (State.BEGUN, State.DONE)

    action = models.ForeignKey(Action, models.CASCADE, related_name="steps")
    position = models.IntegerField()
    namespace = models.TextField()
    kind = models.TextField()
    name = models.TextField()
    text = models.TextField()
    plan = models.JSONField()
    state = models.CharField(max_length=8, choices=State)
    note = models.TextField(default="")
    memo = models.JSONField(default=dict)  # what a worker needs in order to take over
    cordoned = models.TextField(default="")  # a node that may still carry this step's cordon
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["position"]

    def __str__(self) -> str:
        return self.text

    @property
    def step(self) -> AnyStep:
        step: AnyStep = msgspec.convert(self.plan, AnyStep)
        return step

    @property
    def warnings(self) -> list[str]:
        return list(self.plan["warnings"])


def _refuse() -> NoReturn:
    raise TypeError("The audit log is only added to.")


class AuditQuerySet(NamespacedQuerySet["AuditEntry"]):
    def update(self, **fields: Any) -> NoReturn:
        _refuse()

    def delete(self) -> NoReturn:
        _refuse()


class AuditEntry(models.Model):
    """It outlives its user, its action and its cluster."""

    cluster = models.ForeignKey(Cluster, models.SET_NULL, null=True, related_name="+")
    cluster_name = models.TextField()
    namespace = models.TextField(default="")  # as on its action
    at = models.DateTimeField(default=timezone.now)
    who = models.TextField()
    action_number = models.BigIntegerField(null=True)
    what = models.TextField()
    subject = models.TextField(default="")
    before = models.JSONField(null=True)
    after = models.JSONField(null=True)
    outcome = models.CharField(max_length=20)
    detail = models.TextField(default="")

    objects = AuditQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.what}: {self.outcome}"

    def save(self, *args: Any, **options: Any) -> None:
        if self.pk:
            _refuse()
        super().save(*args, **options)

    def delete(self, *args: Any, **options: Any) -> NoReturn:
        _refuse()


class StopNotice(models.Model):
    """Where a runtime stands on the way to an automatic stop."""

    runtime = models.OneToOneField(Runtime, models.CASCADE, related_name="stop_notice")
    warned_at = models.DateTimeField(null=True)  # when the mail server took the warning
    stop_at = models.DateTimeField(null=True)  # the time that the warning named
    kept_until = models.DateTimeField(null=True)
    tried_at = models.DateTimeField(null=True)  # of a warning that failed, or of the stop
    error = models.TextField(default="")

    def __str__(self) -> str:
        return f"notice for {self.runtime}"
