"""The demo's node pools."""

from dataclasses import dataclass, field
from typing import NamedTuple

from monitoring.kube.record import Labels

REGION = "us-east-1"
ZONES = tuple(REGION + letter for letter in "abc")
GPU = "nvidia.com/gpu"
SAS_CLASS = "workload.sas.com/class"


class Shape(NamedTuple):
    instance_type: str
    cores: int
    memory_gib: int
    gpus: int = 0
    pods: int = 110

    @property
    def allocatable_m(self) -> int:
        return 1000 * self.cores - 70 - 5 * self.cores // 2

    @property
    def capacity_mib(self) -> int:
        return int(self.memory_gib * 1024 * 0.965)  # the hypervisor and kernel keep the rest

    @property
    def allocatable_mib(self) -> int:
        return self.capacity_mib - (11 * self.pods + 355)


@dataclass(frozen=True, eq=False)
class NodeGroup:
    name: str
    shape: Shape
    appetites: tuple[float, ...]  # one for each node: how full it gets, compared with the others
    taint: tuple[str, str] | None = None
    labels: Labels = field(default_factory=dict)
    bounds: tuple[int, int] | None = None  # of the cluster autoscaler
    karpenter: bool = False

    @property
    def selector(self) -> Labels:
        return {"karpenter.sh/nodepool" if self.karpenter else "eks.amazonaws.com/nodegroup": self.name}


def _sas(name: str, shape: Shape) -> NodeGroup:
    return NodeGroup(name, shape, (1, 1, 1), (SAS_CLASS, name), {SAS_CLASS: name})


_M_2XL, _M_4XL = Shape("m6i.2xlarge", 8, 32, pods=58), Shape("m6i.4xlarge", 16, 64)
_R_4XL = Shape("r6i.4xlarge", 16, 128)

GENERAL = NodeGroup("general", _M_4XL, (1.5, 1.45, 1, 1, 0.9, 0.9))
ANALYTICS = NodeGroup("analytics", _R_4XL, (1, 1, 1, 1), ("dedicated", "analytics"), bounds=(3, 6))
GPUS = NodeGroup(
    "gpu", Shape("g5.12xlarge", 48, 192, gpus=4), (1, 1), (GPU, "true"), {f"{GPU}.product": "NVIDIA-A10G"}
)
CAS, STATELESS, COMPUTE = _sas("cas", _R_4XL), _sas("stateless", _M_2XL), _sas("compute", _M_2XL)
SPARK = NodeGroup("spark", _M_4XL, (1, 1, 1, 0.001), ("dedicated", "spark"), karpenter=True)
GROUPS = (GENERAL, ANALYTICS, GPUS, CAS, STATELESS, COMPUTE, SPARK)


class Machine(NamedTuple):
    group: NodeGroup
    number: int

    @property
    def zone(self) -> str:
        return ZONES[self.number % len(ZONES)]

    @property
    def name(self) -> str:
        return f"ip-10-{GROUPS.index(self.group)}-{self.number % len(ZONES)}-{11 + self.number}.ec2.internal"


MACHINES = tuple(Machine(group, number) for group in GROUPS for number in range(len(group.appetites)))
SHORT_OF_DISK = Machine(COMPUTE, 2)
