"""Each attempt to read a cluster, and the snapshots that planners work from."""

from django.db import models

from monitoring.kube import wording
from monitoring.kube.codec import unpack
from monitoring.kube.snapshot import Snapshot
from monitoring.models.cluster import Cluster
from monitoring.models.visibility import ClusterWideQuerySet


class Poll(models.Model):
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="polls", db_index=False)
    started_at = models.DateTimeField()
    seconds = models.FloatField()
    error = models.TextField(default="")
    nodes = models.IntegerField(null=True)
    pods = models.IntegerField(null=True)
    gaps = models.JSONField(default=dict)
    note = models.TextField(default="")

    objects = ClusterWideQuerySet.as_manager()

    class Meta:
        ordering = ["-started_at"]
        indexes = [models.Index(fields=["cluster", "started_at"])]

    def __str__(self) -> str:
        return f"poll of {self.cluster} at {self.started_at}"

    @property
    def summary(self) -> str:
        counts = [(self.nodes, "node"), (self.pods, "pod")]
        return ", ".join(f"{noun}s unknown" if n is None else wording.count(n, noun) for n, noun in counts)


class StoredSnapshot(models.Model):
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="snapshots", db_index=False)
    taken_at = models.DateTimeField()
    packed = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["cluster", "taken_at"])]

    def __str__(self) -> str:
        return f"snapshot of {self.cluster} at {self.taken_at}"

    def open(self) -> Snapshot:
        return unpack(bytes(self.packed))
