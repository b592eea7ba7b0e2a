"""A cluster's placement plan, and its partitions."""

from django.db import models
from django.utils import timezone

from monitoring.models import Cluster
from monitoring.models.visibility import ClusterWideQuerySet


class Layout(models.Model):
    class Kind(models.TextChoices):  # each is also the name of its job and of its page
        PLACEMENT = "placement"
        PARTITIONS = "partitions"

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="layouts", db_index=False)
    kind = models.CharField(max_length=16, choices=Kind)
    text = models.TextField()  # YAML as it was typed, comments included
    manifests = models.BinaryField(null=True)  # a packed snapshot, so only allow-listed fields
    files = models.JSONField(null=True)  # generated from the above, by name; null until the job has run
    updated_at = models.DateTimeField(default=timezone.now)

    objects = ClusterWideQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cluster", "kind"], name="layout_kind")]

    def __str__(self) -> str:
        return f"{self.kind} of cluster {self.cluster_id}"
