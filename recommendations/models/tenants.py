"""What tenants take and cost, computed after each poll."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from monitoring.models import Cluster, Tenant, User
from monitoring.models.visibility import ClusterWideQuerySet


class TenantReport(models.Model):
    """Means over the last week; null is unknown. It is reached through its tenant."""

    tenant = models.OneToOneField(Tenant, models.CASCADE, related_name="report")
    at = models.DateTimeField()
    hours = models.IntegerField()  # of the week that have data
    cpu_requested_m = models.BigIntegerField(null=True)
    cpu_used_m = models.BigIntegerField(null=True)
    cpu_wasted_m = models.BigIntegerField(null=True)
    memory_requested_bytes = models.BigIntegerField(null=True)
    memory_used_bytes = models.BigIntegerField(null=True)
    memory_wasted_bytes = models.BigIntegerField(null=True)
    gpus_requested = models.FloatField(null=True)
    usd_per_month = models.FloatField(null=True)
    wasted_usd_per_month = models.FloatField(null=True)
    outlook = models.TextField()
    full_in_days = models.IntegerField(null=True)

    forecast = models.BinaryField()
    first_day = models.IntegerField()  # of `history`
    history = models.BinaryField()

    def __str__(self) -> str:
        return f"report on {self.tenant}"


class StatementQuerySet(ClusterWideQuerySet["Statement"]):
    def granted(self, user: User) -> Q:
        return Q(cluster__in=user.grants.values("cluster"))


class Statement(models.Model):
    """A UTC month. Until it is closed, each poll works it out afresh."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="statements", db_index=False)
    month = models.DateField()  # its first day
    closed = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    hours = models.IntegerField()  # that have ended
    hours_without_data = models.IntegerField()
    hours_without_usage = models.IntegerField()
    hours_without_requests = models.IntegerField()
    hours_without_nodes = models.IntegerField()
    basis = models.TextField()  # where the prices come from

    # So that namespaces and pools that are gone keep their tenant and their price.
    owners = models.JSONField(default=dict)
    pool_prices = models.JSONField(default=dict)

    objects = StatementQuerySet.as_manager()

    class Meta:
        ordering = ["-month"]
        constraints = [models.UniqueConstraint(fields=["cluster", "month"], name="statement_month")]

    def __str__(self) -> str:
        return f"{self.month:%B %Y}"


class StatementLineQuerySet(ClusterWideQuerySet["StatementLine"]):
    def granted(self, user: User) -> Q:
        return super().granted(user) | Q(tenant__in=user.grants.exclude(tenant=None).values("tenant"))


class StatementLine(models.Model):
    """One namespace's month. Two lines have no namespace: the nodes' own reserve, and idle room."""

    class Kind(models.TextChoices):
        TENANT = "tenant"
        SHARED = "shared"
        IDLE = "idle"

    statement = models.ForeignKey(Statement, models.CASCADE, related_name="lines")
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=8, choices=Kind)
    tenant = models.ForeignKey(Tenant, models.SET_NULL, null=True, related_name="+")
    tenant_name = models.TextField(default="")  # outlives the tenant
    namespace = models.TextField(default="")
    core_hours = models.FloatField(default=0)
    gib_hours = models.FloatField(default=0)
    gpu_hours = models.FloatField(default=0)
    cpu_cents = models.BigIntegerField()
    memory_cents = models.BigIntegerField()
    gpu_cents = models.BigIntegerField()
    wasted_cents = models.BigIntegerField(null=True)

    objects = StatementLineQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.namespace or self.kind} in {self.statement}"
