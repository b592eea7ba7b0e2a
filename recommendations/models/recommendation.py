"""Advice, computed in advance."""

from typing import TypeVar

import msgspec
from django.db import models
from django.utils import timezone

from monitoring.models import Cluster
from monitoring.models.visibility import NamespacedQuerySet

Payload = TypeVar("Payload")


class Recommendation(models.Model):
    """One planner's answer for one subject. A plan for the whole cluster has no namespace."""

    class Status(models.TextChoices):
        OPEN = "open"
        DONE = "done"  # the cluster matches it
        DECLINED = "declined"  # the planner had no advice, and `summary` says why

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="recommendations", db_index=False)
    planner = models.CharField(max_length=40)
    namespace = models.TextField(default="")
    kind = models.TextField(default="")
    name = models.TextField(default="")
    aspect = models.TextField(default="")  # a container, or a variant of a plan

    status = models.CharField(max_length=8, choices=Status, default=Status.OPEN)
    summary = models.TextField()
    payload = models.JSONField(default=dict)  # the planner's own type, evidence included
    cpu_freed_m = models.BigIntegerField(null=True)
    memory_freed_bytes = models.BigIntegerField(null=True)
    # Freed capacity is worth something at the rates, but cash is saved only when nodes go: never add the two.
    worth_usd_per_month = models.FloatField(null=True)
    saving_usd_per_month = models.FloatField(null=True)

    inputs_at = models.DateTimeField(null=True)
    updated_at = models.DateTimeField(default=timezone.now)

    objects = NamespacedQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["cluster", "planner", "namespace", "kind", "name", "aspect"],
                name="recommendation_identity",
            )
        ]

    def __str__(self) -> str:
        return self.summary

    def read(self, shape: type[Payload]) -> Payload:
        return msgspec.convert(self.payload, shape, str_keys=True)
