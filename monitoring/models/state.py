"""A cluster as its last poll found it, for pages and the API. Each poll replaces these rows, ids and all."""

from django.db import models

from monitoring.models.accounts import Tenant
from monitoring.models.cluster import Cluster
from monitoring.models.visibility import ClusterWideQuerySet, NamespacedQuerySet


class StateRow(models.Model):
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+", db_index=False)
    name = models.TextField()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name


class Load(StateRow):
    """Totals over the pods that hold room. Null is unknown."""

    pods = models.IntegerField(null=True)
    cpu_requested_m = models.BigIntegerField(null=True)
    memory_requested_bytes = models.BigIntegerField(null=True)
    gpus_requested = models.BigIntegerField(null=True)
    # The limits are ceilings only when no pod is unbounded.
    cpu_limit_m = models.BigIntegerField(null=True)
    memory_limit_bytes = models.BigIntegerField(null=True)
    cpu_unbounded_pods = models.IntegerField(null=True)
    memory_unbounded_pods = models.IntegerField(null=True)
    # Usage covers the measured pods; a node's is its own reading.
    measured_pods = models.IntegerField(null=True)
    cpu_used_m = models.BigIntegerField(null=True)
    memory_used_bytes = models.BigIntegerField(null=True)

    class Meta:
        abstract = True


class Pool(StateRow):
    autoscaler = models.TextField(default="")
    min_nodes = models.BigIntegerField(null=True)
    max_nodes = models.BigIntegerField(null=True)
    limits = models.JSONField(default=dict)

    objects = ClusterWideQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["cluster", "name"])]


class Node(Load):
    pool = models.TextField()
    zone = models.TextField(default="")
    instance_type = models.TextField(default="")
    ready = models.BooleanField(null=True)
    cordoned = models.BooleanField(default=False)
    draining = models.BooleanField(default=False)
    virtual = models.BooleanField(default=False)
    control_plane = models.BooleanField(default=False)
    spot = models.BooleanField(default=False)
    cpu_allocatable_m = models.BigIntegerField(null=True)
    memory_allocatable_bytes = models.BigIntegerField(null=True)
    gpus_allocatable = models.BigIntegerField(default=0)
    pods_allocatable = models.BigIntegerField(null=True)
    kubelet_version = models.TextField(default="")
    labels = models.JSONField(default=dict)
    taints = models.JSONField(default=list)
    created_at = models.DateTimeField(null=True)

    objects = ClusterWideQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["cluster", "name"])]


class NamespaceQuerySet(NamespacedQuerySet["Namespace"]):
    namespace_field = "name"


class Namespace(Load):
    tenant = models.ForeignKey(Tenant, models.SET_NULL, null=True, related_name="members")
    labels = models.JSONField(default=dict)

    objects = NamespaceQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["cluster", "name"])]


class Workload(Load):
    namespace = models.TextField()
    kind = models.TextField()
    replicas = models.BigIntegerField(null=True)
    ready_pods = models.IntegerField(default=0)
    release = models.TextField(default="")
    operator = models.TextField(default="")
    created_at = models.DateTimeField(null=True)

    objects = NamespacedQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["cluster", "namespace", "name"])]


class Pod(StateRow):
    """Requests and limits are what the pod asks for, whether or not it holds room. A null limit is none."""

    namespace = models.TextField()
    node = models.TextField(default="")
    workload_kind = models.TextField()
    workload_name = models.TextField()
    status = models.TextField()  # as kubectl shows it
    holds_room = models.BooleanField()
    restarts = models.BigIntegerField(default=0)
    cpu_requested_m = models.BigIntegerField()
    memory_requested_bytes = models.BigIntegerField()
    gpus_requested = models.BigIntegerField()
    request_note = models.TextField(default="")  # why the request is not its containers' sum
    cpu_limit_m = models.BigIntegerField(null=True)
    memory_limit_bytes = models.BigIntegerField(null=True)
    cpu_used_m = models.BigIntegerField(null=True)
    memory_used_bytes = models.BigIntegerField(null=True)
    created_at = models.DateTimeField(null=True)

    objects = NamespacedQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["cluster", "namespace", "workload_name"]),
            models.Index(fields=["cluster", "node"]),
        ]


class Container(StateRow):
    """One container of a workload, with figures for a single replica. A null request or limit is not set."""

    namespace = models.TextField()
    workload_kind = models.TextField()
    workload_name = models.TextField()
    role = models.TextField()
    replicas = models.BigIntegerField()
    cpu_request_m = models.BigIntegerField(null=True)
    cpu_limit_m = models.BigIntegerField(null=True)
    cpu_ratio = models.FloatField(null=True)
    cpu_used_m = models.BigIntegerField(null=True)  # of the busiest replica
    memory_request_bytes = models.BigIntegerField(null=True)
    memory_limit_bytes = models.BigIntegerField(null=True)
    memory_ratio = models.FloatField(null=True)
    memory_used_bytes = models.BigIntegerField(null=True)
    harm = models.FloatField(default=0)  # as in findings: what all replicas can take beyond their requests

    objects = NamespacedQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["cluster", "namespace", "workload_name"])]
