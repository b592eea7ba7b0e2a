"""What the last poll found: pools, nodes, namespaces, workloads, pods and containers."""

from rest_framework import serializers

from monitoring import filters
from monitoring.api.base import RowSerializer, VisibleList
from monitoring.models import Container, Namespace, Node, Pod, Pool, Workload
from monitoring.web.load import with_node_shares

# Each poll replaces these rows, so an id would mean nothing to a client.
WITHOUT_ID = ["id"]


def _share() -> serializers.FloatField:
    return serializers.FloatField(allow_null=True, help_text="Of allocatable; 1 is all of it.")


def _labels() -> serializers.DictField:
    return serializers.DictField(child=serializers.CharField(allow_blank=True))


class PoolSerializer(RowSerializer[Pool]):
    limits = serializers.DictField(child=serializers.IntegerField())

    class Meta:
        model = Pool
        exclude = WITHOUT_ID


class NodeSerializer(RowSerializer[Node]):
    cpu_used_share = _share()
    cpu_requested_share = _share()
    cpu_limit_share = _share()
    memory_used_share = _share()
    memory_requested_share = _share()
    memory_limit_share = _share()
    labels = _labels()
    taints = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Node
        exclude = WITHOUT_ID


class NamespaceSerializer(RowSerializer[Namespace]):
    tenant = serializers.CharField(source="tenant.name", allow_null=True)
    labels = _labels()

    class Meta:
        model = Namespace
        exclude = WITHOUT_ID


class WorkloadSerializer(RowSerializer[Workload]):
    class Meta:
        model = Workload
        exclude = WITHOUT_ID


class PodSerializer(RowSerializer[Pod]):
    class Meta:
        model = Pod
        exclude = WITHOUT_ID


class ContainerSerializer(RowSerializer[Container]):
    class Meta:
        model = Container
        exclude = WITHOUT_ID


class PoolList(VisibleList[Pool]):
    """Node pools, with their autoscaler and its bounds. `clusters/{cluster}/pools/` has their load."""

    queryset = Pool.objects.order_by("cluster_id", "name")
    serializer_class = PoolSerializer


class NodeList(VisibleList[Node]):
    """Nodes. The limits are ceilings only when no pod is unbounded."""

    queryset = with_node_shares(Node.objects.order_by("cluster_id", "name"))
    serializer_class = NodeSerializer
    filterset_class = filters.NodeFilter


class NamespaceList(VisibleList[Namespace]):
    """Namespaces, with totals over the pods that hold room."""

    queryset = Namespace.objects.select_related("tenant").order_by("cluster_id", "name")
    serializer_class = NamespaceSerializer
    filterset_class = filters.NamespaceFilter


class WorkloadList(VisibleList[Workload]):
    """Top-level owners, with totals over the pods that hold room."""

    queryset = Workload.objects.order_by("cluster_id", "namespace", "name")
    serializer_class = WorkloadSerializer
    filterset_class = filters.WorkloadFilter


class PodList(VisibleList[Pod]):
    """Pods, with what they ask for whether or not they hold room. A null limit is none."""

    queryset = Pod.objects.order_by("cluster_id", "namespace", "workload_name")
    serializer_class = PodSerializer
    filterset_class = filters.PodFilter


class ContainerList(VisibleList[Container]):
    """Each workload's containers with their limit-to-request ratios, the most harmful first."""

    queryset = Container.objects.order_by("-harm")
    serializer_class = ContainerSerializer
    filterset_class = filters.ContainerFilter
