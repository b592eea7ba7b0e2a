"""The pod spec, of pods and of templates."""

from msgspec import field

from monitoring.kube.record import Labels
from monitoring.kube.wire.affinity import Affinity, PodToleration, SpreadConstraint
from monitoring.kube.wire.meta import Count, Long, Quantities, Wire


class Requirements(Wire, frozen=True):
    requests: Quantities = {}
    limits: Quantities = {}


class Port(Wire, frozen=True):
    container_port: Count = 0
    host_port: Count = 0
    protocol: str = "TCP"
    host_ip: str = field(default="", name="hostIP")


class SpecContainer(Wire, frozen=True):
    name: str = ""
    image: str = ""
    resources: Requirements = Requirements()
    restart_policy: str = ""
    ports: tuple[Port, ...] = ()


class Present(Wire, frozen=True):
    """An object that matters only by being there."""


class ClaimSource(Wire, frozen=True):
    claim_name: str = ""


class SpecVolume(Wire, frozen=True):
    name: str = ""
    empty_dir: Present | None = None
    host_path: Present | None = None
    ephemeral: Present | None = None
    persistent_volume_claim: ClaimSource | None = None


class Named(Wire, frozen=True):
    name: str = ""


class Spec(Wire, frozen=True):
    containers: tuple[SpecContainer, ...] = ()
    init_containers: tuple[SpecContainer, ...] = ()
    resources: Requirements = Requirements()
    overhead: Quantities = {}
    node_name: str = ""
    node_selector: Labels = {}
    affinity: Affinity = Affinity()
    tolerations: tuple[PodToleration, ...] = ()
    topology_spread_constraints: tuple[SpreadConstraint, ...] = ()
    volumes: tuple[SpecVolume, ...] = ()
    host_network: bool = False
    priority: Count | None = None
    priority_class_name: str = ""
    preemption_policy: str = ""
    scheduler_name: str = ""
    scheduling_gates: tuple[Named, ...] = ()
    resource_claims: tuple[Named, ...] = ()
    termination_grace_period_seconds: Long = 30

    def claims(self, pod_name: str) -> tuple[str, ...]:
        return tuple(
            volume.persistent_volume_claim.claim_name
            if volume.persistent_volume_claim
            else f"{pod_name}-{volume.name}"
            for volume in self.volumes
            if volume.persistent_volume_claim or volume.ephemeral
        )


class TemplateMetadata(Wire, frozen=True):
    labels: Labels = {}


class PodTemplate(Wire, frozen=True):
    metadata: TemplateMetadata = TemplateMetadata()
    spec: Spec = Spec()
