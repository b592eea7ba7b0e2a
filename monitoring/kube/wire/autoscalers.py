"""What node autoscalers say about the groups that they manage."""

import re
from contextlib import suppress

import msgspec

from monitoring.errors import InputError
from monitoring.kube.documents import read_document
from monitoring.kube.nodes import Pool
from monitoring.kube.quantities import parse_resources
from monitoring.kube.wire.meta import Count, Object, Quantities, Wire
from monitoring.kube.wire.workloads import Target

STATUS_CONFIG_MAP = "cluster-autoscaler-status"

_TEXT_GROUP = re.compile(r"Name: +(\S{1,999})\s+Health:[^\n]{0,500}minSize=(\d{1,9}), maxSize=(\d{1,9})")


def _scaled(name: str, least: int, most: int) -> Pool:
    return Pool(name, autoscaler="cluster-autoscaler", min_nodes=least, max_nodes=most, consolidates=True)


class Disruption(Wire, frozen=True):
    consolidation_policy: str = "WhenEmptyOrUnderutilized"
    consolidate_after: str = ""


class NodePoolSpec(Wire, frozen=True):
    limits: Quantities = {}
    disruption: Disruption = Disruption()


class NodePoolObject(Object, frozen=True):
    spec: NodePoolSpec = NodePoolSpec()

    def record(self) -> list[Pool]:
        disruption, limits = self.spec.disruption, parse_resources(self.spec.limits)
        consolidates = (
            disruption.consolidation_policy != "WhenEmpty" and disruption.consolidate_after != "Never"
        )
        most = limits.pop("nodes", None)
        return [
            Pool(self.metadata.name, "karpenter.sh/nodepool", "karpenter", None, most, limits, consolidates)
        ]


class MachineAutoscalerSpec(Wire, frozen=True):
    scale_target_ref: Target
    max_replicas: Count
    min_replicas: Count = 0


class MachineAutoscalerObject(Object, frozen=True):
    spec: MachineAutoscalerSpec

    def record(self) -> list[Pool]:
        return [_scaled(self.spec.scale_target_ref.name, self.spec.min_replicas, self.spec.max_replicas)]


class GroupHealth(Wire, frozen=True):
    min_size: Count = 0
    max_size: Count = 0


class GroupStatus(Wire, frozen=True):
    name: str
    health: GroupHealth = GroupHealth()


class AutoscalerStatus(Wire, frozen=True):
    node_groups: tuple[GroupStatus, ...] = ()


class StatusData(Wire, frozen=True):
    status: object = None


class ConfigMapObject(Object, frozen=True):
    data: StatusData = StatusData()

    def record(self) -> list[Pool]:
        """The cluster autoscaler writes its status as text up to 1.29, and as YAML since."""
        text = self.data.status
        if self.metadata.name != STATUS_CONFIG_MAP or not isinstance(text, str):
            return []
        groups = _TEXT_GROUP.findall(text)
        with suppress(InputError, msgspec.ValidationError):
            status = msgspec.convert(read_document(text, STATUS_CONFIG_MAP), AutoscalerStatus)
            groups += [(g.name, g.health.min_size, g.health.max_size) for g in status.node_groups]
        return [_scaled(name.rpartition("/")[2], int(least), int(most)) for name, least, most in groups]
