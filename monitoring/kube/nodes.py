"""Nodes and the pools that they form."""

from datetime import datetime
from typing import Literal

from monitoring.kube.constraints import Taint
from monitoring.kube.pods import Condition
from monitoring.kube.record import Labels, Record
from monitoring.kube.resources import Resources

HOSTNAME_LABEL = "kubernetes.io/hostname"
ZONE_LABEL = "topology.kubernetes.io/zone"
INSTANCE_TYPE_LABEL = "node.kubernetes.io/instance-type"


class Node(Record, frozen=True):
    name: str
    pool: str
    allocatable: Resources = {}
    capacity: Resources = {}
    uid: str = ""
    labels: Labels = {}
    annotations: Labels = {}  # only the allow-listed ones
    taints: tuple[Taint, ...] = ()
    conditions: tuple[Condition, ...] = ()
    ready: bool | None = None
    cordoned: bool = False
    draining: bool = False  # being deleted, or marked for removal by an autoscaler
    virtual: bool = False  # virtual-kubelet or Fargate: not capacity
    control_plane: bool = False
    spot: bool = False
    provider: str = ""  # the scheme of providerID: aws, azure, gce...
    instance_type: str = ""
    region: str = ""
    zone: str = ""
    os: str = ""
    arch: str = ""
    gpu_model: str = ""
    kubelet_version: str = ""
    created_at: datetime | None = None
    images: dict[str, int] = {}  # the size in bytes of each pulled image, under each of its names


class Pool(Record, frozen=True):
    name: str
    label: str = ""  # the node label whose value names the pool, if one does
    autoscaler: Literal["", "karpenter", "cluster-autoscaler"] = ""
    min_nodes: int | None = None
    max_nodes: int | None = None
    limits: Resources = {}  # Karpenter bounds a pool by resources, not by count
    consolidates: bool = False  # the autoscaler removes nodes that are underused but not empty
