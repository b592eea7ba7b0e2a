"""Nodes."""

from datetime import datetime
from sys import intern

from msgspec import field

from monitoring.kube import pods
from monitoring.kube.annotations import kept_annotations
from monitoring.kube.constraints import Taint
from monitoring.kube.nodes import INSTANCE_TYPE_LABEL, ZONE_LABEL, Node
from monitoring.kube.quantities import parse_resources
from monitoring.kube.record import Labels
from monitoring.kube.wire.meta import Condition, Long, Object, Quantities, Wire

_REMOVAL_TAINTS = {"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption"}
_CONTROL_PLANE_LABELS = {
    f"node-role.kubernetes.io/{role}" for role in ("control-plane", "controlplane", "master")
}
_VIRTUAL_LABELS = {("eks.amazonaws.com/compute-type", "fargate"), ("type", "virtual-kubelet")}
_SPOT_LABELS = {
    ("eks.amazonaws.com/capacityType", "SPOT"),
    ("karpenter.sh/capacity-type", "spot"),
    ("cloud.google.com/gke-spot", "true"),
    ("cloud.google.com/gke-preemptible", "true"),
    ("kubernetes.azure.com/priority", "spot"),
    ("kubernetes.azure.com/scalesetpriority", "spot"),
    ("machine.openshift.io/interruptible-instance", ""),
}
_GPU_MODEL_LABELS = (
    "karpenter.k8s.aws/instance-gpu-name",
    "cloud.google.com/gke-accelerator",
    "nvidia.com/gpu.product",
    "k8s.amazonaws.com/accelerator",
)


def _first(labels: Labels, *keys: str) -> str:
    return next((labels[key] for key in keys if labels.get(key)), "")


class NodeTaint(Wire, frozen=True):
    key: str
    effect: str
    value: str = ""


class NodeSpec(Wire, frozen=True):
    provider_id: str = field(default="", name="providerID")
    unschedulable: bool = False
    taints: tuple[NodeTaint, ...] = ()


class NodeInfo(Wire, frozen=True):
    kubelet_version: str = ""
    operating_system: str = ""
    architecture: str = ""


class Image(Wire, frozen=True):
    names: tuple[str, ...] = ()
    size_bytes: Long = 0


class NodeStatus(Wire, frozen=True):
    capacity: Quantities = {}
    allocatable: Quantities = {}
    conditions: tuple[Condition, ...] = ()
    node_info: NodeInfo = NodeInfo()
    images: tuple[Image, ...] = ()


class NodeObject(Object, frozen=True):
    spec: NodeSpec = NodeSpec()
    status: NodeStatus = NodeStatus()

    def times(self) -> list[datetime | None]:
        conditions = self.status.conditions
        changes = (time for c in conditions for time in (c.last_transition_time, c.last_heartbeat_time))
        return [self.metadata.creation_timestamp, *changes]

    def record(self) -> Node:
        """The node, not yet in a pool."""
        meta, spec, status, labels = self.metadata, self.spec, self.status, self.metadata.labels
        taint_keys = {taint.key for taint in spec.taints}
        return Node(
            name=meta.name,
            pool="",
            allocatable=parse_resources(status.allocatable or status.capacity),
            capacity=parse_resources(status.capacity),
            uid=meta.uid,
            labels=labels,
            annotations=kept_annotations(meta.annotations),
            taints=tuple(Taint(taint.key, taint.effect, taint.value) for taint in spec.taints),
            conditions=tuple(
                pods.Condition(c.type, c.status, c.reason, c.message, c.last_transition_time)
                for c in status.conditions
            ),
            ready=next((c.status == "True" for c in status.conditions if c.type == "Ready"), None),
            cordoned=spec.unschedulable,
            draining=meta.deletion_timestamp is not None or bool(taint_keys & _REMOVAL_TAINTS),
            virtual=bool(labels.items() & _VIRTUAL_LABELS) or "virtual-kubelet.io/provider" in taint_keys,
            control_plane=bool(labels.keys() & _CONTROL_PLANE_LABELS),
            spot=bool(labels.items() & _SPOT_LABELS),
            provider=spec.provider_id.partition("://")[0] if "://" in spec.provider_id else "",
            instance_type=_first(labels, INSTANCE_TYPE_LABEL, "beta.kubernetes.io/instance-type"),
            region=_first(
                labels, "topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region"
            ),
            zone=_first(labels, ZONE_LABEL, "failure-domain.beta.kubernetes.io/zone"),
            os=_first(labels, "kubernetes.io/os") or status.node_info.operating_system,
            arch=_first(labels, "kubernetes.io/arch") or status.node_info.architecture,
            gpu_model=_first(labels, *_GPU_MODEL_LABELS),
            kubelet_version=status.node_info.kubelet_version,
            created_at=meta.creation_timestamp,
            images={intern(name): image.size_bytes for image in status.images for name in image.names},
        )
