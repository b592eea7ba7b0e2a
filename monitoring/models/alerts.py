"""Alert rules, where they go, what each recipient has been told, and the outbox."""

from typing import Literal, Self

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from monitoring.checks.base import Severity
from monitoring.encryption import SealedField
from monitoring.models.accounts import Tenant, User, validate_zone
from monitoring.models.cluster import Cluster
from monitoring.models.finding import SEVERITY_CHOICES
from monitoring.models.visibility import AdministeredQuerySet

State = Literal["waiting", "sent", "failed"]
_NAME = RegexValidator(
    r"\A\w[\w .#-]*\Z", "Use letters, digits, spaces, '.', '#', '_' and '-', starting with a letter."
)


class Channel(models.Model):
    class Kind(models.TextChoices):
        SLACK = "slack"
        TEAMS = "teams"
        WEBHOOK = "webhook"

    name = models.CharField(max_length=63, unique=True, validators=[_NAME])
    kind = models.CharField(max_length=8, choices=Kind)
    sealed = SealedField(default=b"")  # its URL, which is all that anyone needs to post there
    time_zone = models.CharField(max_length=64, default="UTC", validators=[validate_zone])

    def __str__(self) -> str:
        return self.name


class AlertRuleQuerySet(AdministeredQuerySet["AlertRule"]):
    pass


class AlertRule(models.Model):
    """With no cluster, tenant or checks, it covers all of them."""

    class Schedule(models.TextChoices):
        AT_ONCE = "at-once", "At once"
        DAILY = "daily"
        WEEKLY = "weekly"

    name = models.CharField(max_length=63, unique=True, validators=[_NAME])
    enabled = models.BooleanField(default=True)
    # Removing either removes the rule, which must never widen by itself.
    cluster = models.ForeignKey(Cluster, models.CASCADE, null=True, blank=True, related_name="alert_rules")
    tenant = models.ForeignKey(Tenant, models.CASCADE, null=True, blank=True, related_name="alert_rules")
    checks = models.JSONField(default=list, blank=True)
    severity = models.SmallIntegerField(choices=SEVERITY_CHOICES, default=Severity.WARNING.value)  # the least
    schedule = models.CharField(max_length=8, choices=Schedule, default=Schedule.AT_ONCE)
    minutes_between = models.IntegerField(
        default=10, validators=[MinValueValidator(1), MaxValueValidator(1440)]
    )

    objects = AlertRuleQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @property
    def is_digest(self) -> bool:
        return self.schedule != self.Schedule.AT_ONCE


class Subscription(models.Model):
    """One user's or channel's place in a rule. With no rule, it is a user's own daily digest."""

    rule = models.ForeignKey(AlertRule, models.CASCADE, null=True, related_name="subscriptions")
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="subscriptions")
    channel = models.ForeignKey(Channel, models.CASCADE, null=True, related_name="subscriptions")
    muted = models.BooleanField(default=False)  # by the user; it outlasts changes to the rule
    created_at = models.DateTimeField(default=timezone.now)
    told = models.JSONField(default=dict)  # by cluster, an alerts.changes.Told
    told_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["rule", "user"], name="subscription_of_user"),
            models.UniqueConstraint(fields=["rule", "channel"], name="subscription_of_channel"),
            models.UniqueConstraint(fields=["user"], condition=Q(rule=None), name="own_digest"),
        ]

    def __str__(self) -> str:
        return f"{self.rule or 'digest'} for {self.recipient}"

    @property
    def terms(self) -> AlertRule:
        return self.rule or AlertRule(schedule=AlertRule.Schedule.DAILY)

    @property
    def recipient(self) -> User | Channel:
        recipient = self.user or self.channel
        assert recipient
        return recipient


class DeliveryQuerySet(models.QuerySet["Delivery"]):
    def visible_to(self, user: User) -> Self:
        if user.is_superuser:
            return self.all()
        return self.filter(Q(user=user) | Q(rule__in=AlertRule.objects.visible_to(user)))

    def pending(self) -> Self:
        return self.exclude(due_at=None)


class Delivery(models.Model):
    """A message in the outbox, and afterwards its line in the log."""

    rule = models.ForeignKey(AlertRule, models.SET_NULL, null=True, related_name="deliveries")
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="deliveries")
    channel = models.ForeignKey(Channel, models.CASCADE, null=True, related_name="deliveries")
    is_test = models.BooleanField(default=False)
    subject = models.TextField()
    message = models.JSONField(null=True)  # until it has been sent or given up
    written_for = models.JSONField(default=list)  # what its user could see then

    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    sent_at = models.DateTimeField(null=True)
    attempts = models.IntegerField(default=0)
    error = models.TextField(default="")  # of the last attempt

    objects = DeliveryQuerySet.as_manager()

    def __str__(self) -> str:
        return self.subject

    @property
    def state(self) -> State:
        return "sent" if self.sent_at else "waiting" if self.due_at else "failed"

    @property
    def recipient(self) -> str:
        return str(self.user or self.channel)
