"""Running notebooks, RStudio sessions and Spark applications."""

from datetime import timedelta

from django.db import models

from monitoring.checks.runtimes import PLATFORM_TITLES
from monitoring.kube.pods import Ref
from monitoring.models.cluster import Cluster
from monitoring.models.visibility import NamespacedQuerySet


class Runtime(models.Model):
    """A row keeps its id while the runtime runs. (namespace, kind, name) is also its finding's subject."""

    class State(models.TextChoices):
        ACTIVE = "active"
        IDLE = "idle"
        IDLE_BY_USAGE = "idle-by-usage", "Idle by usage"
        UNKNOWN = "unknown"

    class GpuActivity(models.TextChoices):
        NONE = "", "No GPU"
        BUSY = "busy", "GPU busy"
        IDLE = "idle", "GPU idle"
        UNKNOWN = "unknown", "GPU activity unknown"

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="runtimes")
    namespace = models.TextField()
    kind = models.TextField()
    name = models.TextField()
    platform = models.TextField(choices=list(PLATFORM_TITLES.items()))
    category = models.TextField()  # notebook, rstudio, spark or other: it sets the idle limit
    owner = models.TextField()  # empty if the platform doesn't say
    pods = models.JSONField()  # their names
    started_at = models.DateTimeField(null=True)

    cpu_requested_m = models.BigIntegerField()
    memory_requested_bytes = models.BigIntegerField()
    gpus = models.BigIntegerField()
    cpu_used_m = models.BigIntegerField(null=True)
    memory_used_bytes = models.BigIntegerField(null=True)

    state = models.TextField(choices=State)
    gpu_activity = models.TextField(choices=GpuActivity)
    idle_since = models.DateTimeField(null=True)
    idle_seconds = models.BigIntegerField(null=True)  # as of `seen_at`
    warning_seconds = models.BigIntegerField()
    limit_seconds = models.BigIntegerField()
    seen_at = models.DateTimeField(null=True)
    activity = models.BinaryField()  # checks.facts.Activity

    objects = NamespacedQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["cluster", "namespace", "kind", "name"], name="runtime_identity")
        ]

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def ref(self) -> Ref:
        return Ref(self.namespace, self.kind, self.name)

    @property
    def idle_for(self) -> timedelta | None:
        return None if self.idle_seconds is None else timedelta(seconds=self.idle_seconds)
