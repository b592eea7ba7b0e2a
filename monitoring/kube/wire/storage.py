"""Volumes and claims."""

from monitoring.kube.constraints import NodeTerm, Requirement
from monitoring.kube.nodes import ZONE_LABEL
from monitoring.kube.policies import Claim, Volume
from monitoring.kube.quantities import parse_resources
from monitoring.kube.wire.affinity import NodeSelector
from monitoring.kube.wire.meta import Object, Quantities, Wire
from monitoring.kube.wire.specs import Requirements


class VolumeAffinity(Wire, frozen=True):
    required: NodeSelector | None = None


class VolumeSpec(Wire, frozen=True):
    capacity: Quantities = {}
    storage_class_name: str = ""
    node_affinity: VolumeAffinity = VolumeAffinity()


class VolumeObject(Object, frozen=True):
    spec: VolumeSpec = VolumeSpec()

    def record(self) -> Volume:
        size = parse_resources(self.spec.capacity).get("storage")
        return Volume(self.metadata.name, self._node_terms(), size, self.spec.storage_class_name)

    def _node_terms(self) -> tuple[NodeTerm, ...] | None:
        required, labels = self.spec.node_affinity.required, self.metadata.labels
        terms = required.terms() if required else None
        zones = labels.get(ZONE_LABEL) or labels.get("failure-domain.beta.kubernetes.io/zone")
        if not zones:
            return terms
        in_zone = Requirement(ZONE_LABEL, "In", tuple(zones.split("__")))
        return tuple(NodeTerm((*term.labels, in_zone), term.fields) for term in terms or (NodeTerm(),))


class ClaimSpec(Wire, frozen=True):
    volume_name: str = ""
    access_modes: tuple[str, ...] = ()
    resources: Requirements = Requirements()
    storage_class_name: str = ""


class ClaimObject(Object, frozen=True):
    spec: ClaimSpec = ClaimSpec()

    def record(self) -> Claim:
        meta, spec = self.metadata, self.spec
        size = parse_resources(spec.resources.requests).get("storage")
        return Claim(
            meta.namespace, meta.name, spec.volume_name, spec.access_modes, size, spec.storage_class_name
        )
